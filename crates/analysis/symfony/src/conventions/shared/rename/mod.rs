//! What a rename changes in an application's conventions. It writes no file.
//!
//! Each name that a model holds knows its bytes, so the edits come straight from the session's models. A search of the
//! text adds only what no model reads, and what is uncertain.

mod names;
mod references;
mod signatures;
mod symbols;
mod text;
mod writer;

pub use names::{LINKING_LANGUAGES, Renamer, Renaming, definitions, edited};
use php::ClassRef;
pub use references::{Reference, ReferenceRole, Respelled, respell};
pub use signatures::{Changed, ChangedSignature, NewParameter, Signatures, rewritten, with_argument};
use source::{Change, Edit, FileRange, Files, Likelihood, Refusable, Uncertain};
pub use symbols::{MovedNamespace, RenamedClass, RenamedMember, derived, follow_references};
use syntax::Language;
pub use text::{Occurrence, Texts};
pub(crate) use writer::Writer;

use crate::conventions;
use crate::conventions::fields::{FieldMember, members_of};
use crate::conventions::shared::{Convention, Models};

/// Renames a name that a convention defines. `within` tells it from its namesakes, as a translation's domain does.
pub fn name(kept: &mut Models<'_>, kind: &str, old: &str, new: &str, within: Option<&str>) -> Refusable<Change> {
    let renamers: Vec<Renamer> = conventions::all().flat_map(|convention| convention.renamers()).collect();
    let Some(&Renamer { kind, rename }) = renamers.iter().find(|renamer| renamer.kind.0 == kind) else {
        let kinds: Vec<&str> = renamers.iter().map(|renamer| renamer.kind.0).collect();
        return Err(format!("`{kind}` is no kind that can be renamed; choose from field, {}", kinds.join(", ")));
    };
    if old == new {
        return Err(format!("`{old}` already has that name"));
    }
    let files = kept.files;
    let renaming = Renaming { files, models: &kept.all(), kind, old, new, within };
    rename(&renaming).map(Change::normalised)
}

/// Gives what must change with a class, beside PHP's own references.
pub fn class(kept: &mut Models<'_>, class: &RenamedClass) -> Refusable<Change> {
    let models = kept.all();
    of_all(|convention| convention.follow_class(&models, class))
}

/// Gives what must change with these members, beside the references in their own language.
pub fn members(kept: &mut Models<'_>, members: &[RenamedMember]) -> Refusable<Change> {
    let models = kept.all();
    let mut change = of_all(|convention| convention.follow_members(&models, members))?;
    let promoting: Vec<_> =
        members.iter().flat_map(|member| ChangedSignature::of_promoted(kept.files, member)).collect();
    if !promoting.is_empty() {
        change.merge(signatures(kept, &promoting)?);
    }
    Ok(change.normalised())
}

/// Gives what must change where Symfony passes arguments to these methods.
pub fn signatures(kept: &mut Models<'_>, changed: &[ChangedSignature]) -> Refusable<Change> {
    let signatures = Signatures::of(kept.files, changed);
    let models = kept.all();
    of_all(|convention| Ok(convention.follow_signatures(&models, &signatures)))
}

/// Gives the class that must be renamed together with this one, and its new name.
pub fn companion<'a>(kept: &mut Models<'a>, class: ClassRef<'a>, new: &str) -> Option<(ClassRef<'a>, String)> {
    let models = kept.all().into_iter().filter(|model| model.app.has_file(class.file()));
    models.take(1).find_map(|model| conventions::all().find_map(|convention| convention.companion(model, class, new)))
}

/// Gives what must change with a namespace, outside PHP.
pub fn namespace(kept: &mut Models<'_>, namespace: &MovedNamespace<'_>) -> Refusable<Change> {
    let models = kept.all();
    of_all(|convention| Ok(convention.follow_namespace(&models, namespace)))
}

/// Gives a field's property and accessors. `old` is as in `Post::title`.
pub fn field_members(kept: &mut Models<'_>, old: &str, new: &str) -> Refusable<Vec<FieldMember>> {
    members_of(&kept.all(), old, new)
}

fn of_all(follow: impl Fn(&dyn Convention) -> Refusable<Change>) -> Refusable<Change> {
    let mut change = Change::default();
    for convention in conventions::all() {
        change.merge(follow(convention)?);
    }
    Ok(change.normalised())
}

/// Says that a place can behave otherwise although every link is mended.
pub fn caution(place: &FileRange, reason: &str) -> Uncertain {
    Uncertain { likelihood: Likelihood::Convention, range: place.clone(), reason: reason.to_owned(), replacement: None }
}

/// Says that a reference is certain, and that no edit mends it.
pub fn left(place: &FileRange, why: &str) -> Uncertain {
    caution(place, &format!("by convention: {why}"))
}

/// Offers an edit of a place that spells the name, and may mean something else.
pub fn offered(files: &Files, Edit { range, text }: Edit) -> Uncertain {
    let template = files.get(&range.file).filter(|file| file.language() == Some(Language::Twig));
    let is_attribute = template.is_some_and(|file| file.text()[..range.start as usize].ends_with('.'));
    let (likelihood, reason) = if is_attribute {
        (Likelihood::Template, "a template may use it")
    } else {
        (Likelihood::String, "a string may name it")
    };
    Uncertain { likelihood, range, reason: reason.to_owned(), replacement: Some(text) }
}
