//! The types and values of a function's variables, as they change from statement to statement.

use std::collections::BTreeMap;
use std::rc::Rc;

use php_ast::{ArrayElementKind, BinaryOp, Expr, ExprKind, Span, UnaryPrefixOp};

use super::{Callee, ExpressionId, Field, Form, Reader, Recipe, TypeId};
use crate::text::is_identifier;

/// What a variable has at one point. An expression that `instanceof` has narrowed has only a type.
#[derive(Clone, Copy, Default)]
pub struct Binding {
    type_id: TypeId,
    value: ExpressionId,
}

/// The state at one point of a function. A copy is cheap until it changes.
#[derive(Clone, Default)]
pub struct State<'s> {
    /// By a variable's name, or by the text of an expression that `instanceof` has narrowed.
    bindings: Rc<BTreeMap<&'s str, Binding>>,
    /// After `return`, `throw` and the like.
    pub has_ended: bool,
}

#[derive(Default)]
pub struct Frame<'s> {
    pub state: State<'s>,
    /// Every assignment so far. A loop or a `try` can be left after any of those in it.
    pub assignments: Vec<(&'s str, Binding)>,
    pub results: Vec<TypeId>,
    pub returns: Vec<ExpressionId>,
    /// The variables that a reference or `global` lets other code assign.
    pub aliased: Vec<&'s str>,
}

fn is_variable(key: &str) -> bool {
    is_identifier(key)
}

/// Whether one expression is a member or an element of another, by their texts.
pub fn is_part_of(part: &str, whole: &str) -> bool {
    part.strip_prefix(whole).is_some_and(|rest| rest.starts_with(['-', '?', '[']))
}

fn distinct_values(bindings: &[Binding]) -> Vec<ExpressionId> {
    let mut values: Vec<ExpressionId> = bindings.iter().map(|binding| binding.value).collect();
    values.sort_unstable();
    values.dedup();
    values
}

impl<'s> State<'s> {
    pub fn get(&self, key: &str) -> Option<TypeId> {
        self.bindings.get(key).map(|binding| binding.type_id)
    }

    pub fn type_of(&self, key: &str) -> TypeId {
        self.get(key).unwrap_or(TypeId::UNKNOWN)
    }

    pub fn set(&mut self, key: &'s str, new: TypeId) {
        Rc::make_mut(&mut self.bindings).entry(key).or_default().type_id = new;
    }

    /// Forgets what was known of the expressions that pass the test. Variables stay.
    pub fn forget(&mut self, is_stale: impl Fn(&str, TypeId) -> bool) {
        let is_kept = |key: &str, binding: &Binding| is_variable(key) || !is_stale(key, binding.type_id);
        if !self.bindings.iter().all(|(key, binding)| is_kept(key, binding)) {
            Rc::make_mut(&mut self.bindings).retain(|key, binding| is_kept(key, binding));
        }
    }

    pub fn value(&self, name: &str) -> ExpressionId {
        self.binding(name).value
    }

    pub fn set_value(&mut self, name: &'s str, new: ExpressionId) {
        Rc::make_mut(&mut self.bindings).entry(name).or_default().value = new;
    }

    fn binding(&self, key: &str) -> Binding {
        self.bindings.get(key).copied().unwrap_or_default()
    }
}

impl<'s> Reader<'s> {
    pub(super) fn bind(&mut self, name: &'s str, mut value: TypeId) {
        if self.frame.aliased.contains(&name) {
            value = self.union(vec![value, TypeId::UNKNOWN]);
        }
        // What was known of the old value's members no longer holds.
        self.frame.state.forget(|key, _| key.contains(name));
        self.frame.state.set(name, value);
        self.frame.assignments.push((name, self.frame.state.binding(name)));
    }

    /// Gives the variable any of these values, after [`Self::bind`] has given it its type.
    pub(super) fn hold(&mut self, name: &'s str, values: &[ExpressionId]) {
        let held = self.add_part(Span::default(), Form::Held(values.into()));
        self.frame.state.set_value(name, held);
        self.frame.assignments.push((name, self.frame.state.binding(name)));
    }

    /// Other code can have changed the variable's value.
    pub(super) fn lose_track_of(&mut self, name: &'s str) {
        self.hold(name, &[self.frame.state.value(name), ExpressionId::UNKNOWN]);
    }

    fn any_of(&mut self, bindings: &[Binding]) -> Binding {
        let type_id = self.union(bindings.iter().map(|binding| binding.type_id).collect());
        let value = match distinct_values(bindings)[..] {
            [only] => only,
            ref several => self.add_part(Span::default(), Form::Held(several.into())),
        };
        Binding { type_id, value }
    }

