//! Records each place that can give a property a value.

use php_ast::{Expr, ExprKind, Span};

use super::{AccessForm, Callee, MemberKind, Reader, Store, TypeId};

/// The name of the property that a place is, or is an element of.
pub fn property_of<'t, 'a, 's>(place: &'t Expr<'a, 's>) -> Option<&'t Expr<'a, 's>> {
    match &place.kind {
        ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => Some(access.property),
        ExprKind::StaticPropertyAccess(access) => Some(access.member),
        ExprKind::StaticPropertyAccessDynamic { member, .. } => Some(member),
        ExprKind::ArrayAccess(access) => property_of(access.array),
        _ => None,
    }
}

impl<'s> Reader<'s> {
    /// `place` has been read. Nothing is recorded unless it is a property.
    pub(super) fn store_in_property(&mut self, place: &Expr<'_, 's>, value: TypeId) {
        self.add_store(place, value, None);
    }

    fn add_store(&mut self, place: &Expr<'_, 's>, value: TypeId, passed_to: Option<(Callee, usize)>) {
        let Some(name) = property_of(place) else { return };
        let is_it = |span: Span| name.span.start <= span.start && span.end <= name.span.end;
        let facts = &mut self.facts;
        if matches!(name.kind, ExprKind::Identifier(_) | ExprKind::String(_)) {
            let access = facts.accesses.iter().rposition(|access| is_it(access.name));
            facts.stores.extend(access.map(|access| Store { access, value, passed_to }));
        } else {
            let access = facts.computed_accesses.iter().rposition(|access| is_it(access.span));
            facts.computed_stores.extend(access.map(|access| Store { access, value, passed_to }));
        }
    }

    /// Whether the callee can assign to it is known only from the callee's declaration.
    pub(super) fn pass_property(&mut self, argument: &Expr<'_, 's>, callee: Callee, position: usize) {
        self.add_store(argument, TypeId::UNKNOWN, Some((callee, position)));
    }

    /// A method that returns a reference lets its caller assign to the properties that it names.
    pub(super) fn give_away_properties(&mut self, first_access: usize) {
        let accesses = self.facts.accesses.iter().enumerate().skip(first_access);
        let properties =
            accesses.filter(|(_, access)| access.kind == MemberKind::Property && access.form == AccessForm::Code);
        self.facts.stores.extend(properties.map(|(access, _)| Store {
            access,
            value: TypeId::UNKNOWN,
            passed_to: None,
        }));
    }
}
