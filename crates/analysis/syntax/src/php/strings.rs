//! Strings, which can name anything: `'App\Box'`, `'Box::make'`, `'get' . $field`.

use php_ast::{BinaryExpr, BinaryOp, ByteStr, Expr, ExprKind, MagicConstKind, Span, StringPart};

use super::{AccessForm, Literal, MemberKind, Pattern, Reader, Recipe, Role, TypeId};
use crate::text::is_identifier;

/// No name is longer, so only the start of a longer string is kept.
const LONGEST_NAME: usize = 256;

/// The class that a string's text names, if it could be a class's name at all.
pub fn class_in_string(written: &str) -> Option<String> {
    let name = written.replace("\\\\", "\\");
    let name = name.strip_prefix('\\').unwrap_or(&name);
    name.split('\\').all(is_identifier).then(|| name.to_owned())
}

/// Generators write concatenations of thousands of terms, so this does not recurse along one.
pub fn terms<'a, 's>(concatenation: &BinaryExpr<'a, 's>) -> Vec<&'a Expr<'a, 's>> {
    let mut terms = vec![concatenation.right];
    let mut rest = concatenation.left;
    while let ExprKind::Binary(binary) = &rest.kind
        && binary.op == BinaryOp::Concat
    {
        terms.push(binary.right);
        rest = binary.left;
    }
    terms.push(rest);
    terms.reverse();
    terms
}

impl<'s> Reader<'s> {
    pub(super) fn inside_quotes(&self, span: Span) -> Span {
        let written = self.text(span).strip_prefix(['b', 'B']).filter(|rest| rest.starts_with(['\'', '"']));
        let quoted = written.unwrap_or(self.text(span));
        // In `"$row[name]"` the key has no quotes.
        let inside = quoted.strip_prefix(['\'', '"']).and_then(|rest| rest.strip_suffix(['\'', '"']));
        inside.map_or(span, |inside| self.span_of(inside))
    }

    /// Reads an expression. If it is a plain string, `role` says what that is for.
    pub(super) fn with_role(&mut self, expression: &Expr<'_, 's>, role: Role) -> TypeId {
        let ExprKind::String(value) = &expression.kind else { return self.expression(expression) };
        let type_id = self.string(expression.span, value, role);
        self.record(expression, type_id);
        type_id
    }

    pub(super) fn string(&mut self, literal: Span, value: &ByteStr<'_, 's>, role: Role) -> TypeId {
        let span = self.inside_quotes(literal);
        self.facts.literals.push(Literal { span, role });
        if value.len() > LONGEST_NAME {
            let start = value.to_string_lossy().chars().take(LONGEST_NAME).collect();
            return self.add_type(Recipe::Text(Pattern { prefix: start, suffix: Some(String::new()) }));
        }
        if let Some((class, member)) = self.text(span).split_once("::")
            && let Some(class) = class_in_string(class)
        {
            let receiver = self.receiver_in_string(class);
            self.static_member_in_string(receiver, member);
        }
        self.add_type(Recipe::text(&value.to_string_lossy()))
    }

    fn receiver_in_string(&mut self, class: String) -> TypeId {
        match class.as_str() {
            "self" | "static" => self.this_type(),
            _ => self.add_type(Recipe::Instance(class)),
        }
    }

    /// What follows `::` in a string is a method for `call_user_func`, and a constant for `constant`.
    fn static_member_in_string(&mut self, receiver: TypeId, member: &'s str) {
        if is_identifier(member) {
            for kind in [MemberKind::Method, MemberKind::Constant] {
                self.add_access(kind, AccessForm::Text, self.span_of(member), receiver);
            }
        }
    }

    /// `[$box, 'make']` or `method_exists($box, 'make')`. Both expressions have been read.
    pub(super) fn member_in_string(&mut self, kind: MemberKind, receiver: TypeId, name: &Expr<'_, 's>) {
        let span = self.inside_quotes(name.span);
        if !matches!(name.kind, ExprKind::String(_)) || !is_identifier(self.text(span)) {
            return;
        }
        self.add_access(kind, AccessForm::Text, span, receiver);
    }

