//! Renames a translation key in one domain: in every locale, and wherever it is certainly used.

use std::collections::{BTreeMap, BTreeSet};

use source::{FileRange, Files};
use syntax::Language;

use super::uses::TRANSLATED;
use super::{is_identifier, rename_in_catalogue as catalogues};
use crate::conventions::forms::default_label;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{
    Caution, Kind, Occurrence, Plan, Refusable, Role, Sighting, Texts, line_start, side_effects, sightings, tracing,
    with_models,
};

/// What can follow the known start of a key inside its string, in PHP, Twig and JavaScript.
const INTERPOLATIONS: [&str; 6] = ["%s", "%d", "#{", "{$", "$", "{{"];

/// What the project says of the old key.
#[derive(Default)]
struct Before {
    domain: String,
    /// The catalogues that have it.
    defining: BTreeSet<String>,
    /// Those of every domain, whose texts are no uses.
    all_catalogues: BTreeSet<String>,
    /// The lines that use it in this domain, and those that use a namesake in another.
    uses: BTreeSet<FileRange>,
    namesakes: BTreeSet<FileRange>,
    possible: BTreeSet<FileRange>,
    /// Those of forms and constraints whose domain is not known, where no other domain has the key.
    implied: BTreeSet<FileRange>,
    cautions: Vec<Caution>,
}

pub fn rename_translation(files: &Files, old: &str, new: &str, domain: Option<&str>) -> Refusable<Plan> {
    let before = with_models(files, &BTreeMap::new(), |models| Before::read(models, old, new, domain))?;
    let mut catalogue_edits = Vec::new();
    for path in &before.defining {
        let text = files.get(path).and_then(|file| file.exact_text());
        let text = text.ok_or_else(|| format!("`{path}` has `{old}` and is not UTF-8; convert it first"))?;
        catalogue_edits.extend(catalogues::rename_key(path, &text, old, new)?);
    }

    let texts = Texts::holding(files, old);
    let mut occurrences = texts.occurrences(old);
    occurrences.retain(|found| !before.all_catalogues.contains(found.file));
    let is_at = |places: &BTreeSet<FileRange>, found: &Occurrence<'_>| places.contains(&found.line());
    let could_be_it =
        |found: &&Occurrence<'_>| found.is_quoted() || (found.is_tag_body() && is_at(&before.uses, found));
    let candidates = occurrences.iter().filter(could_be_it).map(|found| found.replaced_by(new)).collect();
    let is_wanted = |seen: &Sighting| seen.name == old && seen.owner == before.domain;
    let mut edits = tracing::confirmed(files, &texts, Kind::Translation, candidates, is_wanted);
    let implied = occurrences.iter().filter(|found| found.is_quoted() && is_at(&before.implied, found));
    // The line may also have the field's own name, or a choice's value.
    edits.extend(implied.filter(|found| found.is_message()).map(|found| found.replaced_by(new)));
    edits.sort();
    edits.dedup();
    let after = sightings::after(files, &texts.edited(&edits), Kind::Translation);

    let is_edited =
        |found: &Occurrence<'_>| edits.iter().any(|edit| edit.file == found.file && edit.start == found.start);
    let may_be_it = |found: &Occurrence<'_>| {
        let is_possible = is_at(&before.possible, found);
        let is_whole = found.stands_alone() || (is_possible && found.is_tag_body());
        is_whole && !is_edited(found) && (is_possible || !is_at(&before.namesakes, found))
    };
    let uncertain = occurrences.iter().filter(|found| may_be_it(found)).map(|found| found.replaced_by(new)).collect();
    let mut cautions = side_effects::of_holders(files, &texts, &edits, &before.uses);
    cautions.extend(computed_keys(files, old, &before));
    cautions.extend(before.cautions);
    edits.extend(catalogue_edits);
    edits.sort();
    let still_old =
        after.iter().filter(|seen| seen.role == Role::Use && seen.name == old && seen.owner == before.domain);
    let unparsable = files.unparsable().map(|(file, _)| file.to_owned()).filter(|file| texts.get(file).is_some());
    Ok(Plan {
        left: still_old.filter_map(|seen| seen.place.clone()).collect(),
        unparsable: unparsable.collect(),
        edits,
        uncertain,
        cautions,
        ..Plan::default()
    })
}

