//! Who uses a symbol, and what stands against deleting it.

use php::Model;
use serde::Serialize;
use source::{FileRange, Refusable, Uncertain};
use symfony::{Models, Query};

use crate::conventions::Link;
use crate::reference::Report;
use crate::symbol::{Declared, Extent, Selector, Symbol, Target};
use crate::{by_name, conventions, global_uses, implementations, member_uses, mentions};

#[derive(Debug, Serialize)]
pub struct References {
    pub symbol: Declared,
    /// These are in the symbol's own language.
    pub certain: Vec<FileRange>,
    pub uncertain: Vec<Uncertain>,
    /// Only a symbol that no code uses has this: the likeliest of its uses by convention.
    pub by_convention: Option<Link>,
}

#[derive(Debug, Serialize)]
pub struct Usages {
    #[serde(flatten)]
    pub references: References,
    pub links: symfony::Report,
}

#[derive(Debug, Serialize)]
pub struct Deletion {
    pub symbol: Declared,
    /// A script's symbol has none.
    pub extent: Option<Extent>,
    pub certain: Vec<FileRange>,
    pub uncertain: Vec<Uncertain>,
    /// Each says why the symbol is or may be needed, though nothing names it.
    pub obstacles: Vec<String>,
}

impl Deletion {
    pub fn is_safe(&self) -> bool {
        self.certain.is_empty() && self.uncertain.is_empty() && self.obstacles.is_empty()
    }
}

impl References {
    fn of(symbol: &Symbol, report: &Report) -> Self {
        let (certain, uncertain) = (report.certain(), report.uncertain());
        Self { symbol: symbol.declared().clone(), certain, uncertain, by_convention: None }
    }
}

pub fn in_php<'a>(php: &Model<'a>, target: Target<'a>, report: &mut Report) -> Symbol {
    match target {
        Target::Global(global) => global_uses::find(php, global, report),
        Target::Member(member) => member_uses::find(php, member, report),
    }
}

fn in_own_language(php: &Model<'_>, selector: &Selector, report: &mut Report) -> Option<Symbol> {
    if let Selector::Script(declared) = selector {
        return Some(Symbol::of_script(declared));
    }
    report.references.extend(mentions::unlisted_folders(php.files));
    Some(in_php(php, Target::select(php, selector)?, report))
}

/// Like the others here, it gives `None` if the selector finds no symbol.
pub fn references<'a>(php: &Model<'a>, symfony: &mut Models<'a>, selector: &Selector) -> Option<References> {
    let mut report = Report::default();
    let symbol = in_own_language(php, selector, &mut report)?;
    let mut references = References::of(&symbol, &report);
    if references.certain.is_empty() {
        let links = symfony::links(symfony, &symbol.family[..1], true);
        references.by_convention = links.iter().min_by_key(|link| link.possible).map(|link| Link::of(php.files, link));
    }
    Some(references)
}

/// A property has those of its accessors too.
pub fn usages<'a>(php: &Model<'a>, symfony: &mut Models<'a>, selector: &Selector) -> Option<Usages> {
    let mut report = Report::default();
    let symbol = in_own_language(php, selector, &mut report)?;
    let links = symfony::links(symfony, &symbol.family[..1], true);
    for accessor in links.iter().filter(|link| link.kind == symfony::ACCESSOR) {
        let selector = Selector::Named { name: accessor.name.clone(), file: Some(accessor.place.file.clone()) };
        if let Some(target) = Target::select(php, &selector) {
            in_php(php, target, &mut report);
        }
    }
    report.settle(&links.iter().map(|link| &link.place).collect());
    Some(Usages {
        references: References::of(&symbol, &report),
        links: symfony::answer(symfony, &Query::Usages(symbol.declared().clone())),
    })
}

/// The subclasses of a class, or the declarations that override a member.
pub fn implementations(php: &Model<'_>, selector: &Selector) -> Option<References> {
    let target = Target::select(php, selector)?;
    let mut report = Report::default();
    match target {
        Target::Global(global) => implementations::of_class(php, global, &mut report),
        Target::Member(member) => implementations::of_member(php, member, &mut report),
    }
    Some(References {
        symbol: target.declared(),
        certain: report.certain(),
        uncertain: Vec::new(),
        by_convention: None,
    })
}

/// How many of the reasons against a deletion are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reasons {
    All,
    /// The search ends as soon as the deletion is not safe.
    Any,
}

pub fn deletion<'a>(php: &Model<'a>, symfony: &mut Models<'a>, selector: &Selector) -> Refusable<Option<Deletion>> {
    judge_deletion(php, symfony, selector, Reasons::All)
}

/// Whether [`deletion`] finds nothing against it.
pub fn can_delete<'a>(php: &Model<'a>, symfony: &mut Models<'a>, selector: &Selector) -> bool {
    matches!(judge_deletion(php, symfony, selector, Reasons::Any), Ok(Some(deletion)) if deletion.is_safe())
}

fn judge_deletion<'a>(
    php: &Model<'a>,
    symfony: &mut Models<'a>,
    selector: &Selector,
    wanted: Reasons,
) -> Refusable<Option<Deletion>> {
    let mut report = Report::default();
    let target = Target::select(php, selector);
    let (symbol, mut obstacles) = match (selector, target) {
        (Selector::Script(declared), _) => (Symbol::of_script(declared), Vec::new()),
        (_, Some(target)) => against_deletion(php, target, &mut report)?,
        (_, None) => return Ok(None),
    };
    obstacles.extend(conventions::as_service(symfony, &symbol));
    let goes_on = |report: &Report| wanted == Reasons::All || (obstacles.is_empty() && report.references.is_empty());
    if goes_on(&report) {
        report.references.extend(mentions::find(php.files, &symbol, None));
    }
    if goes_on(&report) {
        report.references.extend(conventions::references(symfony, &symbol));
    }
    if goes_on(&report) {
        let found_by_name = by_name::find(php, symfony, &symbol, &report, by_name::Edit::Deletion);
        report.references.extend(found_by_name);
    }
    Ok(Some(Deletion {
        symbol: symbol.declared().clone(),
        extent: target.map(Target::extent),
        certain: report.certain(),
        uncertain: report.uncertain(),
        obstacles,
    }))
}

fn against_deletion<'a>(php: &Model<'a>, target: Target<'a>, report: &mut Report) -> Refusable<(Symbol, Vec<String>)> {
    target.refuse_foreign()?;
    let symbol = in_php(php, target, report);
    let obstacles = match target {
        Target::Global(global) => global_uses::against_deletion(php, global, report),
        Target::Member(member) => member_uses::against_deletion(php, member, report),
    };
    // A symbol's uses of itself go with it.
    let deleted = target.deleted_range();
    report.references.retain(|reference| !deleted.contains(&reference.range));
    Ok((symbol, obstacles))
}
