//! A text after a rename. What got the new name must share no variable and no object with what had it before.

use std::collections::HashSet;

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;
use oxc_semantic::{AstNode, NodeId, SymbolId};
use oxc_span::{GetSpan, Span};

use crate::parse::{Script, SyntaxError, first_error, read};
use crate::replacement::{Edit, apply};

#[derive(Debug, PartialEq)]
pub enum Conflict {
    /// The text parsed before, and no longer does.
    Invalid(SyntaxError),
    Taken,
    /// JSX takes a name in lower case for an HTML element.
    HtmlElement,
}

#[derive(Debug, Default, PartialEq)]
pub struct Renamed {
    pub conflict: Option<Conflict>,
    /// Whether it exports the renamed symbol under the new name.
    pub exports_symbol: bool,
    /// Whether it exports something else under the new name.
    pub exports_other: bool,
    /// The modules of its `export *`.
    pub passed_on: Vec<String>,
    /// Where the old text declares the symbol in a class or an interface. What those inherit takes types to tell.
    pub inheritable: Vec<Span>,
}

/// Two identifiers of one spelling mean the same if they have the same owner.
#[derive(PartialEq, Eq, Hash)]
enum Owner<'a> {
    Variable(Root<'a>),
    /// It is a member of the object that is reached from the root by these properties.
    Object(Root<'a>, Vec<&'a str>),
    Exports,
}

#[derive(PartialEq, Eq, Hash)]
enum Root<'a> {
    Symbol(SymbolId),
    Global(&'a str),
    /// A class, a function, an object or a type that has no name.
    Node(NodeId),
}

const PROTOTYPE: &str = "prototype";

/// The edits write `new_name`, and are in the order of the text. A file that the rename leaves alone has none.
pub fn renamed(path: &str, text: &str, edits: &[Edit], new_name: &str) -> Result<Renamed, SyntaxError> {
    let (after, written) = apply(text, edits);
    let error = if edits.is_empty() { None } else { first_error(path, &after) };
    let invalid = error.filter(|_| first_error(path, text).is_none()).map(Conflict::Invalid);
    match read(path, &after, |script| examine(script, edits, &written, new_name)) {
        Ok(renamed) => Ok(Renamed { conflict: renamed.conflict.or(invalid), ..renamed }),
        Err(_) if invalid.is_some() => Ok(Renamed { conflict: invalid, ..Renamed::default() }),
        Err(error) => Err(error),
    }
}

fn examine(script: &Script<'_, '_>, edits: &[Edit], written: &[Span], name: &str) -> Renamed {
    let edit_at = |span: Span| {
        let index = written.partition_point(|edit| edit.end < span.end);
        written.get(index).filter(|edit| edit.contains_inclusive(span)).map(|_| &edits[index])
    };
    let mut renamed = Renamed::default();
    let (mut got_name, mut had_name) = (HashSet::new(), HashSet::new());
    let is_quoted_key = |node: &&AstNode<'_>| node.kind().as_string_literal().is_some_and(|key| key.value == name);
    for node in script.identifiers(name).chain(script.nodes.iter().filter(is_quoted_key)) {
        let is_string = matches!(node.kind(), AstKind::StringLiteral(_));
        let Some(edit) = edit_at(node.span().shrink(u32::from(is_string))) else {
            had_name.extend(owners(script, node));
            continue;
        };
        got_name.extend(owners(script, node));
        if let (AstKind::JSXIdentifier(_), AstKind::JSXOpeningElement(_)) = (node.kind(), script.parent(node).kind()) {
            renamed.conflict = Some(Conflict::HtmlElement);
        }
        let container = script.parent(script.parent(node)).kind();
        let is_in_type =
            script.is_key(node) && matches!(container, AstKind::ClassBody(_) | AstKind::TSInterfaceBody(_));
        if (is_in_type || is_parameter_property(script, node)) && !name.starts_with('#') {
            renamed.inheritable.push(edit.span);
        }
    }
    let module = script.module;
    for export in module.local_export_entries.iter().chain(&module.indirect_export_entries) {
        if let oxc_syntax::module_record::ExportExportName::Name(exported) = &export.export_name
            && exported.name == name
        {
            if edit_at(exported.span).is_some() { &mut got_name } else { &mut had_name }.insert(Owner::Exports);
        }
    }
    if !got_name.is_disjoint(&had_name) {
        renamed.conflict = Some(Conflict::Taken);
    }
    let stars = module.star_export_entries.iter().filter_map(|star| star.module_request.as_ref());
    Renamed {
        exports_symbol: got_name.contains(&Owner::Exports),
        exports_other: had_name.contains(&Owner::Exports),
        passed_on: stars.map(|module| module.name.to_string()).collect(),
        ..renamed
    }
}

