//! Constants and enums that templates and configuration name in a text.

use source::{File, FileRange};
use syntax::Language;
use syntax::value::{Node, Value};

use super::App;
use super::link::{LinkKind, Strength};
use super::target::{PHP_CONSTANT, Target};

const CONSTANT: LinkKind = LinkKind::new("constant");

/// YAML's `!php/const` and `!php/enum`, and XML's `type="constant"`.
pub fn link_configuration(app: &App<'_>, file: &File) {
    // There they are ordinary references.
    if file.language() == Some(Language::Php) {
        return;
    }
    for leaf in file.facts().document.leaves() {
        if let Value::Constant(class, name) = &leaf.value {
            link(app, class, name, FileRange::at(&file.path, leaf.span), Strength::Required);
        }
    }
}

/// Twig's `constant('Class::NAME')`, or `constant('NAME', object)`.
pub fn link_twig(app: &App<'_>, file: &str, arguments: &Node, strength: impl Fn(&str) -> Strength) {
    let is_of_object = !arguments.argument(1, "object").is_null();
    for (text, place) in app.names(PHP_CONSTANT, file, arguments.argument(0, "constant")) {
        match text.split_once("::") {
            Some((class, name)) => link(app, class, name, place, strength(&text)),
            None if is_of_object => app.link(Target::Property(text.to_string()), CONSTANT, place, Strength::Possible),
            None => {}
        }
    }
}

fn link(app: &App<'_>, class: &str, name: &str, place: FileRange, strength: Strength) {
    let class = class.trim_start_matches('\\').to_owned();
    let target =
        if name == "class" { Target::Class(class.into()) } else { Target::Constant { class, name: name.to_owned() } };
    app.link(target, CONSTANT, place, strength);
}
