//! A PHP expression as a value, as far as its text alone tells.

use crate::value::Escapes;
use crate::value::Text;
use crate::value::php_string;

use php_ast::{
    Arg, ArgKind, ArrayElement, ArrayElementKind, BinaryOp, CallableCreateKind, Expr, ExprKind, FunctionCallExpr,
    MagicConstKind, MethodCallExpr, Span, StaticAccessExpr, StaticMethodCallExpr, StringPart,
};

use super::Reader;
use crate::paths::folder_of;
use crate::value::{Derivation, Item, Node, Value};

/// After `service(…)`, each of these lets the service be absent.
const OPTIONAL_REFERENCES: [&str; 3] = ["nullOnInvalid", "ignoreOnInvalid", "ignoreOnUninitialized"];

/// No project is nested this far.
const MAX_DIRNAME_LEVELS: i64 = 64;

impl Reader<'_> {
    pub fn arguments(&self, span: Span, arguments: &[Arg<'_, '_>]) -> Node {
        Node::array(span, arguments.iter().map(|argument| self.argument(argument)))
    }

    fn argument(&self, argument: &Arg<'_, '_>) -> Item {
        let key = argument.name.as_ref().map(|name| Node::string(name.span(), name.join_parts().as_ref()));
        match &argument.kind {
            ArgKind::Value(value) => Item { key, node: self.value(value) },
            _ => Item { key, node: Node::unknown(argument.span) },
        }
    }

    pub fn item(&self, element: &ArrayElement<'_, '_>) -> Item {
        let key = element.key.as_ref().map(|key| self.value(key));
        match &element.kind {
            ArrayElementKind::Value(value) => Item { key, node: self.value(value) },
            _ => Item { key, node: Node::unknown(element.span) },
        }
    }

    pub fn value(&self, expression: &Expr<'_, '_>) -> Node {
        self.typed(self.untyped_value(expression), expression.span)
    }

    fn typed(&self, node: Node, span: Span) -> Node {
        let type_id = self.types_by_span.get(&(span.start, span.end)).copied();
        let type_id = type_id.or(node.typed.as_ref().map(|inner| inner.type_id)).unwrap_or_default();
        Node { typed: Some(crate::value::Typed { file: self.source.path.clone(), type_id }), ..node }
    }

    fn untyped_value(&self, expression: &Expr<'_, '_>) -> Node {
        let span = expression.span;
        let text = self.text(expression.span);
        let value = match &expression.kind {
            ExprKind::Null | ExprKind::Throw(_) => Value::Null,
            ExprKind::Bool(value) => Value::Bool(*value),
            ExprKind::Int(_) | ExprKind::Float(_) => Value::Text(text.into()),
            ExprKind::UnaryPrefix(signed) if matches!(signed.operand.kind, ExprKind::Int(_)) => {
                Value::Text(text.replace(' ', "").into())
            }
            ExprKind::String(string) => {
                let literal = string.to_str().map(|text| php_string(&self.source, span, text));
                return literal.unwrap_or(Node::unknown(span));
            }
            // Its indentation is no part of it, so it is known only as far as a query needs.
            ExprKind::Heredoc { .. } | ExprKind::Nowdoc { .. } => {
                Value::Concat(vec![Node::unknown(span), self.word(span)])
            }
            ExprKind::Parenthesized(inner) => return self.value(inner),
            ExprKind::Array(elements) => Value::Array(elements.iter().map(|element| self.item(element)).collect()),
            ExprKind::MagicConst(MagicConstKind::Dir) => Value::Text(format!("/{}", folder_of(self.path)).into()),
            ExprKind::MagicConst(MagicConstKind::Namespace) => Value::Text(self.namespace.as_str().into()),
            ExprKind::MagicConst(MagicConstKind::Class) => Value::Text(self.class.as_str().into()),
            ExprKind::Variable(_) if text == "$this" => Value::Text(self.class.as_str().into()),
            ExprKind::Variable(_) => return self.scope.get(text, span).unwrap_or(Node::unknown(span)),
            ExprKind::Clone(inner) => Derivation::Variable { name: String::new(), value: self.value(inner) }.into(),
            ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => {
                let name = self.text(access.property.span).to_owned();
                Derivation::Property { receiver: self.value(access.object), name }.into()
            }
            ExprKind::ArrayAccess(access) => {
                let key = access.index.map(|key| self.value(key)).unwrap_or_default();
                Derivation::Index { receiver: self.value(access.array), key }.into()
            }
            ExprKind::InterpolatedString(parts) => Value::Concat(self.string_parts(parts, span)),
            // A route's `alias` can be this instead of a text.
            ExprKind::New(new) if self.class_at(new.class.span).ends_with("\\DeprecatedAlias") => {
                return self.arguments(span, &new.args).argument(0, "aliasName").clone();
            }
            ExprKind::New(new) if is_name(new.class) => {
                Derivation::New { class: self.class_at(new.class.span), arguments: self.arguments(span, &new.args) }
                    .into()
            }
            ExprKind::ClassConstAccess(access) => self.class_constant(access),
            ExprKind::Binary(binary) if binary.op == BinaryOp::Concat => {
                Value::Concat(vec![self.value(binary.left), self.value(binary.right)])
            }
            ExprKind::Binary(binary) if binary.op == BinaryOp::Add => {
                Derivation::Merged(vec![self.value(binary.right), self.value(binary.left)]).into()
            }
            ExprKind::Binary(binary) if binary.op != BinaryOp::Pipe => Derivation::Scalar.into(),
            ExprKind::NullCoalesce(either) => Value::Either(vec![self.value(either.left), self.value(either.right)]),
            ExprKind::Ternary(ternary) => {
                let if_true = ternary.then_expr.unwrap_or(ternary.condition);
                Value::Either(vec![self.value(if_true), self.value(ternary.else_expr)])
            }
            ExprKind::Match(matched) => Value::Either(matched.arms.iter().map(|arm| self.value(&arm.body)).collect()),
            ExprKind::CallableCreate(callable) => self.callable(&callable.kind),
            ExprKind::FunctionCall(call) => self.helper(call, span),
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => self.method_call(call, expression.span),
            ExprKind::StaticMethodCall(call) if self.wraps_configuration(call) => {
                let configuration = self.first_argument(&call.args, span);
                return if self.text(call.class.span) == "App" {
                    with_app_defaults(configuration)
                } else {
                    configuration
                };
            }
            ExprKind::StaticMethodCall(call) if is_name(call.class) => {
                let receiver = self.typed(Node::string(span, self.class_at(call.class.span)), call.class.span);
                let name = self.word(call.method.span);
                Derivation::Method { receiver, name, arguments: self.arguments(span, &call.args) }.into()
            }
            _ => Value::Unknown,
        };
        Node::new(span, value)
    }

    fn word(&self, span: Span) -> Node {
        self.source.word(span)
    }

    fn method_call(&self, call: &MethodCallExpr<'_, '_>, span: Span) -> Value {
        if let Some(known) = self.method_calls.borrow().get(&(span.start, span.end)) {
            return known.clone();
        }
        let receiver = self.value(call.object);
        let value = if matches!(receiver.value, Value::Concat(_)) {
            self.modified_helper(call, receiver)
        } else {
            let name = self.word(call.method.span);
            Derivation::Method { receiver, arguments: self.arguments(name.span, &call.args), name }.into()
        };
        self.method_calls.borrow_mut().insert((span.start, span.end), value.clone());
        value
    }

    fn function_call(&self, name: &str, arguments: Node) -> Value {
        let span = arguments.span;
        match name {
            // A key is also its variable's name, and so cannot be rewritten there.
            "compact" => {
                let variable = |name: &str| self.scope.get(&format!("${name}"), span).unwrap_or(Node::unknown(span));
                let item = |name: &Node| Item {
                    key: Some(Node::string(name.span, name.text().unwrap_or_default())),
                    node: variable(name.text().unwrap_or_default()),
                };
                Derivation::Merged(vec![Node::array(span, arguments.leaves().into_iter().map(item))]).into()
            }
            "array_merge" | "array_replace" => {
                Derivation::Merged(arguments.list().into_iter().cloned().collect()).into()
            }
            _ => Derivation::Function { name: name.to_owned(), arguments }.into(),
        }
    }

    fn first_argument(&self, arguments: &[Arg<'_, '_>], span: Span) -> Node {
        self.arguments(span, arguments).at(0).clone()
    }

    /// The parser gives a span only to the expressions, so each text begins where the one before it ends.
    fn string_parts(&self, parts: &[StringPart<'_, '_>], string: Span) -> Vec<Node> {
        let mut rest = Span::new(string.start + 1, string.end);
        let mut nodes = Vec::new();
        for part in parts {
            nodes.push(match part {
                StringPart::Literal(literal) => match literal.to_str() {
                    Some(text) => self.source.literal(rest, text, Escapes::Backslash),
                    None => Node::unknown(string),
                },
                StringPart::Expr(expression) => {
                    let has_braces = self.text(Span::new(rest.start, expression.span.start)).ends_with('{');
                    rest.start = expression.span.end + u32::from(has_braces);
                    self.value(expression)
                }
                _ => Node::unknown(string),
            });
        }
        nodes
    }

    fn class_constant(&self, access: &StaticAccessExpr<'_, '_>) -> Value {
        if !is_name(access.class) {
            return Value::Unknown;
        }
        let class = self.class_at(access.class.span);
        match self.text(access.member.span) {
            "class" => Value::Text(class.into()),
            _ => Value::Constant(class, self.source.verbatim(access.member.span)),
        }
    }

    /// A first-class callable, as `Class::method`.
    fn callable(&self, callable: &CallableCreateKind<'_, '_>) -> Value {
        let (class, method) = match callable {
            CallableCreateKind::Method { object, method } if self.text(object.span) == "$this" => {
                (self.class.clone(), method)
            }
            CallableCreateKind::StaticMethod { class, method } if is_name(class) => (self.class_at(class.span), method),
            _ => return Value::Unknown,
        };
        Value::Text(Text::joined([&format!("{class}::").into(), &self.source.verbatim(method.span)]))
    }

    /// The helpers of configuration in PHP, as YAML would spell them.
    fn helper(&self, call: &FunctionCallExpr<'_, '_>, span: Span) -> Value {
        let upwards;
        let (before, after) = match self.text(call.name.span).trim_start_matches('\\') {
            "service" | "service_closure" => ("@", ""),
            "param" => ("%", "%"),
            "env" => ("%env(", ")%"),
            "dirname" => {
                let levels = if call.args.len() == 1 {
                    1
                } else {
                    self.arguments(span, &call.args).argument(1, "levels").number()
                };
                if !(1..=MAX_DIRNAME_LEVELS).contains(&levels) {
                    return Value::Unknown;
                }
                upwards = "/..".repeat(levels as usize);
                ("", upwards.as_str())
            }
            name => return self.function_call(name, self.arguments(span, &call.args)),
        };
        Value::Concat(vec![
            Node::string(span, before),
            self.first_argument(&call.args, span),
            Node::string(span, after),
        ])
    }

    /// `service(…)->nullOnInvalid()` and `env(…)->int()`.
    fn modified_helper(&self, call: &MethodCallExpr<'_, '_>, helper: Node) -> Value {
        let (method, span) = (self.text(call.method.span), helper.span);
        let Value::Concat(mut parts) = helper.value else { return Value::Unknown };
        match parts.first().and_then(Node::text) {
            Some("@") if OPTIONAL_REFERENCES.contains(&method) => parts[0] = Node::string(span, "@?"),
            // Each processor goes in front of those before it: `%env(default:fallback:int:NAME)%`.
            Some("%env(") => {
                let arguments = self.arguments(span, &call.args);
                let words = [Node::string(span, method)].into_iter().chain(arguments.list().into_iter().cloned());
                parts.splice(1..1, words.flat_map(|word| [word, Node::string(span, ":")]));
            }
            _ => return Value::Unknown,
        }
        Value::Concat(parts)
    }

    /// `App::config([…])` and `Routes::config([…])` give back their array.
    fn wraps_configuration(&self, call: &StaticMethodCallExpr<'_, '_>) -> bool {
        self.text(call.method.span) == "config" && ["App", "Routes"].contains(&self.text(call.class.span))
    }
}

/// As opposed to an expression that gives a class at run time.
fn is_name(class: &Expr<'_, '_>) -> bool {
    matches!(class.kind, ExprKind::Name(_) | ExprKind::Identifier(_))
}

/// `App::config` autowires and autoconfigures every block of services whose `_defaults` do not say otherwise.
fn with_app_defaults(mut configuration: Node) -> Node {
    let Value::Array(items) = &mut configuration.value else { return configuration };
    for item in items {
        if item.name().is_some_and(|key| key.starts_with("when@")) {
            item.node = with_app_defaults(std::mem::take(&mut item.node));
        } else if item.name() == Some("services") && item.node.is_array() {
            let span = item.node.span;
            let implied = ["autowire", "autoconfigure"].map(|key| Item::keyed(key, Node::boolean(span, true)));
            let defaults = Node::array(span, [&implied, item.node.get("_defaults").items()].concat());
            // Of two equal keys, the later counts.
            item.node.push(Item::keyed("_defaults", defaults));
        }
    }
    configuration
}
