//! The keys that nothing translates.

use std::collections::HashSet;

use super::listing::own_definitions;
use super::verdict::may_be_of_package;
use super::{TRANSLATION, is_identifier};
use crate::conventions::shared::{DEFAULT_ENV, Survey, UnusedName};

/// A key that reads as a text is left out, since a form or a package can make it up.
pub fn keys(survey: &Survey<'_, '_>) -> Vec<UnusedName> {
    let uses = survey.models.iter().flat_map(|model| model.message_uses());
    let (computed, written): (Vec<_>, Vec<_>) = uses.partition(|used| used.is_computed);
    let written: HashSet<&str> = written.iter().map(|used| used.key.as_str()).collect();
    let starts: HashSet<&str> = computed.iter().map(|used| used.key.as_str()).collect();
    let is_used = |key: &str| {
        written.contains(key)
            || (1..=key.len()).filter_map(|length| key.get(..length)).any(|start| starts.contains(start))
            || survey.is_spelled(key)
            || survey.may_be_completed(key)
            || key.match_indices(['.', '_']).any(|(offset, _)| survey.ends_a_string(&key[offset..]))
    };
    let mut found = Vec::new();
    for model in survey.models.iter().filter(|model| model.app.env == DEFAULT_ENV) {
        let translations = model.translations();
        let is_wanted =
            |domain: &&str| translations.catalogues(domain).iter().any(|one| (survey.is_inside)(&one.file.path));
        for domain in translations.domains().filter(is_wanted) {
            for (key, definitions) in own_definitions(model, domain) {
                let place =
                    definitions.into_iter().map(|(_, place)| place).find(|place| (survey.is_inside)(&place.file));
                let place =
                    place.filter(|_| is_identifier(key) && !is_used(key) && !may_be_of_package(model, domain, key));
                found.extend(place.map(|place| UnusedName { kind: TRANSLATION, name: key.to_owned(), place }));
            }
        }
    }
    found
}
