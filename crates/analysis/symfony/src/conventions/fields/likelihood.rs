//! Whether a value of unknown type seems to be of one class or of another, by the names around it.
//!
//! This sorts what `usages` cannot be sure of. No edit and no finding depends on it.

use syntax::php::short_name;

use super::{Clue, FieldUse};
use crate::app::App;
use crate::conventions::shared::Model;
use crate::conventions::shared::types::Access;

pub struct Likelihood<'a, 'f> {
    model: &'a Model<'f>,
    app: &'a App<'f>,
    class: &'a str,
    /// The unrelated classes that have a member of the same name.
    rivals: Vec<&'a str>,
}

/// The same for `ProductVariant` and `product_variant`.
fn folded(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
}

impl<'a, 'f> Likelihood<'a, 'f> {
    pub fn new(model: &'a Model<'f>, app: &'a App<'f>, class: &'a str, members: &[String]) -> Self {
        let mut likelihood = Self { model, app, class, rivals: Vec::new() };
        let access = Access::Twig { is_call: false };
        let members: Vec<String> =
            members.iter().flat_map(|member| access.candidates(&access.spellings(member)[0]).concat()).collect();
        for other in model.app.own_classes().filter(|other| !model.app.is_in_tests(other.path())) {
            if members.iter().any(|member| other.member(member).is_some()) {
                let holders = app.descendants(other.name()).into_iter().chain([other.name()]);
                let unrelated: Vec<&str> = holders.filter(|holder| !likelihood.is_related(holder)).collect();
                likelihood.rivals.extend(unrelated);
            }
        }
        likelihood
    }

    pub fn is_related(&self, other: &str) -> bool {
        self.app.inherits(other, self.class) || self.app.inherits(self.class, other)
    }

    /// Whether nothing speaks for another class.
    pub fn fits(&self, found: &FieldUse) -> bool {
        if !found.receivers.is_empty() {
            return false;
        }
        let (value, attributes) = match &found.clue {
            Clue::None => ("", &[][..]),
            Clue::Alias(alias) if self.is_alias_of_others(alias) => return false,
            Clue::Alias(alias) => (alias.as_str(), &[][..]),
            Clue::Value { name, other_attributes } => (name.as_str(), other_attributes.as_slice()),
        };
        let value = folded(value);
        let value = ["repository", "form"].iter().fold(value.as_str(), |name, ending| name.trim_end_matches(ending));
        let path = folded(&found.place.file);
        let best = |classes: &[&str]| {
            let mut ranked: Vec<_> = classes.iter().map(|class| (rank(class, value, &path), *class)).collect();
            ranked.sort();
            ranked.into_iter().rev().find(|(_, class)| self.has_most(class, attributes)).map(|(rank, _)| rank)
        };
        let mut family = self.app.descendants(self.class);
        family.push(self.class);
        let is_named_after_it = family.iter().any(|class| rank(class, value, &path).0 > 0);
        match (best(&family), best(&self.rivals)) {
            // It has more attributes than any one class, as when a template serves a whole hierarchy.
            (None, None) => is_named_after_it,
            (own, rival) => own >= rival,
        }
    }

    fn is_alias_of_others(&self, alias: &str) -> bool {
        let mut entities = self.model.fields().aliases.iter().filter(|(name, _)| name == alias).peekable();
        entities.peek().is_some() && !entities.any(|(_, entity)| self.is_related(entity))
    }

    /// One template can serve several classes in its branches, so two of three are enough.
    fn has_most(&self, class: &str, attributes: &[String]) -> bool {
        let has = |name: &&String| {
            [false, true].into_iter().any(|is_call| !Access::Twig { is_call }.resolve(self.app, class, name).is_empty())
        };
        let is_form_view = attributes.iter().any(|name| name == "vars");
        is_form_view || attributes.iter().filter(has).count() * 3 >= attributes.len() * 2
    }
}

/// How well the value's name fits the class, and then how much of the class's name is in the file's path.
fn rank(class: &str, value: &str, path: &str) -> (u8, usize) {
    let name = folded(short_name(class).trim_end_matches("Interface"));
    let is_part = value.len() > 2 && (name.ends_with(value) || value.ends_with(&name));
    let by_value = if name == value { 2 } else { u8::from(is_part) };
    (by_value, if path.contains(&name) { name.len() } else { 0 })
}
