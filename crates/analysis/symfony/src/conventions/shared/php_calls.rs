//! The method calls of PHP, as conventions link them.

use std::ops::Deref;

use php::{CallRef, ClassRef};
use source::FileRange;
use syntax::value::Node;

use super::model::Model;
use crate::app::{App, Fit, LinkKind, NameKind, Strength};

pub const CONTROLLERS: [&str; 2] = [
    "Symfony\\Bundle\\FrameworkBundle\\Controller\\AbstractController",
    "Symfony\\Bundle\\FrameworkBundle\\Controller\\ControllerHelper",
];
/// So much else has these that a call with an unknown receiver and an unknown name points to nothing.
const COMMON_METHODS: [&str; 4] = ["get", "has", "load", "stream"];

pub struct PhpCall<'a, 'f> {
    pub app: &'a App<'f>,
    pub call: CallRef<'f>,
}

impl<'f> Deref for PhpCall<'_, 'f> {
    type Target = CallRef<'f>;

    fn deref(&self) -> &CallRef<'f> {
        &self.call
    }
}

impl<'f> Model<'f> {
    /// The application's calls of the methods of these names.
    pub fn php_calls<'s>(&'s self, methods: &[&str]) -> impl Iterator<Item = PhpCall<'s, 'f>> + use<'s, 'f> {
        self.app.method_calls(methods).into_iter().map(|call| PhpCall { app: &self.app, call })
    }
}

impl<'f> PhpCall<'_, 'f> {
    /// Whether the receiver is an instance of one of the classes of these full names.
    pub fn fit(&self, classes: &[&str]) -> Fit {
        self.app.receiver_fit(self.call, classes)
    }

    pub fn is_on(&self, classes: &[&str]) -> bool {
        self.app.is_on(self.call, classes)
    }

    /// An override that calls its parent's method passes on what its own callers name.
    pub fn controller_fit(&self) -> Fit {
        let fit = self.fit(&CONTROLLERS);
        if self.is_on_parent() { fit.min(Fit::Uncertain) } else { fit }
    }

    /// The first argument, which can also be passed by one of these names.
    pub fn first_argument(&self, parameter_names: &[&str]) -> &'f Node {
        let arguments = self.arguments();
        parameter_names.iter().fold(arguments.at(0), |argument, name| argument.or(arguments.get(name)))
    }

    pub fn link_first(&self, names: NameKind, kind: LinkKind, parameter_names: &[&str], strength: Strength) {
        self.app.link_names(names, kind, self.path(), self.first_argument(parameter_names), strength);
    }

    /// Links the first argument as far as the receiver fits. An uncertain receiver makes an uncertain link.
    pub fn link_first_if(&self, fit: Fit, names: NameKind, kind: LinkKind, parameters: &[&str], strength: Strength) {
        match fit {
            Fit::No => {}
            Fit::Uncertain if !COMMON_METHODS.contains(&self.name()) => {
                self.link_first(names, kind, parameters, Strength::Possible)
            }
            Fit::Unlikely | Fit::Uncertain => self.link_known(names, kind, self.first_argument(parameters)),
            Fit::Certain => self.link_first(names, kind, parameters, strength),
        }
    }

    /// Makes uncertain links, and passes over a name of which no part is known.
    fn link_known(&self, names: NameKind, kind: LinkKind, argument: &Node) {
        for written in argument.choices() {
            if written.origins().iter().any(|origin| !self.app.known_ends(origin).0.is_empty()) {
                self.app.link_names(names, kind, self.path(), written, Strength::Possible);
                continue;
            }
            for choice in self.app.evaluate(written).choices() {
                if let Some(name) = choice.spelled() {
                    let place = FileRange::at(self.path(), choice.span);
                    self.app.link(names.named(name), kind, place, Strength::Possible);
                }
            }
        }
    }

    /// The application's version of a controller's method can take other names than the framework's.
    pub fn is_overridden(&self) -> bool {
        let Some(owner) = self.owner().filter(|_| self.is_on_this()) else { return false };
        let lineage = self.app.php.lineage(owner);
        let mut declarations = lineage.declarations(self.name());
        declarations.any(|method| method.class.is_own() && !self.passes_name_on(method.class))
    }

    /// Whether a class's override gives its first argument to its parent's method as it is.
    fn passes_name_on(&self, class: ClassRef<'_>) -> bool {
        let first = class.member(self.name()).and_then(|method| method.parameters().first());
        let passed = class.parent_call(self.name()).and_then(|call| call.arguments().at(0).variable_name());
        first.zip(passed).is_some_and(|(first, passed)| passed.strip_prefix('$') == Some(&first.name))
    }
}
