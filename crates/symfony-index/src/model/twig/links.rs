//! The links in templates.

use crate::model::{App, CallableKind, MacroSource, Named, Place, Strength, Target};
use crate::parse::{Call, CallKind, Language};
use crate::value::Node;

pub fn link(app: &App<'_>) {
    for (file, call) in app.calls(Language::Twig) {
        CallSite { app, file, call }.link();
    }
}

struct CallSite<'a> {
    app: &'a App<'a>,
    file: &'a str,
    call: &'a Call,
}

impl CallSite<'_> {
    fn link(&self) {
        match self.call.kind {
            CallKind::Tag => self.link_tag(),
            CallKind::Function => self.link_function(),
            CallKind::Filter => self.link_callable(CallableKind::Filter, "twig filter"),
            CallKind::Test => self.link_callable(CallableKind::Test, "twig test"),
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
        match self.call.name.as_str() {
            "include" => self.link_ignorable_templates(
                "includes",
                arguments.argument(0, "template"),
                arguments.argument(3, "ignore_missing"),
            ),
            "source" => self.link_ignorable_templates("reads", name, arguments.argument(1, "ignore_missing")),
            "block" => self.link_templates("uses blocks", arguments.argument(1, "template")),
            "path" | "url" => self.link_names(Named::Route, "route name", name, Strength::Required),
            "controller" => self.link_names(Named::Method, "embedded controller", arguments.at(0), Strength::Required),
            "component" => self.link_names(Named::Component, "component", name, Strength::Required),
            "attribute" => self.link_names(Named::Property, "twig attribute", arguments.at(1), Strength::Possible),
            _ => self.link_callable(CallableKind::Function, "twig function"),
        }
    }

    /// Optional, since Twig and the bundles have callables of their own.
    fn link_callable(&self, kind: CallableKind, label: &'static str) {
        self.link_to(Target::TwigCallable { kind, name: self.call.name.clone() }, label, Strength::Optional);
    }

    fn link_macro(&self) {
        let link_in = |template| {
            self.link_to(Target::Macro { template, name: self.call.name.clone() }, "macro call", Strength::Required);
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
        let strength =
            if names.len() > 1 || ignore_missing.is_true() { Strength::Optional } else { Strength::Required };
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
