//! The tables, join tables and mapping files that are named after a class.

use php::ClassRef;
use source::{Change, Edit, FileRange, Refusable, Uncertain};
use syntax::php::short_name;
use syntax::value::Node;

use super::{derived_name, orm};
use crate::app::{App, ORM_NAMESPACE};
use crate::conventions::shared::rename::{Writer, caution};
use crate::conventions::shared::types::{Mapping, MappingKind, Mappings, Sources};

fn is_named(settings: &Node) -> bool {
    !settings.argument(0, "name").is_null()
}

/// For an entity whose short name changes.
pub fn keep_tables(app: &App<'_>, class: ClassRef<'_>, new: &str, change: &mut Change) -> Refusable<()> {
    let mappings = Mappings::load(&Sources::of(app));
    let in_xml = mappings.in_xml.get(class.name());
    let entity = orm(class.attributes(), "Entity");
    if let Some((file, element)) = in_xml {
        follow_mapping_file(file, element, class.name(), new, change);
    }
    if in_xml.is_some() || class.attributes().iter().any(|attribute| attribute.class.starts_with(ORM_NAMESPACE)) {
        change.uncertain.extend(of_mapped_namespaces(app, class.name(), new));
    }
    if short_name(class.name()) == short_name(new) {
        return Ok(());
    }
    let lineage = app.lineage(class.name());
    let inheritance = lineage.classes.iter().find_map(|root| Some((root, orm(root.attributes(), "InheritanceType")?)));
    if let Some((root, settings)) = inheritance.filter(|(root, _)| orm(root.attributes(), "DiscriminatorMap").is_none())
    {
        let reason = "with no `DiscriminatorMap`, the rows of this hierarchy hold the names of their classes";
        change.uncertain.push(caution(&FileRange::at(root.path(), settings.span), reason));
    }
    let shares_table = inheritance.is_some_and(|(root, settings)| {
        root.name() != class.name() && settings.argument(0, "value").text() == Some("SINGLE_TABLE")
    });
    let table = orm(class.attributes(), "Table");
    let is_derived = match (in_xml, entity) {
        (Some((file, element)), _) => element.get("table").is_null() && is_entity_element(app, file, element),
        (None, Some(_)) => !shares_table && !table.is_some_and(is_named),
        (None, None) => false,
    };
    if is_derived {
        let name = derived_name(app, short_name(class.name()), "the table")?;
        match (in_xml, table, entity) {
            (Some((file, element)), ..) => Writer::open(app, file, change)?.add_setting(element, "table", &name)?,
            (_, Some(table), _) => Writer::open(app, class.path(), change)?.add_setting(table, "name", &name)?,
            (_, _, Some(entity)) => {
                Writer::open(app, class.path(), change)?.add_attribute(entity, "Table", &format!("name: '{name}'"))?
            }
            _ => {}
        }
        change.notes.push(format!("The table keeps the name `{name}`, which the mapping now gives."));
    }
    for ((owner, field), mapping) in &mappings.fields {
        let joins_it = app.inherits(class.name(), owner) || mapping.target.as_deref() == Some(class.name());
        if mapping.kind == MappingKind::ManyToMany && !mapping.is_inverse && joins_it {
            keep_join_table(app, owner, field, mapping, change)?;
        }
    }
    Ok(())
}

/// Doctrine knows only the classes below a configured prefix.
fn of_mapped_namespaces(app: &App<'_>, old: &str, new: &str) -> Option<Uncertain> {
    let mut prefixes = Vec::new();
    for section in &app.sections {
        let orm = section.content.get("doctrine").get("orm");
        for manager in [orm].into_iter().chain(orm.get("entity_managers").entries().map(|(_, manager)| manager)) {
            prefixes
                .extend(manager.get("mappings").entries().map(|(_, mapping)| (&section.file, mapping.get("prefix"))));
        }
    }
    let covering =
        |class: &str| prefixes.iter().find(|(_, prefix)| prefix.text().is_some_and(|prefix| class.starts_with(prefix)));
    let (file, prefix) = covering(old).filter(|_| covering(new).is_none())?;
    Some(caution(&FileRange::at(file, prefix.span), "the class leaves the namespace that Doctrine maps"))
}

