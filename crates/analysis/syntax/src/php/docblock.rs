//! The tags of a docblock that give a type or name a symbol. Its prose is left alone.

use php_ast::{Comment, CommentKind, Span};

use super::docblock_types::{leading_name, skip_margin, split_type};
use super::{AccessForm, MemberKind, NameKind, Reader, Recipe, TypeId};
use crate::text::is_identifier;

/// These give a name to a type that is no class.
const TYPE_NAMING_TAGS: [&str; 5] = ["template", "template-covariant", "template-contravariant", "type", "import-type"];

#[derive(Default)]
pub struct Docblock<'s> {
    span: Option<Span>,
    pub result: Option<TypeId>,
    parameters: Vec<(&'s str, TypeId)>,
    assertions: Vec<(&'s str, TypeId)>,
    /// `@var`, which need not name its variable.
    pub variables: Vec<(Option<&'s str>, TypeId)>,
    /// `@method` and `@property`.
    pub virtual_members: Vec<(MemberKind, Span, TypeId)>,
    /// The classes of annotations such as `@ORM\Column`.
    pub annotations: Vec<String>,
    pub templates: Vec<TypeId>,
    /// `@extends`, `@implements` and `@use`.
    pub supertypes: Vec<TypeId>,
}

impl Docblock<'_> {
    /// A declaration's range, with this docblock.
    pub fn widen(&self, declaration: Span) -> Span {
        self.span.map_or(declaration, |span| span.merge(declaration))
    }

    /// The last tag counts, since `@phpstan-param` follows the `@param` that it refines.
    pub fn parameter(&self, name: &str) -> Option<TypeId> {
        let (_, type_id) = self.parameters.iter().rfind(|(documented, _)| *documented == name)?;
        Some(*type_id)
    }

    pub fn assertion(&self, parameter: &str) -> Option<TypeId> {
        let (_, type_id) = self.assertions.iter().rfind(|(asserted, _)| *asserted == parameter)?;
        Some(*type_id)
    }

    pub fn variable(&self, name: &str) -> Option<TypeId> {
        let (_, type_id) =
            self.variables.iter().rfind(|(documented, _)| documented.is_none() || *documented == Some(name))?;
        Some(*type_id)
    }
}

/// Each tag's name, and the rest of the comment after it.
fn tags(comment: &str) -> impl Iterator<Item = (&str, &str)> {
    comment.match_indices('@').filter_map(|(at, _)| {
        let is_tag = comment[..at].ends_with([' ', '\t', '*', '{', '(', '=', ',']);
        let name = leading_name(&comment[at + 1..]);
        (is_tag && !name.is_empty()).then(|| (name, &comment[at + 1 + name.len()..]))
    })
}

/// `@phpstan-var` and `@psalm-var` are `@var`.
fn plain_tag(tag: &str) -> &str {
    ["phpstan-", "psalm-", "phan-"].iter().find_map(|tool| tag.strip_prefix(tool)).unwrap_or(tag)
}

/// The name in ` $name`, ` &$name` or ` ...$name` at the start of `text`.
fn leading_variable(text: &str) -> Option<&str> {
    let name = leading_name(skip_margin(text).trim_start_matches(['&', '.']).strip_prefix('$')?);
    is_identifier(name).then_some(name)
}

/// Some editors write `@var $box Box`. But `$this` is itself the type, unless a name follows it.
fn variable_before_type(text: &str) -> Option<&str> {
    let name = leading_variable(text)?;
    let is_type = name == "this" && !text["$this".len()..].trim_start().starts_with(char::is_alphabetic);
    if is_type { None } else { Some(name) }
}

impl<'s> Reader<'s> {
    /// A comment that belongs to no declaration or statement.
    pub(super) fn loose_comment(&mut self, comment: &Comment<'s>) -> Docblock<'s> {
        let has_tags = comment.kind == CommentKind::Doc || comment.text.starts_with("/* @var ");
        self.docblock(has_tags.then_some(comment))
    }

    /// Gives a type to the variables that nothing has assigned, and that a comment before `offset` annotates.
    pub(super) fn bind_loose_annotations(&mut self, offset: u32) {
        while self.loose_annotations.front().is_some_and(|comment| comment.span.start < offset) {
            let Some(comment) = self.loose_annotations.pop_front() else { return };
            for (name, annotation) in self.loose_comment(&comment).variables {
                let Some(name) = name else { continue };
                if self.frame.state.type_of(name) == TypeId::UNKNOWN {
                    self.bind(name, annotation);
                }
            }
        }
    }

    pub(super) fn docblock(&mut self, comment: Option<&Comment<'s>>) -> Docblock<'s> {
        let Some(comment) = comment else { return Docblock::default() };
        let text = self.text(comment.span);
        let mut docblock = Docblock { span: Some(comment.span), ..Docblock::default() };
        self.name_types(text, &mut docblock);
        for (tag, rest) in tags(text) {
            self.tag(tag, rest.trim_start_matches([' ', '\t']), &mut docblock);
        }
        docblock
    }

    /// A `@template` or an alias can be used above the tag that names it.
    fn name_types(&mut self, text: &'s str, docblock: &mut Docblock<'s>) {
        let naming = || tags(text).filter(|(tag, _)| TYPE_NAMING_TAGS.contains(&plain_tag(tag)));
        self.type_variables.extend(naming().map(|(_, rest)| (leading_name(rest.trim_start()), TypeId::UNKNOWN)));
        let mut named = Vec::new();
        for (tag, rest) in naming() {
            let name = leading_name(rest.trim_start());
            let after_name = rest.trim_start()[name.len()..].trim_start_matches(' ');
            let is_alias = tag.ends_with("type");
            let bound = ["of ", "as "].iter().find_map(|word| after_name.strip_prefix(word));
            let other = ["from ", "="].iter().find_map(|word| after_name.strip_prefix(word));
            let written = bound.or(other).or(is_alias.then_some(after_name));
            let read = written.map(|written| self.leading_type(written.trim_start()).0);
            if !is_alias && !named.contains(&name) {
                let template = self.add_type(Recipe::Template { bound: bound.and(read).unwrap_or_default() });
                self.type_variables.push((name, template));
                docblock.templates.push(template);
                named.push(name);
            }
        }
    }

    fn tag(&mut self, tag: &'s str, rest: &'s str, docblock: &mut Docblock<'s>) {
        match plain_tag(tag) {
            "param" => {
                let (documented, after) = self.leading_type(rest);
                docblock.parameters.extend(leading_variable(after).map(|name| (name, documented)));
            }
            "assert" if !rest.starts_with('!') => {
                let (asserted, after) = self.leading_type(rest.trim_start_matches('='));
                // `$box->lid` is a part of the argument.
                let is_whole = |name: &&str| !self.source[self.span_of(name).end as usize..].starts_with(['-', '[']);
                docblock.assertions.extend(leading_variable(after).filter(is_whole).map(|name| (name, asserted)));
            }
            "var" => {
                let first = variable_before_type(rest);
                let from_type = first.map_or(rest, |name| rest["$".len() + name.len()..].trim_start());
                let (documented, after) = self.leading_type(from_type);
                docblock.variables.push((first.or(leading_variable(after)), documented));
            }
            "return" => docblock.result = Some(self.leading_type(rest).0),
            "property" | "property-read" | "property-write" => {
                let (documented, after) = self.leading_type(rest);
                if let Some(name) = leading_variable(after) {
                    docblock.virtual_members.push((MemberKind::Property, self.span_of(name), documented));
                }
            }
            "method" => self.virtual_method(rest, docblock),
            "extends" | "implements" | "use" | "template-extends" | "template-implements" | "template-use" => {
                docblock.supertypes.push(self.leading_type(rest).0);
            }
            "throws" | "mixin" | "require-extends" | "require-implements" | "assert" | "assert-if-true"
            | "assert-if-false" | "param-out" | "param-closure-this" | "self-out" | "this-out" | "sealed"
            | "inheritors" => _ = self.leading_type(rest.trim_start_matches(['!', '='])),
            "see" | "link" | "uses" | "covers" | "coversDefaultClass" | "used-by" | "expectedException" => {
                self.cross_reference(rest);
            }
            "dataProvider" | "depends" => {
                let name = leading_name(rest);
                if rest[name.len()..].starts_with("::") {
                    self.cross_reference(rest);
                } else {
                    let test = self.this_type();
                    self.add_access(MemberKind::Method, AccessForm::Docblock, self.span_of(name), test);
                }
            }
            _ if tag.starts_with(|first: char| first.is_ascii_uppercase() || first == '\\') => {
                self.annotation(tag, rest, docblock);
            }
            _ => {}
        }
    }

    /// `@method static Box make(Lid $lid)`
    fn virtual_method(&mut self, rest: &'s str, docblock: &mut Docblock<'s>) {
        let is_call = |text: &str| text[leading_name(text).len()..].starts_with('(');
        let mut rest = rest.strip_prefix("static ").map_or(rest, str::trim_start);
        let mut result = TypeId::UNKNOWN;
        if !is_call(rest) {
            (result, rest) = self.leading_type(rest);
            rest = rest.trim_start();
        }
        let name = leading_name(rest);
        if is_identifier(name) && is_call(rest) {
            docblock.virtual_members.push((MemberKind::Method, self.span_of(name), result));
            self.names_in_type(split_type(&rest[name.len()..]).0);
        }
    }

    /// `@see Box`, `@see Box::make()`, `@see Box::$size` or `@see make()`.
    fn cross_reference(&mut self, rest: &'s str) {
        let name = leading_name(rest);
        let after = &rest[name.len()..];
        if name.is_empty() || name.contains('-') || (after.starts_with(':') && !after.starts_with("::")) {
            return;
        }
        if after.starts_with("()") {
            let function = self.add_name(NameKind::Function, self.span_of(name));
            self.facts.names[function].in_docblock = true;
            if self.class.is_some() {
                let own = self.this_type();
                self.add_access(MemberKind::Method, AccessForm::Docblock, self.span_of(name), own);
            }
            return;
        }
        // `@see the manual` is prose.
        if after.starts_with("::") || name.contains(|letter: char| letter.is_ascii_uppercase()) {
            let class = self.class_type(self.span_of(name), true);
            self.member_in_docblock(class, after);
        }
    }

    /// `::$size`, `::make()` or `::LIMIT` at the start of `text`.
    pub(super) fn member_in_docblock(&mut self, class: TypeId, text: &'s str) {
        let Some(member) = text.strip_prefix("::") else { return };
        let name = leading_name(member.trim_start_matches('$'));
        let kinds: &[MemberKind] = if member.starts_with('$') {
            &[MemberKind::Property]
        } else if member[name.len()..].starts_with('(') {
            &[MemberKind::Method]
        } else {
            &[MemberKind::Method, MemberKind::Constant]
        };
        for kind in kinds {
            self.add_access(*kind, AccessForm::Docblock, self.span_of(name), class);
        }
    }

    /// `@ORM\Entity(repositoryClass=BoxRepository::class)`
    fn annotation(&mut self, name: &'s str, rest: &'s str, docblock: &mut Docblock<'s>) {
        let is_imported = self.scope().import(NameKind::Class, name).is_some();
        if !(is_imported || name.contains('\\') || rest.starts_with('(')) {
            return;
        }
        self.class_type(self.span_of(name), true);
        docblock.annotations.push(self.scope().resolve(NameKind::Class, name).full_name);
        if !rest.starts_with('(') {
            return;
        }
        let arguments = split_type(rest).0;
        self.facts.literals.push(super::Literal { span: self.span_of(arguments), role: super::Role::Annotation });
        for (index, _) in arguments.match_indices("::") {
            let before =
                arguments[..index].trim_end_matches(|letter: char| letter.is_alphanumeric() || "_\\".contains(letter));
            if before.len() < index && !before.ends_with('"') {
                let class = self.class_type(self.span_of(&arguments[before.len()..index]), true);
                self.member_in_docblock(class, &arguments[index..]);
            }
        }
    }
}
