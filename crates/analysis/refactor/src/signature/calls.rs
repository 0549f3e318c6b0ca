//! Gives one call its new arguments, and says what that may change.

use php::ClassRef;
use php_ast::Span;
use source::{Likelihood, Origin, Refusable};

use super::arguments::{Given, Obstacle, Passed, Source, rearrange};
use super::callable::{Site, position_in};
use super::change::Plan;
use super::effects::{Effects, Evaluation};
use super::list::Item;
use super::slots::Slot;
use super::snippet::Snippet;
use super::tree::CallForm;
use super::variables::{Local, is_predefined};
use super::writer::Writer;
use crate::reference::Report;
use crate::symbol::Target;

/// So much of a dropped argument is quoted.
const MOST_QUOTED: usize = 60;

impl<'a> Plan<'_, 'a> {
    /// Gives the arguments that the call loses.
    pub fn call(&self, site: &Site<'a>, writer: &mut Writer<'_, 'a>, report: &mut Report) -> Refusable<Vec<Span>> {
        let (file, call) = (site.file, &site.call);
        let mut leave = |reason: &str| {
            report.doubt(file, site.name, Likelihood::Receiver, site.doubt.as_deref().unwrap_or(reason), None);
            Ok(Vec::new())
        };
        let skipped = usize::from(call.form == CallForm::Forwarded);
        let arguments = &call.arguments[skipped..];
        // The declaration that it calls stays as it is, and so must the call.
        if site.reached.is_some_and(|reached| reached.file().origin != Origin::Project) {
            return Ok(Vec::new());
        }
        match call.form {
            CallForm::ForwardedArray | CallForm::Stubbed if self.keeps_calls() => return Ok(Vec::new()),
            CallForm::ForwardedArray => return leave("its arguments are an array"),
            CallForm::Stubbed => return leave("the stub depends on its arguments"),
            CallForm::Direct | CallForm::Forwarded | CallForm::Inquiry => {}
        }
        let is_added =
            |name: Span| self.slots.iter().any(|slot| slot.added().is_some() && slot.name == file.slice(name));
        let has_rest = self.old.iter().any(|old| old.is_variadic);
        if has_rest && arguments.iter().filter_map(|argument| argument.name).any(is_added) {
            return leave("the new parameter would take an argument that it names");
        }
        let position_of = |name: &str| {
            let mut declarations = site.reached.into_iter().chain(self.callable.declarations());
            declarations
                .find_map(|declaration| position_in(declaration, name))
                .filter(|at| self.old.get(*at).is_some_and(|old| !old.is_variadic))
        };
        let given = arguments.iter().map(|argument| match argument.name {
            Some(name) => Given::Named(position_of(file.slice(name))),
            None if argument.is_spread => Given::Spread,
            None => Given::Positional,
        });
        let forwards = self.forwards(site);
        let passes = |slot: &Slot| {
            let is_required = !slot.is_optional && !slot.is_variadic;
            is_required || slot.added().is_some_and(|added| added.value.is_some()) || (forwards && !slot.is_variadic)
        };
        let passed = match rearrange(&self.old, &self.slots, &given.collect::<Vec<_>>(), passes) {
            Ok(passed) => passed,
            Err(Obstacle::TooFew) if site.doubt.is_some() => return Ok(Vec::new()),
            Err(Obstacle::TooFew) => return leave("it lacks an argument already"),
            Err(Obstacle::Spread) => return leave("it spreads its arguments"),
            Err(Obstacle::Gap) => return leave("it leaves out an argument that it must now give"),
        };
        let is_unchanged = |(at, one): (usize, &Passed<'_>)| one.given() == Some(at) && one.name.is_none();
        if passed.len() == arguments.len() && passed.iter().enumerate().all(is_unchanged) {
            return Ok(Vec::new());
        }
        let Some(list) = writer.list(call.head_end, call.arguments.iter().map(|argument| argument.span)) else {
            return leave("the call was not understood");
        };
        let mut items = list.items[..skipped].to_vec();
        let mut unseen = None;
        for one in &passed {
            let snippet = match one.source {
                Source::Given(_) => None,
                Source::Default(default) => Some(default.clone()),
                Source::Value(slot) if forwards && !slot.is_variadic => {
                    Some(Snippet::of_literal(&format!("${}", slot.name)))
                }
                Source::Value(slot) => match slot.added().and_then(|added| added.value.clone()) {
                    Some(value) => Some(value),
                    None if site.doubt.is_some() => return leave(""),
                    None => return Err(self.lacks_value(slot, site)),
                },
            };
            unseen = unseen.or(snippet.as_ref().and_then(|snippet| self.why_unseen(snippet, site)));
            let mut item = match (snippet, one.given()) {
                // A place that is left must not gain an import.
                (Some(snippet), _) if site.doubt.is_some() => {
                    Item::new(snippet.code(None, |class| format!("\\{class}")))
                }
                (Some(snippet), _) => Item::new(writer.spell(&snippet, site.name)),
                (None, given) => list.items[skipped + given.unwrap_or_default()].clone(),
            };
            if let Some(name) = one.name {
                item.code.insert_str(0, &format!("{name}: "));
            }
            items.push(item);
        }
        if let Some(reason) = &site.doubt {
            if unseen.is_some() {
                return leave(reason);
            }
            writer.offer(site.name, &list, &items, reason);
            return Ok(Vec::new());
        }
        writer.replace(&list, &items);
        if passed.iter().any(|one| one.name.is_some()) && arguments.iter().all(|argument| argument.name.is_none()) {
            report
                .change
                .notes
                .push("A call that skips a parameter now names its arguments, which needs PHP 8.".to_owned());
        }
        let spans: Vec<Span> = arguments.iter().map(|argument| argument.span).collect();
        let is_dropped = |at: &usize| passed.iter().all(|one| one.given() != Some(*at));
        let dropped: Vec<Span> = (0..spans.len()).filter(is_dropped).map(|at| spans[at]).collect();
        for reason in unseen.into_iter().chain(self.changed_effects(site, &spans, &passed, &dropped)) {
            let place = file.place(Span::new(site.name.start, site.name.start + 1));
            report.change.doubt(Likelihood::Convention, place, &reason, None);
        }
        Ok(dropped)
    }

    /// An override, a decorator or a recursion passes on the new parameter that it has itself.
    fn forwards(&self, site: &Site<'a>) -> bool {
        let tree = self.trees.of(site.file);
        let around = tree.functions[tree.outside_arrows(site.call.function)].name;
        let has_them = |declaration: Target<'a>| {
            !self.takes_a_list(declaration) && self.slots_of(declaration).is_ok_and(|own| own.len() == self.slots.len())
        };
        let is_around = |declaration: &Target<'a>| {
            declaration.file().path == site.file.path && declaration.declaration().name == around
        };
        let is_hidden = |slot: &Slot| {
            let parameters = &tree.functions[site.call.function].parameters;
            slot.added().is_some() && parameters.iter().any(|parameter| site.file.slice(parameter.name) == slot.name)
        };
        self.callable.own_declarations().find(is_around).is_some_and(has_them) && !self.slots.iter().any(is_hidden)
    }

    fn lacks_value(&self, slot: &Slot, site: &Site<'a>) -> String {
        let (name, place) = (&slot.name, self.model.files.cite(&site.file.place(site.name)));
        format!(
            "the call at {place} needs a value for `${name}`; give `values={{\"{name}\": \"PHP code\"}}` or a default, \
             or rename a parameter with `rename_symbol`"
        )
    }

    /// Why a value would mean nothing at this call.
    fn why_unseen(&self, value: &Snippet, site: &Site<'a>) -> Option<String> {
        if value.private_to.as_ref().is_some_and(|path| *path != site.file.path) {
            return Some("the new value has a constant that is not public".to_owned());
        }
        let tree = self.trees.of(site.file);
        let function = site.call.function;
        let is_defined = |name: &str| {
            let is_earlier = |function| {
                Local::of(site.file, &tree, function, name)
                    .places()
                    .any(|variable| variable.name.start < site.call.span.end)
            };
            match name {
                "this" => tree.functions[function].has_this,
                _ => is_predefined(name) || is_earlier(function) || is_earlier(tree.outside_arrows(function)),
            }
        };
        let class = ClassRef::around(site.file, site.name);
        let has_member = |spelled: &str| class.is_some_and(|class| self.model.lineage(class).member(spelled).is_some());
        let variable = value.variables.iter().find(|name| !is_defined(name)).map(|name| format!("${name}"));
        let member = value.own_members.iter().find(|spelled| !has_member(spelled));
        let missing = variable.or(member.map(|spelled| format!("$this->{}", spelled.trim_start_matches('$'))))?;
        Some(format!("the new value has `{missing}`, which is not defined there"))
    }

    fn changed_effects(&self, site: &Site<'a>, given: &[Span], passed: &[Passed<'_>], dropped: &[Span]) -> Vec<String> {
        let evaluation = Evaluation { model: self.model, trees: &self.trees };
        let effects = |span: Span| -> Effects<'a> { evaluation.of(site.file, site.call.function, span) };
        let mut reasons = Vec::new();
        for argument in dropped.iter().filter(|argument| effects(**argument).has_any()) {
            let code = site.file.slice(*argument).lines().next().unwrap_or_default();
            let quoted: String = code.chars().take(MOST_QUOTED).collect();
            reasons.push(format!("it loses the argument `{quoted}`, which may have an effect"));
        }
        let order: Vec<usize> = passed.iter().filter_map(Passed::given).collect();
        if !order.is_sorted() {
            let all: Vec<_> = order.iter().map(|at| (*at, effects(given[*at]))).collect();
            let is_disturbed = |(index, (at, own)): (usize, &(usize, Effects<'a>))| {
                all[index..].iter().any(|(later, other)| later < at && own.conflict_with(other))
            };
            if all.iter().enumerate().any(is_disturbed) {
                reasons.push("its arguments may have effects, and run in another order".to_owned());
            }
        }
        reasons
    }
}