    pub(super) fn included_path(&mut self, path: &Expr<'_, 's>) {
        match &path.kind {
            ExprKind::Parenthesized(inner) => self.included_path(inner),
            ExprKind::Binary(binary)
                if binary.op == BinaryOp::Concat
                    && matches!(binary.left.kind, ExprKind::MagicConst(MagicConstKind::Dir)) =>
            {
                self.expression(binary.left);
                self.with_role(binary.right, Role::IncludedPath);
            }
            _ => _ = self.with_role(path, Role::IncludedPath),
        }
    }

    pub(super) fn interpolation(&mut self, parts: &[StringPart<'_, 's>], span: Span) -> TypeId {
        let mut pieces = Vec::new();
        let mut start = span.start;
        for part in parts {
            match part {
                StringPart::Literal(text) => pieces.push(Some(text.to_string_lossy().into_owned())),
                StringPart::Expr(inner) => {
                    let before = Span::new(start, inner.span.start.max(start));
                    self.facts.literals.push(Literal { span: before, role: Role::Value });
                    self.expression(inner);
                    pieces.push(None);
                    start = inner.span.end;
                }
                _ => _ = self.unknown_syntax(),
            }
        }
        self.facts.literals.push(Literal { span: Span::new(start, span.end.max(start)), role: Role::Value });
        self.computed_string(&pieces, span)
    }

    pub(super) fn concatenation(&mut self, whole: &BinaryExpr<'_, 's>, span: Span) -> TypeId {
        let terms = terms(whole);
        let types: Vec<TypeId> = terms.iter().map(|term| self.expression(term)).collect();

        // `Box::class . '::make'`, or `self::class . '::' . $name`.
        if let Recipe::ClassName(_) = self.facts.types[types[0].0]
            && let Some(member) = self.text(self.inside_quotes(terms[1].span)).strip_prefix("::")
        {
            if terms.len() == 2 {
                self.static_member_in_string(types[0], member);
            } else {
                let name =
                    self.add_type(Recipe::Text(Pattern { prefix: member.to_owned(), suffix: Some(String::new()) }));
                self.computed_static_member(span, types[0], name);
            }
        }
        let piece = |term: &&Expr<'_, 's>| match &term.kind {
            ExprKind::String(text) => Some(text.to_string_lossy().into_owned()),
            ExprKind::MagicConst(MagicConstKind::Namespace) => Some(self.scope().namespace.clone()),
            _ => None,
        };
        let pieces: Vec<_> = terms.iter().map(piece).collect();
        self.computed_string(&pieces, span)
    }

    /// The result of `sprintf`.
    pub(super) fn formatted_string(&mut self, format: &str, span: Span) -> TypeId {
        let Some((prefix, _)) = format.split_once('%') else { return TypeId::UNKNOWN };
        let last_conversion = format.rsplit('%').next().unwrap_or_default();
        let suffix = last_conversion.split_once(char::is_alphabetic).map_or("", |(_, suffix)| suffix);
        self.computed_string(&[Some(prefix.to_owned()), None, Some(suffix.to_owned())], span)
    }

    fn computed_static_member(&mut self, span: Span, receiver: TypeId, name: TypeId) {
        for kind in [MemberKind::Method, MemberKind::Constant] {
            self.add_computed(span, receiver, super::Reach::Named(kind, name));
        }
    }

    /// A piece is `None` where its text is known only at run time.
    fn computed_string(&mut self, pieces: &[Option<String>], span: Span) -> TypeId {
        let mut known_runs = pieces.split(Option::is_none).map(|run| run.iter().flatten().cloned().collect::<String>());
        let pattern = Pattern { prefix: known_runs.next().unwrap_or_default(), suffix: known_runs.next_back() };
        if let Some((class, member)) = pattern.prefix.split_once("::")
            && let Some(class) = class_in_string(class)
            && pattern.suffix.as_deref().is_some_and(|suffix| suffix.is_empty() || is_identifier(suffix))
        {
            let receiver = self.receiver_in_string(class);
            let name =
                self.add_type(Recipe::Text(Pattern { prefix: member.to_owned(), suffix: pattern.suffix.clone() }));
            self.computed_static_member(span, receiver, name);
        }
        self.add_type(Recipe::Text(pattern))
    }
}
