//! One file as it was at one time. It is read and parsed when that is first needed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use php_ast::Span;
use rayon::prelude::*;
use syntax::php::{self, Access, AccessForm, CONSTRUCTOR};
use syntax::value::Node;
use syntax::{Facts, Fault, Language, LineIndex, STACK_BYTES};

use crate::FileRange;
use crate::content::{self, Content, Kind};
use crate::stamp::{Stamp, Version};
use crate::words::{Word, Words, possible_supertypes};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Project,
    /// It is installed, generated or ignored, and was asked for by its path.
    Dependency,
    /// It declares PHP's own classes, functions and constants.
    Php,
}

pub struct File {
    /// It is relative to the project.
    pub path: String,
    pub origin: Origin,
    /// A link's target is the project's under its own path, if at all.
    pub is_link: bool,
    absolute: PathBuf,
    language: Option<Language>,
    kind: Kind,
    /// A text that is not on the disk has none.
    version: Option<Version>,
    index: OnceLock<WordIndex>,
    possible_supertypes: OnceLock<Vec<Word>>,
    content: OnceLock<Content>,
    lines: OnceLock<LineIndex>,
    php: OnceLock<php::Facts>,
    facts: OnceLock<Facts>,
    /// A question has asked for the facts, which can also be there by [`parse_ahead`].
    is_needed: AtomicBool,
    message_spans: OnceLock<BTreeMap<String, Span>>,
}

/// What is kept of a file that no question has needed.
struct WordIndex {
    /// A file that cannot be read has none, and may hold any word.
    words: Option<Words>,
    why_not_parsed: Option<String>,
}

impl File {
    fn new(path: &str, origin: Origin, absolute: PathBuf, kind: Kind, version: Option<Version>) -> Self {
        Self {
            path: path.to_owned(),
            origin,
            is_link: false,
            absolute,
            language: Language::of(path),
            kind,
            version,
            index: OnceLock::new(),
            possible_supertypes: OnceLock::new(),
            content: OnceLock::new(),
            lines: OnceLock::new(),
            php: OnceLock::new(),
            facts: OnceLock::new(),
            is_needed: AtomicBool::new(false),
            message_spans: OnceLock::new(),
        }
    }

    pub(crate) fn on_disk(root: &Path, path: &str, origin: Origin, stamp: Stamp, is_link: bool) -> Self {
        let absolute = root.join(path);
        let (kind, version) = (Kind::of(&absolute), Version::of(&absolute, stamp));
        Self { is_link, ..Self::new(path, origin, absolute, kind, Some(version)) }
    }

    pub fn of_builtins(source: String) -> Self {
        Self { origin: Origin::Php, kind: Kind::Php, ..Self::of_text("PHP", source) }
    }

    /// The file is the project's, and has this text whatever is on the disk.
    pub fn of_text(path: &str, text: String) -> Self {
        let name = Path::new(path);
        let kind = Kind::by_ending(name).unwrap_or_else(|| Kind::by_head(name, text.as_bytes()));
        let content = Content::of(text.into_bytes()).into();
        Self { content, ..Self::new(path, Origin::Project, PathBuf::new(), kind, None) }
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.version.as_ref().map(|version| version.stamp)
    }

    pub(crate) fn is_current(&self, stamp: Stamp) -> bool {
        self.version.as_ref().is_some_and(|version| version.is_current(&self.absolute, stamp))
    }

    /// The language goes by the file's name. [`Self::is_php`] also knows PHP under other names.
    pub fn language(&self) -> Option<Language> {
        self.language
    }

    pub fn is_php(&self) -> bool {
        self.kind == Kind::Php
    }

    pub fn is_binary(&self) -> bool {
        self.kind == Kind::Binary
    }

    pub fn is_readable(&self) -> bool {
        !self.digest().is_empty()
    }

    /// A byte that is not UTF-8 stands as `_`, so that each offset is the same in the file.
    pub fn text(&self) -> &str {
        &self.content().text
    }

    /// Only a text that is the file's byte for byte may be copied into an edit.
    pub fn exact_text(&self) -> Option<&str> {
        self.content().is_utf8.then(|| self.text())
    }

    pub fn slice(&self, span: Span) -> &str {
        php::slice(self.text(), span)
    }

    /// One of the expressions of [`Self::php`] as a value.
    pub fn node(&self, expression: php::ExpressionId) -> &Node {
        self.php().node(expression, self.text())
    }

    /// The member that one of the file's accesses reaches for.
    pub fn member_name(&self, access: &Access) -> &str {
        if access.form == AccessForm::Instantiation { CONSTRUCTOR } else { self.slice(access.name) }
    }

    /// Whether its PHP may run a closure in the scope of another class.
    pub fn binds_closures(&self) -> bool {
        let is_binding = |access: &Access| matches!(self.member_name(access), "bind" | "bindTo" | "call");
        self.php().accesses.iter().any(is_binding)
    }

    /// The SHA-256 of the bytes that were read lets the editor see that its file is still the same.
    pub fn digest(&self) -> &str {
        &self.content().digest
    }

    pub fn place(&self, span: Span) -> FileRange {
        FileRange { file: self.path.clone(), start: span.start, end: span.end }
    }

    /// Lines count from 1.
    pub fn line_at(&self, offset: u32) -> u32 {
        self.lines.get_or_init(|| LineIndex::new(self.text())).line_at(offset as usize)
    }

