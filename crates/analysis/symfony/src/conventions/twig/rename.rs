//! Renames a template, and moves its file.

use source::{Change, Refusable};
use syntax::paths;

use super::{RENDERS, TEMPLATE};
use crate::app::{Link, Strength};
use crate::conventions::components::{Component, finds_template_by_name};
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Reference, ReferenceRole, Renaming};

pub fn rename_template(renaming: &Renaming<'_, '_>) -> Refusable<Change> {
    let Renaming { models, old, new, .. } = *renaming;
    renaming.refuse_invalid("_.-/@")?;
    if !new.ends_with(".twig") {
        return Err(renaming.invalid());
    }
    if format_of(old) != format_of(new) {
        return Err(format!("Twig escapes by a template's ending, so `{new}` must end as `{old}` does"));
    }
    let reference = |link: &Link| {
        let reference = Reference::of_link(link, link.target.spelled()?);
        // Something other than Twig may have templates of its own.
        let is_rendered_elsewhere = link.strength == Strength::Optional && link.kind == RENDERS;
        Some(if is_rendered_elsewhere { Reference { role: ReferenceRole::Uncertain, ..reference } } else { reference })
    };
    let mut change = renaming.rewrite(renaming.links().filter_map(reference).collect())?;
    for model in models {
        let Some(file) = own_file(renaming, model)? else { continue };
        let other_spellings = links_to_file(model, &file).filter(|link| link.target.name() != old);
        change.uncertain.extend(other_spellings.map(|link| renaming.left(&link.place)));
        change.moves.insert(file.clone(), new_path(&file, old, new)?);
    }
    if change.moves.is_empty() { Err(renaming.undefined()) } else { Ok(change) }
}

/// Gives the links that load a file, by whichever name.
pub fn links_to_file<'m>(model: &'m Model<'_>, file: &'m str) -> impl Iterator<Item = &'m Link> {
    let may_load_it = move |link: &&Link| paths::file_name(link.target.name()) == paths::file_name(file);
    let loads_it = move |link: &&Link| model.templates.file_of(&model.app, link.target.name()).as_deref() == Some(file);
    model.links_to(TEMPLATE).filter(may_load_it).filter(loads_it)
}

/// Gives the template's file in one application, unless something stands against moving it.
fn own_file(renaming: &Renaming<'_, '_>, model: &Model<'_>) -> Refusable<Option<String>> {
    let (Renaming { old, new, .. }, Model { app, templates, .. }) = (renaming, model);
    let candidates = templates.candidates(app, old);
    let Some(file) = candidates.first() else { return Ok(None) };
    renaming.refuse_foreign(file)?;
    if candidates.len() > 1 || file.contains("/bundles/") {
        return Err(format!("`{file}` overrides another template by its name"));
    }
    let finds_it = |component: &&Component| {
        templates.file_of(app, &component.template).as_ref() == Some(file) && finds_template_by_name(app, component)
    };
    if let Some(component) = model.components.iter().find(finds_it) {
        return Err(format!("the component `{}` finds `{old}` by its name; rename the component", component.name));
    }
    if let Some(taken) = templates.candidates(app, new).first() {
        return Err(format!("the name `{new}` is taken by `{taken}`"));
    }
    Ok(Some(file.clone()))
}

fn new_path(file: &str, old: &str, new: &str) -> Refusable<String> {
    let (namespace, inside) =
        if old.starts_with('@') { old.split_at(old.find('/').unwrap_or(0) + 1) } else { ("", old) };
    let new_inside = new.strip_prefix(namespace).filter(|rest| !rest.contains('@'));
    match (file.strip_suffix(inside), new_inside) {
        (Some(folder), Some(new_inside)) => Ok(format!("{folder}{new_inside}")),
        _ => Err(format!("`{new}` is in another namespace than `{old}`")),
    }
}

/// Gives the `html` of `show.html.twig`.
fn format_of(template: &str) -> Option<&str> {
    let (_, format) = paths::file_name(template).strip_suffix(".twig")?.rsplit_once('.')?;
    Some(format)
}
