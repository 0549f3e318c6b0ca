//! A namespace with its imports, and PHP's rules for what a name means there.

use php_ast::Span;

use super::facts::{NameKind, short_name};

#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub namespace: String,
    /// Where the namespace is named.
    pub namespace_span: Option<Span>,
    /// Where the scope begins in its file.
    pub start: u32,
    /// The end of the opening tag, `declare`, `namespace` or `use` that a new statement can follow.
    pub header_end: u32,
    pub imports: Vec<Import>,
}

#[derive(Debug, Clone)]
pub struct Import {
    pub kind: NameKind,
    pub full_name: String,
    pub alias: Option<String>,
    /// In a group, only the part inside the braces.
    pub name: Span,
    pub statement: Span,
    pub is_grouped: bool,
    /// What takes it out of a list of several, with its comma.
    pub list_item: Option<Span>,
}

impl Import {
    /// One that is not in the file yet.
    pub fn planned(kind: NameKind, full_name: &str, alias: Option<&str>) -> Self {
        let nowhere = Span::default();
        Self {
            kind,
            full_name: full_name.to_owned(),
            alias: alias.map(str::to_owned),
            name: nowhere,
            statement: nowhere,
            is_grouped: false,
            list_item: None,
        }
    }

    /// As a statement of its own.
    pub fn code(&self) -> String {
        let keyword = match self.kind {
            NameKind::Class => "use",
            NameKind::Function => "use function",
            NameKind::Constant => "use const",
        };
        match &self.alias {
            Some(alias) => format!("{keyword} {} as {alias};", self.full_name),
            None => format!("{keyword} {};", self.full_name),
        }
    }

    pub fn local_name(&self) -> &str {
        self.alias.as_deref().unwrap_or(short_name(&self.full_name))
    }
}

pub struct Meaning {
    pub full_name: String,
    /// An unqualified function or constant is the global one, unless its namespace has its own.
    pub fallback: Option<String>,
}

impl Scope {
    pub fn qualify(&self, name: &str) -> String {
        if self.namespace.is_empty() { name.to_owned() } else { format!("{}\\{name}", self.namespace) }
    }

    pub fn import(&self, kind: NameKind, local_name: &str) -> Option<&Import> {
        self.imports.iter().find(|import| import.kind == kind && kind.same(import.local_name(), local_name))
    }

    pub fn resolve(&self, kind: NameKind, written: &str) -> Meaning {
        let only = |full_name: String| Meaning { full_name, fallback: None };
        match written.split_once('\\') {
            Some(("", rest)) => only(rest.to_owned()),
            Some((first, rest)) if first.eq_ignore_ascii_case("namespace") => only(self.qualify(rest)),
            // The first part of any qualified name is looked up among the imported classes and namespaces.
            Some((first, rest)) => match self.import(NameKind::Class, first) {
                Some(import) => only(format!("{}\\{rest}", import.full_name)),
                None => only(self.qualify(written)),
            },
            None => match self.import(kind, written) {
                Some(import) => only(import.full_name.clone()),
                None if kind == NameKind::Class || self.namespace.is_empty() => only(self.qualify(written)),
                None => Meaning { full_name: self.qualify(written), fallback: Some(written.to_owned()) },
            },
        }
    }
}