    pub fn script_place(&self, span: syntax::script::Span) -> FileRange {
        self.place(Span::new(span.start, span.end))
    }

    /// A name in such a file is uncertain.
    pub fn why_not_parsed(&self) -> Option<&str> {
        match self.content.get() {
            Some(content) => content.why_not_parsed.as_deref(),
            None => self.index().why_not_parsed.as_deref(),
        }
    }

    pub fn php(&self) -> &php::Facts {
        self.php.get_or_init(|| match &self.content().why_not_parsed {
            Some(reason) => php::Facts { fault: Some(reason.clone()), ..php::Facts::default() },
            None => php::parse(&self.path, self.text()),
        })
    }

    pub fn has_php_facts(&self) -> bool {
        self.php.get().is_some()
    }

    pub fn facts(&self) -> &Facts {
        self.is_needed.store(true, Ordering::Relaxed);
        self.parsed()
    }

    fn parsed(&self) -> &Facts {
        self.facts.get_or_init(|| match &self.content().why_not_parsed {
            Some(reason) => Facts::unreadable(Fault::new(1, reason)),
            None if self.language == Some(Language::Php) => Facts::of_php(self.php(), self.text()),
            None => syntax::parse(&self.path, self.text()),
        })
    }

    /// A file that nothing has needed yet has none.
    pub(crate) fn known_fault(&self) -> Option<&Fault> {
        self.facts.get().filter(|_| self.is_needed.load(Ordering::Relaxed))?.fault.as_ref()
    }

    /// Whether it is in a language whose calls and attributes can name things.
    pub fn may_have_links(&self) -> bool {
        matches!(self.language(), Some(Language::Php | Language::Twig))
    }

    /// The file as a catalogue of translations: the span of each key.
    pub fn message_spans(&self) -> &BTreeMap<String, Span> {
        self.message_spans.get_or_init(|| {
            let mut spans = Vec::new();
            syntax::visit_messages(&self.facts().document, &mut |key, path| {
                spans.extend(path.last().map(|item| (key.to_owned(), item.span())));
            });
            BTreeMap::from_iter(spans)
        })
    }

    /// `words` is sorted. A file that cannot be read may hold any.
    pub fn has_any(&self, words: &[Word]) -> bool {
        !self.is_binary() && self.index().words.as_ref().is_none_or(|own| own.has_any(words))
    }

    /// `names` is sorted. The answer needs no parse, and is never wrongly no.
    pub fn could_name_supertype(&self, names: &[Word]) -> bool {
        let read = || match self.php.get() {
            Some(facts) => {
                let supertypes = facts.classes.iter().flat_map(|class| class.supertypes());
                supertypes.map(|name| Word::of(php::short_name(name))).collect()
            }
            None => possible_supertypes(&content::searchable(self.bytes().unwrap_or_default())),
        };
        self.possible_supertypes.get_or_init(read).iter().any(|word| names.binary_search(word).is_ok())
    }

    /// It is `None` if the file cannot be read.
    pub(crate) fn words(&self) -> Option<&[Word]> {
        self.index().words.as_ref().map(|words| &*words.all)
    }

    /// Every name that the file could declare a class or function of.
    pub(crate) fn declared_words(&self) -> &[Word] {
        self.index().words.as_ref().map_or(&[], |words| &words.declared)
    }

    /// Tests the text without parsing or keeping it. A file that cannot be read passes.
    pub fn text_passes(&self, test: impl FnOnce(&str) -> bool) -> bool {
        match self.content.get().filter(|content| content.is_utf8) {
            Some(content) => test(&content.text),
            None => self.bytes().map_or(true, |bytes| test(&content::searchable(bytes))),
        }
    }

    pub fn contains(&self, text: &str) -> bool {
        self.text_passes(|own| own.contains(text))
    }

    pub fn bytes(&self) -> Result<Vec<u8>, String> {
        match self.content.get().filter(|content| content.is_utf8) {
            Some(content) => Ok(content.text.clone().into_bytes()),
            None => content::read(&self.absolute),
        }
    }

    fn index(&self) -> &WordIndex {
        self.index.get_or_init(|| match self.bytes() {
            Ok(bytes) => {
                let why_not_parsed = content::why_not_parsed(&bytes);
                WordIndex { words: Some(Words::of(&content::searchable(bytes))), why_not_parsed }
            }
            Err(reason) => WordIndex { words: None, why_not_parsed: Some(reason) },
        })
    }

    fn content(&self) -> &Content {
        self.content.get_or_init(|| Content::read(&self.absolute))
    }
}

/// Parses these side by side.
pub fn parse_all<'a>(files: impl IntoIterator<Item = &'a Arc<File>>) {
    let pending: Vec<_> = files.into_iter().filter(|file| !file.is_needed.load(Ordering::Relaxed)).collect();
    pending.par_iter().for_each(|file| _ = file.facts());
}

/// Another thread parses these in their order while the caller goes on. No answer depends on how far it has come.
pub fn parse_ahead<'a>(files: impl IntoIterator<Item = &'a Arc<File>>) {
    let is_parsed = |file: &File| file.has_php_facts() || file.facts.get().is_some();
    let pending: Vec<_> = files.into_iter().filter(|file| !is_parsed(file)).cloned().collect();
    let parse = |file: &Arc<File>| if file.is_php() { _ = file.php() } else { _ = file.parsed() };
    _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || pending.iter().for_each(parse));
}
