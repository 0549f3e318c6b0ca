//! Whether an argument can be dropped, or be evaluated at another time.

use php::{Model, Value};
use php_ast::Span;
use source::{File, Origin};
use syntax::php::{AccessForm, MemberForm, MemberKind, NameKind};

use super::callable::signature_of;
use super::tree::{FunctionKind, Step, Trees};
use crate::contains;
use crate::family::Family;
use crate::symbol::Target;

/// How many calls deep a getter is followed.
const MOST_DEPTH: usize = 3;
/// The commonest of PHP's own functions that only compute.
const PURE_FUNCTIONS: [&str; 34] = [
    "abs",
    "array_key_exists",
    "array_keys",
    "array_merge",
    "array_slice",
    "array_values",
    "basename",
    "ceil",
    "count",
    "dirname",
    "explode",
    "floor",
    "get_class",
    "implode",
    "in_array",
    "intdiv",
    "intval",
    "is_array",
    "is_int",
    "is_string",
    "lcfirst",
    "max",
    "mb_strlen",
    "min",
    "round",
    "sprintf",
    "str_repeat",
    "str_replace",
    "strlen",
    "strtolower",
    "strtoupper",
    "substr",
    "trim",
    "ucfirst",
];

#[derive(Default)]
pub struct Effects<'a> {
    changes_state: bool,
    reads_state: bool,
    reads: Vec<&'a str>,
    /// A call can take a variable by reference, so an argument that changes state may assign each that it has.
    assigns: Vec<&'a str>,
}

impl Effects<'_> {
    pub fn has_any(&self) -> bool {
        self.changes_state || !self.assigns.is_empty()
    }

    pub fn conflict_with(&self, other: &Self) -> bool {
        let disturbs = |one: &Self, other: &Self| {
            let shares = one.assigns.iter().any(|name| other.reads.contains(name));
            shares || (one.changes_state && (other.changes_state || other.reads_state))
        };
        disturbs(self, other) || disturbs(other, self)
    }
}

pub struct Evaluation<'e, 'a> {
    pub model: &'e Model<'a>,
    pub trees: &'e Trees<'a>,
}

impl<'a> Evaluation<'_, 'a> {
    pub fn of(&self, file: &'a File, function: usize, code: Span) -> Effects<'a> {
        let tree = self.trees.of(file);
        let steps = &tree.functions[function].steps;
        let first = steps.partition_point(|(span, _)| span.start < code.start);
        let mut effects = Effects::default();
        for (span, step) in steps[first..].iter().take_while(|(span, _)| span.start < code.end) {
            let name = file.slice(*span);
            match step {
                Step::ReadsVariable => {
                    effects.reads_state |= tree.aliased.contains(name) || function == 0;
                    effects.reads.extend(Some(name).filter(|name| *name != "this"));
                }
                Step::AssignsVariable => {
                    effects.changes_state |= tree.aliased.contains(name);
                    effects.assigns.push(name);
                }
                Step::ReadsProperty => effects.reads_state = true,
                Step::Calls if self.only_computes(file, *span, 0) => effects.reads_state = true,
                Step::Calls | Step::AssignsOwnProperty | Step::Other => effects.changes_state = true,
            }
        }
        // An arrow function copies its variables when it is made.
        let arrows =
            tree.functions.iter().filter(|inner| inner.kind == FunctionKind::Arrow && contains(code, inner.span));
        effects.reads.extend(arrows.flat_map(|arrow| &arrow.variables).map(|variable| file.slice(variable.name)));
        if effects.changes_state {
            effects.assigns.extend(&effects.reads);
        }
        effects
    }

    /// Whether each body that the call of this name can run changes nothing.
    fn only_computes(&self, file: &'a File, name: Span, depth: usize) -> bool {
        let (model, facts) = (self.model, file.php());
        if depth == MOST_DEPTH {
            return false;
        }
        if let Some(used) = facts.names.iter().position(|used| used.span == name && used.kind == NameKind::Function) {
            let functions = model.meant_by(file, used);
            let is_pure = |function: &php::GlobalRef<'a>| self.is_pure(Target::Global(*function), false, depth);
            return !functions.is_empty() && functions.iter().all(is_pure);
        }
        let mut accesses = facts.accesses.iter();
        let Some(access) = accesses.find(|access| access.name == name && access.kind == MemberKind::Method) else {
            return false;
        };
        let is_new = access.form == AccessForm::Instantiation;
        let is_pure_on = |receiver: &Value<'a>| {
            let Value::Object { classes, .. } = receiver else { return false };
            let reached = model.reached(file, access, file.member_name(access), classes);
            let Some(&nearest) = reached.first().and_then(|declarations| declarations.first()) else {
                return is_new && classes.iter().all(|class| model.lineage(*class).has_all_code());
            };
            let members =
                if is_new || !nearest.class.is_own() { vec![nearest] } else { Family::of(model, nearest).members };
            let bodies: Vec<_> = members.into_iter().filter(|one| one.get().form != MemberForm::Abstract).collect();
            !bodies.is_empty() && bodies.into_iter().all(|body| self.is_pure(Target::Member(body), is_new, depth))
        };
        let receivers = model.receivers(file, access.receiver);
        !receivers.is_empty() && receivers.iter().all(is_pure_on)
    }

    /// A constructor may fill the object that `new` has just made.
    fn is_pure(&self, declaration: Target<'a>, is_new: bool, depth: usize) -> bool {
        let file = declaration.file();
        if file.origin == Origin::Php {
            return PURE_FUNCTIONS.contains(&declaration.full_name().as_str());
        }
        let tree = self.trees.of(file);
        let Some(function) = tree.function_named(declaration.declaration().name) else { return false };
        let is_harmless = |(span, step): &(Span, Step)| match step {
            Step::ReadsVariable | Step::ReadsProperty => true,
            Step::AssignsVariable => !super::variables::is_predefined(file.slice(*span)),
            Step::AssignsOwnProperty => is_new,
            Step::Calls => self.only_computes(file, *span, depth + 1),
            Step::Other => false,
        };
        let takes_reference = signature_of(declaration).parameters.iter().any(|parameter| parameter.is_reference);
        !takes_reference && tree.functions[function].steps.iter().all(is_harmless)
    }
}
