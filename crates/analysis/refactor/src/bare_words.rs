//! Whether a string that is just a member's name is used in a way that rules out its naming the member.
//!
//! A string that is stored, returned or handed to unknown code can end up anywhere, and so is never ruled out.

use php::{ClassRef, MemberRef, Model, Value};
use php_ast::Span;
use source::{File, Origin};
use syntax::php::{
    CONSTRUCTOR, CallKind, Callee, Expression, ExpressionId, Form, Literal, MemberForm, MemberKind, Parameter, Role,
};

use crate::contains;
use crate::messages::is_in_message;

/// A parameter or a key of such a name has text for people, or text to search.
#[rustfmt::skip]
const TAKING_TEXT: [&str; 19] = [
    "body", "content", "contents", "description", "domain", "filename", "haystack", "label", "line", "locale", "message",
    "msg", "needle", "reason", "separator", "text", "title", "uri", "url",
];
/// These functions keep nothing of a string, and give no part of it back.
#[rustfmt::skip]
const ONLY_READING: [&str; 12] = [
    "array_key_exists", "is_string", "mb_strlen", "str_contains", "str_ends_with", "str_starts_with", "strcasecmp",
    "strcmp", "stripos", "strlen", "strncmp", "strpos",
];
#[rustfmt::skip]
const COMPARING: [&str; 10] = [
    "assertArrayHasKey", "assertArrayNotHasKey", "assertContains", "assertEquals", "assertNotContains", "assertNotEquals",
    "assertNotSame", "assertSame", "assertStringContainsString", "assertStringNotContainsString",
];
/// Code that has one of these in its text may give a method's name.
const GIVING_A_METHOD: [&str; 6] = ["action", "callable", "callback", "func", "method", "reflect"];
/// These read a function's parameters without spelling them.
const READING_ALL_VARIABLES: [&str; 4] = ["compact", "func_get_arg", "get_defined_vars", "include"];
/// A string is followed into no more calls.
const MOST_CALLS_DEEP: usize = 3;

pub fn is_plain_data<'a>(model: &Model<'a>, file: &'a File, literal: &Literal, kind: MemberKind) -> bool {
    let word = Use { model, file, place: literal.span, word: file.slice(literal.span), kind, depth: 0 };
    matches!(literal.role, Role::Output) || word.is_inert() || word.is_part_of_longer_text()
}

/// The string itself, or a parameter that has been given it.
#[derive(Clone, Copy)]
struct Use<'u, 'a> {
    model: &'u Model<'a>,
    file: &'a File,
    place: Span,
    word: &'a str,
    kind: MemberKind,
    /// How many calls the string has gone through.
    depth: usize,
}

