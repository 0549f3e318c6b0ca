//! The listing of translation keys.

use std::collections::BTreeMap;

use serde::Serialize;
use source::FileRange;

use super::Catalogue;
use crate::conventions::shared::{Found, LinkRow, Model};

#[derive(Serialize)]
struct TranslationRow {
    key: String,
    domain: String,
    locales: Vec<String>,
    #[serde(flatten)]
    place: FileRange,
}

/// With no key, those of the project's own catalogues.
pub fn translations(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let translations = model.translations();
    let mut rows = Vec::new();
    for domain in translations.domains() {
        let definitions = match wanted {
            Some(key) => BTreeMap::from([(key, translations.definitions(domain, key))]),
            None => own_definitions(model, domain),
        };
        rows.extend(definitions.iter().filter_map(|(key, definitions)| row(key, domain, definitions)));
    }
    let mut found = Found::without_uses(rows);
    let Some(key) = wanted else { return found };
    let definitions = translations.domains().flat_map(|domain| translations.definitions(domain, key));
    found.definitions = definitions.map(|(_, place)| place).collect();
    for used in model.message_uses() {
        if used.may_compute(key) {
            found
                .unresolved
                .push((used.place.clone(), format!("this key is computed, and begins with `{}`", used.key)));
        } else if used.key == key {
            let name = used.link().map_or_else(|| key.to_owned(), |link| link.target.to_string());
            let possible = used.domain.is_none();
            found.uses.push(LinkRow { kind: used.kind, name, possible, place: used.place.clone() });
        }
    }
    found
}

pub fn own_definitions<'m>(model: &'m Model<'_>, domain: &str) -> BTreeMap<&'m str, Vec<(&'m Catalogue, FileRange)>> {
    let mut definitions: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    model.translations().read_domain(domain);
    for catalogue in model.translations().catalogues(domain) {
        if catalogue.is_readable() && model.app.files.is_listed(&catalogue.file.path) {
            for (key, span) in catalogue.file.message_spans() {
                definitions.entry(key).or_default().push((catalogue, FileRange::at(&catalogue.file.path, *span)));
            }
        }
    }
    definitions
}

/// Its place is in the default locale, if that has the key.
fn row(key: &str, domain: &str, definitions: &[(&Catalogue, FileRange)]) -> Option<TranslationRow> {
    let (_, place) = definitions.first()?;
    let mut locales: Vec<String> = definitions.iter().map(|(catalogue, _)| catalogue.locale.clone()).collect();
    locales.sort();
    locales.dedup();
    Some(TranslationRow { key: key.to_owned(), domain: domain.to_owned(), locales, place: place.clone() })
}
