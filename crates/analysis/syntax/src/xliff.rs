//! Catalogues in XLIFF 1.2 and 2.0.

use std::ops::Range;

use roxmltree::{Document, Node as Element};

use super::Fault;
use super::lines::LineIndex;
use crate::value::{Item, Node};

/// One message. Ranges count bytes.
pub struct Unit {
    pub key: String,
    pub text: String,
    /// Where an attribute can be added: after the element's name.
    pub attributes_start: usize,
    /// The attribute that holds a key in this version of XLIFF, and its value if the unit has it.
    pub name_attribute: &'static str,
    pub name: Option<Range<usize>>,
    /// Its source, if that spells the key and is not also the text for want of a target.
    pub source: Option<Range<usize>>,
}

/// Each key with its text, as the same in YAML would be.
pub fn parse(text: &str) -> Result<Node, Fault> {
    let lines = LineIndex::new(text);
    let item = |unit: Unit| Item::keyed(&unit.key, Node::string(lines.line_at(unit.attributes_start), unit.text));
    Ok(Node::array(1, units(text)?.into_iter().map(item)))
}

pub fn units(text: &str) -> Result<Vec<Unit>, Fault> {
    let document = Document::parse(text).map_err(|error| Fault::new(error.pos().row, error.to_string()))?;
    let mut units = Vec::new();
    for element in document.descendants() {
        match element.tag_name().name() {
            "trans-unit" => units.extend(unit(text, element, element, "resname")),
            "unit" => {
                let segments = element.children().filter(|child| child.has_tag_name("segment"));
                units.extend(segments.filter_map(|segment| unit(text, element, segment, "name")));
            }
            _ => {}
        }
    }
    Ok(units)
}

/// `holder` has the source and the target.
fn unit(text: &str, element: Element<'_, '_>, holder: Element<'_, '_>, name_attribute: &'static str) -> Option<Unit> {
    let child = |name: &str| holder.children().find(|child| child.has_tag_name(name));
    let (source, target) = (child("source"), child("target"));
    let name = element.attribute_node(name_attribute);
    let source_text = source.and_then(|source| source.text());
    let key = name.map(|name| name.value()).filter(|name| !name.is_empty()).or(source_text)?;
    let start = element.range().start;
    let name_length = text[start..].find(|letter: char| letter.is_whitespace() || letter == '>')?;
    let spelling = source.filter(|_| target.is_some() && source_text == Some(key));
    Some(Unit {
        key: key.to_owned(),
        text: target.or(source).and_then(|shown| shown.text()).unwrap_or_default().to_owned(),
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
