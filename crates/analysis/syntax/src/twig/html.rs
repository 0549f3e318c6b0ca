//! The `data-…` attributes and the `<twig:…>` elements of a template.

use crate::value::Escapes;
use crate::value::SourceText;
use crate::value::span_of;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use crate::value::Node;
use crate::{Call, CallKind};

/// Stands for each byte of what Twig prints.
pub const COMPUTED: char = '\u{7f}';

pub fn read(markup: &SourceText<'_>) -> Vec<Call> {
    let html = markup.text;
    if !html.contains("data-") && !html.contains("<twig:") {
        return Vec::new();
    }
    let mut calls = Vec::new();
    let mut attribute = String::new();
    let mut attribute_span = span_of(0..0);
    // In the tag `<twig:component is="Name">`.
    let mut awaits_name = false;
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        let literal = |value: &[u8]| {
            markup.literal(span_of(span.start..html.len()), &String::from_utf8_lossy(value), Escapes::Entities)
        };
        match event {
            CallbackEvent::OpenStartTag { name } => {
                awaits_name = name == b"twig:component";
                if !awaits_name
                    && name != b"twig:block"
                    && let Some(component) = component_name(html, span.start, name.len())
                {
                    calls.push(component_call(markup.word(markup.span_of(component))));
                }
            }
            CallbackEvent::AttributeValue { value } if awaits_name && attribute == "is" => {
                calls.push(component_call(literal(value)));
            }
            CallbackEvent::AttributeValue { .. } if awaits_name && attribute == ":is" => {
                calls.push(component_call(Node::unknown(attribute_span)));
            }
            CallbackEvent::AttributeName { name } => {
                attribute = String::from_utf8_lossy(name).into_owned();
                attribute_span = span_of(span.start..span.start + name.len());
            }
            CallbackEvent::AttributeValue { value } if attribute.starts_with("data-") => {
                calls.push(Call::new(CallKind::Attribute, &attribute, attribute_span, [literal(value)]));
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

fn component_call(name: Node) -> Call {
    let is_computed = name.text().is_some_and(|name| name.contains(COMPUTED));
    let name = if is_computed { Node::unknown(name.span) } else { name };
    Call::new(CallKind::Tag, "component", name.span, [name])
}

/// Read from the source, since the tokenizer puts an element's name into lower case.
fn component_name(html: &str, element_start: usize, name_length: usize) -> Option<&str> {
    let element = html.get(element_start..)?.trim_start_matches('<');
    element.get(..name_length)?.strip_prefix("twig:")
}
