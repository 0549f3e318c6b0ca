//! The texts that PHP has translated: by a translator, as a form's option, or as a constraint's message.

use php_ast::{Arg, ArrayElement, Expr, ExprKind, MethodCallExpr};

use super::Reader;
use crate::value::{NULL, Node};
use crate::{Message, MessageKind};

const TRANSLATABLE: &str = "Symfony\\Component\\Translation\\TranslatableMessage";
/// The function `t`, as it is imported or called by its full name.
const SHORTCUT: &str = "Symfony\\Component\\Translation\\t";
const CONSTRAINT_NAMESPACES: [&str; 3] = [
    "Symfony\\Bridge\\Doctrine\\Validator\\Constraints\\",
    "Symfony\\Component\\Security\\Core\\Validator\\Constraints\\",
    "Symfony\\Component\\Validator\\Constraints\\",
];
const FORM_DOMAIN: &str = "translation_domain";

/// Among the arguments of one of Symfony's constraints, which are named or are one array of options.
pub fn constraint_messages<'n>(class: &str, arguments: &'n Node) -> Vec<&'n Node> {
    if !CONSTRAINT_NAMESPACES.iter().any(|namespace| class.starts_with(namespace)) {
        return Vec::new();
    }
    let options = arguments.entries().chain(arguments.at(0).entries());
    options.filter(|(name, _)| *name == "message" || name.ends_with("Message")).map(|(_, text)| text).collect()
}

impl Reader<'_> {
    /// Looks at the expression itself, and not at those inside it.
    pub(super) fn record_messages(&mut self, expression: &Expr<'_, '_>) {
        match &expression.kind {
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => self.record_method_messages(call),
            ExprKind::FunctionCall(call) if self.is_shortcut(self.text(call.name.span)) => {
                self.record_translation(MessageKind::Translatable, "message", expression, &call.args);
            }
            ExprKind::New(new) if !new.args.is_empty() && !matches!(new.class.kind, ExprKind::AnonymousClass(_)) => {
                let class = self.class_at(new.class.span);
                if class == TRANSLATABLE {
                    self.record_translation(MessageKind::Translatable, "message", expression, &new.args);
                } else if class.contains("\\Constraints\\") {
                    let arguments = self.arguments(expression.span, &new.args);
                    for text in constraint_messages(&class, &arguments) {
                        self.record_message(MessageKind::Constraint, text, &NULL);
                    }
                }
            }
            ExprKind::Array(elements) => elements.iter().for_each(|element| self.record_form_domain(element)),
            _ => {}
        }
    }

    fn is_shortcut(&self, function: &str) -> bool {
        match function.trim_start_matches('\\') {
            "t" => self.source.text.contains(&format!("{SHORTCUT};")),
            name => name == SHORTCUT,
        }
    }

    fn record_message(&mut self, kind: MessageKind, key: &Node, domain: &Node) {
        self.facts.messages.push(Message { kind, key: key.clone(), domain: domain.clone() });
    }

    fn record_translation(&mut self, kind: MessageKind, parameter: &str, at: &Expr<'_, '_>, given: &[Arg<'_, '_>]) {
        let arguments = self.arguments(at.span, given);
        // `trans($key, ...$rest)` can give a domain too.
        let is_spread = given.iter().any(|argument| self.text(argument.span).starts_with("..."));
        let domain = if is_spread { Node::unknown(arguments.span) } else { arguments.argument(2, "domain").clone() };
        self.record_message(kind, arguments.argument(0, parameter), &domain);
    }

    fn record_method_messages(&mut self, call: &MethodCallExpr<'_, '_>) {
        let arguments = |reader: &Self| reader.arguments(call.method.span, &call.args);
        match self.text(call.method.span) {
            "trans" => {
                let receiver = self.receiver(call.object).to_lowercase();
                let stem = receiver.trim_end_matches("()").trim_end_matches("interface");
                let is_another_class = stem.contains('\\') && !stem.contains('$') && !stem.starts_with("symfony\\");
                let is_translator = stem.ends_with("translator") && !is_another_class;
                let kind = if is_translator { MessageKind::Trans } else { MessageKind::Guess };
                self.record_translation(kind, "id", call.method, &call.args);
            }
            "addViolation" | "buildViolation" => {
                self.record_message(MessageKind::Violation, arguments(self).argument(0, "message"), &NULL);
            }
            "add" | "create" if call.args.len() > 1 && self.is_form(call.object) => {
                self.record_form_options(arguments(self).argument(2, "options"));
            }
            "setDefault" if arguments(self).at(0).text() == Some(FORM_DOMAIN) => {
                self.record_message(MessageKind::TypeDomain, &NULL, arguments(self).at(1));
            }
            "setDefaults" if self.receiver(call.object).ends_with("\\OptionsResolver") => {
                let defaults = arguments(self);
                if !defaults.at(0).get(FORM_DOMAIN).is_null() {
                    self.record_message(MessageKind::TypeDomain, &NULL, defaults.at(0).get(FORM_DOMAIN));
                }
                for text in form_texts(defaults.at(0)) {
                    self.record_message(MessageKind::Guess, text, &NULL);
                }
            }
            _ => {}
        }
    }

    /// Whether a chain of calls begins at a form or its builder.
    fn is_form(&self, mut receiver: &Expr<'_, '_>) -> bool {
        while let ExprKind::MethodCall(call) = &receiver.kind {
            if matches!(self.text(call.method.span), "createFormBuilder" | "getForm") {
                return true;
            }
            receiver = call.object;
        }
        let root = self.receiver(receiver);
        root.starts_with("Symfony\\Component\\Form\\Form") || root == "$form"
    }

    fn record_form_options(&mut self, options: &Node) {
        // Options that are spread in can hold a domain.
        let is_whole = options.items().iter().all(|item| item.key.is_some());
        let domain = if is_whole { options.get(FORM_DOMAIN).clone() } else { Node::unknown(options.span) };
        for text in form_texts(options) {
            self.record_message(MessageKind::FormOption, text, &domain);
        }
    }

    fn record_form_domain(&mut self, element: &ArrayElement<'_, '_>) {
        let key = element.key.as_ref().map(|key| self.text(key.span).trim_matches(['\'', '"']));
        if key == Some(FORM_DOMAIN) {
            self.record_message(MessageKind::FormDomain, &NULL, &self.item(element).node);
        }
    }
}

fn form_texts(options: &Node) -> impl Iterator<Item = &Node> {
    let attributes = options.get("attr");
    let own = ["label", "help", "placeholder"].map(|name| options.get(name));
    own.into_iter().chain([attributes.get("placeholder"), attributes.get("title")]).filter(|text| !text.is_null())
}
