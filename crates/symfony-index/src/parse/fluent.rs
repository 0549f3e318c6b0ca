//! Routes and services that a PHP closure configures through chains of calls, as the same in YAML would be.

use std::collections::HashMap;

use super::php::Reader;
use super::{Syntax, children, line_of};
use crate::value::{Item, Node, Value};

/// A statement that cannot be followed, such as a loop, becomes an unknown value with no key.
pub fn document(reader: &Reader<'_>, closure: Syntax<'_>) -> Node {
    let is_routing = reader.field(closure, "parameters").contains("RoutingConfigurator");
    let (mut builder, mut sections) = (Builder::default(), HashMap::new());
    for statement in closure.child_by_field_name("body").into_iter().flat_map(children) {
        let mut node = children(statement).first().copied().filter(|_| statement.kind() == "expression_statement");
        let assigned = node.map_or("", |it| reader.field(it, "left"));
        node = node.map(|it| it.child_by_field_name("right").unwrap_or(it));
        let mut chain = Vec::new();
        while let Some(call) = node.filter(|it| it.kind() == "member_call_expression") {
            let line = line_of(call.child_by_field_name("name").unwrap_or(call));
            let arguments = Node { line, ..reader.arguments(call.child_by_field_name("arguments")) };
            chain.insert(0, (reader.field(call, "name"), arguments));
            node = call.child_by_field_name("object");
        }
        builder.section = node.and_then(|it| sections.get(reader.text(it)).copied()).unwrap_or("");
        let mut follow = |(name, arguments): &(&str, Node)| {
            if is_routing { builder.route(name, arguments) } else { builder.service(name, arguments) }
        };
        if chain.is_empty() || !chain.iter().all(&mut follow) {
            builder.entries.push(("", Node::unknown(line_of(statement)).into()));
        }
        sections.insert(assigned, builder.section);
    }
    let of = |section: &str| builder.entries.iter().filter(|it| it.0 == section).map(|it| it.1.clone()).collect();
    let mut items: Vec<Item> = of("");
    for section in ["imports", "parameters", "services"].into_iter().filter(|_| !is_routing) {
        items.push(Item::keyed(section, Node { line: 1, value: Value::Array(of(section)) }));
    }
    Node::array(line_of(closure), items)
}

#[derive(Default)]
struct Builder {
    section: &'static str,
    entries: Vec<(&'static str, Item)>,
}

/// Each method says whether the call was understood.
impl Builder {
    fn add(&mut self, section: &'static str, key: &Node, node: Node) -> bool {
        self.entries.push((section, Item { key: Some(key.clone()), node }));
        true
    }

    fn set(&mut self, key: &str, node: &Node) -> bool {
        self.entries.last_mut().map(|(_, item)| item.node.push(Item::keyed(key, node.clone()))).is_some()
    }

    fn append(&mut self, key: &str, item: impl Into<Item>) -> bool {
        let Some((_, Item { node, .. })) = self.entries.last_mut() else { return false };
        let mut list = node.get(key).clone();
        list.push(item);
        if let Value::Array(items) = &mut node.value {
            items.retain(|item| item.name() != Some(key));
        }
        self.set(key, &list)
    }

    fn route(&mut self, name: &str, arguments: &Node) -> bool {
        let first = arguments.at(0);
        match name {
            "add" => self.add("", arguments.argument(0, "name"), arguments.named(&["name", "path"])),
            "import" => self.add("", first, arguments.named(&["resource", "type", "ignoreErrors", "exclude"])),
            "prefix" => self.set(name, first) && self.set("trailing_slash_on_root", arguments.at(1)),
            "namePrefix" => self.set("name_prefix", first),
            "collection" | "alias" => false,
            _ => self.set(name, first),
        }
    }

    fn service(&mut self, name: &str, arguments: &Node) -> bool {
        let (first, yes) = (arguments.at(0), Node { line: arguments.line, value: Value::Flag(true) });
        match (self.section, name) {
            (_, "services") => self.section = "services",
            (_, "parameters") => self.section = "parameters",
            ("", "import") => return self.add("imports", first, arguments.named(&["resource"])),
            ("", "extension") => return self.add("", first, arguments.at(1).clone()),
            ("", _) => return false,
            ("parameters", _) => return self.add("parameters", first, arguments.at(1).clone()),
            (_, "defaults") => return self.add("services", &Node::of(arguments.line, "_defaults"), Node::default()),
            (_, "set") => return self.add("services", arguments.argument(0, "id"), arguments.named(&["id", "class"])),
            (_, "alias") => return self.add("services", first, arguments.named(&["id", "alias"])),
            (_, "load") => return self.add("services", first, arguments.named(&["namespace", "resource"])),
            (_, "get" | "instanceof" | "remove" | "stack") => return false,
            (_, "args") => return self.set("arguments", first),
            (_, "arg" | "bind" | "property") => return self.append("bind", arguments.at(1).clone()),
            (_, "call") => return self.append("calls", arguments.clone()),
            (_, "decorate") => return self.set("decorates", first) && self.set("decoration_priority", arguments.at(2)),
            (_, "tag") => {
                let mut tag = arguments.argument(1, "attributes").clone();
                tag.line = arguments.line;
                tag.push(Item::keyed("name", first.clone()));
                return self.append("tags", tag);
            }
            _ => return self.set(name, first.or(&yes)),
        }
        true
    }
}
