//! What PHP adds to Twig: functions, filters, tests and components.

use super::{App, Area, Lookup, Place, Strength, Templates, short_name};
use crate::parse::{CallKind, Class, Language};
use crate::value::Node;

const KINDS: [(&str, &str); 3] = [("TwigFunction", "function"), ("TwigFilter", "filter"), ("TwigTest", "test")];

pub struct Callable {
    pub kind: &'static str,
    pub name: String,
    /// `None` for a closure or a function.
    pub method: Option<String>,
    pub place: Place,
}

impl Callable {
    /// Whether a link of [`Area::Callable`] means this one. A `*` in the name stands for anything.
    pub fn answers(&self, link: &str) -> bool {
        let own = format!("{} {}", self.kind, self.name);
        let ends = own.split_once('*').zip(own.rsplit_once('*'));
        ends.map_or(link == own, |((start, _), (_, end))| link.strip_prefix(start).is_some_and(|it| it.ends_with(end)))
    }
}

pub fn callables(app: &App<'_>) -> Vec<Callable> {
    let mut all = Vec::new();
    let mut add = |kind, file: &str, name: &Node, method: Option<String>| {
        // The method is in use even if its name in Twig is not known.
        method.iter().for_each(|it| {
            app.link(Area::Method, it, "twig extension", Place::new(file, name.line), Strength::Required)
        });
        let names = app.names(Area::Callable, file, name).into_iter();
        all.extend(names.map(|(name, place)| Callable { kind, name, method: method.clone(), place }));
    };
    for (class, kind) in KINDS {
        for (file, call) in
            app.calls(Language::Php).filter(|(_, it)| it.kind == CallKind::New && short_name(&it.name) == class)
        {
            let callable = app.evaluate(call.arguments.argument(1, "callable"));
            let method = Some(callable.texts().collect::<Vec<_>>().join("::")).filter(|it| it.contains("::"));
            add(kind, file, call.arguments.argument(0, "name"), method);
        }
        for (owner, member) in
            app.classes_with_links().flat_map(|owner| owner.members.iter().map(move |it| (owner, it)))
        {
            for arguments in app.attributes(&member.attributes, &format!("As{class}")) {
                add(kind, &owner.file, arguments.argument(0, "name"), Some(format!("{}::{}", owner.name, member.name)));
            }
        }
    }
    all
}

pub struct Component {
    pub name: String,
    /// `None` for one that is only a template.
    pub class: Option<String>,
    pub template: String,
    pub place: Place,
}

pub fn components(app: &App<'_>, templates: &Templates) -> Vec<Component> {
    let mut all = Vec::new();
    for class in app.classes_with_links() {
        for arguments in
            ["AsTwigComponent", "AsLiveComponent"].iter().flat_map(|it| app.attributes(&class.attributes, it))
        {
            let (place, (name, folder, prefix)) = (Place::new(&class.file, arguments.line), defaults(app, class));
            if ![arguments.argument(0, "name"), arguments.argument(1, "template")].iter().all(|it| it.is_known()) {
                app.opaque(Area::Component, place, "this component's name or template is computed");
                continue;
            }
            let name = arguments.argument(0, "name").text().map_or(name, str::to_owned);
            let inner = name.strip_prefix(&prefix).unwrap_or(&name).replace(':', "/");
            let template =
                arguments.argument(1, "template").text().map_or(format!("{folder}/{inner}.html.twig"), str::to_owned);
            app.link(Area::Template, &template, "component template", place.clone(), Strength::Required);
            all.push(Component { name, class: Some(class.name.clone()), template, place });
        }
    }
    let folder = app.settings("twig_component", "anonymous_template_directory").next_back().and_then(Node::text);
    let folder = format!("{}/", folder.unwrap_or("components").trim_end_matches('/'));
    for file in app.own.iter().filter(|file| file.language() == Some(Language::Twig)) {
        let Some(template) = templates.name_of(&file.path) else { continue };
        let is_taken = |it: &Component| templates.lookup(app, &it.template) == Lookup::Found(file.path.clone());
        if let Some(name) = template.strip_prefix(&folder).and_then(|it| it.strip_suffix(".html.twig"))
            && !all.iter().any(is_taken)
        {
            let name = name.strip_suffix("/index").unwrap_or(name).replace('/', ":");
            all.push(Component { name, class: None, template, place: Place::new(&file.path, 1) });
        }
    }
    all
}

/// What `twig_component.defaults` gives a class: its name, its templates' folder, and its name's prefix.
fn defaults(app: &App<'_>, class: &Class) -> (String, String, String) {
    let mut all = app.settings("twig_component", "defaults").flat_map(Node::entries);
    let found = all.find_map(|(namespace, settings)| Some((class.name.strip_prefix(namespace)?, settings)));
    let (inner, settings) = found.unwrap_or((short_name(&class.name), &crate::value::NULL));
    let prefix =
        settings.get("name_prefix").text().filter(|it| !it.is_empty()).map_or(String::new(), |it| format!("{it}:"));
    let folder = settings.get("template_directory").or(settings).text().unwrap_or("components").trim_end_matches('/');
    (format!("{prefix}{}", inner.replace('\\', ":")), folder.to_owned(), prefix)
}
