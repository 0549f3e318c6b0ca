//! What a file's facts leave out, since only these refactorings need it: each function's variables, and how each call
//! is written.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::rc::Rc;

use php::FileRef;
use php_ast::visitor::{self, Visitor};
use php_ast::{
    Arg, ArgKind, ArrayElement, Attribute, CatchClause, ClassMember, ClassMemberKind, Comment, EnumMember,
    EnumMemberKind, Expr, ExprKind, FunctionCallExpr, MethodCallExpr, MethodDecl, Param, PropertyHook, Span, Stmt,
    StmtKind, UnaryPrefixOp,
};
use php_rs_parser::bumpalo::Bump;
use source::File;
use syntax::php::{short_name, slice};
use syntax::text::words_in;

use crate::contains;

type Walk = ControlFlow<Infallible>;

/// PHP's own functions that give a list, whose keys name no parameter.
const LIST_MAKERS: [&str; 8] =
    ["array_fill", "array_keys", "array_values", "explode", "func_get_args", "preg_split", "range", "str_split"];

/// With these, PHPUnit and Mockery name the methods of a test double.
const DOUBLING: [&str; 6] =
    ["method", "onlyMethods", "setMethods", "shouldHaveReceived", "shouldNotReceive", "shouldReceive"];
const STUBBING: [&str; 9] = [
    "andReturnArg",
    "andReturnUsing",
    "will",
    "willReturnArgument",
    "willReturnCallback",
    "willReturnMap",
    "withArgs",
    "withConsecutive",
    "withSomeOfArgs",
];

#[derive(Default)]
pub struct Tree {
    /// The first is the file's top level, and each comes before those inside it.
    pub functions: Vec<Function>,
    /// By the end of the name that says what is called.
    pub calls: HashMap<u32, Call>,
    /// Docblocks too.
    pub comments: Vec<Span>,
    /// The variables that a reference or `global` lets other code assign, in any function.
    pub aliased: HashSet<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FunctionKind {
    #[default]
    TopLevel,
    Named,
    Closure,
    Arrow,
}

#[derive(Default)]
pub struct Function {
    pub kind: FunctionKind,
    pub parent: usize,
    pub name: Span,
    /// With its docblock.
    pub span: Span,
    pub docblock: Option<Span>,
    pub has_this: bool,
    pub parameters: Vec<Parameter>,
    pub variables: Vec<Variable>,
    pub compacts: Vec<Compact>,
    /// The places that reach variables without spelling them.
    pub blind_uses: Vec<(Span, BlindUse)>,
    /// `func_get_args` and its like.
    pub argument_reads: Vec<Span>,
    /// In the order of the source.
    pub steps: Vec<(Span, Step)>,
}

pub struct Parameter {
    pub span: Span,
    /// Without its `$`, as is every variable's.
    pub name: Span,
    pub hint: Option<Span>,
    pub default: Option<Span>,
    pub is_promoted: bool,
    pub is_reference: bool,
    pub is_variadic: bool,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub name: Span,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Read,
    Assigned,
    Parameter,
    /// In the `use` of the closure that has it. The function around has it too, as read.
    Captured,
    Global,
    /// The inside of a string in `compact`.
    Compacted,
}

/// `compact('post', 'form')`
pub struct Compact {
    pub span: Span,
    pub function: Span,
    /// With their quotes.
    pub names: Vec<Span>,
}

#[derive(Clone, Copy)]
pub enum BlindUse {
    /// `$$name`, `extract`, `get_defined_vars`, `eval`, or `compact` of what is computed.
    ByName,
    Include,
}

/// What evaluating an expression does, as far as its order can matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    ReadsVariable,
    ReadsProperty,
    /// Its span is the name that says what is called.
    Calls,
    AssignsVariable,
    /// `$this->size = …`
    AssignsOwnProperty,
    Other,
}

