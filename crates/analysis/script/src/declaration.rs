//! How far a declaration reaches, and what depends on it without naming it.

use oxc_ast::AstKind;
use oxc_ast::ast::{Class, Decorator, Statement, TSAccessibility, VariableDeclaration};
use oxc_semantic::AstNode;
use oxc_span::{GetSpan, Span};

use crate::parse::{Script, SyntaxError, key_of, read};

/// The language or the browser calls these by itself.
const CALLED_IMPLICITLY: [&str; 11] = [
    "adoptedCallback",
    "attributeChangedCallback",
    "connectedCallback",
    "constructor",
    "disconnectedCallback",
    "handleEvent",
    "observedAttributes",
    "then",
    "toJSON",
    "toString",
    "valueOf",
];

#[derive(Debug, Default, PartialEq)]
pub struct Declaration {
    /// The whole statement or member, with its JSDoc.
    pub span: Span,
    /// In `const a = 1, b = 2;`, what takes this one away.
    pub shared_item: Option<Span>,
    /// Whether commas part it from its neighbours.
    pub is_in_list: bool,
    /// Whether a semicolon must take its place, lest its neighbours run together.
    pub parts_neighbours: bool,
    pub is_member: bool,
    /// As in `exports.name = …`.
    pub is_assigned: bool,
    pub fills_file: bool,
    pub is_default_export: bool,
    pub holder: Option<Holder>,
    pub is_called_implicitly: bool,
    /// The package of a base class that may use it.
    pub base_package: Option<String>,
    /// Why else deleting it could change what the program does, though nothing names it.
    pub obstacles: Vec<&'static str>,
}

/// The enum, or the variable with the object, that a declaration is a member of.
#[derive(Debug, PartialEq)]
pub struct Holder {
    pub name: String,
    pub is_exported: bool,
}

/// The declaration whose name is at `offset`, or which begins there. A callback, for one, is no declaration.
pub fn declaration(path: &str, text: &str, offset: u32) -> Result<Option<Declaration>, SyntaxError> {
    read(path, text, |script| Declared::at(script, offset).map(|declared| declared.describe()))
}

/// A declaration in its tree.
pub(crate) struct Declared<'s, 'a> {
    script: &'s Script<'s, 'a>,
    pub node: &'s AstNode<'a>,
    /// The node with its `export`, and a variable with its `const`.
    pub whole: &'s AstNode<'a>,
    pub name: Option<Span>,
}

impl<'s, 'a> Declared<'s, 'a> {
    pub fn of(script: &'s Script<'s, 'a>, node: &'s AstNode<'a>) -> Option<Self> {
        let parent = script.parent(node);
        let mut whole = node;
        let name = match node.kind() {
            AstKind::Function(function) if function.is_declaration() => function.id.as_ref().map(GetSpan::span),
            AstKind::Class(class) if class.is_declaration() => class.id.as_ref().map(GetSpan::span),
            AstKind::TSEnumDeclaration(declared) => Some(declared.id.span),
            AstKind::TSInterfaceDeclaration(declared) => Some(declared.id.span),
            AstKind::TSTypeAliasDeclaration(declared) => Some(declared.id.span),
            AstKind::TSImportEqualsDeclaration(declared) => Some(declared.id.span),
            AstKind::TSExternalModuleDeclaration(declared) => Some(declared.id.span),
            AstKind::TSGlobalDeclaration(declared) => Some(declared.global_span),
            AstKind::TSNamespaceDeclaration(declared) => {
                // `namespace a.b {}` is one statement.
                let is_namespace = |outer: &&AstNode<'a>| matches!(outer.kind(), AstKind::TSNamespaceDeclaration(_));
                whole = script.nodes.ancestors(node.id()).take_while(is_namespace).last().unwrap_or(node);
                Some(declared.id.span)
            }
            AstKind::VariableDeclarator(variable) if !is_head_of_loop(script, parent) => {
                whole = parent;
                Some(variable.id.span())
            }
            AstKind::AssignmentExpression(assignment) if matches!(parent.kind(), AstKind::ExpressionStatement(_)) => {
                whole = parent;
                Some(assignment.left.span())
            }
            AstKind::FormalParameter(parameter) => Some(parameter.pattern.span()),
            AstKind::BindingProperty(property) => Some(property.value.get_binding_identifier()?.span),
            AstKind::BindingRestElement(rest) => Some(rest.argument.span()),
            AstKind::AssignmentPattern(element) if is_array_pattern(parent) => Some(element.left.span()),
            AstKind::BindingIdentifier(element) if is_array_pattern(parent) => Some(element.span),
            AstKind::ExportDefaultDeclaration(export) if export.declaration.is_expression() => None,
            AstKind::ExpressionStatement(statement) if !statement.expression.is_assignment() => None,
            AstKind::TSExportAssignment(_) => None,
            member => match parent.kind() {
                AstKind::ClassBody(_)
                | AstKind::ObjectExpression(_)
                | AstKind::TSEnumBody(_)
                | AstKind::TSInterfaceBody(_)
                | AstKind::TSTypeLiteral(_) => key_of(member),
                _ => return None,
            },
        };
        if let AstKind::ExportDeclaration(_) | AstKind::ExportDefaultDeclaration(_) | AstKind::FormalParameterRest(_) =
            script.parent(whole).kind()
        {
            whole = script.parent(whole);
        }
        Some(Self { script, node, whole, name })
    }