fn is_entity_element(app: &App<'_>, file: &str, element: &Node) -> bool {
    app.files
        .get(file)
        .is_some_and(|file| file.facts().document.entries().any(|(tag, other)| tag == "entity" && other == element))
}

/// Doctrine finds the file by the class's name.
fn follow_mapping_file(file: &str, element: &Node, old: &str, new: &str, change: &mut Change) {
    let has_same_namespace = old.strip_suffix(short_name(old)) == new.strip_suffix(short_name(new));
    let (stem, ending) = file.split_at(file.len() - ".orm.xml".len());
    match stem.strip_suffix(short_name(old)).filter(|_| has_same_namespace) {
        Some(start) => _ = change.moves.insert(file.to_owned(), format!("{start}{}{ending}", short_name(new))),
        None => change
            .uncertain
            .push(caution(&FileRange::at(file, element.span), "Doctrine finds this file by the class's name")),
    }
}

fn keep_join_table(app: &App<'_>, owner: &str, field: &str, mapping: &Mapping, change: &mut Change) -> Refusable<()> {
    let place = FileRange::at(&mapping.file, mapping.settings.span);
    let class = app.class(owner);
    let attributes =
        class.as_ref().and_then(|class| class.member(field)).map_or(&[][..], |property| property.attributes());
    let table = orm(attributes, "JoinTable");
    let in_xml = mapping.settings.get("join-table");
    let names_columns = !in_xml.get("inverse-join-columns").is_null()
        || table.is_some_and(|table| !table.get("inverseJoinColumns").is_null());
    let is_entity = class.as_ref().is_some_and(|class| orm(class.attributes(), "Entity").is_some());
    let Some(target) =
        mapping.target.as_deref().filter(|_| is_entity && !names_columns && mapping.file.ends_with(".php"))
    else {
        if !names_columns && !orm(attributes, "InverseJoinColumn").is_some_and(is_named) {
            change.uncertain.push(caution(&place, "the join table and its columns may be named after the class"));
        }
        return Ok(());
    };
    let stem = |class: &str| derived_name(app, short_name(class), "the join table").map(|name| name.to_lowercase());
    let endings = if owner == target { ["source", "target"] } else { ["id", "id"] };
    // A column that is given without a name is named after the column that it refers to.
    let ending = |attribute, default| {
        orm(attributes, attribute)
            .map_or(default, |column| column.argument(1, "referencedColumnName").text().unwrap_or("id"))
    };
    let endings = [ending("JoinColumn", endings[0]), ending("InverseJoinColumn", endings[1])];
    let parts = [
        ("JoinTable", stem(owner).and_then(|start| Ok(format!("{start}_{}", stem(target)?))), ""),
        // Doctrine gives the columns that it makes up this rule.
        ("JoinColumn", stem(owner).map(|start| format!("{start}_{}", endings[0])), ", onDelete: 'CASCADE'"),
        ("InverseJoinColumn", stem(target).map(|start| format!("{start}_{}", endings[1])), ", onDelete: 'CASCADE'"),
    ];
    let mut writer = Writer::open(app, &mapping.file, change)?;
    let mut added = Vec::new();
    for (attribute, name, rule) in parts {
        match orm(attributes, attribute) {
            Some(settings) if is_named(settings) => {}
            Some(settings) => writer.add_setting(settings, "name", &name?)?,
            None => added.push((attribute, format!("name: '{}'{rule}", name?))),
        }
    }
    let edits_before = writer.change.edits.len();
    for (attribute, arguments) in added {
        writer.add_attribute(&mapping.settings, attribute, &arguments)?;
    }
    // They are all at one offset, and so must be one edit.
    let joined = change
        .edits
        .split_off(edits_before)
        .into_iter()
        .reduce(|first, next| Edit { text: first.text + &next.text, ..first });
    change.edits.extend(joined);
    Ok(())
}