/// A sighting's owner is its domain.
pub fn sightings_in(model: &Model<'_>) -> Vec<Sighting> {
    let spelled = model.message_uses().iter().filter(|used| !used.is_computed);
    let sightings = spelled.map(|used| Sighting {
        name: used.key.to_string(),
        role: if used.domain.is_some() { Role::Use } else { Role::PossibleUse },
        place: Some(used.place.clone()),
        owner: used.domain.clone().unwrap_or_default(),
    });
    sightings.collect()
}

fn computed_caution(place: &FileRange) -> Caution {
    Caution::at(place, "a key is computed here, and could be this one")
}

/// The strings that are a start of the key and go on at run time. One can be translated far from where it is made.
fn computed_keys(files: &Files, key: &str, before: &Before) -> Vec<Caution> {
    let mut starts: Vec<&str> = key.match_indices(['.', '_', '-']).map(|(separator, _)| &key[..=separator]).collect();
    // Too many other strings begin with one word and an underscore, as `'user_' . $id` does.
    if starts.first().is_some_and(|first| !first.ends_with('.')) {
        starts.remove(0);
    }
    let Some(shortest) = starts.first() else { return Vec::new() };
    let texts = Texts::holding(files, shortest);
    let mut cautions = Vec::new();
    for (file, text) in texts.iter().filter(|(file, _)| !before.all_catalogues.contains(*file)) {
        let lines = text.lines().zip(1..).filter(|(line, _)| starts.iter().any(|start| is_continued(line, start)));
        let places = lines
            .map(|(_, line)| sightings::nth_line(files, file, line))
            .filter(|place| !before.namesakes.contains(place));
        cautions.extend(places.map(|place| computed_caution(&place)));
    }
    cautions
}

fn is_continued(line: &str, start: &str) -> bool {
    const QUOTES: [char; 3] = ['\'', '"', '`'];
    line.match_indices(start).any(|(column, _)| {
        let after = &line[column + start.len()..];
        let is_joined = after.strip_prefix(QUOTES).is_some_and(|rest| {
            let rest = rest.trim_start();
            rest.is_empty() || rest.starts_with(['.', '~', '+', ';'])
        });
        let goes_on = is_joined || INTERPOLATIONS.iter().any(|mark| after.starts_with(mark));
        line[..column].ends_with(QUOTES) && goes_on
    })
}

impl Before {
    fn read(models: &[Model<'_>], old: &str, new: &str, domain: Option<&str>) -> Refusable<Self> {
        let mut before = Self { domain: domain_of(models, old, domain)?, ..Self::default() };
        for model in models {
            before.add_catalogues(model, old, new)?;
            let translations = model.translations();
            let is_sole = translations.domains().filter(|domain| translations.has(domain, old)).count() == 1;
            let labelled = model.fields().unlabelled.iter().filter(|(_, field)| default_label(field) == old);
            let reason = "this field's label is made from its name, and is this key";
            before.cautions.extend(labelled.map(|(place, _)| Caution::at(place, reason)));
            for used in model.message_uses() {
                let is_it = !used.is_computed && used.key == old;
                let places = match (is_it || used.may_compute(old), &used.domain) {
                    (false, _) => continue,
                    _ if !used.may_be_in(&before.domain) => &mut before.namesakes,
                    _ if used.is_computed => {
                        before.cautions.push(computed_caution(&line_start(model.app.files, &used.place)));
                        continue;
                    }
                    (true, Some(_)) => &mut before.uses,
                    (true, None) if is_sole && used.kind != TRANSLATED => &mut before.implied,
                    (true, None) => &mut before.possible,
                };
                places.insert(line_start(model.app.files, &used.place));
            }
        }
        Ok(before)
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
                self.cautions.push(Caution::at(&place, "this catalogue is computed, and may have the key"));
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

fn domain_of(models: &[Model<'_>], key: &str, chosen: Option<&str>) -> Refusable<String> {
    let mut domains = BTreeSet::new();
    for translations in models.iter().map(Model::translations) {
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
