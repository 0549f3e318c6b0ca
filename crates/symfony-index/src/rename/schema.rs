//! Keeps the names of columns and tables that Doctrine derives from a property or a class, by writing them down.

use super::attributes::{closing_parenthesis, further_argument};
use super::members::RenamedMember;
use super::{Caution, Edit, Plan, Refusable};
use crate::model::fields::{Mapping, MappingKind, Mappings, ORM_NAMESPACE, snake_case};
use crate::model::{App, Hierarchy, Place, short_name};
use crate::parse::{Attribute, BYTE_ORDER_MARK, Class, Language};
use crate::value::Node;

/// What Doctrine's naming strategy makes of a property's or a class's name.
fn derived_name(app: &App<'_>, name: &str, what: &str) -> Refusable<String> {
    let of_managers = app
        .settings("doctrine", "orm")
        .flat_map(|orm| [orm].into_iter().chain(orm.get("entity_managers").entries().map(|(_, manager)| manager)));
    let mut strategies: Vec<&str> = of_managers.filter_map(|manager| manager.get("naming_strategy").text()).collect();
    strategies.dedup();
    let is_set_by_code =
        || app.own_files.iter().any(|file| !app.is_in_tests(&file.path) && file.contains("NamingStrategy"));
    let follows_digit = name.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_uppercase());
    match strategies[..] {
        ["doctrine.orm.naming_strategy.underscore_number_aware"] => Ok(snake_case(name)),
        // Whether this one parts words after a digit depends on Doctrine's version.
        ["doctrine.orm.naming_strategy.underscore"] if !follows_digit => Ok(snake_case(name)),
        ["doctrine.orm.naming_strategy.default"] => Ok(name.to_owned()),
        [] if !is_set_by_code() => Ok(name.to_owned()),
        _ => Err(format!(
            "the naming strategy does not tell what {what} of `{name}` is called; name it in the mapping first"
        )),
    }
}

/// The edits of one file's mappings.
struct Writer<'p> {
    file: String,
    text: String,
    plan: &'p mut Plan,
}

impl<'p> Writer<'p> {
    fn open(app: &App<'_>, file: &str, plan: &'p mut Plan) -> Refusable<Self> {
        let text = app.files.get(file).and_then(|file| file.text());
        let text =
            text.ok_or_else(|| format!("`{file}` is not UTF-8, so its mapping cannot be completed; convert it first"))?;
        Ok(Self { file: file.to_owned(), text, plan })
    }

    /// Where the name of an attribute or an element ends.
    fn name_end(&self, settings: &Node) -> usize {
        settings.offset.unwrap_or_default() as usize + self.text.len()
            - self.text.trim_start_matches(BYTE_ORDER_MARK).len()
    }

    fn insert(&mut self, start: usize, new: String) {
        self.plan.edits.push(Edit { file: self.file.clone(), start, old: String::new(), new });
    }

    fn cannot(&self, settings: &Node) -> String {
        format!(
            "the mapping at `{}:{}` cannot be given the name that it has in the database; add that first",
            self.file, settings.line
        )
    }

    /// To an attribute or an element.
    fn add_setting(&mut self, settings: &Node, key: &str, value: &str) -> Refusable<()> {
        let name_end = self.name_end(settings);
        if Language::of(&self.file) == Some(Language::Xml) {
            // After the first attribute, which has the field's own name.
            let mut quotes = self.text[name_end..].match_indices(['"', '\'', '>']);
            let after_first =
                quotes.next().filter(|(_, sign)| *sign != ">").and(quotes.next()).map_or(0, |(offset, _)| offset + 1);
            self.insert(name_end + after_first, format!(" {key}=\"{value}\""));
        } else if settings.entries().any(|(given, _)| given == key) {
            return Err(self.cannot(settings));
        } else if self.text[name_end..].trim_start().starts_with('(') {
            let opening = self.text.len() - self.text[name_end..].trim_start().len();
            let (start, new) = further_argument(&self.text, opening, &format!("{key}: '{value}'"))
                .ok_or_else(|| self.cannot(settings))?;
            self.insert(start, new);
        } else {
            self.insert(name_end, format!("({key}: '{value}')"));
        }
        Ok(())
    }

