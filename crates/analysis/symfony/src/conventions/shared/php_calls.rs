//! The method calls of PHP, with what is known of their receivers. A method that is asked for must be in the parser's list.

use std::sync::Arc;

use source::FileRange;
use syntax::{Call, CallKind, Class, Language};

use super::model::Model;
use crate::app::{App, LinkKind, NameKind, Strength};

pub struct PhpCall<'a, 'f> {
    pub app: &'a App<'f>,
    pub file: &'a str,
    pub call: &'a Call,
    /// It is in lower case: the declared class or, failing that, the name.
    pub receiver: String,
}

impl<'f> Model<'f> {
    pub fn php_calls<'s>(&'s self, methods: &'s [&str]) -> impl Iterator<Item = PhpCall<'s, 'f>> {
        let app = &self.app;
        let calls = app
            .calls(Language::Php)
            .filter(|(_, call)| call.kind == CallKind::Method && methods.contains(&call.name.as_str()));
        calls.map(move |(file, call)| PhpCall { app, file, call, receiver: call.receiver.to_lowercase() })
    }
}

impl PhpCall<'_, '_> {
    pub fn method(&self) -> &str {
        &self.call.name
    }

    pub fn place(&self) -> FileRange {
        FileRange::at(self.file, self.call.span)
    }

    /// Links the first argument, which can also be passed by one of these names.
    pub fn link_first(&self, names: NameKind, kind: LinkKind, parameter_names: &[&str], strength: Strength) {
        let mut argument = self.call.arguments.at(0);
        for name in parameter_names {
            argument = argument.or(self.call.arguments.get(name));
        }
        self.app.link_names(names, kind, self.file, argument, strength);
    }

    /// `router` stands for `RouterInterface`, `$router` and `$this->getRouter()` alike.
    pub fn is_on(&self, ending: &str) -> bool {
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
    pub fn is_overridden(&self) -> bool {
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

    pub fn is_on_controller(&self) -> bool {
        if self.receiver != "$this" {
            return self.receiver.ends_with("\\controllerhelper");
        }
        let class = &self.call.owner;
        (self.app.is_a(class, "AbstractController") || self.app.is_a(class, "ControllerHelper"))
            && !self.is_unrelated(class)
    }
}
