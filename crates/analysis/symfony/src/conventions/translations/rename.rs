//! Renames a translation key in one domain: in every locale, and wherever it is certainly used.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use source::{Change, File, FileRange, Files, RangeSet, Refusable, Uncertain};
use syntax::Language;

use super::is_identifier;
use super::rename_in_catalogue::rename_key;
use super::uses::{MessageUse, TRANSLATED};
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{
    LINKING_LANGUAGES, Occurrence, Reference, ReferenceRole, Renaming, Respelled, Texts, caution, offered, respell,
};

/// What can follow the known start of a key inside its string, in PHP, Twig and JavaScript.
const INTERPOLATIONS: [&str; 6] = ["%s", "%d", "#{", "{$", "$", "{{"];

/// What the project says of the old key.
#[derive(Default)]
struct Before {
    domain: String,
    /// These catalogues have it.
    defining: BTreeSet<String>,
    /// These are of every domain, and their texts are no uses.
    all_catalogues: BTreeSet<String>,
    own: Vec<Reference>,
    others: Vec<Reference>,
    /// These places compute a key that could be it, or have its namesake in another domain.
    judged: RangeSet,
    cautions: Vec<Uncertain>,
}

pub fn rename_translation(renaming: &Renaming<'_, '_>) -> Refusable<Change> {
    let Renaming { files, old, new, .. } = *renaming;
    renaming.refuse_invalid("_.-")?;
    if new.ends_with('.') || new.contains("..") {
        return Err(renaming.invalid());
    }
    let before = Before::read(renaming)?;
    let Respelled { mut change, left } = respell(files, &before.own, &before.others, new);
    change.uncertain.extend(left.iter().map(|reference| renaming.left(&reference.place)));
    let defining: Vec<&Arc<File>> = before.defining.iter().filter_map(|path| files.get(path)).collect();
    let in_catalogues: Vec<_> = defining.par_iter().map(|file| rename_key(file, old, new)).collect();
    for edits in in_catalogues {
        change.edits.extend(edits?);
    }

    let uncertain: RangeSet =
        before.own.iter().filter(|own| own.role == ReferenceRole::Uncertain).map(|own| &own.place).collect();
    for found in Texts::holding(files, old).occurrences(old) {
        let may_be_key =
            uncertain.overlaps(&found.range()) || (found.stands_alone() && !before.judged.overlaps(&found.range()));
        if may_be_key && !before.all_catalogues.contains(found.file) {
            change.uncertain.push(offered(files, found.replaced_by(new)));
        }
    }
    change.uncertain.extend(computed_keys(files, old, &before));
    change.uncertain.extend(before.cautions);
    change.uncertain.extend(renaming.unparsable(&LINKING_LANGUAGES));
    Ok(change)
}

fn computed_caution(place: &FileRange) -> Uncertain {
    caution(place, "a key is computed here, and could be this one")
}

/// The strings that are a start of the key and go on at run time. One can be translated far from where it is made.
fn computed_keys(files: &Files, key: &str, before: &Before) -> Vec<Uncertain> {
    let mut starts: Vec<&str> = key.match_indices(['.', '_', '-']).map(|(separator, _)| &key[..=separator]).collect();
    // Too many other strings begin with one word and an underscore, as `'user_' . $id` does.
    if starts.first().is_some_and(|first| !first.ends_with('.')) {
        starts.remove(0);
    }
    let Some(shortest) = starts.first() else { return Vec::new() };
    let texts = Texts::holding(files, shortest);
    let mut cautions = Vec::new();
    for found in starts.iter().flat_map(|start| texts.parts(start)).filter(is_continued) {
        if !before.all_catalogues.contains(found.file) && !before.judged.overlaps(&found.range()) {
            cautions.push(computed_caution(&found.range()));
        }
    }
    cautions
}

fn is_continued(start: &Occurrence<'_>) -> bool {
    const QUOTES: [char; 3] = ['\'', '"', '`'];
    let is_joined = start.after.strip_prefix(QUOTES).is_some_and(|rest| {
        let rest = rest.lines().next().unwrap_or_default().trim_start();
        rest.is_empty() || rest.starts_with(['.', '~', '+', ';'])
    });
    let goes_on = is_joined || INTERPOLATIONS.iter().any(|mark| start.after.starts_with(mark));
    start.before.ends_with(QUOTES) && goes_on
}

