//! What Symfony calls by itself: listeners, commands and message handlers.

mod by_hand;
pub mod hooks;
mod rename;
mod tags;

use std::collections::HashMap;

use php::{ClassRef, MemberRef};
use rename::listener_cautions;
use serde::Serialize;
use source::{Change, FileRange, Refusable};
use syntax::Span;
use syntax::value::{COMPUTED_LABEL, Item, NULL, Node, Text, Value};

use crate::app::{
    App, Attributed, CONSTRUCTOR, Fit, INVOKE, KnownAttribute, Link, LinkKind, MethodLookup, MethodRef, NameKind,
    Owner, PHP_METHOD, Strength, Target, Unresolved,
};
use crate::conventions::services::{SERVICE, Services, Tag};
use crate::conventions::shared::rename::{RenamedClass, Signatures, caution};
use crate::conventions::shared::{Convention, Found, LinkRow, Listing, Model, Symbol};

pub const ENTRY_POINT: NameKind = NameKind("entry_point");
const LISTENS: LinkKind = LinkKind::new("listener").registering();

const SUBSCRIPTIONS: &str = "getSubscribedEvents";
/// A listener gets the event, its name and the dispatcher.
const LISTENER_ARGUMENTS: usize = 3;

const DISPATCHERS: [&str; 3] = [
    "Symfony\\Component\\EventDispatcher\\EventDispatcher",
    "Symfony\\Component\\EventDispatcher\\EventDispatcherInterface",
    "Symfony\\Contracts\\EventDispatcher\\EventDispatcherInterface",
];

pub struct EntryPoints;

impl Convention for EntryPoints {
    fn link_code(&self, model: &Model<'_>) {
        let app = &model.app;
        for Attributed { class, member, attribute } in app.attributes() {
            hooks::link(app, class, member, attribute);
        }
        for site in model.php_calls(&["addListener"]).filter(|site| site.fit(&DISPATCHERS) >= Fit::Uncertain) {
            app.unresolved_definition(ENTRY_POINT, site.place(), "a listener is added at run time");
            if let Some(method) = app.callable_name(site.arguments().argument(1, "listener")) {
                let strength = if site.is_on(&DISPATCHERS) { Strength::Optional } else { Strength::Possible };
                app.link(PHP_METHOD.named(method), LISTENS, site.place(), strength);
            }
        }
    }

    fn links_to_check(&self, model: &Model<'_>) -> Vec<Link> {
        let link = |entry: &EntryPoint| Link {
            place: entry.place.clone(),
            target: Target::Method(entry.method_ref(&entry.method)),
            strength: Strength::Required,
            kind: entry.kind.link_kind(),
        };
        model.handlers().map(link).collect()
    }

    fn listings(&self) -> Vec<Listing> {
        vec![Listing { has_uses_in_rows: true, ..Listing::new("entry_points", &[ENTRY_POINT, SERVICE], list) }]
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        let calls_it = |entry: &&EntryPoint| {
            let mut called = entry.kind.also_called().iter().copied().chain([entry.method.as_str()]);
            called.any(|method| symbol.includes(model, &entry.method_ref(method)))
        };
        let entries = model.handlers().filter(calls_it);
        entries.map(|entry| LinkRow::certain(entry.kind.link_kind(), &entry.name, &entry.place)).collect()
    }

    fn doubts(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<Unresolved> {
        symbol.doubts_in_its_files(model, ENTRY_POINT)
    }

    fn follow_signatures(&self, models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
        let mut change = Change::default();
        for changed in signatures.iter().filter(|changed| changed.gains_optional_among(LISTENER_ARGUMENTS)) {
            for model in models {
                for entry in model.handlers().filter(|entry| entry.kind == EntryKind::Listener) {
                    if let MethodLookup::Declared(method) = model.find_method(&entry.method_ref(&entry.method))
                        && method == changed.method
                    {
                        let reason = "the new parameter would get the event, its name or the dispatcher";
                        change.uncertain.push(caution(&entry.place, reason));
                    }
                }
            }
        }
        change
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        let uncertain = models.iter().flat_map(|model| listener_cautions(model, class)).collect();
        Ok(Change { uncertain, ..Change::default() })
    }
}

impl Model<'_> {
    /// These need every service's class, and so are worked out only when they are asked for.
    pub fn entry_points(&self) -> &[EntryPoint] {
        self.part::<Vec<_>>(|| load(&self.app, &self.services))
    }
}

