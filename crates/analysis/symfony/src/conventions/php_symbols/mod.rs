//! The classes, constants, methods and arguments that templates and configuration name in a text.

mod rename;
mod signatures;

use php::{ClassRef, MemberRef};
use source::{Change, Refusable};
use syntax::CallKind;

use crate::app::{
    CONSTRUCTOR, EXPRESSION, Link, LinkKind, MethodLookup, PHP_ARGUMENT, PHP_CLASS, PHP_CONSTANT, PHP_METHOD,
    PHP_PROPERTY, Strength, Target, Unresolved, constants,
};
use crate::conventions::fields::follow_fields;
use crate::conventions::shared::rename::{MovedNamespace, RenamedClass, RenamedMember, Signatures};
use crate::conventions::shared::{Convention, LinkRow, Model, Rule, Symbol, Verdict};
use crate::conventions::twig::TWIG_ATTRIBUTE;

const EMBEDDED_CONTROLLER: LinkKind = LinkKind::new("embedded controller");
const ENUM: LinkKind = LinkKind::new("enum");
const FORWARD: LinkKind = LinkKind::new("forward");
const IMPLEMENTS: LinkKind = LinkKind::new("implements").surviving_rename();

pub struct PhpSymbols;

impl Convention for PhpSymbols {
    fn link_code(&self, model: &Model<'_>) {
        let functions = model.twig_functions(&["attribute", "constant", "controller", "enum", "enum_cases"]);
        let tests = model.twig_calls(CallKind::Test).filter(|site| site.name() == "constant");
        for site in functions.chain(tests) {
            let arguments = &site.call.arguments;
            match site.name() {
                "attribute" => site.link_names(PHP_PROPERTY, TWIG_ATTRIBUTE, arguments.at(1), Strength::Possible),
                "constant" => constants::link_twig(site.app, &site.file.path, arguments, |name| site.strength_of(name)),
                "controller" => site.link_names(PHP_METHOD, EMBEDDED_CONTROLLER, arguments.at(0), Strength::Required),
                _ => site.link_names(PHP_CLASS, ENUM, arguments.at(0), Strength::Required),
            }
        }
        for site in model.twig_calls(CallKind::Member) {
            site.link_to(PHP_PROPERTY.named(site.name()), TWIG_ATTRIBUTE, Strength::Possible);
        }
        for site in model.php_calls(&["forward"]) {
            site.link_first_if(site.controller_fit(), PHP_METHOD, FORWARD, &["controller"], Strength::Required);
        }
    }

    fn rules(&self) -> Vec<Rule> {
        vec![
            Rule::new(PHP_CLASS, "missing class", judge_class),
            Rule::new(PHP_CONSTANT, "unknown constant", judge_constant),
            Rule::new(PHP_ARGUMENT, "unknown argument", judge_argument),
            Rule::new(PHP_METHOD, "missing method", judge_method),
        ]
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        let mut rows = Vec::new();
        for kind in [PHP_METHOD, PHP_CLASS, PHP_CONSTANT, PHP_ARGUMENT, PHP_PROPERTY] {
            rows.extend(model.uses_where(kind, |target| is_named_by(model, symbol, target)));
        }
        if let Some((_, member)) = symbol.public_members().next() {
            let names_it = |link: &&Link| {
                link.kind == EXPRESSION && link.target.name() == member.spelled().trim_start_matches('$')
            };
            rows.extend(model.links_to(PHP_PROPERTY).filter(names_it).map(LinkRow::from));
        }
        rows.extend(symbol.public_members().filter_map(|(class, member)| use_by_dependency(model, class, member)));
        rows
    }