    /// After another of Doctrine's attributes, and written as that is.
    fn add_attribute(&mut self, after: &Node, name: &str, arguments: &str) -> Refusable<()> {
        let name_end = self.name_end(after);
        let before = &self.text[..name_end];
        let written =
            &before[before.trim_end_matches(|letter: char| letter.is_alphanumeric() || "_\\".contains(letter)).len()..];
        let namespace = written.rfind('\\').map_or(format!("\\{ORM_NAMESPACE}"), |last| written[..=last].to_owned());
        let rest = &self.text[name_end..];
        let length = if rest.trim_start().starts_with('(') {
            closing_parenthesis(rest).ok_or_else(|| self.cannot(after))? + 1
        } else {
            0
        };
        let line = before.rsplit('\n').next().unwrap_or_default();
        let stands_alone = line.trim_start().starts_with("#[")
            && rest[length..].lines().next().is_some_and(|end| end.trim_end() == "]");
        let attribute = format!("{namespace}{name}({arguments})");
        if stands_alone {
            let indentation = &line[..line.len() - line.trim_start().len()];
            self.insert(name_end + length + "]".len(), format!("\n{indentation}#[{attribute}]"));
        } else {
            self.insert(name_end + length, format!(", {attribute}"));
        }
        Ok(())
    }

    /// As the first child of an element that has no other.
    fn add_element(&mut self, parent: &Node, element: &str) -> Refusable<()> {
        let name_end = self.name_end(parent);
        let tag = self.text[..name_end].rsplit('<').next().unwrap_or_default().to_owned();
        let end = name_end + self.text[name_end..].find('>').ok_or_else(|| self.cannot(parent))?;
        match self.text[..end].strip_suffix('/') {
            Some(before) => {
                let start = before.trim_end().len();
                let old = self.text[start..=end].to_owned();
                self.plan.edits.push(Edit { file: self.file.clone(), start, old, new: format!(">{element}</{tag}>") });
            }
            // It comes after `cascade`.
            None => {
                let closing = self.text[end..].find(&format!("</{tag}")).ok_or_else(|| self.cannot(parent))?;
                let start = self.text[..end + closing].trim_end().len();
                self.insert(start, element.to_owned());
            }
        }
        Ok(())
    }
}

fn orm<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Node> {
    attributes.iter().find(|attribute| attribute.is_orm(name)).map(|attribute| &attribute.arguments)
}

fn is_named(settings: &Node) -> bool {
    !settings.argument(0, "name").is_null()
}

pub fn keep_columns(
    classes: &Hierarchy<'_>,
    mappings: &Mappings,
    class: &Class,
    member: &RenamedMember,
    plan: &mut Plan,
) -> Refusable<()> {
    let app = classes.app;
    let Some(property) = class.member(&member.old) else { return Ok(()) };
    if property.is_annotated {
        return Err(format!(
            "`{}` is mapped in a docblock, where its column cannot be kept; map it with attributes first",
            member.old
        ));
    }
    // In XML, a class below can map what it inherits.
    let of_it =
        mappings.fields.iter().filter(|((owner, name), _)| *name == member.old && classes.inherits(owner, &class.name));
    for (_, mapping) in of_it.filter(|(_, mapping)| !mapping.is_inverse) {
        keep_column(app, mapping, &property.attributes, &member.old[1..], plan)?;
    }
    Ok(())
}

fn keep_column(
    app: &App<'_>,
    mapping: &Mapping,
    attributes: &[Attribute],
    field: &str,
    plan: &mut Plan,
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
    let name = derived_name(app, field, "the column")? + ending;
    let mut writer = Writer::open(app, &mapping.file, plan)?;
    match holder {
        Some(holder) => writer.add_setting(holder, key, &name)?,
        None if is_xml => {
            writer.add_element(settings, &format!("<join-column name=\"{name}\" referenced-column-name=\"id\"/>"))?
        }
        None => writer.add_attribute(settings, "JoinColumn", &format!("name: '{name}'"))?,
    }
    plan.notes.push(format!("The database keeps the name `{name}`, which the mapping now gives."));
    Ok(())
}

/// For an entity whose short name changes.
pub fn keep_tables(classes: &Hierarchy<'_>, class: &Class, new: &str, plan: &mut Plan) -> Refusable<()> {
    let app = classes.app;
    let mappings = Mappings::load(classes);
    let in_xml = mappings.in_xml.get(&class.name);
    let entity = orm(&class.attributes, "Entity");
    if let Some((file, element)) = in_xml {
        follow_mapping_file(file, element, &class.name, new, plan);
    }
    if short_name(&class.name) == short_name(new) {
        return Ok(());
    }
    let lineage = classes.lineage(&class.name);
    let inheritance = lineage.found.iter().find_map(|root| Some((root, orm(&root.attributes, "InheritanceType")?)));
    if let Some((root, settings)) = inheritance.filter(|(root, _)| orm(&root.attributes, "DiscriminatorMap").is_none())
    {
        let reason = "with no `DiscriminatorMap`, the rows of this hierarchy hold the names of their classes";
        plan.cautions.push(Caution::at(&Place::new(&root.file, settings.line), reason));
    }
    let shares_table = inheritance.is_some_and(|(root, settings)| {
        root.name != class.name && settings.argument(0, "value").text() == Some("SINGLE_TABLE")
    });
    let table = orm(&class.attributes, "Table");
    let is_derived = match (in_xml, entity) {
        (Some((file, element)), _) => element.get("table").is_null() && is_entity_element(app, file, element),
        (None, Some(_)) => !shares_table && !table.is_some_and(is_named),
        (None, None) => false,
    };
    if is_derived {
        let name = derived_name(app, short_name(&class.name), "the table")?;
        match (in_xml, table, entity) {
            (Some((file, element)), ..) => Writer::open(app, file, plan)?.add_setting(element, "table", &name)?,
            (_, Some(table), _) => Writer::open(app, &class.file, plan)?.add_setting(table, "name", &name)?,
            (_, _, Some(entity)) => {
                Writer::open(app, &class.file, plan)?.add_attribute(entity, "Table", &format!("name: '{name}'"))?
            }
            _ => {}
        }
        plan.notes.push(format!("The table keeps the name `{name}`, which the mapping now gives."));
    }
    for ((owner, field), mapping) in &mappings.fields {
        let joins_it = *owner == class.name || mapping.target.as_ref() == Some(&class.name);
        if mapping.kind == MappingKind::ManyToMany && !mapping.is_inverse && joins_it {
            keep_join_table(app, owner, field, mapping, plan)?;
        }
    }
    Ok(())
}