    /// From here on, a reference can change the variable that `place` is, or is an element of.
    pub(super) fn alias(&mut self, place: &Expr<'_, 's>) {
        match &place.kind {
            ExprKind::Variable(_) => {
                let name = self.variable_name(place.span);
                self.frame.aliased.push(name);
                self.bind(name, self.frame.state.type_of(name));
                self.lose_track_of(name);
            }
            ExprKind::ArrayAccess(access) => self.alias(access.array),
            _ => self.store_in_property(place, TypeId::UNKNOWN),
        }
    }

    /// As after `extract`.
    pub(super) fn doubt_every_variable(&mut self) {
        for (name, before) in (*self.frame.state.bindings).clone().into_iter().filter(|(key, _)| is_variable(key)) {
            let after = self.union(vec![before.type_id, TypeId::UNKNOWN]);
            self.bind(name, after);
            self.lose_track_of(name);
        }
    }

    /// `argument` has been read.
    pub(super) fn pass(&mut self, argument: &Expr<'_, 's>, callee: Callee, position: usize) {
        let ExprKind::Variable(_) = argument.kind else { return self.pass_property(argument, callee, position) };
        let name = self.variable_name(argument.span);
        let before = self.frame.state.type_of(name);
        if before != TypeId::UNKNOWN {
            let after = self.add_type(Recipe::Passed { before, callee, position });
            self.frame.state.set(name, after);
        }
    }

    pub(super) fn assign(&mut self, target: &Expr<'_, 's>, value: TypeId) {
        match &target.kind {
            ExprKind::Variable(_) => {
                let name = self.variable_name(target.span);
                self.bind(name, value);
            }
            ExprKind::Array(elements) => {
                for (position, element) in elements.iter().enumerate() {
                    let key = match &element.key {
                        Some(key) => self.expression(key),
                        None => self.add_type(Recipe::Position(position)),
                    };
                    let part = self.add_type(Recipe::Subscript { container: value, key });
                    if let ArrayElementKind::Value(inner) | ArrayElementKind::ByRef(inner) = &element.kind {
                        self.assign(inner, part);
                    }
                }
            }
            _ => {
                let written = self.text(target.span);
                self.frame.state.forget(|key, _| key == written || is_part_of(key, written));
                let place = self.expression(target);
                self.store(target, place, value);
            }
        }
    }

    /// `target` has been read, and has the type `place`.
    fn store(&mut self, target: &Expr<'_, 's>, place: TypeId, value: TypeId) {
        match (&target.kind, &self.facts.types[place.0]) {
            (ExprKind::ArrayAccess(access), &Recipe::Subscript { container, key }) => {
                let added = self.add_type(Recipe::Shape(vec![Field { key, value }]));
                match access.array.kind {
                    ExprKind::Variable(_) => self.add_to_variable(access.array, added),
                    // An inner array keeps its other keys.
                    ExprKind::ArrayAccess(_) => {
                        let grown = self.add_type(Recipe::Stored { container, added });
                        self.store(access.array, container, grown);
                    }
                    _ => self.store(access.array, container, added),
                }
            }
            (ExprKind::ArrayAccess(access), _) => self.add_element(access.array, TypeId::UNKNOWN),
            _ => self.store_in_property(target, value),
        }
    }

    /// An array in a variable or a property has gained an element, under a key that is not known.
    pub(super) fn add_element(&mut self, array: &Expr<'_, 's>, element: TypeId) {
        let added = self.add_type(Recipe::Array(element));
        match &array.kind {
            ExprKind::Variable(_) => {
                self.add_to_variable(array, added);
                self.lose_track_of(self.variable_name(array.span));
            }
            ExprKind::ArrayAccess(outer) => self.add_element(outer.array, added),
            _ => self.store_in_property(array, added),
        }
    }

    fn add_to_variable(&mut self, variable: &Expr<'_, 's>, added: TypeId) {
        let name = self.variable_name(variable.span);
        let container = self.frame.state.type_of(name);
        let after = self.add_type(Recipe::Stored { container, added });
        self.bind(name, after);
    }

    /// `@var` gives a variable its type, unless the value that it has contradicts that.
    pub(super) fn annotate(&mut self, name: &'s str, docblock: TypeId) {
        let annotated = self.add_type(Recipe::Annotated { value: self.frame.state.type_of(name), docblock });
        self.bind(name, annotated);
    }

