//! The tags, functions, filters and tests that templates use.

use std::rc::Rc;

use source::{File, FileRange};
use syntax::value::{Node, Text};
use syntax::{Call, CallKind, Language};

use super::model::Model;
use crate::app::{App, LinkKind, NameKind, Strength, Target};
use crate::conventions::twig_callables::CallableKind;

pub struct TwigCall<'a, 'f> {
    pub app: &'a App<'f>,
    pub file: &'a File,
    pub call: &'a Call,
    /// The template asks whether these names exist.
    guarded: Rc<[&'a str]>,
}

impl<'f> Model<'f> {
    pub fn twig_calls(&self, kind: CallKind) -> impl Iterator<Item = TwigCall<'_, 'f>> {
        let app = &self.app;
        app.files_in(Language::Twig).flat_map(move |file| {
            let of_kind = |kind| file.facts().calls.iter().filter(move |call| call.kind == kind);
            let guarded: Rc<[&str]> = of_kind(CallKind::Guard).map(|guard| guard.name.as_str()).collect();
            of_kind(kind).map(move |call| TwigCall { app, file, call, guarded: guarded.clone() })
        })
    }

    /// The calls of these functions of the framework. One that the application defines replaces the framework's.
    pub fn twig_functions<'s>(&'s self, names: &'s [&str]) -> impl Iterator<Item = TwigCall<'s, 'f>> {
        self.twig_calls(CallKind::Function)
            .filter(|site| names.contains(&site.name()) && !self.defines_function(site.name()))
    }

    pub fn defines_function(&self, name: &str) -> bool {
        self.callables.iter().any(|callable| callable.kind == CallableKind::Function && callable.name == name)
    }
}

impl<'a> TwigCall<'a, '_> {
    pub fn name(&self) -> &'a str {
        &self.call.name
    }

    pub fn spelled_name(&self) -> Text {
        Text::written(self.file.path.as_str(), self.call.span, self.name())
    }

    pub fn argument(&self, position: usize, name: &str) -> &'a Node {
        self.call.arguments.argument(position, name)
    }

    /// A name is optional if the template asks whether it exists.
    pub fn strength_of(&self, name: &str) -> Strength {
        if self.guarded.contains(&name) { Strength::Optional } else { Strength::Required }
    }

    pub fn link_names(&self, names: NameKind, kind: LinkKind, node: &Node, strength: Strength) {
        self.app.link_names(names, kind, &self.file.path, node, strength);
    }

    pub fn link_to(&self, target: Target, kind: LinkKind, strength: Strength) {
        self.app.link(target, kind, FileRange::at(&self.file.path, self.call.span), strength);
    }
}
