//! What Symfony calls by itself: listeners, commands and message handlers.

use std::collections::HashMap;

use super::services::Service;
use super::{App, Area, Method, Place, Services};
use crate::parse::{Class, Member};
use crate::value::{Item, Node, Value};

/// Each has `ALIASES`, which gives an event class's older name.
const EVENT_LISTS: [&str; 6] = [
    "HttpKernel\\KernelEvents",
    "Console\\ConsoleEvents",
    "Form\\FormEvents",
    "Security\\Core\\AuthenticationEvents",
    "Security\\Http\\SecurityEvents",
    "Workflow\\WorkflowEvents",
];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryPoint {
    pub kind: &'static str,
    /// The event, the command or the message.
    pub name: String,
    pub class: String,
    pub method: String,
    pub priority: i64,
    pub place: Place,
}

struct Reader<'a> {
    app: &'a App<'a>,
    class: &'a Class,
    aliases: &'a HashMap<String, String>,
    found: Vec<EntryPoint>,
}

pub fn load(app: &App<'_>, services: &Services) -> Vec<EntryPoint> {
    let lists = EVENT_LISTS.map(|it| Value::Constant(format!("Symfony\\Component\\{it}"), "ALIASES".into()));
    let lists = lists.map(|value| app.evaluate(&Node { line: 0, value }));
    let aliases =
        lists.iter().flat_map(Node::entries).filter_map(|(class, it)| Some((class.to_owned(), it.text()?.to_owned())));
    let (aliases, mut all) = (aliases.collect(), Vec::new());
    for service in services.all(app).into_iter().filter(|it| !it.definition.get("abstract").is_true()) {
        if let Some(class) = services.own_class(app, service).and_then(|class| app.class(&class)) {
            let mut reader = Reader { app, class: &class, aliases: &aliases, found: Vec::new() };
            reader.tags(service).iter().for_each(|(file, tag)| reader.read(file, tag));
            all.extend(reader.found);
        }
    }
    all.sort();
    all.dedup_by(|a, b| {
        (a.kind, &a.name, &a.class, &a.method, a.priority) == (b.kind, &b.name, &b.class, &b.method, b.priority)
    });
    all
}

/// With its name under `name`, whichever way it was written.
fn normal(tag: &Node) -> Node {
    match tag.items() {
        [] => Node::array(tag.line, [Item::keyed("name", tag.clone())]),
        [Item { key: Some(name), node }] if node.is_array() => tagged(name.text().unwrap_or_default(), node.clone()),
        _ => tag.clone(),
    }
}

fn tagged(name: &str, mut settings: Node) -> Node {
    settings.push(Item::keyed("name", Node::string(settings.line, name)));
    settings
}

