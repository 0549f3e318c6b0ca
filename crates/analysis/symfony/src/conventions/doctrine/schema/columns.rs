//! The columns that are named after a property.

use php::{ClassRef, MemberRef};
use source::{Change, Refusable};
use syntax::Language;
use syntax::php::Attribute;

use super::{derived_name, orm};
use crate::app::{App, ORM_NAMESPACE};
use crate::conventions::shared::rename::{RenamedMember, Writer};
use crate::conventions::shared::types::{Mapping, MappingKind, Mappings};

pub fn keep_columns(
    app: &App<'_>,
    mappings: &Mappings,
    class: ClassRef<'_>,
    member: &RenamedMember,
    change: &mut Change,
) -> Refusable<()> {
    let Some(property) = class.member(&member.old) else { return Ok(()) };
    if property
        .get()
        .declaration
        .annotations
        .iter()
        .any(|class| class.starts_with(ORM_NAMESPACE) || class.contains("\\ORM\\"))
    {
        return Err(format!(
            "`{}` is mapped in a docblock, where its column cannot be kept; map it with attributes first",
            member.old
        ));
    }
    let shares_attribute = |other: MemberRef<'_>| {
        let span_of_mapping = |member: MemberRef<'_>| {
            member
                .attributes()
                .iter()
                .find(|attribute| attribute.class.starts_with(ORM_NAMESPACE))
                .map(|attribute| attribute.arguments.span)
        };
        other.spelled() != property.spelled()
            && span_of_mapping(other).is_some()
            && span_of_mapping(other) == span_of_mapping(property)
    };
    if let Some(other) = class.methods_and_properties().find(|other| shares_attribute(*other)) {
        return Err(format!(
            "`{}` shares its mapping with `{}`; declare each by itself first",
            member.old,
            other.spelled()
        ));
    }
    // In XML, a class below can map what it inherits.
    let of_it =
        mappings.fields.iter().filter(|((owner, name), _)| *name == member.old && app.inherits(owner, class.name()));
    for (_, mapping) in of_it.filter(|(_, mapping)| !mapping.is_inverse) {
        keep_column(app, mapping, property.attributes(), &member.old[1..], change)?;
    }
    Ok(())
}

fn keep_column(
    app: &App<'_>,
    mapping: &Mapping,
    attributes: &[Attribute],
    field: &str,
    change: &mut Change,
) -> Refusable<()> {
    let is_xml = Language::of(&mapping.file) == Some(Language::Xml);
    let settings = &mapping.settings;
    let join_column = if is_xml {
        Some(settings.get("join-column").or(settings.get("join-columns").get("join-column")))
            .filter(|column| !column.is_null())
    } else {
        orm(attributes, "JoinColumn")
    };
    // What is to get a name, under which key, and what follows the field's in it.
    let (holder, key, ending) = match mapping.kind {
        MappingKind::Column if is_xml => (Some(settings), "column", ""),
        MappingKind::Column => (Some(settings), "name", ""),
        MappingKind::Embedded => (Some(settings), if is_xml { "column-prefix" } else { "columnPrefix" }, "_"),
        MappingKind::ManyToOne | MappingKind::OneToOne => (join_column, "name", "_id"),
        // A join table and its columns are named after the classes.
        MappingKind::OneToMany | MappingKind::ManyToMany => return Ok(()),
    };
    let position = usize::from(mapping.kind == MappingKind::Embedded);
    let has_no_prefix = settings.get("use-column-prefix").text() == Some("false");
    if has_no_prefix || holder.is_some_and(|holder| !holder.argument(position, key).is_null()) {
        return Ok(());
    }
    // A null in its place, after which the name cannot be given again.
    if !is_xml
        && holder.is_some_and(|holder| holder.items().iter().filter(|item| item.key.is_none()).count() > position)
    {
        return Err(format!(
            "the mapping of `${field}` gives null for its name in the database; write that name there first"
        ));
    }
    let name = derived_name(app, field, "the column")? + ending;
    let mut writer = Writer::open(app, &mapping.file, change)?;
    match holder {
        Some(holder) => writer.add_setting(holder, key, &name)?,
        None if is_xml => {
            writer.add_element(settings, &format!("<join-column name=\"{name}\" referenced-column-name=\"id\"/>"))?
        }
        None => writer.add_attribute(settings, "JoinColumn", &format!("name: '{name}'"))?,
    }
    change.notes.push(format!("The database keeps the name `{name}`, which the mapping now gives."));
    Ok(())
}
