//! Routes and services in XML, as the same in YAML would be. Bundles use it up to Symfony 7.

use roxmltree::Node as Element;

use crate::value::{Item, Node, Value};

pub fn parse(text: &str) -> Result<Node, (u32, String)> {
    let document = roxmltree::Document::parse(text).map_err(|error| (error.pos().row, error.to_string()))?;
    let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    Ok(Reader(ends).section(document.root_element()))
}

/// Where each line ends.
struct Reader(Vec<usize>);

fn elements<'a, 'input>(parent: Element<'a, 'input>) -> impl Iterator<Item = (&'a str, Element<'a, 'input>)> {
    parent.children().filter(Element::is_element).map(|element| (element.tag_name().name(), element))
}

impl Reader {
    fn line(&self, element: Element<'_, '_>) -> u32 {
        self.0.partition_point(|end| *end < element.range().start) as u32 + 1
    }

    fn section(&self, parent: Element<'_, '_>) -> Node {
        let item = |(name, element): (&str, Element<'_, '_>)| {
            let (line, named) = (self.line(element), |key| element.attribute(key).unwrap_or_default());
            match name {
                "when" => Item::keyed(&format!("when@{}", named("env")), self.section(element)),
                "services" | "parameters" | "imports" => Item::keyed(name, self.section(element)),
                "parameter" => Item::keyed(named("key"), self.value(element)),
                "defaults" => Item::keyed("_defaults", self.definition(element)),
                "prototype" => Item::keyed(named("namespace"), self.definition(element)),
                "import" => Item::keyed(named("resource"), self.definition(element)),
                "route" | "service" => Item::keyed(named("id"), self.definition(element)),
                _ => Item::keyed(name, Node::array(line, [self.definition(element)])),
            }
        };
        Node::array(self.line(parent), elements(parent).map(item))
    }

    fn definition(&self, element: Element<'_, '_>) -> Node {
        let line = self.line(element);
        let attribute = |it: roxmltree::Attribute<'_, '_>| {
            let value = match (it.name(), it.value()) {
                (_, flag @ ("true" | "false")) => Node { line, value: Value::Flag(flag == "true") },
                ("methods" | "schemes", list) => Node::array(
                    line,
                    list.split([' ', ',', '|']).filter(|it| !it.is_empty()).map(|it| Node::of(line, it)),
                ),
                (_, text) => Node::of(line, text),
            };
            Item::keyed(&it.name().replace('-', "_"), value)
        };
        let mut node = Node::array(line, element.attributes().map(attribute));
        for kind in ["argument", "call", "default", "requirement", "tag"] {
            let item = |child: Element<'_, '_>| match child.attribute("key") {
                _ if ["call", "tag"].contains(&kind) => self.definition(child).into(),
                Some(key) => Item::keyed(key, self.value(child)),
                None => self.value(child).into(),
            };
            let all: Vec<Item> = elements(element).filter(|it| it.0 == kind).map(|it| item(it.1)).collect();
            if !all.is_empty() {
                node.push(Item::keyed(&format!("{kind}s"), Node::array(line, all)));
            }
        }
        for (name, child) in elements(element).filter(|it| ["factory", "configurator"].contains(&it.0)) {
            let service = child.attribute("service").map(|id| format!("@{id}"));
            let parts = [service.as_deref().or(child.attribute("class")), child.attribute("method")];
            let parts = parts.map(|part| part.map_or_else(Node::default, |it| Node::of(self.line(child), it)));
            node.push(Item::keyed(name, Node::array(self.line(child), parts)));
        }
        node
    }

    fn value(&self, element: Element<'_, '_>) -> Node {
        let line = self.line(element);
        match (element.attribute("id"), element.attribute("on-invalid")) {
            (Some(id), None | Some("exception")) => Node::of(line, format!("@{id}")),
            (Some(id), _) => Node::of(line, format!("@?{id}")),
            _ if elements(element).next().is_some() => Node::array(line, elements(element).map(|it| self.value(it.1))),
            _ => Node::of(line, element.text().unwrap_or_default().trim()),
        }
    }
}