#[derive(Clone)]
pub struct Call {
    pub span: Span,
    /// Only white space and comments stand between this and the parenthesis, if there is one.
    pub head_end: u32,
    /// Its place in [`Tree::functions`].
    pub function: usize,
    pub form: CallForm,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallForm {
    Direct,
    /// `call_user_func`, whose first argument is the callable.
    Forwarded,
    /// `call_user_func_array`
    ForwardedArray,
    /// A test double answers by its arguments, as with `willReturnMap`.
    Stubbed,
    /// `method_exists` and its like call nothing.
    Inquiry,
}

#[derive(Clone)]
pub struct Argument {
    pub span: Span,
    pub name: Option<Span>,
    pub is_spread: bool,
    pub keys: Keys,
}

/// The string keys that a value has, if it is an array.
#[derive(Clone)]
pub enum Keys {
    /// Without their quotes.
    Written(Vec<Span>),
    /// It is this variable.
    Of(Span),
    Unknown,
}

impl Tree {
    pub fn of(text: &str) -> Self {
        let arena = Bump::new();
        let options = php_rs_parser::ParseOptions::default().source_map(false);
        let parsed = php_rs_parser::parse_arena_with(&arena, text, &options);
        let comments = parsed.comments.iter().map(|comment| comment.span).collect();
        let top_level = Function { span: Span::new(0, text.len() as u32), ..Function::default() };
        let mut reader = Reader { text, tree: Self { functions: vec![top_level], comments, ..Self::default() }, at: 0 };
        let ControlFlow::Continue(()) = reader.visit_program(&parsed.program);
        for function in &mut reader.tree.functions {
            function.steps.sort_by_key(|(span, _)| span.start);
        }
        reader.tree
    }

    pub fn function_named(&self, name: Span) -> Option<usize> {
        self.functions.iter().position(|function| function.kind == FunctionKind::Named && function.name == name)
    }

    pub fn innermost_around(&self, place: Span) -> usize {
        self.functions.iter().rposition(|function| contains(function.span, place)).unwrap_or(0)
    }

    /// An arrow function has the variables of the function around it.
    pub fn outside_arrows(&self, mut function: usize) -> usize {
        while self.functions[function].kind == FunctionKind::Arrow {
            function = self.functions[function].parent;
        }
        function
    }
}

/// Each file is parsed once for a request.
#[derive(Default)]
pub struct Trees<'a>(RefCell<HashMap<FileRef<'a>, Rc<Tree>>>);

impl<'a> Trees<'a> {
    pub fn of(&self, file: &'a File) -> Rc<Tree> {
        let read = || Rc::new(Tree::of(if file.php().fault.is_none() { file.text() } else { "" }));
        Rc::clone(self.0.borrow_mut().entry(FileRef(file)).or_insert_with(read))
    }
}

struct Reader<'t> {
    text: &'t str,
    tree: Tree,
    /// The function that is being read.
    at: usize,
}

