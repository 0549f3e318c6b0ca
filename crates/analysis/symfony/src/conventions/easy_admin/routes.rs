//! The routes that EasyAdmin makes of the names of dashboards, controllers and actions, and how a rename keeps them.

use php::ClassRef;
use source::{Change, FileRange, Refusable};
use syntax::php::{Attribute, short_name};
use syntax::value::{NULL, Node};

use super::{NAMESPACE, extends, is_crud};
use crate::app::{App, declared_callable};
use crate::conventions::routes::{CONTROLLER_KEY, ROUTE, Route};
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Writer, caution};

/// Each has its method, its path and its HTTP methods. `detail` matches any path, and so comes after all others.
const ACTIONS: [(&str, &str, &[&str]); 8] = [
    ("index", "", &["GET"]),
    ("new", "new", &["GET", "POST"]),
    ("batchDelete", "batch-delete", &["POST"]),
    ("autocomplete", "autocomplete", &["GET"]),
    ("renderFilters", "render-filters", &["GET"]),
    ("edit", "{entityId}/edit", &["GET", "POST", "PATCH"]),
    ("delete", "{entityId}/delete", &["POST"]),
    ("detail", "{entityId}", &["GET"]),
];
const FIRST_WITH_ADMIN_ROUTE: (u32, u32) = (4, 25);
const CRUD_KEY: &str = "crudControllerFqcn";

/// What a dashboard, a controller or an action adds to a route.
struct Part {
    path: String,
    name: String,
}

/// The attribute that gives a part.
struct Given<'a> {
    arguments: &'a Node,
    /// What it calls the path and the name.
    keys: [&'static str; 2],
}

impl<'a> Given<'a> {
    fn among(attributes: &'a [Attribute]) -> Option<Self> {
        attributes.iter().find_map(|attribute| {
            let keys = match attribute.class.strip_prefix(NAMESPACE)? {
                "Attribute\\AdminRoute" => ["path", "name"],
                "Attribute\\AdminAction" | "Attribute\\AdminCrud" | "Attribute\\AdminDashboard" => {
                    ["routePath", "routeName"]
                }
                _ => return None,
            };
            Some(Self { arguments: &attribute.arguments, keys })
        })
    }

    fn values(&self) -> [&'a Node; 2] {
        [0, 1].map(|position| self.arguments.argument(position, self.keys[position]))
    }
}

impl Part {
    /// `BlogPost` gives `blog-post` and `blog_post`. Each capital begins a word.
    fn derived(name: &str) -> Self {
        let parted = |letter: char| if letter.is_ascii_uppercase() { format!("_{letter}") } else { letter.to_string() };
        let name = name.chars().map(parted).collect::<String>().trim_start_matches('_').to_lowercase();
        Self { path: name.replace('_', "-"), name }
    }

    fn of_controller(class: &str) -> Self {
        let name = short_name(class);
        Self::derived(name.strip_suffix("CrudController").or(name.strip_suffix("Controller")).unwrap_or(name))
    }

    fn overridden(self, app: &App<'_>, [path, name]: [&Node; 2]) -> Self {
        let given = |value: &Node, sign| app.evaluate(value).text().map(|text| text.trim_matches(sign).to_owned());
        Self { path: given(path, '/').unwrap_or(self.path), name: given(name, '_').unwrap_or(self.name) }
    }

    fn with_attributes(self, app: &App<'_>, attributes: &[Attribute]) -> Self {
        self.overridden(app, Given::among(attributes).map_or([&NULL; 2], |given| given.values()))
    }

    /// Writes what the attribute does not give yet.
    fn write_to(&self, given: &Given<'_>, writer: &mut Writer<'_>) -> Refusable<()> {
        let all = given.keys.into_iter().zip([format!("/{}", self.path), self.name.clone()]).zip(given.values());
        let missing: Vec<_> = all.filter(|(_, value)| value.is_null()).map(|(setting, _)| setting).collect();
        writer.add_arguments(given.arguments, &missing)
    }
}

pub fn load(app: &App<'_>, import: &FileRange) -> Vec<Route> {
    let controllers: Vec<ClassRef<'_>> = app.own_classes().filter(|class| class.is_concrete()).collect();
    let (cruds, others): (Vec<ClassRef<'_>>, Vec<_>) = controllers.iter().partition(|class| is_crud(app, **class));
    let mut routes = Vec::new();
    for dashboard in
        others.iter().filter(|class| extends(app, class.name(), &["Controller\\AbstractDashboardController"]))
    {
        let given = Given::among(dashboard.attributes());
        let settings = app.evaluate(given.as_ref().map_or(&NULL, |given| given.arguments));
        let own = given.map(|given| given.values().map(Node::clone)).filter(|[path, _]| !path.is_null());
        let of_index = || {
            let route = app.attribute_arguments(dashboard.member("index")?.attributes(), "Route").pop()?;
            Some([route.argument(0, "path").clone(), route.argument(1, "name").clone()])
        };
        let Some([path, name]) = own.clone().or_else(of_index) else { continue };
        let prefix = Part::derived("").overridden(app, [&path, &name]);
        if let Some(name) = app.evaluate(&name).spelled().filter(|_| own.is_some()) {
            routes.push(route(app, Route::new(name.clone(), dashboard.place()), &[&prefix], *dashboard, "index"));
        }
        let reason = "EasyAdmin also makes routes for other controllers that have `AdminRoute`";
        app.unresolved_family(ROUTE, import.clone(), reason, &format!("{}_", prefix.name));
        let lists = |key, crud: &ClassRef<'_>| settings.get(key).texts().any(|class| class == crud.name());
        let is_shown = |crud: &&ClassRef<'_>| {
            (settings.get("allowedControllers").is_null() || lists("allowedControllers", crud))
                && !lists("deniedControllers", crud)
        };
        for crud in cruds.iter().filter(is_shown) {
            routes.extend(of_crud(app, &prefix, settings.get("routes"), *crud));
        }
    }
    routes
}

