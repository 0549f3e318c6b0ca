//! Adds, removes and reorders parameters, in each declaration and at each call.

use std::collections::BTreeMap;

use php::{ClassRef, Model};
use php_ast::Span;
use source::words::Word;
use source::{Change, File, Likelihood, Origin, Refusable};
use syntax::php::{MemberForm, MemberKind, short_name};
use syntax::text::words_in;

use super::arguments::{Given, Obstacle, Old, Passed, Source, rearrange};
use super::callable::{Callable, Site, Uses, position_in, signature_of};
use super::effects::{Effects, Evaluation};
use super::list::Item;
use super::slots::{self, Slot, literal_default};
use super::snippet::Snippet;
use super::tree::{CallForm, Trees};
use super::variables::{Local, is_predefined};
use super::writer::Writer;
use crate::family::Family;
use crate::member_constraints::{is_magic_method, missing_supertype, why_fixed};
use crate::reference::Report;
use crate::symbol::Target;

/// So much of a dropped argument is quoted.
const MOST_QUOTED: usize = 60;
/// These give a constructor its arguments without `new`.
const INDIRECT_MAKERS: [&str; 3] = ["newInstance", "newInstanceArgs", "setConstructorArgs"];

pub struct Plan<'p, 'a> {
    pub model: &'p Model<'a>,
    pub trees: Trees<'a>,
    pub callable: Callable<'a>,
    pub old: Vec<Old>,
    pub slots: Vec<Slot>,
    /// An override has further parameters, which a new one moves.
    has_longer_list: bool,
}

/// What one file has to change.
#[derive(Default)]
struct Places<'p, 'a> {
    sites: Vec<&'p Site<'a>>,
    declarations: Vec<Target<'a>>,
}

impl<'p, 'a> Plan<'p, 'a> {
    pub fn of(
        model: &'p Model<'a>,
        asked: Target<'a>,
        list: &str,
        values: &BTreeMap<String, String>,
    ) -> Refusable<Self> {
        let (callable, trees) = (Callable::of(model, asked)?, Trees::default());
        let tree = trees.of(asked.file());
        let function = tree.function_named(asked.declaration().name);
        let function =
            &tree.functions[function.ok_or_else(|| format!("`{}` has no list of parameters", asked.full_name()))?];
        let slots = slots::read(model, asked, function, list, values)?;
        let old = (0..function.parameters.len()).map(|position| old_parameter(&callable, &trees, position)).collect();
        let is_longer = |declaration| signature_of(declaration).parameters.len() > function.parameters.len();
        let has_longer_list = callable.declarations().any(is_longer);
        let plan = Self { model, trees, callable, old, slots, has_longer_list };
        if plan.slots.len() == plan.old.len() && plan.slots.iter().enumerate().all(|(at, slot)| slot.stays_at(at)) {
            return Err(format!("`{}` already has these parameters", asked.full_name()));
        }
        plan.refuse_fixed()?;
        Ok(plan)
    }

    pub fn keeps(&self, position: usize) -> bool {
        self.slots.iter().any(|slot| slot.old_position() == Some(position))
    }

    /// Whether a call by position that nobody changes still means the same. PHP ignores surplus arguments.
    pub fn keeps_positions(&self) -> bool {
        if self.has_longer_list {
            return false;
        }
        let is_harmless = |(at, slot): (usize, &Slot)| match slot.added() {
            Some(added) => at >= self.old.len() && added.value.is_none() && (slot.is_optional || slot.is_variadic),
            None => slot.stays_at(at),
        };
        self.slots.iter().enumerate().all(is_harmless)
    }

    /// Whether every call stays as it is, by position or by name.
    pub fn keeps_calls(&self) -> bool {
        self.keeps_positions() && self.slots.len() >= self.old.len()
    }

    /// The first `count` parameters stay as they are, and no later one is required.
    fn only_extends(&self, count: usize) -> bool {
        let is_fine = |(at, slot): (usize, &Slot)| {
            if at < count { slot.old_position() == Some(at) } else { slot.is_optional || slot.is_variadic }
        };
        self.slots.len() >= count && self.slots.iter().enumerate().all(is_fine)
    }

