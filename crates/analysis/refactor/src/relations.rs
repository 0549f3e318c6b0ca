//! Supertypes and subtypes, callers and callees. Each goes one step, and the caller asks again to go deeper.

use php::Model;
use serde::{Deserialize, Serialize};
use source::{Refusable, Uncertain};
use symfony::Models;

use crate::conventions::Link;
use crate::reference::Relative;
use crate::reference::Report;
use crate::symbol::{Declared, Position, Selector, Target};
use crate::{calls, conventions, mentions, type_hierarchy};

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Supertypes,
    Subtypes,
    Callers,
    /// The callers, with the routes, listeners and templates that use the symbol.
    Users,
    Callees,
}

#[derive(Debug, Serialize)]
pub struct Relatives {
    /// A type that has no source here has neither this nor a `declaration`.
    pub symbol: Option<Declared>,
    pub declaration: Option<Position>,
    pub relatives: Vec<Relative>,
    /// These are the certain links.
    pub by_convention: Vec<Link>,
    pub uncertain: Vec<Uncertain>,
    pub notes: Vec<String>,
}

impl Relatives {
    fn of(php: &Model<'_>, target: Option<Target<'_>>, relatives: Vec<Relative>, mut report: Report) -> Self {
        report.references.extend(mentions::unlisted_folders(php.files));
        Self {
            symbol: target.map(Target::declared),
            declaration: target.map(Target::position),
            relatives,
            by_convention: Vec::new(),
            uncertain: report.uncertain(),
            notes: report.change.notes,
        }
    }
}

/// Gives `None` if the selector finds no symbol.
pub fn relate<'a>(
    php: &Model<'a>,
    symfony: &mut Models<'a>,
    selector: &Selector,
    relation: Relation,
) -> Refusable<Option<Relatives>> {
    let Some(target) = Target::select(php, selector) else { return Ok(None) };
    let mut report = Report::default();
    let relatives = match relation {
        Relation::Supertypes => type_hierarchy::supertypes(php, target.class()?, &mut report),
        Relation::Subtypes => type_hierarchy::subtypes(php, target.class()?, &mut report),
        Relation::Callers | Relation::Users => calls::callers(php, target, &mut report),
        Relation::Callees => calls::callees(php, target, &mut report),
    };
    let links = match relation {
        Relation::Users => symfony::links(symfony, &[target.declared()], true),
        _ => Vec::new(),
    };
    let (possible, certain): (Vec<_>, Vec<_>) = links.into_iter().partition(|link| link.possible);
    report.references.extend(possible.iter().map(conventions::reference));
    let mut by_convention: Vec<Link> = certain.iter().map(|link| Link::of(php.files, link)).collect();
    by_convention.dedup();
    Ok(Some(Relatives { by_convention, ..Relatives::of(php, Some(target), relatives, report) }))
}

/// A type of PHP's own, or of a package that is not installed, is no symbol, and has subtypes all the same.
pub fn subtypes_by_name(php: &Model<'_>, name: &str) -> Relatives {
    let mut report = Report::default();
    let relatives = type_hierarchy::subtypes_by_name(php, name, &mut report);
    Relatives::of(php, None, relatives, report)
}
