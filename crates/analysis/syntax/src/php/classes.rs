//! Classes, interfaces, traits and enums, with their members.

use php_ast::{
    Attribute, ClassBody, ClassConstDecl, ClassDecl, ClassMemberKind, Comment, EnumCase, EnumDecl, EnumMemberKind,
    Ident, InterfaceDecl, MethodDecl, Name, PropertyDecl, Span, TraitAdaptationKind, TraitDecl, TraitUseDecl,
    Visibility,
};

use super::functions::is_promoted;
use super::{
    AccessForm, Class, ClassKind, Declaration, Member, MemberForm, MemberKind, NameKind, Reader, Recipe, Signature,
    TraitRule, TypeId, list_item,
};
use crate::text::skip_trivia;

const CLASS_MODIFIERS: [&str; 3] = ["abstract", "final", "readonly"];

/// What the four kinds of class have in common.
struct Header<'t, 'a, 's> {
    kind: ClassKind,
    name: Option<Ident<'s>>,
    parent: Option<&'t Name<'a, 's>>,
    interfaces: &'t [Name<'a, 's>],
    attributes: &'t [Attribute<'a, 's>],
    comment: Option<&'t Comment<'s>>,
    span: Span,
}

impl<'s> Reader<'s> {
    pub(super) fn class(&mut self, class: &ClassDecl<'_, 's>, span: Span) -> usize {
        let header = Header {
            kind: if class.modifiers.is_abstract { ClassKind::Abstract } else { ClassKind::Concrete },
            name: class.name,
            parent: class.extends.as_ref(),
            interfaces: &class.implements,
            attributes: &class.attributes,
            comment: class.doc_comment.as_ref(),
            span: self.with_modifiers(span),
        };
        self.declare(&header, |reader| reader.members(&class.body))
    }

