//! Finds a declaration as PHP would: in any letter case, in a dependency, or through a class that inherits it.

use std::collections::BTreeSet;

use php::{ClassRef, GlobalRef, MemberRef, Model};
use serde::Serialize;
use source::Origin;
use syntax::php::{MemberKind, NameKind, short_name};

#[derive(Debug, Default, Serialize)]
pub struct Located {
    /// Each as a file and a name path.
    pub declarations: Vec<(String, String)>,
    /// If the class was found and the member was not, those that it has, as `Lamp::$watts`.
    pub members: Vec<String>,
    /// Whether the class has a supertype that is not installed, and so may have more.
    pub has_missing_supertype: bool,
}

pub fn locate(model: &Model<'_>, name: &str) -> Located {
    let Some((class_name, member_name)) = name.split_once("::") else {
        let kinds = [NameKind::Class, NameKind::Function, NameKind::Constant];
        let globals = kinds.into_iter().flat_map(|kind| named(model, kind, name));
        let with_source = globals.filter(|global| global.file().origin != Origin::Php);
        let declaration =
            |global: GlobalRef<'_>| (global.file().path.clone(), short_name(&global.get().full_name).to_owned());
        return Located { declarations: with_source.map(declaration).collect(), ..Located::default() };
    };
    let classes: Vec<ClassRef<'_>> =
        named(model, NameKind::Class, class_name).into_iter().filter_map(GlobalRef::class).collect();
    let has_missing_supertype = classes.iter().any(|class| !model.lineage(*class).missing.is_empty());
    let mut located = Located { has_missing_supertype, ..Located::default() };
    for member in classes.iter().filter_map(|class| member_of(model, *class, member_name)) {
        let name_path = format!("{}/{}", short_name(member.class.name()), member.spelled());
        let declaration = (member.file().path.clone(), name_path);
        if member.file().origin != Origin::Php && !located.declarations.contains(&declaration) {
            located.declarations.push(declaration);
        }
    }
    if located.declarations.is_empty() {
        for class in classes {
            let members = model.lineage(class).classes.clone().into_iter().flat_map(ClassRef::members);
            located.members.extend(members.map(|member| format!("{}::{}", short_name(class.name()), member.spelled())));
        }
    }
    located
}

/// Those of the members, such as `Lib\User::getName`, that a package's type lacks and one of its subtypes has.
///
/// A framework declares an interface where the application knows the class, as for `getUser()` and `getManager()`.
pub fn in_subtypes(model: &Model<'_>, members: &[String]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut open_types = Vec::new();
    for full_name in members {
        let Some((class_name, name)) = full_name.split_once("::") else { continue };
        let classes = named(model, NameKind::Class, class_name).into_iter().filter_map(GlobalRef::class);
        for class in classes.filter(|class| !class.is_own()) {
            if model.with_subtypes(class).into_iter().any(|subtype| member_of(model, subtype, name).is_some()) {
                found.insert(full_name.clone());
            } else if !class.is_concrete() {
                open_types.push((full_name, class, name));
            }
        }
    }
    let declarations: Vec<String> = open_types.iter().map(|(_, _, name)| format!("function {name}(")).collect();
    for subtype in model.files.dependencies_containing(&declarations).into_iter().flat_map(ClassRef::named_in) {
        let having = open_types.iter().filter(|(_, class, name)| {
            subtype.members_named(MemberKind::Method, name).next().is_some() && model.is_subtype(subtype, *class)
        });
        found.extend(having.map(|(full_name, ..)| (*full_name).clone()));
    }
    found
}

/// A short name means the project's own declarations, if it has any.
pub fn named<'a>(model: &Model<'a>, kind: NameKind, name: &str) -> Vec<GlobalRef<'a>> {
    if name.contains('\\') {
        return model.declarations(kind, name.trim_start_matches('\\')).to_vec();
    }
    let mut all = model.with_short_name(kind, name);
    let is_own = |global: &GlobalRef<'a>| global.file().origin == Origin::Project;
    if all.iter().any(is_own) {
        all.retain(is_own);
    }
    all
}

fn member_of<'a>(model: &Model<'a>, class: ClassRef<'a>, name: &str) -> Option<MemberRef<'a>> {
    let kinds: &[MemberKind] = if name.starts_with('$') {
        &[MemberKind::Property]
    } else {
        &[MemberKind::Method, MemberKind::Constant, MemberKind::Property]
    };
    kinds.iter().find_map(|kind| model.lookup(class, *kind, name.trim_start_matches('$')).first().copied())
}
