//! What a declaration says of its type, and what the code adds to that or holds against it.
//!
//! PHP enforces a type hint. A docblock is believed unless the code that is in sight contradicts it.

use php_ast::Visibility;
use source::words::Word;
use source::{File, Origin};
use syntax::php::{
    Argument, CONSTRUCTOR, Callee, ClassKind, MemberKind, Reach, Recipe, Signature, TypeId, first_part, short_name,
};

use super::{Generic, Subject, Type, Value};
use crate::{ClassRef, GlobalRef, MemberRef, Model};

pub(super) struct Declared<'a> {
    pub found: Type<'a>,
    /// An override can then give something else.
    pub rests_on_body: bool,
}

/// The function or method that has a parameter.
#[derive(Clone, Copy)]
enum Owner<'a> {
    Function(GlobalRef<'a>),
    Method(MemberRef<'a>),
}

impl<'a> Owner<'a> {
    fn signature(self) -> &'a Signature {
        match self {
            Self::Function(function) => &function.get().signature,
            Self::Method(method) => &method.get().signature,
        }
    }
}

fn has_docblock(file: &File, declared: TypeId) -> bool {
    match file.php().types[declared.0] {
        Recipe::Documented { .. } => true,
        Recipe::Parameter { declared, .. } => has_docblock(file, declared),
        _ => false,
    }
}

/// Where a hint holds a docblock to some of its word, other files are not read for the docblock's sake.
pub(super) fn has_docblock_alone(file: &File, declared: TypeId) -> bool {
    matches!(file.php().types[declared.0], Recipe::Documented { hint: TypeId::UNKNOWN, .. })
}

impl<'a> Model<'a> {
    pub(super) fn documented(&self, file: &'a File, hint: &Type<'a>, docblock: &Type<'a>) -> Type<'a> {
        // A class of the file's own vendor that is declared nowhere was more likely deleted than not installed.
        let is_gone = |name: &str| {
            let is_own =
                |namespace: &str| first_part(namespace) == if name.contains('\\') { first_part(name) } else { "" };
            file.php().scopes.last().is_some_and(|scope| is_own(&scope.namespace))
        };
        let docblock = docblock.replace(&|value| match value {
            Value::Missing { name, generics } if *hint != Type::unknown() && generics.is_empty() && is_gone(name) => {
                Some(Type::unknown())
            }
            _ => None,
        });
        let found = self.intersect(hint, &docblock).unwrap_or_else(|| hint.clone());
        // `Collection|Post[]` is a collection of posts.
        let Some(array) = docblock.array().filter(|array| array.rest.known().exists()) else { return found };
        let elements = [Generic::traversable(array.rest.clone())];
        let is_plain = |value: &Value<'a>| value.generics().is_empty() && !array.rest.contains(value);
        found
            .iter()
            .map(|value| if is_plain(value) { value.clone().with_generics(&elements) } else { value.clone() })
            .collect()
    }

    /// Where a docblock and the code disagree, either can be right.
    pub(super) fn checked(&self, documented: Type<'a>, actual: impl FnOnce() -> Type<'a>) -> Type<'a> {
        if !documented.holds(&Value::is_object) || documented.holds(&Value::is_template) {
            return documented;
        }
        let actual = actual().without_templates();
        if self.contradicts(&documented, &actual) { documented.or(&actual).open_if(true) } else { documented }
    }

