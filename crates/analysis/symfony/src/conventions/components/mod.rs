//! Twig components: classes with an attribute, and templates that stand alone.

mod members;
pub mod rename;

use std::collections::HashSet;

use syntax::value::{NULL, Node};
use syntax::{Class, paths};

use crate::app::{App, Area, Place, Strength, Target, short_name};
use crate::conventions::services::{Service, Services};
use crate::conventions::twig::Templates;

const TAG: &str = "twig.component";
const ATTRIBUTES: [&str; 2] = ["AsTwigComponent", "AsLiveComponent"];
const DEFAULT_FOLDER: &str = "components";
const TEMPLATE_ENDING: &str = ".html.twig";

pub struct Component {
    pub name: String,
    /// `None` for an anonymous one, which is only a template.
    pub class: Option<String>,
    pub template: String,
    pub place: Place,
}

pub fn components(app: &App<'_>, services: &Services, templates: &Templates) -> Vec<Component> {
    let mut components = Vec::new();
    // The attribute does nothing on a service that is not autoconfigured.
    let mut configured_by_hand = HashSet::new();
    for service in services.written() {
        let Some(class) = services.defined_class(app, service) else { continue };
        components.extend(tagged_components(app, service, &class));
        if !service.definition.get("autoconfigure").is_true() {
            configured_by_hand.insert(class);
        }
    }
    for class in app.classes_with_links().filter(|class| !configured_by_hand.contains(&class.name)) {
        for attribute in ATTRIBUTES {
            for arguments in app.attribute_arguments(&class.attributes, attribute) {
                components.extend(class_component(app, class, &arguments));
            }
        }
    }
    let with_class: HashSet<String> =
        components.iter().filter_map(|component| templates.file_of(app, &component.template)).collect();
    let folder = anonymous_folder(app);
    // From the disk, since a kit's application has copies of the kit's files that git ignores.
    for file in templates.main_folders().flat_map(|main| app.files.on_disk(&(paths::prefix(main) + folder))) {
        let Some(template) = templates.name_of(&file.path) else { continue };
        let Some(name) = anonymous_name(folder, &template) else { continue };
        if !with_class.contains(&file.path) {
            components.push(Component { name, class: None, template, place: Place::new(&file.path, 1) });
        }
    }
    components
}

/// Any template in the folder can be used by its own name, even if it is also a class's.
pub fn has_anonymous_template(app: &App<'_>, templates: &Templates, name: &str) -> bool {
    let template = format!("{}/{}{TEMPLATE_ENDING}", anonymous_folder(app), name.replace(':', "/"));
    templates.file_of(app, &template).is_some()
}

fn anonymous_folder<'a>(app: &'a App<'_>) -> &'a str {
    app.setting("twig_component", "anonymous_template_directory").unwrap_or(DEFAULT_FOLDER).trim_end_matches('/')
}

/// The tag is `twig.component`, or one like it that a compiler pass turns into that.
fn tagged_components(app: &App<'_>, service: &Service, class: &str) -> Vec<Component> {
    let mut components = Vec::new();
    for tag in service.tags().into_iter().filter(|tag| tag.name.contains("component")) {
        let Some(name) = tag.settings.get("key").text() else { continue };
        let place = Place::new(&tag.file, tag.settings.line);
        let template = match tag.settings.get("template").text() {
            Some(template) => {
                let strength = if tag.name == TAG { Strength::Required } else { Strength::Optional };
                app.link(Target::Template(template.to_owned()), "component template", place.clone(), strength);
                template.to_owned()
            }
            None => format!("{DEFAULT_FOLDER}/{}{TEMPLATE_ENDING}", name.replace(':', "/")),
        };
        components.push(Component { name: name.to_owned(), class: Some(class.to_owned()), template, place });
    }
    components
}

fn anonymous_name(folder: &str, template: &str) -> Option<String> {
    let in_folder = template.strip_prefix(folder)?.strip_prefix('/')?;
    let stem = in_folder.strip_suffix(TEMPLATE_ENDING)?;
    Some(stem.strip_suffix("/index").unwrap_or(stem).replace('/', ":"))
}

fn class_component(app: &App<'_>, class: &Class, arguments: &Node) -> Option<Component> {
    let place = Place::new(&class.file, arguments.line);
    let name = arguments.argument(0, "name");
    let template = arguments.argument(1, "template");
    if !name.is_known() || !template.is_known() {
        app.unresolved_definition(Area::Component, place, "this component's name or template is computed");
        return None;
    }
    let defaults = Defaults::of(app, class);
    let name = name.text().map_or_else(|| defaults.name(), str::to_owned);
    let template = template.text().map_or_else(|| defaults.template(&name), str::to_owned);
    app.link(Target::Template(template.clone()), "component template", place.clone(), Strength::Required);
    Some(Component { name, class: Some(class.name.clone()), template, place })
}

/// What `twig_component.defaults` says about a class.
struct Defaults<'a> {
    /// Without the configured namespace.
    relative_class: &'a str,
    /// With its `:`, or empty.
    name_prefix: String,
    folder: &'a str,
}

impl<'a> Defaults<'a> {
    fn of(app: &'a App<'_>, class: &'a Class) -> Self {
        let mut namespaces = app.settings("twig_component", "defaults").flat_map(Node::entries);
        let configured = namespaces.find_map(|(namespace, settings)| {
            let relative_class = class.name.strip_prefix(namespace)?;
            Some((relative_class, settings))
        });
        let (relative_class, settings) = configured.unwrap_or((short_name(&class.name), &NULL));
        let name_prefix = match settings.get("name_prefix").text() {
            None | Some("") => String::new(),
            Some(prefix) => format!("{prefix}:"),
        };
        let folder = settings.get("template_directory").or(settings).text().unwrap_or(DEFAULT_FOLDER);
        Self { relative_class, name_prefix, folder: folder.trim_end_matches('/') }
    }

    fn name(&self) -> String {
        format!("{}{}", self.name_prefix, self.relative_class.replace('\\', ":"))
    }

    fn template(&self, name: &str) -> String {
        let stem = name.strip_prefix(&self.name_prefix).unwrap_or(name).replace(':', "/");
        format!("{}/{stem}{TEMPLATE_ENDING}", self.folder)
    }
}
