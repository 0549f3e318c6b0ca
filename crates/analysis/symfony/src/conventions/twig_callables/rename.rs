//! Renames one of Twig's functions, filters and tests.

use source::{Change, Refusable};

use super::CallableKind;
use super::provided::is_built_in;
use crate::app::{MethodLookup, MethodRef};
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Changed, Reference, ReferenceRole, Renaming, Signatures, left, rewritten};
use crate::conventions::shared::types::separated;
use syntax::CallKind;

#[rustfmt::skip]
const TWIG_WORDS: &[&str] = &[
    "FALSE", "NONE", "NULL", "TRUE", "and", "false", "in", "is", "matches", "none", "not", "null", "or", "true", "xor",
];

pub fn rename_callable(renaming: &Renaming<'_, '_>, kind: CallableKind) -> Refusable<Change> {
    let Renaming { models, old, new, .. } = *renaming;
    renaming.refuse_invalid("_")?;
    if old.contains([' ', '*']) {
        return Err(format!("the uses of `{old}`, a name with a space or a `*`, cannot be rewritten"));
    }
    if TWIG_WORDS.contains(&new) {
        return Err(format!("`{new}` is a word of Twig's own"));
    }
    let callables = models.iter().flat_map(|model| &model.callables).filter(|callable| callable.kind == kind);
    let defined = callables.map(|callable| Reference::new(&callable.name, ReferenceRole::Definition, &callable.place));
    let references: Vec<Reference> = defined.chain(renaming.uses()).collect();
    // Twig has names of its own, which are known here only by their uses.
    if let Some(taken) = references.iter().find(|reference| reference.name == new) {
        return Err(renaming.taken_at(&taken.place));
    }
    if is_built_in(kind, new) || models.iter().any(|model| model.provided_callables().has(kind, new)) {
        return Err(renaming.taken_by_package());
    }
    renaming.refuse_unless_own(&references)?;
    renaming.rewrite(references)
}

/// Twig passes a named argument to the parameter that has that name in snake case.
pub fn follow_named_arguments(model: &Model<'_>, signatures: &Signatures<'_>, change: &mut Change) {
    for callable in &model.callables {
        let found = callable.method.as_ref().map(|method| model.find_method(&MethodRef::parse(method)));
        let Some(MethodLookup::Declared(method)) = found else { continue };
        let kind = match callable.kind {
            CallableKind::Filter => CallKind::Filter,
            CallableKind::Function => CallKind::Function,
            CallableKind::Test => CallKind::Test,
        };
        for (parameter, new) in signatures.get(method).into_iter().flat_map(Changed::renamed) {
            let is_its = |key: &str| separated(key, '_') == separated(&parameter.name, '_');
            for site in model.twig_calls(kind).filter(|site| super::matches_name(&callable.name, site.name())) {
                let keys = site.call.arguments.items().iter().filter_map(|item| item.spelled_name());
                for key in keys.filter(|key| is_its(key)) {
                    match rewritten(model.app.files, key, &separated(new, '_')) {
                        Some(edit) => change.edits.push(edit),
                        None => change.uncertain.push(left(&site.file.place(site.call.span), "it names the parameter")),
                    }
                }
            }
        }
    }
}
