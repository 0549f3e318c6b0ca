//! Routes and services that a PHP closure configures through chains of calls, as the same in YAML would be.

use php_ast::Span;

use std::collections::HashMap;

use php_ast::{ClosureExpr, ExprKind, Stmt, StmtKind};

use super::{Reader, settings};
use crate::value::{Item, Node, Value};

/// A statement that cannot be followed, such as a loop, becomes an unknown value with no key.
pub fn document(reader: &Reader<'_>, closure: &ClosureExpr<'_, '_>, span: Span) -> Node {
    let is_routing = closure.params.iter().any(|parameter| reader.text(parameter.span).contains("RoutingConfigurator"));
    if let Some(document) = settings::document(reader, closure, span) {
        return document;
    }
    let mut builder = Builder::default();
    // After `$services = $container->services()`, a chain on `$services` starts in that section.
    let mut variables: HashMap<&str, Section> = HashMap::new();
    for statement in closure.body.stmts.iter() {
        let chain = Chain::of(reader, statement);
        builder.section = chain.receiver.and_then(|name| variables.get(name)).copied().unwrap_or_default();
        let followed = chain.calls.iter().try_for_each(|(method, arguments)| {
            if is_routing { builder.route_call(method, arguments) } else { builder.container_call(method, arguments) }
        });
        if chain.calls.is_empty() || followed.is_err() {
            builder.entries.push((Section::Root, Node::unknown(statement.span).into()));
        }
        if let Some(variable) = chain.assigned_to {
            variables.insert(variable, builder.section);
        }
    }
    let mut items = builder.items_of(Section::Root);
    if !is_routing {
        let sections =
            [("imports", Section::Imports), ("parameters", Section::Parameters), ("services", Section::Services)];
        for (key, section) in sections {
            items.push(Item::keyed(key, Node::array(Span::DUMMY, builder.items_of(section))));
        }
    }
    Node::array(span, items)
}

/// `$assigned_to = $receiver->first(…)->second(…);`
#[derive(Default)]
pub struct Chain<'a> {
    assigned_to: Option<&'a str>,
    receiver: Option<&'a str>,
    /// Each method with its arguments.
    pub calls: Vec<(&'a str, Node)>,
}

impl<'a> Chain<'a> {
    pub fn of(reader: &Reader<'a>, statement: &Stmt<'_, '_>) -> Self {
        let mut chain = Self::default();
        let StmtKind::Expression(mut current) = statement.kind else { return chain };
        if let ExprKind::Assign(assignment) = &current.kind {
            chain.assigned_to = Some(reader.text(assignment.target.span));
            current = assignment.value;
        }
        // The last call is the outermost node.
        while let ExprKind::MethodCall(call) = &current.kind {
            let arguments = reader.arguments(call.method.span, &call.args);
            chain.calls.push((reader.text(call.method.span), arguments));
            current = call.object;
        }
        chain.calls.reverse();
        chain.receiver = Some(reader.text(current.span));
        chain
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Root,
    Imports,
    Parameters,
    Services,
}

struct NotUnderstood;

#[derive(Default)]
struct Builder {
    section: Section,
    entries: Vec<(Section, Item)>,
}

impl Builder {
    fn items_of(&self, wanted: Section) -> Vec<Item> {
        let entries = self.entries.iter().filter(|(section, _)| *section == wanted);
        entries.map(|(_, item)| item.clone()).collect()
    }

    fn add(&mut self, section: Section, key: &Node, node: Node) {
        self.entries.push((section, Item { key: Some(key.clone()), node }));
    }

    /// The entry that a call such as `->tag(…)` is about.
    fn latest(&mut self) -> Result<&mut Node, NotUnderstood> {
        let (_, item) = self.entries.last_mut().ok_or(NotUnderstood)?;
        Ok(&mut item.node)
    }

    fn set(&mut self, key: &str, value: &Node) -> Result<(), NotUnderstood> {
        self.latest()?.push(Item::keyed(key, value.clone()));
        Ok(())
    }

    fn append(&mut self, key: &str, value: impl Into<Item>) -> Result<(), NotUnderstood> {
        let entry = self.latest()?;
        let mut list = entry.get(key).clone();
        list.push(value);
        if let Value::Array(items) = &mut entry.value {
            items.retain(|item| item.name() != Some(key));
        }
        self.set(key, &list)
    }

    fn route_call(&mut self, method: &str, arguments: &Node) -> Result<(), NotUnderstood> {
        let first = arguments.at(0);
        match method {
            "add" => self.add(Section::Root, arguments.argument(0, "name"), arguments.named(&["name", "path"])),
            "import" => {
                self.add(Section::Root, first, arguments.named(&["resource", "type", "ignoreErrors", "exclude"]))
            }
            "prefix" => {
                self.set("prefix", first)?;
                self.set("trailing_slash_on_root", arguments.at(1))?;
            }
            "namePrefix" => self.set("name_prefix", first)?,
            "collection" | "alias" => return Err(NotUnderstood),
            _ => self.set(method, first)?,
        }
        Ok(())
    }

    fn container_call(&mut self, method: &str, arguments: &Node) -> Result<(), NotUnderstood> {
        let first = arguments.at(0);
        match (self.section, method) {
            (_, "services") => self.section = Section::Services,
            (_, "parameters") => self.section = Section::Parameters,
            (Section::Root, "import") => self.add(Section::Imports, first, arguments.named(&["resource"])),
            (Section::Root, "extension") => self.add(Section::Root, first, arguments.at(1).clone()),
            (Section::Root | Section::Imports, _) => return Err(NotUnderstood),
            (Section::Parameters, _) => self.add(Section::Parameters, first, arguments.at(1).clone()),
            (Section::Services, _) => self.service_call(method, arguments)?,
        }
        Ok(())
    }

    fn service_call(&mut self, method: &str, arguments: &Node) -> Result<(), NotUnderstood> {
        let first = arguments.at(0);
        match method {
            "defaults" => self.add(Section::Services, &Node::string(arguments.span, "_defaults"), Node::default()),
            "set" => self.add(Section::Services, arguments.argument(0, "id"), arguments.named(&["id", "class"])),
            "alias" => self.add(Section::Services, first, arguments.named(&["id", "alias"])),
            "load" => self.add(Section::Services, first, arguments.named(&["namespace", "resource"])),
            "get" | "instanceof" | "remove" | "stack" => return Err(NotUnderstood),
            "args" => self.set("arguments", first)?,
            "arg" => self.append("arguments", Item { key: Some(first.clone()), node: arguments.at(1).clone() })?,
            "bind" | "property" => self.append("bind", arguments.at(1).clone())?,
            "call" => self.append("calls", arguments.clone())?,
            "decorate" => {
                self.set("decorates", first)?;
                self.set("decoration_priority", arguments.at(2))?;
            }
            "tag" => {
                let mut tag = arguments.argument(1, "attributes").clone();
                tag.span = arguments.span;
                tag.push(Item::keyed("name", first.clone()));
                self.append("tags", tag)?;
            }
            // With no argument, as in `->autowire()`, it turns the setting on.
            _ => self.set(method, first.or(&Node::boolean(arguments.span, true)))?,
        }
        Ok(())
    }
}
