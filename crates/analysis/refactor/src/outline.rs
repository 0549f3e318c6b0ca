//! The declarations of one text, as a language server's document symbols.

use php_ast::Span;
use serde::Serialize;
use syntax::php::{CONSTRUCTOR, Class, ClassKind, Global, Member, MemberForm, MemberKind, NameKind, short_name};

/// As in the Language Server Protocol.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentSymbol {
    pub name: String,
    pub kind: u8,
    /// Its whole declaration.
    pub range: LineRange,
    /// Its name.
    pub selection_range: LineRange,
    pub children: Vec<DocumentSymbol>,
}

#[derive(Debug, Serialize)]
pub struct LineRange {
    pub start: LinePosition,
    pub end: LinePosition,
}

/// Both count from 0, and `character` counts UTF-16 units.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct LinePosition {
    pub line: usize,
    pub character: usize,
}

/// The numbers of the Language Server Protocol.
#[derive(Clone, Copy)]
enum Kind {
    Class = 5,
    Method = 6,
    Property = 7,
    Constructor = 9,
    Enum = 10,
    Interface = 11,
    Function = 12,
    Constant = 14,
    EnumMember = 22,
}

struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

/// Every named class, function and constant is at the top, wherever it is declared. Lines end with `\n`.
pub fn of(text: &str) -> Vec<DocumentSymbol> {
    let facts = syntax::php::parse("", text);
    let lines = Lines::of(text);
    let mut globals: Vec<&Global> = facts.globals.iter().collect();
    globals.sort_by_key(|global| global.declaration.name.start);
    let class_of = |global: &Global| global.class.map(|index| &facts.classes[index]);
    globals.into_iter().map(|global| global_symbol(&lines, global, class_of(global))).collect()
}

fn global_symbol(lines: &Lines<'_>, global: &Global, class: Option<&Class>) -> DocumentSymbol {
    let kind = match (global.kind, class.map(|class| class.kind)) {
        (NameKind::Function, _) => Kind::Function,
        (NameKind::Constant, _) => Kind::Constant,
        (NameKind::Class, Some(ClassKind::Interface)) => Kind::Interface,
        (NameKind::Class, Some(ClassKind::Enum)) => Kind::Enum,
        (NameKind::Class, _) => Kind::Class,
    };
    let members = class.map_or(&[][..], |class| &class.members);
    // These two have no body to read or to replace.
    let written = members.iter().filter(|member| !matches!(member.form, MemberForm::Virtual | MemberForm::TraitAlias));
    DocumentSymbol {
        name: short_name(&global.full_name).to_owned(),
        kind: kind as u8,
        range: lines.range(global.declaration.whole),
        selection_range: lines.range(global.declaration.name),
        children: written.map(|member| member_symbol(lines, member)).collect(),
    }
}

fn member_symbol(lines: &Lines<'_>, member: &Member) -> DocumentSymbol {
    let kind = match member.kind {
        MemberKind::Method if member.name.eq_ignore_ascii_case(CONSTRUCTOR) => Kind::Constructor,
        MemberKind::Method => Kind::Method,
        MemberKind::Property => Kind::Property,
        MemberKind::Constant if member.form == MemberForm::EnumCase => Kind::EnumMember,
        MemberKind::Constant => Kind::Constant,
    };
    let sigil = if member.kind == MemberKind::Property { "$" } else { "" };
    let name = member.declaration.name;
    DocumentSymbol {
        name: format!("{sigil}{}", member.name),
        kind: kind as u8,
        range: lines.range(member.declaration.whole),
        selection_range: lines.range(Span::new(name.start.saturating_sub(sigil.len() as u32), name.end)),
        children: Vec::new(),
    }
}

impl<'t> Lines<'t> {
    fn of(text: &'t str) -> Self {
        let later_starts = text.match_indices('\n').map(|(end, _)| end + 1);
        Self { text, starts: std::iter::once(0).chain(later_starts).collect() }
    }

    fn range(&self, span: Span) -> LineRange {
        LineRange { start: self.position(span.start), end: self.position(span.end) }
    }

    fn position(&self, offset: u32) -> LinePosition {
        // A recovered syntax tree can give an offset that is not in the text.
        let offset = self.text.floor_char_boundary(offset as usize);
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        let character = self.text[self.starts[line]..offset].encode_utf16().count();
        LinePosition { line, character }
    }
}