    fn refuse_fixed(&self) -> Refusable<()> {
        let (callable, name) = (&self.callable, self.callable.asked.full_name());
        let is_free = callable.is_constructor() || callable.is_invoke();
        if callable.families.iter().any(|family| is_magic_method(family.kind, family.name)) && !is_free {
            return Err(format!("PHP itself calls `{name}`, and so decides its parameters"));
        }
        for foreign in callable.declarations().filter(|declaration| declaration.file().origin != Origin::Project) {
            let parameters = &signature_of(foreign).parameters;
            let loses_default =
                parameters.iter().zip(&self.slots).any(|(own, slot)| own.default.is_some() && !slot.is_optional);
            if !self.only_extends(parameters.len()) || loses_default {
                let owner = if foreign.file().origin == Origin::Php { "PHP" } else { "a dependency" };
                let required = foreign.full_name();
                return Err(format!(
                    "`{required}` of {owner} prescribes the parameters; `{name}` can only gain optional ones at the end"
                ));
            }
        }
        let is_all_own = |family: &&Family<'a>| family.members.iter().all(|member| member.class.is_own());
        let reason = callable.families.iter().filter(is_all_own).find_map(|family| why_fixed(self.model, family));
        match reason.filter(|_| !is_free && !self.only_extends(self.old.len())) {
            Some(reason) => Err(format!("`{name}` must keep its parameters: {reason}")),
            None => Ok(()),
        }
    }

    pub fn report(&self) -> Refusable<Report> {
        let uses = self.callable.uses(self.model, &self.trees);
        let mut by_file: BTreeMap<&str, (&'a File, Places<'_, 'a>)> = BTreeMap::new();
        for site in &uses.sites {
            by_file.entry(&site.file.path).or_insert((site.file, Places::default())).1.sites.push(site);
        }
        for declaration in self.callable.own_declarations() {
            let file = declaration.file();
            by_file.entry(&file.path).or_insert((file, Places::default())).1.declarations.push(declaration);
        }
        let mut report = Report::default();
        for (file, mut places) in by_file.into_values() {
            let mut writer = Writer::new(self.model, file);
            let mut dropped = Vec::new();
            // An anonymous class in an argument can declare the method, so a declaration is in the order too.
            places.sites.sort_by_key(|site| site.call.span.end);
            places.declarations.sort_by_key(|declaration| declaration.declaration().whole.end);
            let mut sites = places.sites.into_iter().peekable();
            for declaration in places.declarations {
                while let Some(site) = sites.next_if(|site| site.call.span.end <= declaration.declaration().whole.end) {
                    dropped.extend(self.call(site, &mut writer, &mut report)?);
                }
                self.declare(declaration, &dropped, &mut writer, &mut report)?;
            }
            for site in sites {
                self.call(site, &mut writer, &mut report)?;
            }
            writer.finish(&mut report)?;
        }
        self.doubt_unseen_calls(uses, &mut report);
        Ok(report)
    }

    /// Gives the arguments that the call loses.
    fn call(&self, site: &Site<'a>, writer: &mut Writer<'_, 'a>, report: &mut Report) -> Refusable<Vec<Span>> {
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

    fn doubt_unseen_calls(&self, uses: Uses<'a>, report: &mut Report) {
        let (callable, asked) = (&self.callable, self.callable.asked);
        let mut doubt = |declaration: Target<'a>, reason: &str| {
            report.doubt(declaration.file(), declaration.declaration().name, Likelihood::String, reason, None);
        };
        for documented in
            callable.members().filter(|member| member.get().form == MemberForm::Virtual && member.class.is_own())
        {
            doubt(Target::Member(documented), "a docblock declares its parameters too");
        }
        let missing = callable.families.iter().find_map(|family| missing_supertype(self.model, family));
        if let Some((member, missing)) =
            missing.filter(|_| !callable.is_constructor() && !self.only_extends(self.old.len()))
        {
            doubt(Target::Member(member), &format!("`{missing}` is not installed, and may prescribe the parameters"));
        }
        if self.keeps_calls() {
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

fn old_parameter<'a>(callable: &Callable<'a>, trees: &Trees<'a>, position: usize) -> Old {
    let asked = &signature_of(callable.asked).parameters[position];
    let all = || callable.declarations().filter_map(|declaration| signature_of(declaration).parameters.get(position));
    let is_optional = all().any(|parameter| parameter.default.is_some());
    let name = all().all(|parameter| parameter.name == asked.name).then(|| asked.name.clone());
    let default_of = |declaration: Target<'a>| {
        let tree = trees.of(declaration.file());
        let function = &tree.functions[tree.function_named(declaration.declaration().name)?];
        Some(literal_default(declaration.file(), function.parameters.get(position)?))
    };
    let default = default_of(callable.asked).flatten();
    let is_shared = callable.own_declarations().filter_map(default_of).all(|other| other == default);
    Old {
        name,
        default: default.filter(|_| is_shared).map(Snippet::of_literal),
        is_optional,
        is_variadic: asked.is_variadic,
    }
}
