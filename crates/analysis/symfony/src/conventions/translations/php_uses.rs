//! The texts that PHP has translated: by a translator, as a form's option, or as a constraint's message.

use std::collections::HashMap;

use php::CallRef;
use syntax::php::CallKind;
use syntax::value::{Derivation, NULL, Node};
use syntax::{Language, Span};

use super::uses::{Collector, FORM_TEXT, TRANSLATED};
use crate::app::{Fit, LinkKind};

const CONSTRAINT_MESSAGE: LinkKind = LinkKind::new("constraint message");

const TRANSLATORS: [&str; 5] = [
    "Symfony\\Bundle\\FrameworkBundle\\Translation\\Translator",
    "Symfony\\Component\\Translation\\DataCollectorTranslator",
    "Symfony\\Component\\Translation\\Translator",
    "Symfony\\Component\\Translation\\TranslatorInterface",
    "Symfony\\Contracts\\Translation\\TranslatorInterface",
];
const TRANSLATABLE: &str = "Symfony\\Component\\Translation\\TranslatableMessage";
const SHORTCUT: &str = "Symfony\\Component\\Translation\\t";
const CONSTRAINT_NAMESPACES: [&str; 3] = [
    "Symfony\\Bridge\\Doctrine\\Validator\\Constraints\\",
    "Symfony\\Component\\Security\\Core\\Validator\\Constraints\\",
    "Symfony\\Component\\Validator\\Constraints\\",
];
const FORMS: [&str; 4] = [
    "Symfony\\Component\\Form\\Form",
    "Symfony\\Component\\Form\\FormBuilder",
    "Symfony\\Component\\Form\\FormBuilderInterface",
    "Symfony\\Component\\Form\\FormInterface",
];
/// These give a form or its builder, which is known even where `vendor/` is not installed.
const FORM_MAKERS: [&str; 3] = ["createForm", "createFormBuilder", "getForm"];
const OPTIONS_RESOLVER: &str = "Symfony\\Component\\OptionsResolver\\OptionsResolver";
pub const FORM_DOMAIN: &str = "translation_domain";

static UNKNOWN: Node = Node::new(Span::DUMMY, syntax::value::Value::Unknown);

impl<'f> Collector<'_, 'f> {
    pub(super) fn add_php(&mut self) {
        let app = self.app;
        for call in app.method_calls(&["trans"]) {
            self.add_translation(call, "id", app.is_on(call, &TRANSLATORS));
        }
        let mut shortcuts = app.calls_named(CallKind::Function, |name| name == "t" || name.ends_with("\\t"));
        shortcuts.retain(|call| call.receiver().text() == Some(SHORTCUT));
        for call in shortcuts.into_iter().chain(app.instantiations(|class| class == TRANSLATABLE)) {
            self.add_translation(call, "message", true);
        }
        self.add_constraints();
        self.add_forms();
    }

    /// What is only named like a translator's method can have any domain, and so can `trans($key, ...$rest)`.
    fn add_translation(&mut self, call: CallRef<'f>, parameter: &str, is_symfonys: bool) {
        let arguments = call.arguments();
        let domain = if is_symfonys && !call.has_spread() { arguments.argument(2, "domain") } else { &UNKNOWN };
        self.add(call.path(), TRANSLATED, arguments.argument(0, parameter), domain);
    }

    fn add_constraints(&mut self) {
        let app = self.app;
        let domain = self.validation_domain;
        let is_constraint = |class: &str| CONSTRAINT_NAMESPACES.iter().any(|namespace| class.starts_with(namespace));
        let made = app.instantiations(is_constraint).into_iter().map(|call| (call.path(), call.arguments()));
        let attributes = app.attributes().filter(|found| is_constraint(&found.attribute.class));
        for (file, arguments) in made.chain(attributes.map(|found| (found.class.path(), &found.attribute.arguments))) {
            // The options are named arguments, or one array.
            let options = arguments.entries().chain(arguments.at(0).entries());
            for (_, key) in options.filter(|(name, _)| *name == "message" || name.ends_with("Message")) {
                self.add(file, CONSTRAINT_MESSAGE, key, domain);
            }
        }
        // A validator can set another domain afterwards.
        for call in app.method_calls(&["addViolation", "buildViolation"]) {
            self.add(call.path(), CONSTRAINT_MESSAGE, call.arguments().argument(0, "message"), &UNKNOWN);
        }
    }

    fn add_forms(&mut self) {
        let app = self.app;
        let type_domains = self.add_form_defaults();
        let mut files = app.files_in(Language::Php);
        // A field inherits the domain of the forms around it, and any form can be among those.
        let has_domains = !type_domains.is_empty()
            || files.any(|file| file.php().entries_keyed(|key| key == FORM_DOMAIN).next().is_some());
        for call in app.method_calls(&["add", "create"]) {
            let options = call.arguments().argument(2, "options");
            if form_texts(options).next().is_none() {
                continue;
            }
            let inherited = match type_domains.get(call.path()).map(Vec::as_slice) {
                Some([only]) if php::ClassRef::named_in(call.file).count() == 1 => only,
                _ if has_domains => &UNKNOWN,
                _ => &NULL,
            };
            // Options that are spread in can hold a domain.
            let is_whole = options.items().iter().all(|item| item.key.is_some());
            let domain = match self.form_fit(call) {
                Fit::No => continue,
                Fit::Certain if is_whole => options.get(FORM_DOMAIN).or(inherited),
                _ => &UNKNOWN,
            };
            for key in form_texts(options) {
                self.add(call.path(), FORM_TEXT, key, domain);
            }
        }
    }

    /// Gives each domain that a file sets as the default of its form type.
    fn add_form_defaults(&mut self) -> HashMap<&'f str, Vec<&'f Node>> {
        let mut domains: HashMap<&str, Vec<&Node>> = HashMap::new();
        for call in self.app.method_calls(&["setDefault", "setDefaults"]) {
            let (first, second) = (call.arguments().at(0), call.arguments().at(1));
            if call.name() == "setDefault" && first.text() == Some(FORM_DOMAIN) {
                domains.entry(call.path()).or_default().push(second);
            } else if call.name() == "setDefaults" && self.app.is_on(call, &[OPTIONS_RESOLVER]) {
                if !first.get(FORM_DOMAIN).is_null() {
                    domains.entry(call.path()).or_default().push(first.get(FORM_DOMAIN));
                }
                // A form of this type can be given its domain later.
                for key in form_texts(first) {
                    self.add(call.path(), TRANSLATED, key, &UNKNOWN);
                }
            }
        }
        domains
    }

    /// Whether a chain of calls begins at a form or its builder.
    fn form_fit(&self, call: CallRef<'f>) -> Fit {
        let mut step = call.receiver();
        while let [origin] = step.origins()[..]
            && let Some(Derivation::Method { receiver, name, .. }) = origin.derivation()
        {
            if name.text().is_some_and(|name| FORM_MAKERS.contains(&name)) {
                return Fit::Certain;
            }
            step = receiver;
        }
        let start = step.typed.as_ref().map(|typed| typed.type_id).unwrap_or_default();
        let is_form = self.app.fit(call.file, start, &FORMS) == Fit::Certain;
        if is_form { Fit::Certain } else { self.app.receiver_fit(call, &FORMS) }
    }
}

pub fn form_texts(options: &Node) -> impl Iterator<Item = &Node> {
    let attributes = options.get("attr");
    let own = ["label", "help", "placeholder"].map(|name| options.get(name));
    own.into_iter().chain([attributes.get("placeholder"), attributes.get("title")]).filter(|text| !text.is_null())
}