    /// The parser begins a class that has no attribute at its keyword.
    fn with_modifiers(&self, mut span: Span) -> Span {
        loop {
            let before = self.text(Span::new(0, span.start)).trim_end();
            let word = before.rsplit(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or_default();
            let is_on_its_line = !self.text(Span::new(before.len() as u32, span.start)).contains('\n');
            if !is_on_its_line || !CLASS_MODIFIERS.iter().any(|modifier| modifier.eq_ignore_ascii_case(word)) {
                return span;
            }
            span.start = (before.len() - word.len()) as u32;
        }
    }

    pub(super) fn interface(&mut self, interface: &InterfaceDecl<'_, 's>, span: Span) {
        let header = Header {
            kind: ClassKind::Interface,
            name: Some(interface.name),
            parent: None,
            interfaces: &interface.extends,
            attributes: &interface.attributes,
            comment: interface.doc_comment.as_ref(),
            span,
        };
        self.declare(&header, |reader| reader.members(&interface.body));
    }

    pub(super) fn trait_declaration(&mut self, declaration: &TraitDecl<'_, 's>, span: Span) {
        let header = Header {
            kind: ClassKind::Trait,
            name: Some(declaration.name),
            parent: None,
            interfaces: &[],
            attributes: &declaration.attributes,
            comment: declaration.doc_comment.as_ref(),
            span,
        };
        self.declare(&header, |reader| reader.members(&declaration.body));
    }

    pub(super) fn enum_declaration(&mut self, declaration: &EnumDecl<'_, 's>, span: Span) {
        let header = Header {
            kind: ClassKind::Enum,
            name: Some(declaration.name),
            parent: None,
            interfaces: &declaration.implements,
            attributes: &declaration.attributes,
            comment: declaration.doc_comment.as_ref(),
            span,
        };
        let index = self.declare(&header, |reader| {
            for member in declaration.body.members.iter() {
                match &member.kind {
                    EnumMemberKind::Case(case) => reader.enum_case(case, member.span),
                    EnumMemberKind::Method(method) => reader.method(method, member.span),
                    EnumMemberKind::ClassConst(constant) => reader.constant(constant, member.span),
                    EnumMemberKind::TraitUse(traits) => reader.trait_use(traits),
                    EnumMemberKind::Property(property) => reader.property(property, member.span),
                    _ => _ = reader.unknown_syntax(),
                }
            }
        });
        let implied = if declaration.scalar_type.is_some() { "BackedEnum" } else { "UnitEnum" };
        self.facts.classes[index].interfaces.push(implied.to_owned());
    }

    fn declare(&mut self, header: &Header<'_, '_, 's>, read_members: impl FnOnce(&mut Self)) -> usize {
        let full_name = header.name.map(|name| self.scope().qualify(self.text(name.span))).unwrap_or_default();
        let parent = header.parent.map(|parent| self.class_name(parent));
        let interfaces = header.interfaces.iter().map(|interface| self.class_name(interface)).collect();
        let index = self.facts.classes.len();
        self.facts.classes.push(Class {
            full_name,
            kind: header.kind,
            place: header.name.map_or(Span::new(header.span.start, header.span.start), |name| name.span),
            parent,
            interfaces,
            traits: Vec::new(),
            trait_rules: Vec::new(),
            global: None,
            members: Vec::new(),
            templates: Vec::new(),
            generic_supertypes: Vec::new(),
        });

        let outer_class = self.class.replace(index);
        let outer_frame = std::mem::take(&mut self.frame);
        let docblock = self.docblock(header.comment);
        self.facts.classes[index].templates.clone_from(&docblock.templates);
        self.facts.classes[index].generic_supertypes.clone_from(&docblock.supertypes);
        let name = self.facts.classes[index].place;
        let declaration = self.declaration(name, header.span, header.attributes, &docblock);
        read_members(self);
        self.share_statements(index);
        for &(kind, name, written) in &docblock.virtual_members {
            let declared = self.documented(TypeId::UNKNOWN, Some(written));
            let declaration = Declaration { name, whole: name, ..Declaration::default() };
            self.add_member(
                kind,
                MemberForm::Virtual,
                None,
                declaration,
                Signature { declared, ..Signature::default() },
            );
        }
        self.class = outer_class;
        self.frame = outer_frame;

        if header.name.is_some() {
            self.facts.classes[index].global = Some(self.facts.globals.len());
            self.add_global(NameKind::Class, declaration, Some(index), Signature::default());
        }
        index
    }

    fn members(&mut self, body: &ClassBody<'_, 's>) {
        for member in body.members.iter() {
            match &member.kind {
                ClassMemberKind::Property(property) => self.property(property, member.span),
                ClassMemberKind::Method(method) => self.method(method, member.span),
                ClassMemberKind::ClassConst(constant) => self.constant(constant, member.span),
                ClassMemberKind::TraitUse(traits) => self.trait_use(traits),
                _ => _ = self.unknown_syntax(),
            }
        }
    }

    /// The parser gives each name of `const A = 1, B = 2;` a part of the statement. This gives each the whole.
    fn share_statements(&mut self, class: usize) {
        let source = self.source;
        let code_after = |span: Span| skip_trivia(source.get(span.end as usize..).unwrap_or_default());
        let is_continued = |member: &Member| {
            let can_share = member.form == MemberForm::Plain && member.kind != MemberKind::Method;
            can_share && code_after(member.declaration.whole).starts_with(',')
        };
        for statement in self.facts.classes[class].members.chunk_by_mut(|member, _| is_continued(member)) {
            let last = &statement[statement.len() - 1];
            let mut whole = statement[0].declaration.whole.merge(last.declaration.whole);
            let rest = code_after(whole);
            if rest.starts_with(';') && statement[0].form == MemberForm::Plain {
                whole.end = (source.len() - rest.len() + 1) as u32;
            }
            if statement.len() == 1 {
                statement[0].declaration.whole = whole;
                continue;
            }
            let item = |member: &Member| {
                let sigil = u32::from(member.kind == MemberKind::Property);
                let end = member.declaration.whole.end.min(whole.end - 1);
                Span::new(member.declaration.name.start - sigil, end.max(member.declaration.name.end))
            };
            let items: Vec<Span> = statement.iter().map(item).collect();
            for (index, member) in statement.iter_mut().enumerate() {
                member.declaration.whole = whole;
                member.declaration.list_item = list_item(&items, index);
            }
        }
    }

    fn add_member(
        &mut self,
        kind: MemberKind,
        form: MemberForm,
        visibility: Option<Visibility>,
        declaration: Declaration,
        signature: Signature,
    ) {
        let name = self.text(declaration.name).to_owned();
        let visibility = visibility.unwrap_or(Visibility::Public);
        if let Some(class) = self.class.filter(|_| !name.is_empty()) {
            self.facts.classes[class].members.push(Member { kind, name, form, visibility, declaration, signature });
        }
    }

    fn is_in_interface(&self) -> bool {
        self.class.is_some_and(|class| self.facts.classes[class].kind == ClassKind::Interface)
    }

    fn method(&mut self, method: &MethodDecl<'_, 's>, span: Span) {
        let outer_variables = self.type_variables.len();
        let docblock = self.docblock(method.doc_comment.as_ref());
        let declaration = self.declaration(method.name.span, span, &method.attributes, &docblock);
        let first_access = self.facts.accesses.len();
        let (signature, parameters) =
            self.signature(&method.params, method.return_type.as_ref(), method.body, &docblock);
        if method.by_ref {
            self.give_away_properties(first_access);
        }
        self.type_variables.truncate(outer_variables);
        let signature = Signature { is_static: method.modifiers.is_static, ..signature };
        let form = if method.body.is_some() { MemberForm::Plain } else { MemberForm::Abstract };
        self.add_member(MemberKind::Method, form, method.modifiers.visibility, declaration, signature);

        let with_comment = |parameter: &php_ast::Param<'_, 's>| {
            parameter.doc_comment.as_ref().map_or(parameter.span, |comment| comment.span.merge(parameter.span))
        };
        let items: Vec<Span> = method.params.iter().map(with_comment).collect();
        for (index, (parameter, read)) in method.params.iter().zip(parameters).enumerate() {
            if is_promoted(parameter) {
                let name = self.bare_name(parameter.name.span);
                let declaration = Declaration {
                    name,
                    whole: items[index],
                    list_item: list_item(&items, index),
                    attributes: read.attributes,
                    annotations: Vec::new(),
                };
                let signature = Signature {
                    declared: read.value,
                    value: read.default,
                    classes: self.classes_in(parameter.type_hint.as_ref()),
                    ..Signature::default()
                };
                let visibility = parameter.modifiers.visibility;
                self.add_member(MemberKind::Property, MemberForm::Promoted, visibility, declaration, signature);
            }
        }
    }

    fn property(&mut self, property: &PropertyDecl<'_, 's>, span: Span) {
        let docblock = self.docblock(property.doc_comment.as_ref());
        let declaration = self.declaration(self.bare_name(property.name.span), span, &property.attributes, &docblock);
        let hint = self.type_hint(property.type_hint.as_ref());
        let declared = self.documented(hint, docblock.variable(self.text(declaration.name)));
        self.optional(property.default.as_ref());
        self.hooks(&property.hooks, declared);
        let is_abstract = property.modifiers.is_abstract || self.is_in_interface();
        let form = if is_abstract { MemberForm::Abstract } else { MemberForm::Plain };
        let value = property.default.as_ref().map(|default| self.recorded(default));
        let classes = self.classes_in(property.type_hint.as_ref());
        let (is_static, has_hooks) = (property.modifiers.is_static, !property.hooks.is_empty());
        let signature = Signature { declared, classes, value, is_static, has_hooks, ..Signature::default() };
        self.add_member(MemberKind::Property, form, property.modifiers.visibility, declaration, signature);
    }

    fn constant(&mut self, constant: &ClassConstDecl<'_, 's>, span: Span) {
        let docblock = self.docblock(constant.doc_comment.as_ref());
        let declaration = self.declaration(constant.name.span, span, &constant.attributes, &docblock);
        let declared = self.type_hint(constant.type_hint);
        let inferred = self.expression(&constant.value);
        let value = Some(self.recorded(&constant.value));
        let signature = Signature { declared, inferred, value, ..Signature::default() };
        self.add_member(MemberKind::Constant, MemberForm::Plain, constant.modifiers.visibility, declaration, signature);
    }

    fn enum_case(&mut self, case: &EnumCase<'_, 's>, span: Span) {
        let docblock = self.docblock(case.doc_comment.as_ref());
        let declaration = self.declaration(case.name.span, span, &case.attributes, &docblock);
        self.optional(case.value.as_ref());
        let signature = Signature { declared: self.this_type(), ..Signature::default() };
        self.add_member(MemberKind::Constant, MemberForm::EnumCase, None, declaration, signature);
    }

    fn trait_use(&mut self, trait_use: &TraitUseDecl<'_, 's>) {
        let docblock = self.docblock(trait_use.doc_comment.as_ref());
        let names: Vec<String> = trait_use.traits.iter().map(|name| self.class_name(name)).collect();
        let Some(class) = self.class else { return };
        self.facts.classes[class].traits.extend(names);
        self.facts.classes[class].generic_supertypes.extend(docblock.supertypes);
        for adaptation in trait_use.adaptations.iter() {
            match &adaptation.kind {
                TraitAdaptationKind::Precedence { trait_name, method, insteadof } => {
                    let receiver = self.class_type(trait_name.span(), false);
                    self.add_access(MemberKind::Method, AccessForm::Code, method.span(), receiver);
                    for excluded in insteadof.iter() {
                        let (owner, method) = (self.class_name(excluded), self.text(method.span()).to_owned());
                        self.facts.classes[class].trait_rules.push(TraitRule::Exclude { owner, method });
                    }
                }
                TraitAdaptationKind::Alias { trait_name, method, new_modifier, new_name, .. } => {
                    let receiver = match trait_name {
                        Some(name) => self.class_type(name.span(), false),
                        None => self.add_type(Recipe::Own(class)),
                    };
                    let original = self.add_access(MemberKind::Method, AccessForm::Code, method.span(), receiver);
                    let Some(alias) = new_name else { continue };
                    let rule = TraitRule::Alias {
                        owner: trait_name.as_ref().map(|name| self.full_class_name(name)),
                        method: self.text(method.span()).to_owned(),
                        alias: self.text(alias.span()).to_owned(),
                    };
                    self.facts.classes[class].trait_rules.push(rule);
                    let declaration =
                        Declaration { name: alias.span(), whole: adaptation.span, ..Declaration::default() };
                    let declared = self.add_type(Recipe::Member(original));
                    let signature = Signature { declared, inferred: TypeId::UNKNOWN, ..Signature::default() };
                    self.add_member(MemberKind::Method, MemberForm::TraitAlias, *new_modifier, declaration, signature);
                }
                _ => _ = self.unknown_syntax(),
            }
        }
    }
}
