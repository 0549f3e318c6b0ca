//! The classes that a framework finds in one namespace, and would not find in another.

use std::collections::BTreeSet;

use php::{ClassRef, Model};
use source::words::Word;
use syntax::php::{NameKind, namespace_of, short_name};

use super::built::{BuiltName, Fragments};
use super::{Edit, Inquiry};
use crate::reference::Reference;

/// Each reason is given once, at the first class that it fits.
pub fn find<'a>(model: &Model<'a>, old: &str, new: &str) -> Vec<Reference> {
    let inside = format!("{old}\\");
    let classes = model.files.with_any([Word::of(short_name(old))]).into_iter().flat_map(ClassRef::named_in);
    let moving: Vec<_> = classes.filter(|class| class.is_concrete() && class.name().starts_with(&inside)).collect();
    let Some(first) = moving.first() else { return Vec::new() };
    let at = |class: ClassRef<'a>| Inquiry { model, edit: Edit::Deletion, declaration: class.place(), is_unused: true };
    let new_name = |class: ClassRef<'a>| format!("{new}{}", &class.name()[old.len()..]);

    let parts: BTreeSet<&str> = moving.iter().flat_map(|class| namespace_of(class.name()).split('\\')).collect();
    let fragments = Fragments::among(Vec::from_iter(parts));
    let packages = model.files.dependencies().required_packages();
    let files = model.files.in_packages(&packages, &[&fragments.words], |text| fragments.are_in(text));
    let unnamed: Vec<_> = moving.iter().copied().filter(|class| !is_named_elsewhere(model, *class)).collect();
    let mut found = Vec::new();
    for built in at(*first).built_names(files, NameKind::Class).into_iter().filter(BuiltName::has_namespace) {
        let lost = unnamed.iter().find(|class| built.fits(class.name()) && !built.fits(&new_name(**class)));
        found.extend(lost.map(|class| at(*class).found_by(built.file, built.span)));
    }
    let scanned = moving.iter().find_map(|class| Some(at(*class).doubt(&at(*class).found_by_folder(*class)?)));
    found.extend(scanned);
    found
}

fn is_named_elsewhere(model: &Model<'_>, class: ClassRef<'_>) -> bool {
    let naming = model.files.with_any([Word::of(short_name(class.name()))]);
    naming.iter().any(|file| file.path != class.path() && !symfony::is_in_tests("", &file.path))
}
