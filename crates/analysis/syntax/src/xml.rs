//! Routes and services in XML, as the same in YAML would be, and the mappings of classes.

use roxmltree::{Attribute, Document, Node as Element};

use super::Fault;
use super::lines::LineIndex;
use crate::value::{Item, Node, Value};

/// Each element that a definition can repeat, with the key of that list in YAML.
const LISTS: [(&str, &str); 5] = [
    ("argument", "arguments"),
    ("call", "calls"),
    ("default", "defaults"),
    ("requirement", "requirements"),
    ("tag", "tags"),
];

/// The root elements of Doctrine's, the validator's and the serializer's files.
const MAPPINGS: [&str; 3] = ["doctrine-mapping", "constraint-mapping", "serializer"];

pub fn parse(text: &str) -> Result<Node, Fault> {
    let document = Document::parse(text).map_err(|error| Fault::new(error.pos().row, error.to_string()))?;
    let reader = Reader { lines: LineIndex::new(text) };
    let root = document.root_element();
    Ok(if MAPPINGS.contains(&root.tag_name().name()) { reader.mapping(root) } else { reader.section(root) })
}

struct Reader {
    lines: LineIndex,
}

impl Reader {
    fn line(&self, element: Element<'_, '_>) -> u32 {
        self.lines.line_at(element.range().start)
    }

    /// Attributes and children, each under its name, or else the element's text. Its offset is where its name ends.
    fn mapping(&self, element: Element<'_, '_>) -> Node {
        let written = |start: usize, text: &str| Node::written(self.lines.line_at(start), start, text);
        let mut items = Vec::new();
        for attribute in element.attributes() {
            items.push(Item::keyed(attribute.name(), written(attribute.range_value().start, attribute.value())));
        }
        items.extend(elements(element).map(|child| Item::keyed(child.tag_name().name(), self.mapping(child))));
        let content = element.children().filter(Element::is_text);
        items.extend(content.filter_map(|part| {
            let text = part.text().filter(|text| !text.trim().is_empty())?;
            Some(written(part.range().start, text).into())
        }));
        let name_end = element.range().start + "<".len() + element.tag_name().name().len();
        Node { offset: u32::try_from(name_end).ok(), ..Node::array(self.line(element), items) }
    }

    fn section(&self, parent: Element<'_, '_>) -> Node {
        Node::array(self.line(parent), elements(parent).map(|element| self.section_item(element)))
    }

    fn section_item(&self, element: Element<'_, '_>) -> Item {
        let attribute = |name| element.attribute(name).unwrap_or_default();
        match element.tag_name().name() {
            "when" => Item::keyed(&format!("when@{}", attribute("env")), self.section(element)),
            name @ ("services" | "parameters" | "imports") => Item::keyed(name, self.section(element)),
            "parameter" => Item::keyed(attribute("key"), self.value(element)),
            "defaults" => Item::keyed("_defaults", self.definition(element)),
            "prototype" => Item::keyed(attribute("namespace"), self.definition(element)),
            "import" => Item::keyed(attribute("resource"), self.definition(element)),
            "route" | "service" => Item::keyed(attribute("id"), self.definition(element)),
            name => Item::keyed(name, Node::array(self.line(element), [self.definition(element)])),
        }
    }

    fn definition(&self, element: Element<'_, '_>) -> Node {
        let line = self.line(element);
        let mut definition = Node::array(line, element.attributes().map(|attribute| setting(line, attribute)));
        for (name, key) in LISTS {
            let children = elements(element).filter(|child| child.tag_name().name() == name);
            let items: Vec<Item> = children.map(|child| self.list_item(child)).collect();
            if !items.is_empty() {
                definition.push(Item::keyed(key, Node::array(line, items)));
            }
        }
        for child in elements(element) {
            if let name @ ("factory" | "configurator") = child.tag_name().name() {
                definition.push(Item::keyed(name, self.callable(child)));
            }
        }
        definition
    }

    fn list_item(&self, element: Element<'_, '_>) -> Item {
        match (element.tag_name().name(), element.attribute("key")) {
            ("call" | "tag", _) => self.definition(element).into(),
            (_, Some(key)) => Item::keyed(key, self.value(element)),
            (_, None) => self.value(element).into(),
        }
    }

    /// `['@service', method]` or `[class, method]`, with null for what is not given.
    fn callable(&self, element: Element<'_, '_>) -> Node {
        let line = self.line(element);
        let service = element.attribute("service").map(|id| Node::string(line, format!("@{id}")));
        let class = element.attribute("class").map(|class| Node::string(line, class));
        let method = element.attribute("method").map(|method| Node::string(line, method));
        Node::array(line, [service.or(class).unwrap_or_default(), method.unwrap_or_default()])
    }

    fn value(&self, element: Element<'_, '_>) -> Node {
        let line = self.line(element);
        if element.attribute("type") == Some("constant")
            && let Some((class, name)) = element.text().and_then(|text| text.trim().split_once("::"))
        {
            return Node::new(line, Value::Constant(class.trim_start_matches('\\').to_owned(), name.to_owned()));
        }
        match (element.attribute("id"), element.attribute("on-invalid")) {
            (Some(id), None | Some("exception")) => Node::string(line, format!("@{id}")),
            (Some(id), _) => Node::string(line, format!("@?{id}")),
            _ if elements(element).next().is_some() => {
                Node::array(line, elements(element).map(|child| self.value(child)))
            }
            _ => Node::string(line, element.text().unwrap_or_default().trim()),
        }
    }
}

fn elements<'a, 'input>(parent: Element<'a, 'input>) -> impl Iterator<Item = Element<'a, 'input>> {
    parent.children().filter(Element::is_element)
}

fn setting(line: u32, attribute: Attribute<'_, '_>) -> Item {
    let value = match (attribute.name(), attribute.value()) {
        (_, "true") => Node::boolean(line, true),
        (_, "false") => Node::boolean(line, false),
        ("methods" | "schemes", list) => {
            let words = list.split([' ', ',', '|']).filter(|word| !word.is_empty());
            Node::array(line, words.map(|word| Node::string(line, word)))
        }
        (_, text) => Node::string(line, text),
    };
    Item::keyed(&attribute.name().replace('-', "_"), value)
}
