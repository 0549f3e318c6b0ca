//! Templates with their blocks and macros, and what PHP adds to Twig.

use syntax::Language;

use super::inheritance::Definition;
use crate::app::{Place, Strength, Target};
use crate::conventions::components::Component;
use crate::conventions::shared::{Found, Model, is_listed, uses};
use crate::query::{BlockRow, CallableRow, ComponentRow, LoadRow, MacroRow, Row, TemplateRow};

/// `name` can also be a template's path.
pub fn templates(model: &Model<'_>, name: Option<&str>) -> Found {
    let Model { app, templates, .. } = model;
    let mut paths = app.files_in(Language::Twig).map(|file| &file.path);
    let Some(name) = name else {
        return Found::without_uses(paths.map(|path| Row::Template(template_row(model, path))));
    };
    let as_path = name.trim_start_matches("./");
    let file = templates.file_of(app, name).or_else(|| paths.find(|path| *path == as_path).cloned());
    let mut found = Found::default();
    if let Some(file) = &file {
        let mut row = template_row(model, file);
        row.blocks = Some(block_rows(model, file));
        row.macros = Some(macro_rows(model, file));
        found.results.push(Row::Template(row));
    }
    let leads_here = |used: &str| used == name || (file.is_some() && templates.file_of(app, used) == file);
    found.uses = uses(model, |target| matches!(target, Target::Template(used) if leads_here(used)));
    found
}

fn template_row(model: &Model<'_>, file: &str) -> TemplateRow {
    let name = model.templates.name_of(file);
    let candidates = name.as_ref().map(|name| model.templates.candidates(&model.app, name)).unwrap_or_default();
    let next_candidate = candidates.into_iter().skip_while(|candidate| candidate != file).nth(1);
    TemplateRow {
        name,
        overrides: next_candidate,
        loads: load_rows(model, file),
        place: Place::new(file, 1),
        blocks: None,
        macros: None,
    }
}

fn load_rows(model: &Model<'_>, file: &str) -> Vec<LoadRow> {
    let first = model.links.partition_point(|link| link.place.file.as_str() < file);
    let mut rows = Vec::new();
    for link in model.links[first..].iter().take_while(|link| link.place.file == file) {
        if let Target::Template(name) = &link.target
            && link.strength != Strength::Possible
        {
            rows.push(LoadRow { kind: link.label, name: name.clone(), line: link.place.line });
        }
    }
    rows
}

fn block_rows(model: &Model<'_>, file: &str) -> Vec<BlockRow> {
    let inheritance = model.inheritance();
    let templates = model.app.files_in(Language::Twig);
    let all_blocks: Vec<Definition> = templates.flat_map(|template| inheritance.blocks(&template.path)).collect();
    let mut rows = Vec::new();
    for block in inheritance.blocks(file) {
        let overrides = inheritance.overridden_block(&block).map(|original| original.place);
        let overriding = all_blocks.iter().filter(|other| inheritance.overrides(other, &block));
        let overridden_by = overriding.map(|other| other.place.clone()).collect();
        rows.push(BlockRow { name: block.name, overrides, overridden_by, place: block.place });
    }
    rows
}

fn macro_rows(model: &Model<'_>, file: &str) -> Vec<MacroRow> {
    let inheritance = model.inheritance();
    let mut rows = Vec::new();
    for definition in inheritance.macros(file) {
        let uses = uses(model, |target| match target {
            Target::Macro { template, name } if *name == definition.name => {
                inheritance.file_with_macro(template, name).as_deref() == Some(file)
            }
            _ => false,
        });
        rows.push(MacroRow { name: definition.name, uses, place: definition.place });
    }
    rows
}

pub fn callables(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let listed: Vec<_> = model.callables.iter().filter(|callable| is_listed(wanted, &callable.name)).collect();
    let mut found = Found::without_uses(listed.iter().map(|callable| {
        Row::Callable(CallableRow {
            name: callable.name.clone(),
            kind: callable.kind,
            method: callable.method.clone(),
            place: callable.place.clone(),
        })
    }));
    if let Some(wanted) = wanted {
        found.uses = uses(model, |target| match target {
            // Also where the application does not define it.
            Target::TwigCallable { name, .. } if name == wanted => true,
            _ => listed.iter().any(|callable| callable.is_target(target)),
        });
    }
    found
}

/// `wanted` is a component's name, template or class.
pub fn components(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let is_wanted = |component: &&Component| {
        is_listed(wanted, &component.name)
            || is_listed(wanted, &component.template)
            || component.class.as_deref() == wanted
    };
    let listed: Vec<_> = model.components.iter().filter(is_wanted).collect();
    let leads_here = |used: &str| wanted == Some(used) || listed.iter().any(|component| component.name == used);
    Found {
        results: listed.iter().map(|component| component_row(model, component)).collect(),
        uses: uses(model, |target| matches!(target, Target::Component(used) if leads_here(used))),
        ..Found::default()
    }
}

fn component_row(model: &Model<'_>, component: &Component) -> Row {
    Row::Component(ComponentRow {
        name: component.name.clone(),
        class: component.class.clone(),
        template: component.template.clone(),
        template_file: model.templates.file_of(&model.app, &component.template),
        place: component.place.clone(),
    })
}
