//! The places that use a class, a function or a constant, or may.

use php_ast::Span;

use super::report::Report;
use super::{foreign_attribute, is_test_case};
use crate::files::{File, Origin};
use crate::model::{FileRef, GlobalRef, Model, Value};
use crate::protocol::{Likelihood, Operation};
use crate::syntax::{
    AccessForm, Callee, ClassKind, Literal, NameKind, NameUse, Role, Type, class_in_string, is_identifier,
    is_word_byte, namespace_of, short_name,
};
use crate::words::{Word, words_in};

/// PHP's functions whose string arguments name a class.
const TAKING_A_CLASS: [&str; 11] = [
    "class_alias",
    "class_exists",
    "class_implements",
    "class_parents",
    "enum_exists",
    "interface_exists",
    "is_a",
    "is_subclass_of",
    "method_exists",
    "property_exists",
    "trait_exists",
];
const TAKING_A_FUNCTION: [&str; 2] = ["function_exists", "is_callable"];
const TAKING_A_CONSTANT: [&str; 2] = ["constant", "defined"];

pub fn find<'a>(model: &Model<'a>, global: GlobalRef<'a>, operation: &Operation, report: &mut Report) {
    let search = Search { model, global, new_name: None };
    search.report(report);
    if *operation != Operation::Delete {
        return;
    }
    search.report_computed_names(report);
    let obstacles = &mut report.findings.obstacles;
    if let Some(attribute) = foreign_attribute(model, &global.get().declaration) {
        obstacles.push(format!("whatever reads its attribute `{attribute}` may use it"));
    }
    if let Some(class) = global.class() {
        if let Some(attribute) = class.members().find_map(|member| foreign_attribute(model, &member.get().declaration))
        {
            obstacles.push(format!("whatever reads the attribute `{attribute}` of its member may use it"));
        }
        if class.get().kind == ClassKind::Concrete && is_test_case(model, class) {
            obstacles.push("PHPUnit runs it as a test".to_owned());
        }
    }
    if report.findings.symbol.fills_file {
        super::relocation::report_includes(model, global.file(), None, report);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Ours,
    /// Another file declares the same full name, and is as near.
    Ambiguous,
    Other,
}

pub struct Search<'s, 'a> {
    pub model: &'s Model<'a>,
    pub global: GlobalRef<'a>,
    /// In full.
    pub new_name: Option<&'s str>,
}

