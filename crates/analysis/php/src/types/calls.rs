//! What a call or a member's access gives on its receiver.

use std::collections::HashSet;
use std::sync::LazyLock;

use php_ast::Span;
use source::{File, Origin};
use syntax::php::{Access, Argument, Callee, MemberForm, MemberKind, NameKind, Parameter, Signature, TypeId};

use super::declarations::has_docblock_alone;
use super::generics::Given;
use super::{Invocation, Subject, Type, Value, doubles, reflection};
use crate::{ClassRef, GlobalRef, MemberRef, Model};

/// Reflection gives PHP's own functions no docblocks, so those that take a callback are declared again.
static GENERIC_FUNCTIONS: LazyLock<File> =
    LazyLock::new(|| File::of_builtins(include_str!("functions.php").to_owned()));

/// What a call runs on one receiver.
pub(super) struct Target<'a> {
    pub receiver: Value<'a>,
    /// The one that is run comes first, and then those that it overrides.
    pub signatures: Vec<(&'a File, &'a Signature)>,
}

/// A member that is read or called, on whichever receiver.
pub(super) struct Reading<'r, 'a> {
    pub file: &'a File,
    pub kind: MemberKind,
    pub name: &'r str,
    pub place: Option<Span>,
    pub inside: Option<ClassRef<'a>>,
    pub arguments: Option<&'r [Argument]>,
}

impl<'r, 'a: 'r> Reading<'r, 'a> {
    pub fn new(file: &'a File, kind: MemberKind, name: &'r str) -> Self {
        Self { file, kind, name, place: None, inside: None, arguments: None }
    }

    pub fn of_access(file: &'a File, index: usize) -> Self {
        let access = &file.php().accesses[index];
        Self {
            place: Some(access.name),
            inside: access.inside.map(|class| ClassRef::new(file, class)),
            arguments: file.php().arguments_of(Callee::Method(index)),
            ..Self::new(file, access.kind, file.member_name(access))
        }
    }

    pub fn as_call(
        &self,
        model: &'r Model<'a>,
        receiver: &'r Value<'a>,
        declarations: &'r [MemberRef<'a>],
    ) -> Invocation<'r, 'a> {
        let Self { file, name, place, arguments, .. } = *self;
        Invocation { model, file, place, receiver, name, declarations, arguments }
    }
}

impl<'a> Target<'a> {
    fn of_members(receiver: &Value<'a>, declarations: &[MemberRef<'a>]) -> Self {
        let signatures = declarations.iter().map(|member| (member.file(), &member.get().signature)).collect();
        Self { receiver: receiver.clone(), signatures }
    }

    fn of_global(global: GlobalRef<'a>) -> Self {
        Self { receiver: Value::Unknown, signatures: vec![(global.file(), &global.get().signature)] }
    }
}

impl<'a> Model<'a> {
    /// The declarations that an access reaches on an instance of all of `classes`.
    pub fn reached(
        &self,
        file: &'a File,
        access: &Access,
        name: &str,
        classes: &[ClassRef<'a>],
    ) -> Vec<Vec<MemberRef<'a>>> {
        let inside = access.inside.map(|class| ClassRef::new(file, class));
        let found = classes.iter().map(|class| self.lookup_from(inside, *class, access.kind, name));
        found.filter(|declarations| !declarations.is_empty()).collect()
    }

