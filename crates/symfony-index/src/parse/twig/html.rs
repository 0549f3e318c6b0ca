//! The `data-…` attributes and the `<twig:…>` elements of a template.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use crate::parse::lines::LineIndex;
use crate::parse::{Call, CallKind};
use crate::value::Node;

/// Stands for each character of what Twig prints.
pub const COMPUTED: char = '\u{7f}';

#[derive(Default)]
pub struct Markup {
    pub calls: Vec<Call>,
    /// A template that prints the value of each `:name="expression"` of a component, on that value's line.
    pub expressions: String,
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
    let mut expressions = String::new();
    let mut expressions_line = 1;
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        let line = lines.line_at(span.start);
        match event {
            CallbackEvent::OpenStartTag { name } => {
                is_in_component = name.starts_with(b"twig:");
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
            CallbackEvent::AttributeValue { value } if is_in_component && attribute.starts_with(':') => {
                let expression = String::from_utf8_lossy(value);
                if !expression.contains(COMPUTED) {
                    expressions += &"\n".repeat(line.saturating_sub(expressions_line) as usize);
                    expressions += &format!("{{{{ {expression} }}}}");
                    expressions_line = expressions_line.max(line) + expression.matches('\n').count() as u32;
                }
            }
            CallbackEvent::AttributeName { name } => attribute = String::from_utf8_lossy(name).into_owned(),
            CallbackEvent::AttributeValue { value } if attribute.starts_with("data-") => {
                let value = Node::string(line, String::from_utf8_lossy(value));
                calls.push(Call::new(CallKind::Attribute, &attribute, line, [value]));
            }
            _ => {}
        }
        None::<()>
    });
    // So that a `<` in a script does not open an element.
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).for_each(drop);
    Markup { calls, expressions }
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
