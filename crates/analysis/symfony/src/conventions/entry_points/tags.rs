//! A service's tags: those that are written, and those that autoconfiguration adds.

use syntax::value::{Item, Node};
use syntax::{Attribute, Class};

use crate::app::{App, declared_name, short_name};
use crate::conventions::services::{Service, Tag};

pub const SUBSCRIBER: &str = "kernel.event_subscriber";
pub const LISTENER: &str = "kernel.event_listener";
pub const MESSAGE_HANDLER: &str = "messenger.message_handler";
pub const COMMAND: &str = "console.command";

/// An ancestor, and the tag that it brings.
const TAGS_BY_ANCESTOR: [(&str, &str); 3] =
    [("EventSubscriberInterface", SUBSCRIBER), ("Command", COMMAND), ("MessageHandlerInterface", MESSAGE_HANDLER)];
/// An attribute, the tag that it brings, and its parameters in their order.
const TAGS_BY_ATTRIBUTE: [(&str, &str, &[&str]); 3] = [
    ("AsEventListener", LISTENER, &["event", "method", "priority"]),
    ("AsMessageHandler", MESSAGE_HANDLER, &["bus", "fromTransport", "handles", "method", "priority"]),
    ("AsCommand", COMMAND, &["name"]),
];

pub fn of(app: &App<'_>, service: &Service, class: &Class) -> Vec<Tag> {
    let mut tags = written(app, service, class);
    if !service.definition.get("autoconfigure").is_true() {
        return tags;
    }
    let lineage = app.lineage(&class.name);
    let mut parents = lineage.found.iter().flat_map(|ancestor| &ancestor.parents);
    // Only short names are compared, and an application can have a `Command` of its own.
    if parents.any(|parent| parent.starts_with("Symfony\\")) {
        for (ancestor, tag) in TAGS_BY_ANCESTOR {
            if app.is_a(&class.name, ancestor) {
                tags.push(Tag::bare(tag, &class.file, class.span));
            }
        }
    }
    for ancestor in &lineage.found {
        tags.extend(from_autoconfigure_attributes(app, ancestor));
    }
    tags.extend(from_attributes(app, &class.file, &class.attributes));
    for (owner, member) in lineage.members() {
        for mut tag in from_attributes(app, &owner.file, &member.attributes) {
            tag.settings.push(Item::keyed("method", Node::string(member.span, declared_name(&owner.file, member))));
            tags.push(tag);
        }
    }
    tags
}

fn written(app: &App<'_>, service: &Service, class: &Class) -> Vec<Tag> {
    let conditionals =
        service.conditionals.entries().filter(|(ancestor, _)| app.is_a(&class.name, short_name(ancestor)));
    let mut tags = Vec::new();
    for definition in conditionals.map(|(_, definition)| definition).chain([&*service.definition]) {
        // The key comes twice if `_defaults` has it too, and both count.
        for (_, list) in definition.entries().filter(|(key, _)| *key == "tags") {
            tags.extend(Tag::read_all(&service.place.file, list));
        }
    }
    tags
}

fn from_autoconfigure_attributes(app: &App<'_>, class: &Class) -> Vec<Tag> {
    let mut tags = Vec::new();
    for arguments in app.attribute_arguments(&class.attributes, "AutoconfigureTag") {
        if let Some(name) = arguments.argument(0, "name").text() {
            let settings = Node { span: arguments.span, ..arguments.argument(1, "attributes").clone() };
            tags.push(Tag::new(name, &class.file, settings));
        }
    }
    for arguments in app.attribute_arguments(&class.attributes, "Autoconfigure") {
        tags.extend(Tag::read_all(&class.file, arguments.argument(0, "tags")));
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
