//! The project's files. Each is parsed when it is first needed, and again only after it has changed.

use std::collections::{BTreeMap, HashMap};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use crate::parse::{self, Facts, Fault, Language};
use crate::{deep_stack, paths};

/// No source that people write is larger. Bundles of JavaScript are.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// The coarsest file times. A file that changed more recently could change again and keep its times.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);
/// Dependencies. Their files are read only when they are asked for by path.
const SKIPPED_FOLDERS: [&str; 2] = ["vendor", "node_modules"];

/// Changes whenever a file's content does.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    size: u64,
    inode: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl Stamp {
    /// `None` if the file changed too recently for its times to be trusted.
    fn of(metadata: &Metadata) -> Option<Self> {
        let settled_before = (SystemTime::now() - TIME_RESOLUTION).duration_since(SystemTime::UNIX_EPOCH).ok()?;
        if metadata.ctime() >= settled_before.as_secs() as i64 {
            return None;
        }
        Some(Self {
            size: metadata.size(),
            inode: metadata.ino(),
            changed_seconds: metadata.ctime(),
            changed_nanoseconds: metadata.ctime_nsec(),
        })
    }
}

pub struct File {
    /// Relative to the project.
    pub path: String,
    absolute: PathBuf,
    /// `None` until the file has settled.
    stamp: Option<Stamp>,
    /// What stands in for the content on the disk.
    text: Option<String>,
    facts: OnceLock<Facts>,
}

impl File {
    fn new(path: &str, absolute: PathBuf, stamp: Option<Stamp>) -> Self {
        Self { path: path.to_owned(), absolute, stamp, text: None, facts: OnceLock::new() }
    }

    pub fn language(&self) -> Option<Language> {
        Language::of(&self.path)
    }

    fn read(&self) -> Result<Vec<u8>, String> {
        if let Some(text) = &self.text {
            return Ok(text.clone().into_bytes());
        }
        let size = match self.stamp {
            Some(stamp) => stamp.size,
            None => self.absolute.metadata().map_err(|error| error.to_string())?.len(),
        };
        if size > MAX_FILE_BYTES {
            return Err(format!("it has more than {MAX_FILE_BYTES} bytes"));
        }
        std::fs::read(&self.absolute).map_err(|error| error.to_string())
    }

    /// A text search, which is much cheaper than parsing.
    pub fn contains(&self, text: &str) -> bool {
        self.read().is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    /// Whether it is in a language whose calls and attributes can name things.
    pub fn may_have_links(&self) -> bool {
        matches!(self.language(), Some(Language::Php | Language::Twig))
    }

    pub fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| match self.read() {
            Ok(bytes) => parse::parse(&self.path, &String::from_utf8_lossy(&bytes)),
            Err(reason) => Facts::unreadable(Fault::new(1, reason)),
        })
    }
}

pub struct Files {
    root: PathBuf,
    /// Those in a known language that git does not ignore.
    listed: BTreeMap<String, Arc<File>>,
    /// By their names without the ending, which is where PSR-4 puts a class.
    php_by_stem: HashMap<String, Vec<Arc<File>>>,
    /// Those that are ignored and were asked for all the same, as in `vendor/`.
    unlisted: Mutex<HashMap<String, Arc<File>>>,
}

impl Files {
    pub fn new(root: PathBuf) -> Self {
        Self { root, listed: BTreeMap::new(), php_by_stem: HashMap::new(), unlisted: Mutex::default() }
    }

    /// Until the next time, the files of `stand_ins` have those texts, whatever is on the disk.
    pub(crate) fn refresh(&mut self, stand_ins: &BTreeMap<String, String>) {
        self.listed = self.walk();
        for (path, text) in stand_ins.iter().filter(|(path, _)| Language::of(path).is_some()) {
            let file = File { text: Some(text.clone()), ..File::new(path, self.root.join(path), None) };
            self.listed.insert(path.clone(), Arc::new(file));
        }
        self.php_by_stem.clear();
        for file in self.listed.values() {
            if let Some(stem) = paths::file_name(&file.path).strip_suffix(".php") {
                self.php_by_stem.entry(stem.to_owned()).or_default().push(file.clone());
            }
        }
    }

