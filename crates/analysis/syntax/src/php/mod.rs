//! From a file's text to its [`Facts`]. Nothing here looks at another file.
//!
//! One [`Reader`] walks the syntax tree. Its methods are spread over this folder by what they read.

mod assertions;
mod by_name;
mod calls;
mod classes;
mod docblock;
mod docblock_types;
mod expression;
mod expressions;
mod facts;
mod forms;
mod functions;
mod recipe;
mod scope;
mod statements;
mod stores;
mod strings;
mod values;
mod variables;

use std::collections::{HashMap, VecDeque};

pub use expression::*;
pub use facts::*;
use php_ast::{Comment, Name, Span};
use php_rs_parser::bumpalo::Bump;
use php_rs_parser::diagnostics::Phase;
pub use recipe::{Field, Pattern, Recipe, TypeId};
pub use scope::{Import, Scope};
pub use strings::class_in_string;
use variables::Frame;

use crate::text::is_word_byte;

/// Far past any real source, and well within [`crate::STACK_BYTES`].
const MOST_DEPTH: usize = 10_000;

struct Reader<'s> {
    source: &'s str,
    facts: Facts,
    /// Places in [`Facts::scopes`] and [`Facts::classes`].
    scope: usize,
    class: Option<usize>,
    frame: Frame<'s>,
    /// The names that `@template` and type aliases have given to what is no class.
    type_variables: Vec<(&'s str, TypeId)>,
    /// The call and the position of the argument that is about to be read, if that is a closure.
    callback_of: Option<(Callee, usize)>,
    /// The comments ahead that belong to no statement and have a `@var`, as at the top of a template.
    loose_annotations: VecDeque<Comment<'s>>,
    depth: usize,
    /// The record of each expression that has been read, by its address in the syntax tree.
    records: HashMap<usize, ExpressionId>,
}

pub fn parse(path: &str, source: &str) -> Facts {
    let arena = Bump::new();
    let options = php_rs_parser::ParseOptions::default().source_map(false);
    let parsed = php_rs_parser::parse_arena_with(&arena, source, &options);
    let fault = parsed.errors.iter().find(|error| error.leaves_ast_incomplete()).map(ToString::to_string);
    let (loose_annotations, mut comments): (VecDeque<_>, _) =
        parsed.comments.iter().cloned().partition(|comment| comment.text.contains("@var "));
    let mut reader = Reader { loose_annotations, ..Reader::new(source) };
    reader.facts.path = path.into();
    reader.facts.fault = fault;
    let syntax_errors = parsed.errors.iter().filter(|error| error.phase() == Phase::Parse);
    reader.facts.first_error = syntax_errors.map(|error| error.span().start).min();
    reader.add_part(Span::default(), Form::Unknown);
    reader.top_level(&parsed.program.stmts);
    comments.append(&mut reader.loose_annotations);
    for comment in &comments {
        reader.scope = reader.facts.scopes.iter().rposition(|scope| scope.start <= comment.span.start).unwrap_or(0);
        reader.loose_comment(comment);
    }
    reader.facts.returned = reader.frame.returns.pop();
    reader.facts.shrink();
    reader.facts
}

/// Reads a type by itself, as a docblock would write it. Gives its recipes, and the one that is the whole.
pub fn parse_type(written: &str) -> (Vec<Recipe>, TypeId) {
    let mut reader = Reader::new(written);
    let whole = reader.docblock_type(written, 0);
    (reader.facts.types, whole)
}

/// The variables of every `global` statement. A function can assign those while the top level runs.
fn declared_global(source: &str) -> Vec<&str> {
    let lists = source.split("global $").skip(1).filter_map(|rest| rest.split(';').next());
    lists.flat_map(|list| list.split(',')).map(|variable| variable.trim().trim_start_matches('$')).collect()
}

/// Empty if a recovered syntax tree gives a range that is not in the text.
pub fn slice(source: &str, span: Span) -> &str {
    source.get(span.start as usize..span.end as usize).unwrap_or_default()
}

/// What takes one item out of a list, with its comma. `None` if it is the only one.
fn list_item(items: &[Span], index: usize) -> Option<Span> {
    let item = items[index];
    match items.get(index + 1) {
        Some(next) => Some(Span::new(item.start, next.start)),
        None => index.checked_sub(1).map(|previous| Span::new(items[previous].end, item.end)),
    }
}

