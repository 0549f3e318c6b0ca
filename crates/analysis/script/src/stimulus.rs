//! What Stimulus sees of a script: its classes, and what it registers.

use oxc_ast::AstKind;
use oxc_ast::ast::{self, CallExpression, ClassElement, ExportDefaultDeclarationKind, Expression, Statement};
use oxc_ast::ast::{MethodDefinitionKind, ObjectPropertyKind, PropertyKey};
use oxc_span::{GetSpan, Span};

use crate::parse::{Script, SyntaxError, read};

/// webpack imports a folder with these, and Vite a pattern with those.
const CONTEXT_IMPORTS: [&str; 2] = ["require.context", "import.meta.webpackContext"];
const GLOB_IMPORTS: [&str; 2] = ["import.meta.glob", "import.meta.globEager"];
/// The name of a class that has none, as the language server gives it.
const DEFAULT: &str = "default";

#[derive(Debug, Default)]
pub struct Facts {
    /// The default export comes first.
    pub classes: Vec<Class>,
    /// The `name` of each `this.name`.
    pub own_properties: Vec<Name>,
    pub registrations: Vec<Registration>,
    pub folder_imports: Vec<FolderImport>,
}

/// An identifier, or a string without its quotes.
#[derive(Debug, Clone, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A string, an array's strings or an object's keys.
#[derive(Debug, Default)]
pub struct Names {
    pub written: Vec<Name>,
    /// Each expression that stands in place of names.
    pub computed: Vec<Span>,
}

#[derive(Debug)]
pub struct Class {
    pub name: Name,
    pub base: Option<Base>,
    pub methods: Vec<Name>,
    pub targets: Names,
    pub values: Names,
    pub outlets: Names,
}

#[derive(Debug, PartialEq)]
pub enum Base {
    /// The module that it is imported from.
    Imported(String),
    /// The expression, which may name a class of the same file.
    Local(String),
}

/// `receiver.register(identifier, Class)`
#[derive(Debug)]
pub struct Registration {
    pub receiver: String,
    pub identifier: Names,
    /// The module that the class is imported from.
    pub module: Option<String>,
}

#[derive(Debug)]
pub struct FolderImport {
    pub is_glob: bool,
    /// The folder, or the patterns.
    pub sources: Names,
}

impl Facts {
    pub fn read(path: &str, text: &str) -> Result<Self, SyntaxError> {
        read(path, text, |script| {
            let mut facts = Self::default();
            for node in script.nodes.iter() {
                match node.kind() {
                    AstKind::Class(class) => facts.classes.push(read_class(script, class)),
                    AstKind::StaticMemberExpression(access)
                        if matches!(access.object, Expression::ThisExpression(_)) =>
                    {
                        facts.own_properties.push(Name::new(&access.property.name, access.property.span));
                    }
                    AstKind::CallExpression(call) => facts.add_call(script, call),
                    _ => {}
                }
            }
            let exported = default_export(script);
            facts.classes.sort_by_key(|class| Some(class.name.text.as_str()) != exported);
            facts
        })
    }

    /// `default` is the exported class, whatever its name.
    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes.iter().find(|class| name == DEFAULT || class.name.text == name)
    }

    /// The class and the member that a language server's name path, such as `Card/open[1]`, ends in.
    pub fn symbol<'p>(&self, name_path: &'p str) -> Option<(&Class, Option<&'p str>)> {
        let mut names = name_path.rsplit('/').filter_map(|name| name.split('[').next());
        let last = names.next()?;
        let has_method = |class: &&Class| class.methods.iter().any(|method| method.text == last);
        match (names.next().map(|owner| self.class(owner)), self.class(last)) {
            (Some(Some(owner)), _) => Some((owner, Some(last))),
            (_, Some(class)) => Some((class, None)),
            (None, None) => Some((self.classes.iter().find(has_method)?, Some(last))),
            (Some(None), None) => None,
        }
    }

    fn add_call<'a>(&mut self, script: &Script<'_, 'a>, call: &CallExpression<'a>) {
        let Expression::StaticMemberExpression(callee) = &call.callee else { return };
        let Some(first) = call.arguments.first().and_then(ast::Argument::as_expression) else { return };
        let function = script.source(callee.span);
        let is_glob = GLOB_IMPORTS.contains(&function);
        if is_glob || CONTEXT_IMPORTS.contains(&function) {
            self.folder_imports.push(FolderImport { is_glob, sources: Names::of(first) });
        } else if let ("register", [_, class]) = (callee.property.name.as_str(), &call.arguments[..]) {
            self.registrations.push(Registration {
                receiver: script.source(last_name(&callee.object)).to_owned(),
                identifier: Names::of(first),
                module: script.module_of(script.source(class.span())).map(str::to_owned),
            });
        }
    }
}

