//! The members that make up a field: its property and its accessors.

use php::MemberRef;
use serde::Serialize;
use source::Refusable;
use syntax::php::short_name;

use crate::app::App;
use crate::conventions::shared::types::accessors_of;
use crate::conventions::shared::{DEFAULT_ENV, Model};

/// One that PHP's index is to rename.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct FieldMember {
    pub file: String,
    /// As in `Post/getTitle`.
    pub name_path: String,
    pub new: String,
}

/// `old` is `Class::field`, where the class can be without its namespace.
pub fn members_of(models: &[&Model<'_>], old: &str, new: &str) -> Refusable<Vec<FieldMember>> {
    let (class, field) = old
        .rsplit_once("::")
        .or(old.rsplit_once('/'))
        .ok_or_else(|| format!("`{old}` is no field; write it as `Post::title`"))?;
    let (class, field, new) =
        (class.trim_start_matches('\\'), field.trim_start_matches('$'), new.trim_start_matches('$'));
    if !new.starts_with(|first: char| first.is_ascii_alphabetic())
        || !new.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    {
        return Err(format!("`{new}` is not a valid name for `{old}`"));
    }
    if field == new {
        return Err(format!("`{old}` already has that name"));
    }
    let mut holders = Vec::new();
    for model in models.iter().filter(|model| model.app.env == DEFAULT_ENV) {
        let app = &model.app;
        let named = model.app.own_classes().filter(|found| found.name() == class || short_name(found.name()) == class);
        let properties: Vec<MemberRef<'_>> =
            named.filter_map(|found| app.member(found.name(), &format!("${field}"))).collect();
        holders.extend(
            properties.iter().map(|property| (property.class.name().to_owned(), with_accessors(app, *property, new))),
        );
    }
    holders.dedup_by(|later, earlier| later == earlier);
    match holders.len() {
        0 => Err(format!("the project has no class `{class}` with a property `${field}`")),
        1 => holders.remove(0).1,
        _ => {
            let names: Vec<String> = holders.iter().map(|(class, _)| format!("`{class}`")).collect();
            Err(format!("{} each have `${field}`; give the class's full name", names.join(" and ")))
        }
    }
}

fn with_accessors(app: &App<'_>, property: MemberRef<'_>, new: &str) -> Refusable<Vec<FieldMember>> {
    let (class, field) = (&property.class, &property.spelled()[1..]);
    if !class.is_own() {
        return Err(format!("`${field}` belongs to a dependency: `{}`", class.path()));
    }
    let renamed = |member: MemberRef<'_>, new: String| FieldMember {
        file: member.class.path().to_owned(),
        name_path: format!("{}/{}", short_name(member.class.name()), member.spelled()),
        new,
    };
    let accessors = app.accessors(class.name(), field);
    let is_own = |other: MemberRef<'_>| accessors.iter().any(|accessor| accessor.spelled() == other.spelled());
    // Twig and forms would take one for the other.
    if let Some(taken) = app.accessors(class.name(), new).iter().find(|other| !is_own(**other)) {
        return Err(format!("the name `{new}` is taken by `{}::{}`", taken.class.name(), taken.spelled()));
    }
    let mut members = vec![renamed(property, new.to_owned())];
    for (old_names, new_names) in accessors_of(field).into_iter().zip(accessors_of(new)) {
        let is_named =
            |accessor: &&MemberRef<'_>| old_names.iter().any(|name| name.eq_ignore_ascii_case(accessor.name()));
        let outdated =
            accessors.iter().filter(is_named).filter(|accessor| !new_names.iter().any(|name| name == accessor.name()));
        members.extend(outdated.map(|accessor| renamed(*accessor, new_names[0].clone())));
    }
    Ok(members)
}