    fn walk(&self) -> BTreeMap<String, Arc<File>> {
        let mut walk = ignore::WalkBuilder::new(&self.root);
        walk.require_git(false).git_global(false).ignore(false).hidden(false);
        walk.filter_entry(|entry| !is_skipped_folder(entry));
        let found = Mutex::new(Vec::new());
        walk.build_parallel().run(|| {
            Box::new(|entry| {
                if let Ok(entry) = entry
                    && let Some(path) = self.relative_path(&entry)
                    && Language::of(path).is_some()
                    && let Some(file) = self.current(path, self.listed.get(path))
                {
                    found.lock().unwrap_or_else(PoisonError::into_inner).push((file.path.clone(), file));
                }
                ignore::WalkState::Continue
            })
        });
        found.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect()
    }

    fn relative_path<'a>(&self, entry: &'a ignore::DirEntry) -> Option<&'a str> {
        entry.path().strip_prefix(&self.root).ok()?.to_str()
    }

    /// The file at `path`, which is `cached` if that has not changed.
    fn current(&self, path: &str, cached: Option<&Arc<File>>) -> Option<Arc<File>> {
        let absolute = self.root.join(path);
        let metadata = absolute.metadata().ok().filter(Metadata::is_file)?;
        let stamp = Stamp::of(&metadata);
        if let Some(cached) = cached
            && stamp.is_some()
            && cached.stamp == stamp
        {
            return Some(cached.clone());
        }
        Some(Arc::new(File::new(path, absolute, stamp)))
    }

    pub(crate) fn get(&self, path: &str) -> Option<Arc<File>> {
        if let Some(file) = self.listed.get(path) {
            return Some(file.clone());
        }
        let mut unlisted = self.unlisted.lock().unwrap_or_else(PoisonError::into_inner);
        let file = self.current(path, unlisted.get(path))?;
        unlisted.insert(path.to_owned(), file.clone());
        Some(file)
    }

    pub(crate) fn is_listed(&self, path: &str) -> bool {
        self.listed.contains_key(path)
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        self.root.join(path).is_dir()
    }

    /// Those that are not ignored and whose path begins with `prefix`, in order.
    pub(crate) fn under(&self, prefix: &str) -> impl Iterator<Item = &Arc<File>> + use<'_> {
        let prefix = prefix.to_owned();
        let from_prefix = self.listed.range(prefix.clone()..).map(|(_, file)| file);
        from_prefix.take_while(move |file| file.path.starts_with(&prefix))
    }

    /// Every file below a folder, ignored or not, in order.
    pub(crate) fn on_disk(&self, folder: &str) -> Vec<Arc<File>> {
        let mut walk = ignore::WalkBuilder::new(self.root.join(folder));
        let entries = walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
        entries.filter_map(|entry| self.get(self.relative_path(&entry)?)).collect()
    }

    pub(crate) fn php_named(&self, stem: &str) -> &[Arc<File>] {
        self.php_by_stem.get(stem).map_or(&[], Vec::as_slice)
    }

    /// The path and fault of each file that was needed and does not parse.
    pub(crate) fn unparsable(&self) -> impl Iterator<Item = (&str, &Fault)> {
        self.listed.values().filter_map(|file| {
            let fault = file.facts.get()?.fault.as_ref()?;
            Some((file.path.as_str(), fault))
        })
    }
}

fn is_skipped_folder(entry: &ignore::DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    if entry.depth() == 0 || !is_folder {
        return false;
    }
    let Some(name) = entry.file_name().to_str() else { return true };
    name.starts_with('.') || SKIPPED_FOLDERS.contains(&name)
}

/// Parses these side by side. What no thread could be started for is parsed when it is needed.
pub fn parse_all<'a>(files: impl IntoIterator<Item = &'a Arc<File>>) {
    let pending: Vec<_> = files.into_iter().filter(|file| file.facts.get().is_none()).collect();
    let next = AtomicUsize::new(0);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 0..cores.min(pending.len()) {
            let _ = deep_stack::spawn(scope, || {
                while let Some(file) = pending.get(next.fetch_add(1, Ordering::Relaxed)) {
                    file.facts();
                }
            });
        }
    });
}
