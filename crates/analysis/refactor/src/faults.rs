//! What PHP would reject when it runs a line, and a language server may not report.

use php::{ClassRef, GlobalRef, MemberRef, Model, Value};
use php_ast::{Span, Visibility};
use serde::Serialize;
use source::words::{Word, sorted};
use source::{File, FileRange, Origin};
use syntax::php::{Access, AccessForm, Argument, Callee, ClassKind, MemberForm, MemberKind, NameKind};
use syntax::php::{NamedArgument, Signature};

use crate::argument_types::refused_argument;

#[derive(Debug, Default, Serialize)]
pub struct Faults {
    pub faults: Vec<Fault>,
    /// Missing arguments, and `new` of an abstract class. Most language servers report these themselves.
    pub call_faults: Vec<Fault>,
    /// Each use of a class that is declared nowhere, with its full name.
    pub unknown_classes: Vec<NamedClass>,
    /// Those that the files declare, for PHP to check against their supertypes.
    pub classes: Vec<NamedClass>,
}

#[derive(Debug, Serialize)]
pub struct Fault {
    pub place: FileRange,
    pub message: String,
    pub is_certain: bool,
}

#[derive(Debug, Serialize)]
pub struct NamedClass {
    pub name: String,
    pub place: FileRange,
}

pub fn faults(model: &Model<'_>, paths: &[String]) -> Faults {
    let files = model.files;
    let mut found = Faults::default();
    for file in paths.iter().filter_map(|path| files.php_file(path)).filter(|file| file.php().fault.is_none()) {
        let inspector = Inspector { model, file };
        let facts = file.php();
        let mut add = |span: Span, is_certain: bool, message: Option<String>| {
            found.faults.extend(message.map(|message| Fault { place: file.place(span), message, is_certain }));
        };
        for (index, name) in facts.names.iter().enumerate() {
            add(name.span, true, inspector.undefined_constant(index));
        }
        for argument in &facts.named_arguments {
            add(argument.name, true, inspector.unknown_parameter(argument));
        }
        for access in facts.accesses.iter().filter(|access| access.kind == MemberKind::Method) {
            match access.form {
                AccessForm::Code => add(access.name, true, inspector.static_call(access)),
                AccessForm::Instantiation => add(access.name, true, inspector.hidden_constructor(access)),
                // The pair may as well be data.
                AccessForm::Text => add(access.name, false, inspector.missing_callable(access)),
                AccessForm::Docblock => {}
            }
        }
        for access in facts.accesses.iter().filter(|access| access.form == AccessForm::Code) {
            add(access.name, true, inspector.hidden_member(access));
        }
        for (callee, arguments) in &facts.arguments {
            let Some(span) = inspector.name_of(*callee) else { continue };
            add(span, true, inspector.wrong_argument(*callee, arguments));
            // PHP drops them without a word.
            add(span, false, inspector.surplus_arguments(*callee, arguments.len()));
        }
        for (callee, arguments) in &facts.arguments {
            let Some(span) = inspector.name_of(*callee) else { continue };
            let message =
                inspector.abstract_class(*callee).or_else(|| inspector.missing_arguments(*callee, arguments.len()));
            found.call_faults.extend(message.map(|message| Fault {
                place: file.place(span),
                message,
                is_certain: true,
            }));
        }
        for (index, name) in facts.names.iter().enumerate() {
            if name.kind == NameKind::Class && name.keyword_for.is_none() && model.meant_by(file, index).is_empty() {
                let full_name = model.full_name(&facts.scopes[name.scope], name.kind, file.slice(name.span));
                found.unknown_classes.push(NamedClass { name: full_name, place: file.place(name.span) });
            }
        }
        for global in GlobalRef::all_in(file).filter(|global| global.class().is_some()) {
            let place = file.place(global.get().declaration.whole);
            found.classes.push(NamedClass { name: global.get().full_name.clone(), place });
        }
    }
    found
}

/// A class's declaration with its namespace and imports, on its own lines. Running it declares the class, and no more.
pub fn standalone(model: &Model<'_>, name: &str, from: &str) -> Option<String> {
    let files = model.files;
    let global = *model.nearest(NameKind::Class, name, files.php_file(from)?).first()?;
    let file = global.file();
    let scope = &file.php().scopes[global.get().scope];
    let whole = global.get().declaration.whole;
    let imports: String = scope.imports.iter().map(|import| import.code()).collect();
    let lines_before = "\n".repeat(file.text()[..whole.start as usize].matches('\n').count());
    let declaration = file.slice(whole);
    let code = format!("namespace {} {{ {imports}{lines_before}{declaration} }}", scope.namespace);
    // Only of a file that was understood is it sure that the range holds nothing else.
    file.php().fault.is_none().then_some(code)
}

