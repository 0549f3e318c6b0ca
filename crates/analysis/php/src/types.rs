//! What an expression can be at run time, from declared types, docblocks and assignments.
//!
//! Where that is not enough, [`Value::Unknown`] is among the answers. Nothing is guessed.

use std::collections::{HashMap, HashSet};

use source::{File, Origin};
use syntax::php::{Access, Callee, ClassKind, MemberKind, Pattern, Signature, Type, TypeId, class_in_string};

use crate::{ClassRef, FileRef, MemberRef, Model};

/// A type that feeds itself, as in `$node = $node->next`, settles within a few rounds or never.
const MOST_ROUNDS: usize = 8;
const MOST_DEPTH: usize = 4000;
/// A table of thousands of strings says no more than that it holds strings.
const MOST_ALTERNATIVES: usize = 256;

/// One thing that an expression can be. Scalars have no members, and are left out.
#[derive(Clone, PartialEq, Eq)]
pub enum Value<'a> {
    Unknown,
    /// An instance of all of these classes, or the name of such a class.
    Object {
        classes: Vec<ClassRef<'a>>,
        is_this: bool,
    },
    /// An instance of a class that is declared nowhere.
    Missing(&'a str),
    Array(Vec<Value<'a>>),
    Text(&'a Pattern),
}

type Values<'a> = Vec<Value<'a>>;
type Key<'a> = (FileRef<'a>, TypeId);

#[derive(Default)]
pub struct Evaluation<'a> {
    settled: HashMap<Key<'a>, Values<'a>>,
    this_round: HashMap<Key<'a>, Values<'a>>,
    active: HashSet<Key<'a>>,
    /// What a type that was met inside itself is taken to be.
    assumed: HashMap<Key<'a>, Values<'a>>,
    has_grown: bool,
}

impl<'a> Value<'a> {
    fn of(class: ClassRef<'a>) -> Self {
        Self::Object { classes: vec![class], is_this: false }
    }

    fn is_known(&self) -> bool {
        match self {
            Self::Unknown | Self::Missing(_) => false,
            Self::Array(elements) => elements.iter().all(Self::is_known),
            Self::Object { .. } | Self::Text(_) => true,
        }
    }

    /// What a member that gives `static` gives on this receiver.
    fn on(self, receiver: &Self) -> Self {
        match self {
            Self::Object { is_this: true, .. } => receiver.clone(),
            Self::Array(elements) => Self::Array(elements.into_iter().map(|element| element.on(receiver)).collect()),
            other => other,
        }
    }
}

/// Without repeats, and with all arrays as one.
fn distinct<'a>(values: impl IntoIterator<Item = Value<'a>>) -> Values<'a> {
    let mut kept = Vec::new();
    let mut elements: Option<Values<'a>> = None;
    for value in values {
        match value {
            Value::Array(more) => elements.get_or_insert_default().extend(more),
            _ if kept.len() > MOST_ALTERNATIVES => return vec![Value::Unknown],
            value if !kept.contains(&value) => kept.push(value),
            _ => {}
        }
    }
    kept.extend(elements.map(|elements| Value::Array(distinct(elements))));
    kept
}

impl<'a> Model<'a> {
    pub fn values(&self, file: &'a File, type_id: TypeId) -> Values<'a> {
        for _ in 0..MOST_ROUNDS {
            let values = self.evaluate(file, type_id);
            let evaluation = &mut *self.evaluation.borrow_mut();
            let round = std::mem::take(&mut evaluation.this_round);
            if !std::mem::take(&mut evaluation.has_grown) {
                evaluation.settled.extend(round);
                return values;
            }
        }
        self.evaluation.borrow_mut().assumed.clear();
        vec![Value::Unknown]
    }

    /// Like [`Self::values`], for what stands before `->` or `::`. There, a string names a class.
    pub fn receivers(&self, file: &'a File, type_id: TypeId) -> Values<'a> {
        self.as_classes(self.values(file, type_id), file)
    }

    fn as_classes(&self, values: Values<'a>, from: &'a File) -> Values<'a> {
        let named = |value: Value<'a>| match value {
            Value::Text(Pattern { prefix, suffix: None }) => {
                let classes = class_in_string(prefix).map(|name| self.classes_named(&name, from));
                classes.into_iter().flatten().map(Value::of).collect()
            }
            Value::Text(_) => vec![Value::Unknown],
            other => vec![other],
        };
        distinct(values.into_iter().flat_map(named))
    }

