//! Routes and services in XML, as the same in YAML would be, and the mappings of classes.

use crate::value::Escapes;
use crate::value::SourceText;
use crate::value::Text;
use crate::value::span_of;
use php_ast::Span;

use roxmltree::{Attribute, Document, Node as Element};

use super::Fault;
use crate::value::{Item, Node, Value};

/// Each element that a definition can repeat, with the key of that list in YAML.
const LISTS: [(&str, &str); 6] = [
    ("argument", "arguments"),
    ("bind", "bind"),
    ("call", "calls"),
    ("default", "defaults"),
    ("requirement", "requirements"),
    ("tag", "tags"),
];

/// The root elements of Doctrine's, the validator's, the serializer's and API Platform's files.
const MAPPINGS: [&str; 4] = ["doctrine-mapping", "constraint-mapping", "serializer", "resources"];

pub fn parse(source: &SourceText<'_>) -> Result<Node, Fault> {
    let document = document(source)?;
    let reader = Reader { source };
    let root = document.root_element();
    Ok(if MAPPINGS.contains(&root.tag_name().name()) { reader.mapping(root) } else { reader.section(root) })
}

pub(super) fn document<'a>(source: &SourceText<'a>) -> Result<Document<'a>, Fault> {
    Document::parse(source.text).map_err(|error| Fault::new(error.pos().row, error.to_string()))
}

pub(super) fn attribute_value(source: &SourceText<'_>, attribute: Attribute<'_, '_>) -> Node {
    source.literal(span_of(attribute.range_value()), attribute.value(), Escapes::Entities)
}

/// Gives the text with which an element begins.
pub(super) fn content(source: &SourceText<'_>, element: Element<'_, '_>) -> Option<Node> {
    element.first_child().and_then(|child| text_of(source, child))
}

fn text_of(source: &SourceText<'_>, part: Element<'_, '_>) -> Option<Node> {
    let decoded = part.text().filter(|_| part.is_text())?;
    // Where CDATA and plain text follow each other, the library's range is that of the first alone.
    let onwards = span_of(part.range().start..source.text.len());
    Some(source.literal(onwards, decoded, Escapes::Entities))
}

struct Reader<'a> {
    source: &'a SourceText<'a>,
}

impl Reader<'_> {
    fn attribute(&self, element: Element<'_, '_>, name: &str) -> Option<Node> {
        element.attribute_node(name).map(|attribute| attribute_value(self.source, attribute))
    }

    /// Gives attributes and children, each under its name, or else the element's text.
    fn mapping(&self, element: Element<'_, '_>) -> Node {
        let mut items = Vec::new();
        for attribute in element.attributes() {
            items.push(Item::keyed(attribute.name(), attribute_value(self.source, attribute)));
        }
        items.extend(elements(element).map(|child| Item::keyed(child.tag_name().name(), self.mapping(child))));
        let texts = element.children().filter_map(|part| text_of(self.source, part));
        items.extend(texts.filter(|part| part.text().is_some_and(|text| !text.trim().is_empty())).map(Item::from));
        Node::array(name_span(element), items)
    }

    fn section(&self, parent: Element<'_, '_>) -> Node {
        Node::array(name_span(parent), elements(parent).map(|element| self.section_item(element)))
    }

    fn section_item(&self, element: Element<'_, '_>) -> Item {
        let keyed_by = |attribute: &str, node: Node| {
            let key = self.attribute(element, attribute).and_then(|key| key.spelled().cloned());
            Item { key: Some(Node::string(span_of(element.range()), key.unwrap_or_default())), node }
        };
        match element.tag_name().name() {
            "when" => {
                let env = element.attribute("env").unwrap_or_default();
                Item::keyed(&format!("when@{env}"), self.section(element))
            }
            name @ ("services" | "parameters" | "imports") => Item::keyed(name, self.section(element)),
            "parameter" => keyed_by("key", self.value(element)),
            "defaults" => Item::keyed("_defaults", self.definition(element)),
            "prototype" => keyed_by("namespace", self.definition(element)),
            "import" => keyed_by("resource", self.definition(element)),
            "route" | "service" => keyed_by("id", self.definition(element)),
            name => Item::keyed(name, Node::array(name_span(element), [self.definition(element)])),
        }
    }

    fn definition(&self, element: Element<'_, '_>) -> Node {
        let span = name_span(element);
        let mut definition = Node::array(span, element.attributes().map(|attribute| self.setting(attribute)));
        for (name, key) in LISTS {
            let children = elements(element).filter(|child| child.tag_name().name() == name);
            let items: Vec<Item> = children.map(|child| self.list_item(child)).collect();
            if !items.is_empty() {
                definition.push(Item::keyed(key, Node::array(span, items)));
            }
        }
        for child in elements(element) {
            if let name @ ("factory" | "configurator") = child.tag_name().name() {
                definition.push(Item::keyed(name, self.callable(child)));
            }
        }
        definition
    }

    fn setting(&self, attribute: Attribute<'_, '_>) -> Item {
        let written = attribute_value(self.source, attribute);
        let value = match (attribute.name(), written.text().unwrap_or_default()) {
            (_, "true") => Node::boolean(written.span, true),
            (_, "false") => Node::boolean(written.span, false),
            ("methods" | "schemes", list) => {
                let words = list.split([' ', ',', '|']).filter(|word| !word.is_empty());
                Node::array(written.span, words.map(|word| written.part(word)))
            }
            _ => written,
        };
        Item::keyed(&attribute.name().replace('-', "_"), value)
    }

    fn list_item(&self, element: Element<'_, '_>) -> Item {
        match (element.tag_name().name(), self.attribute(element, "key")) {
            ("call" | "tag", _) => self.definition(element).into(),
            (_, key) => Item { key, node: self.value(element) },
        }
    }

    /// `['@service', method]` or `[class, method]`, with null for what is not given.
    fn callable(&self, element: Element<'_, '_>) -> Node {
        let owner = self.reference(element, "service", "@").or_else(|| self.attribute(element, "class"));
        let method = self.attribute(element, "method");
        Node::array(name_span(element), [owner.unwrap_or_default(), method.unwrap_or_default()])
    }

    /// Spells the id in an attribute as YAML does, after `sign`.
    fn reference(&self, element: Element<'_, '_>, attribute: &str, sign: &str) -> Option<Node> {
        let id = self.attribute(element, attribute)?;
        Some(Node::string(id.span, Text::joined([&sign.into(), id.spelled()?])))
    }

    fn value(&self, element: Element<'_, '_>) -> Node {
        let content = content(self.source, element).and_then(|content| content.spelled().cloned()).unwrap_or_default();
        let (span, text) = (span_of(element.range()), content.trim());
        if element.attribute("type") == Some("constant")
            && let Some((class, name)) = text.split_once("::")
        {
            return Node::new(span, Value::Constant(class.trim_start_matches('\\').to_owned(), content.part(name)));
        }
        let sign = if matches!(element.attribute("on-invalid"), None | Some("exception")) { "@" } else { "@?" };
        match self.reference(element, "id", sign) {
            Some(reference) => reference,
            None if elements(element).next().is_some() => {
                Node::array(span, elements(element).map(|child| self.value(child)))
            }
            None => Node::string(span, content.part(text)),
        }
    }
}

/// Gives the `<name` with which an element begins.
fn name_span(element: Element<'_, '_>) -> Span {
    let start = element.range().start;
    span_of(start..start + "<".len() + element.tag_name().name().len())
}

fn elements<'a, 'input>(parent: Element<'a, 'input>) -> impl Iterator<Item = Element<'a, 'input>> {
    parent.children().filter(Element::is_element)
}
