//! What follows from a Twig component's name: its closing tags, and a template that is found by that name.

use super::Component;
use crate::app::App;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Edit, Occurrence, Refusable, Texts};

const ATTRIBUTES: [&str; 2] = ["AsTwigComponent", "AsLiveComponent"];

/// Whether its attribute leaves the name to be derived from the class.
pub fn is_named_after_class(app: &App<'_>, component: &Component) -> bool {
    let Some(class) = component.class.as_deref().and_then(|name| app.class(name)) else { return false };
    let mut attributes = ATTRIBUTES.iter().flat_map(|attribute| app.attribute_arguments(&class.attributes, attribute));
    class.file == component.place.file && attributes.any(|arguments| arguments.argument(0, "name").is_null())
}

pub fn finds_template_by_name(app: &App<'_>, component: &Component) -> bool {
    let definition = app.files.get(&component.place.file);
    component.class.is_none() || !definition.is_some_and(|file| file.contains(&component.template))
}

/// The old and the new path of its template.
pub fn template_move(model: &Model<'_>, component: &Component, new: &str) -> Refusable<(String, String)> {
    let Model { app, templates, .. } = model;
    let Component { name, template, .. } = component;
    let file = templates.file_of(app, template).filter(|file| app.files.is_listed(file));
    let file =
        file.ok_or_else(|| format!("the template `{template}` of `{name}` is none of the project's own files"))?;
    // A configured prefix is a part of the name and not of the path.
    let unprefixed =
        name.split_once(':').and_then(|(prefix, rest)| Some((rest, new.strip_prefix(prefix)?.strip_prefix(':')?)));
    for (old_part, new_part) in [(name.as_str(), new)].into_iter().chain(unprefixed) {
        for ending in [".html.twig", "/index.html.twig"] {
            if let Some(folder) = file.strip_suffix(&format!("/{}{ending}", old_part.replace(':', "/"))) {
                return Ok((file.clone(), format!("{folder}/{}{ending}", new_part.replace(':', "/"))));
            }
        }
    }
    Err(format!("`{new}` would not find the template `{template}`"))
}

/// They are no links, and must match the opening ones among `edits`.
pub fn closing_tags(texts: &Texts, edits: &[Edit], old: &str, new: &str) -> Vec<Edit> {
    let has_opening =
        |found: &&Occurrence<'_>| edits.iter().any(|edit| edit.file == found.file && edit.start < found.start);
    let occurrences = texts.occurrences(old);
    occurrences
        .iter()
        .filter(|found| found.closes_component())
        .filter(has_opening)
        .map(|found| found.replaced_by(new))
        .collect()
}