/// `defaults` are the dashboard's own paths and names of the built-in actions.
fn of_crud(app: &App<'_>, prefix: &Part, defaults: &Node, crud: ClassRef<'_>) -> Vec<Route> {
    let lineage = app.lineage(crud.name());
    let of_class = Part::of_controller(crud.name()).with_attributes(app, crud.attributes());
    let mut actions: Vec<(&str, Part, &[&str])> = Vec::new();
    for (method, path, methods) in ACTIONS {
        let built_in = Part { path: path.to_owned(), ..Part::derived(method) };
        let given = ["routePath", "routeName"].map(|key| defaults.get(method).get(key));
        actions.push((method, built_in.overridden(app, given), methods));
    }
    let is_custom = |method: &php::MemberRef<'_>| {
        Given::among(method.attributes()).is_some() && ACTIONS.iter().all(|(name, ..)| *name != method.name())
    };
    for method in lineage.members().filter(is_custom) {
        actions.insert(actions.len() - 1, (method.name(), Part::derived(method.name()), &["GET", "POST"]));
    }
    let of_action = |(method, part, methods): (&str, Part, &[&str])| {
        let part = part.with_attributes(app, lineage.member(method).map_or(&[], |method| method.attributes()));
        let named = Route::new(format!("{}_{}_{}", prefix.name, of_class.name, part.name).into(), crud.place());
        let mut route = route(app, named, &[prefix, &of_class, &part], crud, method);
        route.methods = methods.iter().map(|method| (*method).to_owned()).collect();
        route.defaults.insert(CRUD_KEY.to_owned(), Node::string(crud.place().span(), crud.name()));
        route
    };
    actions.into_iter().map(of_action).collect()
}

fn route(app: &App<'_>, mut route: Route, parts: &[&Part], class: ClassRef<'_>, method: &str) -> Route {
    let segments: Vec<&str> = parts.iter().map(|part| part.path.as_str()).filter(|path| !path.is_empty()).collect();
    route.path = format!("/{}", segments.join("/"));
    let controller = match app.member(class.name(), method) {
        Some(declared) => declared_callable(class.name(), declared),
        None => format!("{}::{method}", class.name()).into(),
    };
    route.defaults.insert(CONTROLLER_KEY.to_owned(), Node::string(class.place().span(), controller));
    route
}

pub fn keep_of_controller(model: &Model<'_>, controller: ClassRef<'_>, new: &str, change: &mut Change) {
    let (app, old) = (&model.app, Part::of_controller(controller.name()));
    let is_its = |route: &Route| route.defaults.get(CRUD_KEY).and_then(Node::text) == Some(controller.name());
    if old.name == Part::of_controller(new).name || !model.routes.all.iter().any(is_its) {
        return;
    }
    let admin_route = format!("{NAMESPACE}Attribute\\AdminRoute");
    let has_admin_route = app.class(&admin_route).is_some()
        || app.version_of("easycorp/easyadmin-bundle").is_some_and(|version| version >= FIRST_WITH_ADMIN_ROUTE);
    keep(app, &controller.place(), &old, change, |writer| {
        match (Given::among(controller.attributes()), controller.declaration()) {
            (Some(given), _) => return old.write_to(&given, writer),
            (None, Some(declaration)) if has_admin_route => {
                writer.add_attribute_to(
                    declaration,
                    &admin_route,
                    &format!("path: '/{}', name: '{}'", old.path, old.name),
                );
            }
            _ => return Err("`AdminRoute` would keep them, and this EasyAdmin may not have it".to_owned()),
        }
        Ok(())
    });
}

pub fn keep_of_action(app: &App<'_>, controller: ClassRef<'_>, method: &str, change: &mut Change) {
    let Some(action) = controller.member(method) else { return };
    if let Some(given) = Given::among(action.attributes()) {
        let old = Part::derived(method);
        keep(app, &action.place(), &old, change, |writer| old.write_to(&given, writer));
    }
}

fn keep(
    app: &App<'_>,
    place: &FileRange,
    old: &Part,
    change: &mut Change,
    write: impl FnOnce(&mut Writer<'_>) -> Refusable<()>,
) {
    let edits_before = change.edits.len();
    match Writer::open(app, &place.file, change).and_then(|mut writer| write(&mut writer)) {
        Ok(()) if change.edits.len() == edits_before => {}
        Ok(()) => change.notes.push(format!("The admin's URLs keep `{}`, which an attribute now gives.", old.path)),
        Err(reason) => {
            change.uncertain.push(caution(place, &format!("the admin's URLs and route names change: {reason}")));
        }
    }
}