    fn evaluate(&self, file: &'a File, type_id: TypeId) -> Values<'a> {
        let key = (FileRef(file), type_id);
        {
            let evaluation = &mut *self.evaluation.borrow_mut();
            if let Some(known) = evaluation.settled.get(&key).or(evaluation.this_round.get(&key)) {
                return known.clone();
            }
            if evaluation.active.len() > MOST_DEPTH {
                return vec![Value::Unknown];
            }
            if !evaluation.active.insert(key) {
                return evaluation.assumed.entry(key).or_default().clone();
            }
        }
        let values = self.evaluate_uncached(file, &file.php().types[type_id.0]);
        let evaluation = &mut *self.evaluation.borrow_mut();
        evaluation.active.remove(&key);
        if let Some(assumed) = evaluation.assumed.get_mut(&key) {
            let grown = distinct(assumed.iter().chain(&values).cloned());
            evaluation.has_grown |= grown != *assumed;
            *assumed = grown;
        }
        evaluation.this_round.insert(key, values.clone());
        values
    }

    fn evaluate_uncached(&self, file: &'a File, recipe: &'a Type) -> Values<'a> {
        let evaluate = |type_id: &TypeId| self.evaluate(file, *type_id);
        match recipe {
            Type::Unknown | Type::CallbackParameter => vec![Value::Unknown],
            Type::Passed { before, callee, position } => {
                let changed = self.takes_reference(file, *callee, *position).then_some(Value::Unknown);
                distinct(evaluate(before).into_iter().chain(changed))
            }
            Type::Scalar => Vec::new(),
            Type::Text(pattern) => vec![Value::Text(pattern)],
            Type::Instance(name) => match self.classes_named(name, file) {
                classes if classes.is_empty() => vec![Value::Missing(name)],
                classes => classes.into_iter().map(Value::of).collect(),
            },
            Type::Own(class) => vec![Value::of(ClassRef::new(file, *class))],
            Type::This(class) => vec![Value::Object { classes: vec![ClassRef::new(file, *class)], is_this: true }],
            Type::ClassName(class) | Type::New(class) => match self.as_classes(evaluate(class), file) {
                classes if classes.is_empty() => vec![Value::Unknown],
                classes => classes,
            },
            Type::Union(types) => distinct(types.iter().flat_map(evaluate)),
            Type::Both(first, second) => self.intersect(evaluate(first), evaluate(second)),
            Type::Except(first, excluded) => {
                let excluded = evaluate(excluded);
                let mut values = evaluate(first);
                values.retain(|value| !excluded.iter().any(|class| self.is_a(value, class)));
                values
            }
            Type::Documented { hint, docblock } => {
                let (hint, docblock) = (evaluate(hint), evaluate(docblock));
                if hint == [Value::Unknown] {
                    docblock
                } else if docblock.iter().all(Value::is_known) {
                    self.intersect(hint, docblock)
                } else {
                    hint
                }
            }
            Type::Array(element) => vec![Value::Array(evaluate(element))],
            Type::Element(array) => elements(evaluate(array)),
            // Under one key of a mixed array lies one of its elements, and not any of them.
            Type::Subscript(array) => {
                let elements = elements(evaluate(array));
                let non_strings = elements.iter().filter(|element| !matches!(element, Value::Text(_)));
                if non_strings.count() > 1 { vec![Value::Unknown] } else { elements }
            }
            Type::Member(access) => self.result_of_access(file, &file.php().accesses[*access]),
            Type::Global(name) => {
                let globals = self.meant_by(file, *name);
                if globals.is_empty() {
                    return vec![Value::Unknown];
                }
                distinct(globals.iter().flat_map(|global| self.result(&[(global.file(), &global.get().signature)])))
            }
        }
    }

    fn is_a(&self, value: &Value<'a>, other: &Value<'a>) -> bool {
        match (value, other) {
            (Value::Object { classes, .. }, Value::Object { classes: wanted, .. }) => {
                wanted.iter().all(|wanted| classes.iter().any(|class| self.is_subtype(*class, *wanted)))
            }
            (Value::Missing(name), Value::Missing(wanted)) => name == wanted,
            _ => false,
        }
    }

