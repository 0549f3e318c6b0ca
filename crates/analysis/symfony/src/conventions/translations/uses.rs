//! Each place that has a key translated, with the domain in which it is looked up.

use std::rc::Rc;

use source::FileRange;
use syntax::value::{NULL, Node, Text};
use syntax::{CallKind, Language, Message, MessageKind, Span};

use super::php_uses::{FORM_DOMAIN, form_texts};
use super::{DEFAULT_DOMAIN, TRANSLATION};
use crate::app::{App, Link, LinkKind, Strength};
use crate::conventions::twig_callables::Callable;

pub const TRANSLATED: LinkKind = LinkKind::new("translated");
pub const FORM_TEXT: LinkKind = LinkKind::new("form text");

pub struct MessageUse {
    /// Of one that is computed, the start that is known.
    pub key: Text,
    pub is_computed: bool,
    /// `None` if it is not certain.
    pub domain: Option<String>,
    pub kind: LinkKind,
    pub place: FileRange,
}

impl MessageUse {
    pub fn may_be_in(&self, domain: &str) -> bool {
        self.domain.as_ref().is_none_or(|own| own == domain)
    }

    pub fn may_compute(&self, key: &str) -> bool {
        self.is_computed && key.starts_with(self.key.as_str())
    }

    /// `None` unless its key and its domain are known.
    pub fn link(&self) -> Option<Link> {
        let domain = self.domain.clone().filter(|_| !self.is_computed)?;
        let target = TRANSLATION.within(domain, &self.key);
        Some(Link { place: self.place.clone(), target, strength: Strength::Required, kind: self.kind })
    }
}

pub(super) struct Collector<'a, 'f> {
    pub validation_domain: &'a Node,
    pub app: &'a App<'f>,
    uses: Vec<MessageUse>,
}

pub fn message_uses(app: &App<'_>, callables: &[Callable]) -> Rc<Vec<MessageUse>> {
    let configured = app.settings("framework", "validation").map(|validation| validation.get("translation_domain"));
    let default = Node::string(Span::DUMMY, "validators");
    let validation_domain = configured.fold(&default, |earlier, later| later.or(earlier));
    app.once(&validation_domain.json().to_string(), || collect(app, callables, validation_domain))
}

fn collect(app: &App<'_>, callables: &[Callable], validation_domain: &Node) -> Vec<MessageUse> {
    let mut collector = Collector { app, validation_domain, uses: Vec::new() };
    collector.add_templates(callables);
    collector.add_php();
    collector.uses.sort_by(|left, right| left.place.cmp(&right.place));
    collector.uses
}

impl Collector<'_, '_> {
    fn add_templates(&mut self, callables: &[Callable]) {
        let unknown = Node::unknown(Span::DUMMY);
        // The application can have its own version of Twig's `trans` or `t`.
        let is_replaced = |name: &str| callables.iter().any(|callable| callable.name == name);
        let (replaces_trans, replaces_t) = (is_replaced("trans"), is_replaced("t"));
        for file in self.app.files_in(Language::Twig) {
            for Message { kind, key, domain } in &file.facts().messages {
                let is_own = if *kind == MessageKind::Trans { replaces_trans } else { replaces_t };
                self.add(&file.path, TRANSLATED, key, if is_own { &unknown } else { domain });
            }
            // A form's view has the domain of its field, unless the template gives another.
            for call in file.facts().calls.iter().filter(|call| call.kind == CallKind::Function) {
                let (label, options) = match call.name.as_str() {
                    "form_label" => (call.arguments.argument(1, "label"), call.arguments.argument(2, "variables")),
                    "form_help" | "form_row" | "form_widget" => (&NULL, call.arguments.argument(1, "variables")),
                    _ => continue,
                };
                for key in form_texts(options).chain([label]) {
                    self.add(&file.path, FORM_TEXT, key, options.get(FORM_DOMAIN).or(&unknown));
                }
            }
        }
    }

    pub(super) fn add(&mut self, file: &str, kind: LinkKind, key: &Node, domain: &Node) {
        // That is how a form or the validator is told not to translate.
        if domain.is_false() {
            return;
        }
        let domain = match self.app.evaluate(domain) {
            none if none.is_null() => Some(DEFAULT_DOMAIN.to_owned()),
            given => given.text().filter(|name| !name.contains('%')).map(str::to_owned),
        };
        for written in key.choices() {
            for choice in self.app.evaluate(written).choices() {
                let key = choice.spelled().cloned().unwrap_or_else(|| self.app.known_ends(written).0.into());
                // A key of which nothing is known could be any, and says nothing about one.
                if !key.is_empty() {
                    let (is_computed, place) = (choice.text().is_none(), FileRange::at(file, choice.span));
                    self.uses.push(MessageUse { key, is_computed, domain: domain.clone(), kind, place });
                }
            }
        }
    }
}