/// A constructor's `private name` has two owners.
fn owners<'a>(script: &Script<'_, 'a>, name: &AstNode<'a>) -> impl Iterator<Item = Owner<'a>> {
    let parent = script.parent(name);
    let variable = match name.kind() {
        AstKind::BindingIdentifier(binding) => binding.symbol_id.get().map(Root::Symbol),
        AstKind::IdentifierReference(reference) => {
            Some(script.symbol_of(reference).map_or(Root::Global(reference.name.as_str()), Root::Symbol))
        }
        _ => None,
    };
    let object = match parent.kind() {
        _ if is_parameter_property(script, name) => this_at(script, name),
        _ if variable.is_some() => None,
        AstKind::StaticMemberExpression(access) => object_of(script, &access.object, name),
        AstKind::PrivateFieldExpression(access) => object_of(script, &access.object, name),
        AstKind::ComputedMemberExpression(access) => object_of(script, &access.object, name),
        _ if script.is_key(name) => Some(holder_of(script, parent)),
        _ => None,
    };
    variable.map(Owner::Variable).into_iter().chain(object)
}

fn is_parameter_property<'a>(script: &Script<'_, 'a>, name: &AstNode<'a>) -> bool {
    let parameter = script.parent(name).kind().as_formal_parameter();
    parameter.is_some_and(|parameter| parameter.has_modifier() && parameter.pattern.span() == name.span())
}

/// The object of `a.b` or `this`, which is written at `place`. That of a call is not known.
fn object_of<'a>(script: &Script<'_, 'a>, expression: &Expression<'a>, place: &AstNode<'a>) -> Option<Owner<'a>> {
    match expression.get_inner_expression() {
        Expression::ThisExpression(_) => this_at(script, place),
        Expression::Identifier(reference) => {
            let root = script.symbol_of(reference).map_or(Root::Global(reference.name.as_str()), Root::Symbol);
            Some(Owner::Object(root, Vec::new()))
        }
        Expression::StaticMemberExpression(access) => {
            Some(object_of(script, &access.object, place)?.property(access.property.name.as_str()))
        }
        _ => None,
    }
}

fn this_at<'a>(script: &Script<'_, 'a>, place: &AstNode<'a>) -> Option<Owner<'a>> {
    let binder = script.nodes.ancestors(place.id()).find(|node| {
        matches!(
            node.kind(),
            AstKind::AccessorProperty(_)
                | AstKind::Function(_)
                | AstKind::PropertyDefinition(_)
                | AstKind::StaticBlock(_)
        )
    })?;
    let user = script.user_of(binder);
    match (binder.kind(), user.kind()) {
        (AstKind::Function(_), AstKind::MethodDefinition(_) | AstKind::ObjectProperty(_)) => {
            Some(holder_of(script, user))
        }
        // `Card.prototype.open = function () {}`
        (AstKind::Function(_), AstKind::AssignmentExpression(assignment))
            if let Some(access) = assignment.left.as_member_expression() =>
        {
            object_of(script, access.object(), user)
        }
        (AstKind::Function(_), _) => Some(value_of(script, binder).property(PROTOTYPE)),
        _ => Some(holder_of(script, binder)),
    }
}

/// The object that a member is declared in.
fn holder_of<'a>(script: &Script<'_, 'a>, member: &AstNode<'a>) -> Owner<'a> {
    let container = script.parent(member);
    let is_static = match member.kind() {
        AstKind::MethodDefinition(member) => member.r#static,
        AstKind::PropertyDefinition(member) => member.r#static,
        AstKind::AccessorProperty(member) => member.r#static,
        AstKind::StaticBlock(_) | AstKind::TSEnumMember(_) => true,
        _ if matches!(container.kind(), AstKind::TSInterfaceBody(_)) => false,
        _ => return value_of(script, container),
    };
    let holder = value_of(script, script.parent(container));
    if is_static { holder } else { holder.property(PROTOTYPE) }
}

/// A class, a function, an object or a type, by the name that it is declared with or assigned to.
fn value_of<'a>(script: &Script<'_, 'a>, node: &AstNode<'a>) -> Owner<'a> {
    let user = script.user_of(node);
    let binding = match (node.kind(), user.kind()) {
        (_, AstKind::VariableDeclarator(variable)) => variable.id.get_binding_identifier(),
        (AstKind::Class(class), _) => class.id.as_ref(),
        (AstKind::Function(function), _) => function.id.as_ref(),
        (AstKind::TSEnumDeclaration(declared), _) => Some(&declared.id),
        (AstKind::TSInterfaceDeclaration(declared), _) => Some(&declared.id),
        (_, AstKind::AssignmentExpression(assignment))
            if let Some(access) = assignment.left.as_member_expression()
                && let Some(property) = access.static_property_name()
                && let Some(object) = object_of(script, access.object(), user) =>
        {
            return object.property(property);
        }
        _ => None,
    };
    let symbol = binding.and_then(|binding| binding.symbol_id.get());
    Owner::Object(symbol.map_or(Root::Node(node.id()), Root::Symbol), Vec::new())
}

impl<'a> Owner<'a> {
    fn property(mut self, name: &'a str) -> Self {
        if let Self::Object(_, path) = &mut self {
            path.push(name);
        }
        self
    }
}
