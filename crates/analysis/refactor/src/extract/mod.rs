//! Moves whole statements into a new method or function. The program behaves as before, or the move is refused.
//!
//! [`selection`] finds the statements. [`lowering`] turns their function into a [`graph`] of what happens to its
//! variables, from which [`variables`] tells what goes in and what comes out. [`writing`] spells the result.

mod callees;
mod expressions;
mod graph;
mod hints;
mod literals;
mod lowering;
mod naming;
mod selection;
mod variables;
mod writing;

use callees::Callees;
use literals::Literals;
use php::Model;
use php_ast::Span;
use php_rs_parser::bumpalo::Bump;
use selection::Selection;
use source::Edit;
use source::File;
use source::Files;

pub fn plan<'a>(
    model: &Model<'a>,
    file: &'a File,
    first_line: u32,
    last_line: u32,
    name: &str,
) -> Result<Vec<Edit>, String> {
    let arena = Bump::new();
    let options = php_rs_parser::ParseOptions::default().source_map(false);
    let parsed = php_rs_parser::parse_arena_with(&arena, file.text(), &options);
    let selection = Selection::find(file.text(), &parsed.program, &parsed.comments, first_line, last_line)?;
    naming::check(model, file, &selection.function, name)?;
    check_encoding(model.files, file, &selection)?;

    let literals = Literals::of(file.text(), &selection)?;
    let flow = lowering::lower(&Callees { model, file }, &selection)?;
    let ending = flow.ending(&selection)?;
    let variables = variables::crossing(&flow)?;
    let method = writing::Method { file, selection: &selection, literals, flow: &flow, ending, variables, name };
    let edits = method.edits();

    let mut edited = file.text().to_owned();
    for edit in edits.iter().rev() {
        edited.replace_range(edit.range.start as usize..edit.range.end as usize, &edit.text);
    }
    let errors = php_rs_parser::parse_arena_with(&arena, &edited, &options).errors;
    if errors.len() > parsed.errors.len() {
        return Err(format!("the code would not parse with `{name}`; choose another name or other lines"));
    }
    Ok(edits)
}

/// An edit is UTF-8, so it cannot carry the bytes that [`File::text`] has replaced.
fn check_encoding(files: &Files, file: &File, selection: &Selection<'_>) -> Result<(), String> {
    let path = &file.path;
    let bytes = std::fs::read(files.root().join(path)).map_err(|error| format!("`{path}` cannot be read: {error}"))?;
    let function = &selection.function;
    let parameter_hints = function.parameters.iter().filter_map(|parameter| parameter.type_hint.as_ref());
    let mut copied: Vec<Span> = parameter_hints.chain(function.result).map(|hint| hint.span).collect();
    copied.push(selection.lines);
    for span in copied {
        if bytes.get(span.start as usize..span.end as usize) != Some(file.slice(span).as_bytes()) {
            return Err(format!("the code to move has bytes that are not UTF-8; convert `{path}` first"));
        }
    }
    Ok(())
}

fn contains(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
