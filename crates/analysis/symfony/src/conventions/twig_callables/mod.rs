//! The functions, filters and tests that PHP adds to Twig.

mod provided;
mod rename;

use std::collections::BTreeSet;
use std::hash::Hash;

use provided::Provided;
pub use provided::is_built_in;
use rename::{follow_named_arguments, rename_callable};
use serde::Serialize;
use source::{Change, FileRange, Refusable};
use syntax::CallKind;
use syntax::value::{Node, Text};

use crate::app::{App, Link, LinkKind, MethodRef, NameKind, Strength, Target, Unresolved, declared_callable};
use crate::conventions::shared::rename::{RenamedMember, Renamer, Signatures};
use crate::conventions::shared::{
    Convention, Found, LinkRow, Listing, Model, Rule, Symbol, TwigCall, Verdict, is_listed,
};
use crate::conventions::twig::is_rendered_elsewhere;

pub const TWIG_FILTER: NameKind = NameKind("twig_filter");
pub const TWIG_FUNCTION: NameKind = NameKind("twig_function");
pub const TWIG_TEST: NameKind = NameKind("twig_test");
const TWIG_EXTENSION: LinkKind = LinkKind::new("twig extension");

/// Another convention links these by their arguments, so they need no link of their own.
const LINKED_FUNCTIONS: [&str; 12] = [
    "attribute",
    "block",
    "component",
    "constant",
    "controller",
    "enum",
    "enum_cases",
    "include",
    "include_only",
    "path",
    "source",
    "url",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CallableKind {
    Filter,
    Function,
    Test,
}

impl CallableKind {
    const ALL: [Self; 3] = [Self::Filter, Self::Function, Self::Test];

    pub fn names(self) -> NameKind {
        match self {
            Self::Filter => TWIG_FILTER,
            Self::Function => TWIG_FUNCTION,
            Self::Test => TWIG_TEST,
        }
    }
}

pub struct TwigCallables;

impl Convention for TwigCallables {
    fn link_code(&self, model: &Model<'_>) {
        let link = |site: TwigCall<'_, '_>, kind: NameKind, label| {
            site.link_to(
                kind.named(site.spelled_name()),
                LinkKind::new(label).registering().surviving_rename().passing_arguments(),
                site.strength_of(site.name()),
            );
        };
        for site in model.twig_calls(CallKind::Filter) {
            link(site, TWIG_FILTER, "twig filter");
        }
        for site in model.twig_calls(CallKind::Function) {
            if !LINKED_FUNCTIONS.contains(&site.name()) || model.defines_function(site.name()) {
                link(site, TWIG_FUNCTION, "twig function");
            }
        }
        for site in model.twig_calls(CallKind::Test).filter(|site| site.name() != "constant") {
            link(site, TWIG_TEST, "twig test");
        }
    }

    fn rules(&self) -> Vec<Rule> {
        vec![
            Rule::new(TWIG_FILTER, "unknown Twig filter", |model, link| judge(model, link, CallableKind::Filter)),
            Rule::new(TWIG_FUNCTION, "unknown Twig function", |model, link| judge(model, link, CallableKind::Function)),
            Rule::new(TWIG_TEST, "unknown Twig test", |model, link| judge(model, link, CallableKind::Test)),
        ]
    }

    fn listings(&self) -> Vec<Listing> {
        vec![Listing::new("twig_callables", &[TWIG_FILTER, TWIG_FUNCTION, TWIG_TEST], list)]
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        let is_its = |callable: &&Callable| {
            callable.method.as_ref().is_some_and(|method| symbol.includes(model, &MethodRef::parse(method)))
        };
        let own: Vec<&Callable> = model.callables.iter().filter(is_its).collect();
        uses(model, |target| own.iter().any(|callable| callable.is_target(target)))
    }

    fn doubts(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<Unresolved> {
        CallableKind::ALL.map(|kind| symbol.doubts_in_its_files(model, kind.names())).concat()
    }

    /// A filter keeps its name when the method of the same name does not.
    fn follow_members(&self, models: &[&Model<'_>], members: &[RenamedMember]) -> Refusable<Change> {
        let callables = models.iter().flat_map(|model| model.callables.iter());
        let namesakes = callables.filter(|callable| members.iter().any(|member| callable.name == member.old));
        let mut change = Change::default();
        change.settled.extend(namesakes.map(|callable| callable.place.clone()));
        Ok(change)
    }

    fn follow_signatures(&self, models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
        let mut change = Change::default();
        models.iter().for_each(|model| follow_named_arguments(model, signatures, &mut change));
        change
    }

    fn renamers(&self) -> Vec<Renamer> {
        vec![
            Renamer { kind: TWIG_FILTER, rename: |renaming| rename_callable(renaming, CallableKind::Filter) },
            Renamer { kind: TWIG_FUNCTION, rename: |renaming| rename_callable(renaming, CallableKind::Function) },
            Renamer { kind: TWIG_TEST, rename: |renaming| rename_callable(renaming, CallableKind::Test) },
        ]
    }
}

impl Model<'_> {
    /// These need a search of `vendor/`, and so are read only for a name that is not found elsewhere.
    pub fn provided_callables(&self) -> &Provided {
        self.part(|| Provided::load(&self.app, &self.services))
    }
}

struct OwnNames(BTreeSet<Target>);

/// Whether Twig has a callback for the functions, filters or tests that it does not know.
struct HasFallback(bool);

fn judge(model: &Model<'_>, link: &Link, kind: CallableKind) -> Verdict {
    let name = link.target.name();
    let OwnNames(own) = model.part(|| {
        OwnNames(model.callables.iter().map(|callable| callable.kind.names().named(&callable.name)).collect())
    });
    // A name with a `*` is found only by trying each.
    let is_own =
        || own.contains(&link.target) || model.callables.iter().any(|callable| callable.is_target(&link.target));
    if is_built_in(kind, name) || is_own() || model.provided_callables().has(kind, name) {
        return Verdict::Sound;
    }
    if !model.provided_callables().is_complete {
        return Verdict::Unknown;
    }
    let HasFallback(has_fallback) = model.part(|| HasFallback(!model.app.method_calls(&FALLBACK_METHODS).is_empty()));
    Verdict::of_undefined(model, kind.names(), name).doubtful_if(*has_fallback || is_rendered_elsewhere(model, link))
}

fn list(model: &Model<'_>, wanted: Option<&str>) -> Found {
    let listed: Vec<&Callable> = model.callables.iter().filter(|callable| is_listed(wanted, &callable.name)).collect();
    // A name has uses even where the application does not define it.
    let is_use =
        |target: &Target| wanted == Some(target.name()) || listed.iter().any(|callable| callable.is_target(target));
    Found::new(&listed, uses(model, |target| wanted.is_some() && is_use(target)))
}

fn uses(model: &Model<'_>, is_wanted: impl Fn(&Target) -> bool) -> Vec<LinkRow> {
    let mut rows = CallableKind::ALL.map(|kind| model.uses_where(kind.names(), &is_wanted)).concat();
    rows.sort_by(|left, right| left.place.cmp(&right.place));
    rows
}

const FALLBACK_METHODS: [&str; 3] =
    ["registerUndefinedFilterCallback", "registerUndefinedFunctionCallback", "registerUndefinedTestCallback"];
/// Each kind with its class and its attribute.
pub(super) const DECLARATIONS: [(CallableKind, &str, &str); 3] = [
    (CallableKind::Function, "Twig\\TwigFunction", "AsTwigFunction"),
    (CallableKind::Filter, "Twig\\TwigFilter", "AsTwigFilter"),
    (CallableKind::Test, "Twig\\TwigTest", "AsTwigTest"),
];

#[derive(Clone, Serialize)]
pub struct Callable {
    pub name: Text,
    pub kind: CallableKind,
    /// `Class::method`, as it is written. `None` for a closure or a function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<Text>,
    #[serde(flatten)]
    pub place: FileRange,
}

impl Callable {
    pub fn is_target(&self, target: &Target) -> bool {
        target.name_if(self.kind.names()).is_some_and(|name| matches_name(&self.name, name))
    }
}

/// A `*` in what is declared stands for anything.
pub(super) fn matches_name(declared: &str, name: &str) -> bool {
    let mut parts = declared.as_bytes().split(|byte| *byte == b'*');
    match (parts.next(), parts.next_back()) {
        (Some(start), Some(end)) => name.as_bytes().strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        _ => name == declared,
    }
}

pub fn load(app: &App<'_>) -> Vec<Callable> {
    let mut callables = Vec::new();
    for (kind, twig_class, attribute) in DECLARATIONS {
        for call in app.instantiations(|class| class == twig_class) {
            let callable = call.arguments().argument(1, "callable");
            let method = app.callable_name(callable).inspect(|method| link_method(app, method, call.path(), callable));
            callables.extend(declare(app, kind, call.path(), call.arguments().argument(0, "name"), method));
        }
        for class in app.own_classes() {
            for member in class.methods_and_properties() {
                for arguments in app.attribute_arguments(member.attributes(), attribute) {
                    let method = declared_callable(class.name(), member);
                    let name = arguments.argument(0, "name");
                    link_method(app, &method, class.path(), name);
                    callables.extend(declare(app, kind, class.path(), name, Some(method)));
                }
            }
        }
    }
    callables
}

/// The method is in use even if its name in Twig is not known.
fn link_method(app: &App<'_>, method: &Text, file: &str, argument: &Node) {
    let target = Target::Method(MethodRef::parse(method));
    app.link(target, TWIG_EXTENSION, FileRange::at(file, argument.span), Strength::Required);
}

fn declare(app: &App<'_>, kind: CallableKind, file: &str, name: &Node, method: Option<Text>) -> Vec<Callable> {
    let place = FileRange::at(file, name.span);
    let mut declared = Vec::new();
    for choice in app.evaluate(name).choices() {
        match choice.spelled() {
            Some(name) => {
                declared.push(Callable { kind, name: name.clone(), method: method.clone(), place: place.clone() })
            }
            None => app.unresolved_definition(kind.names(), place.clone(), "this name is computed"),
        }
    }
    declared
}
