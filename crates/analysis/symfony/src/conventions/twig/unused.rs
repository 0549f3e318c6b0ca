//! The templates that nothing loads.

use std::collections::HashSet;

use source::FileRange;
use syntax::Language;

use super::TEMPLATE;
use crate::conventions::shared::{DEFAULT_ENV, Survey, UnusedName};

pub fn templates(survey: &Survey<'_, '_>) -> Vec<UnusedName> {
    let mut loaded = HashSet::new();
    for model in survey.models {
        let linked = model.links_to(TEMPLATE).map(|link| link.target.name());
        let names: HashSet<&str> = linked.chain(model.components.iter().map(|one| &*one.template)).collect();
        loaded.extend(names.into_iter().filter_map(|name| model.templates.file_of(&model.app, name)));
    }
    let mut found = Vec::new();
    for model in survey.models.iter().filter(|model| model.app.env == DEFAULT_ENV) {
        let app = &model.app;
        for file in app.files_in(Language::Twig).map(|file| &file.path).filter(|file| (survey.is_inside)(file)) {
            let Some(name) = model.templates.name_of(file).filter(|_| !loaded.contains(file)) else { continue };
            // A package loads what overrides its own template.
            let overrides = file.contains("/bundles/") || model.templates.candidates(app, &name).len() > 1;
            if !overrides && !survey.is_spelled(file) && !may_be_named(survey, &name) {
                found.push(UnusedName { kind: TEMPLATE, name, place: FileRange::start_of(file) });
            }
        }
    }
    found
}

/// Nearly every project has a string that is just `.html.twig`, so only the name's other parts say anything.
fn may_be_named(survey: &Survey<'_, '_>, name: &str) -> bool {
    let file_start = name.rfind('/').map_or(0, |slash| slash + 1);
    let stem_end = name[file_start..].find('.').map_or(name.len(), |dot| file_start + dot);
    let mut ends = name[..stem_end].match_indices(['/', '_', '-']).flat_map(|(offset, _)| [offset, offset + 1]);
    survey.is_spelled(name)
        || survey.ends_a_string(&name[..stem_end])
        || survey.may_be_completed(name)
        || ends.any(|offset| survey.ends_a_string(&name[offset..]))
}
