//! `<twig:…>` elements among a template's tags. What they pass on depends on the variables at their place.

use crate::value::span_of;
use php_ast::Span;

use std::collections::HashMap;

use super::Parser;
use super::elements::Element;
use super::lexer::Tag;
use crate::Recipient;
use crate::value::{Item, Node};

/// What each tag or expression gives, by its bytes.
type Values = HashMap<Span, Node>;

impl<'a> Parser<'a> {
    pub(super) fn read_with_components(&mut self, tags: Vec<Tag<'a>>, elements: &[Element<'a>]) {
        let mut tags = tags.into_iter().peekable();
        let mut frames = Vec::new();
        for element in elements.iter().filter(|element| element.name != "block") {
            let mut values = Values::new();
            while let Some(tag) = tags.next_if(|tag| (tag.span.start as usize) < element.end) {
                values.insert(tag.span, self.read(tag));
            }
            if element.opens {
                self.read_element(element, values);
                frames.push(self.frame());
                self.begin_component();
            }
            if let Some(frame) = frames.pop_if(|_| element.closes) {
                self.leave(frame);
            }
        }
        for tag in tags {
            self.read(tag);
        }
    }

    fn read_element(&mut self, element: &Element<'a>, mut values: Values) {
        // Symfony can read an element otherwise than is done here, so that is no fault.
        let fault = self.facts.fault.take();
        for tag in element.expressions(&self.source) {
            values.insert(tag.span, self.read(tag));
        }
        self.facts.fault = fault;
        let props = element.attributes.iter().map(|(name, value)| {
            let span = span_of(value.clone());
            let node = values.remove(&span).unwrap_or(Node::string(span, ""));
            Item { key: Some(self.word(name.trim_start_matches(':'))), node }
        });
        let name = self.word(element.name);
        let props = Node::array(name.span, props);
        self.hand_over(Recipient::Component(name), props, false);
    }
}