    /// What a member gives that no PHP code spells, as in a template. Its arguments are unknown.
    pub fn member_of(&self, from: &'a File, receiver: &Value<'a>, kind: MemberKind, name: &str) -> Type<'a> {
        self.read(&Reading::new(from, kind, name), receiver).without_templates()
    }

    pub(super) fn result_of_access(&self, file: &'a File, access: usize) -> Type<'a> {
        let reading = Reading::of_access(file, access);
        self.receivers_of_access(file, access).flat_map(|receiver| self.read(&reading, receiver))
    }

    pub(super) fn receivers_of_access(&self, file: &'a File, access: usize) -> Type<'a> {
        let receiver = self.infer(file, file.php().accesses[access].receiver);
        let receivers = self.as_receivers(&receiver, file);
        // Code that names a member of what seemed no object shows that the type was wrong.
        receivers.clone().open_if(!receivers.exists() && receiver.iter().any(|value| matches!(value, Value::Text(_))))
    }

    fn declarations_on(&self, reading: &Reading<'_, 'a>, receiver: &Value<'a>) -> Vec<MemberRef<'a>> {
        let on_class = |class: &ClassRef<'a>| self.lookup_from(reading.inside, *class, reading.kind, reading.name);
        receiver.classes().iter().flat_map(on_class).collect()
    }

    pub(super) fn read(&self, reading: &Reading<'_, 'a>, receiver: &Value<'a>) -> Type<'a> {
        let declarations = self.declarations_on(reading, receiver);
        if reading.kind == MemberKind::Method
            && let Some(provided) = self.provided(&reading.as_call(self, receiver, &declarations))
        {
            return provided;
        }
        let classes = receiver.classes();
        let found = match declarations.first() {
            Some(&nearest) => {
                let declared = self.type_of_member(classes, &declarations);
                let overrides =
                    || classes.iter().map(|class| self.solve(Subject::Overrides(*class, nearest))).collect();
                // Nothing holds an override to what a body gives, or to a docblock.
                if declared.rests_on_body {
                    declared.found.or(&overrides())
                } else if self.is_left_to_subtypes(nearest, &declared.found) {
                    self.refined_by(declared.found, &overrides())
                } else if nearest.class.is_own() && has_docblock_alone(nearest.file(), nearest.get().signature.declared)
                {
                    self.checked(declared.found, overrides)
                } else {
                    declared.found
                }
            }
            // What the class lacks, its subtypes can have.
            None if classes.iter().all(|class| self.is_closed(*class)) => {
                let found: Type<'a> =
                    classes.iter().map(|class| self.in_subtypes(*class, reading.kind, reading.name)).collect();
                if found.exists() { found } else { Type::unknown() }
            }
            None => Type::unknown(),
        };
        let given = Given { file: reading.file, arguments: reading.arguments, trusts_closures: true };
        on_receiver(&self.in_call(found, &Target::of_members(receiver, &declarations), given), receiver)
    }

    /// An abstract method that says nothing of its result gives what its implementations do.
    fn is_left_to_subtypes(&self, member: MemberRef<'a>, declared: &Type<'a>) -> bool {
        let is_abstract = member.get().kind == MemberKind::Method && member.get().form == MemberForm::Abstract;
        is_abstract && member.class.is_own() && declared.names_no_class()
    }

    /// What a member gives in each subtype that has another declaration of it than the class.
    pub(super) fn in_subtypes(&self, class: ClassRef<'a>, kind: MemberKind, name: &str) -> Type<'a> {
        let mut seen: HashSet<MemberRef<'a>> = self.lookup(class, kind, name).into_iter().take(1).collect();
        let in_subtype = |subtype: ClassRef<'a>| {
            let declarations = self.lookup(subtype, kind, name);
            let Some(&nearest) = declarations.first() else { return Type::default() };
            if nearest.get().form == MemberForm::Abstract && subtype.is_concrete() {
                // A supertype that is not installed implements it.
                return Type::unknown();
            }
            if !seen.insert(nearest) {
                return Type::default();
            }
            let found = self.type_of_member(&[nearest.class], &declarations).found;
            if self.is_left_to_subtypes(nearest, &found) { Type::default() } else { found }
        };
        self.with_subtypes(class).into_iter().map(in_subtype).collect()
    }

    /// Whether the project has all of its source, and it makes up no members.
    fn is_closed(&self, class: ClassRef<'a>) -> bool {
        let has = |method| !self.lookup(class, MemberKind::Method, method).is_empty();
        class.is_own() && self.lineage(class).missing.is_empty() && !["__call", "__get"].into_iter().any(has)
    }

    fn provided(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        if let Some(known) = doubles::result_of(call).or_else(|| reflection::result_of(call)) {
            return Some(known);
        }
        if call.declarations.first().is_some_and(|method| method.file().origin == Origin::Php) {
            return match call.name {
                "cases" => Some(Type::list(call.receiver.clone().into())),
                method => self.result_of_own_container(call.receiver, method),
            };
        }
        self.providers.iter().find_map(|provider| provider.result_of(call))
    }

    pub(super) fn result_of_global(&self, file: &'a File, name: usize, target: &Target<'a>) -> Type<'a> {
        let given = Given { file, arguments: file.php().arguments_of(Callee::Function(name)), trusts_closures: true };
        self.in_call(self.result(&target.signatures).found, target, given)
    }

    /// A receiver that lacks the method gives a target with no signature.
    pub(super) fn targets(&self, file: &'a File, callee: Callee) -> Vec<Target<'a>> {
        match callee {
            Callee::Unknown => Vec::new(),
            Callee::Function(name) => {
                let mut globals = self.meant_by(file, name);
                if globals.iter().all(|global| global.file().origin == Origin::Php) {
                    let written = file.slice(file.php().names[name].span).trim_start_matches('\\');
                    let is_meant =
                        |function: &GlobalRef<'a>| NameKind::Function.same(&function.get().full_name, written);
                    globals = GlobalRef::all_in(&GENERIC_FUNCTIONS).find(is_meant).map_or(globals, |only| vec![only]);
                }
                globals.into_iter().map(Target::of_global).collect()
            }
            Callee::Method(access) => {
                let reading = Reading::of_access(file, access);
                let target = |receiver| Target::of_members(receiver, &self.declarations_on(&reading, receiver));
                self.receivers_of_access(file, access).iter().map(target).collect()
            }
        }
    }

    /// The parameter that takes an argument, in each function that the call can run. `None` is for one that is unknown.
    pub fn parameters_taking(&self, file: &'a File, callee: Callee, position: usize) -> Vec<Option<&'a Parameter>> {
        let taking = |target: &Target<'a>| parameter_taking(target.signatures.first()?.1, file, callee, position);
        self.targets(file, callee).iter().map(taking).collect()
    }

    /// What an argument is after the call.
    pub(super) fn passed(&self, file: &'a File, before: Type<'a>, callee: Callee, position: usize) -> Type<'a> {
        let targets = self.targets(file, callee);
        let each: Vec<_> = targets.iter().map(|target| self.asserted(file, callee, position, target)).collect();
        let after = match each.into_iter().collect::<Option<Type<'a>>>() {
            Some(asserted) if asserted.has_objects() => self.intersect(&before, &asserted).unwrap_or(asserted),
            Some(asserted) => self.refined_by(before, &asserted),
            None => before,
        };
        after.open_if(self.takes_reference(file, callee, position, &targets))
    }

    fn asserted(&self, file: &'a File, callee: Callee, position: usize, target: &Target<'a>) -> Option<Type<'a>> {
        let documented = target.signatures.iter().find_map(|(declared_in, signature)| {
            Some(self.infer(declared_in, parameter_taking(signature, file, callee, position)?.asserted?))
        });
        if let Some(asserted) = documented {
            let given = Given { file, arguments: file.php().arguments_of(callee), trusts_closures: false };
            return Some(self.in_call(asserted, target, given));
        }
        // PHPUnit need not be installed, and its older releases have no such tag.
        let Callee::Method(access) = callee else { return None };
        let call = Reading::of_access(file, access).as_call(self, &target.receiver, &[]);
        match (call.name, position) {
            ("assertInstanceOf", 1) => call.class_in(0, "expected"),
            ("assertContainsOnlyInstancesOf", 1) => call.class_in(0, "className").map(Type::list),
            _ => None,
        }
    }

    /// Where PHP's own functions declare an array, they only sort it or take from it.
    pub(super) fn takes_reference(&self, file: &'a File, callee: Callee, position: usize, run: &[Target<'a>]) -> bool {
        run.iter().flat_map(|target| &target.signatures).any(|(declared_in, signature)| {
            parameter_taking(signature, file, callee, position).is_some_and(|parameter| {
                parameter.is_reference && (declared_in.origin != Origin::Php || parameter.declared == TypeId::UNKNOWN)
            })
        })
    }
}

fn parameter_taking<'a>(
    signature: &'a Signature,
    file: &File,
    callee: Callee,
    position: usize,
) -> Option<&'a Parameter> {
    match file.php().arguments_of(callee).and_then(|arguments| arguments.get(position)) {
        Some(argument) => signature.parameter_for(argument, file.text(), position),
        None => signature.parameters.get(position),
    }
}

/// A member that gives `static` gives its receiver's class.
fn on_receiver<'a>(result: &Type<'a>, receiver: &Value<'a>) -> Type<'a> {
    let is_this = |value: &Value<'a>| matches!(value, Value::Object { is_this: true, .. });
    if !result.holds(&is_this) {
        return result.clone();
    }
    result.replace(&|value| {
        let kept = if value.generics().is_empty() { receiver.clone() } else { receiver.clone().without_generics() };
        is_this(value).then(|| kept.with_generics(value.generics()).into())
    })
}
