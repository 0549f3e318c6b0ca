//! One application in one environment: what it defines, and every [`Link`] to such a thing.
//!
//! [`App`] knows classes and configuration, and collects links. Each other module reads one convention from it.

mod app;
mod classes;
mod code;
mod entry_points;
mod extensions;
mod matcher;
mod references;
mod route;
mod route_attributes;
mod routes;
mod services;
mod stimulus;
mod templates;

pub use app::{App, roots};
pub use classes::{Method, short_name};
pub use entry_points::EntryPoint;
pub use extensions::{Callable, Component};
pub use matcher::Request;
pub use route::Route;
pub use routes::Routes;
pub use services::Services;
pub use stimulus::Stimulus;
pub use templates::{Lookup, Templates};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl Place {
    pub fn new(file: &str, line: u32) -> Self {
        Self { file: file.to_owned(), line }
    }
}

/// What a link's name names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    Route,
    Service,
    Parameter,
    Variable,
    /// `OWNER::method`. The owner is a service's id or a class, and with a leading `\` a class alone.
    Method,
    Template,
    /// `TEMPLATE#macro`.
    Macro,
    /// `KIND name`, for a Twig function, filter or test.
    Callable,
    /// The `title` of `post.title`.
    Property,
    Component,
    Controller,
    /// `IDENTIFIER#name`, like the next two.
    Action,
    Target,
    Value,
    /// Only for what is unresolved.
    EntryPoint,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Required,
    /// Nothing breaks if it leads nowhere.
    Optional,
    /// It may be no link at all.
    Possible,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub place: Place,
    pub area: Area,
    pub name: String,
    pub strength: Strength,
    pub kind: &'static str,
}

impl Link {
    /// The name without the marks that only this crate reads.
    pub fn shown(&self) -> &str {
        match self.area {
            Area::Callable => self.name.split_once(' ').unwrap_or_default().1,
            _ => self.name.trim_start_matches("./").trim_start_matches('\\'),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unresolved {
    pub place: Place,
    pub area: Area,
    pub reason: String,
    /// It may define things of its area, and not merely use one.
    pub defines: bool,
}

pub struct Model<'a> {
    pub app: App<'a>,
    pub services: Services,
    pub routes: Routes,
    pub templates: Templates,
    pub callables: Vec<Callable>,
    pub components: Vec<Component>,
    pub stimulus: Stimulus,
    pub links: Vec<Link>,
    entry_points: std::cell::OnceCell<Vec<EntryPoint>>,
}

impl<'a> Model<'a> {
    pub fn of(app: App<'a>) -> Self {
        let services = Services::load(&app);
        let (routes, templates, stimulus) =
            (Routes::load(&app, &services), Templates::load(&app), Stimulus::load(&app));
        let (callables, components) = (extensions::callables(&app), extensions::components(&app, &templates));
        code::link(&app, &services, &routes);
        stimulus.link(&app);
        let mut links = app.take_links();
        links.sort();
        // A text that is also a certain link is not a second, possible one.
        links.dedup_by(|a, b| {
            (&a.place, a.area, &a.name) == (&b.place, b.area, &b.name)
                && (a.kind == b.kind || a.strength == Strength::Possible)
        });
        Self {
            app,
            services,
            routes,
            templates,
            callables,
            components,
            stimulus,
            links,
            entry_points: Default::default(),
        }
    }

    /// These need every service's class, and so are worked out only when they are asked for.
    pub fn entry_points(&self) -> &[EntryPoint] {
        self.entry_points.get_or_init(|| entry_points::load(&self.app, &self.services))
    }

    /// The method behind a link of [`Area::Method`].
    pub fn method(&self, name: &str) -> Method {
        let (owner, method) = name.split_once("::").unwrap_or((name, "__invoke"));
        self.app.method(&self.owner(owner), method)
    }

    /// The class behind the first half of such a link.
    pub fn owner(&self, name: &str) -> String {
        let service = || self.services.class_of(&self.app, name).unwrap_or(name.to_owned());
        name.strip_prefix('\\').map_or_else(service, str::to_owned)
    }
}
