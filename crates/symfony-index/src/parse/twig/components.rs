//! `<twig:…>` elements among a template's tags. What they pass on depends on the variables at their place.

use std::collections::HashMap;

use super::Parser;
use super::html::Element;
use super::lexer::{Tag, lex_attribute};
use crate::parse::Recipient;
use crate::value::{Item, Node};

enum Step<'a> {
    Tag(Tag<'a>),
    /// The value of `:name="…"`.
    Expression(Tag<'a>),
    /// The end of an element's opening tag.
    Open(Element),
    Close,
}

impl<'a> Parser<'a> {
    pub(super) fn read_with_components(&mut self, tags: Vec<Tag<'a>>, elements: Vec<Element>) {
        let mut steps = Vec::new();
        for element in elements {
            for prop in element.props.iter().filter(|prop| prop.is_expression) {
                let expression = lex_attribute(self.source, prop.value.clone(), prop.value_line);
                let expression = expression.filter(|_| !self.source[prop.value.clone()].contains("{{"));
                steps.extend(expression.map(|tag| (tag.range.start, Step::Expression(tag))));
            }
            let content = element.content.clone();
            let props_end = element.props.iter().map(|prop| prop.value.end).max().unwrap_or_default();
            steps.push((content.start.max(props_end), Step::Open(element)));
            if !content.is_empty() {
                steps.push((content.end, Step::Close));
            }
        }
        steps.extend(tags.into_iter().map(|tag| (tag.range.start, Step::Tag(tag))));
        steps.sort_by_key(|(offset, _)| *offset);

        let mut values = HashMap::new();
        let mut frames = Vec::new();
        for (_, step) in steps {
            match step {
                Step::Tag(tag) => _ = values.insert(tag.range.clone(), self.read(tag)),
                Step::Expression(tag) => {
                    // What HTML's tokenizer makes of a component's tag can differ from what Twig's does.
                    let fault = self.facts.fault.take();
                    values.insert(tag.range.clone(), self.read(tag));
                    self.facts.fault = fault;
                }
                Step::Open(element) => {
                    let line = element.name.line;
                    let props = element.props.into_iter().map(|prop| {
                        let node = values.remove(&prop.value).unwrap_or(Node::string(line, ""));
                        Item { key: Some(prop.name), node }
                    });
                    let props = Node::array(line, props);
                    self.hand_over(Recipient::Component(element.name), props, false);
                    if !element.content.is_empty() {
                        frames.push(self.frame());
                        self.begin_component();
                    }
                }
                Step::Close => {
                    if let Some(frame) = frames.pop() {
                        self.leave(frame);
                    }
                }
            }
        }
    }
}
