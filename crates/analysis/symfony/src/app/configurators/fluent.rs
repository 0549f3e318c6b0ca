//! Routes and services that a PHP closure configures through chains of calls, as the same in YAML would be.

use syntax::Span;
use syntax::value::{Derivation, Item, Node, Value};

/// A statement that cannot be followed, such as a loop, becomes an unknown value with no key.
pub fn document(statements: &[Node], is_routing: bool, span: Span) -> Node {
    let mut builder = Builder::default();
    for statement in statements {
        let chain = Chain::of(statement);
        builder.section = Section::of(chain.start);
        let followed = chain.calls.iter().try_for_each(|(method, arguments)| {
            if is_routing { builder.route_call(method, arguments) } else { builder.container_call(method, arguments) }
        });
        if chain.calls.is_empty() || followed.is_err() {
            builder.entries.push((Section::Root, Node::unknown(statement.span).into()));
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

/// `$start->first(…)->second(…)`
pub struct Chain<'a> {
    pub start: &'a Node,
    /// Each method with its arguments.
    pub calls: Vec<(&'a str, &'a Node)>,
}

impl<'a> Chain<'a> {
    pub fn of(whole: &'a Node) -> Self {
        let mut chain = Self { start: whole, calls: Vec::new() };
        // The last call is the outermost node.
        while let Some(Derivation::Method { receiver, name, arguments }) = chain.start.derivation() {
            chain.calls.push((name.text().unwrap_or_default(), arguments));
            chain.start = receiver;
        }
        chain.calls.reverse();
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

impl Section {
    fn opened_by(method: &str) -> Option<Self> {
        match method {
            "services" => Some(Self::Services),
            "parameters" => Some(Self::Parameters),
            _ => None,
        }
    }

    /// After `$services = $container->services()`, a chain on `$services` starts in that section.
    fn of(start: &Node) -> Self {
        let [origin] = start.origins()[..] else { return Self::Root };
        let chain = Chain::of(origin);
        match chain.calls.iter().rev().find_map(|(method, _)| Self::opened_by(method)) {
            Some(section) => section,
            None if chain.calls.is_empty() => Self::Root,
            None => Self::of(chain.start),
        }
    }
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
        if let Some(section) = Section::opened_by(method) {
            self.section = section;
            return Ok(());
        }
        match (self.section, method) {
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
            "bind" => self.append("bind", Item { key: Some(first.clone()), node: arguments.at(1).clone() })?,
            "property" => {
                self.append("properties", Item { key: Some(first.clone()), node: arguments.at(1).clone() })?
            }
            "call" => self.append("calls", arguments.clone())?,
            "decorate" => {
                self.set("decorates", first)?;
                self.set("decoration_inner_name", arguments.argument(1, "renamedId"))?;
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
