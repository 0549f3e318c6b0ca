//! Each place that has a key translated, with the domain in which it is looked up.

use source::{File, FileRange};
use syntax::value::{NULL, Node, Text};
use syntax::{Language, Message, MessageKind, Span, constraint_messages};

use super::{DEFAULT_DOMAIN, TRANSLATION};
use crate::app::{App, Link, LinkKind, Strength, known_start};
use crate::conventions::twig_callables::Callable;

pub const TRANSLATED: LinkKind = LinkKind::new("translated");
pub const FORM_TEXT: LinkKind = LinkKind::new("form text");
const CONSTRAINT_MESSAGE: LinkKind = LinkKind::new("constraint message");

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

struct Collector<'a, 'f> {
    app: &'a App<'f>,
    validation_domain: Node,
    /// Some form has a domain of its own, which any field may inherit.
    has_form_domains: bool,
    /// The application has its own version of Twig's `trans` or `t`.
    replaces_trans: bool,
    replaces_t: bool,
    uses: Vec<MessageUse>,
}

pub fn message_uses(app: &App<'_>, callables: &[Callable]) -> Vec<MessageUse> {
    let files: Vec<_> = app.own_files.iter().filter(|file| file.may_have_links()).collect();
    let mut messages = files.iter().flat_map(|file| &file.facts().messages);
    let configured = app.settings("framework", "validation").map(|validation| validation.get("translation_domain"));
    let mut configured = configured.filter(|domain| !domain.is_null());
    let mut collector = Collector {
        app,
        validation_domain: configured.next_back().cloned().unwrap_or_else(|| Node::string(Span::DUMMY, "validators")),
        has_form_domains: messages.any(|one| matches!(one.kind, MessageKind::FormDomain | MessageKind::TypeDomain)),
        replaces_trans: callables.iter().any(|callable| callable.name == "trans"),
        replaces_t: callables.iter().any(|callable| callable.name == "t"),
        uses: Vec::new(),
    };
    for file in files {
        for message in &file.facts().messages {
            collector.add_message(file, message);
        }
        collector.add_constraint_attributes(file);
    }
    collector.uses
}

impl Collector<'_, '_> {
    fn add_message(&mut self, file: &File, message: &Message) {
        let unknown = Node::unknown(Span::DUMMY);
        let is_twig = file.language() == Some(Language::Twig);
        let (kind, domain) = match message.kind {
            MessageKind::FormDomain | MessageKind::TypeDomain => return,
            MessageKind::Trans if is_twig && self.replaces_trans => (TRANSLATED, unknown),
            MessageKind::Translatable if is_twig && self.replaces_t => (TRANSLATED, unknown),
            MessageKind::Trans | MessageKind::Translatable => (TRANSLATED, message.domain.clone()),
            MessageKind::Guess => (TRANSLATED, unknown),
            MessageKind::Violation => (CONSTRAINT_MESSAGE, unknown),
            MessageKind::Constraint => (CONSTRAINT_MESSAGE, self.validation_domain.clone()),
            MessageKind::FormOption if message.domain.is_null() => (FORM_TEXT, self.inherited_domain(file)),
            MessageKind::FormOption => (FORM_TEXT, message.domain.clone()),
        };
        self.add(&file.path, kind, &message.key, &domain);
    }

    fn inherited_domain(&self, file: &File) -> Node {
        let facts = file.facts();
        let mut of_type = facts.messages.iter().filter(|message| message.kind == MessageKind::TypeDomain);
        match (of_type.next(), of_type.next()) {
            (Some(only), None) if facts.classes.len() == 1 => only.domain.clone(),
            _ if self.has_form_domains => Node::unknown(Span::DUMMY),
            _ => NULL.clone(),
        }
    }

    fn add_constraint_attributes(&mut self, file: &File) {
        for class in &file.facts().classes {
            let members = class.members.iter().flat_map(|member| member.parameters.iter().chain([member]));
            for attribute in class.attributes.iter().chain(members.flat_map(|member| &member.attributes)) {
                for key in constraint_messages(&attribute.class, &attribute.arguments) {
                    self.add(&file.path, CONSTRAINT_MESSAGE, key, &self.validation_domain.clone());
                }
            }
        }
    }

    fn add(&mut self, file: &str, kind: LinkKind, key: &Node, domain: &Node) {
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
                let key = choice.spelled().cloned().unwrap_or_else(|| known_start(written).into());
                // A key of which nothing is known could be any, and says nothing about one.
                if !key.is_empty() {
                    let (is_computed, place) = (choice.text().is_none(), FileRange::at(file, choice.span));
                    self.uses.push(MessageUse { key, is_computed, domain: domain.clone(), kind, place });
                }
            }
        }
    }
}
