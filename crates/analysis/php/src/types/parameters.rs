//! What a parameter is inside its function, from its declaration and from what it is given.

use source::words::Word;
use source::{File, Origin};
use syntax::php::{Argument, CONSTRUCTOR, Callee, MemberKind, Signature, TypeId, short_name};
use syntax::text::words_in;

use super::calls::Target;
use super::declarations::{has_docblock, has_docblock_alone};
use super::insiders::distinct;
use super::{Type, Value};
use crate::{ClassRef, GlobalRef, MemberRef, Model};

/// Beside a data provider, these give a test its arguments.
const OTHER_TEST_INPUTS: [&str; 3] = ["dataproviderexternal", "depends", "testwith"];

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

impl<'a> Model<'a> {
    /// The callers can say more than a parameter's declaration, and can contradict its docblock.
    pub(super) fn parameter(&self, file: &'a File, id: TypeId, declared: TypeId, default: TypeId) -> Type<'a> {
        let mut found = self.infer(file, declared);
        let mut is_documented = has_docblock(file, declared);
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
        let given = |files: &[&'a File]| self.given_to(owner, position, files, || self.infer(file, default));
        // A promoted parameter is a property, which can be assigned again.
        if let Owner::Method(method) = owner
            && self.is_vague(&found)
            && method.name() != CONSTRUCTOR
        {
            let all_given = match method.is_public() {
                true => self.given_to_test(method, position, default, given),
                false => self.given_by_insiders(method, given),
            };
            if let Some(given) = all_given {
                return self.intersect(&found, &given).unwrap_or_else(|| found.or(&given).open_if(true));
            }
            if let Some(inherited) = found.names_no_class().then(|| self.inherited(method, position)).flatten() {
                (found, is_documented) = (self.refined_by(found, &inherited), true);
            }
        }
        if !is_documented {
            return found;
        }
        let callers = || match owner {
            _ if declared != TypeId::UNKNOWN && !has_docblock_alone(file, declared) => vec![file],
            Owner::Function(function) => self.files.with_any([Word::of(short_name(&function.get().full_name))]),
            Owner::Method(method) if !method.is_public() => self.insiders(method.class, method).files,
            Owner::Method(method) if method.name() == CONSTRUCTOR => {
                self.files.with_any([Word::of(short_name(method.class.name()))])
            }
            Owner::Method(method) => self.files.with_any([Word::of(method.name())]),
        };
        self.checked(found, || given(&callers()).unwrap_or_default())
    }

    /// What the docblock of an overridden method says, as for `@inheritDoc`.
    fn inherited(&self, method: MemberRef<'a>, position: usize) -> Option<Type<'a>> {
        self.lookup(method.class, MemberKind::Method, method.name()).into_iter().skip(1).find_map(|overridden| {
            let (file, declared) = (overridden.file(), overridden.parameters().get(position)?.declared);
            let documented = has_docblock(file, declared).then(|| self.infer(file, declared))?;
            (documented.holds(&Value::is_object) && !documented.holds(&Value::is_template)).then_some(documented)
        })
    }

    /// It is `None` unless every call of a private or protected method is in sight.
    fn given_by_insiders(
        &self,
        method: MemberRef<'a>,
        given: impl Fn(&[&'a File]) -> Option<Type<'a>>,
    ) -> Option<Type<'a>> {
        let insiders = self.insiders(method.class, method);
        // A call of the overridden method runs this one too.
        let is_first = |holder: &ClassRef<'a>| {
            self.lookup(*holder, MemberKind::Method, method.name()).last().is_none_or(|first| *first == method)
        };
        if !insiders.is_whole || !insiders.holders.iter().all(is_first) {
            return None;
        }
        let by_insiders = given(&insiders.files)?;
        if by_insiders == Type::unknown() {
            return Some(by_insiders);
        }
        let files = distinct(insiders.files.iter().copied().chain(self.files_around(&insiders, &[method.name()])));
        let is_called_by_name = |&file: &&'a File| {
            let facts = file.php();
            let is_outside = !insiders.files.iter().any(|inside| std::ptr::eq(*inside, file));
            facts.computed_accesses.iter().any(|computed| self.may_reach(&insiders, file, computed))
                || (is_outside && file.binds_closures())
                || facts.literals.iter().any(|literal| file.slice(literal.span) == method.name())
        };
        if files.iter().any(is_called_by_name) { None } else { given(&files) }
    }

    /// What PHPUnit passes from a test's data providers, and what the code passes itself.
    fn given_to_test(
        &self,
        test: MemberRef<'a>,
        position: usize,
        default: TypeId,
        given: impl Fn(&[&'a File]) -> Option<Type<'a>>,
    ) -> Option<Type<'a>> {
        let (file, parameter) = (test.file(), &test.parameters()[position]);
        let providers = data_providers(test).filter(|names| !names.is_empty() && !parameter.is_variadic)?;
        let in_row = |row: &Value<'a>| match row {
            Value::Array(row) => row.at(position).cloned().unwrap_or_else(|| row.elements()),
            Value::Scalar => Type::default(),
            _ => Type::unknown(),
        };
        let provided = |name: &str| {
            let rows = self.member_of(file, &Value::of(test.class), MemberKind::Method, name);
            self.element(file, &rows).flat_map(in_row)
        };
        let default = parameter.default.as_ref().map(|_| self.infer(file, default));
        let by_code = given(&self.files.with_any([Word::of(test.name())]));
        Some(providers.into_iter().map(provided).chain(default).chain(by_code).collect())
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
                if targets.iter().any(|target| self.may_run_unseen(target, owner)) {
                    given.push(Type::unknown());
                }
                if !targets.iter().flat_map(|target| &target.signatures).any(|(_, run)| std::ptr::eq(*run, signature)) {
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

    /// The receiver is unknown, or is a trait or a parent that counts on the class to have the method.
    fn may_run_unseen(&self, target: &Target<'a>, owner: Owner<'a>) -> bool {
        let is_above =
            |class: &ClassRef<'a>| matches!(owner, Owner::Method(method) if self.is_subtype(method.class, *class));
        target.signatures.is_empty()
            && (target.receiver == Value::Unknown || target.receiver.classes().iter().any(is_above))
    }
}

/// The methods that `@dataProvider` or `#[DataProvider]` names. It is `None` if arguments come from elsewhere too.
fn data_providers(test: MemberRef<'_>) -> Option<Vec<&str>> {
    let declaration = &test.get().declaration;
    let head = test.file().slice(php_ast::Span::new(declaration.whole.start, declaration.name.start));
    let mut providers = Vec::new();
    let mut words = words_in(head);
    while let Some((start, word)) = words.next() {
        if !head[..start].ends_with('@') && !head[start + word.len()..].starts_with('(') {
            continue;
        }
        let mark = word.to_ascii_lowercase();
        if OTHER_TEST_INPUTS.iter().any(|other| mark.starts_with(other)) {
            return None;
        }
        if mark == "dataprovider" {
            providers.push(words.next()?.1);
        }
    }
    Some(providers)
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
