//! The links in PHP's calls and attributes, and in the bundles' configuration.

use super::references::{link_placeholders, link_reference};
use super::{App, Area, Place, Routes, Services, Strength, short_name};
use crate::parse::{Attribute, Call, CallKind, Class, Language, Member};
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
/// These have an area of their own.
const FOLLOWED: [&str; 7] =
    ["AsAlias", "AsCommand", "AsDecorator", "AsEventListener", "AsMessageHandler", "AsTwig", "AsLive"];

pub fn link(app: &App<'_>, services: &Services, routes: &Routes) {
    app.calls(Language::Php).for_each(|(file, call)| link_call(app, file, call));
    app.classes_with_links().for_each(|class| link_class(app, class));
    for (file, section) in &app.sections {
        for (bundle, settings) in section.entries().filter(|it| it.0 != "imports") {
            for leaf in settings.leaves() {
                // A default is declared as `env(NAME)`, with no `%`.
                link_placeholders(app, file, leaf);
                let Some(text) = leaf.text() else { continue };
                let guess =
                    |area, name| app.link(area, name, "configuration", Place::new(file, leaf.line), Strength::Possible);
                if text.ends_with(".twig") {
                    guess(Area::Template, text);
                } else if bundle == "twig" && text.starts_with('@') {
                    link_reference(app, file, leaf);
                } else if bundle != "services" && services.own(app, text).is_some() {
                    guess(Area::Service, text);
                } else if bundle != "services" && routes.named(text).next().is_some() {
                    guess(Area::Route, text);
                }
            }
        }
    }
}

fn link_call(app: &App<'_>, file: &str, call: &Call) {
    let (arguments, receiver) = (&call.arguments, call.receiver.to_lowercase());
    let is_controller = || {
        receiver == "$this" && ["AbstractController", "ControllerHelper"].iter().any(|it| app.is_a(&call.owner, it))
            || receiver.ends_with("\\controllerhelper")
    };
    // The receiver's declared class or, failing that, its name.
    let ends = |endings: &[&str]| {
        endings.iter().any(|ending| receiver.trim_end_matches("()").trim_end_matches("interface").ends_with(ending))
    };
    let is_twig = ends(&["twig\\environment", "twig"]);
    let link = |area, kind, names: &[&str], strength| {
        let given = names.iter().fold(arguments.at(0), |given, name| given.or(arguments.get(name)));
        app.link_names(area, kind, file, given, strength);
    };
    let is_template = || app.evaluate(arguments.at(0)).text().is_some_and(|it| it.ends_with(".twig"));
    match (call.kind, call.name.as_str()) {
        (CallKind::Mention, _) if arguments.is_known() => link(Area::Template, "names", &[], Strength::Possible),
        (
            CallKind::Method,
            "render" | "renderView" | "renderBlock" | "renderBlockView" | "renderForm" | "stream" | "display" | "load",
        ) if is_twig || (is_controller() && !["display", "load"].contains(&call.name.as_str())) => {
            link(Area::Template, "renders", &["view", "name"], Strength::Required);
        }
        // Something else renders it, and may have folders of its own.
        (CallKind::Method, "render" | "renderView") if is_template() => {
            link(Area::Template, "renders", &[], Strength::Optional)
        }
        (CallKind::Method, "htmlTemplate" | "textTemplate") => {
            link(Area::Template, "renders", &["template"], Strength::Required)
        }
        (CallKind::Method, "generateUrl" | "redirectToRoute") if receiver == "$this" || is_controller() => {
            link(
                Area::Route,
                "route name",
                &["route"],
                if is_controller() { Strength::Required } else { Strength::Possible },
            );
        }
        (CallKind::Method, "generate") if ends(&["router", "urlgenerator"]) => {
            link(Area::Route, "route name", &["name"], Strength::Required)
        }
        (CallKind::Method, "forward") if is_controller() => {
            link(Area::Method, "forward", &["controller"], Strength::Required)
        }
        (CallKind::Method, "getParameter") if is_controller() || ends(&["container"]) => {
            link(Area::Parameter, "read", &["name"], Strength::Required)
        }
        (CallKind::Method, "get")
            if ends(&["parameterbag", "containerbag"]) && !receiver.contains("httpfoundation") =>
        {
            link(Area::Parameter, "read", &["name"], Strength::Required);
        }
        // A service locator has ids of its own.
        (CallKind::Method, "get" | "has") if ends(&["container"]) => {
            link(Area::Service, "fetched", &["id"], Strength::Optional)
        }
        (CallKind::Method, "addListener") if ends(&["dispatcher"]) => {
            app.opaque(Area::EntryPoint, Place::new(file, call.line), "a listener is added at run time");
            let listener = app.evaluate(arguments.argument(1, "listener"));
            let method = listener.texts().collect::<Vec<_>>().join("::");
            if method.contains("::") {
                app.link(Area::Method, &method, "listener", Place::new(file, call.line), Strength::Optional);
            }
        }
        _ => {}
    }
}