    pub fn at(script: &'s Script<'s, 'a>, offset: u32) -> Option<Self> {
        let all = script.nodes.iter().filter(|node| offset < node.span().end).filter_map(|node| Self::of(script, node));
        // The innermost comes last.
        all.filter(|declared| declared.is_at(offset)).last()
    }

    fn is_at(&self, offset: u32) -> bool {
        let is_at_name = self.name.is_some_and(|name| (name.start..name.end).contains(&offset));
        // The language server gives the start of what has no name, and the bracket of a computed name.
        let is_function = matches!(
            self.node.kind(),
            AstKind::Function(_) | AstKind::MethodDefinition(_) | AstKind::TSMethodSignature(_)
        );
        let is_at_start = (is_function || self.name.is_none()) && offset == self.code().start;
        is_at_name || is_at_start || (self.is_computed() && self.name.is_some_and(|name| name.start == offset + 1))
    }

    fn is_computed(&self) -> bool {
        let before_key = key_of(self.node.kind()).map(|key| Span::new(self.node.span().start, key.start));
        before_key.is_some_and(|before| self.script.source(before).trim_end().ends_with('['))
    }

    pub fn decorators(&self) -> &'a [Decorator<'a>] {
        match self.node.kind() {
            AstKind::Class(class) => &class.decorators,
            AstKind::MethodDefinition(member) => &member.decorators,
            AstKind::PropertyDefinition(member) => &member.decorators,
            AstKind::AccessorProperty(member) => &member.decorators,
            AstKind::FormalParameter(parameter) => &parameter.decorators,
            _ => &[],
        }
    }

    /// The whole with its decorators, and without its JSDoc.
    pub fn code(&self) -> Span {
        self.decorators().iter().fold(self.whole.span(), |span, decorator| span.merge(decorator.span))
    }

    pub fn start(&self) -> u32 {
        let code_start = self.code().start;
        let comments = &self.script.nodes.program().comments;
        let mut next = code_start;
        for comment in comments[..comments.partition_point(|comment| comment.span.end <= code_start)].iter().rev() {
            // A file's licence is a JSDoc comment too, and is parted from the first declaration by an empty line.
            let gap = self.script.source(Span::new(comment.span.end, next));
            if !gap.trim().is_empty() || gap.matches('\n').count() > 1 {
                break;
            }
            let written = self.script.source(comment.span);
            if written.starts_with("/**") && written != "/**/" {
                // A comment after a statement on its line speaks of that statement.
                let is_trailing = !comment.preceded_by_newline() && comment.followed_by_newline();
                return if is_trailing { code_start } else { comment.span.start };
            }
            next = comment.span.start;
        }
        code_start
    }

    pub fn variables(&self) -> Option<&'a VariableDeclaration<'a>> {
        self.script.parent(self.node).kind().as_variable_declaration()
    }

    pub fn shared_item(&self) -> Option<Span> {
        let own = self.node.span();
        match neighbours(&self.variables()?.declarations, own) {
            (_, Some(next)) => Some(Span::new(own.start, next.span.start)),
            (previous, None) => previous.map(|previous| Span::new(previous.span.end, own.end)),
        }
    }

    fn container(&self) -> AstKind<'a> {
        self.script.parent(self.whole).kind()
    }

    pub fn is_in_list(&self) -> bool {
        matches!(
            self.container(),
            AstKind::ArrayPattern(_)
                | AstKind::FormalParameters(_)
                | AstKind::ObjectExpression(_)
                | AstKind::ObjectPattern(_)
                | AstKind::TSEnumBody(_)
        )
    }

    fn describe(&self) -> Declaration {
        let is_in_body =
            matches!(self.container(), AstKind::ClassBody(_) | AstKind::TSInterfaceBody(_) | AstKind::TSTypeLiteral(_));
        let is_assigned = matches!(self.node.kind(), AstKind::AssignmentExpression(_));
        let shared_item = self.shared_item();
        Declaration {
            span: Span::new(self.start(), self.code().end),
            shared_item,
            is_in_list: self.is_in_list(),
            parts_neighbours: shared_item.is_none() && !self.is_in_list() && self.parts_neighbours(),
            is_member: is_in_body || self.is_in_list() || is_assigned,
            is_assigned,
            fills_file: self.fills_file(),
            is_default_export: self.is_default_export(),
            holder: self.holder(),
            is_called_implicitly: self.is_called_implicitly(),
            base_package: self.base_package().map(str::to_owned),
            obstacles: self.obstacles(),
        }
    }

    fn is_default_export(&self) -> bool {
        matches!(self.whole.kind(), AstKind::ExportDefaultDeclaration(_) | AstKind::TSExportAssignment(_))
            || self.name.is_some_and(|name| self.script.source(name) == "module.exports")
    }

    fn fills_file(&self) -> bool {
        let goes_with_it = |statement: &Statement<'a>| match statement {
            Statement::ImportDeclaration(import) => import.specifiers.is_some(),
            other => other.span() == self.whole.span(),
        };
        matches!(self.node.kind(), AstKind::Class(_)) && self.script.nodes.program().body.iter().all(goes_with_it)
    }

    fn parts_neighbours(&self) -> bool {
        let around = self.script.parent(self.whole);
        match around.kind() {
            AstKind::BlockStatement(_)
            | AstKind::ClassBody(_)
            | AstKind::FunctionBody(_)
            | AstKind::Program(_)
            | AstKind::StaticBlock(_)
            | AstKind::SwitchCase(_)
            | AstKind::TSModuleBlock(_) => {}
            AstKind::TSInterfaceBody(_) | AstKind::TSTypeLiteral(_) => return false,
            // It is the body of an `if` or a loop.
            _ => return true,
        }
        let is_sibling = |node: &&AstNode<'a>| self.script.parent(node).id() == around.id() && node.id() != around.id();
        let siblings: Vec<_> = self.script.nodes.iter().filter(is_sibling).copied().collect();
        let (Some(previous), Some(next)) = neighbours(&siblings, self.whole.span()) else { return false };
        let (before, after) = (self.script.source(previous.span()), self.script.source(next.span()));
        let is_block =
            matches!(previous.kind(), AstKind::Function(_) | AstKind::Class(_) | AstKind::MethodDefinition(_));
        let is_operator = matches!(first_word(after), "in" | "instanceof");
        !is_block
            && !before.ends_with(';')
            && (is_operator || after.starts_with(['(', '[', '`', '+', '-', '*', '/', '<']))
    }

    fn holder(&self) -> Option<Holder> {
        let holder = self.script.user_of(self.script.parent(self.whole));
        let name = match (self.container(), holder.kind()) {
            (AstKind::TSEnumBody(_), AstKind::TSEnumDeclaration(declared)) => declared.id.name,
            (AstKind::ObjectExpression(_), AstKind::VariableDeclarator(variable)) => {
                variable.id.get_identifier_name()?
            }
            _ => return None,
        };
        let has_export =
            Self::of(self.script, holder).is_some_and(|holder| holder.whole.kind().is_module_declaration());
        let mut exports = self.script.module.local_export_entries.iter();
        let is_exported = has_export || exports.any(|export| export.local_name.name() == Some(name.into()));
        Some(Holder { name: name.to_string(), is_exported })
    }

    pub fn written_name(&self) -> &'a str {
        self.name.map_or("", |name| self.script.source(name))
    }

    fn is_called_implicitly(&self) -> bool {
        let name = self.written_name();
        let is_member = matches!(self.container(), AstKind::ClassBody(_) | AstKind::ObjectExpression(_));
        is_member && (CALLED_IMPLICITLY.contains(&name) || name.starts_with("Symbol."))
    }

    /// What Stimulus calls is known to its convention, so that package does not count.
    fn base_package(&self) -> Option<&'a str> {
        let accessibility = match self.node.kind() {
            AstKind::MethodDefinition(member) => member.accessibility,
            AstKind::PropertyDefinition(member) => member.accessibility,
            AstKind::AccessorProperty(member) => member.accessibility,
            _ => return None,
        };
        if accessibility == Some(TSAccessibility::Private) || self.written_name().starts_with('#') {
            return None;
        }
        let class: &Class<'a> = self.script.parent(self.script.parent(self.node)).kind().as_class()?;
        let base = first_word(self.script.source(class.heritage.as_ref()?.expression.span()));
        self.script.module_of(base).filter(|module| !module.starts_with('.') && !module.contains("stimulus"))
    }

    fn obstacles(&self) -> Vec<&'static str> {
        let own = self.whole.span();
        let mut obstacles = Vec::new();
        if self.value().is_some_and(|value| runs_code(self.script, value)) {
            obstacles.push("its value runs code");
        }
        if !self.decorators().is_empty() {
            obstacles.push("its decorator may use it");
        }
        obstacles.extend(match self.container() {
            AstKind::FormalParameters(_) | AstKind::ArrayPattern(_) => {
                Some("those after it are known by their position")
            }
            AstKind::ObjectPattern(pattern) if pattern.rest.as_ref().is_some_and(|rest| rest.span != own) => {
                Some("the rest element would get its value")
            }
            AstKind::TSEnumBody(body) => {
                let (_, next) = neighbours(&body.members, own);
                next.filter(|next| next.initializer.is_none()).map(|_| "the value of the next member follows from it")
            }
            _ => None,
        });
        obstacles
    }

    fn value(&self) -> Option<Span> {
        match self.node.kind() {
            AstKind::VariableDeclarator(variable) => variable.init.as_ref().map(GetSpan::span),
            AstKind::PropertyDefinition(member) => member.value.as_ref().map(GetSpan::span),
            AstKind::AccessorProperty(member) => member.value.as_ref().map(GetSpan::span),
            AstKind::TSEnumMember(member) => member.initializer.as_ref().map(GetSpan::span),
            AstKind::FormalParameter(parameter) => parameter.initializer.as_ref().map(|value| value.span()),
            AstKind::AssignmentExpression(assignment) => Some(assignment.right.span()),
            AstKind::AssignmentPattern(_)
            | AstKind::BindingProperty(_)
            | AstKind::ExportDefaultDeclaration(_)
            | AstKind::ExpressionStatement(_)
            | AstKind::ObjectProperty(_)
            | AstKind::SpreadElement(_)
            | AstKind::StaticBlock(_)
            | AstKind::TSExportAssignment(_) => Some(self.node.span()),
            _ => None,
        }
    }
}

