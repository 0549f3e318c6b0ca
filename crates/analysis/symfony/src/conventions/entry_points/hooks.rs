//! The attributes for which something other than the application's code calls a method.

use php::{ClassRef, MemberRef};
use source::FileRange;
use syntax::php::{Attribute, short_name};
use syntax::value::{Node, Text, Value};

use crate::app::{App, INVOKE, KnownAttribute, LinkKind, MethodRef, Owner, Strength, Target, declared_name};

const HOOK: LinkKind = LinkKind::new("attribute");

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
pub fn link(app: &App<'_>, class: ClassRef<'_>, member: Option<MemberRef<'_>>, attribute: &Attribute) {
    let name = short_name(&attribute.class);
    let place = FileRange::at(class.path(), attribute.arguments.span);
    let link_method = |method: Text, strength| {
        let target = Target::Method(MethodRef::new(Owner::Class((class.name()).into()), method));
        app.link(target, HOOK, place.clone(), strength);
    };
    let named = named_methods(app, name, &attribute.arguments);
    // In a trait or a base class, the method can be that of the class below.
    let strength = if class.is_concrete() && attribute.is(name) { Strength::Required } else { Strength::Optional };
    for method in &named {
        link_method(method.clone(), strength);
    }
    let member = member.map(declared_name);
    let or_invoke = |method: Option<Text>| method.unwrap_or_else(|| INVOKE.into());
    if let Some(method) = member.clone().filter(|_| MARKERS.contains(&name)) {
        link_method(method, Strength::Optional);
    }
    if !named.is_empty() || !registers_with_a_bundle(name) || app.is_attribute(attribute, "AsEventListener") {
        return;
    }
    let arguments = app.evaluate(&attribute.arguments);
    match name {
        "AsCronTask" | "AsPeriodicTask" => link_method(or_invoke(member), Strength::Optional),
        "AsDoctrineListener" | "AsEntityListener" => {
            let event =
                doctrine_event(arguments.argument(0, "event")).filter(|event| app.has_method(class.name(), event));
            link_method(or_invoke(member.or(event)), Strength::Optional);
        }
        _ => {
            let in_arguments = arguments.get("method").or(arguments.get("event")).spelled().cloned();
            link_method(or_invoke(member.or(in_arguments)), Strength::Possible);
        }
    }
}

fn named_methods(app: &App<'_>, attribute: &str, arguments: &Node) -> Vec<Text> {
    let mut methods = Vec::new();
    for (_, position, parameter) in NAMING_ARGUMENTS.iter().filter(|(name, ..)| *name == attribute) {
        let argument = app.evaluate(arguments.argument(*position, parameter));
        // Elsewhere an array is a callable of another class.
        let names = if attribute == "LiveProp" { argument.list() } else { vec![&argument] };
        let texts = names.into_iter().filter_map(Node::spelled);
        methods.extend(texts.map(|method| method.part(method.trim_end_matches("()"))));
    }
    // `fieldName: 'name()'`
    if attribute == "LiveProp"
        && let Some(name) = arguments.get("fieldName").spelled()
    {
        methods.extend(name.strip_suffix("()").map(|method| name.part(method)));
    }
    methods
}

/// Doctrine's constants have their own names as values, so they need not be installed.
///
/// The method is named after the event, so the result is written nowhere that a rename could change.
pub fn doctrine_event(event: &Node) -> Option<Text> {
    match &event.value {
        Value::Text(name) | Value::Constant(_, name) => Some(name.as_str().into()),
        _ => None,
    }
}

/// Schedulers, Doctrine and bundles register what they find by attributes such as `AsCronTask`.
fn registers_with_a_bundle(attribute: &str) -> bool {
    let is_as_something = attribute.strip_prefix("As").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    is_as_something && !READ_ELSEWHERE.iter().any(|prefix| attribute.starts_with(prefix))
}
