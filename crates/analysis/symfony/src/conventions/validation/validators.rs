//! A constraint's validator, which Symfony finds by adding `Validator` to the constraint's name.

use php::ClassRef;
use source::Change;
use syntax::php::short_name;
use syntax::value::{Node, Value};

use crate::app::{App, LinkKind};
use crate::conventions::shared::rename::{RenamedClass, caution};
use crate::conventions::shared::{LinkRow, Symbol};

const ENDING: &str = "Validator";
const VALIDATES: LinkKind = LinkKind::new("constraint").surviving_rename();

/// A constraint and the validator that it finds by name.
struct Pair<'a> {
    constraint: ClassRef<'a>,
    validator: ClassRef<'a>,
}

impl<'a> Pair<'a> {
    /// The class can be either of the two.
    fn with(app: &App<'a>, class: &str) -> Option<Self> {
        Self::of_constraint(app, class).or_else(|| Self::of_constraint(app, class.strip_suffix(ENDING)?))
    }

    fn of_constraint(app: &App<'a>, name: &str) -> Option<Self> {
        let (constraint, validator) = (app.class(name)?, app.class(&format!("{name}{ENDING}"))?);
        let lineage = app.lineage(name);
        let is_symfonys = |name: &str| name.starts_with("Symfony\\") && name.contains("\\Validator\\Constraint");
        // A parent that is not installed can be a constraint.
        let is_constraint = lineage.names().any(is_symfonys)
            || (!lineage.has_all_code() && app.lineage(validator.name()).names().any(is_symfonys));
        let is_derived = lineage.member("validatedBy").is_none_or(|method| method.returns().any(adds_ending));
        (is_constraint && is_derived).then_some(Self { constraint, validator })
    }
}

/// As in `static::class.'Validator'`.
fn adds_ending(returned: &Node) -> bool {
    matches!(&returned.value, Value::Concat(parts) if parts.last().and_then(Node::text) == Some(ENDING))
}

pub fn companion<'a>(app: &App<'a>, class: ClassRef<'a>, new: &str) -> Option<(ClassRef<'a>, String)> {
    let Pair { constraint, validator } = Pair::with(app, class.name())?;
    let (other, new) = match class == constraint {
        true => (validator, format!("{new}{ENDING}")),
        false => (constraint, new.strip_suffix(ENDING).filter(|_| short_name(new) != ENDING)?.to_owned()),
    };
    other.is_own().then_some((other, new))
}

pub fn follow_class(app: &App<'_>, renamed: &RenamedClass, change: &mut Change) {
    let Some((class, pair)) = renamed.in_application(app).zip(Pair::with(app, &renamed.old)) else { return };
    if companion(app, class, &renamed.new).is_some() {
        return change.settled.push(class.place());
    }
    let reason =
        format!("Symfony finds `{}` by this constraint's name; give it a `validatedBy`", pair.validator.name());
    change.uncertain.push(caution(&pair.constraint.place(), &reason));
}

pub fn references(app: &App<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
    let constraints = symbol.php_classes().filter_map(|class| class.name().strip_suffix(ENDING));
    let pairs =
        constraints.filter(|_| symbol.is_class_or("validate")).filter_map(|name| Pair::of_constraint(app, name));
    pairs.map(|pair| LinkRow::certain(VALIDATES, pair.constraint.name(), &pair.constraint.place())).collect()
}
