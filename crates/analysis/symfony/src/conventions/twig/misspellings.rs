//! Where an attribute cannot be judged, a name that nearly is one of its likely class's still stands out.

use std::collections::HashSet;

use php::Type;

use crate::app::App;
use crate::conventions::shared::is_misspelling;
use crate::conventions::shared::types::{Access, Types};

/// A value of unknown type is taken for an entity that has at least so many of its other attributes.
const LEAST_SHARED: usize = 2;

pub struct Misspellings<'r, 'f> {
    app: &'r App<'f>,
    /// Each with its attributes.
    entities: Vec<(&'f str, HashSet<String>)>,
    /// In lower case, since Twig finds a getter in any.
    of_any_entity: HashSet<String>,
}

impl<'r, 'f> Misspellings<'r, 'f> {
    pub fn new(types: &Types<'r, 'f>) -> Self {
        let app = types.app;
        let entities = app.own_classes().map(|class| class.name()).filter(|class| types.mappings.is_entity(class));
        let entities: Vec<_> = entities.map(|class| (class, attributes_of(app, class))).collect();
        let of_any_entity =
            entities.iter().flat_map(|(_, attributes)| attributes).map(|name| name.to_lowercase()).collect();
        Self { app, entities, of_any_entity }
    }

    /// `others` are the other attributes that the template reads from the same value.
    pub fn class_meant(&self, name: &str, receiver: &Type<'f>, others: &[&str]) -> Option<String> {
        let has_similar = |attributes: &HashSet<String>| attributes.iter().any(|known| is_misspelling(name, known));
        let classes = receiver.class_names();
        let is_reached = |class: &&str| {
            [false, true].iter().any(|&is_call| !Access::Twig { is_call }.resolve(self.app, class, name).is_empty())
        };
        if receiver.array().is_some_and(|array| array.has(name)) || classes.iter().any(is_reached) {
            return None;
        }
        if !classes.is_empty() {
            return classes.into_iter().find(|class| has_similar(&attributes_of(self.app, class))).map(str::to_owned);
        }
        if others.len() < LEAST_SHARED || self.of_any_entity.contains(&name.to_lowercase()) {
            return None;
        }
        let fits = |attributes: &HashSet<String>| {
            let shared = others.iter().filter(|other| attributes.contains(**other)).count();
            shared >= LEAST_SHARED && shared * 3 >= others.len() * 2 && has_similar(attributes)
        };
        self.entities.iter().find(|(_, attributes)| fits(attributes)).map(|(class, _)| (*class).to_owned())
    }
}

fn attributes_of(app: &App<'_>, class: &str) -> HashSet<String> {
    let lineage = app.lineage(class);
    let members = lineage.members().filter(|member| member.is_public() && member.class.is_own());
    members.flat_map(|member| Access::Twig { is_call: false }.spellings(member.spelled())).collect()
}
