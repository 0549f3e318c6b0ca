//! Keeps the names of columns and tables that Doctrine derives from a property or a class, by writing them down.

mod columns;
pub mod tables;

pub use columns::keep_columns;
use source::Refusable;
use syntax::php::Attribute;
use syntax::value::Node;

use crate::app::{App, KnownAttribute};
use crate::conventions::forms::snake_case;

/// What Doctrine's naming strategy makes of a property's or a class's name.
fn derived_name(app: &App<'_>, name: &str, what: &str) -> Refusable<String> {
    let of_managers = app
        .settings("doctrine", "orm")
        .flat_map(|orm| [orm].into_iter().chain(orm.get("entity_managers").entries().map(|(_, manager)| manager)));
    let mut strategies: Vec<&str> = of_managers.filter_map(|manager| manager.get("naming_strategy").text()).collect();
    strategies.dedup();
    let is_set_by_code =
        || app.own_files.iter().any(|file| !app.is_in_tests(&file.path) && file.contains("NamingStrategy"));
    let follows_digit = name.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_uppercase());
    match strategies[..] {
        ["doctrine.orm.naming_strategy.underscore_number_aware"] => Ok(snake_case(name)),
        // Whether this one parts words after a digit depends on Doctrine's version.
        ["doctrine.orm.naming_strategy.underscore"] if !follows_digit => Ok(snake_case(name)),
        ["doctrine.orm.naming_strategy.default"] => Ok(name.to_owned()),
        [] if !is_set_by_code() => Ok(name.to_owned()),
        _ => Err(format!(
            "the naming strategy does not tell what {what} of `{name}` is called; name it in the mapping first"
        )),
    }
}

fn orm<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Node> {
    attributes.iter().find(|attribute| attribute.is_orm(name)).map(|attribute| &attribute.arguments)
}
