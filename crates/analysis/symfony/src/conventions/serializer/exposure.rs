//! The classes that a serializer is given, and those that it reaches through their members.

use std::collections::{HashMap, HashSet};

use php::{CallRef, ClassRef, Type, Value};
use source::FileRange;
use syntax::php::{ClassKind, MemberKind};
use syntax::value::{self, Node};

use super::field::{is_getter, is_instance_property};
use crate::app::{App, Fit, KnownAttribute};
use crate::conventions;
use crate::conventions::shared::types::Resolver;
use crate::conventions::shared::{CONTROLLERS, Model};

const SYMFONY_SERIALIZERS: [&str; 5] = [
    "Symfony\\Component\\Serializer\\Normalizer\\DenormalizerInterface",
    "Symfony\\Component\\Serializer\\Normalizer\\NormalizerInterface",
    "Symfony\\Component\\Serializer\\Normalizer\\ObjectNormalizer",
    "Symfony\\Component\\Serializer\\Serializer",
    "Symfony\\Component\\Serializer\\SerializerInterface",
];
const JMS_SERIALIZERS: [&str; 3] = [
    "JMS\\Serializer\\ArrayTransformerInterface",
    "JMS\\Serializer\\Serializer",
    "JMS\\Serializer\\SerializerInterface",
];
const WRITING: [&str; 4] = ["json", "normalize", "serialize", "toArray"];
const READING: [&str; 3] = ["denormalize", "deserialize", "fromArray"];
const LISTING_FIELDS: [&str; 3] = ["attributes", "callbacks", "ignored_attributes"];
const FORMATS: [&str; 6] = ["csv", "json", "jsonld", "xml", "yaml", "yml"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Output,
    Input,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Engine {
    Symfony,
    /// It is built on Symfony's, and writes another resource as a link.
    ApiPlatform,
    /// It reads properties, private ones too, and no getters.
    Jms,
    Unknown,
}

/// A place that gives the instances of a class to a serializer, or has it make them.
#[derive(Clone)]
pub struct Serialisation {
    pub class: String,
    pub place: FileRange,
    pub direction: Direction,
    pub engine: Engine,
    /// It then takes only the fields that say by themselves that they are serialised.
    pub has_groups: bool,
}

/// By class, one serialisation without groups for each direction and engine.
struct Exposures(HashMap<String, Vec<Serialisation>>);

impl Model<'_> {
    /// The serialisations that take every field of a class.
    pub(super) fn exposures_of(&self, class: &str) -> &[Serialisation] {
        self.part(|| Exposures::load(self)).0.get(class).map_or(&[], Vec::as_slice)
    }
}

impl Exposures {
    fn load(model: &Model<'_>) -> Self {
        let app = &model.app;
        let roots: Vec<_> = conventions::all().flat_map(|convention| convention.serialisations(model)).collect();
        let of_api = roots.iter().filter(|root| root.engine == Engine::ApiPlatform);
        let resources: HashSet<&str> = of_api.map(|root| root.class.as_str()).collect();
        let mut found: HashMap<String, Vec<Serialisation>> = HashMap::new();
        let mut seen = HashSet::new();
        for root in roots.iter().filter(|root| !root.has_groups) {
            let is_link = |class: &&str| root.engine == Engine::ApiPlatform && resources.contains(class);
            let mut pending = vec![root.class.as_str()];
            while let Some(name) = pending.pop() {
                let Some(class) = app.class(name).filter(|_| seen.insert((name, root.direction, root.engine))) else {
                    continue;
                };
                pending.extend(app.descendants(name));
                let held = match replacement(app, class, root) {
                    Some(replacement) => replacement,
                    None if class.is_concrete() => {
                        found.entry(name.to_owned()).or_default().push(root.clone());
                        held_by(app, class, root)
                    }
                    None => continue,
                };
                pending.extend(own_classes_in(app, &held).into_iter().filter(|class| !is_link(class)));
            }
        }
        Self(found)
    }
}

/// What is written in place of an object that says so by itself.
fn replacement<'a>(app: &App<'a>, class: ClassRef<'a>, root: &Serialisation) -> Option<Type<'a>> {
    let (lineage, object) = (app.php.lineage(class), Value::of(class));
    if root.direction == Direction::Input || root.engine == Engine::Jms {
        None
    } else if let Some(method) = lineage.member("jsonSerialize") {
        Some(app.php.type_of(method.file(), method.get().signature.inferred))
    } else {
        lineage.member("getIterator").map(|_| app.php.element(class.file(), &object.into()))
    }
}

/// What the serialised members of a class hold. A private property can say more of that than its getter.
fn held_by<'a>(app: &App<'a>, class: ClassRef<'a>, root: &Serialisation) -> Type<'a> {
    let lineage = app.php.lineage(class);
    let is_ignored = |member: &php::MemberRef<'a>| member.attributes().iter().any(|attribute| attribute.is("Ignore"));
    let has_getter = |property: &str| lineage.member(&format!("get{property}")).is_some();
    let is_taken = |member: &php::MemberRef<'a>| match root.engine {
        _ if is_getter(*member) => {
            let property = lineage.member(&format!("${}", super::field::name_of(member.spelled())));
            root.engine != Engine::Jms && root.direction == Direction::Output && !property.iter().any(is_ignored)
        }
        _ if !is_instance_property(*member) => false,
        Engine::Jms => true,
        _ => member.is_public() || root.direction == Direction::Input || has_getter(member.name()),
    };
    let members = lineage.members().filter(|member| member.class.is_own() && !is_ignored(member)).filter(is_taken);
    let type_of = |member: php::MemberRef<'a>| {
        let owner = if member.get().kind == MemberKind::Method { class } else { member.class };
        app.php.member_of(class.file(), &Value::of(owner), member.get().kind, member.name())
    };
    let held: Vec<Type<'a>> = members.map(type_of).collect();
    held.iter().flat_map(|each| own_classes_in(app, each)).filter_map(|name| app.class(name)).map(Value::of).collect()
}

