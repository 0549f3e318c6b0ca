//! The project's PHP files. Each is parsed when it is first needed, and again only after it has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use php_ast::Span;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::dependencies::Dependencies;
use crate::protocol::{Listing, Place};
use crate::syntax::{self, Facts};
use crate::words::{Word, Words};

/// No source that people write is larger. A larger file is searched for names, and not parsed.
const MOST_PARSED_BYTES: usize = 8 << 20;
const MOST_READ_BYTES: u64 = 128 << 20;
/// File times are coarse, so a file that has just changed can change again and keep them.
const UNSETTLED: Duration = Duration::from_millis(50);
const PHP_ENDINGS: [&str; 3] = ["php", "phtml", "inc"];
/// These hold PHP if they begin with its opening tag, as does a file without an ending.
const OPEN_ENDINGS: [&str; 11] =
    ["ctp", "dist", "engine", "install", "module", "php3", "php4", "php5", "php7", "profile", "theme"];
/// Enough for a shebang line.
const HEAD_BYTES: u64 = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Project,
    Dependency,
    Php,
}

pub struct File {
    pub path: String,
    pub origin: Origin,
    absolute: PathBuf,
    /// `None` if it could not be read, and so may hold any word.
    words: Option<Words>,
    content: OnceLock<Content>,
}

#[derive(Default)]
struct Content {
    text: String,
    digest: String,
    facts: Facts,
}

impl File {
    pub fn new(root: &Path, path: String, origin: Origin) -> Self {
        Self { absolute: root.join(&path), path, origin, words: None, content: OnceLock::new() }
    }

    pub fn is_readable(&self) -> bool {
        !self.digest().is_empty()
    }

    pub fn text(&self) -> &str {
        &self.content().text
    }

    pub fn slice(&self, span: Span) -> &str {
        syntax::slice(self.text(), span)
    }

    pub fn digest(&self) -> &str {
        &self.content().digest
    }

    pub fn facts(&self) -> &Facts {
        &self.content().facts
    }

    pub fn place(&self, span: Span) -> Place {
        Place { file: self.path.clone(), start: span.start, end: span.end }
    }

    /// `words` is sorted.
    pub fn has_any(&self, words: &[Word]) -> bool {
        self.words.as_ref().is_none_or(|own| own.has_any(words))
    }

    fn content(&self) -> &Content {
        self.content.get_or_init(|| {
            let unparsed = |reason: String| Facts { fault: Some(reason), ..Facts::default() };
            let bytes = match read(&self.absolute) {
                Ok(bytes) => bytes,
                Err(reason) => return Content { facts: unparsed(reason), ..Content::default() },
            };
            let digest = hex::encode(Sha256::digest(&bytes));
            let text = as_text(bytes);
            let facts = why_not_parsed(&text).map_or_else(|| syntax::parse(&text), unparsed);
            Content { text, digest, facts }
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error: std::io::Error| format!("it cannot be read: {error}");
    let status = path.metadata().map_err(unreadable)?;
    if !status.is_file() {
        return Err("it is not a regular file".to_owned());
    }
    if status.len() > MOST_READ_BYTES {
        return Err(format!("it has more than {} MiB", MOST_READ_BYTES >> 20));
    }
    std::fs::read(path).map_err(unreadable)
}

/// PHP takes any byte above 127 for a letter. So does this, and every offset stays what it is in the file.
fn as_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let chunks = error.as_bytes().utf8_chunks();
        chunks.map(|chunk| chunk.valid().to_owned() + &"_".repeat(chunk.invalid().len())).collect()
    })
}

fn why_not_parsed(text: &str) -> Option<String> {
    if text.len() > MOST_PARSED_BYTES {
        return Some(format!("it has more than {} MiB", MOST_PARSED_BYTES >> 20));
    }
    (!text.contains("<?") && text.contains('\0')).then(|| "it is not text".to_owned())
}

fn holds_php(absolute: &Path) -> bool {
    let ending = absolute.extension().and_then(|ending| ending.to_str()).map(str::to_ascii_lowercase);
    if ending.as_ref().is_some_and(|ending| PHP_ENDINGS.contains(&ending.as_str())) {
        return true;
    }
    let mut head = Vec::new();
    if std::fs::File::open(absolute).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_err() {
        return false;
    }
    let head = String::from_utf8_lossy(&head);
    let first_line = head.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    let is_open = ending.is_none_or(|ending| OPEN_ENDINGS.contains(&ending.as_str()));
    (first_line.starts_with("#!") && first_line.contains("php")) || (is_open && first_line.starts_with("<?php"))
}

pub struct Files {
    pub root: PathBuf,
    own: BTreeMap<String, Arc<File>>,
    /// By the [`Words::declared`] of each.
    declaring: HashMap<Word, Vec<Arc<File>>>,
    /// The path of every `composer.json`.
    pub manifests: BTreeSet<String>,
    dependencies: OnceLock<Dependencies>,
    pub builtins: File,
    read_ahead: ReadAhead,
}

