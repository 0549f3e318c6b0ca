//! The fields that constraints name, in attributes and in the validator's files, and those of the JMS serializer's files.

mod validators;

use php::{ClassRef, Type};
use source::{Change, Refusable};
use syntax::Language;
use syntax::php::{Attribute, short_name};
use syntax::value::Node;

use crate::app::LinkKind;
use crate::conventions::fields::{Reader, Role};
use crate::conventions::shared::rename::RenamedClass;
use crate::conventions::shared::types::Access;
use crate::conventions::shared::{Convention, LinkRow, Model, Symbol};

const SERIALIZER: LinkKind =
    LinkKind::new("serializer mapping").also_changing("the serialised name unless one is given");
const PROPERTY: Role =
    Role { label: LinkKind::new("validation"), access: Access::Property, mistake: Some("unknown validated field") };
const PATH: Role = Role { access: Access::Path, ..PROPERTY };
const GETTER: Role = Role { access: Access::Getter, ..PROPERTY };
const CONSTRAINT_VALIDATOR: &str = "Symfony\\Component\\Validator\\ConstraintValidator";
const PATH_OPTIONS: [&str; 3] = ["maxPropertyPath", "minPropertyPath", "propertyPath"];

pub struct Validation;

impl Convention for Validation {
    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        reader.read_validation();
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        validators::references(&model.app, symbol)
    }

    fn companion<'a>(&self, model: &Model<'a>, class: ClassRef<'a>, new: &str) -> Option<(ClassRef<'a>, String)> {
        validators::companion(&model.app, class, new)
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        let mut change = Change::default();
        models.iter().for_each(|model| validators::follow_class(&model.app, class, &mut change));
        Ok(change)
    }
}

impl<'f> Reader<'_, 'f> {
    pub fn read_validation(&mut self) {
        for class in self.app.own_classes() {
            let on_members = class.methods_and_properties().flat_map(|member| member.attributes());
            for attribute in class.attributes().iter().chain(on_members).filter(|attribute| is_constraint(attribute)) {
                self.read_attribute(class, attribute);
            }
        }
        for call in self.app.method_calls(&["atPath"]).into_iter().filter(|call| !self.app.is_in_tests(call.path())) {
            // In a callback, the object is `$this`. In any other class, it is whatever has the constraint.
            let owner = self.types.object(call.owner_name());
            let is_validator = owner.iter().any(|owner| self.app.php.is_instance_of(owner, CONSTRAINT_VALIDATOR));
            for path in call.arguments().at(0).origins() {
                let evaluated = self.app.evaluate(path);
                let field = evaluated.text().and_then(|path| path.split('.').next()).unwrap_or_default();
                let is_callback = !is_validator && !Access::Path.resolve(self.app, call.owner_name(), field).is_empty();
                let receiver = if is_callback { owner.clone() } else { Type::unknown() };
                self.add_path(call.path(), path, &receiver, PATH.optional());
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

    fn read_attribute(&mut self, class: ClassRef<'_>, attribute: &Attribute) {
        let arguments = &attribute.arguments;
        let first = arguments.at(0);
        let options = if first.entries().next().is_some() { first } else { arguments };
        self.read_constraint(class.path(), class.name(), short_name(&attribute.class), options);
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
            "Expression" | "When" => self.add_expression(file, default("expression"), &["this"], &object, PROPERTY),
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
            for (section, role) in [("properties", PROPERTY), ("getters", GETTER)] {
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
