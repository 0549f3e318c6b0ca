//! What may call a function whose signature changes, with arguments that no edit can reach.

use php::{ClassRef, Model};
use php_ast::Span;
use source::words::Word;
use source::{Change, FileRange, Likelihood, RangeSet};
use symfony::{LinkRow, Models};
use syntax::php::{MemberForm, MemberKind, short_name};
use syntax::text::words_in;

use super::callable::{Callable, Uses, signature_of};
use super::change::Plan;
use super::declarations::promoted_by;
use super::slots::Slot;
use crate::family::Family;
use crate::member_constraints::missing_supertype;
use crate::reference::{Reference, Report};
use crate::symbol::{Symbol, Target};
use crate::{by_name, conventions, foreign_attribute, mentions};

/// These give a constructor its arguments without `new`.
const INDIRECT_MAKERS: [&str; 3] = ["newInstance", "newInstanceArgs", "setConstructorArgs"];

impl<'a> Plan<'_, 'a> {
    pub fn doubt_unseen_calls(&self, uses: Uses<'a>, report: &mut Report) {
        let (callable, asked) = (&self.callable, self.callable.asked);
        let mut doubt = |declaration: Target<'a>, reason: &str| {
            report.doubt(declaration.file(), declaration.declaration().name, Likelihood::String, reason, None);
        };
        for documented in
            callable.members().filter(|member| member.get().form == MemberForm::Virtual && member.class.is_own())
        {
            doubt(Target::Member(documented), "a docblock declares its parameters too");
        }
        if self.keeps_calls() {
            let is_callable = |escape: &&Reference| {
                escape.to_uncertain().is_none_or(|place| place.likelihood == Likelihood::Receiver)
            };
            for escape in uses.escapes.iter().filter(is_callable).filter(|escape| self.may_get_surplus(&escape.range)) {
                let reason = "as a callable, it may be given further arguments, which the new parameter would take";
                report.change.doubt(Likelihood::Receiver, escape.range.clone(), reason, None);
            }
            return;
        }
        let is_test = |class: ClassRef<'a>| crate::is_test_case(self.model, class);
        let gets_data = asked.declaration().marks().next().is_some()
            || callable.families.iter().any(|family| family.name.starts_with("test"));
        if gets_data && callable.holders().any(is_test) {
            doubt(asked, "PHPUnit gives it its arguments");
        }
        for escape in uses.escapes {
            match escape.to_uncertain() {
                Some(place) => report.change.doubt(place.likelihood, place.range, &place.reason, None),
                None => report.change.doubt(
                    Likelihood::Receiver,
                    escape.range,
                    "it is called from elsewhere, as a callable",
                    None,
                ),
            }
        }
        if callable.is_constructor() {
            self.doubt_indirect_makers(&mut report.change);
        }
    }

    /// Whether whoever gets the callable at this place may pass it more arguments than it takes now.
    fn may_get_surplus(&self, place: &FileRange) -> bool {
        let Some(file) = self.model.files.php_file(&place.file) else { return true };
        let tree = self.trees.of(file);
        let around = tree.calls.values().filter(|call| crate::contains(call.span, place.span()));
        around.max_by_key(|call| call.span.start).is_none_or(|call| {
            let passed = match short_name(file.slice(Span::new(call.span.start, call.head_end))) {
                "array_map" => call.arguments.len().saturating_sub(1),
                "array_filter" if call.arguments.len() == 2 => 1,
                "array_reduce" | "uasort" | "uksort" | "usort" => 2,
                _ => return true,
            };
            passed > self.old.len()
        })
    }

    /// Reflection, a mock and DQL's `NEW` call a constructor too.
    fn doubt_indirect_makers(&self, change: &mut Change) {
        let reason = "it may give the constructor its arguments";
        let names: Vec<&str> = self.callable.holders().map(|class| short_name(class.name())).collect();
        let is_mentioned = |text: &str| words_in(text).any(|(_, word)| names.contains(&word));
        for file in self.model.files.with_any(self.callable.class_words()) {
            let methods = file.php().accesses.iter().filter(|access| access.kind == MemberKind::Method);
            // An attribute's `newInstance()` passes what the attribute has.
            let is_of_attribute = |name: Span| {
                file.text()[name.end as usize..].starts_with("()") && file.has_any(&[Word::of("getAttributes")])
            };
            let is_maker = |name: Span| INDIRECT_MAKERS.contains(&file.slice(name)) && !is_of_attribute(name);
            for maker in methods.filter(|access| is_maker(access.name)) {
                change.doubt(Likelihood::String, file.place(maker.name), reason, None);
            }
            for literal in file.php().literals.iter().filter(|_| file.has_any(&[Word::of("new")])) {
                let text = file.slice(literal.span);
                let makes_it = |(start, word): (usize, &str)| {
                    let class = text[start + word.len()..]
                        .strip_prefix(' ')
                        .map(|rest| rest.split('(').next().unwrap_or_default());
                    let is_computed =
                        |class: &str| word == "NEW" && (class.trim().is_empty() || class.starts_with('%'));
                    word.eq_ignore_ascii_case("new")
                        && class
                            .is_some_and(|class| is_computed(class) || (!class.contains(' ') && is_mentioned(class)))
                };
                if words_in(text).any(makes_it) {
                    change.doubt(Likelihood::String, file.place(literal.span), reason, None);
                }
            }
        }
    }
}

