//! A JavaScript or TypeScript symbol. Its certain references come from the language server, which knows types.
//! Everything that the text decides is decided here.

mod conflicts;
mod uncertain;

use php::Model;
use serde::{Deserialize, Serialize};
use source::{Change, Edit, File, FileRange, Files, Likelihood, Refusable, Uncertain};
use symfony::Models;
use syntax::script::{self, Declaration, Refusal, SyntaxError};

pub use self::uncertain::{Naming, occurrences};
use crate::references::{self, Deletion};
use crate::rename;
use crate::symbol::{Declared, Extent, Position, Selector};

const IMPLICIT: &str = "the language or the browser may call it by itself";

/// A symbol as the language server lists it.
#[derive(Debug, Deserialize)]
pub struct ScriptSymbol {
    pub position: Position,
    pub name: String,
    pub name_path: String,
}

#[derive(Debug, Deserialize)]
pub struct ScriptDeletion {
    pub symbol: ScriptSymbol,
    pub references: Vec<FileRange>,
    /// This names a dependency's file that has a reference.
    pub dependency: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct ScriptRename {
    pub symbol: ScriptSymbol,
    pub new_name: String,
    pub edits: Vec<Edit>,
    /// This names a dependency's file that has a reference.
    pub dependency: Option<String>,
}

/// An answer, and what the language server must still settle.
#[derive(Debug, Serialize)]
pub struct Provisional<T> {
    #[serde(flatten)]
    pub answer: T,
    /// Each of these is uncertain, unless it has a definition.
    pub unresolved: Vec<Uncertain>,
    /// A type that declares the symbol at one of these must share no member of the new name with its relatives.
    pub inheritable: Vec<FileRange>,
}

impl ScriptSymbol {
    fn file<'f>(&self, files: &'f Files) -> Refusable<&'f File> {
        let path = &self.position.file;
        let file = files.get(path).ok_or_else(|| format!("`{path}` is not a file of the project"))?;
        file.why_not_parsed().map_or(Ok(file), |reason| Err(format!("`{path}` is not read as code: {reason}")))
    }

    fn declaration(&self, file: &File) -> Refusable<Option<Declaration>> {
        script::declaration(&file.path, file.text(), self.position.offset).map_err(|error| unparsable(file, &error))
    }

    /// The name of a quoted key has its quotes.
    pub fn bare_name(&self) -> &str {
        self.name.trim_matches(['\'', '"'])
    }

    fn selector(&self) -> Selector {
        Selector::Script(Declared { file: self.position.file.clone(), name_path: self.name_path.clone() })
    }
}

/// Gives `None` for what the language server lists and is no declaration, such as a callback.
pub fn extent(files: &Files, symbol: &ScriptSymbol) -> Refusable<Option<Extent>> {
    let file = symbol.file(files)?;
    Ok(symbol.declaration(file)?.map(|declaration| extent_of(file, &declaration)))
}

/// The change has no edits. Its places may use the symbol, unless the language server knows whose they are.
pub fn possible_uses(files: &Files, symbol: &ScriptSymbol) -> Change {
    let declaration = symbol.file(files).and_then(|home| symbol.declaration(home)).unwrap_or_default();
    let uncertain = occurrences(files, symbol.bare_name(), Naming::of(declaration.as_ref()), None);
    Change { uncertain, ..Change::default() }
}

/// The change has no edits if the symbol is no declaration.
pub fn replacement(files: &Files, symbol: &ScriptSymbol, body: &str) -> Refusable<Change> {
    let (file, name) = (symbol.file(files)?, &symbol.name);
    let edits = script::replacement(&file.path, file.text(), symbol.position.offset, body);
    let edits = edits.map_err(|refusal| match refusal {
        Refusal::Unparsable(error) => unparsable(file, &error),
        Refusal::DropsDecorators(lost) => format!(
            "`{name}` would lose `{}`, which the new text lacks; repeat that there, or remove it first with \
             `replace_content`",
            lost.join("`, `")
        ),
        Refusal::MisplacesPreamble => format!(
            "the new text puts another declaration first, which would take what stands in front of `{name}`; add that \
             one with `insert_before_symbol`"
        ),
    })?;
    let edits = edits.into_iter().map(|edit| Edit { range: file.script_place(edit.span), text: edit.text });
    Ok(Change { edits: edits.collect(), ..Change::default() })
}

