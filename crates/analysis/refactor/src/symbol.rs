//! The symbol that a request is about: how it is selected, and what other languages can know of it.

use php::{ClassRef, GlobalRef, MemberRef, Model};
use serde::{Deserialize, Serialize};
use source::words::Word;
use source::{File, FileRange, Origin, Refusable};
pub use symfony::Declared;
use syntax::Language;
use syntax::php::{Declaration, MemberForm, MemberKind, NameKind, short_name};

use crate::family::Family;
use crate::occurrence::occurrences;

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selector {
    /// As PHP writes it, such as `Lamp::light`. It selects only the project's one declaration of exactly that name.
    Named { name: String, file: Option<String> },
    /// The first declaration of `name` that does not end before the position.
    At { position: Position, name: String },
    /// A script's own language is its language server's matter, so only the other references are found.
    Script(Declared),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub file: String,
    pub offset: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Class,
    Function,
    Constant,
    Method,
    Property,
    ClassConstant,
    Script,
}

pub struct Symbol {
    pub kind: SymbolKind,
    /// It has its namespace, unless it is a member.
    pub name: String,
    /// Each declaration that goes with it. The one that was asked for is first.
    pub family: Vec<Declared>,
    /// A member has the classes that hold it, and a class its supertypes that are not PHP's own.
    pub classes: Vec<String>,
    pub is_private: bool,
    /// This is the name where PHP declares it.
    pub declaration: Option<FileRange>,
}

impl Symbol {
    pub fn of_global<'a>(model: &Model<'a>, global: GlobalRef<'a>) -> Self {
        let kind = match global.get().kind {
            NameKind::Class => SymbolKind::Class,
            NameKind::Function => SymbolKind::Function,
            NameKind::Constant => SymbolKind::Constant,
        };
        let mut classes = Vec::new();
        if let Some(lineage) = global.class().map(|class| model.lineage(class)) {
            let supertypes = lineage.classes[1..].iter().filter(|class| class.file().origin != Origin::Php);
            let names = supertypes.map(|class| class.name()).chain(lineage.missing.iter().copied());
            classes.extend(names.map(str::to_owned));
        }
        let target = Target::Global(global);
        let (family, declaration) = (vec![target.declared()], Some(target.name_range()));
        Self { kind, name: target.full_name(), family, classes, is_private: false, declaration }
    }

    pub fn of_family(family: &Family<'_>) -> Self {
        let kind = match family.kind {
            MemberKind::Method => SymbolKind::Method,
            MemberKind::Property => SymbolKind::Property,
            MemberKind::Constant => SymbolKind::ClassConstant,
        };
        let others = family.members[1..].iter().filter(|member| member.class.is_own());
        let members = family.members[..1].iter().chain(others);
        let holders = family.holders.iter().map(|class| class.get().full_name.clone());
        Self {
            kind,
            name: family.name.to_owned(),
            family: members.map(|member| Target::Member(*member).declared()).collect(),
            classes: holders.filter(|name| !name.is_empty()).collect(),
            is_private: family.is_all(php_ast::Visibility::Private),
            declaration: Some(Target::Member(family.members[0]).name_range()),
        }
    }

    pub fn of_script(declared: &Declared) -> Self {
        // An overload's `[1]` is no part of its name.
        let name = declared.name_path.rsplit('/').next().and_then(|last| last.split('[').next()).unwrap_or_default();
        let (name, family) = (name.to_owned(), vec![declared.clone()]);
        Self { kind: SymbolKind::Script, name, family, classes: Vec::new(), is_private: false, declaration: None }
    }

    pub fn declared(&self) -> &Declared {
        &self.family[0]
    }

    pub fn short_name(&self) -> &str {
        short_name(&self.name)
    }

    pub fn accessed_field(&self) -> Option<String> {
        accessed_field(&self.name).filter(|_| self.kind == SymbolKind::Method)
    }
}

/// Gives `price` for `getPrice`, as Twig and forms call it.
pub fn accessed_field(method: &str) -> Option<String> {
    let field = ["get", "is", "has"].iter().find_map(|prefix| method.strip_prefix(prefix))?;
    let first = field.chars().next().filter(char::is_ascii_uppercase)?;
    Some(format!("{}{}", first.to_ascii_lowercase(), &field[1..]))
}

/// A whole declaration, with its docblock.
#[derive(Debug, Serialize)]
pub struct Extent {
    pub whole: FileRange,
    /// In `const A = 1, B = 2;`, this range takes the one away.
    pub shared_item: Option<FileRange>,
    /// Commas part a promoted parameter from its neighbours.
    pub is_in_list: bool,
    /// A semicolon must take its place in a script, or its neighbours would run together.
    pub parts_neighbours: bool,
    /// Its file would be empty without it.
    pub fills_file: bool,
}

pub fn extent(model: &Model<'_>, selector: &Selector) -> Option<Extent> {
    Target::select(model, selector).map(Target::extent)
}

/// A declaration in PHP.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Global(GlobalRef<'a>),
    Member(MemberRef<'a>),
}

impl<'a> Target<'a> {
    pub fn select(model: &Model<'a>, selector: &Selector) -> Option<Self> {
        match selector {
            Selector::Named { name, file } => Self::named(model, name, file.as_deref()),
            Selector::At { position, name } => Self::at(model.files.php_file(&position.file)?, name, position.offset),
            Selector::Script(_) => None,
        }
    }

