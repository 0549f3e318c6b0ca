//! Renames a parameter or a local variable, and changes a list of parameters.
//!
//! [`tree`] reads a file's variables and calls, and [`callable`] finds the declarations and calls that go together.
//! [`rename`] needs no more than those. A [`change`] reads the new list into [`slots`], rewrites the
//! [`declarations`] and the [`calls`] through a [`writer`], and lists what stays [`unseen`].

mod arguments;
mod callable;
mod calls;
mod change;
mod declarations;
mod docblock;
mod effects;
mod list;
mod rename;
mod slots;
mod snippet;
mod tree;
mod unseen;
mod variables;
mod writer;

use std::collections::BTreeMap;

use php::{MemberRef, Model};
pub(crate) use rename::promoted as rename_promoted;
use source::Refusable;
use symfony::Models;
use symfony::rename::{ChangedSignature, NewParameter};
use syntax::php::NameKind;

use self::callable::{Callable, is_function, position_in};
use self::change::Plan;
use self::declarations::promoted_by;
use self::rename::Renaming;
use self::slots::{Slot, SlotOrigin};
use self::snippet::Snippet;
use self::unseen::{doubt_implicit_calls, doubt_other_languages, doubt_passed_by_name, is_linked};
use crate::outcome::{Breaks, Callee, Rename};
use crate::reference::Report;
use crate::symbol::{Selector, Target};
use crate::{conventions, foreign_attribute, location, mentions};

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
        doubt_passed_by_name(model, symfony, &callable, &mut report);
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
    doubt_implicit_calls(symfony, &plan, &mut change);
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
