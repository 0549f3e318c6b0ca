//! Gives a `Route` attribute the name that Symfony would otherwise derive from its class and method.

use super::route::Route;
use crate::app::MethodRef;
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Edit, Texts};

/// A route whose attribute has no name.
pub struct Unnamed {
    pub route: Route,
    /// What the class's attribute puts in front of every name.
    pub prefix: String,
    /// Whether no other class can have a route from the same attribute.
    pub is_sole: bool,
}

pub fn unnamed(model: &Model<'_>, is_wanted: impl Fn(&Route) -> bool) -> Vec<Unnamed> {
    let app = &model.app;
    let mut found = Vec::new();
    for route in model.routes.all.iter().filter(|route| is_wanted(route)) {
        let Some(controller) = route.controller().map(|controller| MethodRef::parse(&controller)) else { continue };
        let lineage = app.lineage(controller.owner.name());
        let Some(class) = lineage.found.first() else { continue };
        let on_class = app.attribute_arguments(&class.attributes, "Route");
        let method = lineage.found.iter().find_map(|owner| owner.member(controller.name()));
        let on_method = method.map(|method| app.attribute_arguments(&method.attributes, "Route")).unwrap_or_default();
        let prefix = on_class.first().and_then(|arguments| arguments.argument(1, "name").text()).unwrap_or_default();
        let mut at_its_place =
            on_method.iter().chain(&on_class).filter(|arguments| arguments.span == route.place.span());
        let is_an_attribute = lineage.found.iter().any(|owner| owner.file == route.place.file);
        if is_an_attribute && at_its_place.next().is_some_and(|arguments| arguments.argument(1, "name").is_null()) {
            let shares_place =
                |other: &Route| other.place == route.place && other.canonical_name() != route.canonical_name();
            let is_sole = class.file == route.place.file && !model.routes.all.iter().any(shares_place);
            found.push(Unnamed { route: route.clone(), prefix: prefix.to_owned(), is_sole });
        }
    }
    found
}

impl Unnamed {
    /// `None` if its attribute cannot hold this name.
    pub fn naming(&self, texts: &Texts, name: &str) -> Option<Edit> {
        let own_part = name.strip_prefix(&self.prefix).filter(|_| self.is_sole)?;
        let place = &self.route.place;
        let text = texts.get(&place.file)?;
        let (name_start, opening) = (place.start as usize, place.end as usize);
        // A subclass of the attribute may have no parameter `name`.
        if !text.get(name_start..=opening)?.ends_with("Route(") {
            return None;
        }
        let (start, new) = further_argument(text, opening, &format!("name: '{own_part}'"))?;
        Some(Edit { file: place.file.clone(), start, old: String::new(), new })
    }
}

/// Where and how to write it after the others. `opening` is the offset of their parenthesis.
pub fn further_argument(text: &str, opening: usize, argument: &str) -> Option<(usize, String)> {
    let arguments = text[opening..opening + closing_parenthesis(&text[opening..])?].trim_end();
    // Behind a comment, the argument would be a part of it.
    if arguments.lines().next_back()?.contains(" //") {
        return None;
    }
    let new = match arguments.chars().next_back()? {
        '(' => argument.to_owned(),
        ',' => format!(" {argument},"),
        _ => format!(", {argument}"),
    };
    Some((opening + arguments.len(), new))
}

/// `code` begins with the opening one.
pub fn closing_parenthesis(code: &str) -> Option<usize> {
    let mut depth = 0;
    let mut quote = None;
    let mut letters = code.char_indices();
    while let Some((offset, letter)) = letters.next() {
        match (quote, letter) {
            (Some(_), '\\') => _ = letters.next(),
            (Some(opening), _) if letter == opening => quote = None,
            (None, '\'' | '"') => quote = Some(letter),
            (None, '(') => depth += 1,
            (None, ')') if depth == 1 => return Some(offset),
            (None, ')') => depth -= 1,
            _ => {}
        }
    }
    None
}