struct Inspector<'i, 'a> {
    model: &'i Model<'a>,
    file: &'a File,
}

impl<'a> Inspector<'_, 'a> {
    fn undefined_constant(&self, index: usize) -> Option<String> {
        let name = &self.file.php().names[index];
        let is_guarded = self.file.has_any(&[Word::of("defined")]);
        let is_a_use = name.kind == NameKind::Constant && !name.in_docblock && !is_guarded;
        let written = self.file.slice(name.span);
        let is_literal =
            ["true", "false", "null"].iter().any(|word| word.eq_ignore_ascii_case(written.trim_start_matches('\\')));
        (is_a_use && !is_literal && self.model.meant_by(self.file, index).is_empty())
            .then(|| format!("Constant '{written}' not found"))
    }

    /// The class of the receiver, if it has just one.
    fn receiver(&self, access: &Access) -> Option<ClassRef<'a>> {
        match &self.model.receivers(self.file, access.receiver)[..] {
            [Value::Object { classes, .. }] if classes.len() == 1 => Some(classes[0]),
            _ => None,
        }
    }

    fn method(&self, access: &Access) -> Option<MemberRef<'a>> {
        let reached = self.model.reached(self.file, access, self.file.member_name(access), &[self.receiver(access)?]);
        reached
            .first()?
            .first()
            .copied()
            .filter(|method| matches!(method.get().form, MemberForm::Plain | MemberForm::Abstract))
    }

    fn name_of(&self, callee: Callee) -> Option<Span> {
        match callee {
            Callee::Unknown => None,
            Callee::Function(name) => Some(self.file.php().names[name].span),
            Callee::Method(access) => Some(self.file.php().accesses[access].name),
        }
    }

    /// The full name, the signature and the file of what is called, if that is certain.
    fn declaration(&self, callee: Callee) -> Option<(String, &'a Signature, &'a File)> {
        match callee {
            Callee::Unknown => None,
            Callee::Function(name) => match self.model.meant_by(self.file, name)[..] {
                [function] => Some((function.get().full_name.clone(), &function.get().signature, function.file())),
                _ => None,
            },
            Callee::Method(access) => {
                let method = self.method(&self.file.php().accesses[access])?;
                Some((method.full_name(), &method.get().signature, method.file()))
            }
        }
    }

    fn missing_arguments(&self, callee: Callee, given: usize) -> Option<String> {
        // The list of PHP's own functions has no defaults.
        let (name, signature, _) = self.declaration(callee).filter(|(_, _, file)| file.origin != Origin::Php)?;
        let needed = signature
            .parameters
            .iter()
            .filter(|parameter| parameter.default.is_none() && !parameter.is_variadic)
            .count();
        (given < needed).then(|| format!("`{name}` gets {given} of the {needed} arguments that it needs"))
    }

    fn surplus_arguments(&self, callee: Callee, given: usize) -> Option<String> {
        let (name, signature, file) = self.declaration(callee).filter(|(_, _, file)| file.origin == Origin::Project)?;
        let taken = signature.parameters.len();
        if given <= taken || signature.parameters.iter().any(|parameter| parameter.is_variadic) {
            return None;
        }
        let readers = sorted(["func_get_args", "func_get_arg", "func_num_args"].map(Word::of));
        let override_takes_more = || {
            let Callee::Method(access) = callee else { return false };
            let access = &self.file.php().accesses[access];
            let subtypes = self.receiver(access).into_iter().flat_map(|class| self.model.with_subtypes(class));
            let mut overrides =
                subtypes.flat_map(|class| class.members_named(access.kind, self.file.member_name(access)));
            overrides.any(|method| method.parameters().len() > taken || method.file().has_any(&readers))
        };
        (!file.has_any(&readers) && !override_takes_more())
            .then(|| format!("`{name}` gets {given} arguments, and takes {taken}"))
    }

    fn wrong_argument(&self, callee: Callee, arguments: &[Argument]) -> Option<String> {
        let (name, signature, file) = self.declaration(callee).filter(|(_, _, file)| file.origin != Origin::Php)?;
        arguments.iter().enumerate().find_map(|(index, argument)| {
            let parameter = signature.parameter_for(argument, self.file.text(), index)?;
            let what = refused_argument(self.model, (self.file, argument.value), (file, parameter))?;
            Some(format!("`{name}` gets {what} for `${}`, whose type refuses that", parameter.name))
        })
    }

    fn hidden_member(&self, access: &Access) -> Option<String> {
        let class = self.receiver(access).filter(|class| class.is_own())?;
        let name = self.file.member_name(access);
        let lineage = self.model.lineage(class);
        let member = lineage.classes.iter().find_map(|owner| owner.members_named(access.kind, name).next())?;
        let visibility = member.get().visibility;
        if visibility == Visibility::Public || member.get().form == MemberForm::TraitAlias {
            return None;
        }
        let inside = access.inside.map(|inside| ClassRef::new(self.file, inside));
        let can_see = inside.is_some_and(|inside| match visibility {
            _ if inside.get().kind == ClassKind::Trait => true,
            Visibility::Private => !self.model.lookup(inside, access.kind, name).is_empty(),
            _ => self.model.lineage(inside).classes.iter().any(|ancestor| lineage.classes.contains(ancestor)),
        });
        let is_magic = ["__call", "__callStatic", "__get", "__set"]
            .iter()
            .any(|method| !self.model.lookup(class, MemberKind::Method, method).is_empty());
        // A closure can be bound to the class, and a template can be included by it.
        let may_be_bound = self.file.has_any(&sorted(["bind", "bindTo", "call"].map(Word::of)))
            || (inside.is_none() && self.file.text()[..access.name.start as usize].ends_with("$this->"));
        let is_public_below = || {
            let subtypes = self.model.with_subtypes(class).into_iter();
            subtypes.flat_map(|subtype| subtype.members_named(access.kind, name)).any(MemberRef::is_public)
        };
        (!can_see && !is_magic && !may_be_bound && !is_public_below())
            .then(|| format!("`{}` is not visible here", member.full_name()))
    }

    fn abstract_class(&self, callee: Callee) -> Option<String> {
        let Callee::Method(access) = callee else { return None };
        let access = &self.file.php().accesses[access];
        let class = self.receiver(access).filter(|_| access.form == AccessForm::Instantiation)?;
        // `new static` and `new $class` may make a subclass.
        let is_named = || {
            let mut names = self.file.php().names.iter();
            names.any(|name| name.span == access.name && name.kind == NameKind::Class && name.keyword_for.is_none())
        };
        (class.get().kind != ClassKind::Concrete && is_named())
            .then(|| format!("`{}` cannot be instantiated", class.name()))
    }

    fn unknown_parameter(&self, argument: &NamedArgument) -> Option<String> {
        let (callee, signature, _) = self.declaration(argument.callee)?;
        let name = self.file.slice(argument.name);
        let is_taken = signature.parameters.iter().any(|parameter| parameter.name == name || parameter.is_variadic);
        (!is_taken).then(|| format!("`{callee}` has no parameter `${name}`"))
    }

    fn static_call(&self, access: &Access) -> Option<String> {
        let is_static_call = self.file.text()[..access.name.start as usize].trim_end().ends_with("::");
        let method = self.method(access).filter(|method| is_static_call && method.class.is_own())?;
        // Inside a subclass, `Base::method()` is a call on `$this`. A trait cannot know whose part it is.
        let has_instance = access
            .inside
            .map(|class| ClassRef::new(self.file, class))
            .is_some_and(|inside| inside.get().kind == ClassKind::Trait || self.model.is_subtype(inside, method.class));
        (!method.get().signature.is_static && !has_instance).then(|| format!("`{}` is not static", method.full_name()))
    }

    fn hidden_constructor(&self, access: &Access) -> Option<String> {
        let class = self.receiver(access)?;
        // A private one is not inherited, and PHP runs it all the same.
        let lineage = self.model.lineage(class);
        let constructor = lineage
            .classes
            .iter()
            .find_map(|owner| owner.members_named(access.kind, self.file.member_name(access)).next())?;
        let is_related = access.inside.map(|inside| ClassRef::new(self.file, inside)).is_some_and(|inside| {
            inside.get().kind == ClassKind::Trait
                || self.model.is_subtype(inside, constructor.class)
                || self.model.is_subtype(constructor.class, inside)
        });
        let is_hidden = constructor.get().visibility != Visibility::Public && constructor.class.is_own();
        (is_hidden && !is_related).then(|| format!("the constructor of `{}` is not public", class.name()))
    }

    fn missing_callable(&self, access: &Access) -> Option<String> {
        let class = self.receiver(access).filter(|class| class.is_own())?;
        let name = self.file.slice(access.name);
        // The string of such a test is an access too, and asks whether the method is there.
        if self.file.has_any(&sorted(["addMethods", "hasMethod", "is_callable", "method_exists"].map(Word::of))) {
            return None;
        }
        let has = |method: &str| !self.model.lookup(class, MemberKind::Method, method).is_empty();
        (!has(name) && !has("__call"))
            .then(|| format!("if this is a callable: `{}` has no method `{name}`", class.name()))
    }
}
