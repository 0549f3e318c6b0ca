//! The `data-…` attributes and the `<twig:…>` elements of a template.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use super::{Call, Kind};
use crate::value::Node;

/// Stands for each character of what Twig prints.
pub const COMPUTED: char = '\u{7f}';

pub fn calls(html: &str) -> Vec<Call> {
    if !html.contains("data-") && !html.contains("<twig:") {
        return Vec::new();
    }
    let ends: Vec<usize> = html.match_indices('\n').map(|(at, _)| at).collect();
    let (mut calls, mut attribute, mut is_block) = (Vec::new(), String::new(), false);
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        let line = ends.partition_point(|end| *end < span.start) as u32 + 1;
        match event {
            CallbackEvent::OpenStartTag { name } => {
                is_block = name == b"twig:block";
                // The tokenizer has put the name into lower case.
                let written = html.get(span.start..).and_then(|it| it.trim_start_matches('<').get(..name.len()));
                if let Some(component) = written.and_then(|it| it.strip_prefix("twig:")).filter(|_| !is_block) {
                    calls.push(Call::new(Kind::Tag, "component", line, [Node::of(line, component)]));
                }
            }
            CallbackEvent::AttributeName { name } => attribute = String::from_utf8_lossy(name).into_owned(),
            CallbackEvent::AttributeValue { value } if attribute.starts_with("data-") => {
                calls.push(Call::new(
                    Kind::Attribute,
                    &attribute,
                    line,
                    [Node::of(line, String::from_utf8_lossy(value))],
                ));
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
