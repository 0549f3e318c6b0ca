//! The fields that constraints name, in attributes and in the validator's files, and those of the serializer's files.

use php::Type;
use syntax::value::Node;
use syntax::{Attribute, Class, Language};

use crate::app::{LinkKind, expressions, short_name};
use crate::conventions::fields::{Reader, Role};
use crate::conventions::shared::Convention;
use crate::conventions::shared::types::{Access, invocations};

pub const SERIALIZER: LinkKind = LinkKind::new("serializer mapping");
const PROPERTY: Role =
    Role { label: LinkKind::new("validation"), access: Access::Property, mistake: Some("unknown validated field") };
const PATH: Role = Role { access: Access::Path, ..PROPERTY };
const GETTER: Role = Role { access: Access::Getter, ..PROPERTY };
const SERIALIZED: Role = Role { label: SERIALIZER, access: Access::Path, mistake: None };
const PATH_OPTIONS: [&str; 3] = ["maxPropertyPath", "minPropertyPath", "propertyPath"];

pub struct Validation;

impl Convention for Validation {
    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        reader.read_validation();
    }
}

impl<'f> Reader<'_, 'f> {
    pub fn read_validation(&mut self) {
        for class in self.app.classes_with_links() {
            let on_members = class.members.iter().flat_map(|member| &member.attributes);
            for attribute in class.attributes.iter().chain(on_members).filter(|attribute| is_constraint(attribute)) {
                self.read_attribute(class, attribute);
            }
        }
        for call in invocations(self.app).filter(|call| call.name == "atPath" && !self.app.is_in_tests(call.file)) {
            // In a validator of its own, the object is whatever has the constraint.
            let is_callback = !call.owner.ends_with("Validator");
            let receiver = if is_callback { self.types.object(call.owner) } else { Type::unknown() };
            for path in call.arguments.at(0).origins() {
                self.add_path(call.file, path, &receiver, PATH.optional());
            }
        }
        let is_mapping = |path: &str| {
            ["validat", "serializ"].iter().any(|word| path.contains(word)) && !path.contains("translations/")
        };
        for file in self.app.own_files.iter().filter(|file| is_mapping(&file.path)) {
            match file.language() {
                Some(Language::Yaml) => self.read_yaml(&file.path, &file.facts().document),
                Some(Language::Xml) => self.read_xml(&file.path, &file.facts().document),
                _ => {}
            }
        }
    }

    fn read_attribute(&mut self, class: &Class, attribute: &Attribute) {
        let arguments = &attribute.arguments;
        let first = arguments.at(0);
        let options = if first.entries().next().is_some() { first } else { arguments };
        self.read_constraint(&class.file, &class.name, short_name(&attribute.class), options);
    }

    /// `options` has the default option first, or under its name.
    fn read_constraint(&mut self, file: &str, class: &str, name: &str, options: &Node) {
        let object = self.types.object(class);
        let default = |key: &str| if options.is_array() { options.argument(0, key) } else { options };
        match name {
            "UniqueEntity" => {
                let entity = self.app.evaluate(options.get("entityClass")).text().map(|class| self.types.object(class));
                let is_list = options.is_array()
                    && options.items().iter().all(|item| item.key.is_none() && item.node.text().is_some());
                let fields = if is_list && !file.ends_with(".php") { options } else { default("fields") };
                self.add_names(file, fields, entity.as_ref().unwrap_or(&object), PROPERTY);
                self.add_path(file, options.get("errorPath"), &object, PATH.optional());
                self.add_names(file, options.get("ignoreNull"), &object, PROPERTY.optional());
            }
            "Expression" | "When" => {
                let expression = default("expression");
                let text = expression.text().unwrap_or_default();
                for (_, member) in expressions::members(text).filter(|(receiver, _)| *receiver == "this") {
                    let is_call = text[member.as_ptr().addr() - text.as_ptr().addr() + member.len()..].starts_with('(');
                    let access = if is_call { Access::Method } else { Access::Property };
                    self.add(file, &expression.part(member), &object, Role { access, ..PROPERTY });
                }
            }
            _ => {
                for key in PATH_OPTIONS {
                    self.add_path(file, options.get(key), &object, PATH);
                }
            }
        }
    }

    fn read_yaml(&mut self, file: &str, document: &Node) {
        for (class, settings) in document.entries().filter(|(class, _)| class.contains('\\')) {
            let mut constraints = settings.get("constraints").list();
            for (section, role) in [("properties", PROPERTY), ("getters", GETTER), ("attributes", SERIALIZED)] {
                // The JMS serializer has `properties` too.
                let role = if file.contains("serializ") { Role { label: SERIALIZER, ..role.optional() } } else { role };
                for item in settings.get(section).items() {
                    self.add_names(file, item.key.as_ref().unwrap_or(&item.node), &self.types.object(class), role);
                    constraints.extend(item.node.list());
                }
            }
            for (name, options) in constraints.into_iter().flat_map(Node::entries) {
                self.read_constraint(file, class, short_name(name), options);
            }
        }
    }

    fn read_xml(&mut self, file: &str, document: &Node) {
        for (_, element) in document.entries().filter(|(name, _)| *name == "class") {
            let Some(class) = element.get("name").text() else { continue };
            let mut parents = vec![element];
            for (tag, child) in element.entries() {
                let (name, role) = match tag {
                    "property" if file.contains("serializ") => {
                        (child.get("name"), Role { label: SERIALIZER, ..PROPERTY.optional() })
                    }
                    "property" => (child.get("name"), PROPERTY),
                    "getter" => (child.get("property"), GETTER),
                    "attribute" => (child.get("name"), SERIALIZED),
                    _ => continue,
                };
                self.add(file, name, &self.types.object(class), role);
                parents.push(child);
            }
            for (_, constraint) in parents.into_iter().flat_map(Node::entries).filter(|(tag, _)| *tag == "constraint") {
                let name = short_name(constraint.get("name").text().unwrap_or_default());
                self.read_constraint(file, class, name, &options_in(constraint));
            }
        }
    }
}

fn is_constraint(attribute: &Attribute) -> bool {
    attribute.class.starts_with("Symfony\\") && attribute.class.contains("\\Validator\\")
}

/// `<option name="fields">` has a text, or a `<value>` for each.
fn options_in(constraint: &Node) -> Node {
    let mut options = Node::default();
    for (_, option) in constraint.entries().filter(|(tag, _)| *tag == "option") {
        let values: Vec<Node> =
            option.entries().filter(|(tag, _)| *tag == "value").map(|(_, value)| value.at(0).clone()).collect();
        let value = if values.is_empty() { option.at(0).clone() } else { Node::array(option.span, values) };
        options.push(syntax::value::Item::keyed(option.get("name").text().unwrap_or_default(), value));
    }
    options
}
