//! Renames one of Twig's functions, filters and tests.

use source::{Change, Refusable};

use super::CallableKind;
use super::provided::is_built_in;
use crate::conventions::shared::rename::{Reference, ReferenceRole, Renaming};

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
