//! The links in templates.

use syntax::value::Node;
use syntax::{Call, CallKind, Language};

use crate::app::{App, CallableKind, MacroSource, Named, Place, Strength, Target, constants};
use crate::conventions::routes::Routes;
use crate::conventions::twig_callables::Callable;

pub fn link(app: &App<'_>, routes: &Routes, callables: &[Callable]) {
    for file in app.files_in(Language::Twig) {
        let calls = &file.facts().calls;
        let guards = calls.iter().filter(|call| call.kind == CallKind::Guard);
        let guarded: Vec<&str> = guards.map(|guard| guard.name.as_str()).collect();
        for call in calls {
            CallSite { app, routes, callables, file: &file.path, guarded: &guarded, call }.link();
        }
    }
}

struct CallSite<'a, 'f> {
    app: &'a App<'f>,
    routes: &'a Routes,
    callables: &'a [Callable],
    file: &'a str,
    /// The names of which this template asks whether they exist.
    guarded: &'a [&'a str],
    call: &'a Call,
}

impl CallSite<'_, '_> {
    fn link(&self) {
        match self.call.kind {
            CallKind::Tag => self.link_tag(),
            CallKind::Function => self.link_function(),
            CallKind::Filter => self.link_callable(CallableKind::Filter, "twig filter"),
            CallKind::Test if self.call.name == "constant" => self.link_constant(),
            CallKind::Test => self.link_callable(CallableKind::Test, "twig test"),
            CallKind::Comparison => self.routes.link_comparison(self.app, self.file, self.call),
            CallKind::Member => {
                self.link_to(Target::Property(self.call.name.clone()), "twig attribute", Strength::Possible)
            }
            CallKind::Mention => {
                self.link_names(Named::Template, "names", self.call.arguments.at(0), Strength::Possible)
            }
            CallKind::Macro => self.link_macro(),
            _ => {}
        }
    }

    fn link_tag(&self) {
        let arguments = &self.call.arguments;
        let first = arguments.at(0);
        match self.call.name.as_str() {
            "extends" => self.link_templates("extends", first),
            "include" => self.link_ignorable_templates("includes", first, arguments.at(1)),
            "embed" => self.link_ignorable_templates("embeds", first, arguments.at(1)),
            "use" => self.link_templates("uses blocks", first),
            "import" | "from" => self.link_templates("imports", first),
            "form_theme" => {
                for theme in arguments.list() {
                    self.link_templates("form theme", theme);
                }
            }
            "component" => self.link_names(Named::Component, "component", first, Strength::Required),
            _ => {}
        }
    }

    fn link_function(&self) {
        let arguments = &self.call.arguments;
        let name = arguments.argument(0, "name");
        let is_own = |callable: &Callable| callable.kind == CallableKind::Function && callable.name == self.call.name;
        match self.call.name.as_str() {
            // The application's own replaces the framework's, and may still pass the name on to the router.
            function if self.callables.iter().any(is_own) => {
                self.link_callable(CallableKind::Function, "twig function");
                if matches!(function, "path" | "url") {
                    self.link_names(Named::Route, "route name", name, Strength::Possible);
                }
            }
            "include_only" => self.link_ignorable_templates(
                "includes",
                arguments.argument(0, "template"),
                arguments.argument(2, "ignore_missing"),
            ),
            "constant" => self.link_constant(),
            "enum" | "enum_cases" => self.link_names(Named::Class, "enum", arguments.at(0), Strength::Required),
            "include" => self.link_ignorable_templates(
                "includes",
                arguments.argument(0, "template"),
                arguments.argument(3, "ignore_missing"),
            ),
            "source" => self.link_ignorable_templates("reads", name, arguments.argument(1, "ignore_missing")),
            "block" => self.link_templates("uses blocks", arguments.argument(1, "template")),
            "path" | "url" => self.routes.link_generation(self.app, self.file, self.call, "name"),
            "controller" => self.link_names(Named::Method, "embedded controller", arguments.at(0), Strength::Required),
            "component" => self.link_names(Named::Component, "component", name, Strength::Required),
            "attribute" => self.link_names(Named::Property, "twig attribute", arguments.at(1), Strength::Possible),
            _ => self.link_callable(CallableKind::Function, "twig function"),
        }
    }

    fn strength_of(&self, name: &str) -> Strength {
        if self.guarded.contains(&name) { Strength::Optional } else { Strength::Required }
    }

    fn link_constant(&self) {
        constants::link_twig(self.app, self.file, &self.call.arguments, |name| self.strength_of(name));
    }

    fn link_callable(&self, kind: CallableKind, label: &'static str) {
        let name = &self.call.name;
        self.link_to(Target::TwigCallable { kind, name: name.clone() }, label, self.strength_of(name));
    }

    fn link_macro(&self) {
        let link_in = |template| {
            let name = &self.call.name;
            self.link_to(Target::Macro { template, name: name.clone() }, "macro call", self.strength_of(name));
        };
        let imported = self.call.arguments.at(0);
        if imported.is_null() {
            link_in(MacroSource::File(self.file.to_owned()));
        }
        // An import that is computed has been noted already.
        for name in self.app.evaluate(imported).choices().into_iter().filter_map(Node::text) {
            link_in(MacroSource::Named(name.to_owned()));
        }
    }

    fn link_templates(&self, label: &'static str, names: &Node) {
        self.link_ignorable_templates(label, names, &Node::default());
    }

    fn link_ignorable_templates(&self, label: &'static str, names: &Node, ignore_missing: &Node) {
        let names = names.list();
        // Of a list, Twig takes the first that exists.
        let strength = if names.len() > 1 || !(ignore_missing.is_null() || ignore_missing.is_false()) {
            Strength::Optional
        } else {
            Strength::Required
        };
        for name in names {
            self.link_names(Named::Template, label, name, strength);
        }
    }

    fn link_names(&self, named: Named, label: &'static str, node: &Node, strength: Strength) {
        self.app.link_names(named, label, self.file, node, strength);
    }

    fn link_to(&self, target: Target, label: &'static str, strength: Strength) {
        self.app.link(target, label, Place::new(self.file, self.call.line), strength);
    }
}
