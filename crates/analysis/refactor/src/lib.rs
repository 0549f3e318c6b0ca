//! Sorts the occurrences of one symbol's name, and plans what is asked.
//!
//! A member is known by its receiver, and a class, function or constant by its namespace. So there are two sets of
//! modules, `member_*` and `global_*`.

mod calls;
mod extract;
mod family;
mod faults;
mod global_rename;
mod global_uses;
mod impact;
mod implementations;
mod imports;
mod location;
mod member_constraints;
mod member_rename;
mod member_uses;
mod missing_methods;
mod namespace_move;
pub mod outline;
pub mod protocol;
mod relocation;
mod report;
mod respelling;
mod type_hierarchy;
mod verdict;

pub use faults::{faults, standalone};
pub use impact::affected;
pub use location::locate;
use php::{ClassRef, GlobalRef, MemberRef, Model};
use php_ast::Span;
use report::Report;
use source::Files;
use source::{File, Origin};
use syntax::php::{Declaration, MemberForm, MemberKind, NameKind, short_name};

use crate::protocol::{
    Findings, Operation, Position, Question, Relation, RelationQuestion, Relatives, Rewrite, Rewritten, Symbol,
    SymbolKind,
};

/// A refusal is one sentence.
type Refusable<T> = Result<T, String>;

#[derive(Clone, Copy)]
enum Target<'a> {
    Global(GlobalRef<'a>),
    Member(MemberRef<'a>),
}

impl<'a> Target<'a> {
    fn declaration(self) -> &'a Declaration {
        match self {
            Self::Global(global) => &global.get().declaration,
            Self::Member(member) => &member.get().declaration,
        }
    }

    fn file(self) -> &'a File {
        match self {
            Self::Global(global) => global.file(),
            Self::Member(member) => member.file(),
        }
    }

    fn full_name(self) -> String {
        match self {
            Self::Global(global) => global.get().full_name.clone(),
            Self::Member(member) => member.full_name(),
        }
    }

    fn position(self) -> Position {
        Position { file: self.file().path.clone(), offset: self.declaration().name.start }
    }

    fn all_in(file: &'a File) -> impl Iterator<Item = Self> {
        let members = ClassRef::all_in(file).flat_map(ClassRef::members).map(Self::Member);
        GlobalRef::all_in(file).map(Self::Global).chain(members)
    }

    fn at(files: &'a Files, position: &Position, name: &str) -> Refusable<Self> {
        let found = files.php_file(&position.file).and_then(|file| Self::find(file, name, position.offset));
        found.ok_or_else(|| format!("`{name}` is no class, member, function or constant"))
    }

    fn class(self) -> Refusable<ClassRef<'a>> {
        let class = match self {
            Self::Global(global) => global.class(),
            Self::Member(_) => None,
        };
        class.ok_or_else(|| format!("`{}` is no class, interface, trait or enum", self.full_name()))
    }

    fn find(file: &'a File, name: &str, offset: u32) -> Option<Self> {
        let name = short_name(name).trim_start_matches('$');
        let has_the_name = |target: &Self| {
            let declared = target.declaration().name;
            declared.end >= offset && file.slice(declared) == name
        };
        Self::all_in(file).filter(has_the_name).min_by_key(|target| target.declaration().name.start)
    }

    fn symbol(self, file: &File) -> Symbol {
        let (kind, name) = match self {
            Self::Global(global) => {
                let kind = match global.get().kind {
                    NameKind::Class => SymbolKind::Class,
                    NameKind::Function => SymbolKind::Function,
                    NameKind::Constant => SymbolKind::Constant,
                };
                (kind, &global.get().full_name)
            }
            Self::Member(member) => {
                let kind = match member.get().kind {
                    MemberKind::Method => SymbolKind::Method,
                    MemberKind::Property => SymbolKind::Property,
                    MemberKind::Constant => SymbolKind::ClassConstant,
                };
                (kind, &member.get().name)
            }
        };
        let (facts, declaration) = (file.php(), self.declaration());
        let is_alone = facts.globals.len() == 1 && !facts.has_statements && facts.fault.is_none();
        Symbol {
            kind,
            name: name.clone(),
            extent: file.place(declaration.whole),
            list_item: declaration.list_item.map(|item| file.place(item)),
            is_parameter: matches!(self, Self::Member(member) if member.get().form == MemberForm::Promoted),
            fills_file: kind == SymbolKind::Class && is_alone,
            ..Symbol::default()
        }
    }
}

