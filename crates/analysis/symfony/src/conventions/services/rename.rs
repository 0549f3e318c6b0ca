//! Renames a service.

use source::{Change, FileRange, Refusable, Uncertain};

use super::SERVICE;
use crate::app::{PHP_METHOD, Target};
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Reference, ReferenceRole, Renaming, Texts, caution, definitions};

/// Symfony finds these by their tag alone, and makes no key of the id.
const TAGS_WITHOUT_KEYS: [&str; 5] = ["console.", "controller.", "kernel.", "messenger.", "twig."];

pub fn rename_service(renaming: &Renaming<'_, '_>) -> Refusable<Change> {
    let Renaming { files, models, old, new, .. } = *renaming;
    if old.contains('\\') {
        return Err(format!("the id `{old}` is a class's name; rename the class"));
    }
    renaming.refuse_invalid("_.-")?;
    let references = service_references(models);
    renaming.refuse_unless_own(&references)?;
    if models.iter().any(|model| model.services.find(&model.app, new).is_some()) {
        return Err(renaming.taken_by_package());
    }
    let for_packages = of_packages(renaming, &references);
    let mut change = renaming.rewrite(references)?;
    for found in Texts::holding(files, old).occurrences(old).iter().filter(|found| found.begins_inner_id()) {
        change.edits.push(found.replaced_by(new));
    }
    change.uncertain.extend(for_packages);
    change.uncertain.extend(models.iter().filter_map(|model| of_tags(model, old)));
    Ok(change)
}

/// Gives every definition and use of an id.
pub fn service_references(models: &[&Model<'_>]) -> Vec<Reference> {
    let mut references = Vec::new();
    for model in models {
        let services = model.services.all(&model.app).into_iter();
        references
            .extend(services.map(|service| Reference::new(&service.id, ReferenceRole::Definition, &service.place)));
        references.extend(keys_in(model, "services"));
        for link in model.links_to(SERVICE).chain(model.links_to(PHP_METHOD)) {
            let id = if let Target::Method(method) = &link.target {
                Some(method.owner.name())
            } else {
                link.target.spelled()
            };
            references.extend(id.map(|id| Reference::of_link(link, id)));
        }
    }
    references
}

/// Gives each definition in a block of the configuration, with those that a later one replaces.
pub fn keys_in(model: &Model<'_>, block: &str) -> Vec<Reference> {
    let mut keys = Vec::new();
    for section in &model.app.sections {
        for item in section.content.get(block).items() {
            let place = FileRange::at(&section.file, item.span());
            keys.extend(item.spelled_name().map(|name| Reference::new(name, ReferenceRole::Definition, &place)));
        }
    }
    keys
}

/// Defining `router.request_context.host` is how an application tells Symfony something. Its own names begin with `app`.
pub fn of_packages(renaming: &Renaming<'_, '_>, references: &[Reference]) -> Vec<Uncertain> {
    let is_foreign = |name: &&str| !name.starts_with("app.") && !name.starts_with("app_");
    let Some(name) = [renaming.old, renaming.new].into_iter().find(is_foreign) else { return Vec::new() };
    let reason = format!("this is renamed, but a package may have a use of its own for `{name}`");
    definitions(references, renaming.old).map(|place| caution(place, &reason)).collect()
}

fn of_tags(model: &Model<'_>, id: &str) -> Option<Uncertain> {
    let service = model.services.find(&model.app, id)?;
    let may_have_keys = |name: &str| !TAGS_WITHOUT_KEYS.iter().any(|prefix| name.starts_with(prefix));
    let tag = service.tags().into_iter().find(|tag| may_have_keys(&tag.name))?;
    Some(caution(&service.place, &format!("its id can be its key among the services tagged `{}`", tag.name)))
}
