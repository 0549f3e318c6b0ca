//! Foundry's factories: the fields that their attribute arrays name, and the objects that they make.

mod types;

use php::{CallRef, Type};
use syntax::php::MemberForm;
use syntax::value::{Derivation, Node};

use crate::app::{CONSTRUCTOR, LinkKind};
use crate::conventions::fields::{Reader, Role, keys_of};
use crate::conventions::shared::Convention;
use crate::conventions::shared::types::Access;

const ATTRIBUTE: Role = Role { label: LinkKind::new("factory attribute"), access: Access::Setter, mistake: None };
const CRITERION: Role = Role { access: Access::Property, ..ATTRIBUTE };
/// Each method that takes fields as keys, with the position of that argument.
const TAKING_FIELDS: [(&str, usize, Role); 18] = [
    ("addState", 0, ATTRIBUTE),
    ("count", 0, CRITERION),
    ("create", 0, ATTRIBUTE),
    ("createMany", 1, ATTRIBUTE),
    ("createOne", 0, ATTRIBUTE),
    ("createRange", 2, ATTRIBUTE),
    ("createSequence", 0, ATTRIBUTE),
    ("find", 0, CRITERION),
    ("findBy", 0, CRITERION),
    ("findOrCreate", 0, CRITERION),
    ("new", 0, ATTRIBUTE),
    ("random", 0, CRITERION),
    ("randomOrCreate", 0, CRITERION),
    ("randomRange", 2, CRITERION),
    ("randomSet", 1, CRITERION),
    ("sequence", 0, ATTRIBUTE),
    ("with", 0, ATTRIBUTE),
    ("withAttributes", 0, ATTRIBUTE),
];

pub struct Foundry;

impl Convention for Foundry {
    fn type_provider(&self) -> Option<Box<dyn php::TypeProvider>> {
        Some(Box::new(types::FactoryTypes))
    }

    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        let (app, php) = (reader.app, reader.app.php);
        let mut has_factory = false;
        for class in app.own_classes() {
            let Some(defaults) = class.member("defaults").or(class.member("getDefaults")) else { continue };
            let Some(made) = types::made_by(php, &php::Value::of(class)) else { continue };
            has_factory = true;
            defaults.returns().for_each(|array| read_keys(reader, class.path(), array, &made, ATTRIBUTE));
        }
        if has_factory {
            app.method_calls(&TAKING_FIELDS.map(|(method, ..)| method))
                .into_iter()
                .for_each(|call| read_call(reader, call));
        }
    }
}

fn read_call<'f>(reader: &mut Reader<'_, 'f>, call: CallRef<'f>) {
    let Some((_, position, role)) = TAKING_FIELDS.iter().find(|(method, ..)| *method == call.name()) else { return };
    let arguments = call.arguments();
    let array = arguments.argument(*position, "attributes").or(arguments.get("criteria"));
    if array.is_null() {
        return;
    }
    let factories = reader.types.of_receiver(call.receiver());
    let made: Type<'f> = factories.iter().filter_map(|factory| types::made_by(reader.app.php, factory)).collect();
    if made.exists() {
        read_keys(reader, call.path(), array, &made, *role);
    }
}

/// `given` is an array, a sequence of them, or a closure that gives either.
fn read_keys<'f>(reader: &mut Reader<'_, 'f>, file: &str, given: &Node, made: &Type<'f>, role: Role) {
    for origin in given.origins() {
        if let Some(Derivation::Closure { returns, .. }) = origin.derivation() {
            returns.iter().for_each(|array| read_keys(reader, file, array, made, role));
        }
        for item in origin.items().iter().filter(|item| item.key.is_none() && item.node.is_array()) {
            read_keys(reader, file, &item.node, made, role);
        }
    }
    for key in keys_of(given).into_iter().map(|key| reader.app.evaluate(key)) {
        let (app, Some(name)) = (reader.app, key.text()) else { continue };
        let classes = made.class_names();
        let parameters =
            classes.iter().filter_map(|class| app.member(class, CONSTRUCTOR)).flat_map(|found| found.parameters());
        let is_parameter =
            role.access == Access::Setter && parameters.into_iter().any(|parameter| parameter.name == name);
        let mut properties = classes.iter().filter_map(|class| app.member(class, &format!("${name}")));
        // The constructor takes a key by its parameter's name, which is a field's only if it is promoted.
        if is_parameter && !properties.any(|property| property.get().form == MemberForm::Promoted) {
            reader.add(file, &key, &Type::scalar(), role);
            continue;
        }
        let has_setter = classes.iter().any(|class| !role.access.resolve(app, class, name).is_empty());
        reader.add(file, &key, made, if has_setter && !is_parameter { role } else { CRITERION });
    }
}