pub fn answer(model: &Model<'_>, question: &Question) -> Refusable<Option<Findings>> {
    let files = model.files;
    let Some(file) = files.php_file(&question.position.file) else { return Ok(None) };
    let Some(target) = Target::find(file, &question.name, question.position.offset) else { return Ok(None) };
    let changes_code = matches!(question.operation, Operation::Rename(_) | Operation::Delete);
    if changes_code && file.origin != Origin::Project {
        return Err(format!("`{}` belongs to a dependency", file.path));
    }
    let mut report = Report::new(file, target.symbol(file));
    match (&question.operation, target) {
        (Operation::Declaration, _) => {}
        (Operation::Implementations, Target::Global(global)) => implementations::of_class(model, global, &mut report),
        (Operation::Implementations, Target::Member(member)) => implementations::of_member(model, member, &mut report),
        (Operation::Rename(new_name), Target::Global(global)) => {
            global_rename::plan(model, global, new_name, &mut report)?
        }
        (Operation::Rename(new_name), Target::Member(member)) => {
            member_rename::plan(model, member, new_name, &question.hints, &mut report)?;
        }
        (operation, Target::Global(global)) => global_uses::find(model, global, operation, &mut report),
        (operation, Target::Member(member)) => {
            member_uses::find(model, member, operation, &question.hints, &mut report)
        }
    }
    if question.operation == Operation::Delete {
        // A symbol's uses of itself go with it.
        let declaration = target.declaration();
        report.leave_out(file, declaration.list_item.unwrap_or(declaration.whole));
    }
    Ok(Some(report.finish()))
}

pub fn relate(model: &Model<'_>, question: &RelationQuestion) -> Refusable<Relatives> {
    let files = model.files;
    let mut report = Report::default();
    let target = question.position.as_ref().map(|position| Target::at(files, position, &question.name)).transpose()?;
    let relatives = match (question.relation, target) {
        (Relation::Supertypes, Some(target)) => type_hierarchy::supertypes(model, target.class()?, &mut report),
        (Relation::Subtypes, Some(target)) => type_hierarchy::subtypes(model, target.class()?, &mut report),
        (Relation::Subtypes, None) => type_hierarchy::subtypes_by_name(model, &question.name, &mut report),
        (Relation::Callers, Some(target)) => calls::callers(model, target, &question.hints, &mut report),
        (Relation::Callees, Some(target)) => calls::callees(model, target, &mut report),
        (_, None) => return Err(format!("`{}` has no source here", question.name)),
    };
    let Findings { uncertain, receivers, notes, digests, .. } = report.finish();
    Ok(Relatives { relatives, uncertain, receivers, notes, digests })
}

pub fn rewrite(model: &Model<'_>, rewrite: &Rewrite) -> Refusable<Rewritten> {
    let files = model.files;
    let mut report = Report::default();
    let mut moved = namespace_move::Moved::default();
    match rewrite {
        Rewrite::MoveNamespace { old, new } => moved = namespace_move::plan(model, old, new, &mut report)?,
        Rewrite::AddImport { file, name, alias } => {
            imports::add(model, editable(files, file)?, name, alias.as_deref(), &mut report)?;
        }
        Rewrite::RemoveImport { file, name } => imports::remove(editable(files, file)?, name.as_deref(), &mut report)?,
        Rewrite::ImplementMethods { position, name, interface } => {
            editable(files, &position.file)?;
            let class = Target::at(files, position, name)?;
            missing_methods::plan(model, class, interface.as_deref(), &mut report)?;
        }
        Rewrite::ExtractMethod { file, first_line, last_line, name } => {
            let file = editable(files, file)?;
            report.add_digest(file);
            report.findings.edits = extract::plan(model, file, *first_line, *last_line, name)?;
            report.findings.notes.push(format!("Extracted `{name}`."));
        }
    }
    let Findings { edits, uncertain, notes, digests, .. } = report.finish();
    Ok(Rewritten { edits, moves: moved.files, prefixes: moved.prefixes, uncertain, notes, digests })
}

fn editable<'a>(files: &'a Files, path: &str) -> Refusable<&'a File> {
    let file = files.php_file(path).ok_or_else(|| format!("`{path}` is no PHP file of the project"))?;
    if file.origin != Origin::Project {
        return Err(format!("`{path}` belongs to a dependency"));
    }
    match &file.php().fault {
        Some(fault) => Err(format!("`{path}` was not understood: {fault}")),
        None => Ok(file),
    }
}

fn contains(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// Whether PHP takes `declaration`, which the parser knows the reserved words of.
fn is_valid_php(declaration: &str) -> bool {
    php_rs_parser::parse(&format!("<?php {declaration}")).errors.is_empty()
}

/// The first of these attributes that is not PHP's own, and so is read by something through reflection.
fn foreign_attribute<'d>(model: &Model<'_>, declaration: &'d Declaration) -> Option<&'d String> {
    declaration.marks().find(|name| !model.is_builtin(NameKind::Class, name))
}

/// PHPUnit finds tests by their names.
fn is_test_case<'a>(model: &Model<'a>, class: ClassRef<'a>) -> bool {
    let lineage = model.lineage(class);
    let mut names = lineage.classes.iter().map(|class| class.name()).chain(lineage.missing.iter().copied());
    names.any(|name| name.ends_with("TestCase"))
}
