//! Foundry's factories: the fields that their attribute arrays name, and the objects that they make.

mod types;

use php::{CallRef, MemberRef, Type};
use source::Change;
use syntax::php::MemberForm;
use syntax::value::{Derivation, Node};

use crate::app::{App, CONSTRUCTOR, LinkKind};
use crate::conventions::fields::{Reader, Role, keys_of};
use crate::conventions::shared::rename::{Changed, Signatures, caution};
use crate::conventions::shared::types::Access;
use crate::conventions::shared::{Convention, DEFAULT_ENV, Model};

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
        let app = reader.app;
        let factories = factories(app);
        for (defaults, made) in &factories {
            defaults.returns().for_each(|array| read_keys(reader, defaults.class.path(), array, made, ATTRIBUTE));
        }
        if !factories.is_empty() {
            app.method_calls(&TAKING_FIELDS.map(|(method, ..)| method))
                .into_iter()
                .for_each(|call| read_call(reader, call));
        }
    }

    fn follow_signatures(&self, models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
        let mut change = Change::default();
        for model in models.iter().filter(|model| model.app.env == DEFAULT_ENV) {
            signatures.constructors().for_each(|changed| doubt_constructor(model, changed, &mut change));
        }
        change
    }
}

/// Each factory's method that gives the default attributes, with what it makes.
fn factories<'f>(app: &App<'f>) -> Vec<(MemberRef<'f>, Type<'f>)> {
    let with_made = app.own_classes().filter_map(|class| {
        let defaults = class.member("defaults").or(class.member("getDefaults"))?;
        Some((defaults, types::made_by(app.php, &php::Value::of(class))?))
    });
    with_made.collect()
}

/// A factory gives each attribute to the constructor's parameter of that name.
fn doubt_constructor(model: &Model<'_>, changed: Changed<'_>, change: &mut Change) {
    let app = &model.app;
    let makes_it = |made: &Type<'_>| made.class_names().iter().any(|class| changed.is_member_of(app, class));
    let Some((defaults, _)) = factories(app).into_iter().find(|(_, made)| makes_it(made)) else { return };
    for (position, parameter) in changed.method.parameters().iter().enumerate() {
        let old = parameter.name.as_str();
        if changed.name_after(position) == Some(old) || changed.promotes(parameter) {
            continue;
        }
        // A key that a constructor takes reaches no member.
        let keys = model.fields().uses.iter().filter(|key| key.label == ATTRIBUTE.label && key.receivers.is_empty());
        let mut places: Vec<_> = keys.filter(|key| key.name == old).map(|key| key.place.clone()).collect();
        places.extend((places.is_empty() && parameter.default.is_none()).then(|| defaults.place()));
        let reason = format!("the factory gives the constructor `${old}` by that name");
        change.uncertain.extend(places.iter().map(|place| caution(place, &reason)));
    }
    for (name, _) in changed.needed() {
        change.uncertain.push(caution(&defaults.place(), &format!("the factory must give the constructor `${name}`")));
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
