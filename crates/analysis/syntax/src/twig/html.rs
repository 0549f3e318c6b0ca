//! The `data-…` attributes and the `<twig:…>` elements of a template.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use crate::lines::LineIndex;
use crate::value::Node;
use crate::{Call, CallKind};

/// Stands for each byte of what Twig prints.
pub const COMPUTED: char = '\u{7f}';

pub fn read(html: &str) -> Vec<Call> {
    if !html.contains("data-") && !html.contains("<twig:") {
        return Vec::new();
    }
    let lines = LineIndex::new(html);
    let mut calls = Vec::new();
    let mut attribute = String::new();
    // In the tag `<twig:component is="Name">`.
    let mut awaits_name = false;
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        let line = lines.line_at(span.start);
        match event {
            CallbackEvent::OpenStartTag { name } => {
                awaits_name = name == b"twig:component";
                if !awaits_name
                    && name != b"twig:block"
                    && let Some(component) = component_name(html, span.start, name.len())
                {
                    calls.push(component_call(line, component));
                }
            }
            CallbackEvent::AttributeValue { value } if awaits_name && attribute == "is" => {
                calls.push(component_call(line, &String::from_utf8_lossy(value)));
            }
            CallbackEvent::AttributeValue { .. } if awaits_name && attribute == ":is" => {
                calls.push(Call::new(CallKind::Tag, "component", line, [Node::unknown(line)]));
            }
            CallbackEvent::AttributeName { name } => attribute = String::from_utf8_lossy(name).into_owned(),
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
    calls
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
