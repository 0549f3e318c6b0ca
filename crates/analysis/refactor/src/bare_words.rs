//! Whether a string that is just a member's name is used in a way that rules out its naming the member.
//!
//! A string that is stored, returned or handed to unknown code can end up anywhere, and so is never ruled out.

use php::{ClassRef, Model, Value};
use php_ast::Span;
use source::File;
use syntax::php::{CONSTRUCTOR, ExpressionId, Form, Literal, MemberKind, Parameter, Role};

use crate::contains;

/// A parameter of such a name takes text.
#[rustfmt::skip]
const TAKING_TEXT: [&str; 24] = [
    "body", "content", "contents", "description", "domain", "filename", "haystack", "label", "line", "locale", "message",
    "msg", "needle", "pattern", "reason", "search", "separator", "string", "string1", "string2", "text", "title", "uri",
    "url",
];
/// Code that has one of these in its text may give a method's name.
const GIVING_A_METHOD: [&str; 6] = ["action", "callable", "callback", "func", "method", "reflect"];

pub fn is_plain_data<'a>(model: &Model<'a>, file: &'a File, literal: &Literal, kind: MemberKind) -> bool {
    let word = BareWord { model, file, place: literal.span, kind };
    if let Some(others) = word.compared_with() {
        return !others.into_iter().any(|other| word.may_be_name(other));
    }
    match literal.role {
        Role::Output => true,
        Role::Argument { callee, position, .. } => {
            // A string that is a callable by itself names a function.
            let takes_data = |parameter: &Parameter| parameter.is_callable || TAKING_TEXT.contains(&&*parameter.name);
            let parameters = model.parameters_taking(file, callee, position);
            !parameters.is_empty() && parameters.into_iter().all(|parameter| parameter.is_some_and(takes_data))
        }
        _ => word.is_part_of_longer_text(),
    }
}

struct BareWord<'w, 'a> {
    model: &'w Model<'a>,
    file: &'a File,
    place: Span,
    kind: MemberKind,
}

impl<'a> BareWord<'_, 'a> {
    fn source_of(&self, expression: ExpressionId) -> &'a str {
        self.file.slice(self.file.php().expression(expression).span)
    }

    /// Whether an expression is the word, or an array that has it at any depth.
    fn is_in(&self, expression: ExpressionId) -> bool {
        let expression = self.file.php().expression(expression);
        contains(expression.span, self.place)
            && match &expression.form {
                Form::String(_) => true,
                Form::Array(entries) => entries.iter().any(|entry| self.is_in(entry.value)),
                _ => false,
            }
    }

    /// The other operands of the comparison or assertion that has the word.
    fn compared_with(&self) -> Option<Vec<ExpressionId>> {
        let facts = self.file.php();
        let comparisons = facts.comparisons.iter().map(|comparison| comparison.operands().collect::<Vec<_>>());
        let assertions = facts.calls.iter().filter(|call| self.file.slice(call.name).starts_with("assert"));
        let assertions = assertions.map(|call| facts.entries(call.arguments).iter().map(|entry| entry.value).collect());
        let mut operands = comparisons.chain(assertions).find(|operands| operands.iter().any(|id| self.is_in(*id)))?;
        operands.retain(|operand| !self.is_in(*operand) && facts.string(*operand).is_none());
        Some(operands)
    }

    /// Whether what the word is compared with may be the name of a member.
    fn may_be_name(&self, other: ExpressionId) -> bool {
        let facts = self.file.php();
        let (expression, source) = (facts.expression(other), self.source_of(other));
        if let Form::Array(entries) = &expression.form {
            return entries.iter().any(|entry| facts.string(entry.value).is_none() && self.may_be_name(entry.value));
        }
        let is_the_word = |value: &Value<'a>| matches!(value, Value::Text(text) if text.suffix.is_none() && text.prefix == self.file.slice(self.place));
        let values = self.model.type_of(self.file, expression.type_id);
        let elements = values.array().map(php::Array::elements).unwrap_or_default();
        let lower_case = source.to_ascii_lowercase();
        // Data has the names of properties and constants in too many ways to tell.
        self.kind != MemberKind::Method
            || GIVING_A_METHOD.iter().any(|sign| lower_case.contains(sign))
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

    /// A computed name that begins with it is judged where it is used. Only `$class . '::' . 'name'` names it here.
    fn is_part_of_longer_text(&self) -> bool {
        self.file.php().expressions.iter().any(|expression| {
            let Form::Concat(terms) = &expression.form else { return false };
            let Some(position) = terms.iter().position(|term| self.is_in(*term)) else { return false };
            let is_words = |term: &ExpressionId| self.file.php().string(*term).is_some_and(|text| text.contains(' '));
            let follows_sign = |before: &ExpressionId| {
                self.file.php().string(*before).is_none_or(|text| text.ends_with([':', '@', '>', '.', '$']))
            };
            !terms[..position].last().is_some_and(follows_sign) && (position == 0 || terms.iter().any(is_words))
        })
    }
}
