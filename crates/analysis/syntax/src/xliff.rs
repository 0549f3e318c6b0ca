//! Catalogues in XLIFF 1.2 and 2.0.

use crate::value::SourceText;
use crate::value::span_of;

use std::ops::Range;

use roxmltree::Node as Element;

use super::{Fault, xml};
use crate::value::{Item, Node};

/// One message. Ranges count bytes.
pub struct Unit {
    pub key: Node,
    pub text: Node,
    /// Where an attribute can be added: after the element's name.
    pub attributes_start: usize,
    /// The attribute that holds a key in this version of XLIFF, and its value if the unit has it.
    pub name_attribute: &'static str,
    pub name: Option<Range<usize>>,
    /// Its source, if that spells the key and is not also the text for want of a target.
    pub source: Option<Range<usize>>,
}

/// Each key with its text, as the same in YAML would be.
pub fn parse(source: &SourceText<'_>) -> Result<Node, Fault> {
    let item = |unit: Unit| Item { key: Some(unit.key), node: unit.text };
    Ok(Node::array(span_of(0..source.text.len()), units(source)?.into_iter().map(item)))
}

pub fn units(file: &SourceText<'_>) -> Result<Vec<Unit>, Fault> {
    let document = xml::document(file)?;
    let mut units = Vec::new();
    for element in document.descendants() {
        match element.tag_name().name() {
            "trans-unit" => units.extend(unit(file, element, element, "resname")),
            "unit" => {
                let segments = element.children().filter(|child| child.has_tag_name("segment"));
                units.extend(segments.filter_map(|segment| unit(file, element, segment, "name")));
            }
            _ => {}
        }
    }
    Ok(units)
}

/// `holder` has the source and the target.
fn unit(
    file: &SourceText<'_>,
    element: Element<'_, '_>,
    holder: Element<'_, '_>,
    name_attribute: &'static str,
) -> Option<Unit> {
    let text = file.text;
    let child = |name: &str| holder.children().find(|child| child.has_tag_name(name));
    let (source, target) = (child("source"), child("target"));
    let name = element.attribute_node(name_attribute);
    let source_text = source.and_then(|source| source.text());
    let named = name.filter(|name| !name.value().is_empty()).map(|name| xml::attribute_value(file, name));
    let key = named.or_else(|| xml::content(file, source?))?;
    let start = element.range().start;
    let name_length = text[start..].find(|letter: char| letter.is_whitespace() || letter == '>')?;
    let spelling = source.filter(|_| target.is_some() && source_text == key.text());
    let shown = target.or(source).and_then(|shown| xml::content(file, shown));
    Some(Unit {
        // A message is shown where its unit begins.
        key: Node { span: span_of(element.range()), ..key },
        text: shown.unwrap_or_else(|| Node::string(span_of(element.range()), "")),
        attributes_start: start + name_length,
        name_attribute,
        name: name.map(|name| name.range_value()),
        source: spelling.and_then(|source| content_range(text, source)),
    })
}

/// Between an element's tags, with any CDATA markers.
fn content_range(text: &str, element: Element<'_, '_>) -> Option<Range<usize>> {
    let Range { start, end } = element.range();
    Some(start + text[start..end].find('>')? + 1..start + text[start..end].rfind('<')?)
}
