//! Twig components: classes with an attribute, and templates that stand alone.

mod listing;
mod members;
mod rename;

use php::ClassRef;
pub use rename::finds_template_by_name;
use rustc_hash::FxHashSet;
use source::{Change, FileRange, Refusable};
use syntax::php::short_name;
use syntax::value::{NULL, Node, Text};
use syntax::{CallKind, paths};

use crate::app::{App, Link, LinkKind, NameKind, Strength, Unresolved};
use crate::conventions::fields::Reader;
use crate::conventions::services::{Service, Services};
use crate::conventions::shared::rename::{RenamedClass, Renamer, Signatures, caution};
use crate::conventions::shared::{Convention, LinkRow, Listing, Model, Rule, Symbol, Verdict};
use crate::conventions::twig::{TEMPLATE, Templates};

pub const COMPONENT: NameKind = NameKind("component");
pub const COMPONENT_TEMPLATE: LinkKind = LinkKind::new("component template");
const MOUNTS: LinkKind = LinkKind::new("component");

pub struct Components;

impl Convention for Components {
    fn link_code(&self, model: &Model<'_>) {
        let tags = model.twig_calls(CallKind::Tag).filter(|site| site.name() == "component");
        for site in tags.chain(model.twig_functions(&["component"])) {
            site.link_names(COMPONENT, MOUNTS, site.argument(0, "name"), Strength::Required);
        }
        let finder = "Symfony\\UX\\TwigComponent\\ComponentTemplateFinder";
        model.app.note_subclasses(finder, COMPONENT, "this finder can have components of its own");
    }

    fn link(&self, model: &Model<'_>) {
        model.app.note_computed_configuration(COMPONENT, |bundle| bundle == "twig_component");
    }

    fn rules(&self) -> Vec<Rule> {
        vec![Rule::new(COMPONENT, "unknown component", judge_component)]
    }

    fn listings(&self) -> Vec<Listing> {
        vec![Listing::new("components", &[COMPONENT], listing::components)]
    }

    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        reader.read_components();
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        let own = mounted_by(model, symbol);
        model.uses(COMPONENT, |name| own.contains(name))
    }

    fn doubts(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<Unresolved> {
        let is_component = !mounted_by(model, symbol).is_empty();
        model.unresolved(COMPONENT, |_| is_component)
    }

    fn follow_signatures(&self, models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
        let mut change = Change::default();
        for model in models {
            let classes = model.components.iter().filter_map(|component| component.class.as_ref());
            for changed in classes.filter_map(|class| signatures.get(model.app.member(class, "mount")?)) {
                let places = changed.renamed().map(|(parameter, _)| changed.place_of(parameter));
                change.uncertain.extend(places.map(|place| caution(&place, "templates give this prop by its name")));
            }
        }
        change
    }

    fn renamers(&self) -> Vec<Renamer> {
        vec![Renamer { kind: COMPONENT, rename: rename::rename_component }]
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        Ok(rename::follow_class(models, class))
    }
}

/// The names of the components whose class or `mount` method the symbol is.
fn mounted_by<'a>(model: &'a Model<'_>, symbol: &Symbol<'_>) -> FxHashSet<&'a str> {
    let is_its = |component: &&Component| {
        symbol.is_class_or("mount") && component.class.as_ref().is_some_and(|class| symbol.has_class(class))
    };
    model.components.iter().filter(is_its).map(|component| component.name.as_str()).collect()
}

struct ComponentNames(FxHashSet<Text>);

fn judge_component(model: &Model<'_>, link: &Link) -> Verdict {
    let name = link.target.name();
    let ComponentNames(names) =
        model.part(|| ComponentNames(model.components.iter().map(|component| component.name.clone()).collect()));
    if names.contains(name) || has_anonymous_template(&model.app, &model.templates, name) {
        return Verdict::Sound;
    }
    // A bundle's components have a prefix that none of the application's has.
    if let Some(colon) = name.find(':')
        && !model.components.iter().any(|component| component.name.starts_with(&name[..=colon]))
    {
        return Verdict::Unknown;
    }
    Verdict::of_undefined(model, COMPONENT, name)
}

const TAG: &str = "twig.component";
const ATTRIBUTES: [&str; 2] = ["AsTwigComponent", "AsLiveComponent"];
const DEFAULT_FOLDER: &str = "components";
const TEMPLATE_ENDING: &str = ".html.twig";

