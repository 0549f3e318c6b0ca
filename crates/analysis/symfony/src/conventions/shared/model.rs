//! One application in one environment: what it defines, and every [`Link`] to such a thing.
//!
//! [`App`] knows classes and configuration, and collects links. Each other module reads one convention from it.

use std::cell::OnceCell;

use super::php_calls;
use super::set_by_code::SetByCode;
use crate::app::{App, Link, MethodLookup, MethodRef, Owner, Strength};
use crate::conventions::assets;
use crate::conventions::blocks::Blocks;
use crate::conventions::components::{Component, components};
use crate::conventions::entry_points::{self, EntryPoint};
use crate::conventions::fields::Fields;
use crate::conventions::parameters::links as config_links;
use crate::conventions::routes::Routes;
use crate::conventions::security::{Voter, firewalls as security, voters};
use crate::conventions::services::{Services, attributes as php_classes};
use crate::conventions::stimulus::Stimulus;
use crate::conventions::translations::{MessageUse, Translations, message_uses};
use crate::conventions::twig::{Inheritance, Templates, links as twig_links};
use crate::conventions::twig_callables::{Callable, Provided, callables};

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
        let callables = callables(&app);
        let components = components(&app, &services, &templates);

        twig_links::link(&app, &routes, &callables);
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
        self.message_uses.get_or_init(|| message_uses(&self.app, &self.callables))
    }

    pub fn inheritance(&self) -> Inheritance<'_, 'a> {
        Inheritance::new(&self.app, &self.templates)
    }

    pub fn find_method(&self, method: &MethodRef) -> MethodLookup {
        self.app.find_method(&self.class_of(&method.owner), method.name())
    }

    pub fn class_of(&self, owner: &Owner) -> String {
        match owner {
            Owner::Class(class) => class.clone(),
            Owner::Service(id) => self.services.injected_class(&self.app, id).unwrap_or_else(|| id.clone()),
        }
    }
}

/// A text that is also a certain link is not a second, possible one.
fn repeats(later: &Link, earlier: &Link) -> bool {
    later.place == earlier.place
        && later.target == earlier.target
        && (later.label == earlier.label || later.strength == Strength::Possible)
}
