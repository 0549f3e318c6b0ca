//! Where a name stands in a file's text, for the places that no model reads.

use std::collections::BTreeMap;

use memchr::memmem::Finder;
use source::{Edit, FileRange, Files};
use syntax::Language;

/// How the names of a form theme's blocks end.
const THEME_PARTS: [&str; 5] = ["_errors", "_help", "_label", "_row", "_widget"];
const REQUEST_READERS: [&str; 5] = ["all(", "files->get(", "query->get(", "request->get(", "request->has("];

/// Some of the project's texts, by their paths.
#[derive(Default)]
pub struct Texts<'f>(BTreeMap<&'f str, &'f str>);

/// One place where a text has a name as a whole.
pub struct Occurrence<'t> {
    pub file: &'t str,
    pub start: usize,
    pub written: &'t str,
    pub before: &'t str,
    pub after: &'t str,
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl<'f> Texts<'f> {
    pub fn holding(files: &'f Files, word: &str) -> Self {
        Self(files.spelling(word).map(|file| (file.path.as_str(), file.text())).collect())
    }

    pub fn add(&mut self, files: &'f Files, path: &str) {
        self.0.extend(files.get(path).map(|file| (file.path.as_str(), file.text())));
    }

    pub fn get(&self, path: &str) -> Option<&'f str> {
        self.0.get(path).copied()
    }

    /// Gives each path with its text.
    pub fn iter(&self) -> impl Iterator<Item = (&'f str, &'f str)> {
        self.0.iter().map(|(path, text)| (*path, *text))
    }

    /// Those that are no part of a longer word.
    pub fn occurrences(&self, name: &str) -> Vec<Occurrence<'f>> {
        let mut found = self.parts(name);
        found.retain(|part| !part.before.ends_with(is_in_word) && !part.after.starts_with(is_in_word));
        found
    }

    pub fn parts(&self, name: &str) -> Vec<Occurrence<'f>> {
        let mut found = Vec::new();
        let finder = Finder::new(name);
        for (file, text) in self.iter() {
            // An empty name is also found inside a letter.
            for (before, rest) in finder.find_iter(text.as_bytes()).filter_map(|start| text.split_at_checked(start)) {
                let (start, (written, after)) = (before.len(), rest.split_at(name.len()));
                found.push(Occurrence { file, start, written, before, after });
            }
        }
        found
    }
}

