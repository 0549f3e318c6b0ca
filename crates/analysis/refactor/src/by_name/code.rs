//! Small questions about the code of one file: what is around a place, and where a value comes from.

use std::collections::HashSet;

use php::{CallRef, ClassRef, GlobalRef, MemberRef};
use php_ast::Span;
use source::File;
use syntax::php::{CallKind, ExpressionId, Form, MemberKind, NameKind, Reach, Recipe, TypeId};
use syntax::text::words_in;

use crate::contains;

/// Whoever asks where a value comes from needs no more of it.
const MOST_OPERANDS: usize = 200;

pub fn method_around(file: &File, place: Span) -> Option<MemberRef<'_>> {
    let members = ClassRef::all_in(file).flat_map(ClassRef::members);
    members.filter(|member| member.get().kind == MemberKind::Method && member.get().declaration.has(place)).last()
}

/// The method or function that has a place, or else the whole file.
pub fn function_around(file: &File, place: Span) -> Span {
    let method = method_around(file, place).map(|method| &method.get().declaration);
    let global = || GlobalRef::all_in(file).map(|global| &global.get().declaration).find(|found| found.has(place));
    method.or_else(global).map_or(Span::new(0, file.text().len() as u32), |declaration| declaration.whole)
}

/// A variable keeps its value when it is an argument.
pub fn unpassed(file: &File, mut value: TypeId) -> TypeId {
    while let Recipe::Passed { before, .. } = file.php().types[value.0] {
        value = before;
    }
    value
}

/// The expressions that a value is, through variables and branches.
pub fn origins(file: &File, value: ExpressionId) -> Vec<ExpressionId> {
    reachable(file, value, |form| match form {
        Form::Variable(held) => vec![*held],
        Form::Held(values) | Form::Either(values) => values.to_vec(),
        _ => Vec::new(),
    })
}

/// The expressions that a value is made of, at any depth.
pub fn ingredients(file: &File, value: ExpressionId) -> Vec<ExpressionId> {
    reachable(file, value, |form| match form {
        Form::Variable(inner) | Form::Element(inner) | Form::Subscript { array: inner, .. } => vec![*inner],
        Form::Held(values) | Form::Either(values) | Form::Concat(values) => values.to_vec(),
        Form::Array(entries) => entries.iter().map(|entry| entry.value).collect(),
        Form::Call(call) => vec![file.php().calls[*call].receiver, file.php().calls[*call].arguments],
        _ => Vec::new(),
    })
}

fn reachable(file: &File, value: ExpressionId, operands: impl Fn(&Form) -> Vec<ExpressionId>) -> Vec<ExpressionId> {
    let (mut found, mut seen) = (vec![value], HashSet::from([value]));
    let mut next = 0;
    while let Some(id) = found.get(next).filter(|_| next < MOST_OPERANDS) {
        let operands = operands(&file.php().expression(*id).form);
        found.extend(operands.into_iter().filter(|operand| seen.insert(*operand)));
        next += 1;
    }
    found
}

/// Whether a file reaches members of this kind by a name that it does not spell there.
pub fn looks_up_members(file: &File, kind: MemberKind) -> bool {
    let mut computed = file.php().computed_accesses.iter();
    computed.any(|access| matches!(access.reach, Reach::Named(reached, _) if reached == kind))
}

/// Whether some code takes a value for the name of a class, a function or a constant.
pub fn looks_up_globals(file: &File, code: Span, kind: NameKind) -> bool {
    let takers: &[&str] = match kind {
        NameKind::Class => &["class_exists", "is_a", "is_subclass_of", "ReflectionClass"],
        NameKind::Function => &["call_user_func", "call_user_func_array", "function_exists", "is_callable"],
        NameKind::Constant => &["constant", "defined"],
    };
    let takes_name = |call: CallRef<'_>| {
        let name = file.slice(call.span()).trim_start_matches('\\');
        call.kind() != CallKind::Method && takers.contains(&name) && call.first_string().is_none()
    };
    let text = file.slice(code);
    // The facts keep no call whose callee is a variable.
    let is_used_as_name = |(start, word): (usize, &str)| {
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        match (kind, before.strip_suffix('$')) {
            (NameKind::Class, None) => word == "new" && after.trim_start().starts_with(['$', '(']),
            (NameKind::Class, Some(_)) => word != "this" && after.starts_with("::") && !after.starts_with("::class"),
            (NameKind::Function, Some(before)) => {
                after.starts_with('(') && !["->", "::", "new "].iter().any(|sign| before.ends_with(sign))
            }
            _ => false,
        }
    };
    CallRef::all_in(file).filter(|call| contains(code, call.span())).any(takes_name)
        || words_in(text).any(is_used_as_name)
}