pub struct Component {
    pub name: Text,
    /// `None` for an anonymous one, which is only a template.
    pub class: Option<String>,
    pub template: String,
    pub place: FileRange,
}

pub fn load(app: &App<'_>, services: &Services, templates: &Templates) -> Vec<Component> {
    let mut components = Vec::new();
    // The attribute does nothing on a service that is not autoconfigured.
    let mut configured_by_hand = FxHashSet::default();
    for service in services.written() {
        let Some(class) = services.defined_class(app, service) else { continue };
        components.extend(tagged_components(app, service, &class));
        if !service.definition.get("autoconfigure").is_true() {
            configured_by_hand.insert(class);
        }
    }
    for class in app.attributed_classes().filter(|class| !configured_by_hand.contains(class.name())) {
        for attribute in ATTRIBUTES {
            for arguments in app.attribute_arguments(class.attributes(), attribute) {
                components.extend(class_component(app, class, &arguments));
            }
        }
    }
    let with_class: FxHashSet<String> =
        components.iter().filter_map(|component| templates.file_of(app, &component.template)).collect();
    let folder = anonymous_folder(app);
    // From the disk, since a kit's application has copies of the kit's files that git ignores.
    for file in templates.main_folders().flat_map(|main| app.files.on_disk(&(paths::prefix(main) + folder))) {
        let Some(template) = templates.name_of(&file.path) else { continue };
        let Some(name) = anonymous_name(folder, &template) else { continue };
        if !with_class.contains(&file.path) {
            components.push(Component {
                name: name.into(),
                class: None,
                template,
                place: FileRange::start_of(&file.path),
            });
        }
    }
    components
}

/// Any template in the folder can be used by its own name, even if it is also a class's.
fn has_anonymous_template(app: &App<'_>, templates: &Templates, name: &str) -> bool {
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
        let Some(name) = tag.settings.get("key").spelled() else { continue };
        let place = FileRange::at(&tag.file, tag.settings.span);
        let template = match tag.settings.get("template").spelled() {
            Some(template) => {
                let strength = if tag.name == TAG { Strength::Required } else { Strength::Optional };
                let written = FileRange::at(&tag.file, tag.settings.get("template").span);
                app.link(TEMPLATE.named(template.clone()), COMPONENT_TEMPLATE, written, strength);
                template.to_string()
            }
            None => format!("{DEFAULT_FOLDER}/{}{TEMPLATE_ENDING}", name.replace(':', "/")),
        };
        components.push(Component { name: name.clone(), class: Some(class.to_owned()), template, place });
    }
    components
}

fn anonymous_name(folder: &str, template: &str) -> Option<String> {
    let in_folder = template.strip_prefix(folder)?.strip_prefix('/')?;
    let stem = in_folder.strip_suffix(TEMPLATE_ENDING)?;
    Some(stem.strip_suffix("/index").unwrap_or(stem).replace('/', ":"))
}

fn class_component(app: &App<'_>, class: ClassRef<'_>, arguments: &Node) -> Option<Component> {
    let place = FileRange::at(class.path(), arguments.span);
    let name = arguments.argument(0, "name");
    let template = arguments.argument(1, "template");
    if !name.is_known() || !template.is_known() {
        app.unresolved_definition(COMPONENT, place, "this component's name or template is computed");
        return None;
    }
    let defaults = Defaults::of(app, class);
    let name = name.spelled().cloned().unwrap_or_else(|| defaults.name().into());
    let written = FileRange::at(class.path(), template.or(arguments).span);
    let template = template.spelled().cloned().unwrap_or_else(|| defaults.template(&name).into());
    app.link(TEMPLATE.named(template.clone()), COMPONENT_TEMPLATE, written, Strength::Required);
    Some(Component { name, class: Some(class.name().to_owned()), template: template.to_string(), place })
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
    fn of(app: &'a App<'_>, class: ClassRef<'a>) -> Self {
        let mut namespaces = app.settings("twig_component", "defaults").flat_map(Node::entries);
        let configured = namespaces.find_map(|(namespace, settings)| {
            let relative_class = class.name().strip_prefix(namespace)?;
            Some((relative_class, settings))
        });
        let (relative_class, settings) = configured.unwrap_or((short_name(class.name()), &NULL));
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
