//! PHP that the caller wrote, whose names each file must spell in its own way.

use php::{ClassRef, Model};
use php_ast::{Span, Visibility};
use source::{File, Refusable};
use syntax::php::{ClassKind, MemberKind, NameKind, NameUse, Scope};
use syntax::text::words_in;

use super::tree::{Role, Step, Tree};
use crate::contains;
use crate::imports::{full_name_of, names_in_code, scope_at};
use crate::symbol::Target;

#[derive(Clone, Default)]
pub struct Snippet {
    pieces: Vec<Piece>,
    /// Those that it takes from the place where it stands.
    pub variables: Vec<String>,
    /// What it takes from `$this`, as `method` or `$property`.
    pub own_members: Vec<String>,
    pub has_effect: bool,
    /// It names a constant that is not public, which only this file is sure to see.
    pub private_to: Option<String>,
}

#[derive(Clone)]
enum Piece {
    Code(String),
    /// With `is_self`, the class itself writes `self`.
    Class {
        full_name: String,
        is_self: bool,
    },
}

/// A small file that holds the caller's text, and the declaration whose imports give its names their meaning.
pub struct Draft<'d, 'a> {
    model: &'d Model<'a>,
    home: Target<'a>,
    pub file: File,
    pub tree: Tree,
}

impl<'d, 'a> Draft<'d, 'a> {
    /// Gives PHP's complaint if the code is not valid.
    pub fn of(model: &'d Model<'a>, home: Target<'a>, code: &str) -> Refusable<Self> {
        let text = format!("<?php class Draft extends Draft2 {{ {code} }}");
        if let Some(error) = php_rs_parser::parse(&text).errors.iter().find(|error| error.leaves_ast_incomplete()) {
            return Err(error.to_string());
        }
        Ok(Self { model, home, tree: Tree::of(&text), file: File::of_text("draft.php", text) })
    }

    pub fn snippet(&self, span: Span) -> Refusable<Snippet> {
        let file = &self.file;
        let mut snippet = Snippet::default();
        let mut done = span.start;
        for name in names_in_code(file, span) {
            snippet.pieces.push(Piece::Code(file.slice(Span::new(done, name.span.start)).to_owned()));
            let piece = self.piece(name)?;
            if let Piece::Class { full_name, .. } = &piece {
                snippet.private_to = snippet.private_to.or(self.owner_of_private(full_name, name.span.end));
            }
            snippet.pieces.push(piece);
            done = name.span.end;
        }
        snippet.pieces.push(Piece::Code(file.slice(Span::new(done, span.end)).to_owned()));
        let function = &self.tree.functions[1];
        let read = function.variables.iter().filter(|one| one.role == Role::Read && contains(span, one.name));
        snippet.variables = read.map(|variable| file.slice(variable.name).to_owned()).collect();
        for access in file.php().accesses.iter().filter(|access| contains(span, access.name)) {
            if file.text()[..access.name.start as usize].ends_with("$this->") {
                let sigil = if access.kind == MemberKind::Property { "$" } else { "" };
                snippet.own_members.push(format!("{sigil}{}", file.slice(access.name)));
            }
        }
        let has_effect = |step| !matches!(step, Step::ReadsVariable | Step::ReadsProperty);
        snippet.has_effect = function.steps.iter().any(|(at, step)| contains(span, *at) && has_effect(*step));
        Ok(snippet)
    }

    fn scope(&self) -> &'a Scope {
        let file = self.home.file();
        &file.php().scopes[scope_at(file, self.home.declaration().name.start)]
    }

    fn piece(&self, name: &NameUse) -> Refusable<Piece> {
        let (model, written) = (self.model, self.file.slice(name.span));
        if name.keyword_for.is_some() {
            return self.class_of_keyword(written);
        }
        let at_home = model.full_name(self.scope(), name.kind, written);
        let is_known = !model.declarations(name.kind, &at_home).is_empty();
        let is_imported = self.scope().import(NameKind::Class, syntax::php::first_part(written)).is_some();
        let full_name = match name.kind {
            _ if is_known || (name.kind == NameKind::Class && is_imported) => at_home,
            NameKind::Constant => full_name_of(model, name.kind, written).map_err(|_| {
                format!("`{written}` is no constant; a value is PHP code, so a string needs its quotes")
            })?,
            _ => full_name_of(model, name.kind, written)?,
        };
        Ok(match name.kind {
            NameKind::Class => Piece::Class { full_name, is_self: false },
            _ if full_name.contains('\\') => Piece::Code(format!("\\{full_name}")),
            _ => Piece::Code(full_name),
        })
    }

    /// In an override or a caller, `self` would mean another class.
    fn class_of_keyword(&self, keyword: &str) -> Refusable<Piece> {
        let class = match self.home {
            Target::Member(member) => member.class.get(),
            Target::Global(_) => return Err(format!("`{keyword}` means no class in a function")),
        };
        let is_parent = keyword.eq_ignore_ascii_case("parent");
        let full_name = if is_parent { class.parent.clone().unwrap_or_default() } else { class.full_name.clone() };
        if full_name.is_empty() || class.kind == ClassKind::Trait {
            return Err(format!("`{keyword}` is no one class in `{}`; give the class's name", self.home.full_name()));
        }
        Ok(Piece::Class { full_name, is_self: !is_parent })
    }

    fn owner_of_private(&self, class: &str, end_of_name: u32) -> Option<String> {
        let (_, constant) = words_in(self.file.text()[end_of_name as usize..].strip_prefix("::")?).next()?;
        let class = *self.model.classes_named(class, self.home.file()).first()?;
        let constant = *self.model.lookup(class, MemberKind::Constant, constant).first()?;
        (constant.get().visibility != Visibility::Public).then(|| constant.file().path.clone())
    }
}

impl Snippet {
    /// It must name nothing.
    pub fn of_literal(code: &str) -> Self {
        Self { pieces: vec![Piece::Code(code.to_owned())], ..Self::default() }
    }

    /// As it stands in the class `inside`. `spell` gives a class's name there.
    pub fn code(&self, inside: Option<ClassRef<'_>>, mut spell: impl FnMut(&str) -> String) -> String {
        let code = |piece: &Piece| match piece {
            Piece::Code(code) => code.clone(),
            Piece::Class { full_name, is_self: true } if inside.is_some_and(|own| own.name() == full_name) => {
                "self".to_owned()
            }
            Piece::Class { full_name, .. } => spell(full_name),
        };
        self.pieces.iter().map(code).collect()
    }

    pub fn first_class(&self) -> Option<String> {
        self.pieces.iter().find_map(|piece| match piece {
            Piece::Class { full_name, .. } => Some(full_name.clone()),
            Piece::Code(_) => None,
        })
    }
}
