//! The steps that the renames of all kinds of name share.

use std::sync::Arc;

use source::{Change, Edit, File, FileRange, Files, Likelihood, RangeSet, Refusable, Uncertain};
use syntax::Language;

use super::references::{Reference, ReferenceRole, Respelled, respell};
use super::text::Texts;
use super::{caution, left, offered};
use crate::app::{Link, NameKind, Unresolved};
use crate::conventions::shared::Model;

/// These are the languages in which a file can hold a link to any kind of name.
pub const LINKING_LANGUAGES: [Language; 4] = [Language::Php, Language::Twig, Language::Xml, Language::Yaml];

/// How a convention renames its names of one kind.
pub struct Renamer {
    pub kind: NameKind,
    pub rename: fn(&Renaming<'_, '_>) -> Refusable<Change>,
}

pub struct Renaming<'r, 'a> {
    pub files: &'a Files,
    /// There is one for each application and environment.
    pub models: &'r [&'r Model<'a>],
    pub kind: NameKind,
    pub old: &'r str,
    pub new: &'r str,
    pub within: Option<&'r str>,
}

impl<'r> Renaming<'r, '_> {
    /// Beside letters and digits, the new name may have only these signs.
    pub fn refuse_invalid(&self, signs: &str) -> Refusable<()> {
        let has_valid_letters = self.new.chars().all(|letter| letter.is_alphanumeric() || signs.contains(letter));
        let has_valid_start = self.new.starts_with(|first: char| first.is_alphabetic() || "_@".contains(first));
        let is_plain_path = self.new.split(['/', ':']).all(|part| !matches!(part, "" | "." | ".."));
        if has_valid_letters && has_valid_start && is_plain_path { Ok(()) } else { Err(self.invalid()) }
    }

    pub fn invalid(&self) -> String {
        format!("`{}` is not a valid name for `{}`", self.new, self.old)
    }

    pub fn undefined(&self) -> String {
        format!("the project does not define `{}`", self.old)
    }

    pub fn taken_at(&self, place: &FileRange) -> String {
        format!("the name `{}` is taken at `{}`", self.new, self.files.cite(place))
    }

    pub fn taken_by_package(&self) -> String {
        format!("the name `{}` is taken by Symfony, Twig or a package", self.new)
    }

    /// Refuses a name that this file defines, unless the file is the project's.
    pub fn refuse_foreign(&self, file: &str) -> Refusable<()> {
        if self.files.is_listed(file) {
            Ok(())
        } else {
            Err(format!("`{}` belongs to a dependency: `{file}`", self.old))
        }
    }

    /// Gives the links to all names of this kind.
    pub fn links(&self) -> impl Iterator<Item = &'r Link> {
        let kind = self.kind;
        self.models.iter().flat_map(move |model| model.links_to(kind))
    }

    pub fn uses(&self) -> Vec<Reference> {
        self.links().filter_map(|link| Some(Reference::of_link(link, link.target.spelled()?))).collect()
    }

    /// Refuses unless the project alone defines the old name, and nothing defines the new.
    pub fn refuse_unless_own(&self, references: &[Reference]) -> Refusable<()> {
        if let Some(taken) = definitions(references, self.new).next() {
            return Err(self.taken_at(taken));
        }
        definitions(references, self.old).try_for_each(|place| self.refuse_foreign(&place.file))?;
        definitions(references, self.old).next().map(drop).ok_or_else(|| self.undefined())
    }

    /// Rewrites the old name among `references`, which are those to every name of its kind.
    pub fn rewrite(&self, references: Vec<Reference>) -> Refusable<Change> {
        let Self { files, old, new, .. } = *self;
        let (own, others): (Vec<_>, Vec<_>) = references.into_iter().partition(|reference| reference.name == old);
        let Respelled { mut change, left } = respell(files, &own, &others, new);
        if let Some(definition) = left.iter().find(|reference| reference.role == ReferenceRole::Definition) {
            return Err(format!(
                "`{old}` is not spelled at `{}` in a way that can become `{new}`: it may share a prefix or be derived. Give it its whole name there first",
                files.cite(&definition.place)
            ));
        }
        change.uncertain.extend(left.iter().map(|reference| self.left(&reference.place)));
        let uncertain: RangeSet =
            own.iter().filter(|own| own.role == ReferenceRole::Uncertain).map(|own| &own.place).collect();
        for found in Texts::holding(files, old).occurrences(old) {
            if found.stands_alone() || found.is_in_embedded_twig() || uncertain.overlaps(&found.range()) {
                change.uncertain.push(offered(files, found.replaced_by(new)));
            }
        }
        change.uncertain.extend(self.computed());
        change.uncertain.extend(self.unparsable(&LINKING_LANGUAGES));
        let change = change.normalised();
        self.refuse_unreadable(&change)?;
        Ok(change)
    }

    pub fn left(&self, place: &FileRange) -> Uncertain {
        left(place, "it uses the name in a way that cannot be rewritten")
    }

    /// Gives each computed name of the project whose known parts fit the old name.
    fn computed(&self) -> Vec<Uncertain> {
        let fits = |entry: &Unresolved| entry.may_compute(self.old) && self.files.is_listed(&entry.place.file);
        let entries = self.models.iter().flat_map(|model| model.unresolved(self.kind, fits));
        entries.map(|entry| caution(&entry.place, "a computed name may be this one")).collect()
    }

    /// Gives each file in these languages that spells the old name, and whose links are not all known.
    pub fn unparsable(&self, languages: &[Language]) -> Vec<Uncertain> {
        let sources = self.files.under("").filter(|file| file.language().is_some_and(|own| languages.contains(&own)));
        let broken = sources.filter(|file| file.contains(self.old) && file.facts().fault.is_some());
        let doubt = |file: &Arc<File>| Uncertain {
            likelihood: Likelihood::Receiver,
            ..caution(&FileRange::start_of(&file.path), "it spells the name, and does not parse")
        };
        broken.map(doubt).collect()
    }

    /// Reads each edited file once more. Ranges cannot tell that a name means more to a parser, as `null` does in YAML.
    fn refuse_unreadable(&self, change: &Change) -> Refusable<()> {
        let mut versions = Vec::new();
        for edits in change.edits.chunk_by(|left, right| left.range.file == right.range.file) {
            let Some(file) = self.files.get(&edits[0].range.file) else { continue };
            versions.push((file, Arc::new(File::of_text(&file.path, edited(file.text(), edits)))));
        }
        source::parse_all(versions.iter().map(|(_, after)| after));
        match versions.iter().find(|(before, after)| !reads_alike(before, after)) {
            Some((file, _)) => Err(format!("`{}` would not read `{}` as a name; choose another", file.path, self.new)),
            None => Ok(()),
        }
    }
}

/// Gives the places that define a name.
pub fn definitions<'r>(references: &'r [Reference], name: &'r str) -> impl Iterator<Item = &'r FileRange> {
    let defining = references.iter().filter(move |found| found.role == ReferenceRole::Definition && found.name == name);
    defining.map(|found| &found.place)
}

/// The edits are in order.
pub fn edited(text: &str, edits: &[Edit]) -> String {
    let mut edited = String::with_capacity(text.len());
    let mut copied = 0;
    for Edit { range, text: new } in edits {
        edited.extend([text.get(copied..range.start as usize).unwrap_or_default(), new]);
        copied = range.end as usize;
    }
    edited + &text[copied..]
}

fn reads_alike(before: &File, after: &File) -> bool {
    let non_texts = |file: &File| file.facts().document.leaves().iter().filter(|leaf| leaf.text().is_none()).count();
    before.facts().fault.is_some() || (after.facts().fault.is_none() && non_texts(after) == non_texts(before))
}
