//! The listing of templates, with their blocks and macros.

use serde::Serialize;
use source::FileRange;
use syntax::Language;

use super::inheritance::{Definition, MacroSource};
use super::{MACRO, OWN_MACRO, TEMPLATE};
use crate::app::{Link, LinkKind, Strength};
use crate::conventions::shared::{Found, LinkRow, Model};

#[derive(Serialize)]
struct TemplateRow {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    overrides: Option<String>,
    loads: Vec<LoadRow>,
    #[serde(flatten)]
    place: FileRange,
    /// Only for a template that was asked for by name, like `macros`.
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Vec<BlockRow>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    macros: Option<Vec<MacroRow>>,
}

/// A template that another one loads.
#[derive(Serialize)]
struct LoadRow {
    kind: LinkKind,
    name: String,
    line: u32,
}

#[derive(Serialize)]
struct BlockRow {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    overrides: Option<FileRange>,
    overridden_by: Vec<FileRange>,
    #[serde(flatten)]
    place: FileRange,
}

#[derive(Serialize)]
struct MacroRow {
    name: String,
    uses: Vec<LinkRow>,
    #[serde(flatten)]
    place: FileRange,
}

/// `name` can also be a template's path.
pub fn templates(model: &Model<'_>, name: Option<&str>) -> Found {
    let Model { app, templates, .. } = model;
    let mut paths = app.files_in(Language::Twig).map(|file| &file.path);
    let Some(name) = name else {
        return Found::without_uses(paths.map(|path| template_row(model, path)));
    };
    let as_path = name.trim_start_matches("./");
    let file = templates.file_of(app, name).or_else(|| paths.find(|path| *path == as_path).cloned());
    let row = file.as_ref().map(|file| TemplateRow {
        blocks: Some(block_rows(model, file)),
        macros: Some(macro_rows(model, file)),
        ..template_row(model, file)
    });
    let leads_here = |used: &str| used == name || (file.is_some() && templates.file_of(app, used) == file);
    Found::new(row, model.uses(TEMPLATE, leads_here))
}

fn template_row(model: &Model<'_>, file: &str) -> TemplateRow {
    let name = model.templates.name_of(file);
    let candidates = name.as_ref().map(|name| model.templates.candidates(&model.app, name)).unwrap_or_default();
    let next_candidate = candidates.into_iter().skip_while(|candidate| candidate != file).nth(1);
    TemplateRow {
        name,
        overrides: next_candidate,
        loads: load_rows(model, file),
        place: FileRange::start_of(file),
        blocks: None,
        macros: None,
    }
}

fn load_rows(model: &Model<'_>, file: &str) -> Vec<LoadRow> {
    let first = model.links.partition_point(|link| link.place.file.as_str() < file);
    let mut rows = Vec::new();
    for link in model.links[first..].iter().take_while(|link| link.place.file == file) {
        if let Some(name) = link.target.name_if(TEMPLATE)
            && link.strength != Strength::Possible
        {
            rows.push(LoadRow { kind: link.kind, name: name.to_owned(), line: model.app.files.line_of(&link.place) });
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
        let calls_it = |link: &&Link| {
            let name = link.target.name();
            matches!(link.target.kind(), MACRO | OWN_MACRO)
                && name == definition.name
                && inheritance.file_with_macro(&MacroSource::of(&link.target), name).as_deref() == Some(file)
        };
        let uses = model.links.iter().map(AsRef::as_ref).filter(calls_it).map(LinkRow::from).collect();
        rows.push(MacroRow { name: definition.name, uses, place: definition.place });
    }
    rows
}
