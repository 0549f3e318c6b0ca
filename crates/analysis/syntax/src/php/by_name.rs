//! The calls that take a member's name: those of reflection, of test doubles and of pairs.
//!
//! Any class can have a method such as `getMethod`. The receiver's type decides later whether the string names a member.

use std::collections::HashSet;

use php_ast::{ArrayElementKind, Expr, ExprKind};

use super::calls::Argument;
use super::{Expression, Form, MemberKind, Reach, Reader, Recipe, TypeId};

/// What a method of `ReflectionClass` finds by its first argument.
fn reflected_by_name(method: &str) -> Option<MemberKind> {
    match method {
        "getMethod" | "hasMethod" => Some(MemberKind::Method),
        "getProperty" | "hasProperty" | "getStaticPropertyValue" | "setStaticPropertyValue" => {
            Some(MemberKind::Property)
        }
        "getCase" | "hasCase" | "getConstant" | "hasConstant" | "getReflectionConstant" => Some(MemberKind::Constant),
        _ => None,
    }
}

/// What a method of `ReflectionClass` reaches without being given its name.
fn reflected_without_name(method: &str) -> Option<Reach> {
    let kind = match method {
        "getMethods" => MemberKind::Method,
        "getDefaultProperties" | "getProperties" | "getStaticProperties" => MemberKind::Property,
        "getCases" | "getConstants" | "getReflectionConstants" => MemberKind::Constant,
        "newInstanceArgs" => return Some(Reach::Spread),
        _ => return None,
    };
    Some(Reach::Named(kind, TypeId::UNKNOWN))
}

impl<'s> Reader<'s> {
    /// `call` is a place in [`Facts::accesses`](super::Facts::accesses), and its arguments have been read.
    pub(super) fn members_in_arguments(&mut self, call: usize, arguments: &[Argument<'_, '_, 's>]) {
        let place = self.facts.accesses[call].name;
        let method = self.text(place);
        if let (Some(kind), [name, ..]) = (reflected_by_name(method), arguments) {
            let class = self.add_type(Recipe::Reflected(call));
            self.member_by_name(kind, class, *name);
        } else if let Some(reach) = reflected_without_name(method) {
            let class = self.add_type(Recipe::Reflected(call));
            self.add_computed(place, class, reach);
        }
        let (double, names) = match (method, arguments) {
            // PHPUnit's, and then Mockery's.
            (
                "method"
                | "onlyMethods"
                | "setMethods"
                | "setMethodsExcept"
                | "shouldHaveReceived"
                | "shouldNotHaveReceived"
                | "shouldNotReceive"
                | "shouldReceive",
                [(names, _), ..],
            ) => (Recipe::Doubled(call), names),
            ("createConfiguredMock" | "createConfiguredStub" | "createPartialMock", [_, (names, _)])
            | ("getMockForAbstractClass" | "getMockForTrait", [_, _, _, _, _, _, (names, _), ..]) => {
                (Recipe::Member(call), names)
            }
            _ => return,
        };
        let double = self.add_type(double);
        self.methods_of_double(double, names);
    }

    /// A pair that is called, by itself or from a variable, is a callable whatever is known of its second half.
    pub(super) fn call_pairs(&mut self, callable: &Expr<'_, 's>) {
        let mut pending = vec![self.recorded(callable)];
        let mut seen = HashSet::new();
        while let Some(next) = pending.pop() {
            let Expression { span, form, .. } = &self.facts.expressions[next.0 as usize];
            match form {
                _ if !seen.insert(next) => {}
                Form::Variable(held) => pending.push(*held),
                Form::Held(values) | Form::Either(values) => pending.extend(values),
                Form::Array(_) => {
                    if let Some(pair) = self.facts.computed_accesses.iter_mut().rfind(|pair| pair.span == *span)
                        && let Reach::Pair(name) = pair.reach
                    {
                        pair.reach = Reach::Named(MemberKind::Method, name);
                    }
                }
                _ => {}
            }
        }
    }

    /// `names` is one name, a list of them, or an array that has them as its keys.
    fn methods_of_double(&mut self, double: TypeId, names: &Expr<'_, 's>) {
        let ExprKind::Array(elements) = &names.kind else {
            return self.member_in_string(MemberKind::Method, double, names);
        };
        for element in elements.iter() {
            if let ArrayElementKind::Value(value) = &element.kind {
                self.member_in_string(MemberKind::Method, double, element.key.as_ref().unwrap_or(value));
            }
        }
    }
}
