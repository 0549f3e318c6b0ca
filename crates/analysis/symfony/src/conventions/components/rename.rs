//! Renames a Twig component, with its closing tags and a template that is found by its name.

use source::{Change, Refusable};

use super::{COMPONENT, Component};
use crate::app::App;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Reference, ReferenceRole, RenamedClass, Renaming, Texts, derived};
use crate::conventions::twig::links_to_file;

const ATTRIBUTES: [&str; 2] = ["AsTwigComponent", "AsLiveComponent"];

pub fn rename_component(renaming: &Renaming<'_, '_>) -> Refusable<Change> {
    renaming.refuse_invalid("_:-")?;
    if let Some((_, component)) =
        called(renaming, renaming.old).find(|(model, found)| is_named_after_class(&model.app, found))
    {
        return Err(format!(
            "`{}` is named after its class in `{}`; rename the class",
            renaming.old, component.place.file
        ));
    }
    rewrite(renaming)
}

/// In another namespace, the class may have another prefix and folder. That is left to the caller.
pub fn follow_class(models: &[&Model<'_>], class: &RenamedClass) -> Change {
    let is_its = |model: &Model<'_>, found: &Component| {
        found.place.file == class.file
            && found.class.as_ref() == Some(&class.old)
            && is_named_after_class(&model.app, found)
    };
    let Some((model, component)) = all(models).find(|(model, found)| is_its(model, found)) else {
        return Change::default();
    };
    let (old_namespace, old_class) = class.old.rsplit_once('\\').unwrap_or(("", &class.old));
    let (new_namespace, new_class) = class.new.rsplit_once('\\').unwrap_or(("", &class.new));
    let prefix = component.name.strip_suffix(old_class).filter(|_| old_namespace == new_namespace);
    let followed = prefix.and_then(|prefix| {
        let new = &format!("{prefix}{new_class}");
        let renaming =
            Renaming { files: model.app.files, models, kind: COMPONENT, old: &component.name, new, within: None };
        let is_sole = called(&renaming, renaming.old).all(|(model, found)| is_its(model, found));
        rewrite(&renaming).ok().filter(|change| is_sole && change.moves.len() <= 1)
    });
    followed.unwrap_or_else(|| Change { uncertain: vec![derived(&component.place)], ..Change::default() })
}

fn all<'r, 'a>(models: &'r [&'r Model<'a>]) -> impl Iterator<Item = (&'r Model<'a>, &'r Component)> {
    models.iter().flat_map(|model| model.components.iter().map(move |component| (*model, component)))
}

fn called<'r, 'a>(renaming: &Renaming<'r, 'a>, name: &'r str) -> impl Iterator<Item = (&'r Model<'a>, &'r Component)> {
    all(renaming.models).filter(move |(_, component)| component.name == name)
}

fn rewrite(renaming: &Renaming<'_, '_>) -> Refusable<Change> {
    let Renaming { files, models, old, new, .. } = *renaming;
    if let Some((_, taken)) = called(renaming, new).next() {
        return Err(format!("the name `{new}` is taken by `{}`", taken.place.file));
    }
    if called(renaming, old).next().is_none() {
        return Err(renaming.undefined());
    }
    let mut change = Change::default();
    for (model, component) in called(renaming, old) {
        renaming.refuse_foreign(&component.place.file)?;
        if finds_template_by_name(&model.app, component) {
            let (file, new_file) = template_move(model, component, new)?;
            let loading = links_to_file(model, &file).filter(|link| link.place != component.place);
            change.uncertain.extend(loading.map(|link| renaming.left(&link.place)));
            change.moves.insert(file, new_file);
        }
    }
    let mut references = renaming.uses();
    let named = all(models).filter(|(model, found)| found.class.is_some() && !is_named_after_class(&model.app, found));
    references.extend(named.map(|(_, found)| Reference::new(&found.name, ReferenceRole::Definition, &found.place)));
    change.merge(renaming.rewrite(references)?);
    for found in Texts::holding(files, old).occurrences(old) {
        let is_opened = || change.edits.iter().any(|edit| edit.range.file == found.file && edit.range < found.range());
        // A closing tag is no link, and must match the opening one.
        if found.closes_component() && is_opened() {
            change.edits.push(found.replaced_by(new));
        } else if found.is_bare_component() && new.contains([':', '-']) {
            let bare = change.edits.iter_mut().filter(|edit| edit.range == found.range());
            bare.for_each(|edit| edit.text = format!("'{new}'"));
        }
    }
    Ok(change)
}

/// Whether its attribute leaves the name to be derived from the class.
fn is_named_after_class(app: &App<'_>, component: &Component) -> bool {
    let Some(class) = component.class.as_deref().and_then(|name| app.class(name)) else { return false };
    let mut attributes = ATTRIBUTES.iter().flat_map(|attribute| app.attribute_arguments(class.attributes(), attribute));
    class.path() == component.place.file && attributes.any(|arguments| arguments.argument(0, "name").is_null())
}

pub fn finds_template_by_name(app: &App<'_>, component: &Component) -> bool {
    let definition = app.files.get(&component.place.file);
    component.class.is_none() || !definition.is_some_and(|file| file.contains(&component.template))
}

/// The old and the new path of its template.
fn template_move(model: &Model<'_>, component: &Component, new: &str) -> Refusable<(String, String)> {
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
