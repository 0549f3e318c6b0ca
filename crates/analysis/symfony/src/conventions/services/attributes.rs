//! The links in PHP's attributes, and the classes that change the container.

use syntax::value::Node;
use syntax::{Attribute, Class, Member};

use crate::app::{
    App, Area, KnownAttribute, MethodRef, Named, Owner, Place, Strength, Target, expressions, short_name,
};
use crate::conventions::entry_points::hooks;
use crate::conventions::parameters::{link_env_expression, link_placeholders, link_service_reference};

/// How the ancestors begin of the classes that can find things where the conventions would not.
const FINDERS: [(&str, Area, &str); 2] = [
    ("Twig\\Loader\\", Area::Template, "this loader can have templates of its own"),
    (
        "Symfony\\UX\\TwigComponent\\ComponentTemplateFinder",
        Area::Component,
        "this finder can have components of its own",
    ),
];
/// Where Turbo looks for an entity's template, unless `entity_template_prefixes` says otherwise.
const BROADCAST_PREFIX: (&str, &str) = ("App\\Entity\\", "broadcast/");

pub fn link(app: &App<'_>) {
    for class in app.classes_with_links() {
        for attribute in &class.attributes {
            link_attribute(app, class, None, attribute);
        }
        for (ancestor, area, reason) in FINDERS {
            if class.is_concrete && class.parents.iter().any(|parent| parent.starts_with(ancestor)) {
                app.unresolved_definition(area, Place::new(&class.file, class.line), reason);
            }
        }
        for member in &class.members {
            for parameter in &member.parameters {
                hooks::link_map_entity(app, &class.file, parameter);
            }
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
    hooks::link(app, class, member, attribute);
    let name = short_name(&attribute.class);
    if attribute.is(name) {
        link_framework_attribute(app, class, name, &app.evaluate(&attribute.arguments));
    }
}

fn link_framework_attribute(app: &App<'_>, class: &Class, name: &str, arguments: &Node) {
    let file = class.file.as_str();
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
        "Broadcast" => match arguments.get("template").or(arguments.at(0).get("template")) {
            template if template.is_null() => link_broadcast_template(app, class, arguments.line),
            template => link(Named::Template, "renders", template),
        },
        _ => {}
    }
}

fn link_broadcast_template(app: &App<'_>, class: &Class, line: u32) {
    let configured =
        app.settings("turbo", "broadcast").flat_map(|broadcast| broadcast.get("entity_template_prefixes").entries());
    let mut prefixes =
        configured.filter_map(|(namespace, folder)| Some((namespace, folder.text()?))).chain([BROADCAST_PREFIX]);
    let stem =
        prefixes.find_map(|(namespace, folder)| Some(format!("{folder}{}", class.name.strip_prefix(namespace)?)));
    let template = format!("{}.stream.html.twig", stem.as_ref().unwrap_or(&class.name).replace('\\', "/"));
    app.link(Target::Template(template), "renders", Place::new(&class.file, line), Strength::Required);
}

fn link_autowire(app: &App<'_>, file: &str, arguments: &Node) {
    for leaf in arguments.argument(0, "value").leaves() {
        link_service_reference(app, file, leaf);
        if let Some(text) = leaf.text() {
            link_placeholders(app, &Place::new(file, leaf.line), text);
        }
    }
    app.link_names(Named::Service, "injected", file, arguments.argument(1, "service"), Strength::Required);
    let expression = arguments.argument(2, "expression");
    if !expression.is_null() {
        let place = Place::new(file, arguments.line);
        expressions::link_members(app, &place, expression.text().unwrap_or_default());
        app.unresolved_use(Area::Service, place, "an expression is not followed");
    }
    for (expression, place) in app.names(Area::EnvVar, file, arguments.argument(3, "env")) {
        link_env_expression(app, &place, &expression);
    }
    app.link_names(Named::Parameter, "injected", file, arguments.argument(4, "param"), Strength::Required);
}
