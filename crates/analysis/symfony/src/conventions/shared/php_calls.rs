//! The links in PHP's method calls. A method that is added here must be in the parser's list.

use std::sync::Arc;

use syntax::value::Node;
use syntax::{Call, CallKind, Class, Language};

use crate::app::Strength::{Optional, Possible, Required};
use crate::app::{App, Area, MethodRef, Named, Place, Strength, Target};
use crate::conventions::routes::Routes;

/// Controllers have these, beside Twig's environment.
const RENDERING_METHODS: [&str; 6] = ["render", "renderView", "renderBlock", "renderBlockView", "renderForm", "stream"];

pub fn link(app: &App<'_>, routes: &Routes) {
    for (file, call) in app.calls(Language::Php) {
        match call.kind {
            CallKind::Mention if call.arguments.is_known() => {
                app.link_names(Named::Template, "names", file, call.arguments.at(0), Possible);
            }
            CallKind::Method => CallSite { app, routes, file, call, receiver: call.receiver.to_lowercase() }.link(),
            CallKind::Comparison => routes.link_comparison(app, file, call),
            _ => {}
        }
    }
}

struct CallSite<'a, 'f> {
    app: &'a App<'f>,
    routes: &'a Routes,
    file: &'a str,
    call: &'a Call,
    /// In lower case: its declared class or, failing that, its name.
    receiver: String,
}

impl CallSite<'_, '_> {
    fn link(&self) {
        let method = self.call.name.as_str();
        let is_rendering = RENDERING_METHODS.contains(&method);
        match method {
            _ if is_rendering && self.is_on_controller() && self.is_overridden() => {
                self.link_first(Named::Template, "renders", &["view", "name"], Optional);
            }
            _ if is_rendering && (self.is_on_twig() || self.is_on_controller()) => {
                self.link_first(Named::Template, "renders", &["view", "name"], Required);
            }
            "display" | "load" if self.is_on_twig() => {
                self.link_first(Named::Template, "renders", &["view", "name"], Required)
            }
            // Something else renders it, and may have folders of its own.
            "render" | "renderView" if self.names_template() => {
                self.link_first(Named::Template, "renders", &[], Optional)
            }
            "htmlTemplate" | "textTemplate" => self.link_first(Named::Template, "renders", &["template"], Required),
            "generateUrl" | "redirectToRoute" if self.is_on_controller() && !self.is_overridden() => {
                self.routes.link_generation(self.app, self.file, self.call, "route")
            }
            "generateUrl" | "redirectToRoute" if self.receiver == "$this" => {
                self.link_first(Named::Route, "route name", &["route"], Possible)
            }
            "generate" if self.is_on("router") || self.is_on("urlgenerator") => {
                self.routes.link_generation(self.app, self.file, self.call, "name")
            }
            "forward" if self.is_on_controller() => {
                self.link_first(Named::Method, "forward", &["controller"], Required)
            }
            "getParameter" if self.is_on_controller() || self.is_on("container") => {
                self.link_first(Named::Parameter, "read", &["name"], Required)
            }
            "get" if self.is_on_parameter_bag() => self.link_first(Named::Parameter, "read", &["name"], Required),
            // A service locator has ids of its own.
            "get" | "has" if self.is_on("container") => self.link_first(Named::Service, "fetched", &["id"], Optional),
            "addPath" | "prependPath" if self.receiver.contains("loader") => {
                self.note_template_folder(&self.call.arguments)
            }
            "addMethodCall" if matches!(self.call.arguments.at(0).text(), Some("addPath" | "prependPath")) => {
                self.note_template_folder(self.call.arguments.at(1));
            }
            "addListener" if self.is_on("dispatcher") => self.link_listener(),
            _ => {}
        }
    }

    /// Links the first argument, which can also be passed by one of these names.
    fn link_first(&self, named: Named, label: &'static str, parameter_names: &[&str], strength: Strength) {
        let mut argument = self.call.arguments.at(0);
        for name in parameter_names {
            argument = argument.or(self.call.arguments.get(name));
        }
        self.app.link_names(named, label, self.file, argument, strength);
    }

    fn note_template_folder(&self, arguments: &Node) {
        let namespace = self.app.evaluate(arguments.argument(1, "namespace"));
        let named = namespace.text().filter(|namespace| *namespace != "__main__");
        let known_part = named.map(|namespace| format!("@{namespace}/")).unwrap_or_default();
        let place = Place::new(self.file, self.call.line);
        self.app.unresolved_family(Area::Template, place, "a folder of templates is added by code", &known_part);
    }

    fn link_listener(&self) {
        let place = Place::new(self.file, self.call.line);
        self.app.unresolved_definition(Area::EntryPoint, place.clone(), "a listener is added at run time");
        if let Some(method) = self.app.callable_name(self.call.arguments.argument(1, "listener")) {
            self.app.link(Target::Method(MethodRef::parse(&method)), "listener", place, Optional);
        }
    }

    fn names_template(&self) -> bool {
        let argument = self.app.evaluate(self.call.arguments.at(0));
        argument.text().is_some_and(|name| name.ends_with(".twig"))
    }

    /// `router` stands for `RouterInterface`, `$router` and `$this->getRouter()` alike.
    fn is_on(&self, ending: &str) -> bool {
        let has_name = self.receiver.trim_end_matches("()").trim_end_matches("interface").ends_with(ending);
        has_name && !self.is_unrelated(&self.call.receiver)
    }

    /// Whether a class of the repository is only named like one of the framework's.
    fn is_unrelated(&self, class: &str) -> bool {
        if !class.contains('\\') {
            return false;
        }
        let lineage = self.app.lineage(class);
        let is_own = |class: &Arc<Class>| self.app.files.is_listed(&class.file);
        !lineage.found.is_empty() && lineage.is_complete() && lineage.found.iter().all(is_own)
    }

    /// The application's version of a controller's method can take other names than the framework's.
    fn is_overridden(&self) -> bool {
        let lineage = self.app.lineage(&self.call.owner);
        let mut declaring = lineage.found.iter().filter(|class| class.member(&self.call.name).is_some());
        declaring.any(|class| self.app.files.is_listed(&class.file) && !self.passes_name_on(class))
    }

    /// Whether a class's override gives its first argument to its parent's method as it is.
    fn passes_name_on(&self, class: &Class) -> bool {
        let Some(file) = self.app.files.get(&class.file) else { return false };
        let Some(first) = class.member(&self.call.name).and_then(|method| method.parameters.first()) else {
            return false;
        };
        let mut to_parent =
            file.facts().calls.iter().filter(|call| call.receiver == "parent" && call.name == self.call.name);
        to_parent.any(|call| call.arguments.at(0).variable_name() == Some(&first.name))
    }

    fn is_on_twig(&self) -> bool {
        self.is_on("twig\\environment") || self.is_on("twig")
    }

    fn is_on_controller(&self) -> bool {
        if self.receiver != "$this" {
            return self.receiver.ends_with("\\controllerhelper");
        }
        let class = &self.call.owner;
        (self.app.is_a(class, "AbstractController") || self.app.is_a(class, "ControllerHelper"))
            && !self.is_unrelated(class)
    }

    /// The container's, and not a request's.
    fn is_on_parameter_bag(&self) -> bool {
        (self.is_on("parameterbag") || self.is_on("containerbag")) && !self.receiver.contains("httpfoundation")
    }
}
