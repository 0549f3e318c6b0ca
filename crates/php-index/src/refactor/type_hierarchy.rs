//! A class's direct supertypes and subtypes. Traits count as supertypes.

use super::report::Report;
use crate::model::{ClassRef, Model};
use crate::protocol::{Position, Relative};
use crate::source_file::Origin;
use crate::syntax::short_name;
use crate::words::Word;

pub fn supertypes<'a>(model: &Model<'a>, class: ClassRef<'a>, report: &mut Report) -> Vec<Relative> {
    let mut relatives = Vec::new();
    let mut missing = Vec::new();
    for name in class.get().supertypes() {
        let found = model.classes_named(name, class.file());
        if found.is_empty() {
            missing.push(short_name(name));
            relatives.push(Relative { name: name.clone(), place: None, declaration: None });
        }
        relatives.extend(found.into_iter().map(|supertype| relative(supertype, report)));
    }
    if !missing.is_empty() {
        report.findings.notes.push(format!("Not installed, so what is above them is unknown: {}.", missing.join(", ")));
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
    children.into_iter().map(|child| relative(child, report)).collect()
}

fn relative(class: ClassRef<'_>, report: &mut Report) -> Relative {
    let (file, span) = (class.file(), class.get().place);
    let has_source = file.origin != Origin::Php;
    let is_named = !class.get().full_name.is_empty();
    Relative {
        name: class.name().to_owned(),
        place: has_source.then(|| report.place(file, span)),
        declaration: is_named.then(|| Position { file: file.path.clone(), offset: span.start }),
    }
}