/// The project's classes among some values, also inside arrays and collections. An enum is written as its value.
fn own_classes_in<'a>(app: &App<'a>, values: &Type<'a>) -> Vec<&'a str> {
    let mut classes = Vec::new();
    for value in values.iter() {
        let own = value.classes().iter().filter(|class| class.is_own() && class.get().kind != ClassKind::Enum);
        classes.extend(own.map(|class| class.name()));
        let is_generic = value.classes().is_empty() || !value.generics().is_empty();
        let elements = is_generic.then(|| app.php.declared_element(value)).flatten();
        classes.extend(elements.iter().flat_map(|elements| own_classes_in(app, elements)));
    }
    classes
}

/// A context's key is written as a text, or as the constant of the same name.
fn has_key(item: &value::Item, key: &str) -> bool {
    match item.key.as_ref().map(|key| &key.value) {
        Some(value::Value::Text(name) | value::Value::Constant(_, name)) => name.eq_ignore_ascii_case(key),
        _ => false,
    }
}

/// The fields that the contexts of calls select, leave out or convert, each with its file.
pub fn named_in_contexts<'a>(app: &App<'a>) -> Vec<(&'a str, Node)> {
    let mut names = Vec::new();
    for call in app.method_calls(&[&WRITING[..], &READING[..]].concat()) {
        let context = call.arguments().argument(context_position(call), "context");
        let lists_fields = |item: &&value::Item| LISTING_FIELDS.iter().any(|key| has_key(item, key));
        for item in context.origins().into_iter().flat_map(Node::items).filter(lists_fields) {
            for list in item.node.origins().into_iter().map(|list| app.evaluate(list)) {
                names.extend(list.leaves().into_iter().map(|name| (call.path(), name.clone())));
            }
        }
    }
    names
}

fn context_position(call: CallRef<'_>) -> usize {
    if READING.contains(&call.name()) || call.name() == "json" { 3 } else { 2 }
}

/// Whether a context certainly selects groups.
pub fn has_groups(context: &Node) -> bool {
    let selects = |item: &value::Item| {
        has_key(item, "groups") && !item.node.list().is_empty() && !item.node.texts().any(|group| group == "*")
    };
    let origins = context.origins();
    !origins.is_empty() && origins.iter().all(|origin| origin.items().iter().any(selects))
}

/// Those of calls, and of the arguments that a controller gets from a request.
pub fn in_code(app: &App<'_>) -> Vec<Serialisation> {
    let mut found = Vec::new();
    for call in app.method_calls(&[&WRITING[..], &READING[..]].concat()) {
        found.extend(of_call(app, call));
    }
    for class in app.own_classes() {
        for parameter in class.methods_and_properties().flat_map(|method| method.parameters()) {
            for attribute in &parameter.attributes {
                let context_position = match attribute {
                    _ if attribute.is("MapRequestPayload") => 1,
                    _ if attribute.is("MapQueryString") => 0,
                    _ => continue,
                };
                let arguments = app.evaluate(&attribute.arguments);
                let classes = parameter.classes.iter().map(String::as_str).chain(arguments.get("type").text());
                found.extend(classes.map(|name| Serialisation {
                    class: name.to_owned(),
                    place: FileRange::at(class.path(), arguments.span),
                    direction: Direction::Input,
                    engine: Engine::Symfony,
                    has_groups: has_groups(arguments.argument(context_position, "serializationContext")),
                }));
            }
        }
    }
    found
}

fn of_call<'a>(app: &App<'a>, call: CallRef<'a>) -> Vec<Serialisation> {
    let arguments = call.arguments();
    let Some(engine) = (!arguments.items().is_empty()).then(|| engine_of(app, call)).flatten() else {
        return Vec::new();
    };
    let direction = if WRITING.contains(&call.name()) { Direction::Output } else { Direction::Input };
    let classes: Vec<String> = match direction {
        Direction::Output => {
            let data = Resolver::of(app).type_of(arguments.argument(0, "data").or(arguments.get("object")));
            own_classes_in(app, &data).into_iter().map(str::to_owned).collect()
        }
        Direction::Input => {
            let types = arguments.argument(1, "type").origins().into_iter().map(|origin| app.evaluate(origin));
            types.filter_map(|name| Some(name.text()?.trim_end_matches("[]").to_owned())).collect()
        }
    };
    let has_groups = has_groups(&app.evaluate(arguments.argument(context_position(call), "context")));
    let serialisation = |class| Serialisation { class, place: call.place(), direction, engine, has_groups };
    classes.into_iter().map(serialisation).collect()
}

fn engine_of<'a>(app: &App<'a>, call: CallRef<'a>) -> Option<Engine> {
    if call.name() == "json" {
        // Without the component, a controller falls back on `json_encode`.
        let has_component = app.class(SYMFONY_SERIALIZERS[0]).is_some()
            || ["symfony/serializer", "symfony/serializer-pack"].iter().any(|name| app.version_of(name).is_some());
        let engine = if has_component { Engine::Symfony } else { Engine::Unknown };
        return app.is_on(call, &CONTROLLERS).then_some(engine);
    }
    let has_format = || call.arguments().texts().any(|argument| FORMATS.contains(&argument));
    match app.receiver_fit(call, &SYMFONY_SERIALIZERS) {
        Fit::Certain => Some(Engine::Symfony),
        _ if app.is_on(call, &JMS_SERIALIZERS) => Some(Engine::Jms),
        _ => has_format().then_some(Engine::Unknown),
    }
}
