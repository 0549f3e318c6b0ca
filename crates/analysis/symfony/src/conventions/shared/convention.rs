//! What a convention tells the rest of the analyser.

use php::ClassRef;
use source::{Change, FileRange, Refusable};

use super::found::{LinkRow, Listing};
use super::model::Model;
use super::symbol::Symbol;
use super::unused::{Survey, UnusedName};
use super::verdict::{Mistake, Rule};
use crate::app::{App, Link, Section, Unresolved};
use crate::conventions::fields::Reader;
use crate::conventions::routes::Route;
use crate::conventions::serializer::Serialisation;
use crate::conventions::shared::rename::{MovedNamespace, RenamedClass, RenamedMember, Renamer, Signatures};

/// A convention implements only the methods that it has something to say to.
pub trait Convention: Sync {
    /// Records, with [`App::link`], the places that name something. `model.links` is still empty.
    fn link(&self, _model: &Model<'_>) {}

    /// Does the same for the places in PHP and Twig. It is asked once for all environments, as [`App::once`] says.
    fn link_code(&self, _model: &Model<'_>) {}

    /// Does the same for the places in one section of the configuration, and is asked once for each.
    fn link_section(&self, _app: &App<'_>, _section: &Section) {}

    /// The routes of an import whose `type` names this convention's loader.
    fn load_routes(&self, _app: &App<'_>, _loader: &str, _import: &FileRange) -> Option<Vec<Route>> {
        None
    }

    /// The places that give a class to a serializer, which makes public names of its fields.
    fn serialisations(&self, _model: &Model<'_>) -> Vec<Serialisation> {
        Vec::new()
    }

    /// The links that only `check` needs, and that cost too much to find for every question.
    fn links_to_check(&self, _model: &Model<'_>) -> Vec<Link> {
        Vec::new()
    }

    /// How `check` judges the links to its names. A kind of name that has no rule is never reported.
    fn rules(&self) -> Vec<Rule> {
        Vec::new()
    }

    /// What `check` reports beside broken links. It is asked of the default environment alone.
    fn mistakes(&self, _model: &Model<'_>) -> Vec<Mistake> {
        Vec::new()
    }

    /// The queries that list its names.
    fn listings(&self) -> Vec<Listing> {
        Vec::new()
    }

    /// The types that its library gives to PHP's calls and properties, which no declaration says.
    fn type_provider(&self) -> Option<Box<dyn php::TypeProvider>> {
        None
    }

    /// Records the places that reach a member of a value whose class must be inferred.
    fn read_fields(&self, _reader: &mut Reader<'_, '_>) {}

    /// The places that reach a symbol through one of its names, as a route's name reaches a controller.
    fn references(&self, _model: &Model<'_>, _symbol: &Symbol<'_>) -> Vec<LinkRow> {
        Vec::new()
    }

    /// The unresolved places that could be references to a symbol, or could make it used.
    fn doubts(&self, _model: &Model<'_>, _symbol: &Symbol<'_>) -> Vec<Unresolved> {
        Vec::new()
    }

    /// Its names that nothing uses, or could.
    fn unused(&self, _survey: &Survey<'_, '_>) -> Vec<UnusedName> {
        Vec::new()
    }

    /// How its names are renamed. A kind of name that has no renamer cannot be.
    fn renamers(&self) -> Vec<Renamer> {
        Vec::new()
    }

    /// What must change when a class is renamed. There is a model for each application and environment.
    fn follow_class(&self, _models: &[&Model<'_>], _class: &RenamedClass) -> Refusable<Change> {
        Ok(Change::default())
    }

    /// The class that Symfony finds by this one's name, or the reverse, with the name that keeps the two together.
    fn companion<'a>(&self, _model: &Model<'a>, _class: ClassRef<'a>, _new: &str) -> Option<(ClassRef<'a>, String)> {
        None
    }

    /// What must change when a namespace moves.
    fn follow_namespace(&self, _models: &[&Model<'_>], _namespace: &MovedNamespace<'_>) -> Change {
        Change::default()
    }

    /// What must change when the parameters of methods are renamed, added, removed or reordered.
    fn follow_signatures(&self, _models: &[&Model<'_>], _signatures: &Signatures<'_>) -> Change {
        Change::default()
    }

    /// What must change when these members are renamed together.
    fn follow_members(&self, _models: &[&Model<'_>], _members: &[RenamedMember]) -> Refusable<Change> {
        Ok(Change::default())
    }
}
