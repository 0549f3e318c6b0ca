//! One PHP file. Its words are read at once, and it is parsed when a question first needs it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use php_ast::Span;
use sha2::{Digest, Sha256};

use crate::protocol::Place;
use crate::syntax::{self, Access, AccessForm, CONSTRUCTOR, Facts};
use crate::text::BYTE_ORDER_MARK;
use crate::words::{Word, Words};

/// No source that people write is larger. A larger file is searched for names, and not parsed.
const MOST_PARSED_BYTES: usize = 8 << 20;
const MOST_READ_BYTES: u64 = 128 << 20;
const PHP_ENDINGS: [&str; 3] = ["php", "phtml", "inc"];
/// These hold PHP if they begin with its opening tag, as does a file without an ending.
const AMBIGUOUS_ENDINGS: [&str; 11] =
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

    /// `source` declares PHP's own classes, functions and constants.
    pub fn of_builtins(source: String) -> Self {
        Self { origin: Origin::Php, ..Self::of_text("PHP", source) }
    }

    /// One that is not on the disk.
    pub fn of_text(path: &str, text: String) -> Self {
        let words = Some(Words::of(&text));
        let digest = hex::encode(Sha256::digest(&text));
        let content = Content { facts: syntax::parse(&text), text, digest };
        Self {
            path: path.to_owned(),
            origin: Origin::Project,
            absolute: PathBuf::new(),
            words,
            content: content.into(),
        }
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

    /// The member that one of the file's accesses reaches for.
    pub fn member_name(&self, access: &Access) -> &str {
        if access.form == AccessForm::Instantiation { CONSTRUCTOR } else { self.slice(access.name) }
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

    /// Every name that the file could declare a class or function of.
    pub fn declared_words(&self) -> &[Word] {
        self.words.as_ref().map_or(&[], |words| &words.declared)
    }

    /// Tests the text without parsing it. A file that cannot be read passes.
    pub fn text_passes(&self, test: impl FnOnce(&str) -> bool) -> bool {
        match self.content.get() {
            Some(content) => test(&content.text),
            None => read(&self.absolute).map_or(true, |bytes| test(&as_text(bytes))),
        }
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
            let facts = match why_not_parsed(&text) {
                Some(reason) => unparsed(reason),
                None => syntax::parse(&text),
            };
            Content { text, digest, facts }
        })
    }
}

/// One of the project's files, with its words.
pub struct Scanned {
    pub file: File,
    /// Why it will not be parsed.
    pub skipped_because: Option<String>,
}

impl Scanned {
    /// `None` if the file holds no PHP.
    pub fn read(root: &Path, path: &str) -> Option<Self> {
        let mut file = File::new(root, path.to_owned(), Origin::Project);
        if !holds_php(&file.absolute) {
            return None;
        }
        let skipped_because = match read(&file.absolute).map(as_text) {
            Ok(text) => {
                file.words = Some(Words::of(&text));
                why_not_parsed(&text)
            }
            Err(reason) => Some(reason),
        };
        Some(Self { file, skipped_because })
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
    let is_binary = !text.contains("<?") && text.contains('\0');
    is_binary.then(|| "it is not text".to_owned())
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
    let first_line = head.trim_start_matches(BYTE_ORDER_MARK).lines().next().unwrap_or_default();
    let has_php_shebang = first_line.starts_with("#!") && first_line.contains("php");
    let is_ambiguous = ending.is_none_or(|ending| AMBIGUOUS_ENDINGS.contains(&ending.as_str()));
    has_php_shebang || (is_ambiguous && first_line.starts_with("<?php"))
}
