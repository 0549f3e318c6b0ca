//! One application in one environment: what it defines, and every [`Link`] to such a thing.
//!
//! [`App`] knows classes and configuration, and collects links. Each other module reads one convention from it.

mod app;
mod assets;
mod bindings;
mod config_links;
mod constants;
mod entry_points;
mod expressions;
mod fields;
mod hooks;
mod link;
mod php_calls;
mod php_classes;
mod placeholders;
mod routes;
mod security;
mod services;
mod set_by_code;
mod stimulus;
mod translations;
mod twig;
mod types;
mod voters;

use std::cell::OnceCell;

pub use app::App;
pub use app::attributes::KnownAttribute;
pub use app::classes::{MethodLookup, short_name};
pub use app::layout::{application_roots, environments};
pub use assets::{AssetLookup, find_asset, find_entrypoint, find_mapped_file};
pub use bindings::{BindingUse, binding_links, binding_use};
pub use entry_points::EntryKind;
use entry_points::EntryPoint;
use fields::Fields;
pub use fields::dql::SELECTED;
pub use fields::finders::ROUTE_VARIABLE;
pub use fields::form_fields::{FORM_FIELD, default_block_prefix, default_label, snake_case};
pub use fields::validation::SERIALIZER;
pub use fields::{Clue, FieldUse, Mistake};
use link::Owner;
pub use link::{
    Area, CONSTRUCTOR, CallableKind, Link, MacroSource, MemberKind, MethodRef, Strength, Target, Unresolved,
};
pub use placeholders::env_expression;
use routes::Routes;
pub use routes::matcher::HttpRequest;
pub use routes::route::Route;
use services::Services;
pub use services::service::Service;
use set_by_code::SetByCode;
pub use stimulus::Origin;
use stimulus::Stimulus;
pub use stimulus::controller::{Controller, imported_file};
pub use stimulus::names::{camel_case, identifier};
use translations::Translations;
pub use translations::uses::MessageUse;
pub use translations::{Catalogue, DEFAULT_DOMAIN, is_identifier, lacks_component_of};
pub use twig::blocks::{Blocks, Gap, Mention, Scope, ScopeId, Usage};
use twig::callables::Callable;
pub use twig::components::{Component, has_anonymous_template};
pub use twig::inheritance::Definition;
use twig::inheritance::Inheritance;
use twig::provided::Provided;
pub use twig::provided::is_built_in;
pub use twig::templates::TemplateLookup;
use twig::templates::Templates;
pub use types::access::{Access, accessors_of};
pub use types::hierarchy::{Hierarchy, MemberOf};
pub use types::invocations::invocations;
pub use types::mappings::{Mapping, MappingKind, Mappings, ORM_NAMESPACE};
pub use voters::{Voter, is_built_in_attribute};

/// Every application has it.
pub const DEFAULT_ENV: &str = "dev";

pub struct Model<'a> {
    pub app: App<'a>,
    pub services: Services,
    pub routes: Routes,
    pub templates: Templates,
    pub callables: Vec<Callable>,
    pub components: Vec<Component>,
    pub stimulus: Stimulus,
    pub set_by_code: SetByCode,
    /// Sorted.
    pub links: Vec<Link>,
    entry_points: OnceCell<Vec<EntryPoint>>,
    provided_callables: OnceCell<Provided>,
    fields: OnceCell<Fields>,
    blocks: OnceCell<Blocks>,
    voters: OnceCell<Vec<Voter>>,
    translations: OnceCell<Translations>,
    message_uses: OnceCell<Vec<MessageUse>>,
}

impl<'a> Model<'a> {
    pub fn of(app: App<'a>) -> Self {
        let services = Services::load(&app);
        let routes = Routes::load(&app, &services);
        let templates = Templates::load(&app);
        let stimulus = Stimulus::load(&app);
        let set_by_code = SetByCode::load(&app);
        let callables = twig::callables(&app);
        let components = twig::components(&app, &services, &templates);

        twig::link(&app, &routes, &callables);
        php_calls::link(&app, &routes);
        security::link(&app);
        voters::link(&app);
        assets::link(&app, &callables);
        php_classes::link(&app);
        config_links::link(&app, &services, &routes);
        stimulus.link(&app);
        let mut links = app.take_links();
        links.sort();
        links.dedup_by(|later, earlier| repeats(later, earlier));
        routes.note_lack_of_routing(&app, &links);

        Self {
            app,
            services,
            routes,
            templates,
            callables,
            components,
            stimulus,
            set_by_code,
            links,
            entry_points: OnceCell::new(),
            provided_callables: OnceCell::new(),
            fields: OnceCell::new(),
            blocks: OnceCell::new(),
            voters: OnceCell::new(),
            translations: OnceCell::new(),
            message_uses: OnceCell::new(),
        }
    }

    /// These need every service's class, and so are worked out only when they are asked for.
    pub fn entry_points(&self) -> &[EntryPoint] {
        self.entry_points.get_or_init(|| entry_points::load(&self.app, &self.services))
    }

    /// These need a search of `vendor/`, and so are read only for a name that is not found elsewhere.
    pub fn provided_callables(&self) -> &Provided {
        self.provided_callables.get_or_init(|| Provided::load(&self.app, &self.services))
    }

    /// These need types. No environment changes those, so only the first has them.
    pub fn fields(&self) -> &Fields {
        self.fields.get_or_init(|| if self.app.env == DEFAULT_ENV { Fields::load(self) } else { Fields::default() })
    }

    pub fn blocks(&self) -> &Blocks {
        self.blocks.get_or_init(|| Blocks::load(self))
    }

    pub fn voters(&self) -> &[Voter] {
        self.voters.get_or_init(|| voters::load(&self.app))
    }

    pub fn translations(&self) -> &Translations {
        self.translations.get_or_init(|| Translations::load(&self.app, &self.services))
    }

    pub fn message_uses(&self) -> &[MessageUse] {
        self.message_uses.get_or_init(|| translations::message_uses(&self.app, &self.callables))
    }

    pub fn inheritance(&self) -> Inheritance<'_, 'a> {
        Inheritance::new(&self.app, &self.templates)
    }

    pub fn find_method(&self, method: &MethodRef) -> MethodLookup {
        self.app.find_method(&self.class_of(&method.owner), method.name())
    }

    pub fn class_of(&self, owner: &Owner) -> String {
        match owner {
            Owner::Class(class) => class.to_string(),
            Owner::Service(id) => self.services.injected_class(&self.app, id).unwrap_or_else(|| id.to_string()),
        }
    }
}

/// A text that is also a certain link is not a second, possible one.
fn repeats(later: &Link, earlier: &Link) -> bool {
    later.place == earlier.place
        && later.target == earlier.target
        && (later.label == earlier.label || later.strength == Strength::Possible)
}