impl<'s> Reader<'s> {
    fn new(source: &'s str) -> Self {
        let header_end = source.find("<?php").map_or(0, |start| start + "<?php".len()) as u32;
        let scopes = vec![Scope { header_end, ..Scope::default() }];
        Self {
            source,
            facts: Facts { scopes, types: Recipe::constants(), ..Facts::default() },
            scope: 0,
            class: None,
            frame: Frame { aliased: declared_global(source), ..Frame::default() },
            type_variables: Vec::new(),
            callback_of: None,
            loose_annotations: VecDeque::new(),
            depth: 0,
            records: HashMap::new(),
        }
    }

    fn text(&self, span: Span) -> &'s str {
        slice(self.source, span)
    }

    /// Where a part of the source lies in it.
    fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.source.as_ptr().addr();
        Span::new(start as u32, (start + part.len()) as u32)
    }

    /// The name in `$name` or `${name}`.
    fn bare_name(&self, span: Span) -> Span {
        let written = self.text(span);
        let name = written.trim_start_matches(['&', '$', '{']);
        let start = span.start + (written.len() - name.len()) as u32;
        let length = name.bytes().take_while(|byte| is_word_byte(*byte)).count();
        Span::new(start, start + length as u32)
    }

    /// `name` for `$name`.
    fn variable_name(&self, span: Span) -> &'s str {
        self.text(self.bare_name(span))
    }

    fn add_type(&mut self, new: Recipe) -> TypeId {
        self.facts.types.push(new);
        TypeId(self.facts.types.len() - 1)
    }

    fn union(&mut self, mut types: Vec<TypeId>) -> TypeId {
        types.dedup();
        match types[..] {
            [] => TypeId::SCALAR,
            [only] => only,
            _ => self.add_type(Recipe::Union(types)),
        }
    }

    /// For syntax that a later release of the parser adds. The file then counts as not understood.
    fn unknown_syntax(&mut self) -> TypeId {
        self.facts.fault.get_or_insert_with(|| "it has syntax that the index does not know".to_owned());
        TypeId::UNKNOWN
    }

    fn scope(&self) -> &Scope {
        &self.facts.scopes[self.scope]
    }

    fn add_name(&mut self, kind: NameKind, span: Span) -> usize {
        self.facts.names.push(NameUse { kind, span, scope: self.scope, in_docblock: false, keyword_for: None });
        self.facts.names.len() - 1
    }

    /// Records a class's name, and gives it in full.
    fn class_name(&mut self, name: &Name<'_, '_>) -> String {
        self.add_name(NameKind::Class, name.span());
        self.full_class_name(name)
    }

    fn full_class_name(&self, name: &Name<'_, '_>) -> String {
        self.scope().resolve(NameKind::Class, self.text(name.span())).full_name
    }

    /// Records a class's name, or `self`, `static` or `parent`, and gives the type of its instances.
    fn class_type(&mut self, span: Span, in_docblock: bool) -> TypeId {
        let written = self.text(span);
        let is = |keyword: &str| written.eq_ignore_ascii_case(keyword);
        let class = self.class.map(|index| (index, &self.facts.classes[index]));
        let (instance, keyword_for) = match class {
            Some((index, class)) if is("static") || (is("self") && class.kind == ClassKind::Trait) => {
                (Recipe::This(index), Some(class.full_name.clone()))
            }
            Some((index, class)) if is("self") => (Recipe::Own(index), Some(class.full_name.clone())),
            Some((_, Class { parent: Some(parent), .. })) if is("parent") => {
                (Recipe::Instance(parent.clone()), Some(parent.clone()))
            }
            _ if is("self") || is("static") || is("parent") => return TypeId::UNKNOWN,
            _ => (Recipe::Instance(self.scope().resolve(NameKind::Class, written).full_name), None),
        };
        self.facts.names.push(NameUse { kind: NameKind::Class, span, scope: self.scope, in_docblock, keyword_for });
        self.add_type(instance)
    }

    fn this_type(&mut self) -> TypeId {
        self.class.map_or(TypeId::UNKNOWN, |class| self.add_type(Recipe::This(class)))
    }

    fn add_access(&mut self, kind: MemberKind, form: AccessForm, name: Span, receiver: TypeId) -> usize {
        self.facts.accesses.push(Access { kind, form, name, receiver, inside: self.class });
        self.facts.accesses.len() - 1
    }

    fn add_computed(&mut self, span: Span, receiver: TypeId, reach: Reach) {
        self.facts.computed_accesses.push(ComputedAccess { span, receiver, reach });
    }
}
