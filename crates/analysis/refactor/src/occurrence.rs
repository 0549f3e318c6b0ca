//! Where a text has a name, and what stands around it.

use std::ops::Range;

use memchr::memmem;

pub fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The same for `UserCard`, `user_card` and `user-card`.
pub fn folded(text: &str) -> String {
    text.replace(['-', '_'], "").to_lowercase()
}

/// Those that are no part of a longer word.
pub fn occurrences<'t>(text: &'t str, name: &str) -> impl Iterator<Item = Occurrence<'t>> {
    let parts = memmem::find_iter(text.as_bytes(), name).map(|start| Occurrence::at(text, start..start + name.len()));
    parts.filter(|part| !part.before().ends_with(is_word_letter) && !part.after().starts_with(is_word_letter))
}

/// Those of a class's or a namespace's full name, with single or double backslashes, that do not end a longer name.
pub fn qualified_occurrences<'t>(text: &'t str, name: &str) -> Vec<Occurrence<'t>> {
    let mut found: Vec<_> = occurrences(text, syntax::php::short_name(name)).collect();
    found.retain_mut(|last_part| last_part.extend_to(name));
    found
}

#[derive(Clone, Copy)]
pub struct Occurrence<'t> {
    text: &'t str,
    start: usize,
    end: usize,
}

impl<'t> Occurrence<'t> {
    pub fn at(text: &'t str, bytes: Range<usize>) -> Self {
        Self { text, start: bytes.start, end: bytes.end }
    }

    pub fn bytes(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn before(&self) -> &'t str {
        &self.text[..self.start]
    }

    pub fn written(&self) -> &'t str {
        &self.text[self.bytes()]
    }

    pub fn after(&self) -> &'t str {
        &self.text[self.end..]
    }

    /// Whether only signs and spaces, and no more than `most`, part it from `word`.
    pub fn follows_closely(&self, word: &str, most: usize) -> bool {
        let before = self.before().trim_end_matches(|last| !is_word_letter(last));
        before.ends_with(word) && self.start - before.len() <= most
    }

    /// Whether only spaces part it from `keyword`.
    pub fn follows_keyword(&self, keyword: &str) -> bool {
        self.before().trim_end().strip_suffix(keyword).is_some_and(|before| !before.ends_with(is_word_letter))
    }

    /// With the namespace that stands in front of it.
    pub fn with_qualifier(&self) -> Self {
        let before = self.before().trim_end_matches(|last| is_word_letter(last) || last == '\\');
        Self { start: before.len(), ..*self }
    }

    /// Takes in its namespace, if that makes it the whole of the qualified `name`.
    pub fn qualify(&mut self, name: &str) -> bool {
        name.contains('\\') && !self.after().starts_with('\\') && self.extend_to(name)
    }

    fn extend_to(&mut self, name: &str) -> bool {
        let written = self.with_qualifier().written().trim_start_matches('\\');
        let is_it = written.replace(r"\\", r"\") == name;
        if is_it {
            self.start = self.end - written.len();
        }
        is_it
    }
}
