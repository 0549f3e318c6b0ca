//! Renames a parameter or a local variable, and changes a list of parameters.
//!
//! [`tree`] reads a file's variables and calls, and [`callable`] finds the declarations and calls that go together.
//! [`rename`] needs no more than those. A [`change`] reads the new list into [`slots`], works out each call's
//! [`arguments`], and leaves the text to the [`writer`].

mod arguments;
mod callable;
mod change;
mod declarations;
mod docblock;
mod effects;
mod list;
mod rename;
mod slots;
mod snippet;
mod tree;
mod variables;
mod writer;

use std::collections::BTreeMap;

use php::{ClassRef, MemberRef, Model};
pub(crate) use rename::promoted as rename_promoted;
use source::{Change, Likelihood, RangeSet, Refusable};
use symfony::Models;
use symfony::rename::{ChangedSignature, NewParameter};
use syntax::php::NameKind;

use self::callable::{Callable, is_function, position_in};
use self::change::Plan;
use self::declarations::promoted_by;
use self::rename::Renaming;
use self::slots::{Slot, SlotOrigin};
use self::snippet::Snippet;
use crate::reference::Report;
use crate::rename::{Breaks, Callee, Rename};
use crate::symbol::{Selector, Symbol, Target};
use crate::{by_name, conventions, foreign_attribute, location, mentions};

/// What `Bell::ring/$times` or `slug::$text` means.
pub(crate) enum Variable<'a, 'n> {
    Of(Target<'a>, &'n str),
    Promoted(Target<'a>),
}

impl<'a, 'n> Variable<'a, 'n> {
    pub fn select(model: &Model<'a>, selector: &'n Selector) -> Refusable<Option<Self>> {
        let Selector::Named { name, file } = selector else { return Ok(None) };
        let Some((owner, variable)) = name.rsplit_once('/').or_else(|| name.split_once("::")) else { return Ok(None) };
        let is_method = owner.contains("::");
        if !is_method && !variable.starts_with('$') {
            return Ok(None);
        }
        let variable = variable.trim_start_matches('$');
        let mut functions = if is_method { Vec::new() } else { location::named(model, NameKind::Function, owner) };
        functions.retain(|function| file.as_ref().is_none_or(|file| *file == function.file().path));
        let found = match functions[..] {
            [only] => Some(Target::Global(only)),
            _ => Target::select(model, &Selector::Named { name: owner.to_owned(), file: file.clone() }),
        };
        if let Some(found) = found.filter(|found| is_function(*found)) {
            let promoted = promoted_by(found, variable).map(|property| Self::Promoted(Target::Member(property)));
            return Ok(Some(promoted.unwrap_or(Self::Of(found, variable))));
        }
        let declarations = location::locate(model, owner).declarations;
        if declarations.is_empty() || (!is_method && functions.is_empty()) {
            return Ok(None);
        }
        let places: Vec<String> = declarations.iter().map(|(file, name)| format!("`{name}` in `{file}`")).collect();
        Err(format!(
            "`{owner}` can be {}; name the method that has the variable, and its `relative_path`",
            places.join(" or ")
        ))
    }
}

pub(crate) fn rename_variable<'a>(
    model: &Model<'a>,
    symfony: &mut Models<'a>,
    owner: Target<'a>,
    old: &str,
    new: &str,
) -> Refusable<Rename> {
    let new = variables::validated(new)?;
    if old == new {
        return Err(format!("`${old}` already has that name"));
    }
    let callable = Callable::for_rename(model, owner)?;
    let renaming = Renaming { model, trees: tree::Trees::default(), old, new };
    let mut report = Report::default();
    let mut callee = None;
    if position_in(owner, old).is_some() {
        let renamed = renaming.parameter(&callable, &mut report)?;
        report.references.extend(mentions::unlisted_folders(model.files));
        let has_attribute = |one: &Target<'a>| foreign_attribute(model, one.declaration()).is_some();
        if renamed.iter().any(has_attribute) && !is_linked(model, symfony, &callable) {
            renamed.iter().for_each(|declaration| renaming.doubt_in_attributes(*declaration, &mut report));
        }
        let all: Vec<_> = methods(renamed).map(|method| ChangedSignature::renaming(method, old, new)).collect();
        report.change.merge(conventions::follow_signatures(model, symfony, &all)?);
        callee = Some(callee_of(&callable, Breaks::CallsThatName(old.to_owned())));
    } else {
        renaming.local(owner, &mut report)?;
    }
    let mut symbol = owner.declared();
    symbol.name_path += &format!("/${old}");
    Ok(Rename { symbol, change: report.into_change(), callee })
}

/// `parameters` is the new list as PHP writes it, and `values` has what the calls pass to its new parameters.
/// Gives `None` if the selector finds no symbol.
pub fn change<'a>(
    model: &Model<'a>,
    symfony: &mut Models<'a>,
    selector: &Selector,
    parameters: &str,
    values: &BTreeMap<String, String>,
) -> Refusable<Option<Rename>> {
    let Some(asked) = Target::select(model, selector).map(or_its_constructor).transpose()? else {
        return Ok(None);
    };
    let plan = Plan::of(model, asked, parameters, values)?;
    let mut change = plan.report()?.into_change();
    let changed = plan.callable.own_declarations().filter(|declaration| !plan.takes_a_list(*declaration));
    let all = methods(changed).map(|method| changed_signature(&plan, method)).collect::<Refusable<Vec<_>>>()?;
    change.merge(conventions::follow_signatures(model, symfony, &all)?);
    if !plan.keeps_positions() {
        doubt_implicit_calls(symfony, &plan, &mut change);
    }
    doubt_other_languages(symfony, &plan, &mut change);
    let breaks = if plan.keeps_calls() { Breaks::Overrides } else { Breaks::OverridesAndCalls };
    let callee = Some(callee_of(&plan.callable, breaks));
    Ok(Some(Rename { symbol: asked.declared(), change: change.normalised(), callee }))
}

