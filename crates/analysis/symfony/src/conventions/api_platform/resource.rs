//! Resources and their operations, as attributes and files declare them.

use php::ClassRef;
use source::FileRange;
use syntax::Language;
use syntax::php::{ClassKind, short_name};
use syntax::value::{Derivation, Item, Node};

use crate::app::App;
use crate::conventions::forms::snake_case;
use crate::conventions::shared::types::children;

pub const NAMESPACE: &str = "ApiPlatform\\Metadata\\";
/// Each operation's class, with its HTTP method.
const OPERATIONS: [(&str, &str); 6] = [
    ("Get", "GET"),
    ("GetCollection", "GET"),
    ("Post", "POST"),
    ("Put", "PUT"),
    ("Patch", "PATCH"),
    ("Delete", "DELETE"),
];

pub struct Resource {
    pub class: String,
    pub place: FileRange,
    /// They are null if the class has only operations as its attributes.
    pub settings: Node,
    /// `None` stands for the default ones.
    declared: Option<Vec<Operation>>,
}

#[derive(Clone)]
pub struct Operation {
    pub method: String,
    pub is_collection: bool,
    pub place: FileRange,
    /// They are null for a default operation.
    pub settings: Node,
}

impl Operation {
    fn of(class: &str, settings: Node, place: FileRange) -> Option<Self> {
        let (name, method) = OPERATIONS.iter().find(|(name, _)| class.strip_prefix(NAMESPACE) == Some(name))?;
        Some(Self { method: (*method).to_owned(), is_collection: *name == "GetCollection", place, settings })
    }
}

impl Resource {
    pub fn short_name(&self) -> &Node {
        let is_attribute = Language::of(&self.place.file) == Some(Language::Php);
        if is_attribute { self.settings.argument(1, "shortName") } else { self.settings.get("shortName") }
    }

    pub fn operations(&self, app: &App<'_>) -> Vec<Operation> {
        if let Some(declared) = &self.declared {
            return declared.clone();
        }
        let configured = app.settings("api_platform", "defaults").map(|defaults| defaults.get("operations"));
        let mut classes: Vec<String> = configured.flat_map(Node::texts).map(str::to_owned).collect();
        if classes.is_empty() {
            let version = app.version_of("api-platform/core");
            let is_enum = app.class(&self.class).is_some_and(|class| class.get().kind == ClassKind::Enum);
            let is_default = |(name, method): &&(&str, &str)| match *name {
                _ if is_enum => *method == "GET",
                "Put" => version.is_some_and(|version| version < (4, 0)),
                _ => true,
            };
            classes.extend(OPERATIONS.iter().filter(is_default).map(|(name, _)| format!("{NAMESPACE}{name}")));
        }
        classes.iter().filter_map(|class| Operation::of(class, Node::default(), self.place.clone())).collect()
    }

    /// An operation inherits a setting from its resource, and that from the configuration's defaults.
    pub fn setting(&self, app: &App<'_>, operation: &Operation, key: &str) -> Node {
        let own = [&operation.settings, &self.settings].map(|settings| match key {
            "uriTemplate" => settings.argument(0, key),
            _ => settings.get(key),
        });
        let defaults = app.settings("api_platform", "defaults").rev();
        let defaults = defaults.map(|defaults| defaults.get(&snake_case(key)).or(defaults.get(key)));
        own.into_iter()
            .chain(defaults)
            .find(|value| !value.is_null())
            .map(|value| app.evaluate(value))
            .unwrap_or_default()
    }
}

pub fn all(app: &App<'_>) -> Vec<Resource> {
    let mut resources = in_attributes(app);
    resources.extend(in_files(app));
    resources
}

pub fn in_attributes(app: &App<'_>) -> Vec<Resource> {
    app.own_classes().flat_map(of_class).collect()
}

/// An operation among the attributes belongs to the resource before it.
fn of_class(class: ClassRef<'_>) -> Vec<Resource> {
    let mut resources: Vec<Resource> = Vec::new();
    for attribute in class.attributes().iter().filter(|attribute| attribute.class.starts_with(NAMESPACE)) {
        let (arguments, place) = (&attribute.arguments, FileRange::at(class.path(), attribute.arguments.span));
        let resource =
            |settings, declared| Resource { class: class.name().to_owned(), place: place.clone(), settings, declared };
        if short_name(&attribute.class) == "ApiResource" {
            let made = |node: &Node| {
                let Some(Derivation::New { class: made, arguments }) = node.derivation() else { return None };
                Operation::of(made, arguments.clone(), FileRange::at(class.path(), arguments.span))
            };
            let listed = Some(arguments.argument(4, "operations")).filter(|list| !list.is_null());
            let declared = listed.map(|list| list.list().into_iter().filter_map(made).collect());
            resources.push(resource(Node::array(arguments.span, arguments.items().to_vec()), declared));
        } else if let Some(operation) = Operation::of(&attribute.class, arguments.clone(), place.clone()) {
            match resources.last_mut() {
                Some(last) => last.declared.get_or_insert_default().push(operation),
                None => resources.push(resource(Node::default(), Some(vec![operation]))),
            }
        }
    }
    resources
}

/// Of these, only the class, its short name and whether there are groups is read.
fn in_files(app: &App<'_>) -> Vec<Resource> {
    let mut resources = Vec::new();
    let files = app.files_in(Language::Yaml).chain(app.files_in(Language::Xml));
    for file in files.filter(|file| file.path.contains("api_platform/") || file.path.contains("api_resources/")) {
        let document = &file.facts().document;
        let in_xml = children(document, "resource").filter_map(|element| Some((element.get("class").text()?, element)));
        let in_yaml = document.get("resources").entries();
        for (class, settings) in in_xml.chain(in_yaml) {
            let mut settings = Node::array(settings.span, settings.items().to_vec());
            if settings.leaves().iter().any(|leaf| leaf.text() == Some("groups")) {
                let context = Node::array(settings.span, [Item::keyed("groups", Node::unknown(settings.span))]);
                settings.push(Item::keyed("normalizationContext", context.clone()));
                settings.push(Item::keyed("denormalizationContext", context));
            }
            let place = FileRange::at(&file.path, settings.span);
            let place = if settings.span == syntax::Span::DUMMY { FileRange::start_of(&file.path) } else { place };
            resources.push(Resource { class: app.expand(class), place, settings, declared: None });
        }
    }
    resources
}