    fn doubts(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<Unresolved> {
        let member = symbol.public_members().next().map(|(_, member)| member.spelled().to_lowercase());
        let may_be_member =
            |entry: &Unresolved| member.as_ref().is_some_and(|name| name.contains(&entry.known_part.to_lowercase()));
        let holders =
            symbol.php_classes().filter(|class| class.constants().any(|constant| symbol.is_class_or(constant.name())));
        let constants: Vec<String> =
            holders.map(|class| format!("\\{}::{}", class.name(), symbol.member.unwrap_or_default())).collect();
        let may_be_constant = |entry: &Unresolved| constants.iter().any(|constant| entry.may_stand_for(constant));
        let members = [PHP_METHOD, PHP_PROPERTY].map(|kind| model.unresolved(kind, may_be_member));
        let constants = [PHP_CLASS, PHP_CONSTANT].map(|kind| model.unresolved(kind, may_be_constant));
        [members, constants].concat().concat()
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        Ok(rename::follow_class(models, class))
    }

    fn follow_namespace(&self, models: &[&Model<'_>], namespace: &MovedNamespace<'_>) -> Change {
        rename::follow_namespace(models, namespace)
    }

    fn follow_signatures(&self, models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
        signatures::follow(models, signatures)
    }

    fn follow_members(&self, models: &[&Model<'_>], members: &[RenamedMember]) -> Refusable<Change> {
        let mut change = follow_fields(models, members)?;
        for member in members.iter().filter(|member| !member.is_in_script()) {
            change.merge(rename::follow_method(models, member));
        }
        Ok(change)
    }
}

/// Whether the target is this symbol or, for a class, one of its own.
fn is_named_by(model: &Model<'_>, symbol: &Symbol<'_>, target: &Target) -> bool {
    let inherits =
        |class: &str| model.app.lineage(class).classes.iter().any(|ancestor| symbol.has_class(ancestor.name()));
    match (target, symbol.member) {
        (Target::Method(method), _) => symbol.includes(model, method),
        (Target::Class(class), None) => symbol.has_class(class),
        (Target::Constant { class, .. }, None) => symbol.has_class(class),
        (Target::Constant { class, name }, Some(member)) => name == member && inherits(class),
        (Target::Argument { class, name }, Some(member)) => {
            (member == CONSTRUCTOR || name == member) && inherits(class)
        }
        // Twig reaches a constant so in `enum('Suit').Hearts` and `constant('NAME', object)`.
        (Target::Property(name), Some(member)) if name == member => {
            symbol.php_classes().flat_map(ClassRef::constants).any(|constant| constant.name() == member)
        }
        _ => false,
    }
}

/// A dependency calls the methods of its own interfaces and base classes, as with `getFunctions` or `buildForm`.
fn use_by_dependency(model: &Model<'_>, class: ClassRef<'_>, member: MemberRef<'_>) -> Option<LinkRow> {
    if member.spelled() == CONSTRUCTOR {
        return None;
    }
    let lineage = model.app.lineage(class.name());
    let overridden =
        lineage.declarations(member.spelled()).find(|other| other.file().origin == source::Origin::Dependency)?;
    let name = format!("{}::{}", overridden.class.name(), member.spelled());
    Some(LinkRow { kind: IMPLEMENTS, name, possible: true, place: member.place() })
}

/// PHP's own classes and those of dependencies are the language server's matter.
fn judge_class(model: &Model<'_>, link: &Link) -> Verdict {
    let class = link.target.name();
    if model.app.class(class).is_none() && model.app.is_own_class(class) { Verdict::Broken } else { Verdict::Sound }
}

fn judge_constant(model: &Model<'_>, link: &Link) -> Verdict {
    let (class, name) = (link.target.owner(), link.target.name());
    let lineage = model.app.lineage(class);
    if lineage.constant(name).is_some() {
        Verdict::Sound
    } else if lineage.is_complete() || (lineage.classes.is_empty() && model.app.is_own_class(class)) {
        Verdict::Broken
    } else if class.contains('\\') {
        Verdict::Unknown
    } else {
        // One of PHP's own.
        Verdict::Sound
    }
}

fn judge_argument(model: &Model<'_>, link: &Link) -> Verdict {
    let (class, name) = (link.target.owner(), link.target.name());
    let lineage = model.app.lineage(class);
    match lineage.member(CONSTRUCTOR) {
        Some(constructor)
            if constructor.parameters().iter().any(|parameter| name.strip_prefix('$') == Some(&parameter.name)) =>
        {
            Verdict::Sound
        }
        Some(_) => Verdict::Broken,
        None if lineage.has_all_code() => Verdict::Broken,
        // A missing class is reported as that.
        None if lineage.classes.is_empty() => Verdict::Sound,
        None => Verdict::Unknown,
    }
}

fn judge_method(model: &Model<'_>, link: &Link) -> Verdict {
    let Target::Method(method) = &link.target else { return Verdict::Sound };
    let owner = method.owner.name();
    match model.find_method(method) {
        MethodLookup::Declared(_) => Verdict::Sound,
        MethodLookup::Missing => Verdict::Broken,
        MethodLookup::Unknown if model.app.is_own_class(owner) && model.app.class(owner).is_none() => Verdict::Broken,
        MethodLookup::Unknown => Verdict::Unknown,
    }
}
