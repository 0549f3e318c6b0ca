//! The calls, keys and texts in PHP's expressions that can name something.

use php_ast::Span;

use php_ast::{Arg, ArrayElement, BinaryOp, CallableCreateKind, Expr, ExprKind, NewExpr};

use super::Reader;
use crate::value::Node;
use crate::{Call, CallKind};

/// The methods that `model` has a use for.
const METHODS: [&str; 40] = [
    "__construct",
    "addListener",
    "addMethodCall",
    "addPath",
    "autowire",
    "denyAccessUnlessGranted",
    "display",
    "displayBlock",
    "extension",
    "forward",
    "generate",
    "generateUrl",
    "get",
    "getParameter",
    "has",
    "hasBlock",
    "htmlTemplate",
    "import",
    "isGranted",
    "isGrantedForUser",
    "load",
    "prependExtensionConfig",
    "prependPath",
    "redirectToRoute",
    "register",
    "registerUndefinedFilterCallback",
    "registerUndefinedFunctionCallback",
    "registerUndefinedTestCallback",
    "render",
    "renderBlock",
    "renderBlockView",
    "renderForm",
    "renderView",
    "setAlias",
    "setDefinition",
    "setName",
    "setParameter",
    "setParameters",
    "stream",
    "textTemplate",
];
const EQUALITIES: [BinaryOp; 4] = [BinaryOp::Equal, BinaryOp::NotEqual, BinaryOp::Identical, BinaryOp::NotIdentical];

impl Reader<'_> {
    /// Looks at the expression itself, and not at those inside it.
    pub(super) fn record_calls(&mut self, expression: &Expr<'_, '_>) {
        self.record_messages(expression);
        self.record_vote(expression);
        match &expression.kind {
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => {
                self.record_method_call(call.object, call.method, Some(&call.args));
            }
            ExprKind::StaticMethodCall(call) => self.record_method_call(call.class, call.method, Some(&call.args)),
            ExprKind::CallableCreate(callable) => match callable.kind {
                CallableCreateKind::Method { object: receiver, method }
                | CallableCreateKind::NullsafeMethod { object: receiver, method }
                | CallableCreateKind::StaticMethod { class: receiver, method } => {
                    self.record_method_call(receiver, method, None);
                }
                _ => {}
            },
            ExprKind::New(new) => self.record_twig_callable(new, expression.span),
            ExprKind::String(_) | ExprKind::InterpolatedString(_) => self.record_template_mention(expression),
            ExprKind::Binary(binary) if EQUALITIES.contains(&binary.op) => {
                self.record_comparison([binary.left, binary.right])
            }
            ExprKind::FunctionCall(call) if self.text(call.name.span).trim_start_matches('\\') == "in_array" => {
                self.record_comparison(call.args.iter().filter_map(Arg::value));
            }
            ExprKind::Match(matched) => {
                self.record_comparison(
                    matched.arms.iter().flat_map(|arm| &arm.conditions).flat_map(|conditions| conditions.iter()),
                );
            }
            _ => {}
        }
    }

    pub(super) fn record_comparison<'tree, 'arena: 'tree, 'src: 'arena>(
        &mut self,
        operands: impl IntoIterator<Item = &'tree Expr<'arena, 'src>>,
    ) {
        if self.reads_current_route {
            let operands = Node::array(Span::DUMMY, operands.into_iter().map(|operand| self.value(operand)));
            self.record(CallKind::Comparison, "", Span::DUMMY, operands);
        }
    }

    fn call(&self, kind: CallKind, name: &str, span: Span, arguments: Node) -> Call {
        Call { kind, name: name.to_owned(), span, arguments, receiver: String::new(), owner: self.class.clone() }
    }

    pub(super) fn record(&mut self, kind: CallKind, name: &str, span: Span, arguments: Node) {
        self.facts.calls.push(self.call(kind, name, span, arguments));
    }

    /// `arguments` is `None` for a first-class callable, which gets them at run time.
    fn record_method_call(
        &mut self,
        receiver: &Expr<'_, '_>,
        method: &Expr<'_, '_>,
        arguments: Option<&[Arg<'_, '_>]>,
    ) {
        let name = self.text(method.span);
        if !METHODS.contains(&name) {
            return;
        }
        let span = method.span;
        let arguments = match arguments {
            Some(arguments) => self.arguments(span, arguments),
            None => Node::array(span, [Node::unknown(span)]),
        };
        let call = self.call(CallKind::Method, name, span, arguments);
        self.facts.calls.push(Call { receiver: self.receiver(receiver), ..call });
    }

    pub(super) fn receiver(&self, receiver: &Expr<'_, '_>) -> String {
        let compact: String = self.text(receiver.span).split_whitespace().collect();
        let expression = compact.replace("?->", "->");
        self.declared_types.get(&expression).cloned().unwrap_or(expression)
    }

    /// `new TwigFilter(…)` and the like.
    fn record_twig_callable(&mut self, new: &NewExpr<'_, '_>, span: Span) {
        if matches!(new.class.kind, ExprKind::AnonymousClass(_)) {
            return;
        }
        let class = self.class_at(new.class.span);
        if class.starts_with("Twig\\Twig") {
            self.record(CallKind::New, &class, span, self.arguments(span, &new.args));
        }
    }

    /// `'data-…' => …`
    pub(super) fn record_data_attribute(&mut self, element: &ArrayElement<'_, '_>) {
        let after_quote = self.text(element.span).get(1..).unwrap_or_default();
        if after_quote.starts_with("data-") {
            let item = self.item(element);
            let arguments = Node::array(Span::DUMMY, [item.node.clone()]);
            self.record(CallKind::Attribute, item.name().unwrap_or_default(), item.span(), arguments);
        }
    }

    fn record_template_mention(&mut self, string: &Expr<'_, '_>) {
        if self.text(string.span).trim_end_matches(['"', '\'']).ends_with(".twig") {
            self.record(CallKind::Mention, "", string.span, Node::array(Span::DUMMY, [self.value(string)]));
        }
    }
}