fn callee_of(callable: &Callable<'_>, breaks: Breaks) -> Callee {
    Callee { names: callable.own_declarations().map(Target::name_range).collect(), breaks }
}

fn or_its_constructor(target: Target<'_>) -> Refusable<Target<'_>> {
    let Ok(class) = target.class() else { return Ok(target) };
    let constructor = class.member(syntax::php::CONSTRUCTOR).map(Target::Member);
    constructor.ok_or_else(|| format!("`{}` declares no constructor; add an empty one first", class.name()))
}

/// Adds what no convention has judged, and the uses of a promoted property that goes.
fn doubt_other_languages<'a>(symfony: &mut Models<'a>, plan: &Plan<'_, 'a>, change: &mut Change) {
    let (model, asked) = (plan.model, plan.callable.asked);
    let mut references = mentions::unlisted_folders(model.files);
    if !plan.keeps_positions() && !plan.callable.is_constructor() {
        let symbols = plan.callable.symbols(model);
        let mut in_php = Report::default();
        crate::references::in_php(model, asked, &mut in_php);
        // What a framework finds by its name, it also gives its arguments.
        references.extend(by_name::find(model, symfony, &symbols[0], &in_php, by_name::Edit::Deletion));
        references.extend(symbols.iter().flat_map(|symbol| mentions::find(model.files, symbol, None)));
    }
    let judged: RangeSet = change.settled.iter().chain(change.uncertain.iter().map(|place| &place.range)).collect();
    references.retain(|reference| !judged.overlaps(&reference.range));
    let parameters = callable::signature_of(asked).parameters.iter().enumerate();
    let removed = parameters.filter(|(position, _)| !plan.keeps(*position));
    for property in removed.filter_map(|(_, parameter)| promoted_by(asked, &parameter.name)) {
        let symbol = Symbol::of_family(&crate::family::Family::of(model, property));
        let whole = property.file().place(property.get().declaration.whole);
        let by_convention = conventions::references(symfony, &symbol).into_iter();
        references.extend(by_convention.filter(|reference| !whole.contains(&reference.range)));
        references.extend(mentions::find(model.files, &symbol, None));
        let attribute = foreign_attribute(model, &property.get().declaration);
        if let Some(attribute) =
            attribute.filter(|_| property.is_public() || !symfony::is_service(symfony, property.class.name()))
        {
            let reason = format!("whatever reads the attribute `{attribute}` of `${}` may use it", property.name());
            change.doubt(Likelihood::Convention, asked.name_range(), &reason, None);
        }
    }
    change.uncertain.extend(references.iter().filter_map(|reference| reference.to_uncertain()));
}

fn methods<'a>(declarations: impl IntoIterator<Item = Target<'a>>) -> impl Iterator<Item = MemberRef<'a>> {
    declarations.into_iter().filter_map(|declaration| match declaration {
        Target::Member(method) => Some(method),
        Target::Global(_) => None,
    })
}

/// What a method's parameters become, as the conventions need to know it.
fn changed_signature<'a>(plan: &Plan<'_, 'a>, method: MemberRef<'a>) -> Refusable<ChangedSignature> {
    let own = method.parameters();
    let kept = |position: usize| NewParameter::Kept { position, name: own[position].name.clone() };
    let new = |slot: &Slot| match &slot.origin {
        SlotOrigin::Kept { position, .. } => kept(*position),
        SlotOrigin::Added(added) => NewParameter::Added {
            name: slot.name.clone(),
            class: added.hint.as_ref().and_then(Snippet::first_class),
            is_optional: slot.is_optional || slot.is_variadic,
        },
    };
    let parameters =
        plan.slots_of(Target::Member(method))?.iter().map(new).chain((plan.old.len()..own.len()).map(kept));
    Ok(ChangedSignature { parameters: parameters.collect(), ..ChangedSignature::renaming(method, "", "") })
}

/// Whether Symfony is known to call it.
fn is_linked<'a>(model: &Model<'a>, symfony: &mut Models<'a>, callable: &Callable<'a>) -> bool {
    let is_service = |class: ClassRef<'a>| symfony::is_service(symfony, class.name());
    (callable.is_constructor() && callable.holders().any(is_service))
        || callable.symbols(model).iter().any(|symbol| !symfony::links(symfony, &symbol.family, false).is_empty())
}

/// Reports the declarations that something calls with no word of their names.
fn doubt_implicit_calls<'a>(symfony: &mut Models<'a>, plan: &Plan<'_, 'a>, change: &mut Change) {
    let (model, callable) = (plan.model, &plan.callable);
    let mut doubt = |declaration: Target<'a>, reason: &str| {
        change.doubt(Likelihood::Convention, declaration.name_range(), reason, None);
    };
    if is_linked(model, symfony, callable) {
        let was_optional =
            |slot: &Slot| slot.old_position().is_some_and(|at| plan.old[at].is_optional) && slot.changes_default();
        if plan.slots.iter().any(was_optional) {
            doubt(callable.asked, "Symfony may rely on the old default");
        }
        return;
    }
    if callable.is_invoke() {
        doubt(callable.asked, "its object can be called wherever a callable can");
    }
    for declaration in callable.own_declarations() {
        if let Some(attribute) = foreign_attribute(model, declaration.declaration()) {
            doubt(declaration, &format!("whatever reads its attribute `{attribute}` may call it"));
        }
    }
}
