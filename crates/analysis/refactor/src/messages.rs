//! Text that is written for people, and so uses no name that it has.

use php_ast::Span;
use source::File;
use syntax::php::{CallKind, Form};

const REPORTING_FUNCTIONS: [&str; 3] = ["error_log", "trigger_deprecation", "trigger_error"];
/// These are a logger's and a test's.
const REPORTING_METHODS: [&str; 9] =
    ["critical", "debug", "error", "fail", "info", "markTestIncomplete", "markTestSkipped", "notice", "warning"];

/// Whether a place is in the sentence that an exception, or a call that reports something, is given.
pub fn is_in_message(file: &File, place: Span) -> bool {
    let facts = file.php();
    facts.expressions.iter().filter(|expression| crate::contains(expression.span, place)).any(|expression| {
        let Form::Call(call) = expression.form else { return false };
        let call = &facts.calls[call];
        let name = file.slice(call.name).trim_start_matches('\\');
        let is_in_first = || {
            let first = facts.entries(call.arguments).first().map(|entry| facts.expression(entry.value));
            first.is_some_and(|first| crate::contains(first.span, place) && file.slice(first.span).contains(' '))
        };
        match call.kind {
            CallKind::New => (name.ends_with("Exception") || name.ends_with("Error")) && is_in_first(),
            CallKind::Function => REPORTING_FUNCTIONS.contains(&name),
            CallKind::Method => REPORTING_METHODS.contains(&name) && is_in_first(),
        }
    })
}