pub fn deletion<'a>(
    php: &Model<'a>,
    symfony: &mut Models<'a>,
    request: &ScriptDeletion,
) -> Refusable<Option<Provisional<Deletion>>> {
    let (files, symbol) = (php.files, &request.symbol);
    let home = symbol.file(files)?;
    let Some(declaration) = symbol.declaration(home)? else { return Ok(None) };
    let Some(mut deletion) = references::deletion(php, symfony, &symbol.selector())? else { return Ok(None) };
    let deleted = home.script_place(declaration.shared_item.unwrap_or(declaration.span));
    let remaining: Vec<_> = request.references.iter().filter(|range| !deleted.contains(range)).cloned().collect();
    let mut unresolved = Vec::new();
    if remaining.is_empty() {
        unresolved = uncertain::occurrences(files, symbol.bare_name(), Naming::of(Some(&declaration)), None);
        unresolved.retain(|place| !deleted.contains(&place.range));
        deletion.uncertain.extend(uncertain::readers_of_holder(files, home, &declaration));
    }
    if declaration.fills_file || (declaration.is_default_export && remaining.is_empty()) {
        deletion.uncertain.extend(uncertain::importers(files, &home.path));
    }
    deletion.certain.extend(remaining);
    deletion.extent = Some(extent_of(home, &declaration));
    let obstacles = &mut deletion.obstacles;
    obstacles.extend(declaration.obstacles.iter().copied().map(str::to_owned));
    obstacles.extend(declaration.is_called_implicitly.then(|| IMPLICIT.to_owned()));
    obstacles.extend(by_base_class(&declaration));
    obstacles.extend(request.dependency.iter().map(|file| format!("a dependency has it too, in `{file}`")));
    Ok(Some(Provisional { answer: deletion, unresolved, inheritable: Vec::new() }))
}

pub fn rename<'a>(php: &Model<'a>, symfony: &mut Models<'a>, request: &ScriptRename) -> Refusable<Provisional<Change>> {
    let (files, symbol, new_name) = (php.files, &request.symbol, request.new_name.as_str());
    let home = symbol.file(files)?;
    // The check for conflicts reports a file that does not parse.
    let declaration = symbol.declaration(home).unwrap_or_default();
    let is_member = declaration.as_ref().is_none_or(|declaration| declaration.is_member);
    refuse_names(request, declaration.as_ref(), is_member)?;
    let mut change = Change { edits: request.edits.clone(), ..Change::default() }.normalised();
    let inheritable = conflicts::check(files, symbol.bare_name(), new_name, &mut change)?;
    if let Some(declaration) = &declaration {
        change.uncertain.extend(uncertain::readers_of_holder(files, home, declaration));
        if let Some(reason) = by_base_class(declaration) {
            let name = script::Span::sized(symbol.position.offset, 1);
            change.doubt(Likelihood::String, home.script_place(name), &reason, None);
        }
    }
    if let Some(elsewhere) = rename::symbol(php, symfony, &symbol.selector(), new_name)? {
        change.merge(elsewhere.change);
    }
    let edited = change.edited();
    let mut unresolved =
        uncertain::occurrences(files, symbol.bare_name(), Naming::of(declaration.as_ref()), Some(new_name));
    unresolved.retain(|place| !edited.overlaps(&place.range));
    Ok(Provisional { answer: change.normalised(), unresolved, inheritable })
}

fn refuse_names(request: &ScriptRename, declaration: Option<&Declaration>, is_member: bool) -> Refusable<()> {
    let (name, new_name) = (&request.symbol.name, &request.new_name);
    let identifier = if name.starts_with('#') { new_name.strip_prefix('#') } else { Some(new_name.as_str()) };
    if !identifier.is_some_and(script::is_identifier_name) || (is_member && new_name == "constructor") {
        return Err(format!("`{new_name}` is not a valid name for `{name}`"));
    }
    if new_name == name {
        return Err(format!("`{name}` already has that name"));
    }
    if declaration.is_some_and(|declaration| declaration.is_called_implicitly) {
        return Err(format!("`{name}` must keep its name: {IMPLICIT}"));
    }
    if let Some(file) = request.dependency.as_ref().filter(|_| is_member) {
        return Err(format!("`{name}` must keep its name: `{file}` has it too"));
    }
    if request.edits.is_empty() { Err(format!("the language server cannot rename `{name}`")) } else { Ok(()) }
}

fn by_base_class(declaration: &Declaration) -> Option<String> {
    declaration.base_package.as_ref().map(|package| format!("its base class from `{package}` may use it"))
}

fn unparsable(file: &File, error: &SyntaxError) -> String {
    format!("`{}` does not parse ({error}); mend that with `replace_content` first", file.path)
}

fn extent_of(file: &File, declaration: &Declaration) -> Extent {
    Extent {
        whole: file.script_place(declaration.span),
        shared_item: declaration.shared_item.map(|item| file.script_place(item)),
        is_in_list: declaration.is_in_list,
        parts_neighbours: declaration.parts_neighbours,
        fills_file: declaration.fills_file,
    }
}

/// In the text of a file that is not UTF-8, each letter beyond ASCII is a `_`.
fn in_latin_1(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii(), "_")
}

fn spelled_in(file: &File, name: &str) -> String {
    if file.exact_text().is_some() { name.to_owned() } else { in_latin_1(name) }
}