fn link_class(app: &App<'_>, class: &Class) {
    let parents: Vec<&str> =
        class.parents.iter().filter(|it| it.starts_with("Symfony\\")).map(|it| short_name(it)).collect();
    let changes_container = |member: &&Member| match member.name.as_str() {
        "process" => parents.contains(&"CompilerPassInterface"),
        "load" | "loadExtension" | "build" => {
            member.parameters.iter().flat_map(|it| &it.types).any(|it| it.ends_with("\\ContainerBuilder"))
        }
        _ => false,
    };
    for member in class.members.iter().filter(changes_container) {
        app.opaque(
            Area::Service,
            Place::new(&class.file, member.line),
            "this code changes the container as it is compiled",
        );
    }
    class.attributes.iter().for_each(|attribute| link_attribute(app, class, None, attribute));
    for member in &class.members {
        let attributes = member.attributes.iter().chain(member.parameters.iter().flat_map(|it| &it.attributes));
        attributes.for_each(|attribute| link_attribute(app, class, Some(member), attribute));
    }
}

fn link_attribute(app: &App<'_>, class: &Class, member: Option<&Member>, attribute: &Attribute) {
    let (file, name, arguments) = (&class.file, short_name(&attribute.class), app.evaluate(&attribute.arguments));
    let place = Place::new(file, arguments.line);
    let link = |area, kind, node: &Node| app.link_names(area, kind, file, node, Strength::Required);
    let method = |name: &str, strength| {
        app.link(Area::Method, &format!("{}::{name}", class.name), "attribute", place.clone(), strength)
    };
    match name {
        _ if HOOKS.contains(&name) => member.iter().for_each(|member| method(&member.name, Strength::Optional)),
        "Autowire" if attribute.is(name) => {
            for leaf in arguments.argument(0, "value").leaves() {
                link_reference(app, file, leaf);
                link_placeholders(app, file, leaf);
            }
            link(Area::Service, "injected", arguments.argument(1, "service"));
            link(Area::Parameter, "injected", arguments.argument(4, "param"));
            for (variable, place) in app.names(Area::Variable, file, arguments.argument(3, "env")) {
                app.link(
                    Area::Variable,
                    variable.rsplit(':').next().unwrap_or_default(),
                    "injected",
                    place,
                    Strength::Required,
                );
            }
            if !arguments.argument(2, "expression").is_null() {
                app.unresolved(Area::Service, place, "an expression is not followed");
            }
        }
        "AutowireCallable" | "AutowireMethodOf" | "AutowireServiceClosure" if attribute.is(name) => {
            let service = arguments.argument(usize::from(name == "AutowireCallable"), "service");
            link(Area::Service, "injected", service);
            if let Some((service, method)) = service.text().zip(arguments.argument(2, "method").text()) {
                app.link(Area::Method, &format!("{service}::{method}"), "injected", place, Strength::Required);
            }
        }
        "AsDecorator" if attribute.is(name) => link(Area::Service, "decorates", arguments.argument(0, "decorates")),
        "Template" if attribute.is(name) => link(Area::Template, "renders", arguments.argument(0, "template")),
        // Schedulers, Doctrine and bundles register what they find by such attributes.
        _ if name.strip_prefix("As").is_some_and(|it| it.starts_with(char::is_uppercase))
            && !FOLLOWED.iter().any(|it| name.starts_with(it)) =>
        {
            let named = arguments.get("method").or(arguments.get("event")).text();
            method(member.map(|it| it.name.as_str()).or(named).unwrap_or("__invoke"), Strength::Possible);
        }
        _ => {}
    }
}