impl Reader<'_> {
    fn function(&mut self) -> &mut Function {
        &mut self.tree.functions[self.at]
    }

    /// The name in `$name`, `&$name`, `${name}` or `'name'`.
    fn bare(&self, span: Span) -> Span {
        let (start, name) = words_in(slice(self.text, span)).next().unwrap_or_default();
        Span::new(span.start + start as u32, span.start + (start + name.len()) as u32)
    }

    fn variable(&mut self, span: Span, role: Role) {
        let name = self.bare(span);
        self.function().variables.push(Variable { name, role });
    }

    fn step(&mut self, span: Span, step: Step) {
        self.function().steps.push((span, step));
    }

    fn alias(&mut self, variable: Span) {
        self.tree.aliased.insert(slice(self.text, self.bare(variable)).to_owned());
    }

    fn docblock(&mut self, comment: Option<&Comment<'_>>) -> Option<Span> {
        let span = comment.map(|comment| comment.span);
        self.tree.comments.extend(span);
        span
    }

    fn inside(&mut self, function: Function, read: impl FnOnce(&mut Self) -> Walk) -> Walk {
        let parent = std::mem::replace(&mut self.at, self.tree.functions.len());
        let span = function.docblock.map_or(function.span, |docblock| docblock.merge(function.span));
        self.tree.functions.push(Function { parent, span, ..function });
        read(self)?;
        self.at = parent;
        Walk::Continue(())
    }

    fn method(&mut self, method: &MethodDecl<'_, '_>, span: Span) -> Function {
        let (docblock, has_this) = (self.docblock(method.doc_comment.as_ref()), !method.modifiers.is_static);
        Function { kind: FunctionKind::Named, name: method.name.span, span, docblock, has_this, ..Function::default() }
    }

    fn assign(&mut self, target: &Expr<'_, '_>) {
        match &target.kind {
            ExprKind::Variable(_) => {
                self.variable(target.span, Role::Assigned);
                self.step(self.bare(target.span), Step::AssignsVariable);
            }
            ExprKind::Array(elements) => elements.iter().for_each(|element| self.assign(element.value())),
            ExprKind::ArrayAccess(access) => self.assign(access.array),
            ExprKind::PropertyAccess(access) if slice(self.text, access.object.span) == "$this" => {
                self.step(target.span, Step::AssignsOwnProperty);
            }
            ExprKind::Omit => {}
            _ => self.step(target.span, Step::Other),
        }
    }

    fn keys(&self, value: &Expr<'_, '_>) -> Keys {
        match &value.kind {
            ExprKind::Variable(_) => Keys::Of(self.bare(value.span)),
            ExprKind::FunctionCall(call) if LIST_MAKERS.contains(&self.called(call).as_str()) => {
                Keys::Written(Vec::new())
            }
            ExprKind::Array(elements) => {
                let is_known = |element: &ArrayElement<'_, '_>| match &element.key {
                    Some(key) => matches!(key.kind, ExprKind::String(_) | ExprKind::Int(_)),
                    None => !element.is_spread(),
                };
                let keys = elements.iter().filter_map(|element| element.key.as_ref());
                let inside = keys.map(|key| Span::new(key.span.start + 1, key.span.end - 1));
                if elements.iter().all(is_known) { Keys::Written(inside.collect()) } else { Keys::Unknown }
            }
            _ => Keys::Unknown,
        }
    }

    fn called(&self, call: &FunctionCallExpr<'_, '_>) -> String {
        let is_named = matches!(call.name.kind, ExprKind::Name(_));
        if is_named { short_name(slice(self.text, call.name.span)).to_ascii_lowercase() } else { String::new() }
    }

    fn written_call(&self, span: Span, head_end: u32, arguments: &[Arg<'_, '_>]) -> Call {
        let argument = |argument: &Arg<'_, '_>| Argument {
            span: argument.span,
            name: argument.name.as_ref().map(php_ast::Name::span),
            is_spread: argument.is_spread(),
            keys: argument.value().map_or(Keys::Unknown, |value| self.keys(value)),
        };
        let arguments = arguments.iter().map(argument).collect();
        Call { span, head_end, function: self.at, form: CallForm::Direct, arguments }
    }

    fn call(&mut self, span: Span, name: Span, head_end: u32, arguments: &[Arg<'_, '_>]) {
        self.step(name, Step::Calls);
        // With a placeholder, it only makes a closure.
        if !arguments.iter().any(Arg::is_placeholder) {
            let call = self.written_call(span, head_end, arguments);
            self.tree.calls.insert(name.end, call);
        }
    }

    fn function_call(&mut self, call: &FunctionCallExpr<'_, '_>, span: Span) {
        let name = call.name.span;
        self.call(span, name, name.end, &call.args);
        match self.called(call).as_str() {
            "compact" => self.compact(call, span),
            "extract" | "get_defined_vars" => self.function().blind_uses.push((name, BlindUse::ByName)),
            "func_get_arg" | "func_get_args" | "func_num_args" => self.function().argument_reads.push(name),
            "call_user_func" | "forward_static_call" => self.indirect_call(call, span, CallForm::Forwarded),
            "call_user_func_array" | "forward_static_call_array" => {
                self.indirect_call(call, span, CallForm::ForwardedArray);
            }
            "function_exists" | "is_callable" | "method_exists" => self.indirect_call(call, span, CallForm::Inquiry),
            _ => self.call_of(call.name, call, span, CallForm::Direct),
        }
    }

    /// Records a call under the name in its callable, such as `[$this, 'ring']`.
    fn indirect_call(&mut self, call: &FunctionCallExpr<'_, '_>, span: Span, form: CallForm) {
        let callable = if form == CallForm::Inquiry { call.args.last() } else { call.args.first() };
        let Some(Arg { name: None, kind: ArgKind::Value(callable), .. }) = callable else { return };
        self.call_of(callable, call, span, form);
    }

    fn call_of(&mut self, callable: &Expr<'_, '_>, call: &FunctionCallExpr<'_, '_>, span: Span, form: CallForm) {
        let name = match &callable.kind {
            ExprKind::Parenthesized(inner) => return self.call_of(inner, call, span, form),
            ExprKind::Array(pair) if pair.len() == 2 => pair[1].value(),
            _ => callable,
        };
        if matches!(name.kind, ExprKind::String(_)) && !call.args.iter().any(Arg::is_placeholder) {
            let call = Call { form, ..self.written_call(span, call.name.span.end, &call.args) };
            self.tree.calls.insert(name.span.end - 1, call);
        }
    }

    /// An expectation that is assigned or returned can get its arguments anywhere.
    fn kept_expectation(&mut self, value: &Expr<'_, '_>) {
        let ExprKind::MethodCall(link) = &value.kind else { return };
        match slice(self.text, link.method.span) {
            "getMock" | "onlyMethods" | "setMethods" | "with" => {}
            name if DOUBLING.contains(&name) => self.double(link, value.span, CallForm::Stubbed),
            _ => self.kept_expectation(link.object),
        }
    }

    /// In `method('ring')->with(2)`, the arguments of `with` stand for those of a call. A chain is read from its end.
    fn expectation(&mut self, link: &MethodCallExpr<'_, '_>, span: Span) {
        let form = match slice(self.text, link.method.span) {
            "with" => CallForm::Direct,
            name if STUBBING.contains(&name) => CallForm::Stubbed,
            name if DOUBLING.contains(&name) => CallForm::Inquiry,
            _ => return,
        };
        self.double(link, span, form);
    }

    /// Records a link of a chain as a call of the methods that the chain doubles.
    fn double(&mut self, link: &MethodCallExpr<'_, '_>, span: Span, form: CallForm) {
        let mut naming = link;
        while !DOUBLING.contains(&slice(self.text, naming.method.span)) {
            let ExprKind::MethodCall(earlier) = &naming.object.kind else { return };
            naming = earlier;
        }
        let names: Vec<&Expr<'_, '_>> = match naming.args.first().and_then(Arg::value) {
            Some(Expr { kind: ExprKind::Array(elements), .. }) => elements.iter().map(ArrayElement::value).collect(),
            name => Vec::from_iter(name),
        };
        for name in names.into_iter().filter(|name| matches!(name.kind, ExprKind::String(_))) {
            let call = Call { form, ..self.written_call(span, link.method.span.end, &link.args) };
            let recorded = self.tree.calls.entry(name.span.end - 1).or_insert(call);
            if form == CallForm::Stubbed {
                recorded.form = form;
            }
        }
    }

    fn compact(&mut self, call: &FunctionCallExpr<'_, '_>, span: Span) {
        let is_plain = |argument: &Arg<'_, '_>| {
            let is_string = matches!(argument.kind, ArgKind::Value(Expr { kind: ExprKind::String(_), .. }));
            is_string && self.bare(argument.span) == Span::new(argument.span.start + 1, argument.span.end - 1)
        };
        if !call.args.iter().all(is_plain) {
            return self.function().blind_uses.push((call.name.span, BlindUse::ByName));
        }
        let names: Vec<Span> = call.args.iter().map(|argument| argument.span).collect();
        names.iter().for_each(|name| self.variable(*name, Role::Compacted));
        self.function().compacts.push(Compact { span, function: call.name.span, names });
    }

    /// The arguments of an anonymous class follow the word `class`.
    fn end_of_class_name(&self, class: &Expr<'_, '_>) -> u32 {
        let ExprKind::AnonymousClass(declaration) = &class.kind else { return class.span.end };
        let start = declaration.attributes.last().map_or(class.span.start, |attribute| attribute.span.end);
        let keyword = words_in(&self.text[start as usize..]).find(|(_, word)| word.eq_ignore_ascii_case("class"));
        keyword.map_or(class.span.end, |(offset, word)| start + (offset + word.len()) as u32)
    }

    fn note(&mut self, expression: &Expr<'_, '_>) {
        let span = expression.span;
        match &expression.kind {
            ExprKind::Variable(_) => {
                self.variable(span, Role::Read);
                self.step(self.bare(span), Step::ReadsVariable);
            }
            ExprKind::Assign(assignment) => {
                self.assign(assignment.target);
                self.kept_expectation(assignment.value);
                if assignment.by_ref {
                    self.alias(assignment.target.span);
                    self.alias(assignment.value.span);
                }
            }
            ExprKind::UnaryPostfix(unary) => self.assign(unary.operand),
            ExprKind::UnaryPrefix(unary)
                if matches!(unary.op, UnaryPrefixOp::PreIncrement | UnaryPrefixOp::PreDecrement) =>
            {
                self.assign(unary.operand);
            }
            ExprKind::PropertyAccess(_)
            | ExprKind::NullsafePropertyAccess(_)
            | ExprKind::StaticPropertyAccess(_)
            | ExprKind::StaticPropertyAccessDynamic { .. } => self.step(span, Step::ReadsProperty),
            ExprKind::FunctionCall(call) => self.function_call(call, span),
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => {
                self.call(span, call.method.span, call.method.span.end, &call.args);
                self.expectation(call, span);
            }
            ExprKind::StaticMethodCall(call) => self.call(span, call.method.span, call.method.span.end, &call.args),
            ExprKind::New(new) => self.call(span, new.class.span, self.end_of_class_name(new.class), &new.args),
            ExprKind::VariableVariable(_) | ExprKind::Eval(_) => {
                self.function().blind_uses.push((span, BlindUse::ByName));
                self.step(span, Step::Other);
            }
            ExprKind::Include(..) => {
                self.function().blind_uses.push((span, BlindUse::Include));
                self.step(span, Step::Other);
            }
            ExprKind::StaticMethodCallDynamic(_)
            | ExprKind::Exit(_)
            | ExprKind::Print(_)
            | ExprKind::ShellExec(_)
            | ExprKind::Throw(_)
            | ExprKind::Yield(_) => self.step(span, Step::Other),
            ExprKind::Binary(binary) if binary.op == php_ast::BinaryOp::Pipe => self.step(span, Step::Other),
            _ => {}
        }
    }
}

