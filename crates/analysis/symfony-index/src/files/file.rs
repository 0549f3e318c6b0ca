//! One file as it was at one time. It is parsed when it is first needed.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use crate::deep_stack;
use crate::parse::{self, Facts, Fault, Language};

/// No source that people write is larger. Bundles of JavaScript are.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// The coarsest file times. A file that changed more recently could change again and keep its times.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);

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
    language: Option<Language>,
    /// `None` until the file has settled.
    stamp: Option<Stamp>,
    /// What stands in for the content on the disk.
    text: Option<String>,
    facts: OnceLock<Facts>,
    message_lines: OnceLock<BTreeMap<String, u32>>,
}

impl File {
    fn new(root: &Path, path: &str, stamp: Option<Stamp>) -> Self {
        Self {
            path: path.to_owned(),
            absolute: root.join(path),
            language: Language::of(path),
            stamp,
            text: None,
            facts: OnceLock::new(),
            message_lines: OnceLock::new(),
        }
    }

    /// The file at `path`, which is `earlier` if that has surely not changed.
    pub(super) fn current(root: &Path, path: &str, earlier: Option<&Arc<Self>>) -> Option<Arc<Self>> {
        let metadata = root.join(path).metadata().ok().filter(Metadata::is_file)?;
        let stamp = Stamp::of(&metadata);
        match earlier {
            Some(earlier) if stamp.is_some() && earlier.stamp == stamp => Some(earlier.clone()),
            _ => Some(Arc::new(Self::new(root, path, stamp))),
        }
    }

    /// It has no stamp, and so is never taken for what is on the disk.
    pub(super) fn stand_in(root: &Path, path: &str, text: &str) -> Arc<Self> {
        Arc::new(Self { text: Some(text.to_owned()), ..Self::new(root, path, None) })
    }

    pub fn language(&self) -> Option<Language> {
        self.language
    }

    /// `None` too if nothing has needed the file yet.
    pub(super) fn known_fault(&self) -> Option<&Fault> {
        self.facts.get()?.fault.as_ref()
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

    /// `None` unless it is UTF-8, so that an offset in it is one in the file.
    pub fn text(&self) -> Option<String> {
        String::from_utf8(self.read().ok()?).ok()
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

    /// The file as a catalogue of translations: the line of each key.
    pub fn message_lines(&self) -> &BTreeMap<String, u32> {
        self.message_lines.get_or_init(|| {
            let mut lines = Vec::new();
            parse::visit_messages(&self.facts().document, &mut |key, path| {
                lines.extend(path.last().map(|item| (key.to_owned(), item.line())));
            });
            BTreeMap::from_iter(lines)
        })
    }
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
