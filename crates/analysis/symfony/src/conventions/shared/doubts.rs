//! Which unresolved places could change the uses of one symbol.

use syntax::Member;

use super::model::Model;
use super::usages::{Symbol, routes_of};
use crate::app::{Area, CONSTRUCTOR, Place, Unresolved};

/// The unresolved places that could be uses of the symbol, or could make it used.
pub fn doubts(model: &Model<'_>, symbol: &Symbol<'_>, is_script: bool) -> Vec<(Place, String)> {
    let Model { app, services, .. } = model;
    let class = symbol.class;
    let member = symbol.member.and_then(|name| class.member(name));
    let is_reachable = symbol.member.is_none() || member.is_some_and(|member| member.is_public);
    let is_callable = is_reachable && !symbol.member.is_some_and(|name| name.starts_with('$'));
    let routes = routes_of(model, symbol);
    let is_controller = ["Controller", "Action"].iter().any(|word| class.name.contains(word));
    let is_service = services.own(app, &class.name).is_some()
        || services.written().any(|service| service.definition.get("class").text() == Some(&class.name));
    let is_component = model.components.iter().any(|component| component.class.as_ref() == Some(&class.name));
    let has_constants = class.constants.entries().any(|(name, _)| !name.starts_with('$') && symbol.is_class_or(name));
    let could_matter = |entry: &Unresolved| match entry.area {
        Area::Stimulus => is_script,
        _ if is_script => false,
        Area::Route if entry.defines => !routes.is_empty() || (is_callable && is_controller),
        Area::Route => routes.iter().any(|route| entry.may_stand_for(route)),
        Area::Service if entry.defines => is_callable && is_service,
        Area::Service => is_service && symbol.is_class_or(CONSTRUCTOR),
        Area::PhpMember => {
            let names_it = |member: &Member| member.name.to_lowercase().contains(&entry.known_part.to_lowercase());
            is_reachable && member.is_some_and(names_it)
        }
        Area::Constant => {
            has_constants && entry.may_stand_for(&format!("\\{}::{}", class.name, symbol.member.unwrap_or_default()))
        }
        Area::Component => is_component && symbol.is_class_or("mount"),
        Area::EntryPoint | Area::TwigCallable => is_callable && entry.place.file == class.file,
        Area::Template | Area::Parameter | Area::EnvVar => false,
    };
    let unresolved = app.unresolved();
    unresolved
        .iter()
        .filter(|entry| could_matter(entry))
        .map(|entry| (entry.place.clone(), entry.reason.clone()))
        .collect()
}
