//! The links in PHP's attributes, and the classes that change the container.

use super::config_links::{link_placeholders, link_service_reference};
use super::placeholders::env_var_name;
use super::{App, Area, INVOKE, MethodRef, Named, Owner, Place, Strength, Target, short_name};
use crate::parse::{Attribute, Class, Member};
use crate::value::Node;

/// Attributes on a method for which something other than the application's code calls it.
const HOOKS: [&str; 15] = [
    "Callback",
    "ExposeInTemplate",
    "LiveAction",
    "LiveListener",
    "PostLoad",
    "PostMount",
    "PostPersist",
    "PostRemove",
    "PostUpdate",
    "PreFlush",
    "PreMount",
    "PrePersist",
    "PreRemove",
    "PreUpdate",
    "Required",
];
/// How the attributes begin that another module reads.
const READ_ELSEWHERE: [&str; 7] =
    ["AsAlias", "AsCommand", "AsDecorator", "AsEventListener", "AsMessageHandler", "AsTwig", "AsLive"];

pub fn link(app: &App<'_>) {
    for class in app.classes_with_links() {
        for attribute in &class.attributes {
            link_attribute(app, class, None, attribute);
        }
        for member in &class.members {
            if changes_container(class, member) {
                let place = Place::new(&class.file, member.line);
                app.unresolved_definition(Area::Service, place, "this code changes the container as it is compiled");
            }
            let on_parameters = member.parameters.iter().flat_map(|parameter| &parameter.attributes);
            for attribute in member.attributes.iter().chain(on_parameters) {
                link_attribute(app, class, Some(member), attribute);
            }
        }
    }
}

fn changes_container(class: &Class, method: &Member) -> bool {
    match method.name.as_str() {
        "process" => class
            .parents
            .iter()
            .any(|parent| parent.starts_with("Symfony\\") && short_name(parent) == "CompilerPassInterface"),
        "load" | "loadExtension" | "build" => {
            let mut types = method.parameters.iter().flat_map(|parameter| &parameter.types);
            types.any(|class| class.ends_with("\\ContainerBuilder"))
        }
        _ => false,
    }
}

fn link_attribute(app: &App<'_>, class: &Class, member: Option<&Member>, attribute: &Attribute) {
    let file = &class.file;
    let name = short_name(&attribute.class);
    let arguments = app.evaluate(&attribute.arguments);
    let member_name = member.map(|member| member.name.as_str());
    let link_own_method = |method: &str, strength| {
        let target = Target::Method(MethodRef::new(Owner::parse(&class.name), method));
        app.link(target, "attribute", Place::new(file, arguments.line), strength);
    };
    if HOOKS.contains(&name) {
        if let Some(method) = member_name {
            link_own_method(method, Strength::Optional);
        }
    } else if registers_with_a_bundle(name) {
        let in_arguments = arguments.get("method").or(arguments.get("event")).text();
        link_own_method(member_name.or(in_arguments).unwrap_or(INVOKE), Strength::Possible);
    } else if attribute.is(name) {
        link_framework_attribute(app, file, name, &arguments);
    }
}

/// Schedulers, Doctrine and bundles register what they find by attributes such as `AsCronTask`.
fn registers_with_a_bundle(attribute: &str) -> bool {
    let is_as_something = attribute.strip_prefix("As").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    is_as_something && !READ_ELSEWHERE.iter().any(|prefix| attribute.starts_with(prefix))
}

fn link_framework_attribute(app: &App<'_>, file: &str, name: &str, arguments: &Node) {
    let link = |named, label, node: &Node| app.link_names(named, label, file, node, Strength::Required);
    match name {
        "Autowire" => link_autowire(app, file, arguments),
        "AutowireCallable" | "AutowireMethodOf" | "AutowireServiceClosure" => {
            let position = if name == "AutowireCallable" { 1 } else { 0 };
            let service = arguments.argument(position, "service");
            link(Named::Service, "injected", service);
            if let Some(id) = service.text()
                && let Some(method) = arguments.argument(2, "method").text()
            {
                let target = Target::Method(MethodRef::new(Owner::parse(id), method));
                app.link(target, "injected", Place::new(file, arguments.line), Strength::Required);
            }
        }
        "AsDecorator" => link(Named::Service, "decorates", arguments.argument(0, "decorates")),
        "Template" => link(Named::Template, "renders", arguments.argument(0, "template")),
        _ => {}
    }
}

fn link_autowire(app: &App<'_>, file: &str, arguments: &Node) {
    for leaf in arguments.argument(0, "value").leaves() {
        link_service_reference(app, file, leaf);
        if let Some(text) = leaf.text() {
            link_placeholders(app, &Place::new(file, leaf.line), text);
        }
    }
    app.link_names(Named::Service, "injected", file, arguments.argument(1, "service"), Strength::Required);
    if !arguments.argument(2, "expression").is_null() {
        app.unresolved_use(Area::Service, Place::new(file, arguments.line), "an expression is not followed");
    }
    for (expression, place) in app.names(Area::EnvVar, file, arguments.argument(3, "env")) {
        let target = Target::EnvVar(env_var_name(&expression).to_owned());
        app.link(target, "injected", place, Strength::Required);
    }
    app.link_names(Named::Parameter, "injected", file, arguments.argument(4, "param"), Strength::Required);
}
