//! The `data-…` attributes and the `<twig:…>` elements of a template.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use crate::parse::lines::LineIndex;
use crate::parse::{Call, CallKind};
use crate::value::Node;

/// Stands for each byte of what Twig prints.
pub const COMPUTED: char = '\u{7f}';

#[derive(Default)]
pub struct Markup {
    pub calls: Vec<Call>,
    pub components: Vec<Element>,
}

/// `<twig:Name …>`
pub struct Element {
    pub name: Node,
    pub props: Vec<Prop>,
    /// Empty if it closes itself.
    pub content: Range<usize>,
}

pub struct Prop {
    pub name: Node,
    /// `:name="expression"`
    pub is_expression: bool,
    pub value: Range<usize>,
    pub value_line: u32,
}

pub fn read(html: &str) -> Markup {
    if !html.contains("data-") && !html.contains("<twig:") {
        return Markup::default();
    }
    let lines = LineIndex::new(html);
    let mut calls = Vec::new();
    let mut attribute = String::new();
    // In the tag `<twig:component is="Name">`.
    let mut awaits_name = false;
    let mut is_in_component = false;
    let mut components: Vec<Element> = Vec::new();
    let mut unclosed = Vec::new();
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        let line = lines.line_at(span.start);
        match event {
            CallbackEvent::OpenStartTag { name } => {
                is_in_component = name.starts_with(b"twig:") && name != b"twig:block";
                awaits_name = name == b"twig:component";
                if is_in_component {
                    let mut element = Element { name: Node::unknown(line), props: Vec::new(), content: 0..0 };
                    if let Some(component) = component_name(html, span.start, name.len()).filter(|_| !awaits_name) {
                        calls.push(component_call(line, component));
                        element.name = Node::string(line, component);
                    }
                    components.push(element);
                }
            }
            CallbackEvent::CloseStartTag { self_closing } if is_in_component && !self_closing => {
                unclosed.push((components.len() - 1, span.end));
            }
            CallbackEvent::EndTag { name } if name.starts_with(b"twig:") && name != b"twig:block" => {
                is_in_component = false;
                if let Some((position, start)) = unclosed.pop() {
                    components[position].content = start..span.start;
                }
            }
            CallbackEvent::AttributeValue { value } if awaits_name && attribute == "is" => {
                calls.push(component_call(line, &String::from_utf8_lossy(value)));
            }
            CallbackEvent::AttributeValue { .. } if awaits_name && attribute == ":is" => {
                calls.push(Call::new(CallKind::Tag, "component", line, [Node::unknown(line)]));
            }
            CallbackEvent::AttributeName { name } => {
                attribute = String::from_utf8_lossy(name).into_owned();
                if is_in_component && let Some(element) = components.last_mut() {
                    element.props.extend(prop(html, span.start..span.start + name.len(), line));
                }
            }
            CallbackEvent::AttributeValue { .. } if is_in_component && !attribute.starts_with("data-") => {
                if let Some(prop) = components.last_mut().and_then(|element| element.props.last_mut()) {
                    (prop.value, prop.value_line) = (span.start..span.end, line);
                }
            }
            CallbackEvent::AttributeValue { value } if attribute.starts_with("data-") => {
                let value = Node::written(line, span.start, String::from_utf8_lossy(value));
                calls.push(Call::new(CallKind::Attribute, &attribute, line, [value]));
            }
            _ => {}
        }
        None::<()>
    });
    // So that a `<` in a script does not open an element.
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).for_each(drop);
    Markup { calls, components }
}

/// Its name is read from the source, like the element's.
fn prop(html: &str, name: Range<usize>, line: u32) -> Option<Prop> {
    let written = html.get(name.clone())?;
    let bare = written.trim_start_matches(':');
    let name = Node::written(line, name.end - bare.len(), bare);
    Some(Prop { name, is_expression: bare != written, value: 0..0, value_line: line })
}

fn component_call(line: u32, name: &str) -> Call {
    let name = if name.contains(COMPUTED) { Node::unknown(line) } else { Node::string(line, name) };
    Call::new(CallKind::Tag, "component", line, [name])
}

/// Read from the source, since the tokenizer puts an element's name into lower case.
fn component_name(html: &str, element_start: usize, name_length: usize) -> Option<&str> {
    let element = html.get(element_start..)?.trim_start_matches('<');
    element.get(..name_length)?.strip_prefix("twig:")
}