    /// The declarations are one member's, the nearest first.
    pub(super) fn type_of_member(&self, declarations: &[MemberRef<'a>]) -> Declared<'a> {
        let signatures: Vec<_> = declarations.iter().map(|member| (member.file(), &member.get().signature)).collect();
        let declared = self.result(&signatures);
        let Some(&property) = declarations.first().filter(|member| member.get().kind == MemberKind::Property) else {
            return declared;
        };
        let provided = || self.providers.iter().find_map(|provider| provider.type_of_property(self, property));
        let mut found = declared.found;
        if self.is_vague(&found) {
            found = provided().and_then(|provided| self.intersect(&found, &provided)).unwrap_or(found);
        }
        if property.class.is_own() && signatures.iter().any(|(file, signature)| has_docblock(file, signature.declared))
        {
            found = self.checked(found, || self.solve(Subject::Stored(property)).or(&provided().unwrap_or_default()));
        }
        Declared { found, rests_on_body: false }
    }

    /// The best that a declaration, those that it overrides and its body say of its result.
    pub(super) fn result(&self, signatures: &[(&'a File, &Signature)]) -> Declared<'a> {
        let mut found = Type::unknown();
        let mut is_documented = false;
        for (file, signature) in signatures {
            if self.is_vague(&found) {
                found = self.intersect(&found, &self.infer(file, signature.declared)).unwrap_or(found);
                is_documented |= has_docblock(file, signature.declared);
            }
        }
        // A dependency's body is too far from what the project may rely on.
        let Some((file, signature)) = signatures.first().filter(|(file, _)| file.origin == Origin::Project) else {
            return Declared { found, rests_on_body: false };
        };
        let body = || self.infer(file, signature.inferred);
        if is_documented {
            let checked = self.checked(found.clone(), body);
            if checked != found {
                return Declared { found: checked, rests_on_body: false };
            }
        }
        let refined = self.refined(&found, body);
        Declared { rests_on_body: refined != found, found: refined }
    }

    /// A variable's `@var` is checked and refined as a result is.
    pub(super) fn annotated(&self, documented: Type<'a>, value: impl Fn() -> Type<'a>) -> Type<'a> {
        let checked = self.checked(documented.clone(), &value);
        if checked == documented { self.refined(&documented, value) } else { checked }
    }

    /// The code can say what a declared container holds, or what a provider knows of a dependency's object.
    fn refined(&self, declared: &Type<'a>, actual: impl FnOnce() -> Type<'a>) -> Type<'a> {
        let is_foreign =
            |value: &Value<'a>| !value.generics().is_empty() && !value.classes().iter().any(|class| class.is_own());
        let refined = match declared {
            _ if self.is_vague(declared) => self.intersect(declared, &actual()),
            _ if declared.iter().any(is_foreign) => self.intersect(&actual(), declared),
            _ => None,
        };
        refined.unwrap_or_else(|| declared.clone())
    }

    pub(super) fn stored_in(&self, property: MemberRef<'a>) -> Type<'a> {
        let name = &property.get().name;
        let mut stored = Vec::new();
        for file in self.files_with_access(property, name) {
            for store in &file.php().stores {
                if file.slice(file.php().accesses[store.access].name) == name
                    && self.runs(file, Callee::Method(store.access), &property.get().signature)
                {
                    stored.push(self.infer(file, store.value));
                }
            }
        }
        stored.into_iter().collect()
    }

    fn files_with_access(&self, member: MemberRef<'a>, word: &str) -> Vec<&'a File> {
        let mut files: Vec<&'a File> = match member.get().visibility {
            Visibility::Private if member.class.get().kind != ClassKind::Trait => vec![member.file()],
            Visibility::Private | Visibility::Protected => {
                self.with_subtypes(member.class).into_iter().map(ClassRef::file).collect()
            }
            _ => self.files.with_any([Word::of(word)]),
        };
        files.dedup_by_key(|file| &file.path);
        files
    }

    fn runs(&self, file: &'a File, callee: Callee, signature: &Signature) -> bool {
        let targets = self.targets(file, callee);
        targets.iter().flat_map(|target| &target.signatures).any(|(_, run)| std::ptr::eq(*run, signature))
    }

    /// The callers can say more than a parameter's declaration, and can contradict its docblock.
    pub(super) fn parameter(&self, file: &'a File, id: TypeId, declared: TypeId, default: TypeId) -> Type<'a> {
        let found = self.infer(file, declared);
        let is_documented = has_docblock(file, declared);
        if file.origin != Origin::Project || !(is_documented || self.is_vague(&found)) {
            return found;
        }
        let methods = ClassRef::all_in(file).flat_map(ClassRef::members).map(Owner::Method);
        let mut owners = methods.chain(GlobalRef::all_in(file).map(Owner::Function));
        let Some((owner, position)) = owners.find_map(|owner| {
            Some((owner, owner.signature().parameters.iter().position(|parameter| parameter.value == id)?))
        }) else {
            return found;
        };
        let given = |files: Vec<&'a File>| self.given_to(owner, position, &files, || self.infer(file, default));
        if let Owner::Method(method) = owner
            && self.is_vague(&found)
            && self.is_called_only_by_its_class(method)
            && let Some(given) = given(vec![file])
        {
            return self.intersect(&found, &given).unwrap_or_else(|| found.or(&given).open_if(true));
        }
        if !is_documented {
            return found;
        }
        let callers = || match owner {
            _ if !has_docblock_alone(file, declared) => vec![file],
            Owner::Function(function) => self.files.with_any([Word::of(short_name(&function.get().full_name))]),
            Owner::Method(method) if method.get().name == CONSTRUCTOR => {
                self.files_with_access(method, short_name(method.class.name()))
            }
            Owner::Method(method) => self.files_with_access(method, &method.get().name),
        };
        self.checked(found, || given(callers()).unwrap_or_default())
    }

    fn is_called_only_by_its_class(&self, method: MemberRef<'a>) -> bool {
        let (class, member) = (method.class, method.get());
        let mut computed = method.file().php().computed_accesses.iter();
        let is_alone = || {
            self.with_subtypes(class).len() == 1
                && self.lookup(class, MemberKind::Method, &member.name).len() == 1
                && self.lineage(class).missing.is_empty()
        };
        let is_hidden = match member.visibility {
            // A promoted parameter is a property, which can be assigned again.
            _ if member.name == CONSTRUCTOR => false,
            Visibility::Public => false,
            Visibility::Private if class.get().kind != ClassKind::Trait => true,
            _ => is_alone(),
        };
        is_hidden && !computed.any(|access| matches!(access.reach, Reach::Named(MemberKind::Method, _)))
    }

    /// What the calls in these files pass to a parameter. It is `None` if they have no call.
    fn given_to(
        &self,
        owner: Owner<'a>,
        position: usize,
        files: &[&'a File],
        default: impl Fn() -> Type<'a>,
    ) -> Option<Type<'a>> {
        let signature = owner.signature();
        let parameter = &signature.parameters[position];
        let mut given = Vec::new();
        for &file in files {
            for callee in namesakes(file, owner) {
                let targets = self.targets(file, callee);
                if targets.iter().any(|target| target.receiver == Value::Unknown && target.signatures.is_empty()) {
                    given.push(Type::unknown());
                }
                if !self.runs(file, callee, signature) {
                    continue;
                }
                let Some(arguments) = file.php().arguments_of(callee).filter(|_| !parameter.is_variadic) else {
                    given.push(Type::unknown());
                    continue;
                };
                let argument = Argument::for_parameter(arguments, file.text(), position, &parameter.name);
                given.push(argument.map_or_else(&default, |argument| self.type_of(file, argument.value)));
            }
        }
        (!given.is_empty()).then(|| given.into_iter().collect())
    }
}

/// Each place in a file that names a function or method like this one.
fn namesakes(file: &File, owner: Owner<'_>) -> Vec<Callee> {
    match owner {
        Owner::Method(method) => {
            let accesses = file.php().accesses.iter().enumerate();
            let named = accesses.filter(|(_, access)| {
                access.kind == MemberKind::Method && access.kind.same(file.member_name(access), &method.get().name)
            });
            named.map(|(index, _)| Callee::Method(index)).collect()
        }
        Owner::Function(function) => {
            let (kind, short) = (function.get().kind, short_name(&function.get().full_name));
            let names = file.php().names.iter().enumerate();
            let named =
                names.filter(|(_, name)| name.kind == kind && kind.same(short_name(file.slice(name.span)), short));
            named.map(|(index, _)| Callee::Function(index)).collect()
        }
    }
}