impl Occurrence<'_> {
    pub fn range(&self) -> FileRange {
        FileRange::new(self.file, self.start..self.start + self.written.len())
    }

    pub fn replaced_by(&self, new: &str) -> Edit {
        Edit { range: self.range(), text: new.to_owned() }
    }

    pub fn is_in_configuration(&self) -> bool {
        matches!(Language::of(self.file), Some(Language::Yaml | Language::Xml))
    }

    /// Whether `start` stands right before it, and is not the end of a longer word.
    pub fn follows_word(&self, start: &str) -> bool {
        self.before
            .strip_suffix(start)
            .is_some_and(|before| !start.starts_with(is_in_word) || !before.ends_with(is_in_word))
    }

    /// `call` ends with its parenthesis.
    pub fn is_first_argument_of(&self, call: &str) -> bool {
        let before = self.before.trim_end_matches(['\'', '"']).trim_end().strip_suffix(call);
        self.is_quoted() && before.is_some_and(|before| !before.ends_with(is_in_word))
    }

    /// The whole of the string that it is in, if that is one dotted name.
    pub fn enclosing_name(&self) -> Option<String> {
        let is_in_name = |letter: char| is_in_word(letter) || ".-".contains(letter);
        let (outside_start, outside_end) =
            (self.before.trim_end_matches(is_in_name), self.after.trim_start_matches(is_in_name));
        let (start, end) = (&self.before[outside_start.len()..], &self.after[..self.after.len() - outside_end.len()]);
        let is_string = outside_start.ends_with(['\'', '"']) && outside_end.starts_with(['\'', '"']);
        is_string.then(|| format!("{start}{}{end}", self.written))
    }

    /// A whole string inside one of Twig's tags, that is no hash's key.
    pub fn is_value_in_twig(&self) -> bool {
        let is_key = self.after.get(1..).is_some_and(|rest| rest.starts_with(':'));
        self.is_quoted() && !is_key && self.is_in_twig_tag()
    }

    fn is_in_twig_tag(&self) -> bool {
        let last = |signs: [&str; 2]| signs.into_iter().filter_map(|sign| self.before.rfind(sign)).max();
        last(["{{", "{%"]) > last(["}}", "%}"])
    }

    /// A variable, a key, a prop, or a name in `data-loading="action(…)"` or `dataModel="a:…"`.
    pub fn may_be_of_component(&self) -> bool {
        let in_element = self.before.rfind("<twig:") > self.before.rfind("\">").max(self.before.rfind("/>"));
        let is_markup = (in_element && (self.after.starts_with('=') || self.before.ends_with(':')))
            || self.follows_word("action(")
            || self.follows_word("model(");
        is_markup
            || (self.is_in_twig_tag()
                && !self.before.ends_with(['.', '|', '-', '/'])
                && !self.after.starts_with(['(', '-', '/']))
    }

    /// In a string that is an array's key, where it is written or read.
    pub fn is_key(&self) -> bool {
        let before = self.before.trim_end_matches(['\'', '"']).strip_suffix('[').unwrap_or_default();
        let after = self.after.trim_start_matches(['\'', '"']).trim_start();
        after.starts_with("=>")
            || (before.ends_with(|last| is_in_word(last) || ")]".contains(last)) && after.starts_with(']'))
    }

    /// As in `{% block _post_author_name_row %}`, where it can be the last of several fields.
    pub fn may_end_theme_block(&self) -> bool {
        let start = self.before.rsplit(|letter| !is_in_word(letter)).next().unwrap_or_default();
        start.starts_with('_') && start.ends_with('_') && self.precedes_theme_part()
    }

    /// In Doctrine's XML.
    pub fn is_markup_or_column(&self) -> bool {
        let is_markup = self.before.ends_with(['<', '/', '-']) || self.after.starts_with(['=', '-']);
        is_markup
            || ["column=\"", "column name=\"", "column-name=\""].iter().any(|setting| self.before.ends_with(setting))
    }

    /// As in `{% block _post_title_widget %}`.
    pub fn is_in_theme_block(&self) -> bool {
        self.follows_word("_") && self.precedes_theme_part()
    }

    fn precedes_theme_part(&self) -> bool {
        THEME_PARTS.contains(&self.rest_of_word())
    }

    pub fn is_in_brackets(&self) -> bool {
        self.before.ends_with('[') && self.after.starts_with(']')
    }

    /// `#post_title`, or the block `_post_title_widget`.
    pub fn could_be_field_id(&self) -> bool {
        let is_block = self.follows_word("_") && self.after.starts_with('_');
        is_block || (self.before.ends_with(['#', '"', '\'']) && !self.after.starts_with(char::is_alphanumeric))
    }

    /// For a form's name. `type_source` is the code of the form's type, which spells its fields.
    pub fn may_name_form(&self, type_source: &str) -> bool {
        let begins_name = self.before.ends_with(['#', '"', '\'', '`', '=', '?', '&']);
        let begins_field = self.after.starts_with('[') || self.precedes_field_id(type_source);
        // In PHP and Twig, a string of one word is mostly a variable's name.
        let is_distinctive = self.written.contains('_') || Language::of(self.file) == Some(Language::Script);
        (begins_name && begins_field)
            || (is_distinctive && self.is_quoted())
            || self.begins_theme_block()
            || self.names_element()
            || self.is_request_key()
    }

    fn rest_of_word(&self) -> &str {
        self.after.split(|letter| !is_in_word(letter)).next().unwrap_or_default()
    }

    /// `post_title` or `post_sent_at_day`, and not the route `post_show`.
    fn precedes_field_id(&self, type_source: &str) -> bool {
        let Some(path) = self.rest_of_word().strip_prefix('_') else { return false };
        let is_field =
            |name: &str| type_source.contains(&format!("'{name}'")) || type_source.contains(&format!("\"{name}\""));
        let mut first_parts = path.match_indices('_').map(|(end, _)| &path[..end]);
        path == "_token" || is_field(path) || first_parts.any(is_field)
    }

    /// `post_row` or `_post_title_row`.
    fn begins_theme_block(&self) -> bool {
        let rest = self.rest_of_word();
        match self.before.rsplit(|letter| !is_in_word(letter)).next().unwrap_or_default() {
            "" => self.precedes_theme_part(),
            "_" => rest.starts_with('_') && THEME_PARTS.iter().any(|part| rest.ends_with(part)),
            _ => false,
        }
    }

    /// `#post` or `form[name="post"]`.
    fn names_element(&self) -> bool {
        let is_name = self.before.trim_end_matches(['\'', '"', '\\']).ends_with("name=");
        let is_whole = self.rest_of_word().is_empty() && !self.after.starts_with('-');
        (is_name || self.before.ends_with('#')) && is_whole
    }

    /// `'post' => [`, `['post']['title']` or `$request->request->all('post')`.
    fn is_request_key(&self) -> bool {
        let after_string = self.after.trim_start_matches(['\'', '"']).trim_start();
        let has_array = after_string.strip_prefix("=>").is_some_and(|value| value.trim_start().starts_with('['));
        let is_read = REQUEST_READERS.iter().any(|call| self.is_first_argument_of(call));
        self.is_quoted() && (has_array || after_string.starts_with("][") || is_read)
    }

    /// For a class: whether DQL names it there.
    pub fn is_in_query(&self) -> bool {
        let before = self.before.trim_end_matches('\\');
        let keyword = before.trim_end().rsplit(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
        before.ends_with(char::is_whitespace) && ["DELETE", "FROM", "JOIN", "NEW", "OF", "UPDATE"].contains(&keyword)
    }

    pub fn follows_class(&self) -> bool {
        self.before.ends_with("::")
    }

    /// A decorator has the service that it decorates as `ID.inner`.
    pub fn begins_inner_id(&self) -> bool {
        let ends_there = |rest: &str| rest.starts_with(['\'', '"', '<']) || rest.starts_with(char::is_whitespace);
        self.before.ends_with(['@', '?', '\'', '"']) && self.after.strip_prefix(".inner").is_some_and(ends_there)
    }

    /// In Twig that is no file of its own, as in `createTemplate('{{ … }}')`.
    pub fn is_in_embedded_twig(&self) -> bool {
        let line = self.before.rsplit('\n').next().unwrap_or_default();
        // GitHub's workflows write their own expressions as `${{ … }}`.
        let prints = line.matches("{{").count() > line.matches("${{").count();
        Language::of(self.file) != Some(Language::Twig) && (prints || line.contains("{%"))
    }

    /// In PHP.
    pub fn is_array_key(&self) -> bool {
        self.after.trim_start_matches(['\'', '"']).trim_start().starts_with("=>")
    }

    /// Whether it stands without quotes, as in `{% component Alert %}`.
    pub fn is_bare_component(&self) -> bool {
        self.before.trim_end().ends_with("component") && self.is_in_twig_tag()
    }

    pub fn closes_component(&self) -> bool {
        self.before.ends_with("</twig:") && self.after.trim_start().starts_with('>')
    }

    /// Whether it is the whole of a string, or all that follows the string's `@`.
    pub fn is_quoted(&self) -> bool {
        let before = self.before.trim_end_matches(['@', '?']);
        ['\'', '"', '`'].into_iter().any(|quote| before.ends_with(quote) && self.after.starts_with(quote))
    }

    /// Whether it could be a value that equals the name, and not a part of a path, of another name or of a sentence.
    pub fn stands_alone(&self) -> bool {
        let is_placeholder = self.before.ends_with('%') && self.after.starts_with('%');
        let begins_scalar = self.before.trim_end_matches(' ').ends_with([':', '-', '[', ',', '>'])
            && !self.before.ends_with(['-', ':']);
        let ends_scalar =
            self.after.trim_start_matches(' ').chars().next().is_none_or(|next| "\r\n,]}<#".contains(next));
        self.is_quoted() || is_placeholder || (self.is_in_configuration() && begins_scalar && ends_scalar)
    }

    /// For a class: whether it is neither the start nor the end of a longer qualified name.
    pub fn is_whole_class_name(&self) -> bool {
        self.begins_class_name() && !self.after.starts_with('\\')
    }

    pub fn begins_class_name(&self) -> bool {
        !self.before.trim_end_matches('\\').ends_with(is_in_word)
    }
}