    /// The state where two paths meet.
    pub(super) fn merge(&mut self, left: State<'s>, right: State<'s>) -> State<'s> {
        if left.has_ended {
            return right;
        }
        if right.has_ended || Rc::ptr_eq(&left.bindings, &right.bindings) {
            return left;
        }
        let mut bindings = BTreeMap::new();
        for (&key, &on_left) in left.bindings.iter() {
            match right.bindings.get(key) {
                Some(&on_right) => _ = bindings.insert(key, self.any_of(&[on_left, on_right])),
                None if is_variable(key) => _ = bindings.insert(key, on_left),
                None => {}
            }
        }
        for (&key, &on_right) in right.bindings.iter().filter(|(key, _)| is_variable(key)) {
            bindings.entry(key).or_insert(on_right);
        }
        State { bindings: Rc::new(bindings), has_ended: false }
    }

    /// What each variable has in `state`, and after each assignment from the one with this number on.
    fn assigned_since(&self, state: &State<'s>, first: usize) -> BTreeMap<&'s str, Vec<Binding>> {
        let mut assigned: BTreeMap<&str, Vec<Binding>> = BTreeMap::new();
        for &(name, binding) in &self.frame.assignments[first..] {
            assigned.entry(name).or_insert_with(|| Vec::from_iter(state.bindings.get(name).copied())).push(binding);
        }
        assigned
    }

    /// `state`, or that after any assignment from the one with this number on.
    pub(super) fn after_any_assignment(&mut self, mut state: State<'s>, first: usize) -> State<'s> {
        for (name, bindings) in self.assigned_since(&state, first) {
            Rc::make_mut(&mut state.bindings).insert(name, self.any_of(&bindings));
        }
        state
    }

    /// Reads a loop's body once. Each variable enters it with a union that the body's assignments then complete.
    pub(super) fn loop_body(&mut self, body: impl FnOnce(&mut Self)) {
        let before = self.frame.state.clone();
        let first = self.frame.assignments.len();
        let mut unions = BTreeMap::new();
        for (&key, binding) in before.bindings.iter() {
            let type_id = self.add_type(Recipe::Union(vec![binding.type_id]));
            let value = self.add_part(Span::default(), Form::Held([binding.value].into()));
            unions.insert(key, Binding { type_id, value });
        }
        self.frame.state.bindings = Rc::new(unions.clone());
        body(self);
        for (name, bindings) in self.assigned_since(&before, first) {
            let Some(union) = unions.get(name) else { continue };
            self.facts.types[union.type_id.0] = Recipe::Union(bindings.iter().map(|binding| binding.type_id).collect());
            let values = distinct_values(&bindings).into_iter().filter(|value| *value != union.value);
            self.facts.expressions[union.value.0 as usize].form = Form::Held(values.collect());
        }
        self.frame.state = self.after_any_assignment(before, first);
    }

    /// Reads a condition, and gives the states in which it is true and false.
    pub(super) fn condition(&mut self, condition: &Expr<'_, 's>) -> (State<'s>, State<'s>) {
        self.depth += 1;
        let states = self.narrowed_states(condition);
        self.depth -= 1;
        states
    }

    fn narrowed_states(&mut self, condition: &Expr<'_, 's>) -> (State<'s>, State<'s>) {
        match &condition.kind {
            _ if self.is_too_deep() => {}
            ExprKind::Parenthesized(inner) => return self.condition(inner),
            ExprKind::UnaryPrefix(unary) if unary.op == UnaryPrefixOp::BooleanNot => {
                let (if_true, if_false) = self.condition(unary.operand);
                return (if_false, if_true);
            }
            ExprKind::Binary(binary) => match binary.op {
                BinaryOp::BooleanAnd | BinaryOp::LogicalAnd => {
                    let (left_true, left_false) = self.condition(binary.left);
                    self.frame.state = left_true;
                    let (both_true, right_false) = self.condition(binary.right);
                    return (both_true, self.merge(left_false, right_false));
                }
                BinaryOp::BooleanOr | BinaryOp::LogicalOr => {
                    let (left_true, left_false) = self.condition(binary.left);
                    self.frame.state = left_false;
                    let (right_true, both_false) = self.condition(binary.right);
                    return (self.merge(left_true, right_true), both_false);
                }
                BinaryOp::Instanceof => return self.instance_of(binary.left, binary.right),
                _ => _ = self.expression(condition),
            },
            _ => _ = self.expression(condition),
        }
        (self.frame.state.clone(), self.frame.state.clone())
    }

    fn instance_of(&mut self, subject: &Expr<'_, 's>, class: &Expr<'_, 's>) -> (State<'s>, State<'s>) {
        let before = self.expression(subject);
        let tested = self.class_expression(class);
        let (mut if_true, mut if_false) = (self.frame.state.clone(), self.frame.state.clone());
        if matches!(class.kind, ExprKind::Name(_)) {
            let key = self.narrowing_key(subject);
            if_true.set(key, self.add_type(Recipe::Both(before, tested)));
            if_false.set(key, self.add_type(Recipe::Except(before, tested)));
        }
        (if_true, if_false)
    }

    pub(super) fn narrowing_key(&self, subject: &Expr<'_, 's>) -> &'s str {
        match &subject.kind {
            ExprKind::Variable(_) => self.variable_name(subject.span),
            ExprKind::Parenthesized(inner) => self.narrowing_key(inner),
            ExprKind::Assign(assignment) => self.narrowing_key(assignment.target),
            _ => self.text(subject.span),
        }
    }
}