fn is_entity_element(app: &App<'_>, file: &str, element: &Node) -> bool {
    app.files
        .get(file)
        .is_some_and(|file| file.facts().document.entries().any(|(tag, other)| tag == "entity" && other == element))
}

/// Doctrine finds the file by the class's name.
fn follow_mapping_file(file: &str, element: &Node, old: &str, new: &str, plan: &mut Plan) {
    let has_same_namespace = old.strip_suffix(short_name(old)) == new.strip_suffix(short_name(new));
    let (stem, ending) = file.split_at(file.len() - ".orm.xml".len());
    match stem.strip_suffix(short_name(old)).filter(|_| has_same_namespace) {
        Some(start) => plan.moves.push((file.to_owned(), format!("{start}{}{ending}", short_name(new)))),
        None => plan
            .cautions
            .push(Caution::at(&Place::new(file, element.line), "Doctrine finds this file by the class's name")),
    }
}

fn keep_join_table(app: &App<'_>, owner: &str, field: &str, mapping: &Mapping, plan: &mut Plan) -> Refusable<()> {
    let place = Place::new(&mapping.file, mapping.settings.line);
    let class = app.class(owner);
    let attributes =
        class.as_ref().and_then(|class| class.member(field)).map_or(&[][..], |property| &property.attributes);
    let table = orm(attributes, "JoinTable");
    let in_xml = mapping.settings.get("join-table");
    let names_columns = !in_xml.get("inverse-join-columns").is_null()
        || table.is_some_and(|table| !table.get("inverseJoinColumns").is_null());
    let is_entity = class.as_ref().is_some_and(|class| orm(&class.attributes, "Entity").is_some());
    let Some(target) =
        mapping.target.as_deref().filter(|_| is_entity && !names_columns && mapping.file.ends_with(".php"))
    else {
        if !names_columns && !orm(attributes, "InverseJoinColumn").is_some_and(is_named) {
            plan.cautions.push(Caution::at(&place, "the join table and its columns may be named after the class"));
        }
        return Ok(());
    };
    let stem = |class: &str| derived_name(app, short_name(class), "the join table").map(|name| name.to_lowercase());
    let endings = if owner == target { ["source", "target"] } else { ["id", "id"] };
    let parts = [
        ("JoinTable", stem(owner).and_then(|start| Ok(format!("{start}_{}", stem(target)?))), ""),
        // Doctrine gives the columns that it makes up this rule.
        ("JoinColumn", stem(owner).map(|start| format!("{start}_{}", endings[0])), ", onDelete: 'CASCADE'"),
        ("InverseJoinColumn", stem(target).map(|start| format!("{start}_{}", endings[1])), ", onDelete: 'CASCADE'"),
    ];
    let mut writer = Writer::open(app, &mapping.file, plan)?;
    let mut added = Vec::new();
    for (attribute, name, rule) in parts {
        match orm(attributes, attribute) {
            Some(settings) if is_named(settings) => {}
            Some(settings) => writer.add_setting(settings, "name", &name?)?,
            None => added.push((attribute, format!("name: '{}'{rule}", name?))),
        }
    }
    let edits_before = writer.plan.edits.len();
    for (attribute, arguments) in added {
        writer.add_attribute(&mapping.settings, attribute, &arguments)?;
    }
    // They are all at one offset, and so must be one edit.
    let joined = plan
        .edits
        .split_off(edits_before)
        .into_iter()
        .reduce(|first, next| Edit { new: first.new + &next.new, ..first });
    plan.edits.extend(joined);
    Ok(())
}
