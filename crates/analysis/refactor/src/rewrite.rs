//! The refactorings of one file.

use php::Model;
use serde::Deserialize;
use source::{Change, File, Files, Origin, Refusable};

use crate::reference::Report;
use crate::symbol::{Position, Selector, Target};
use crate::{extract, imports, missing_methods};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rewrite {
    /// `name` may begin with `function ` or `const `.
    AddImport { file: String, name: String, alias: Option<String> },
    /// Without a name, every import that is unused goes.
    RemoveImport { file: String, name: Option<String> },
    /// With an `interface`, the class first declares that it implements it.
    ImplementMethods { position: Position, name: String, interface: Option<String> },
    /// The lines count from 1, and both move.
    ExtractMethod { file: String, first_line: u32, last_line: u32, name: String },
}

pub fn rewrite(model: &Model<'_>, rewrite: &Rewrite) -> Refusable<Change> {
    let files = model.files;
    let mut report = Report::default();
    match rewrite {
        Rewrite::AddImport { file, name, alias } => {
            imports::add(model, editable(files, file)?, name, alias.as_deref(), &mut report)?;
        }
        Rewrite::RemoveImport { file, name } => imports::remove(editable(files, file)?, name.as_deref(), &mut report)?,
        Rewrite::ImplementMethods { position, name, interface } => {
            editable(files, &position.file)?;
            let class = Target::select(model, &Selector::At { position: position.clone(), name: name.clone() });
            let class = class.ok_or_else(|| format!("`{name}` is no class, member, function or constant"))?;
            missing_methods::plan(model, class, interface.as_deref(), &mut report)?;
        }
        Rewrite::ExtractMethod { file, first_line, last_line, name } => {
            report.change.edits = extract::plan(model, editable(files, file)?, *first_line, *last_line, name)?;
            report.change.notes.push(format!("Extracted `{name}`."));
        }
    }
    Ok(report.into_change())
}

fn editable<'a>(files: &'a Files, path: &str) -> Refusable<&'a File> {
    let file = files.php_file(path).ok_or_else(|| format!("`{path}` is no PHP file of the project"))?;
    if file.origin != Origin::Project {
        return Err(format!("`{path}` belongs to a dependency"));
    }
    match &file.php().fault {
        Some(fault) => Err(format!("`{path}` was not understood: {fault}")),
        None => Ok(file),
    }
}