fn is_array_pattern(node: &AstNode<'_>) -> bool {
    matches!(node.kind(), AstKind::ArrayPattern(_))
}

fn is_head_of_loop(script: &Script<'_, '_>, variables: &AstNode<'_>) -> bool {
    let around = script.nodes.parent_kind(variables.id());
    let is_for = matches!(around, AstKind::ForStatement(_) | AstKind::ForInStatement(_) | AstKind::ForOfStatement(_));
    is_for && variables.span().end < around.span().end
}

/// The items before and after the one at `own`.
fn neighbours<T: GetSpan>(items: &[T], own: Span) -> (Option<&T>, Option<&T>) {
    let previous = items.iter().rfind(|item| item.span().end <= own.start);
    (previous, items.iter().find(|item| item.span().start >= own.end))
}

pub(crate) fn first_word(text: &str) -> &str {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).next().unwrap_or(text)
}

/// What is inside a function does not run until that is called.
fn runs_code(script: &Script<'_, '_>, value: Span) -> bool {
    let mut function = Span::default();
    for node in script.nodes.iter().filter(|node| value.contains_inclusive(node.span())) {
        match node.kind() {
            _ if function.contains_inclusive(node.span()) => {}
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => function = node.span(),
            AstKind::AssignmentExpression(_)
            | AstKind::AwaitExpression(_)
            | AstKind::CallExpression(_)
            | AstKind::ImportExpression(_)
            | AstKind::NewExpression(_)
            | AstKind::TaggedTemplateExpression(_)
            | AstKind::UpdateExpression(_)
            | AstKind::YieldExpression(_) => return true,
            AstKind::UnaryExpression(unary) if unary.operator.is_delete() => return true,
            _ => {}
        }
    }
    false
}