/// What a framework finds by its name, it also gives its arguments.
fn found_by_name<'a>(model: &Model<'a>, symfony: &mut Models<'a>, callable: &Callable<'a>) -> Vec<Reference> {
    let mut in_php = Report::default();
    crate::references::in_php(model, callable.asked, &mut in_php);
    by_name::find(model, symfony, &callable.symbols(model)[0], &in_php, by_name::Edit::Deletion)
}

/// A dependency that finds a method by its name may name its arguments too. The project's own code is read for that.
pub fn doubt_passed_by_name<'a>(
    model: &Model<'a>,
    symfony: &mut Models<'a>,
    callable: &Callable<'a>,
    report: &mut Report,
) {
    if callable.is_constructor() {
        return;
    }
    let found = found_by_name(model, symfony, callable);
    let places = found.iter().filter_map(Reference::to_uncertain);
    for place in places.filter(|place| place.likelihood == Likelihood::Convention) {
        let reason = format!("{}, and may pass its arguments by name", place.reason);
        report.change.doubt(place.likelihood, place.range, &reason, None);
    }
}

/// Adds what no convention has judged, and the uses of a promoted property that goes.
pub fn doubt_other_languages<'a>(symfony: &mut Models<'a>, plan: &Plan<'_, 'a>, change: &mut Change) {
    let (model, asked) = (plan.model, plan.callable.asked);
    let mut references = mentions::unlisted_folders(model.files);
    if !plan.keeps_positions() && !plan.callable.is_constructor() {
        let symbols = plan.callable.symbols(model);
        references.extend(found_by_name(model, symfony, &plan.callable));
        references.extend(symbols.iter().flat_map(|symbol| mentions::find(model.files, symbol, None)));
    }
    let judged: RangeSet = change.settled.iter().chain(change.uncertain.iter().map(|place| &place.range)).collect();
    references.retain(|reference| !judged.overlaps(&reference.range));
    let parameters = signature_of(asked).parameters.iter().enumerate();
    let removed = parameters.filter(|(position, _)| !plan.keeps(*position));
    for property in removed.filter_map(|(_, parameter)| promoted_by(asked, &parameter.name)) {
        let symbol = Symbol::of_family(&Family::of(model, property));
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

/// Whether Symfony is known to call it.
pub fn is_linked<'a>(model: &Model<'a>, symfony: &mut Models<'a>, callable: &Callable<'a>) -> bool {
    let is_service = |class: ClassRef<'a>| symfony::is_service(symfony, class.name());
    (callable.is_constructor() && callable.holders().any(is_service)) || !links(model, symfony, callable).is_empty()
}

fn links<'a>(model: &Model<'a>, symfony: &mut Models<'a>, callable: &Callable<'a>) -> Vec<LinkRow> {
    callable.symbols(model).iter().flat_map(|symbol| symfony::links(symfony, &symbol.family, false)).collect()
}

/// Reports the declarations that something calls with no word of their names.
pub fn doubt_implicit_calls<'a>(symfony: &mut Models<'a>, plan: &Plan<'_, 'a>, change: &mut Change) {
    let (model, callable) = (plan.model, &plan.callable);
    let mut doubt = |declaration: Target<'a>, reason: &str| {
        change.doubt(Likelihood::Convention, declaration.name_range(), reason, None);
    };
    let missing = callable.families.iter().find_map(|family| missing_supertype(model, family));
    if let Some((member, missing)) = missing
        && !callable.is_constructor()
        && !plan.only_extends(plan.old.len())
        && !links(model, symfony, callable).iter().any(|link| !link.possible && link.kind.registers)
    {
        doubt(Target::Member(member), &format!("`{missing}` is not installed, and may prescribe the parameters"));
    }
    if plan.keeps_positions() {
        return;
    }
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