impl Before {
    fn read(renaming: &Renaming<'_, '_>) -> Refusable<Self> {
        let Renaming { models, old, new, within, .. } = *renaming;
        let mut before = Self { domain: domain_of(models, old, within)?, ..Self::default() };
        for model in models {
            before.add_catalogues(model, old, new)?;
            let translations = model.translations();
            let is_sole = translations.domains().filter(|domain| translations.has(domain, old)).count() == 1;
            let labelled = model.fields().derived_labels.iter().filter(|(_, label)| *label == old);
            let reason = "this field's label is made from its name, and is this key";
            before.cautions.extend(labelled.map(|(place, _)| caution(place, reason)));
            for used in model.message_uses() {
                before.add_use(used, old, is_sole);
            }
        }
        Ok(before)
    }

    /// `is_sole` says that no other domain has the key.
    fn add_use(&mut self, used: &MessageUse, old: &str, is_sole: bool) {
        let is_in_domain = used.may_be_in(&self.domain);
        let is_namesake = used.key == old && !is_in_domain;
        if is_namesake || used.may_compute(old) {
            self.judged.insert(&used.place);
        }
        if used.is_computed {
            self.cautions.extend((is_in_domain && used.may_compute(old)).then(|| computed_caution(&used.place)));
            return;
        }
        let is_own = used.key == old && is_in_domain;
        // A form or a constraint surely has its text translated, in whichever domain.
        let is_implied = is_own && is_sole && used.kind != TRANSLATED;
        let role = if used.domain.is_some() || is_implied { ReferenceRole::Certain } else { ReferenceRole::Uncertain };
        if is_own { &mut self.own } else { &mut self.others }.push(Reference::new(&used.key, role, &used.place));
    }

    fn add_catalogues(&mut self, model: &Model<'_>, old: &str, new: &str) -> Refusable<()> {
        let (translations, domain) = (model.translations(), self.domain.as_str());
        let all = translations.domains().flat_map(|domain| translations.catalogues(domain));
        self.all_catalogues.extend(all.map(|catalogue| catalogue.file.path.clone()));
        if let Some((_, place)) = translations.definitions(domain, new).first() {
            let place = model.app.files.cite(place);
            return Err(format!("the key `{new}` is taken at `{place}`"));
        }
        let last_part = old.rsplit('.').next().unwrap_or(old);
        for catalogue in translations.catalogues(domain) {
            let is_unread = !catalogue.is_readable() || catalogue.file.facts().fault.is_some();
            if is_unread && catalogue.file.contains(last_part) {
                let path = &catalogue.file.path;
                return Err(format!(
                    "`{path}` may have `{old}` and cannot be read; mend it, or convert it to XLIFF or YAML"
                ));
            }
            if catalogue.file.language() == Some(Language::Php) && !catalogue.file.facts().document.is_known() {
                let place = FileRange::start_of(&catalogue.file.path);
                self.cautions.push(caution(&place, "this catalogue is computed, and may have the key"));
            }
        }
        let definitions = translations.definitions(domain, old);
        for (_, place) in &definitions {
            if !model.app.files.is_listed(&place.file) {
                return Err(format!("`{old}` belongs to a dependency: `{}`", place.file));
            }
            self.defining.insert(place.file.clone());
        }
        let locale = &translations.default_locale;
        let is_in_default_locale = definitions.iter().any(|(catalogue, _)| catalogue.locale == *locale);
        if !definitions.is_empty() && !is_in_default_locale && !is_identifier(old) {
            return Err(format!(
                "`{old}` is its own text in the locale `{locale}`; add it to a catalogue of that first"
            ));
        }
        Ok(())
    }
}

fn domain_of(models: &[&Model<'_>], key: &str, chosen: Option<&str>) -> Refusable<String> {
    let mut domains = BTreeSet::new();
    for translations in models.iter().map(|model| model.translations()) {
        let eligible = translations.domains().filter(|domain| chosen.is_none_or(|chosen| chosen == *domain));
        domains.extend(eligible.filter(|domain| translations.has(domain, key)));
    }
    match (Vec::from_iter(domains).as_slice(), chosen) {
        ([only], _) => Ok((*only).to_owned()),
        ([], None) => Err(format!("no catalogue of the project has `{key}`")),
        ([], Some(domain)) => Err(format!("no catalogue of the domain `{domain}` has `{key}`")),
        (several, _) => Err(format!("`{key}` is in the domains `{}`; choose one with `domain`", several.join("`, `"))),
    }
}
