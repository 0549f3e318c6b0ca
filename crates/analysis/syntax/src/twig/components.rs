//! `<twig:…>` elements among a template's tags. What they pass on depends on the variables at their place.

use std::collections::HashMap;
use std::ops::Range;

use super::Parser;
use super::elements::Element;
use super::lexer::Tag;
use crate::Recipient;
use crate::lines::LineIndex;
use crate::value::{Item, Node};

/// What each tag or expression gives, by its bytes.
type Values = HashMap<Range<usize>, Node>;

impl<'a> Parser<'a> {
    pub(super) fn read_with_components(&mut self, tags: Vec<Tag<'a>>, elements: &[Element<'a>]) {
        let lines = LineIndex::new(if elements.is_empty() { "" } else { self.source });
        let mut tags = tags.into_iter().peekable();
        let mut frames = Vec::new();
        for element in elements.iter().filter(|element| element.name != "block") {
            let mut values = Values::new();
            while let Some(tag) = tags.next_if(|tag| tag.span.start < element.end) {
                values.insert(tag.span.clone(), self.read(tag));
            }
            if element.opens {
                self.read_element(element, values, &lines);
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

    fn read_element(&mut self, element: &Element<'a>, mut values: Values, lines: &LineIndex) {
        // Symfony can read an element otherwise than is done here, so that is no fault.
        let fault = self.facts.fault.take();
        for tag in element.expressions(self.source, lines) {
            values.insert(tag.span.clone(), self.read(tag));
        }
        self.facts.fault = fault;
        let props = element.attributes.iter().map(|(name, value)| {
            let line = lines.line_at(value.start);
            let node = values.remove(value).unwrap_or(Node::string(line, ""));
            Item { key: Some(self.word(name.trim_start_matches(':'), line)), node }
        });
        let line = lines.line_at(element.end);
        let props = Node::array(line, props);
        self.hand_over(Recipient::Component(Node::string(line, element.name)), props, false);
    }
}
