//! From a file's bytes to its text, or to the reason why it has none that can be parsed.

use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};
use syntax::text::BYTE_ORDER_MARK;

/// No source that people write is larger. A larger file is searched for names, and not parsed.
const MOST_PARSED_BYTES: usize = 8 << 20;
/// A larger file is not read, and so may hold any name.
const MOST_READ_BYTES: u64 = 128 << 20;
/// Git looks this far for a zero byte, to tell a binary file.
const HEAD_BYTES: u64 = 8000;
const PHP_ENDINGS: [&str; 3] = ["php", "phtml", "inc"];
/// These hold PHP if they begin with its opening tag, as does a file without an ending.
const AMBIGUOUS_ENDINGS: [&str; 11] =
    ["ctp", "dist", "engine", "install", "module", "php3", "php4", "php5", "php7", "profile", "theme"];

#[derive(Default)]
pub struct Content {
    /// Each offset in it is the same in the file.
    pub text: String,
    pub is_utf8: bool,
    /// It is empty if the file could not be read as text.
    pub digest: String,
    pub why_not_parsed: Option<String>,
}

impl Content {
    pub fn read(path: &Path) -> Self {
        match read(path) {
            Ok(bytes) => Self::of(bytes),
            Err(reason) => Self { why_not_parsed: Some(reason), ..Self::default() },
        }
    }

    pub fn of(bytes: Vec<u8>) -> Self {
        let why_not_parsed = why_not_parsed(&bytes);
        if is_utf16(&bytes) {
            return Self { why_not_parsed, ..Self::default() };
        }
        let digest = hex::encode(Sha256::digest(&bytes));
        let is_utf8 = str::from_utf8(&bytes).is_ok();
        Self { text: as_text(bytes), is_utf8, digest, why_not_parsed }
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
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

/// The result serves a search for names. Of UTF-16, it has the ASCII alone.
pub fn searchable(mut bytes: Vec<u8>) -> String {
    if is_utf16(&bytes) {
        bytes.retain(|byte| *byte != 0);
    }
    as_text(bytes)
}

pub fn why_not_parsed(bytes: &[u8]) -> Option<String> {
    if is_utf16(bytes) {
        Some("it is in UTF-16, and only UTF-8 is parsed".to_owned())
    } else if bytes.len() > MOST_PARSED_BYTES {
        Some(format!("it has more than {} MiB", MOST_PARSED_BYTES >> 20))
    } else if memchr::memchr(0, bytes).is_some() && memchr::memmem::find(bytes, b"<?").is_none() {
        Some("it is not text".to_owned())
    } else {
        None
    }
}

fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'<', 0, b'?', 0, ..] | [0, b'<', 0, b'?', ..])
}

/// What a file is whose ending names no language.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Php,
    Text,
    Binary,
}

impl Kind {
    pub fn by_ending(path: &Path) -> Option<Self> {
        if ending(path).is_some_and(|ending| PHP_ENDINGS.contains(&ending.as_str())) {
            return Some(Self::Php);
        }
        syntax::Language::of(path.to_str()?).map(|_| Self::Text)
    }

    /// A file that cannot be read counts as text, so that it is reported.
    pub fn of(path: &Path) -> Self {
        if let Some(kind) = Self::by_ending(path) {
            return kind;
        }
        let mut head = Vec::with_capacity(HEAD_BYTES as usize);
        _ = std::fs::File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        Self::by_head(path, &head)
    }

    pub fn by_head(path: &Path, head: &[u8]) -> Self {
        let first_line = String::from_utf8_lossy(head.split(|byte| *byte == b'\n').next().unwrap_or_default());
        let first_line = first_line.trim_start_matches(BYTE_ORDER_MARK);
        let has_php_shebang = first_line.starts_with("#!") && first_line.contains("php");
        let is_ambiguous = ending(path).is_none_or(|ending| AMBIGUOUS_ENDINGS.contains(&ending.as_str()));
        if has_php_shebang || (is_ambiguous && first_line.starts_with("<?php")) {
            Self::Php
        } else if head.contains(&0) && !is_utf16(head) {
            Self::Binary
        } else {
            Self::Text
        }
    }
}

fn ending(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}
