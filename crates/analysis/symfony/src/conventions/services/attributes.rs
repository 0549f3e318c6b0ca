//! The attributes that name services, and the classes that change the container.

use php::{ClassRef, MemberRef};
use source::FileRange;
use syntax::php::short_name;
use syntax::value::Node;

use super::SERVICE;
use super::links::{DECORATES, link_service_reference};
use crate::app::{App, INJECTED, MethodRef, Owner, PARAMETER, Strength, Target, expressions};
use crate::conventions::parameters::{ENV_VAR, link_env_expression, link_placeholders};

/// Each attribute that injects a method, with the position of its service.
const METHOD_INJECTORS: [(&str, usize); 3] =
    [("AutowireCallable", 1), ("AutowireMethodOf", 0), ("AutowireServiceClosure", 0)];

pub fn link(app: &App<'_>) {
    for (class, arguments) in app.attributes_named("Autowire") {
        link_autowire(app, class.path(), &arguments);
    }
    for (name, position) in METHOD_INJECTORS {
        for (class, arguments) in app.attributes_named(name) {
            let service = arguments.argument(position, "service");
            app.link_names(SERVICE, INJECTED, class.path(), service, Strength::Required);
            if let Some(id) = service.spelled()
                && let Some(method) = arguments.argument(2, "method").spelled()
            {
                let target = Target::Method(MethodRef::new(Owner::parse(id), method));
                app.link(target, INJECTED, FileRange::at(class.path(), arguments.span), Strength::Required);
            }
        }
    }
    for (class, arguments) in app.attributes_named("AsDecorator") {
        app.link_names(SERVICE, DECORATES, class.path(), arguments.argument(0, "decorates"), Strength::Required);
    }
    for class in app.own_classes() {
        for method in class.methods_and_properties().filter(|method| changes_container(class, *method)) {
            let place = method.place();
            app.unresolved_definition(SERVICE, place, "this code changes the container as it is compiled");
        }
    }
}

fn changes_container(class: ClassRef<'_>, method: MemberRef<'_>) -> bool {
    match method.spelled() {
        "process" => class
            .supertypes()
            .any(|parent| parent.starts_with("Symfony\\") && short_name(parent) == "CompilerPassInterface"),
        "load" | "loadExtension" | "build" => {
            let mut types = method.parameters().iter().flat_map(|parameter| &parameter.classes);
            types.any(|class| class.ends_with("\\ContainerBuilder"))
        }
        _ => false,
    }
}

fn link_autowire(app: &App<'_>, file: &str, arguments: &Node) {
    for leaf in arguments.argument(0, "value").leaves() {
        link_service_reference(app, file, leaf);
        if let Some(text) = leaf.spelled() {
            link_placeholders(app, &FileRange::at(file, leaf.span), text);
        }
    }
    app.link_names(SERVICE, INJECTED, file, arguments.argument(1, "service"), Strength::Required);
    let expression = arguments.argument(2, "expression");
    if !expression.is_null() {
        let place = FileRange::at(file, arguments.span);
        expressions::link_members(app, &place, expression.text().unwrap_or_default());
        app.unresolved_use(SERVICE, place, "an expression is not followed");
    }
    for (expression, place) in app.names(ENV_VAR, file, arguments.argument(3, "env")) {
        link_env_expression(app, &place, &expression);
    }
    app.link_names(PARAMETER, INJECTED, file, arguments.argument(4, "param"), Strength::Required);
}