impl<'a> Search<'_, 'a> {
    pub fn kind(&self) -> NameKind {
        self.global.get().kind
    }

    pub fn full_name(&self) -> &'a str {
        &self.global.get().full_name
    }

    /// Whose a full name is, as seen from a file.
    pub fn claim(&self, file: &File, kind: NameKind, full_name: &str) -> Claim {
        if kind != self.kind() || !kind.same(full_name, self.full_name()) {
            return Claim::Other;
        }
        let meant = self.model.nearest(kind, full_name, file);
        let is_ours = |global: &GlobalRef<'a>| FileRef(global.file()) == FileRef(self.global.file());
        // A polyfill's uses go with it, though PHP's own declaration hides it here.
        let is_builtin = |global: &GlobalRef<'a>| global.file().origin == Origin::Php;
        if meant.iter().all(|global| is_ours(global) || is_builtin(global)) {
            Claim::Ours
        } else if meant.iter().any(is_ours) {
            Claim::Ambiguous
        } else {
            Claim::Other
        }
    }

    pub fn claim_on_use(&self, file: &File, name: &NameUse) -> Claim {
        if name.kind != self.kind() {
            return Claim::Other;
        }
        if let Some(class) = &name.keyword_for {
            return self.claim(file, name.kind, class);
        }
        let (scope, written) = (&file.facts().scopes[name.scope], file.slice(name.span));
        // Most names differ at a glance, and need no search for their declaration.
        if !short_name(&scope.resolve(name.kind, written).full_name).eq_ignore_ascii_case(short_name(self.full_name()))
        {
            return Claim::Other;
        }
        self.claim(file, name.kind, &self.model.full_name(scope, name.kind, written))
    }

    /// Reports every place that spells the name. In a rename it rewrites the strings, and leaves the code to others.
    pub fn report(&self, report: &mut Report) {
        self.describe(report);
        let short = short_name(self.full_name());
        for file in self.model.files.with_any([Word::of(short)]) {
            let facts = file.facts();
            let imports = facts.scopes.iter().flat_map(|scope| &scope.imports);
            let imported = imports.map(|import| (import.name, self.claim(file, import.kind, &import.full_name)));
            let named = facts.names.iter().map(|name| (name.span, self.claim_on_use(file, name)));
            let claims: Vec<(Span, Claim)> = imported.chain(named).collect();
            for (span, claim) in &claims {
                match claim {
                    Claim::Ours => report.add_use(file, *span),
                    Claim::Ambiguous => {
                        report.doubt(file, *span, Likelihood::High, "another file declares this name too", None)
                    }
                    Claim::Other => {}
                }
            }
            for literal in &facts.literals {
                self.report_literal(file, literal, report);
            }
            if facts.fault.is_some() {
                let declared = facts.globals.iter().map(|global| global.declaration.name);
                let understood: Vec<Span> = claims.iter().map(|(span, _)| *span).chain(declared).collect();
                report.doubt_unparsed(file, short, &understood, self.new_name.map(short_name));
            }
        }
    }

    fn describe(&self, report: &mut Report) {
        let symbol = &mut report.findings.symbol;
        symbol.family = vec![(self.global.file().path.clone(), short_name(self.full_name()).to_owned())];
        if let Some(lineage) = self.global.class().map(|class| self.model.lineage(class)) {
            let supertypes = lineage.classes[1..].iter().filter(|class| class.file().origin != Origin::Php);
            let names = supertypes.map(|class| class.name()).chain(lineage.missing.iter().copied());
            symbol.classes = names.map(str::to_owned).collect();
        }
    }

    fn report_literal(&self, file: &'a File, literal: &Literal, report: &mut Report) {
        let (text, kind, short) = (file.slice(literal.span), self.kind(), short_name(self.full_name()));
        for (start, word) in words_in(text).filter(|(_, word)| kind.same(word, short)) {
            let end = start + word.len();
            let qualifier =
                text[..start].bytes().rev().take_while(|byte| is_word_byte(*byte) || *byte == b'\\').count();
            let (before, written, after) = (&text[..start - qualifier], &text[start - qualifier..end], &text[end..]);
            let span = Span::new(literal.span.start + before.len() as u32, literal.span.start + end as u32);
            let is_declaration = file.facts().globals.iter().any(|global| global.declaration.name.end == span.end);
            let Some(name) = class_in_string(written).filter(|_| !is_declaration && !after.starts_with('\\')) else {
                continue;
            };

            // The second half of `[$box, 'make']` names a member.
            if file.facts().accesses.iter().any(|access| access.name == span) {
                continue;
            }
            let is_full = self.claim(file, kind, &name) == Claim::Ours;
            let is_whole = before.is_empty() && after.is_empty();
            let has_member =
                kind == NameKind::Class && before.is_empty() && after.strip_prefix("::").is_some_and(is_identifier);
            let is_qualified = written.contains('\\');
            let is_a_name = has_member || (is_whole && (name.contains('\\') || self.is_taken_as_name(file, literal)));
            if is_full && is_a_name {
                report.add_use(file, span);
                if let Some(new_name) = self.new_name {
                    report.edit(file, span, &as_in_string(new_name, file, span));
                }
                continue;
            }
            // `'\\Box'` may follow a namespace, and `'Box::make()'` or `'make('` may be generated code.
            let could_be_use = match literal.role {
                Role::Template => word == short || after.starts_with(['(', ':']),
                _ if is_qualified => format!("\\{}", self.full_name()).ends_with(&format!("\\{name}")),
                Role::Subscript | Role::Key => false,
                _ if kind == NameKind::Class => {
                    word == short && (is_whole || after.starts_with("::") || before.ends_with("new "))
                }
                _ => is_full && (is_whole || (kind == NameKind::Function && after.starts_with('('))),
            };
            if could_be_use {
                let replacement = match self.new_name {
                    Some(new_name) if is_full => Some(as_in_string(new_name, file, span)),
                    Some(new_name) => Some(written[..qualifier].to_owned() + short_name(new_name)),
                    None => None,
                };
                let likelihood = if is_full { Likelihood::Medium } else { Likelihood::Low };
                report.doubt(file, span, likelihood, "a string may name it", replacement.as_deref());
            }
        }
    }

    /// Whether a string stands where PHP takes it for the name of this kind of symbol.
    fn is_taken_as_name(&self, file: &'a File, literal: &Literal) -> bool {
        let facts = file.facts();
        if self.kind() == NameKind::Class {
            // As in `['Box', 'make']`, whose two strings are next to each other.
            let is_its_method = |access: &&crate::syntax::Access| {
                let gap = file.slice(Span::new(literal.span.end, access.name.start.max(literal.span.end)));
                let is_on_text = matches!(facts.types[access.receiver.0], Type::Text(_));
                access.form == AccessForm::Text && is_on_text && gap.trim_matches(['\'', '"']).trim() == ","
            };
            let Some(class) = self.global.class() else { return false };
            let mut methods = facts.accesses.iter().filter(is_its_method);
            if methods.any(|access| !self.model.lookup(class, access.kind, file.slice(access.name)).is_empty()) {
                return true;
            }
        }
        let Role::Argument { callee, position, name } = literal.role else { return false };
        let takers: &[&str] = match self.kind() {
            NameKind::Class => &TAKING_A_CLASS,
            NameKind::Function => &TAKING_A_FUNCTION,
            NameKind::Constant => &TAKING_A_CONSTANT,
        };
        if let Callee::Function(function) = callee {
            let called = file.slice(facts.names[function].span).trim_start_matches('\\');
            let names_a_member = position > 0 && called.ends_with("_exists");
            if !names_a_member && takers.iter().any(|taker| taker.eq_ignore_ascii_case(called)) {
                return true;
            }
        }
        let takes_callable = |signature: &crate::syntax::Signature| {
            let by_name = |name| signature.parameters.iter().find(|parameter| parameter.name == file.slice(name));
            name.map_or(signature.parameters.get(position), by_name).is_some_and(|parameter| parameter.is_callable)
        };
        self.kind() == NameKind::Function && self.signatures(file, callee).into_iter().any(takes_callable)
    }

    fn signatures(&self, file: &'a File, callee: Callee) -> Vec<&'a crate::syntax::Signature> {
        match callee {
            Callee::Unknown => Vec::new(),
            Callee::Function(name) => {
                self.model.meant_by(file, name).into_iter().map(|it| &it.get().signature).collect()
            }
            Callee::Method(call) => {
                let call = &file.facts().accesses[call];
                let name = if call.form == AccessForm::Instantiation { "__construct" } else { file.slice(call.name) };
                let mut signatures = Vec::new();
                for receiver in self.model.receivers(file, call.receiver) {
                    if let Value::Object { classes, .. } = receiver {
                        let reached = self.model.reached(file, call, name, &classes);
                        signatures.extend(reached.iter().map(|declarations| &declarations[0].get().signature));
                    }
                }
                signatures
            }
        }
    }

    /// `'App\\Handler\\' . $kind` may make the name of any class in that namespace.
    pub fn report_computed_names(&self, report: &mut Report) {
        let namespace = namespace_of(self.full_name());
        if namespace.is_empty() {
            return;
        }
        for file in self.model.files.with_any([Word::of(short_name(namespace))]) {
            for (span, pattern) in &file.facts().computed_names {
                if namespace_of(&pattern.prefix).eq_ignore_ascii_case(namespace) && pattern.matches(self.full_name()) {
                    report.doubt(file, *span, Likelihood::Medium, "the name is computed", None);
                }
            }
        }
    }
}

/// A full name, with backslashes as the string at `span` has them.
fn as_in_string(full_name: &str, file: &File, span: Span) -> String {
    let written = file.slice(span);
    // In `"App\new"`, `\n` would be a line break.
    let could_be_escape =
        full_name.split('\\').skip(1).any(|part| part.starts_with(['e', 'f', 'n', 'r', 't', 'u', 'v', 'x']));
    let is_single_quoted = file.text()[..span.start as usize].ends_with('\'');
    let separator = if written.contains("\\\\") || (could_be_escape && !is_single_quoted) { "\\\\" } else { "\\" };
    let leading = if written.starts_with('\\') { separator } else { "" };
    format!("{leading}{}", full_name.replace('\\', separator))
}
