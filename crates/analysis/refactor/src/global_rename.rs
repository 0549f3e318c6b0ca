//! Renames a class, a function or a constant, and moves a class to another namespace.

use php::{GlobalRef, Model};
use source::Likelihood;
use source::words::Word;
use syntax::php::{NameKind, namespace_of, short_name};
use syntax::text::is_identifier;

use super::global_uses::Search;
use super::{Refusable, is_test_case, is_valid_php, relocation, respelling};
use crate::reference::Renamed;
use crate::reference::Report;
use crate::symbol::Symbol;

/// A class that the same operation renames, with its new name in full.
pub type Companion<'c, 'a> = Option<(GlobalRef<'a>, &'c str)>;

pub fn plan<'a>(
    model: &Model<'a>,
    global: GlobalRef<'a>,
    given: &str,
    companion: Companion<'_, 'a>,
) -> Refusable<Renamed> {
    let mut report = Report::default();
    let file = global.file();
    let kind = global.get().kind;
    let old_name = global.get().full_name.as_str();
    let new_name = &full_new_name(global, given)?;
    let new_short = short_name(new_name);
    refuse_taken(model, global, new_name)?;
    if namespace_of(new_name) != namespace_of(old_name) {
        relocation::refuse_unmovable(global, new_name)?;
    }

    let search = Search { model, global, new_name: Some(new_name) };
    search.report(&mut report);
    // One file can declare a name twice, in two branches.
    for twin in &file.php().globals {
        if twin.kind == kind && kind.same(&twin.full_name, old_name) {
            report.edit(file, twin.declaration.name, new_short);
        }
    }
    for other in model.files.with_any([short_name(old_name), new_short].map(Word::of)) {
        respelling::respell(&search, new_name, companion, other, &mut report);
    }
    if let Some(class) = global.class() {
        relocation::move_file(model, global, new_name, &mut report)?;
        if old_name.ends_with("Test") && !new_name.ends_with("Test") && is_test_case(model, class) {
            let reason = "PHPUnit finds it only while its name ends with `Test`";
            report.doubt(file, global.get().declaration.name, Likelihood::String, reason, None);
        }
        if model.files.dependencies().is_in_class_map(old_name) {
            let note = "Composer's class map has the old name: run `composer dump-autoload`.";
            report.change.notes.push(note.to_owned());
        }
    }
    Ok(Renamed { symbol: Symbol::of_global(model, global), new_name: new_name.clone(), report })
}

/// A name without a backslash stays in its namespace.
pub fn full_new_name(global: GlobalRef<'_>, given: &str) -> Refusable<String> {
    let old_name = &global.get().full_name;
    let new_name = match given.strip_prefix('\\') {
        Some(full_name) => full_name.to_owned(),
        None if given.contains('\\') || !old_name.contains('\\') => given.to_owned(),
        None => format!("{}\\{given}", namespace_of(old_name)),
    };
    let (namespace, short) = (namespace_of(&new_name), short_name(&new_name));
    let declaration = match global.get().kind {
        NameKind::Class => format!("class {short} {{}} new {short};"),
        NameKind::Function => format!("function {short}() {{}} {short}();"),
        NameKind::Constant => format!("const {short} = 1;"),
    };
    // PHP reads `Enum instanceof …` as a declaration, and deprecates the class `_`.
    let is_reserved = global.get().kind == NameKind::Class && (short.eq_ignore_ascii_case("enum") || short == "_");
    if is_reserved
        || !new_name.split('\\').all(is_identifier)
        || !is_valid_php(&format!("namespace {namespace} {{ {declaration} }}"))
    {
        return Err(format!("`{given}` is not a valid name for `{old_name}`"));
    }
    if new_name == *old_name {
        return Err(format!("`{old_name}` already has that name"));
    }
    Ok(new_name)
}

fn refuse_taken<'a>(model: &Model<'a>, global: GlobalRef<'a>, new_name: &str) -> Refusable<()> {
    let file = global.file();
    let kind = global.get().kind;
    let old_name = &global.get().full_name;
    if model.is_builtin(kind, old_name) {
        return Err(format!("`{old_name}` must keep its name: it stands in for PHP's own"));
    }
    if kind.same(old_name, new_name) {
        return Ok(());
    }
    if let Some(taken) = model.declarations(kind, new_name).first() {
        return Err(format!("the name is taken by `{}` in `{}`", taken.get().full_name, taken.file().path));
    }
    match file.php().scopes[global.get().scope].import(kind, short_name(new_name)) {
        Some(import) => Err(format!("the name is taken by the import of `{}` in `{}`", import.full_name, file.path)),
        None => Ok(()),
    }
}
