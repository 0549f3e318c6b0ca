//! Whether a key that is used is in a catalogue.

use super::uses::FORM_TEXT;
use super::{DEFAULT_DOMAIN, UNKNOWN_KEY, is_identifier, lacks_component_of};
use crate::conventions::shared::{Mistake, Model, Verdict};

/// A form's text can inherit its domain. Whichever that is, some catalogue must have it.
pub fn form_texts_in_no_domain<'m>(model: &'m Model<'_>) -> impl Iterator<Item = Mistake> + 'm {
    let inheriting = model.message_uses().iter().filter(|used| used.kind == FORM_TEXT && used.domain.is_none());
    inheriting.filter(|used| !used.is_computed && is_identifier(&used.key)).filter_map(|used| {
        let translations = model.translations();
        let is_defined = translations.domains().any(|domain| translations.has(domain, &used.key));
        let is_missing = !is_defined && judge(model, DEFAULT_DOMAIN, &used.key) >= Verdict::Doubtful;
        let (kind, name, place) = (UNKNOWN_KEY, used.key.to_string(), used.place.clone());
        // The form may also be told not to translate.
        is_missing.then_some(Mistake { kind, name, possible: true, place })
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

/// Whether a package may use a key, which the application then only translates otherwise.
pub fn may_be_of_package(model: &Model<'_>, domain: &str, key: &str) -> bool {
    let definitions = model.translations().definitions(domain, key);
    let suppliers = possible_suppliers(model);
    definitions.iter().any(|(_, place)| !model.app.files.is_listed(&place.file))
        || (!suppliers.is_empty() && !would_be_own(model, &suppliers, domain, key))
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
            let next = catalogue.file.message_spans().range(prefix.clone()..).next();
            next.is_some_and(|(other, _)| other.starts_with(&prefix))
        })
    });
    has_sibling || ![DEFAULT_DOMAIN, "validators", "security"].contains(&domain)
}
