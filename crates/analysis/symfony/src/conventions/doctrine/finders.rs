//! The fields by which an entity is looked up: criteria, magic finders, `MapEntity` and user providers.

use php::{CallRef, ClassRef, Type};
use syntax::php::Parameter;
use syntax::value::{Derivation, Node};

use super::dql::QUERY_METHODS;
use crate::app::{KnownAttribute, LinkKind, MethodRef};
use crate::conventions::fields::{Clue, Reader, Role, keys_of, name_of};
use crate::conventions::shared::types::Access;

pub const ROUTE_VARIABLE: LinkKind = LinkKind::new("route variable");
const CRITERIA: Role =
    Role { label: LinkKind::new("criteria"), access: Access::Property, mistake: Some("unknown query field") };
const MAGIC_FINDER: Role = Role { label: LinkKind::new("magic finder"), access: Access::Finder, ..CRITERIA };
const FINDERS: [&str; 3] = ["findBy", "findOneBy", "countBy"];

impl<'f> Reader<'_, 'f> {
    pub fn read_finders(&mut self) {
        let is_wanted = |name: &str| {
            name == "count" || FINDERS.iter().any(|finder| name.starts_with(finder)) || QUERY_METHODS.contains(&name)
        };
        for call in self.app.calls_named(syntax::php::CallKind::Method, is_wanted) {
            let first = self.fields.uses.len();
            let field = FINDERS.iter().find_map(|finder| call.name().strip_prefix(finder));
            match field {
                Some("") => self.read_criteria(call),
                Some(field) => self.read_magic_finder(call, field),
                None if call.name() == "count" => self.read_criteria(call),
                None if is_criteria_builder(call.receiver()) => {
                    self.add(call.path(), call.arguments().at(0), &self.matched_in(call), CRITERIA.optional());
                }
                None => {}
            }
            for found in &mut self.fields.uses[first..] {
                found.clue = Clue::Value { name: name_of(call.receiver()).to_owned(), other_attributes: Vec::new() };
            }
        }
        for class in self.app.own_classes() {
            for parameter in class.methods_and_properties().flat_map(|method| method.parameters()) {
                self.read_map_entity(class, parameter);
            }
        }
        self.read_route_variables();
        for section in &self.app.sections {
            for (_, provider) in section.content.get("security").get("providers").entries() {
                let settings = provider.get("entity");
                let Some(class) = settings.get("class").text() else { continue };
                self.check_class(&section.file, settings.get("class"));
                let role = Role { label: LinkKind::new("user provider"), ..CRITERIA };
                self.add(&section.file, settings.get("property"), &self.types.object(class), role);
            }
        }
    }

    /// The elements of the collection that the same method calls `matching` on, if that is the only one.
    fn matched_in(&self, comparison: CallRef<'_>) -> Type<'f> {
        let mut matchings =
            CallRef::methods_in(comparison.file, &["matching"]).filter(|call| call.function() == comparison.function());
        match (matchings.next(), matchings.next()) {
            (Some(only), None) => self.types.of_receiver(only.receiver()).flat_map(|matched| {
                let entities = self.types.mappings.entities_of(self.types.resolver, matched);
                let elements = Some(entities).filter(Type::exists).or_else(|| self.app.php.declared_element(matched));
                elements.unwrap_or_else(Type::unknown)
            }),
            _ => Type::unknown(),
        }
    }

    /// Those of a repository.
    pub(super) fn entities(&self, repository: &Node) -> Type<'f> {
        let types = self.types;
        let entities =
            types.of_receiver(repository).flat_map(|value| types.mappings.entities_of(types.resolver, value));
        if entities.exists() { entities } else { Type::unknown() }
    }

    fn read_criteria(&mut self, call: CallRef<'_>) {
        let entity = self.entities(call.receiver());
        if entity.is_open() && call.name() == "count" {
            return;
        }
        // The application's own version can have keys of its own.
        let role = CRITERIA.required_if(!self.types.declares(&self.types.of_receiver(call.receiver()), call.name()));
        for array in [call.arguments().argument(0, "criteria"), call.arguments().argument(1, "orderBy")] {
            let first = self.fields.uses.len();
            self.read_keys(call.path(), array, &entity, role);
            let is_shared = array.variable_name().is_some_and(|variable| self.is_passed_twice(call.path(), variable));
            self.fields.uses[first..].iter_mut().for_each(|found| found.has_other_receiver |= is_shared);
        }
    }

    /// Its keys then mean something elsewhere too.
    fn is_passed_twice(&self, file: &str, variable: &str) -> bool {
        let text = self.app.files.get(file).and_then(|file| file.exact_text()).unwrap_or_default();
        text.split(variable).skip(1).filter(|after| after.starts_with([',', ')', ';'])).count() > 1
    }

    fn read_keys(&mut self, file: &str, array: &Node, entity: &Type<'f>, role: Role) {
        for key in keys_of(array) {
            self.add_path(file, key, entity, role);
        }
    }

    fn read_magic_finder(&mut self, call: CallRef<'_>, field: &str) {
        let repository = self.types.of_receiver(call.receiver());
        let app = self.app;
        let is_declared = |class: &&str| app.has_method(class, call.name());
        if repository.class_names().iter().any(is_declared) {
            return;
        }
        // Without the repository's class in sight, the method may be one of its own.
        let is_doctrines_or_found = |name: &str| name.starts_with("Doctrine\\") || self.app.class(name).is_some();
        let is_in_sight = |class: &&str| {
            self.app.class(class).is_some_and(|found| found.is_concrete())
                && app.lineage(class).names().all(is_doctrines_or_found)
        };
        let is_required = repository.has_objects()
            && repository.iter().all(|value| !value.classes().is_empty())
            && repository.class_names().iter().all(is_in_sight);
        let entity = self.entities(call.receiver());
        self.add(call.path(), &call.name_part(field), &entity, MAGIC_FINDER.required_if(is_required));
        self.read_keys(call.path(), call.arguments().at(1), &entity, CRITERIA.required_if(is_required));
    }

    /// `#[MapEntity(mapping: ['variable' => 'field'])]`
    fn read_map_entity(&mut self, class: ClassRef<'_>, parameter: &Parameter) {
        for attribute in parameter.attributes.iter().filter(|attribute| attribute.is("MapEntity")) {
            let named = attribute.arguments.argument(0, "class").text();
            let Some(entity) = named.or(parameter.classes.first().map(String::as_str)) else { continue };
            for item in attribute.arguments.argument(3, "mapping").items() {
                let label = if item.key.is_some() { CRITERIA.label } else { ROUTE_VARIABLE };
                self.add(class.path(), &item.node, &self.types.object(entity), Role { label, ..CRITERIA });
            }
        }
    }

    /// Unless `MapEntity` says otherwise, a route's `{slug}` or `{slug:post}` looks the entity up by that field.
    fn read_route_variables(&mut self) {
        let model = self.types.model;
        let role = Role { label: ROUTE_VARIABLE, ..CRITERIA.optional() };
        for route in model.routes.all.iter().filter(|route| route.path.contains('{')) {
            let Some(controller) = route.controller().map(|controller| MethodRef::parse(&controller)) else { continue };
            let Some(method) = self.app.member(&model.class_of(&controller.owner), controller.name()) else {
                continue;
            };
            for parameter in method.parameters() {
                let says_how =
                    |arguments: &Node| ["expr", "id", "mapping"].iter().any(|key| !arguments.get(key).is_null());
                let mut settings = parameter.attributes.iter().filter(|attribute| attribute.is("MapEntity"));
                let Some(entity) =
                    parameter.classes.first().filter(|_| !settings.any(|attribute| says_how(&attribute.arguments)))
                else {
                    continue;
                };
                let is_mapped = |field: &str| {
                    let property = self.app.member(entity, &format!("${field}"));
                    property.is_some_and(|found| {
                        self.types
                            .mappings
                            .fields
                            .contains_key(&(found.class.name().to_owned(), found.spelled().to_owned()))
                    })
                };
                // `{id}` is the identifier, whatever that is called.
                for field in
                    route.fields_for(&parameter.name).into_iter().filter(|field| *field != "id" && is_mapped(field))
                {
                    self.add(
                        &route.place.file,
                        &Node::string(route.place.span(), field),
                        &self.types.object(entity),
                        role,
                    );
                }
            }
        }
    }
}

/// `Criteria::expr()`, whose comparisons can be put to any collection.
fn is_criteria_builder(receiver: &Node) -> bool {
    let Some(Derivation::Method { receiver: class, .. }) = receiver.derivation() else { return false };
    class.text() == Some("Doctrine\\Common\\Collections\\Criteria")
}
