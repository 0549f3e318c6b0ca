//! The members that a text in Symfony's expression language names.

use std::sync::LazyLock;

use regex_lite::Regex;
use source::FileRange;

use super::App;
use super::link::{LinkKind, Strength};
use super::target::Target;

pub const EXPRESSION: LinkKind = LinkKind::new("expression");

/// Strings are matched too, so that the dots in them are passed over.
static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"'[^']*'|"[^"]*"|(?P<receiver>\w*)\??\.(?P<name>[A-Za-z_]\w*)"#).expect("the pattern is valid")
});

/// Each member with the variable that it is read from, which is empty after a call.
pub fn members(expression: &str) -> impl Iterator<Item = (&str, &str)> {
    MEMBER
        .captures_iter(expression)
        .filter_map(|found| Some((found.name("receiver")?.as_str(), found.name("name")?.as_str())))
}

/// The receivers' classes are not known, so these are only possible.
pub fn link_members(app: &App<'_>, place: &FileRange, expression: &str) {
    for (_, name) in members(expression) {
        link_member(app, place, name);
    }
}

pub fn link_member(app: &App<'_>, place: &FileRange, name: &str) {
    app.link(Target::Property(name.to_owned()), EXPRESSION, place.clone(), Strength::Possible);
}
