//! Translation keys: the listing, and whether a key that is used is in a catalogue.

use std::collections::BTreeMap;

use super::{Catalogue, DEFAULT_DOMAIN, is_identifier, lacks_component_of};
use crate::app::Place;
use crate::conventions::shared::{Found, Model, Verdict};
use crate::query::{LinkRow, Row, TranslationRow};

/// With no key, those of the project's own catalogues.
pub fn translations(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let translations = model.translations();
    let mut found = Found::default();
    for domain in translations.domains() {
        let definitions = match wanted {
            Some(key) => BTreeMap::from([(key, translations.definitions(domain, key))]),
            None => own_definitions(model, domain),
        };
        found.results.extend(definitions.iter().filter_map(|(key, definitions)| row(key, domain, definitions)));
    }
    let Some(key) = wanted else { return found };
    for used in model.message_uses() {
        if used.may_compute(key) {
            found
                .unresolved
                .push((used.place.clone(), format!("this key is computed, and begins with `{}`", used.key)));
        } else if used.key == key {
            let name = used.link().map_or_else(|| key.to_owned(), |link| link.target.to_string());
            let possible = used.domain.is_none();
            found.uses.push(LinkRow { kind: used.label, name, possible, place: used.place.clone() });
        }
    }
    found
}

fn own_definitions<'m>(model: &'m Model<'_>, domain: &str) -> BTreeMap<&'m str, Vec<(&'m Catalogue, Place)>> {
    let mut definitions: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    model.translations().read_domain(domain);
    for catalogue in model.translations().catalogues(domain) {
        if catalogue.is_readable() && model.app.files.is_listed(&catalogue.file.path) {
            for (key, line) in catalogue.file.message_lines() {
                definitions.entry(key).or_default().push((catalogue, Place::new(&catalogue.file.path, *line)));
            }
        }
    }
    definitions
}

/// Its place is in the default locale, if that has the key.
fn row(key: &str, domain: &str, definitions: &[(&Catalogue, Place)]) -> Option<Row> {
    let (_, place) = definitions.first()?;
    let mut locales: Vec<String> = definitions.iter().map(|(catalogue, _)| catalogue.locale.clone()).collect();
    locales.sort();
    locales.dedup();
    Some(Row::Translation(TranslationRow {
        key: key.to_owned(),
        domain: domain.to_owned(),
        locales,
        place: place.clone(),
    }))
}

/// A form's text can inherit its domain. Whichever that is, some catalogue must have it.
pub fn form_texts_in_no_domain<'m>(model: &'m Model<'_>) -> impl Iterator<Item = LinkRow> + 'm {
    let inheriting = model.message_uses().iter().filter(|used| used.label == "form text" && used.domain.is_none());
    inheriting.filter(|used| !used.is_computed && is_identifier(&used.key)).filter_map(|used| {
        let translations = model.translations();
        let is_defined = translations.domains().any(|domain| translations.has(domain, &used.key));
        let is_missing = !is_defined && judge(model, DEFAULT_DOMAIN, &used.key) >= Verdict::Doubtful;
        let (kind, name, place) = ("unknown translation key", used.key.clone(), used.place.clone());
        // The form may also be told not to translate.
        is_missing.then_some(LinkRow { kind, name, possible: true, place })
    })
}

pub fn judge(model: &Model<'_>, domain: &str, key: &str) -> Verdict {
    let translations = model.translations();
    // A text is its own message where no catalogue has it, and that is how many applications write their own language.
    let is_text = key.contains(char::is_whitespace) || !key.starts_with(char::is_lowercase);
    if is_text || translations.has(domain, key) {
        return Verdict::Sound;
    }
    let suppliers = possible_suppliers(model);
    let may_be_supplied = !suppliers.is_empty() || lacks_component_of(&model.app, domain);
    let has_no_catalogue = translations.catalogues(domain).is_empty();
    if !translations.read_domain(domain) || (has_no_catalogue && (may_be_supplied || translations.may_have_more)) {
        return Verdict::Unknown;
    }
    if !is_identifier(key) {
        return if has_no_catalogue { Verdict::Sound } else { Verdict::Doubtful };
    }
    if translations.may_have_more || (may_be_supplied && !would_be_own(model, &suppliers, domain, key)) {
        Verdict::Doubtful
    } else {
        Verdict::Broken
    }
}

/// The bundles that are not installed and may have catalogues, by their names in lower case.
fn possible_suppliers(model: &Model<'_>) -> Vec<String> {
    let absent = model.app.bundles().iter().filter(|bundle| bundle.folder.is_none() && !bundle.is_plumbing());
    absent.map(|bundle| bundle.name.to_lowercase()).collect()
}

/// Whether the application has other keys that begin like this one, or made up the domain, and no package is so named.
fn would_be_own(model: &Model<'_>, suppliers: &[String], domain: &str, key: &str) -> bool {
    let names_supplier = |word: &str| {
        let word = word.to_lowercase().replace(['_', '-'], "");
        suppliers.iter().any(|supplier| supplier.trim_end_matches("bundle").contains(word.trim_end_matches("bundle")))
    };
    let namespace = key.split_once('.').map(|(namespace, _)| namespace);
    if names_supplier(domain) || namespace.is_some_and(names_supplier) {
        return false;
    }
    let has_sibling = namespace.is_some_and(|namespace| {
        let prefix = format!("{namespace}.");
        model.translations().catalogues(domain).iter().any(|catalogue| {
            let next = catalogue.file.message_lines().range(prefix.clone()..).next();
            next.is_some_and(|(other, _)| other.starts_with(&prefix))
        })
    });
    has_sibling || ![DEFAULT_DOMAIN, "validators", "security"].contains(&domain)
}