impl Reader<'_> {
    /// Those that are written, and those that autoconfiguration adds, each with its file.
    fn tags(&self, service: &Service) -> Vec<(String, Node)> {
        let (app, class) = (self.app, self.class);
        let is_instance = |(name, _): &(&str, &Node)| app.is_a(&class.name, super::short_name(name));
        let definitions =
            service.conditionals.entries().filter(is_instance).map(|it| it.1).chain([&service.definition]);
        let written = definitions.flat_map(Node::entries).filter(|it| it.0 == "tags").flat_map(|it| it.1.list());
        let mut tags: Vec<_> = written.map(|tag| (service.place.file.clone(), normal(tag))).collect();
        if !service.definition.get("autoconfigure").is_true() {
            return tags;
        }
        for (ancestor, name) in [
            ("EventSubscriberInterface", "kernel.event_subscriber"),
            ("Command", "console.command"),
            ("MessageHandlerInterface", "messenger.message_handler"),
        ] {
            if app.is_a(&class.name, ancestor)
                && app.lineage(&class.name).0.iter().flat_map(|it| &it.parents).any(|it| it.starts_with("Symfony\\"))
            {
                tags.push((class.file.clone(), tagged(name, Node { line: class.line, ..Node::default() })));
            }
        }
        for ancestor in app.lineage(&class.name).0 {
            for it in app.attributes(&ancestor.attributes, "AutoconfigureTag") {
                let settings = Node { line: it.line, ..it.argument(1, "attributes").clone() };
                tags.push((ancestor.file.clone(), tagged(it.argument(0, "name").text().unwrap_or_default(), settings)));
            }
            for it in app.attributes(&ancestor.attributes, "Autoconfigure") {
                tags.extend(it.argument(0, "tags").list().into_iter().map(|tag| (ancestor.file.clone(), normal(tag))));
            }
        }
        let mut read = |file: &str, attributes, method: Option<&Member>| {
            for (attribute, name, parameters) in [
                ("AsEventListener", "kernel.event_listener", &["event", "method", "priority"][..]),
                (
                    "AsMessageHandler",
                    "messenger.message_handler",
                    &["bus", "fromTransport", "handles", "method", "priority"],
                ),
                ("AsCommand", "console.command", &["name"]),
            ] {
                for arguments in app.attributes(attributes, attribute) {
                    let mut tag = arguments.named(parameters);
                    tag.push(Item::keyed("command", tag.get("name").clone()));
                    method.iter().for_each(|method| tag.push(Item::keyed("method", Node::string(0, &method.name))));
                    tags.push((file.to_owned(), tagged(name, tag)));
                }
            }
        };
        read(&class.file, &class.attributes, None);
        let lineage = app.lineage(&class.name).0;
        for (owner, member) in lineage.iter().flat_map(|owner| owner.members.iter().map(move |it| (owner, it))) {
            if !member.attributes.is_empty()
                && matches!(app.method(&class.name, &member.name), Method::Found(found) if found == owner.name)
            {
                read(&owner.file, &member.attributes, Some(member));
            }
        }
        tags
    }

    fn read(&mut self, file: &str, tag: &Node) {
        let (place, method, priority) =
            (Place::new(file, tag.line), tag.get("method").text(), tag.get("priority").number());
        match tag.get("name").text() {
            Some("kernel.event_subscriber") => self.subscriber(),
            Some("kernel.event_listener") => {
                for event in self.names(tag.get("event"), method, &place) {
                    let named = method.map_or_else(|| self.default_method(&event), str::to_owned);
                    self.add("listener", &event, &named, priority, place.clone());
                }
            }
            Some("messenger.message_handler") => {
                for message in self.names(tag.get("handles"), method, &place) {
                    self.add("message handler", &message, method.unwrap_or("__invoke"), priority, place.clone());
                }
            }
            Some("console.command") => self.command(tag, place),
            _ => {}
        }
    }

    fn add(&mut self, kind: &'static str, name: &str, method: &str, priority: i64, place: Place) {
        let name = self.aliases.get(name).map_or(name, String::as_str).to_owned();
        self.found.push(EntryPoint {
            kind,
            name,
            class: self.class.name.clone(),
            method: method.to_owned(),
            priority,
            place,
        });
    }

    /// What is given, or else the types of the method's first parameter.
    fn names(&self, given: &Node, method: Option<&str>, place: &Place) -> Vec<String> {
        let mut names = Vec::new();
        if given.is_null() {
            self.app.members(&self.class.name, |_, member| {
                let first = member.parameters.first().filter(|_| member.name == method.unwrap_or("__invoke"));
                names.extend(first.iter().flat_map(|parameter| parameter.types.clone()));
            });
        } else {
            names.push(self.label(given, place));
        }
        if names.is_empty() {
            names.push(self.label(&Node::unknown(0), place));
        }
        names
    }

    /// A name that is not known keeps its method listed.
    fn label(&self, name: &Node, place: &Place) -> String {
        if name.text().is_none() {
            self.app.unresolved(
                Area::EntryPoint,
                place.clone(),
                "this name is computed, or its class is not installed",
            );
        }
        name.json().as_str().unwrap_or("(computed)").to_owned()
    }

    /// `kernel.request` gives `onKernelRequest`.
    fn default_method(&self, event: &str) -> String {
        let event = self.aliases.get(event).map_or(event, String::as_str);
        let words = event.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.fold("on".to_owned(), |name, word| name + &word[..1].to_uppercase() + &word[1..]);
        let has = |method: &str| matches!(self.app.method(&self.class.name, method), Method::Found(..));
        if !has(&name) && has("__invoke") { "__invoke".to_owned() } else { name }
    }

    fn subscriber(&mut self) {
        let (app, mut results) = (self.app, Vec::new());
        app.members(&self.class.name, |owner, member| {
            let own = member.returns.iter().filter(|_| member.name == "getSubscribedEvents");
            results.extend(own.map(|result| (owner.file.clone(), app.evaluate(result))));
        });
        for (file, result) in &results {
            for events in result.choices() {
                if !events.is_array() {
                    app.opaque(Area::EntryPoint, Place::new(file, events.line), "these events are computed");
                }
                for item in events.items() {
                    let event =
                        self.label(item.key.as_ref().unwrap_or(&Node::unknown(0)), &Place::new(file, item.line()));
                    let listeners = if item.node.at(0).is_array() { item.node.list() } else { vec![&item.node] };
                    for listener in listeners {
                        for (method, place) in app.names(Area::EntryPoint, file, listener.at(0).or(listener)) {
                            self.add("listener", &event, &method, listener.at(1).number(), place);
                        }
                    }
                }
            }
        }
    }

    fn command(&mut self, tag: &Node, place: Place) {
        let (app, class) = (self.app, self.class);
        let file = app.files.get(&class.file);
        let calls = file.iter().flat_map(|file| &file.facts().calls).filter(|call| call.owner == class.name);
        let mut set =
            calls.filter(|call| call.name == "setName" || (call.name == "__construct" && call.receiver == "parent"));
        let set = set.next_back().map_or(&crate::value::NULL, |call| call.arguments.argument(0, "name"));
        // The attribute's own tag has the name.
        if tag.get("command").is_null() && class.attributes.iter().any(|it| it.is("AsCommand")) {
            return;
        }
        let name =
            self.label(&app.evaluate(tag.get("command").or(class.constants.get("$defaultName")).or(set)), &place);
        let default = if class.member("__invoke").is_some() { "__invoke" } else { "execute" };
        let name = name.split('|').find(|it| !it.is_empty()).unwrap_or_default();
        self.add("command", name, tag.get("method").text().unwrap_or(default), 0, place);
    }
}
