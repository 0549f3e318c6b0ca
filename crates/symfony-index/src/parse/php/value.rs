//! A PHP expression as a value, as far as its text alone tells.

use php_ast::{
    Arg, ArgKind, ArrayElement, ArrayElementKind, BinaryOp, CallableCreateKind, Expr, ExprKind, FunctionCallExpr,
    MagicConstKind, MethodCallExpr, StaticAccessExpr, StaticMethodCallExpr,
};

use super::Reader;
use crate::paths::folder_of;
use crate::value::{Item, Node, Value};

/// After `service(…)`, each of these lets the service be absent.
const OPTIONAL_REFERENCES: [&str; 3] = ["nullOnInvalid", "ignoreOnInvalid", "ignoreOnUninitialized"];

impl Reader<'_> {
    pub fn arguments(&self, line: u32, arguments: &[Arg<'_, '_>]) -> Node {
        Node::array(line, arguments.iter().map(|argument| self.argument(argument)))
    }

    fn argument(&self, argument: &Arg<'_, '_>) -> Item {
        let key = argument.name.as_ref().map(|name| Node::string(self.line(name.span()), name.join_parts()));
        match &argument.kind {
            ArgKind::Value(value) => Item { key, node: self.value(value) },
            _ => Item { key, node: Node::unknown(self.line(argument.span)) },
        }
    }

    pub fn item(&self, element: &ArrayElement<'_, '_>) -> Item {
        let key = element.key.as_ref().map(|key| self.value(key));
        match &element.kind {
            ArrayElementKind::Value(value) => Item { key, node: self.value(value) },
            _ => Item { key, node: Node::unknown(self.line(element.span)) },
        }
    }

    pub fn value(&self, expression: &Expr<'_, '_>) -> Node {
        let line = self.line(expression.span);
        let text = self.text(expression.span);
        let value = match &expression.kind {
            ExprKind::Null => Value::Null,
            ExprKind::Bool(value) => Value::Bool(*value),
            ExprKind::Int(_) | ExprKind::Float(_) => Value::Text(text.to_owned()),
            ExprKind::UnaryPrefix(signed) if matches!(signed.operand.kind, ExprKind::Int(_)) => {
                Value::Text(text.replace(' ', ""))
            }
            ExprKind::String(string) => string.to_str().map_or(Value::Unknown, |text| Value::Text(text.to_owned())),
            ExprKind::Parenthesized(inner) => return self.value(inner),
            ExprKind::Array(elements) => Value::Array(elements.iter().map(|element| self.item(element)).collect()),
            ExprKind::MagicConst(MagicConstKind::Dir) => Value::Text(format!("/{}", folder_of(self.path))),
            ExprKind::MagicConst(MagicConstKind::Class) => Value::Text(self.class.clone()),
            ExprKind::Variable(_) if text == "$this" => Value::Text(self.class.clone()),
            ExprKind::ClassConstAccess(access) => self.class_constant(access),
            ExprKind::Binary(binary) if binary.op == BinaryOp::Concat => {
                Value::Concat(vec![self.value(binary.left), self.value(binary.right)])
            }
            ExprKind::NullCoalesce(either) => Value::Either(vec![self.value(either.left), self.value(either.right)]),
            ExprKind::Ternary(ternary) => {
                let if_true = ternary.then_expr.unwrap_or(ternary.condition);
                Value::Either(vec![self.value(if_true), self.value(ternary.else_expr)])
            }
            ExprKind::Match(matched) => Value::Either(matched.arms.iter().map(|arm| self.value(&arm.body)).collect()),
            ExprKind::CallableCreate(callable) => self.callable(&callable.kind),
            ExprKind::FunctionCall(call) => self.helper(call, line),
            ExprKind::MethodCall(call) => self.optional_reference(call, line),
            ExprKind::StaticMethodCall(call) if self.wraps_configuration(call) => {
                return self.first_argument(&call.args, line);
            }
            _ => Value::Unknown,
        };
        Node { line, value }
    }

    fn first_argument(&self, arguments: &[Arg<'_, '_>], line: u32) -> Node {
        self.arguments(line, arguments).at(0).clone()
    }

    fn class_constant(&self, access: &StaticAccessExpr<'_, '_>) -> Value {
        if !is_name(access.class) {
            return Value::Unknown;
        }
        let class = self.class_at(access.class.span);
        match self.text(access.member.span) {
            "class" => Value::Text(class),
            name => Value::Constant(class, name.to_owned()),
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
        Value::Text(format!("{class}::{}", self.text(method.span)))
    }

    /// The helpers of configuration in PHP, as YAML would spell them.
    fn helper(&self, call: &FunctionCallExpr<'_, '_>, line: u32) -> Value {
        let (before, after) = match self.text(call.name.span).trim_start_matches('\\') {
            "service" | "service_closure" => ("@", ""),
            "param" => ("%", "%"),
            "env" => ("%env(", ")%"),
            "dirname" if call.args.len() == 1 => ("", "/.."),
            _ => return Value::Unknown,
        };
        Value::Concat(vec![
            Node::string(line, before),
            self.first_argument(&call.args, line),
            Node::string(line, after),
        ])
    }

    fn optional_reference(&self, call: &MethodCallExpr<'_, '_>, line: u32) -> Value {
        if !OPTIONAL_REFERENCES.contains(&self.text(call.method.span)) {
            return Value::Unknown;
        }
        let Value::Concat(mut parts) = self.value(call.object).value else { return Value::Unknown };
        // The `@` of `service(…)`.
        parts[0] = Node::string(line, "@?");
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
