//! The project's files. Each is parsed when it is first needed, and again only after it has changed.

use std::collections::{BTreeMap, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use crate::parse::{self, Facts, Language};

/// No source that people write is larger. Bundles of JavaScript are.
const MOST_BYTES: u64 = 4 << 20;
/// The coarsest file times. A file that changed more recently could change again and keep its times.
const TICK: Duration = Duration::from_secs(2);
/// Enough for the deepest nesting that the parsers accept.
const STACK_BYTES: usize = 64 << 20;

pub struct File {
    /// Relative to the project.
    pub path: String,
    absolute: PathBuf,
    /// `None` until the file has settled.
    stamp: Option<[i64; 4]>,
    is_marked: OnceLock<bool>,
    facts: OnceLock<Facts>,
}

impl File {
    pub fn language(&self) -> Option<Language> {
        Language::of(&self.path)
    }

    pub fn read(&self) -> Result<Vec<u8>, String> {
        if self.stamp.is_none_or(|[size, ..]| size as u64 > MOST_BYTES)
            && self.absolute.metadata().is_ok_and(|it| it.len() > MOST_BYTES)
        {
            return Err(format!("it has more than {MOST_BYTES} bytes"));
        }
        std::fs::read(&self.absolute).map_err(|error| error.to_string())
    }

    /// Whether it can hold a link. Most PHP cannot, and is parsed only if its class is asked for.
    pub fn is_marked(&self) -> bool {
        *self.is_marked.get_or_init(|| match self.language() {
            Some(Language::Php) => self.read().map_or(true, |bytes| parse::has_marks(&bytes)),
            language => language == Some(Language::Twig),
        })
    }

    pub fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| match self.read() {
            Ok(bytes) => parse::parse(&self.path, &String::from_utf8_lossy(&bytes)),
            Err(reason) => Facts { error: Some((1, reason)), ..Facts::default() },
        })
    }
}

pub struct Files {
    root: PathBuf,
    listed: BTreeMap<String, Arc<File>>,
    /// By their names without the ending, which is where PSR-4 puts a class.
    php: HashMap<String, Vec<Arc<File>>>,
    /// Those that are ignored and were asked for all the same, as in `vendor/`.
    others: Mutex<HashMap<String, Arc<File>>>,
}

impl Files {
    pub fn new(root: PathBuf) -> Self {
        Self { root, listed: BTreeMap::new(), php: HashMap::new(), others: Mutex::default() }
    }

    pub(crate) fn refresh(&mut self) {
        let mut walk = ignore::WalkBuilder::new(&self.root);
        walk.require_git(false).git_global(false).ignore(false).hidden(false).filter_entry(|entry| {
            let is_skipped = |name: &str| name.starts_with('.') || ["vendor", "node_modules"].contains(&name);
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            entry.depth() == 0 || !(is_folder && entry.file_name().to_str().is_none_or(is_skipped))
        });
        let found = Mutex::new(Vec::new());
        walk.build_parallel().run(|| {
            Box::new(|entry| {
                let path = entry.as_ref().ok().and_then(|it| it.path().strip_prefix(&self.root).ok()?.to_str());
                let path = path.filter(|path| Language::of(path).is_some());
                if let Some(file) = path.and_then(|path| self.current(path, self.listed.get(path))) {
                    file.is_marked();
                    found.lock().unwrap_or_else(PoisonError::into_inner).push((file.path.clone(), file));
                }
                ignore::WalkState::Continue
            })
        });
        self.listed = found.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect();
        self.php.clear();
        for file in self.listed.values() {
            if let Some(stem) = file.path.rsplit('/').next().and_then(|name| name.strip_suffix(".php")) {
                self.php.entry(stem.to_owned()).or_default().push(file.clone());
            }
        }
    }

    /// `known` if it is still the file at `path`.
    fn current(&self, path: &str, known: Option<&Arc<File>>) -> Option<Arc<File>> {
        let absolute = self.root.join(path);
        let status = absolute.metadata().ok().filter(std::fs::Metadata::is_file)?;
        let settled = (SystemTime::now() - TICK).duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs() as i64;
        let stamp = [status.size() as i64, status.ino() as i64, status.ctime(), status.ctime_nsec()];
        let stamp = (status.ctime() < settled).then_some(stamp);
        let new =
            || File { path: path.to_owned(), absolute, stamp, is_marked: OnceLock::new(), facts: OnceLock::new() };
        Some(known.filter(|known| stamp.is_some() && known.stamp == stamp).map_or_else(|| Arc::new(new()), Arc::clone))
    }

    pub(crate) fn get(&self, path: &str) -> Option<Arc<File>> {
        if let Some(file) = self.listed.get(path) {
            return Some(file.clone());
        }
        let mut others = self.others.lock().unwrap_or_else(PoisonError::into_inner);
        let file = self.current(path, others.get(path))?;
        others.insert(path.to_owned(), file.clone());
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
        self.listed.range(prefix.clone()..).map(|(_, file)| file).take_while(move |it| it.path.starts_with(&prefix))
    }

    /// Every file below a folder, ignored or not, in order.
    pub(crate) fn on_disk(&self, folder: &str) -> Vec<Arc<File>> {
        let mut walk = ignore::WalkBuilder::new(self.root.join(folder));
        let entries = walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
        entries.filter_map(|entry| self.get(entry.path().strip_prefix(&self.root).ok()?.to_str()?)).collect()
    }

    pub(crate) fn php_named(&self, stem: &str) -> &[Arc<File>] {
        self.php.get(stem).map_or(&[], Vec::as_slice)
    }

    /// The path, line and reason of each file that was needed and does not parse.
    pub(crate) fn unparsable(&self) -> impl Iterator<Item = (&str, &(u32, String))> {
        self.listed.values().filter_map(|file| Some((file.path.as_str(), file.facts.get()?.error.as_ref()?)))
    }
}

/// Runs `work` where the stack is deep enough to parse.
pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> std::io::Result<std::thread::ScopedJoinHandle<'scope, T>> {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)
}

/// Parses these side by side. What no thread could be started for is parsed when it is needed.
pub fn parse_all<'a>(files: impl IntoIterator<Item = &'a Arc<File>>) {
    let pending: Vec<_> = files.into_iter().filter(|file| file.facts.get().is_none()).collect();
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from).min(pending.len()) {
            let _ = spawn(scope, || {
                while let Some(file) = pending.get(next.fetch_add(1, Ordering::Relaxed)) {
                    file.facts();
                }
            });
        }
    });
}

/// `path` as seen from `folder`, or from the project's root if it begins with `/`. `None` outside the project.
pub fn join(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in (if path.starts_with('/') { "" } else { folder }).split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// What the paths below a folder begin with.
pub fn prefix(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!("{folder}/") }
}