impl Files {
    pub fn new(root: PathBuf, builtins: String, read_ahead: ReadAhead) -> Self {
        let content = Content { facts: syntax::parse(&builtins), text: builtins, digest: String::new() };
        let builtins = File { content: content.into(), ..File::new(&root, "PHP".to_owned(), Origin::Php) };
        let (own, declaring, manifests) = Default::default();
        Self { root, own, declaring, manifests, dependencies: OnceLock::new(), builtins, read_ahead }
    }

    pub fn update(&mut self, changed: &[String], removed: &[String]) -> Listing {
        for path in changed.iter().chain(removed) {
            self.manifests.remove(path);
            let Some(old) = self.own.remove(path) else { continue };
            for word in old.words.iter().flat_map(|words| &words.declared) {
                self.declaring.entry(*word).or_default().retain(|file| file.path != *path);
            }
        }
        self.manifests.extend(changed.iter().filter(|path| Path::new(path).ends_with("composer.json")).cloned());
        let ahead: Vec<_> = changed.iter().map(|path| (path, self.read_ahead.remove(path))).collect();
        self.read_ahead = ReadAhead::new();
        let scan_unless_current = |(path, ahead): (&String, Option<(Stamp, Scanned)>)| match ahead {
            Some((stamp, scanned)) if Stamp::of(&scanned.0.absolute) == Some(stamp) => Some(scanned),
            _ => scan(&self.root, path),
        };
        let scanned: Vec<_> = ahead.into_par_iter().filter_map(scan_unless_current).collect();
        let mut listing = Listing::default();
        for (file, skipped_because) in scanned {
            let file = Arc::new(file);
            listing.skipped.extend(skipped_because.map(|reason| (file.path.clone(), reason)));
            if !file.path.ends_with(".php") {
                listing.also_php.push(file.path.clone());
            }
            for word in file.words.iter().flat_map(|words| &words.declared) {
                self.declaring.entry(*word).or_default().push(Arc::clone(&file));
            }
            self.own.insert(file.path.clone(), file);
        }
        listing
    }

    pub fn dependencies(&self) -> &Dependencies {
        self.dependencies.get_or_init(|| Dependencies::find(&self.root, &self.manifests))
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.own.get(path).map(Arc::as_ref).or_else(|| self.dependencies().get(path))
    }

    /// The project's files that could declare a class or function of this short name.
    pub fn declaring(&self, short_name: &str) -> impl Iterator<Item = &File> {
        self.declaring.get(&Word::of(short_name)).into_iter().flatten().map(Arc::as_ref)
    }

    /// The project's files that hold one of these words, parsed and in order.
    pub fn with_any(&self, words: impl IntoIterator<Item = Word>) -> Vec<&File> {
        let words = sorted(words);
        let found: Vec<&File> = self.own.values().map(Arc::as_ref).filter(|file| file.has_any(&words)).collect();
        found.par_iter().for_each(|file| _ = file.facts());
        found
    }
}

pub fn sorted(words: impl IntoIterator<Item = Word>) -> Vec<Word> {
    words.into_iter().collect::<BTreeSet<_>>().into_iter().collect()
}

/// A file with its words, and why it will not be parsed, if so.
type Scanned = (File, Option<String>);
pub type ReadAhead = HashMap<String, (Stamp, Scanned)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    changed: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let status = path.metadata().ok()?;
        let changed = Duration::new(status.ctime().try_into().ok()?, status.ctime_nsec().try_into().ok()?);
        Some(Self { inode: status.ino(), changed: SystemTime::UNIX_EPOCH + changed })
    }
}

/// Scans the files that will probably be the project's, while the caller is still starting.
pub fn read_ahead(root: &Path) -> ReadAhead {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(false).filter_entry(|entry| !["vendor", "node_modules"].iter().any(|it| entry.file_name() == *it));
    let settled = SystemTime::now() - UNSETTLED;
    let scan_entry = |entry: ignore::DirEntry| {
        let path = entry.path().strip_prefix(root).ok()?.to_str().filter(|path| path.ends_with(".php"))?;
        let stamp = Stamp::of(entry.path()).filter(|stamp| stamp.changed < settled)?;
        Some((path.to_owned(), (stamp, scan(root, path)?)))
    };
    walk.build().flatten().par_bridge().filter_map(scan_entry).collect()
}

fn scan(root: &Path, path: &str) -> Option<Scanned> {
    let mut file = File::new(root, path.to_owned(), Origin::Project);
    if !holds_php(&file.absolute) {
        return None;
    }
    match read(&file.absolute).map(as_text) {
        Ok(text) => {
            file.words = Some(Words::of(&text));
            Some((file, why_not_parsed(&text)))
        }
        Err(reason) => Some((file, Some(reason))),
    }
}