    fn at(file: &'a File, name: &str, offset: u32) -> Option<Self> {
        let name = short_name(name).trim_start_matches('$');
        let has_the_name = |target: &Self| {
            let declared = target.declaration().name;
            declared.end >= offset && file.slice(declared) == name
        };
        Self::all_in(file).filter(has_the_name).min_by_key(|target| target.declaration().name.start)
    }

    fn named(model: &Model<'a>, name: &str, path: Option<&str>) -> Option<Self> {
        let (owner, member) = name.split_once("::").map_or((name, None), |(owner, member)| (owner, Some(member)));
        let files: Vec<&File> = match path {
            Some(path) => vec![model.files.listed(path).filter(|file| file.is_php())?],
            None => model.files.declaring(short_name(owner)).collect(),
        };
        let has_the_name = |global: &GlobalRef<'a>| {
            let full_name = global.get().full_name.as_str();
            if owner.contains('\\') {
                full_name == owner.trim_start_matches('\\')
            } else {
                short_name(full_name) == owner
            }
        };
        let globals: Vec<_> = files.into_iter().flat_map(GlobalRef::all_in).filter(has_the_name).collect();
        let target = match member {
            Some(member) => Self::Member(the_one(members_spelled(&globals, member))?),
            None => Self::Global(the_one(globals)?),
        };
        // Without a file, a method can share a function's name, and a script can declare the name too.
        let is_function = matches!(target, Self::Global(global) if global.class().is_none());
        let is_ambiguous = || is_function || is_in_script(model, short_name(owner), member);
        (path.is_some() || !is_ambiguous()).then_some(target)
    }

    pub fn all_in(file: &'a File) -> impl Iterator<Item = Self> {
        let members = ClassRef::all_in(file).flat_map(ClassRef::members).map(Self::Member);
        GlobalRef::all_in(file).map(Self::Global).chain(members)
    }

    pub fn declaration(self) -> &'a Declaration {
        match self {
            Self::Global(global) => &global.get().declaration,
            Self::Member(member) => &member.get().declaration,
        }
    }

    pub fn file(self) -> &'a File {
        match self {
            Self::Global(global) => global.file(),
            Self::Member(member) => member.file(),
        }
    }

    pub fn full_name(self) -> String {
        match self {
            Self::Global(global) => global.get().full_name.clone(),
            Self::Member(member) => member.full_name(),
        }
    }

    pub fn declared(self) -> Declared {
        let name_path = match self {
            Self::Global(global) => short_name(&global.get().full_name).to_owned(),
            Self::Member(member) => format!("{}/{}", short_name(member.class.name()), member.spelled()),
        };
        Declared { file: self.file().path.clone(), name_path }
    }

    pub fn name_range(self) -> FileRange {
        self.file().place(self.declaration().name)
    }

    pub fn position(self) -> Position {
        Position { file: self.file().path.clone(), offset: self.declaration().name.start }
    }

    pub fn deleted_range(self) -> FileRange {
        let declaration = self.declaration();
        self.file().place(declaration.list_item.unwrap_or(declaration.whole))
    }

    pub fn extent(self) -> Extent {
        let (file, declaration) = (self.file(), self.declaration());
        let facts = file.php();
        let is_alone = facts.globals.len() == 1 && !facts.has_statements && facts.fault.is_none();
        let is_in_list = matches!(self, Self::Member(member) if member.get().form == MemberForm::Promoted);
        Extent {
            whole: file.place(declaration.whole),
            shared_item: declaration.list_item.filter(|_| !is_in_list).map(|item| file.place(item)),
            is_in_list,
            parts_neighbours: false,
            fills_file: is_alone && self.class().is_ok(),
        }
    }

    pub fn class(self) -> Refusable<ClassRef<'a>> {
        let class = match self {
            Self::Global(global) => global.class(),
            Self::Member(_) => None,
        };
        class.ok_or_else(|| format!("`{}` is no class, interface, trait or enum", self.full_name()))
    }

    pub fn refuse_foreign(self) -> Refusable<()> {
        let file = self.file();
        if file.origin == Origin::Project { Ok(()) } else { Err(format!("`{}` belongs to a dependency", file.path)) }
    }
}

fn the_one<T: Copy>(all: Vec<T>) -> Option<T> {
    all.first().copied().filter(|_| all.len() == 1)
}

/// `Lamp::watts` is a method or a constant, or else a property.
fn members_spelled<'a>(owners: &[GlobalRef<'a>], name: &str) -> Vec<MemberRef<'a>> {
    let spelled = |name: &str| -> Vec<MemberRef<'a>> {
        let members = owners.iter().filter_map(|owner| owner.class()).flat_map(ClassRef::members);
        members.filter(|member| member.spelled() == name).collect()
    };
    let found = spelled(name);
    if found.is_empty() { spelled(&format!("${name}")) } else { found }
}

fn is_in_script(model: &Model<'_>, owner: &str, member: Option<&str>) -> bool {
    let has_the_names =
        |text: &str| [owner].into_iter().chain(member).all(|name| occurrences(text, name).next().is_some());
    let scripts = model.files.all().iter().filter(|file| file.language() == Some(Language::Script));
    scripts.filter(|file| file.has_any(&[Word::of(owner)])).any(|file| file.text_passes(has_the_names))
}