    fn intersect(&self, first: Values<'a>, second: Values<'a>) -> Values<'a> {
        let is_open = |class: &ClassRef<'a>| matches!(class.get().kind, ClassKind::Interface | ClassKind::Trait);
        let mut common = Vec::new();
        for (left, right) in first.iter().flat_map(|left| second.iter().map(move |right| (left, right))) {
            match (left, right) {
                (_, Value::Object { is_this: true, .. }) => common.push(right.clone()),
                _ if self.is_a(left, right) => common.push(left.clone()),
                (Value::Unknown | Value::Missing(_), _) | (Value::Array(_), Value::Array(_)) => {
                    common.push(right.clone())
                }
                _ if self.is_a(right, left) => common.push(right.clone()),
                (Value::Object { classes, is_this }, Value::Object { classes: more, .. })
                    if classes.iter().all(is_open) || more.iter().all(is_open) =>
                {
                    common.push(Value::Object { classes: [classes.as_slice(), more].concat(), is_this: *is_this });
                }
                (Value::Object { .. }, Value::Missing(_) | Value::Unknown) => common.push(left.clone()),
                _ => {}
            }
        }
        if common.is_empty() { second } else { distinct(common) }
    }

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

    fn result_of_access(&self, file: &'a File, access: &Access) -> Values<'a> {
        let name = file.slice(access.name);
        let mut results = Vec::new();
        for receiver in self.as_classes(self.evaluate(file, access.receiver), file) {
            let Value::Object { classes, .. } = &receiver else {
                results.push(Value::Unknown);
                continue;
            };
            let declarations = self.reached(file, access, name, classes).concat();
            let lists_cases =
                |member: &MemberRef<'a>| member.file().origin == Origin::Php && member.get().name == "cases";
            if access.kind == MemberKind::Method && declarations.iter().any(lists_cases) {
                results.push(Value::Array(vec![receiver.clone()]));
                continue;
            }
            let mut given = self.result_of_member(&declarations);
            // Without a declared type, nothing holds an override to what this body gives.
            let is_untyped = |member: &MemberRef<'a>| member.get().signature.declared == TypeId::UNKNOWN;
            if !given.contains(&Value::Unknown) && declarations.iter().all(is_untyped) {
                for subtype in classes.iter().flat_map(|class| self.with_subtypes(*class)) {
                    let overrides: Vec<_> = subtype.members_named(access.kind, name).collect();
                    if !overrides.is_empty() && !classes.contains(&subtype) {
                        given.extend(self.result_of_member(&overrides));
                    }
                }
            }
            results.extend(given.into_iter().map(|result| result.on(&receiver)));
        }
        distinct(results)
    }

    fn result_of_member(&self, declarations: &[MemberRef<'a>]) -> Values<'a> {
        let signatures: Vec<_> = declarations.iter().map(|member| (member.file(), &member.get().signature)).collect();
        self.result(&signatures)
    }

    /// PHP's own functions are left out: they sort or fill an array, and put no other object in an object's place.
    fn takes_reference(&self, file: &'a File, callee: Callee, position: usize) -> bool {
        let is_by_reference = |declared_in: &File, signature: &Signature| {
            let parameter = signature.parameters.get(position);
            declared_in.origin != Origin::Php && parameter.is_some_and(|parameter| parameter.is_reference)
        };
        let access = match callee {
            Callee::Unknown => return false,
            Callee::Function(name) => {
                return self
                    .meant_by(file, name)
                    .iter()
                    .any(|global| is_by_reference(global.file(), &global.get().signature));
            }
            Callee::Method(access) => &file.php().accesses[access],
        };
        let name = file.member_name(access);
        self.as_classes(self.evaluate(file, access.receiver), file).iter().any(|receiver| {
            let Value::Object { classes, .. } = receiver else { return false };
            let declarations = self.reached(file, access, name, classes).concat();
            declarations.iter().any(|member| is_by_reference(member.file(), &member.get().signature))
        })
    }

    /// The best that a declaration and those that it overrides say of their result.
    fn result(&self, signatures: &[(&'a File, &Signature)]) -> Values<'a> {
        let declared: Vec<_> =
            signatures.iter().map(|(file, signature)| self.evaluate(file, signature.declared)).collect();
        let is_known = |values: &&Values<'a>| values.iter().all(Value::is_known);
        let says_something = |values: &&Values<'a>| **values != [Value::Unknown];
        if let Some(best) = declared.iter().find(is_known).or(declared.iter().find(says_something)) {
            return best.clone();
        }
        match signatures.first() {
            // A dependency's body is too far from what the project may rely on.
            Some((file, signature)) if file.origin == Origin::Project => self.evaluate(file, signature.inferred),
            _ => vec![Value::Unknown],
        }
    }
}

fn elements(arrays: Values<'_>) -> Values<'_> {
    distinct(arrays.into_iter().flat_map(|array| match array {
        Value::Array(elements) => elements,
        _ => vec![Value::Unknown],
    }))
}