impl<'a> Use<'_, 'a> {
    fn is_inert(&self) -> bool {
        if let Some(others) = self.compared_with() {
            return !others.into_iter().any(|other| self.may_be_name(other));
        }
        self.is_key_or_label() || self.is_inert_argument()
    }

    fn is(&self, expression: ExpressionId) -> bool {
        let Expression { span, form, .. } = self.file.php().expression(expression);
        contains(*span, self.place) && matches!(form, Form::String(_) | Form::Variable(_))
    }

    /// Whether an expression is this, or an array that has it at any depth.
    fn is_in(&self, expression: ExpressionId) -> bool {
        let facts = self.file.php();
        let is_in_entries = || facts.entries(expression).iter().any(|entry| self.is_in(entry.value));
        self.is(expression) || (contains(facts.expression(expression).span, self.place) && is_in_entries())
    }

    /// The other operands of the comparison or assertion that has it.
    fn compared_with(&self) -> Option<Vec<ExpressionId>> {
        let facts = self.file.php();
        let comparisons = facts.comparisons.iter().map(|comparison| comparison.operands().collect::<Vec<_>>());
        let assertions = facts.calls.iter().filter(|call| COMPARING.contains(&self.file.slice(call.name)));
        let assertions = assertions.map(|call| facts.entries(call.arguments).iter().map(|entry| entry.value).collect());
        let mut operands = comparisons.chain(assertions).find(|operands| operands.iter().any(|id| self.is_in(*id)))?;
        operands.retain(|operand| !self.is_in(*operand));
        Some(operands)
    }

    /// Whether what it is compared with may be the name of a member.
    fn may_be_name(&self, other: ExpressionId) -> bool {
        let facts = self.file.php();
        let expression = facts.expression(other);
        match &expression.form {
            Form::String(_) | Form::Null | Form::Bool(_) => return false,
            Form::Array(entries) => return entries.iter().any(|entry| self.may_be_name(entry.value)),
            _ => {}
        }
        let is_the_word =
            |value: &Value<'a>| matches!(value, Value::Text(text) if text.suffix.is_none() && text.prefix == self.word);
        let values = self.model.type_of(self.file, expression.type_id);
        let elements = values.array().map(php::Array::elements).unwrap_or_default();
        let source = self.file.slice(expression.span);
        // Data has the names of properties and constants in too many ways to tell.
        self.kind != MemberKind::Method
            || suggests_method(source)
            || values.iter().chain(elements.iter()).any(is_the_word)
            || facts.computed_accesses.iter().any(|computed| self.file.slice(computed.span) == source)
            || self.is_in_magic_method()
    }

    fn is_in_magic_method(&self) -> bool {
        let mut members = ClassRef::all_in(self.file).flat_map(ClassRef::members);
        members.any(|member| {
            member.name().starts_with("__") && member.name() != CONSTRUCTOR && member.get().declaration.has(self.place)
        })
    }

    /// A key can be a property's name, as in a row or a form's data.
    fn is_key_or_label(&self) -> bool {
        let facts = self.file.php();
        let is_key = |key: Option<ExpressionId>| self.kind == MemberKind::Method && key.is_some_and(|key| self.is(key));
        let takes_text = |key: Option<ExpressionId>| {
            key.and_then(|key| facts.string(key)).is_some_and(|key| TAKING_TEXT.contains(&key))
        };
        facts.expressions.iter().filter(|outer| contains(outer.span, self.place)).any(|outer| match &outer.form {
            Form::Subscript { key, .. } => is_key(*key),
            Form::Array(entries) => entries.iter().any(|entry| {
                is_key(entry.key) || (self.kind == MemberKind::Method && self.is(entry.value) && takes_text(entry.key))
            }),
            _ => false,
        })
    }

    fn is_inert_argument(&self) -> bool {
        let facts = self.file.php();
        let Some((call, position)) = facts.calls.iter().find_map(|call| {
            Some((call, facts.entries(call.arguments).iter().position(|entry| self.is(entry.value))?))
        }) else {
            return false;
        };
        let callee = if call.kind == CallKind::Function {
            if ONLY_READING.contains(&self.file.slice(call.name).trim_start_matches('\\')) {
                return true;
            }
            facts.names.iter().position(|name| name.span == call.name).map(Callee::Function)
        } else {
            facts.accesses.iter().position(|access| access.name == call.name).map(Callee::Method)
        };
        let Some(callee) = callee else { return false };
        // A string that is a callable by itself names a function.
        let takes_data = |parameter: &Parameter| parameter.is_callable || TAKING_TEXT.contains(&&*parameter.name);
        let parameters = self.model.parameters_taking(self.file, callee, position);
        let is_data = !parameters.is_empty() && parameters.iter().all(|parameter| parameter.is_some_and(takes_data));
        let is_by_position = facts.entries(call.arguments)[position].key.is_none();
        is_data || (is_by_position && self.is_inert_in_callee(callee, position))
    }

    /// Whether each method that the call can run, with its overrides, only looks the string up or compares it.
    fn is_inert_in_callee(&self, callee: Callee, position: usize) -> bool {
        let Callee::Method(call) = callee else { return false };
        let access = &self.file.php().accesses[call];
        let receivers = self.model.receivers(self.file, access.receiver);
        if self.depth == MOST_CALLS_DEEP || receivers.iter().any(|receiver| receiver.classes().is_empty()) {
            return false;
        }
        let classes = receivers.iter().flat_map(Value::classes).flat_map(|class| self.model.with_subtypes(*class));
        let mut methods = Vec::new();
        for class in classes {
            let reached = self.model.reached(self.file, access, self.file.member_name(access), &[class]);
            let Some(&method) = reached.iter().flatten().next() else { return false };
            // Only of the project's own abstract method is each implementation in sight.
            let is_left_to_subtypes =
                method.get().form == MemberForm::Abstract && class.is_own() && !class.is_concrete();
            if !is_left_to_subtypes && !methods.contains(&method) {
                methods.push(method);
            }
        }
        !methods.is_empty() && methods.into_iter().all(|method| self.is_inert_in(method, position))
    }

    fn is_inert_in(&self, method: MemberRef<'a>, position: usize) -> bool {
        let (file, declaration) = (method.file(), &method.get().declaration);
        let Some(parameter) = method.parameters().get(position) else { return false };
        let code = file.slice(Span::new(declaration.name.end, declaration.whole.end));
        let is_promoted = method.class.members().any(|member| contains(parameter.span, member.get().declaration.name));
        if method.get().form != MemberForm::Plain
            || file.origin == Origin::Php
            || is_promoted
            || suggests_method(&parameter.name)
            || READING_ALL_VARIABLES.iter().any(|function| code.contains(function))
        {
            return false;
        }
        let is_read = |expression: &&Expression| {
            matches!(expression.form, Form::Variable(_))
                && declaration.has(expression.span)
                && file.slice(expression.span).trim_matches(['$', '{', '}']) == parameter.name
        };
        let mut reads = file.php().expressions.iter().filter(is_read).peekable();
        // A method that ignores its argument is there to be overridden.
        reads.peek().is_some()
            && reads.all(|read| {
                let inner = Use { file, place: read.span, depth: self.depth + 1, ..*self };
                inner.is_inert() || is_in_message(file, read.span)
            })
    }

    /// A computed name that begins with it is judged where it is used. Only `$class . '::' . 'name'` names it here.
    fn is_part_of_longer_text(&self) -> bool {
        let facts = self.file.php();
        facts.expressions.iter().any(|expression| {
            let Form::Concat(terms) = &expression.form else { return false };
            let Some(position) = terms.iter().position(|term| self.is(*term)) else { return false };
            let is_words = |term: &ExpressionId| facts.string(*term).is_some_and(|text| text.contains(' '));
            let follows_sign = |before: &ExpressionId| {
                facts.string(*before).is_none_or(|text| text.ends_with([':', '@', '>', '.', '$']))
            };
            !terms[..position].last().is_some_and(follows_sign) && (position == 0 || terms.iter().any(is_words))
        })
    }
}

fn suggests_method(code: &str) -> bool {
    let lower_case = code.to_ascii_lowercase();
    GIVING_A_METHOD.iter().any(|sign| lower_case.contains(sign))
}