/// The `application` of `this.application`.
fn last_name(receiver: &Expression<'_>) -> Span {
    match receiver {
        Expression::StaticMemberExpression(access) => access.property.span,
        Expression::Identifier(variable) => variable.span,
        _ => Span::default(),
    }
}

fn default_export<'a>(script: &Script<'_, 'a>) -> Option<&'a str> {
    let is_default = |name: &ast::ModuleExportName<'_>| name.name() == DEFAULT;
    script.nodes.program().body.iter().find_map(|statement| match statement {
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                Some(class.name().map_or(DEFAULT, |name| name.as_str()))
            }
            other => Some(script.source(other.span())),
        },
        Statement::ExportNamedDeclaration(export) => {
            export.specifiers.iter().find(|named| is_default(&named.exported)).map(|named| named.local.name().as_str())
        }
        _ => None,
    })
}

fn read_class<'a>(script: &Script<'_, 'a>, class: &ast::Class<'a>) -> Class {
    let name = match &class.id {
        Some(id) => Name::new(&id.name, id.span),
        None => Name::new(DEFAULT, Span::empty(class.span.start)),
    };
    let base = class.heritage.as_ref().map(|heritage| {
        let written = script.source(heritage.expression.span());
        script
            .module_of(written)
            .map_or_else(|| Base::Local(written.to_owned()), |module| Base::Imported(module.to_owned()))
    });
    let members = &class.body.body;
    let list = |name: &str| {
        let is_list =
            |member: &&ClassElement<'a>| member.r#static() && member.static_name().is_some_and(|own| own == name);
        members.iter().find(is_list).map(static_list).unwrap_or_default()
    };
    let methods = members.iter().filter(|member| !member.r#static() && is_method(member));
    Class {
        name,
        base,
        methods: methods.filter_map(|method| Name::of_key(method.property_key()?)).collect(),
        targets: list("targets"),
        values: list("values"),
        outlets: list("outlets"),
    }
}

/// The list is a field's value, or what a getter returns at its end.
fn static_list(member: &ClassElement<'_>) -> Names {
    let value = match member {
        ClassElement::PropertyDefinition(field) => field.value.as_ref(),
        ClassElement::MethodDefinition(getter) => {
            match getter.value.body.as_ref().and_then(|body| body.statements.last()) {
                Some(Statement::ReturnStatement(result)) => result.argument.as_ref(),
                _ => None,
            }
        }
        _ => None,
    };
    value.map_or_else(|| Names { written: Vec::new(), computed: vec![member.span()] }, Names::of)
}

fn is_method(member: &ClassElement<'_>) -> bool {
    match member {
        ClassElement::MethodDefinition(method) => {
            matches!(method.kind, MethodDefinitionKind::Method | MethodDefinitionKind::Constructor)
        }
        // A call, as of `debounce(…)`, may give a function too.
        ClassElement::PropertyDefinition(field) => {
            field.value.as_ref().is_some_and(|value| value.is_function() || value.is_call_expression())
        }
        _ => false,
    }
}

impl Name {
    fn new(text: &str, span: Span) -> Self {
        Self { text: text.to_owned(), span }
    }

    fn of_key(key: &PropertyKey<'_>) -> Option<Self> {
        match key {
            PropertyKey::StaticIdentifier(name) => Some(Self::new(&name.name, name.span)),
            _ => Self::of_string(key.as_expression()?),
        }
    }

    fn of_string(expression: &Expression<'_>) -> Option<Self> {
        let text = match expression {
            Expression::StringLiteral(string) => string.value,
            Expression::TemplateLiteral(template) => template.single_quasi()?,
            _ => return None,
        };
        Some(Self::new(&text, expression.span().shrink(1)))
    }
}

impl Names {
    fn of(expression: &Expression<'_>) -> Self {
        let mut names = Self::default();
        match expression.get_inner_expression() {
            Expression::ArrayExpression(array) => {
                for element in &array.elements {
                    names.add(element.as_expression().and_then(Name::of_string), element.span());
                }
            }
            Expression::ObjectExpression(object) => {
                for property in &object.properties {
                    match property {
                        ObjectPropertyKind::ObjectProperty(pair) => names.add(Name::of_key(&pair.key), pair.span),
                        ObjectPropertyKind::SpreadProperty(spread) => names.computed.push(spread.span),
                    }
                }
            }
            single => names.add(Name::of_string(single), single.span()),
        }
        names
    }

    fn add(&mut self, name: Option<Name>, span: Span) {
        match name {
            Some(name) => self.written.push(name),
            None => self.computed.push(span),
        }
    }
}
