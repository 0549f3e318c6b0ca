//! A class's direct supertypes and subtypes. Traits count as supertypes.

use php::{ClassRef, Model};
use source::Origin;
use source::words::Word;
use syntax::php::{NameKind, short_name};

use crate::reference::Relative;
use crate::reference::Report;
use crate::symbol::Position;

pub fn supertypes<'a>(model: &Model<'a>, class: ClassRef<'a>, report: &mut Report) -> Vec<Relative> {
    let mut relatives = Vec::new();
    let mut missing = Vec::new();
    for name in class.get().supertypes() {
        let found = model.classes_named(name, class.file());
        if found.is_empty() {
            missing.push(short_name(name));
            relatives.push(Relative { name: name.clone(), place: None, declaration: None });
        }
        relatives.extend(found.into_iter().map(relative));
    }
    if !missing.is_empty() {
        report.change.notes.push(format!("Not installed, so what is above them is unknown: {}.", missing.join(", ")));
    }
    relatives
}

/// Those of the project. Of a dependency's class, also those that come from it through others of its classes.
pub fn subtypes<'a>(model: &Model<'a>, class: ClassRef<'a>, report: &mut Report) -> Vec<Relative> {
    let mut children = model.children(class);
    if !class.is_own() {
        let comes_through_dependency = |own: &ClassRef<'a>| {
            let mut parents = own.get().supertypes().flat_map(|name| model.classes_named(name, own.file()));
            parents.any(|parent| !parent.is_own() && model.is_subtype(parent, class))
        };
        let files = model.files.with_any(["extends", "implements", "use"].map(Word::of));
        children = files.into_iter().flat_map(ClassRef::all_in).filter(comes_through_dependency).collect();
    }
    let short = short_name(class.name());
    for file in model.files.with_any([Word::of(short)]) {
        report.doubt_unparsed(file, short, &[], None);
    }
    children.into_iter().map(relative).collect()
}

/// For a type of PHP's own, or of a package that is not installed. `name` can be a short one.
pub fn subtypes_by_name(model: &Model<'_>, name: &str, report: &mut Report) -> Vec<Relative> {
    let full_name = name.trim_start_matches('\\');
    if let Some(builtin) = model.declarations(NameKind::Class, full_name).first().and_then(|global| global.class()) {
        return subtypes(model, builtin, report);
    }
    let is_meant = |supertype: &String| {
        let as_given = if name.contains('\\') { supertype } else { short_name(supertype) };
        NameKind::Class.same(as_given, full_name)
    };
    let classes = model.files.with_any([Word::of(short_name(name))]).into_iter().flat_map(ClassRef::all_in);
    let children: Vec<_> = classes.filter(|class| class.get().supertypes().any(is_meant)).collect();
    if !children.is_empty() {
        report.change.notes.push(format!("`{name}` is not installed, so subtypes through other packages are unknown."));
    }
    children.into_iter().map(relative).collect()
}

fn relative(class: ClassRef<'_>) -> Relative {
    let (file, span) = (class.file(), class.get().place);
    let has_source = file.origin != Origin::Php;
    let is_named = !class.get().full_name.is_empty();
    Relative {
        name: class.name().to_owned(),
        place: has_source.then(|| file.place(span)),
        declaration: is_named.then(|| Position { file: file.path.clone(), offset: span.start }),
    }
}
