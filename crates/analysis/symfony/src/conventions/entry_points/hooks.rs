//! The attributes for which something other than the application's code calls a method.

use syntax::value::{Node, Value};
use syntax::{Attribute, Class, Member};

use crate::app::{App, INVOKE, KnownAttribute, MethodRef, Owner, Place, Strength, Target, expressions, short_name};

/// These are on the method itself.
const MARKERS: [&str; 20] = [
    "Callback",
    "ExposeInTemplate",
    "Interact",
    "LiveAction",
    "LiveListener",
    "PostHydrate",
    "PostLoad",
    "PostMount",
    "PostPersist",
    "PostRemove",
    "PostUpdate",
    "PreDehydrate",
    "PreFlush",
    "PreMount",
    "PrePersist",
    "PreReRender",
    "PreRemove",
    "PreUpdate",
    "Required",
    "SubscribedService",
];
/// An attribute, and the position and name of an argument that names methods of its class.
const NAMING_ARGUMENTS: [(&str, usize, &str); 9] = [
    ("AsCronTask", 5, "method"),
    ("AsPeriodicTask", 6, "method"),
    ("AsEntityListener", 1, "method"),
    ("Callback", 0, "callback"),
    ("ExposeInTemplate", 1, "getter"),
    ("LiveProp", 1, "hydrateWith"),
    ("LiveProp", 2, "dehydrateWith"),
    ("LiveProp", 8, "onUpdated"),
    ("LiveProp", 10, "modifier"),
];
/// How the attributes begin that another module reads.
const READ_ELSEWHERE: [&str; 8] =
    ["AsAlias", "AsCommand", "AsDecorator", "AsEventListener", "AsMessage", "AsTaggedItem", "AsTwig", "AsLive"];

/// `member` is the method or property that has the attribute, or whose parameter has it.
pub fn link(app: &App<'_>, class: &Class, member: Option<&Member>, attribute: &Attribute) {
    let name = short_name(&attribute.class);
    let place = Place::new(&class.file, attribute.arguments.line);
    let link_method = |method: &str, strength| {
        let target = Target::Method(MethodRef::new(Owner::Class(class.name.clone()), method));
        app.link(target, "attribute", place.clone(), strength);
    };
    let named = named_methods(app, name, &attribute.arguments);
    // In a trait or a base class, the method can be that of the class below.
    let strength = if class.is_concrete && attribute.is(name) { Strength::Required } else { Strength::Optional };
    for method in &named {
        link_method(method, strength);
    }
    let member = member.map(|member| member.name.as_str());
    if let Some(method) = member.filter(|_| MARKERS.contains(&name)) {
        link_method(method, Strength::Optional);
    }
    if !named.is_empty() || !registers_with_a_bundle(name) || app.is_attribute(attribute, "AsEventListener") {
        return;
    }
    let arguments = app.evaluate(&attribute.arguments);
    match name {
        "AsCronTask" | "AsPeriodicTask" => link_method(member.unwrap_or(INVOKE), Strength::Optional),
        "AsDoctrineListener" | "AsEntityListener" => {
            let event =
                doctrine_event(arguments.argument(0, "event")).filter(|event| app.has_method(&class.name, event));
            link_method(member.or(event).unwrap_or(INVOKE), Strength::Optional);
        }
        _ => {
            let in_arguments = arguments.get("method").or(arguments.get("event")).text();
            link_method(member.or(in_arguments).unwrap_or(INVOKE), Strength::Possible);
        }
    }
}

fn named_methods(app: &App<'_>, attribute: &str, arguments: &Node) -> Vec<String> {
    let mut methods = Vec::new();
    for (_, position, parameter) in NAMING_ARGUMENTS.iter().filter(|(name, ..)| *name == attribute) {
        let argument = app.evaluate(arguments.argument(*position, parameter));
        // Elsewhere an array is a callable of another class.
        let texts: Vec<&str> =
            if attribute == "LiveProp" { argument.texts().collect() } else { Vec::from_iter(argument.text()) };
        methods.extend(texts.into_iter().map(|method| method.trim_end_matches("()").to_owned()));
    }
    // `fieldName: 'name()'`
    if attribute == "LiveProp" {
        methods.extend(arguments.get("fieldName").text().and_then(|name| name.strip_suffix("()")).map(str::to_owned));
    }
    methods
}

/// Doctrine's constants have their own names as values, so they need not be installed.
pub fn doctrine_event(event: &Node) -> Option<&str> {
    match &event.value {
        Value::Text(name) | Value::Constant(_, name) => Some(name),
        _ => None,
    }
}

/// Schedulers, Doctrine and bundles register what they find by attributes such as `AsCronTask`.
fn registers_with_a_bundle(attribute: &str) -> bool {
    let is_as_something = attribute.strip_prefix("As").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    is_as_something && !READ_ELSEWHERE.iter().any(|prefix| attribute.starts_with(prefix))
}

/// `#[MapEntity(expr: 'repository.findOne(id)')] Post $post`
pub fn link_map_entity(app: &App<'_>, file: &str, parameter: &Member) {
    for arguments in app.attribute_arguments(&parameter.attributes, "MapEntity") {
        let Some(expression) = arguments.argument(2, "expr").text() else { continue };
        let place = Place::new(file, arguments.line);
        let entity = arguments.argument(0, "class").text().or(parameter.types.first().map(String::as_str));
        let repository = entity.and_then(|entity| repository_of(app, entity));
        for (receiver, name) in expressions::members(expression) {
            match &repository {
                Some(class) if receiver == "repository" => {
                    let method = MethodRef::new(Owner::Class(class.clone()), name);
                    // Doctrine makes up finders such as `findOneBySlug`.
                    app.link(Target::Method(method), "expression", place.clone(), Strength::Optional);
                }
                _ => expressions::link_member(app, &place, name),
            }
        }
    }
}

fn repository_of(app: &App<'_>, entity: &str) -> Option<String> {
    let class = app.class(entity)?;
    let mapping = class.attributes.iter().find(|attribute| attribute.class == "Doctrine\\ORM\\Mapping\\Entity")?;
    app.evaluate(mapping.arguments.argument(0, "repositoryClass")).text().map(str::to_owned)
}
