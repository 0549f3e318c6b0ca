//! One application in one environment: what it defines, and every [`Link`] to such a thing.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use elsa::FrozenMap;
use rustc_hash::FxHashMap;
use syntax::value::Text;

use super::found::LinkRow;
use crate::app::{App, Link, MethodLookup, MethodRef, NameKind, Owner, Strength, Target, Unresolved};
use crate::conventions;
use crate::conventions::components::{self, Component};
use crate::conventions::routes::Routes;
use crate::conventions::services::Services;
use crate::conventions::twig::Templates;
use crate::conventions::twig_callables::{self, Callable};

/// Every application has it.
pub const DEFAULT_ENV: &str = "dev";

/// Its fields are what several conventions build on. Each keeps the rest as a [`Model::part`].
pub struct Model<'a> {
    pub app: App<'a>,
    pub services: Services,
    pub routes: Routes,
    pub templates: Templates,
    pub callables: Vec<Callable>,
    pub components: Vec<Component>,
    /// They are sorted by place.
    pub links: Vec<Rc<Link>>,
    /// The positions in `links`, by the kind of their target.
    by_kind: FxHashMap<NameKind, Vec<usize>>,
    parts: FrozenMap<TypeId, Box<dyn Any>>,
}

/// The class of each service that has been asked for. Every search for a symbol asks for the same ones.
#[derive(Default)]
struct ServiceClasses(RefCell<FxHashMap<Text, String>>);

impl<'a> Model<'a> {
    pub fn of(app: App<'a>) -> Self {
        let services = Services::load(&app);
        let routes = Routes::load(&app, &services);
        let templates = Templates::load(&app);
        let callables = app.once("callables", || twig_callables::load(&app)).to_vec();
        let components = components::load(&app, &services, &templates);
        let (links, by_kind, parts) = Default::default();
        let mut model = Self { app, services, routes, templates, callables, components, links, by_kind, parts };

        let app = &model.app;
        app.once("code", || conventions::all().for_each(|convention| convention.link_code(&model)));
        for section in &app.sections {
            app.once(&section.id, || conventions::all().for_each(|convention| convention.link_section(app, section)));
        }
        conventions::all().for_each(|convention| convention.link(&model));
        model.links = in_order(&model.app.take_links());
        for (position, link) in model.links.iter().enumerate() {
            model.by_kind.entry(link.target.kind()).or_default().push(position);
        }
        model.routes.note_lack_of_routing(&model.app, &model.links);
        model
    }

    /// The model's one value of this type. It is loaded when it is first asked for.
    pub fn part<T: Any>(&self, load: impl FnOnce() -> T) -> &T {
        let key = TypeId::of::<T>();
        let part = self.parts.get(&key).unwrap_or_else(|| self.parts.insert(key, Box::new(load())));
        part.downcast_ref().expect("a part is kept under its own type")
    }

    pub fn links_to(&self, kind: NameKind) -> impl Iterator<Item = &Link> {
        self.by_kind.get(&kind).into_iter().flatten().map(|position| &*self.links[*position])
    }

    /// The links to the wanted names of one kind.
    pub fn uses(&self, kind: NameKind, is_wanted: impl Fn(&str) -> bool) -> Vec<LinkRow> {
        self.uses_where(kind, |target| is_wanted(target.name()))
    }

    pub fn uses_where(&self, kind: NameKind, is_wanted: impl Fn(&Target) -> bool) -> Vec<LinkRow> {
        self.links_to(kind).filter(|link| is_wanted(&link.target)).map(LinkRow::from).collect()
    }

    /// The wanted ones of the unresolved places that are about one kind of name.
    pub fn unresolved(&self, kind: NameKind, is_wanted: impl Fn(&Unresolved) -> bool) -> Vec<Unresolved> {
        self.app.unresolved().iter().filter(|entry| entry.kind == kind && is_wanted(entry)).cloned().collect()
    }

    pub fn find_method(&self, method: &MethodRef) -> MethodLookup<'_> {
        self.app.find_method(&self.class_of(&method.owner), method.name())
    }

    pub fn class_of(&self, owner: &Owner) -> String {
        match owner {
            Owner::Class(class) => class.to_string(),
            Owner::Service(id) => {
                let mut known = self.part(ServiceClasses::default).0.borrow_mut();
                let find = || self.services.injected_class(&self.app, id).unwrap_or_else(|| id.to_string());
                known.entry(id.clone()).or_insert_with(find).clone()
            }
        }
    }
}

/// They come in runs of one file, and sorting each file's by themselves spares most comparisons of paths.
fn in_order(links: &[Rc<Link>]) -> Vec<Rc<Link>> {
    let mut runs: Vec<_> = links.chunk_by(|one, next| one.place.file == next.place.file).collect();
    runs.sort_by_key(|run| &run[0].place.file);
    let mut sorted = Vec::with_capacity(links.len());
    for runs in runs.chunk_by(|one, next| one[0].place.file == next[0].place.file) {
        let mut of_file = runs.concat();
        of_file.sort_by(|one, other| one.place.start.cmp(&other.place.start).then_with(|| one.cmp(other)));
        of_file.dedup_by(|later, earlier| repeats(later, earlier));
        sorted.append(&mut of_file);
    }
    sorted
}

/// A text that is also a certain link is not a second, possible one. One place can have a name from several texts.
fn repeats(later: &Link, earlier: &Link) -> bool {
    later.place == earlier.place
        && later.target == earlier.target
        && later.target.spelled().map(Text::pieces) == earlier.target.spelled().map(Text::pieces)
        && (later.kind == earlier.kind || later.strength == Strength::Possible)
}
