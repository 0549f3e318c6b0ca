//! The texts that must follow a class or a method which they name.

use std::collections::HashSet;

use php::MemberRef;
use source::{Change, FileRange, RangeSet};
use syntax::Language;
use syntax::php::short_name;

use crate::app::{App, MethodLookup, MethodRef, PHP_METHOD, Target};
use crate::conventions::services::service_references;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{
    MovedNamespace, Reference, ReferenceRole, RenamedClass, RenamedMember, Texts, follow_references,
};

/// A qualified name means one thing wherever configuration or a template has it. A string in PHP must be a link.
pub fn follow_class(models: &[&Model<'_>], class: &RenamedClass) -> Change {
    let mut change = Change::default();
    let seeing: Vec<&Model<'_>> =
        models.iter().copied().filter(|model| class.in_application(&model.app).is_some()).collect();
    let Some(first) = seeing.first().filter(|_| class.old.contains('\\')) else { return change };
    let is_own =
        |path| first.app.files.listed(path).is_some_and(|file| seeing.iter().any(|one| one.app.has_file(file)));
    let mut linked = RangeSet::default();
    for reference in service_references(&seeing) {
        if reference.name == class.old
            && reference.role != ReferenceRole::Uncertain
            && let Some(bytes) = FileRange::of_text(&reference.name)
        {
            linked.insert(&bytes);
        }
    }
    let texts = Texts::holding(first.app.files, short_name(&class.old));
    for separator in ["\\", "\\\\"] {
        for found in texts.occurrences(&class.old.replace('\\', separator)) {
            let means_class = match Language::of(found.file) {
                Some(Language::Yaml | Language::Xml | Language::Twig) => true,
                Some(Language::Php) => found.is_in_query() || linked.overlaps(&found.range()),
                _ => false,
            };
            if means_class && found.is_whole_class_name() && is_own(found.file) {
                change.edits.push(found.replaced_by(&class.new.replace('\\', separator)));
            }
        }
    }
    change
}

/// The classes that move follow wherever configuration or a template has one's whole name.
pub fn follow_namespace(models: &[&Model<'_>], namespace: &MovedNamespace<'_>) -> Change {
    let mut change = Change::default();
    let applications = || models.iter().map(|model| &model.app).filter(|app| app.is_application);
    let Some(files) = applications().next().map(|app| app.files) else { return change };
    let texts = Texts::holding(files, short_name(namespace.old));
    for separator in ["\\", "\\\\"] {
        for found in texts.occurrences(&namespace.old.replace('\\', separator)) {
            let Some(file) = files.get(found.file) else { continue };
            let rest = found.after.split(|letter: char| !letter.is_alphanumeric() && !"_\\".contains(letter)).next();
            let class = format!("{}{}", namespace.old, rest.unwrap_or_default().replace(separator, "\\"));
            let moves = |app: &App<'_>| app.has_file(file) && app.class(&class).is_some_and(|class| class.is_own());
            if matches!(file.language(), Some(Language::Yaml | Language::Xml | Language::Twig))
                && found.after.starts_with(separator)
                && found.begins_class_name()
                && applications().any(moves)
            {
                change.edits.push(found.replaced_by(&namespace.new.replace('\\', separator)));
            }
        }
    }
    change
}

pub fn follow_method(models: &[&Model<'_>], member: &RenamedMember) -> Change {
    let (mut own, mut others) = (Vec::new(), Vec::new());
    let mut declarations = HashSet::new();
    for model in models {
        let declaring = member.declaring_classes(&model.app);
        let names: HashSet<&str> = declaring.iter().map(|class| class.name()).collect();
        let declared = declaring.iter().filter_map(|class| class.member(&member.old).map(MemberRef::place));
        declarations.extend(declared);
        for (method, reference) in method_references(model) {
            let is_own = reference.name.eq_ignore_ascii_case(&member.old)
                && matches!(model.find_method(&method), MethodLookup::Declared(found) if names.contains(found.class.name()));
            if is_own { &mut own } else { &mut others }.push(reference);
        }
    }
    // A link that an attribute on the method makes follows the declaration, which is PHP's to rewrite.
    own.retain(|reference| !FileRange::of_text(&reference.name).is_some_and(|name| declarations.contains(&name)));
    follow_references(models, &own, &others, &member.new)
}

fn method_references(model: &Model<'_>) -> Vec<(MethodRef, Reference)> {
    let mut found = Vec::new();
    for link in model.links_to(PHP_METHOD) {
        if let Target::Method(method @ MethodRef { method: Some(name), .. }) = &link.target {
            found.push((method.clone(), Reference::of_link(link, name)));
        }
    }
    for entry in model.handlers() {
        found.push((
            entry.method_ref(&entry.method),
            Reference::new(&entry.method, ReferenceRole::Certain, &entry.place),
        ));
    }
    found
}