impl<'a> Visitor<'a, 'a> for Reader<'_> {
    type Break = Infallible;

    fn visit_stmt(&mut self, statement: &Stmt<'a, 'a>) -> Walk {
        let span = statement.span;
        self.docblock(statement.doc_comment);
        match &statement.kind {
            StmtKind::Function(function) => {
                let (name, docblock) = (function.name.span, self.docblock(function.doc_comment.as_ref()));
                let function = Function { kind: FunctionKind::Named, name, span, docblock, ..Function::default() };
                return self.inside(function, |reader| visitor::walk_stmt(reader, statement));
            }
            StmtKind::Foreach(each) => each.key.iter().chain([&each.value]).for_each(|target| self.assign(target)),
            StmtKind::Return(Some(value)) => self.kept_expectation(value),
            StmtKind::Global(variables) => {
                for variable in variables.iter() {
                    self.variable(variable.span, Role::Global);
                    self.alias(variable.span);
                }
                self.step(span, Step::Other);
            }
            StmtKind::StaticVar(variables) => {
                variables.iter().for_each(|variable| self.variable(variable.name.span, Role::Assigned));
                self.step(span, Step::Other);
            }
            StmtKind::Echo(_) | StmtKind::InlineHtml(_) | StmtKind::Throw(_) | StmtKind::Unset(_) => {
                self.step(span, Step::Other);
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement)
    }

    fn visit_expr(&mut self, expression: &Expr<'a, 'a>) -> Walk {
        let (kind, is_static, captured) = match &expression.kind {
            ExprKind::Closure(closure) => (FunctionKind::Closure, closure.is_static, &closure.use_vars[..]),
            ExprKind::ArrowFunction(arrow) => (FunctionKind::Arrow, arrow.is_static, &[][..]),
            _ => {
                self.note(expression);
                return visitor::walk_expr(self, expression);
            }
        };
        for variable in captured {
            self.variable(variable.name.span, if variable.by_ref { Role::Assigned } else { Role::Read });
            self.step(self.bare(variable.name.span), Step::ReadsVariable);
            if variable.by_ref {
                self.alias(variable.name.span);
            }
        }
        let has_this = self.function().has_this && !is_static;
        self.inside(Function { kind, span: expression.span, has_this, ..Function::default() }, |reader| {
            captured.iter().for_each(|variable| reader.variable(variable.name.span, Role::Captured));
            visitor::walk_expr(reader, expression)
        })
    }

    fn visit_class_member(&mut self, member: &ClassMember<'a, 'a>) -> Walk {
        let ClassMemberKind::Method(method) = &member.kind else { return visitor::walk_class_member(self, member) };
        let function = self.method(method, member.span);
        self.inside(function, |reader| visitor::walk_class_member(reader, member))
    }

    fn visit_enum_member(&mut self, member: &EnumMember<'a, 'a>) -> Walk {
        let EnumMemberKind::Method(method) = &member.kind else { return visitor::walk_enum_member(self, member) };
        let function = self.method(method, member.span);
        self.inside(function, |reader| visitor::walk_enum_member(reader, member))
    }

    fn visit_property_hook(&mut self, hook: &PropertyHook<'a, 'a>) -> Walk {
        let function = Function { kind: FunctionKind::Named, span: hook.span, has_this: true, ..Function::default() };
        self.inside(function, |reader| visitor::walk_property_hook(reader, hook))
    }

    fn visit_param(&mut self, parameter: &Param<'a, 'a>) -> Walk {
        self.docblock(parameter.doc_comment.as_ref());
        self.variable(parameter.name.span, Role::Parameter);
        if parameter.by_ref {
            self.alias(parameter.name.span);
        }
        let read = Parameter {
            span: parameter.span,
            name: self.bare(parameter.name.span),
            hint: parameter.type_hint.as_ref().map(|hint| hint.span),
            default: parameter.default.as_ref().map(|default| default.span),
            is_promoted: !parameter.modifiers.is_empty(),
            is_reference: parameter.by_ref,
            is_variadic: parameter.variadic,
        };
        self.function().parameters.push(read);
        visitor::walk_param(self, parameter)
    }

    fn visit_attribute(&mut self, attribute: &Attribute<'a, 'a>) -> Walk {
        // No variable is in reach of an attribute.
        let name = attribute.name.span();
        let call = Call { function: 0, ..self.written_call(attribute.span, name.end, &attribute.args) };
        self.tree.calls.insert(name.end, call);
        visitor::walk_attribute(self, attribute)
    }

    fn visit_catch_clause(&mut self, catch: &CatchClause<'a, 'a>) -> Walk {
        if let Some(variable) = &catch.var {
            self.variable(variable.span, Role::Assigned);
        }
        visitor::walk_catch_clause(self, catch)
    }
}
