//! Whether the new method or function can have its name.

use php::{ClassRef, Model};
use source::File;
use syntax::php::{MemberKind, NameKind};
use syntax::text::is_identifier;

use super::selection::{Function, FunctionKind};

pub fn check<'a>(model: &Model<'a>, file: &'a File, enclosing: &Function<'_>, name: &str) -> Result<(), String> {
    if !is_identifier(name) {
        return Err(format!("`{name}` is not a valid name"));
    }
    if name.starts_with("__") {
        return Err(format!("`{name}` starts with `__`, which PHP keeps for itself"));
    }
    if enclosing.kind == FunctionKind::Plain {
        return check_function(model, file, enclosing, name);
    }
    let declares_it =
        |class: &ClassRef<'a>| class.members().any(|member| member.get().declaration.name == enclosing.name);
    let class = ClassRef::all_in(file).find(declares_it).ok_or("the class of these lines is not in the index")?;
    check_method(model, class, name)
}

fn check_function(model: &Model<'_>, file: &File, enclosing: &Function<'_>, name: &str) -> Result<(), String> {
    let facts = file.php();
    let global = facts.globals.iter().find(|global| global.declaration.name == enclosing.name);
    let scope = &facts.scopes[global.ok_or("the function of these lines is not in the index")?.scope];
    if scope.import(NameKind::Function, name).is_some() {
        return Err(format!("`{name}` is already imported; choose another name"));
    }
    // A function in a namespace would take over that namespace's calls of the global one.
    for full_name in [scope.qualify(name), name.to_owned()] {
        if !model.declarations(NameKind::Function, &full_name).is_empty() {
            return Err(format!("`{full_name}` already exists; choose another name"));
        }
    }
    Ok(())
}

fn check_method<'a>(model: &Model<'a>, class: ClassRef<'a>, name: &str) -> Result<(), String> {
    if let Some(missing) = model.lineage(class).missing.first() {
        return Err(format!("`{missing}` is declared nowhere and may have a `{name}`; install the dependencies"));
    }
    let file = class.file();
    let is_called = file
        .php()
        .accesses
        .iter()
        .any(|access| access.kind == MemberKind::Method && MemberKind::Method.same(file.member_name(access), name));
    for subtype in model.with_subtypes(class) {
        for relative in &model.lineage(subtype).classes {
            let method = |name| relative.members_named(MemberKind::Method, name).next();
            if let Some(taken) = method(name) {
                return Err(format!("`{}` already exists; choose another name", taken.full_name()));
            }
            if is_called && let Some(magic) = method("__call").or_else(|| method("__callStatic")) {
                return Err(format!("calls of `{name}` may reach `{}`; choose another name", magic.full_name()));
            }
        }
    }
    Ok(())
}
