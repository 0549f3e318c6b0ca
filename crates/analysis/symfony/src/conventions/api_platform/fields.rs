//! The fields that links, filters, orders and security expressions name.

use php::{ClassRef, MemberRef, Type};
use syntax::php::{Attribute, short_name};
use syntax::value::{Derivation, Node};

use super::resource::{self, NAMESPACE, Resource};
use super::routes;
use crate::app::LinkKind;
use crate::conventions::fields::{Reader, Role};
use crate::conventions::routes::variables;
use crate::conventions::shared::types::Access;

const SETTING: Role = Role { label: LinkKind::new("api setting"), access: Access::Property, mistake: None };
const FILTER: Role = Role { label: LinkKind::new("api filter").also_changing("the API's query parameter"), ..SETTING };
const VARIABLE: Role =
    Role { label: LinkKind::new("api variable").also_changing("what the URL's variable stands for"), ..SETTING };
const EXPRESSIONS: [&str; 3] = ["security", "securityPostDenormalize", "securityPostValidation"];

pub fn read(reader: &mut Reader<'_, '_>) {
    for resource in resource::in_attributes(reader.app) {
        read_variables(reader, &resource);
        let operations = resource.operations(reader.app);
        for settings in operations.iter().map(|operation| &operation.settings).chain([&resource.settings]) {
            read_settings(reader, &resource.place.file, &resource.class, settings);
        }
    }
    let is_ours = |attribute: &&Attribute| attribute.class.starts_with(NAMESPACE);
    for class in reader.app.own_classes() {
        for attribute in class.attributes().iter().filter(is_ours) {
            read_attribute(reader, class, None, attribute);
        }
        for member in class.methods_and_properties() {
            for attribute in member.attributes().iter().filter(is_ours) {
                read_attribute(reader, class, Some(member), attribute);
            }
        }
    }
}

/// Unless `uriVariables` says otherwise, a variable of the URL stands for the property of its name.
fn read_variables(reader: &mut Reader<'_, '_>, resource: &Resource) {
    let app = reader.app;
    for operation in resource.operations(app) {
        if resource.setting(app, &operation, "uriVariables").is_null() {
            for name in variables(&routes::template(app, resource, &operation)) {
                let name = Node::string(resource.place.span(), name);
                reader.add(&resource.place.file, &name, &reader.types.object(&resource.class), VARIABLE);
            }
        }
    }
}

fn read_settings(reader: &mut Reader<'_, '_>, file: &str, class: &str, settings: &Node) {
    let object = reader.types.object(class);
    read_paths(reader, file, settings.get("order"), &object, SETTING);
    for cursor in settings.get("paginationViaCursor").list() {
        reader.add_path(file, cursor.get("field"), &object, FILTER);
    }
    read_security(reader, file, settings, &object);
    for item in settings.get("uriVariables").items() {
        match (&item.node, arguments_of(&item.node)) {
            (_, Some(arguments)) => {
                let link = arguments.named(&["", "fromProperty", "toProperty", "fromClass", "toClass", "identifiers"]);
                let keys = ["fromClass", "fromProperty", "toClass", "toProperty", "identifiers"];
                read_link(reader, file, keys.map(|key| link.get(key)), &object);
            }
            (link, _) if link.is_array() => {
                let keys = ["from_class", "from_property", "to_class", "to_property", "identifiers"];
                let parts = std::array::from_fn(|position| link.argument(position, keys[position]));
                read_link(reader, file, parts, &object);
            }
            (name, _) => reader.add_path(file, name, &object, if item.key.is_some() { SETTING } else { VARIABLE }),
        }
    }
    for item in settings.get("parameters").items() {
        if let Some(arguments) = arguments_of(&item.node) {
            read_parameter(reader, file, item.key.as_ref(), arguments, &object);
        }
    }
}

fn arguments_of(made: &Node) -> Option<&Node> {
    if let Derivation::New { arguments, .. } = made.derivation()? { Some(arguments) } else { None }
}

/// A link's classes are the resource's, unless they are given.
fn read_link<'f>(reader: &mut Reader<'_, 'f>, file: &str, parts: [&Node; 5], resource: &Type<'f>) {
    let [from_class, from_property, to_class, to_property, identifiers] = parts;
    let [from, to] = [from_class, to_class]
        .map(|class| if class.is_null() { resource.clone() } else { reader.types.object_in(class) });
    reader.add_path(file, from_property, &from, SETTING);
    reader.add_path(file, to_property, &to, SETTING);
    reader.add_names(file, identifiers, &from, SETTING);
}

/// A parameter filters by the property of its own name, unless it names another.
fn read_parameter<'f>(
    reader: &mut Reader<'_, 'f>,
    file: &str,
    key: Option<&Node>,
    arguments: &Node,
    object: &Type<'f>,
) {
    let (property, properties) = (arguments.get("property"), arguments.get("properties"));
    reader.add_path(file, property, object, SETTING);
    read_paths(reader, file, properties, object, FILTER);
    if property.is_null() && properties.is_null() {
        reader.add_path(file, key.unwrap_or(arguments.argument(0, "key")), object, FILTER);
    }
}

fn read_attribute(reader: &mut Reader<'_, '_>, class: ClassRef<'_>, member: Option<MemberRef<'_>>, found: &Attribute) {
    let (file, object, arguments) = (class.path(), reader.types.object(class.name()), &found.arguments);
    match short_name(&found.class) {
        "ApiFilter" if !arguments.argument(3, "properties").list().is_empty() => {
            read_paths(reader, file, arguments.argument(3, "properties"), &object, FILTER);
        }
        // These two filter what is written, and not the rows.
        "ApiFilter" if arguments.at(0).text().is_some_and(|filter| filter.contains("\\Serializer\\")) => {}
        "ApiFilter" => {
            let lineage = reader.app.lineage(class.name());
            let filtered = member.map_or_else(|| lineage.members().collect(), |member| vec![member]);
            for property in filtered.into_iter().filter(|member| member.is_property()) {
                reader.add(file, &Node::string(arguments.span, property.name()), &object, FILTER);
            }
        }
        "ApiProperty" => read_security(reader, file, arguments, &object),
        "QueryParameter" => read_parameter(reader, file, None, arguments, &object),
        _ => {}
    }
}

/// Of `['title', 'author.name' => 'exact']`.
fn read_paths<'f>(reader: &mut Reader<'_, 'f>, file: &str, paths: &Node, object: &Type<'f>, role: Role) {
    for item in reader.app.evaluate(paths).items() {
        reader.add_path(file, item.key.as_ref().unwrap_or(&item.node), object, role);
    }
}

fn read_security<'f>(reader: &mut Reader<'_, 'f>, file: &str, settings: &Node, object: &Type<'f>) {
    for key in EXPRESSIONS {
        reader.add_expression(file, settings.get(key), &["object", "previous_object"], object, SETTING);
    }
}