pub const ENTRY_POINT_TAGS: [&str; 3] = [tags::COMMAND, tags::LISTENER, tags::MESSAGE_HANDLER];

/// Each has `ALIASES`, which gives an event class's older name.
const EVENT_LISTS: [&str; 6] = [
    "HttpKernel\\KernelEvents",
    "Console\\ConsoleEvents",
    "Form\\FormEvents",
    "Security\\Core\\AuthenticationEvents",
    "Security\\Http\\SecurityEvents",
    "Workflow\\WorkflowEvents",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    Command,
    Listener,
    MessageHandler,
}

impl EntryKind {
    fn link_kind(self) -> LinkKind {
        match self {
            Self::Command => LinkKind::new("command"),
            Self::Listener => LISTENS,
            Self::MessageHandler => LinkKind::new("message handler"),
        }
    }

    /// What Symfony calls on an entry point's class, beside the entry point itself.
    fn also_called(self) -> &'static [&'static str] {
        match self {
            Self::Command => &["configure", "initialize", "interact", "execute", "complete"],
            Self::Listener => &[SUBSCRIPTIONS],
            Self::MessageHandler => &[],
        }
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryPoint {
    pub kind: EntryKind,
    /// The event, the command or the message.
    pub name: String,
    pub class: String,
    pub method: Text,
    /// A command has none.
    pub priority: Option<i64>,
    pub place: FileRange,
}

impl EntryPoint {
    /// A method of its class.
    pub fn method_ref(&self, method: impl Into<Text>) -> MethodRef {
        MethodRef::new(Owner::parse(&(&self.class).into()), method)
    }

    /// The same one can be declared in two places.
    fn identity(&self) -> (EntryKind, &str, &str, &str, Option<i64>) {
        (self.kind, &self.name, &self.class, &self.method, self.priority)
    }
}

fn load(app: &App<'_>, services: &Services) -> Vec<EntryPoint> {
    let event_aliases = event_aliases(app);
    let mut found = Vec::new();
    for service in services.all(app).into_iter().filter(|service| !service.is_abstract()) {
        let Some(class) = services.defined_class(app, service).and_then(|class| app.class(&class)) else { continue };
        let mut reader = TagReader { app, class, event_aliases: &event_aliases, found: &mut found };
        for tag in tags::of(app, service, class) {
            reader.read_tag(&tag);
        }
    }
    found.sort();
    found.dedup_by(|later, earlier| later.identity() == earlier.identity());
    found
}

/// An event has `method`, `[method, priority]`, or a list of the latter.
fn listeners_in(subscribed: &Node) -> Vec<&Node> {
    if subscribed.at(0).is_array() { subscribed.list() } else { vec![subscribed] }
}

/// From an event's class to its name.
fn event_aliases(app: &App<'_>) -> HashMap<String, String> {
    let mut aliases = HashMap::new();
    for list in EVENT_LISTS {
        let constant = Value::Constant(format!("Symfony\\Component\\{list}"), "ALIASES".into());
        for (class, name) in app.evaluate(&Node::new(Span::DUMMY, constant)).entries() {
            if let Some(name) = name.text() {
                aliases.insert(class.to_owned(), name.to_owned());
            }
        }
    }
    aliases
}

/// Reads the entry points of one class.
struct TagReader<'a, 'f> {
    app: &'a App<'f>,
    class: ClassRef<'a>,
    event_aliases: &'a HashMap<String, String>,
    found: &'a mut Vec<EntryPoint>,
}

impl TagReader<'_, '_> {
    fn read_tag(&mut self, tag: &Tag) {
        let settings = &tag.settings;
        let place = FileRange::at(&tag.file, settings.span);
        let spelled = settings.get("method").spelled();
        let method = spelled.map(Text::as_str);
        let priority = Some(settings.get("priority").number());
        match tag.name.as_str() {
            tags::SUBSCRIBER => self.read_subscriber(),
            tags::LISTENER => {
                for event in self.handled_names(settings.get("event"), method, &place) {
                    let method = spelled.cloned().unwrap_or_else(|| self.default_listener_method(&event).into());
                    self.add(EntryKind::Listener, &event, method, priority, place.clone());
                }
            }
            tags::MESSAGE_HANDLER => {
                for message in self.handled_names(settings.get("handles"), method, &place) {
                    let method = spelled.cloned().unwrap_or_else(|| INVOKE.into());
                    self.add(EntryKind::MessageHandler, &message, method, priority, place.clone());
                }
            }
            tags::COMMAND => self.read_command(settings, place),
            _ => {}
        }
    }

    fn add(&mut self, kind: EntryKind, name: &str, method: Text, priority: Option<i64>, place: FileRange) {
        let name = self.unaliased(name).to_owned();
        let class = self.class.name().to_owned();
        self.found.push(EntryPoint { kind, name, class, method, priority, place });
    }

    fn unaliased<'s>(&'s self, event: &'s str) -> &'s str {
        self.event_aliases.get(event).map_or(event, String::as_str)
    }

    /// What is given, or else the types of the method's first parameter.
    fn handled_names(&self, given: &Node, method: Option<&str>, place: &FileRange) -> Vec<String> {
        if !given.is_null() {
            return vec![self.shown_name(given, place)];
        }
        let handler = self.app.member(self.class.name(), method.unwrap_or(INVOKE));
        match handler.and_then(|handler| handler.parameters().first()) {
            Some(parameter) if !parameter.classes.is_empty() => parameter.classes.clone(),
            _ => vec![self.shown_name(given, place)],
        }
    }

    /// A name that is not known is noted as unresolved, and its method is listed all the same.
    fn shown_name(&self, name: &Node, place: &FileRange) -> String {
        let shown = match &name.value {
            Value::Text(text) => return text.to_string(),
            Value::Constant(class, constant) => format!("{class}::{constant}"),
            _ => COMPUTED_LABEL.to_owned(),
        };
        self.app.unresolved_use(ENTRY_POINT, place.clone(), "this name is computed, or its class is not installed");
        shown
    }

    /// `kernel.request` gives `onKernelRequest`.
    fn default_listener_method(&self, event: &str) -> String {
        let words = self.unaliased(event).split(|character: char| !character.is_ascii_alphanumeric());
        let mut method = "on".to_owned();
        for word in words.filter(|word| !word.is_empty()) {
            method += &word[..1].to_uppercase();
            method += &word[1..];
        }
        let has = |method: &str| self.app.has_method(self.class.name(), method);
        if !has(&method) && has(INVOKE) { INVOKE.to_owned() } else { method }
    }

    fn read_subscriber(&mut self) {
        let app = self.app;
        if let Some(method) = app.member(self.class.name(), SUBSCRIPTIONS) {
            let owner = method.class;
            let returned: Vec<Node> = method.returns().map(|value| app.evaluate(value)).collect();
            for events in returned.iter().flat_map(Node::choices) {
                if !events.is_array() {
                    let place = FileRange::at(owner.path(), events.span);
                    app.unresolved_definition(ENTRY_POINT, place, "these events are computed");
                }
                for subscription in events.items() {
                    self.read_subscription(owner.path(), subscription);
                }
            }
        }
    }

    fn read_subscription(&mut self, file: &str, subscription: &Item) {
        let Item { key, node } = subscription;
        let event = self
            .shown_name(key.as_ref().unwrap_or(&Node::unknown(Span::DUMMY)), &FileRange::at(file, subscription.span()));
        for listener in listeners_in(node) {
            let priority = Some(listener.at(1).number());
            for (method, place) in self.app.names(ENTRY_POINT, file, listener.at(0).or(listener)) {
                self.add(EntryKind::Listener, &event, method, priority, place);
            }
        }
    }

    fn read_command(&mut self, settings: &Node, place: FileRange) {
        let class = self.class;
        // The attribute brings a tag of its own, which has the name.
        if settings.get("command").is_null() && class.attributes().iter().any(|attribute| attribute.is("AsCommand")) {
            return;
        }
        let method = settings.get("method").text();
        let is_invokable = self.app.has_method(class.name(), INVOKE);
        let is_only_prefix = method.is_none()
            && !is_invokable
            && self.has_method_commands()
            && !self.app.inherits(class.name(), tags::COMMAND_CLASS);
        if is_only_prefix {
            return;
        }
        let set_in_code = self.command_name_in_code().unwrap_or_default();
        let written = settings
            .get("command")
            .or(class.member("$defaultName").and_then(MemberRef::value).unwrap_or(&NULL))
            .or(&set_in_code);
        let mut name = main_name(&self.shown_name(&self.app.evaluate(written), &place)).to_owned();
        // Since Symfony 8.1, the class's name is the prefix of its methods'.
        if method.is_some_and(|method| method != INVOKE)
            && let Some(on_class) = self.app.attribute_arguments(class.attributes(), "AsCommand").first()
        {
            name = format!("{}:{name}", main_name(&self.shown_name(on_class.argument(0, "name"), &place)));
        }
        let default_method = if is_invokable { INVOKE } else { "execute" };
        let method = settings.get("method").spelled().cloned().unwrap_or_else(|| default_method.into());
        self.add(EntryKind::Command, &name, method, None, place);
    }

    fn has_method_commands(&self) -> bool {
        let lineage = self.app.lineage(self.class.name());
        let mut attributes = lineage.members().flat_map(MemberRef::attributes);
        attributes.any(|attribute| attribute.is("AsCommand"))
    }

    /// What the class last passes to `setName` or to its parent's constructor.
    fn command_name_in_code(&self) -> Option<Node> {
        let class = self.class;
        let call = class.calls(&["setName"]).next_back().or_else(|| class.parent_call(CONSTRUCTOR))?;
        Some(call.arguments().argument(0, "name").clone())
    }
}

/// Of `name|alias`, which has a `|` in front if the command is hidden.
fn main_name(names: &str) -> &str {
    names.split('|').find(|name| !name.is_empty()).unwrap_or_default()
}

#[derive(Serialize)]
struct EntryPointRow {
    kind: LinkKind,
    name: String,
    method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority: Option<i64>,
    #[serde(flatten)]
    place: FileRange,
}

fn list(model: &Model<'_>, _name: Option<&str>) -> Found {
    let rows = model.entry_points().iter().map(|entry| EntryPointRow {
        kind: entry.kind.link_kind(),
        name: entry.name.clone(),
        method: format!("{}::{}", entry.class, entry.method),
        priority: entry.priority,
        place: entry.place.clone(),
    });
    Found::without_uses(rows.chain(doctrine_listeners(model)))
}

/// Doctrine calls these, and not Symfony. Their attributes and tags are linked where those are read.
fn doctrine_listeners(model: &Model<'_>) -> Vec<EntryPointRow> {
    let Model { app, services, .. } = model;
    let mut rows = Vec::new();
    for service in services.all(app).into_iter().filter(|service| !service.is_abstract()) {
        let Some(class) = services.defined_class(app, service).and_then(|class| app.class(&class)) else { continue };
        for Tag { file, settings, .. } in tags::of_doctrine(app, service, class) {
            let Some(event) = hooks::doctrine_event(settings.get("event")) else { continue };
            let by_default = if app.has_method(class.name(), &event) { event.as_str() } else { INVOKE };
            rows.push(EntryPointRow {
                kind: LinkKind::new("doctrine listener"),
                method: format!("{}::{}", class.name(), settings.get("method").text().unwrap_or(by_default)),
                name: event.to_string(),
                priority: Some(settings.get("priority").number()),
                place: FileRange::at(&file, settings.span),
            });
        }
    }
    rows
}
