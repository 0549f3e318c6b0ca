//! A service's tags: those that are written, and those that autoconfiguration adds.

use php::ClassRef;
use syntax::php::Attribute;
use syntax::value::{Item, Node};

use crate::app::{App, declared_name};
use crate::conventions::services::{Service, Tag};

pub const SUBSCRIBER: &str = "kernel.event_subscriber";
pub const LISTENER: &str = "kernel.event_listener";
pub const MESSAGE_HANDLER: &str = "messenger.message_handler";
pub const COMMAND: &str = "console.command";
pub const SUBSCRIBER_INTERFACE: &str = "Symfony\\Component\\EventDispatcher\\EventSubscriberInterface";
pub const COMMAND_CLASS: &str = "Symfony\\Component\\Console\\Command\\Command";

/// An ancestor, and the tag that it brings.
const TAGS_BY_ANCESTOR: [(&str, &str); 3] = [
    (SUBSCRIBER_INTERFACE, SUBSCRIBER),
    (COMMAND_CLASS, COMMAND),
    ("Symfony\\Component\\Messenger\\Handler\\MessageHandlerInterface", MESSAGE_HANDLER),
];
/// An attribute, the tag that it brings, and its parameters in their order.
const TAGS_BY_ATTRIBUTE: [(&str, &str, &[&str]); 3] = [
    ("AsEventListener", LISTENER, &["event", "method", "priority"]),
    ("AsMessageHandler", MESSAGE_HANDLER, &["bus", "fromTransport", "handles", "method", "priority"]),
    ("AsCommand", COMMAND, &["name"]),
];

pub fn of(app: &App<'_>, service: &Service, class: ClassRef<'_>) -> Vec<Tag> {
    let mut tags = written(app, service, class);
    if !service.definition.get("autoconfigure").is_true() {
        return tags;
    }
    let lineage = app.lineage(class.name());
    for (_, tag) in TAGS_BY_ANCESTOR.iter().filter(|(ancestor, _)| lineage.has(ancestor)) {
        tags.push(Tag::bare(tag, class.path(), class.get().place));
    }
    for ancestor in &lineage.classes {
        tags.extend(from_autoconfigure_attributes(app, *ancestor));
    }
    tags.extend(from_attributes(app, class.path(), class.attributes()));
    for member in lineage.members() {
        let owner = member.class;
        for mut tag in from_attributes(app, owner.path(), member.attributes()) {
            tag.settings.push(Item::keyed("method", Node::string(member.place().span(), declared_name(member))));
            tags.push(tag);
        }
    }
    tags
}

/// An attribute of Doctrine's bundle, the tag that it brings, and its parameters in their order.
const DOCTRINE_TAGS: [(&str, &str, &[&str]); 2] = [
    ("AsDoctrineListener", "doctrine.event_listener", &["event", "priority"]),
    (
        "AsEntityListener",
        "doctrine.orm.entity_listener",
        &["event", "method", "lazy", "entityManager", "entity", "priority"],
    ),
];

pub fn of_doctrine(app: &App<'_>, service: &Service, class: ClassRef<'_>) -> Vec<Tag> {
    let mut tags = written(app, service, class);
    tags.retain(|tag| DOCTRINE_TAGS.iter().any(|(_, name, _)| *name == tag.name));
    for attribute in class.attributes().iter().filter(|_| service.definition.get("autoconfigure").is_true()) {
        let name = attribute.class.strip_prefix("Doctrine\\Bundle\\DoctrineBundle\\Attribute\\");
        let known = DOCTRINE_TAGS.iter().find(|(known, ..)| name == Some(known));
        tags.extend(known.map(|(_, tag, parameters)| {
            Tag::new(tag, class.path(), app.evaluate(&attribute.arguments).named(parameters))
        }));
    }
    tags
}

fn written(app: &App<'_>, service: &Service, class: ClassRef<'_>) -> Vec<Tag> {
    let conditionals = service
        .conditionals
        .entries()
        .filter(|(ancestor, _)| app.inherits(class.name(), ancestor.trim_start_matches('\\')));
    let mut tags = Vec::new();
    for definition in conditionals.map(|(_, definition)| definition).chain([&*service.definition]) {
        // The key comes twice if `_defaults` has it too, and both count.
        for (_, list) in definition.entries().filter(|(key, _)| *key == "tags") {
            tags.extend(Tag::read_all(&service.place.file, list));
        }
    }
    tags
}

fn from_autoconfigure_attributes(app: &App<'_>, class: ClassRef<'_>) -> Vec<Tag> {
    let mut tags = Vec::new();
    for arguments in app.attribute_arguments(class.attributes(), "AutoconfigureTag") {
        if let Some(name) = arguments.argument(0, "name").text() {
            let settings = Node { span: arguments.span, ..arguments.argument(1, "attributes").clone() };
            tags.push(Tag::new(name, class.path(), settings));
        }
    }
    for arguments in app.attribute_arguments(class.attributes(), "Autoconfigure") {
        tags.extend(Tag::read_all(class.path(), arguments.argument(0, "tags")));
    }
    tags
}

fn from_attributes(app: &App<'_>, file: &str, attributes: &[Attribute]) -> Vec<Tag> {
    let mut tags = Vec::new();
    for (attribute, tag, parameters) in TAGS_BY_ATTRIBUTE {
        for arguments in app.attribute_arguments(attributes, attribute) {
            let mut settings = arguments.named(parameters);
            if tag == COMMAND {
                // The tag's word for the attribute's `name`.
                settings.push(Item::keyed("command", settings.get("name").clone()));
            }
            tags.push(Tag::new(tag, file, settings));
        }
    }
    tags
}
