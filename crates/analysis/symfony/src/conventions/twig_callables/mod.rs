//! The functions, filters and tests that PHP adds to Twig.

mod provided;

pub use provided::{Provided, is_built_in};
use syntax::value::Node;
use syntax::{CallKind, Language};

use crate::app::{App, Area, CallableKind, MethodRef, Place, Strength, Target, short_name};

/// Each kind with its class and its attribute.
pub(super) const DECLARATIONS: [(CallableKind, &str, &str); 3] = [
    (CallableKind::Function, "TwigFunction", "AsTwigFunction"),
    (CallableKind::Filter, "TwigFilter", "AsTwigFilter"),
    (CallableKind::Test, "TwigTest", "AsTwigTest"),
];

pub struct Callable {
    pub kind: CallableKind,
    pub name: String,
    /// `Class::method`, as it is written. `None` for a closure or a function.
    pub method: Option<String>,
    pub place: Place,
}

impl Callable {
    pub fn is_target(&self, target: &Target) -> bool {
        let Target::TwigCallable { kind, name } = target else { return false };
        *kind == self.kind && matches_name(&self.name, name)
    }
}

/// A `*` in what is declared stands for anything.
pub(super) fn matches_name(declared: &str, name: &str) -> bool {
    match (declared.split_once('*'), declared.rsplit_once('*')) {
        (Some((start, _)), Some((_, end))) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        _ => name == declared,
    }
}

pub fn callables(app: &App<'_>) -> Vec<Callable> {
    let mut callables = Vec::new();
    for (kind, twig_class, attribute) in DECLARATIONS {
        for (file, call) in app.calls(Language::Php) {
            if call.kind == CallKind::New && short_name(&call.name) == twig_class {
                let method = app.callable_name(call.arguments.argument(1, "callable"));
                callables.extend(declare(app, kind, file, call.arguments.argument(0, "name"), method));
            }
        }
        for class in app.classes_with_links() {
            for member in &class.members {
                for arguments in app.attribute_arguments(&member.attributes, attribute) {
                    let method = format!("{}::{}", class.name, member.name);
                    callables.extend(declare(app, kind, &class.file, arguments.argument(0, "name"), Some(method)));
                }
            }
        }
    }
    callables
}

fn declare(app: &App<'_>, kind: CallableKind, file: &str, name: &Node, method: Option<String>) -> Vec<Callable> {
    // The method is in use even if its name in Twig is not known.
    if let Some(method) = &method {
        let target = Target::Method(MethodRef::parse(method));
        app.link(target, "twig extension", Place::new(file, name.line), Strength::Required);
    }
    let place = Place::new(file, name.line);
    let mut declared = Vec::new();
    for choice in app.evaluate(name).choices() {
        match choice.text() {
            Some(name) => {
                declared.push(Callable { kind, name: name.to_owned(), method: method.clone(), place: place.clone() })
            }
            None => app.unresolved_definition(Area::TwigCallable, place.clone(), "this name is computed"),
        }
    }
    declared
}
