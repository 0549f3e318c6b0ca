//! Twig components: classes with an attribute, and templates that stand alone.

use super::Templates;
use crate::model::{App, Area, Place, Strength, Target, short_name};
use crate::parse::{Class, Language};
use crate::value::{NULL, Node};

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

pub fn components(app: &App<'_>, templates: &Templates) -> Vec<Component> {
    let mut components = Vec::new();
    for class in app.classes_with_links() {
        for attribute in ATTRIBUTES {
            for arguments in app.attribute_arguments(&class.attributes, attribute) {
                components.extend(class_component(app, class, &arguments));
            }
        }
    }
    let folder = app.setting("twig_component", "anonymous_template_directory").unwrap_or(DEFAULT_FOLDER);
    for file in app.files_in(Language::Twig) {
        let Some(template) = templates.name_of(&file.path) else { continue };
        let Some(name) = anonymous_name(folder, &template) else { continue };
        let has_this_file =
            |component: &Component| templates.file_of(app, &component.template).as_ref() == Some(&file.path);
        if !components.iter().any(has_this_file) {
            components.push(Component { name, class: None, template, place: Place::new(&file.path, 1) });
        }
    }
    components
}

fn anonymous_name(folder: &str, template: &str) -> Option<String> {
    let in_folder = template.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/')?;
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
