//! The names that nothing uses, and the texts from which a name could still be put together.

use std::cell::OnceCell;
use std::collections::HashSet;

use source::{FileRange, Files};

use super::model::Model;
use crate::app::NameKind;

const QUOTES: [char; 3] = ['\'', '"', '`'];
const SEPARATORS: [char; 4] = ['/', '.', '_', '-'];
/// Prose quotes names, and uses none.
const PROSE: [&str; 3] = [".md", ".rst", ".txt"];

pub struct UnusedName {
    pub kind: NameKind,
    pub name: String,
    pub place: FileRange,
}

/// What a convention is asked when its unused names are looked for.
pub struct Survey<'s, 'a> {
    /// There is one for each application and environment.
    pub models: &'s [&'s Model<'a>],
    /// Only the names that these files define are wanted.
    pub is_inside: &'s dyn Fn(&str) -> bool,
    files: &'a Files,
    spellings: OnceCell<Spellings<'a>>,
}

/// Each run of the letters of a name in the project's texts.
#[derive(Default)]
struct Spellings<'a> {
    all: HashSet<&'a str>,
    beginning_a_string: HashSet<&'a str>,
    ending_a_string: HashSet<&'a str>,
}

impl<'s, 'a> Survey<'s, 'a> {
    pub fn new(files: &'a Files, models: &'s [&'s Model<'a>], is_inside: &'s dyn Fn(&str) -> bool) -> Self {
        Self { models, is_inside, files, spellings: OnceCell::new() }
    }

    pub fn is_spelled(&self, name: &str) -> bool {
        self.spellings().all.contains(name)
    }

    /// Whether a string begins with the name's first parts, as in `'status.' ~ state`.
    pub fn may_be_completed(&self, name: &str) -> bool {
        name.match_indices(SEPARATORS).any(|(offset, _)| self.spellings().beginning_a_string.contains(&name[..=offset]))
    }

    /// Whether a string ends with this text, and has no other letter of a name before that.
    pub fn ends_a_string(&self, text: &str) -> bool {
        self.spellings().ending_a_string.contains(text)
    }

    fn spellings(&self) -> &Spellings<'a> {
        self.spellings.get_or_init(|| {
            let translations = self.models.iter().map(|model| model.translations());
            let of_domains = translations.flat_map(|all| all.domains().flat_map(|domain| all.catalogues(domain)));
            let catalogues: HashSet<&str> = of_domains.map(|catalogue| catalogue.file.path.as_str()).collect();
            let mut spellings = Spellings::default();
            for file in self.files.all().iter().filter(|file| !catalogues.contains(file.path.as_str())) {
                if !file.is_binary() && !PROSE.iter().any(|ending| file.path.ends_with(ending)) {
                    spellings.add(file.text());
                }
            }
            spellings
        })
    }
}

impl<'a> Spellings<'a> {
    fn add(&mut self, text: &'a str) {
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '@' || SEPARATORS.contains(&letter);
        for run in text.split(|letter| !is_in_name(letter)).filter(|run| !run.is_empty()) {
            let start = run.as_ptr().addr() - text.as_ptr().addr();
            self.all.insert(run);
            if text[..start].ends_with(QUOTES) {
                self.beginning_a_string.insert(run);
            }
            if text[start + run.len()..].starts_with(QUOTES) {
                self.ending_a_string.insert(run);
            }
        }
    }
}
