//! Voters, and the attributes that the application asks them about.

use std::collections::BTreeSet;
use std::rc::Rc;

use php::{ClassRef, MemberRef};
use source::FileRange;
use syntax::CallKind;
use syntax::php::{Comparison, Declaration, Expression, ExpressionId, Form};
use syntax::value::Node;

use super::{ASKED, SECURITY_ATTRIBUTE};
use crate::app::{App, Fit, KnownAttribute, Strength};
use crate::conventions::shared::CONTROLLERS;

const VOTER_NAMESPACE: &str = "Symfony\\Component\\Security\\Core\\Authorization\\Voter\\";
/// How the attributes begin that Symfony and its second factors decide by themselves.
const BUILT_IN_STARTS: [&str; 6] =
    ["ROLE_", "IS_AUTHENTICATED", "IS_ANONYMOUS", "IS_IMPERSONATOR", "IS_REMEMBERED", "PUBLIC_ACCESS"];
const CHECKERS: [&str; 4] = [
    "Symfony\\Bundle\\SecurityBundle\\Security",
    "Symfony\\Component\\Security\\Core\\Authorization\\AuthorizationChecker",
    "Symfony\\Component\\Security\\Core\\Authorization\\AuthorizationCheckerInterface",
    "Symfony\\Component\\Security\\Core\\Security",
];
/// The methods by which a voter says which attributes it decides.
const FILTERS: [&str; 2] = ["supports", "supportsAttribute"];
/// Symfony's `Voter` calls it so, and so do most methods that it is passed on to.
const USUAL_PARAMETER: &str = "attribute";

pub struct Voter {
    /// Its class, then its ancestors.
    pub classes: Vec<String>,
    /// Those that it compares the attribute with.
    pub attributes: BTreeSet<String>,
    /// It may support others, which are known only at run time.
    pub is_open: bool,
    /// Its text, and that of its ancestors in the project.
    source: String,
}

impl Voter {
    /// Whether it supports the attribute, or has it as a string.
    pub fn spells(&self, attribute: &str) -> bool {
        let is_quoted = |quote| self.source.contains(&format!("{quote}{attribute}{quote}"));
        self.attributes.contains(attribute) || ['\'', '"'].into_iter().any(is_quoted)
    }

    fn read(app: &App<'_>, class: ClassRef<'_>) -> Option<Self> {
        let lineage = app.lineage(class.name());
        lineage.names().find(|name| name.starts_with(VOTER_NAMESPACE))?;
        let mut voter = Self { classes: Vec::new(), attributes: BTreeSet::new(), is_open: true, source: String::new() };
        let mut is_overridden = false;
        for &class in lineage.classes.iter().filter(|class| !class.name().starts_with(VOTER_NAMESPACE)) {
            voter.classes.push(class.name().to_owned());
            for tested in tests_in(class, class.declaration()?) {
                let tested = app.evaluate(&tested);
                voter.attributes.extend(tested.leaves().iter().filter_map(|leaf| leaf.text().map(Into::into)));
            }
            if !is_overridden {
                let mut filters = FILTERS.iter().filter_map(|method| class.member(method));
                voter.is_open = !filters.any(|method| lists_attributes(app, method));
                is_overridden = class.member("supports").is_some();
            }
            voter.source += class.file().text();
        }
        Some(voter)
    }
}

/// Whether an expression reads the variable that a voter's method gets the attribute in.
fn reads_attribute(class: ClassRef<'_>, expression: &Expression) -> bool {
    let methods = FILTERS.iter().chain(&["voteOnAttribute"]).filter_map(|method| class.member(method));
    let parameters = methods.filter_map(|method| method.parameters().first());
    let mut names = parameters.map(|parameter| parameter.name.as_str()).chain([USUAL_PARAMETER]);
    let read = class.file().slice(expression.span).strip_prefix('$');
    matches!(expression.form, Form::Variable(_)) && names.any(|name| Some(name) == read)
}

/// Gives the other operands of each comparison with the attribute in a declaration.
fn tests_in(class: ClassRef<'_>, declaration: &Declaration) -> Vec<Node> {
    let file = class.file();
    let is_attribute = |operand: &ExpressionId| {
        let expression = file.php().expression(*operand);
        declaration.has(expression.span) && reads_attribute(class, expression)
    };
    let tests = file.php().comparisons.iter().filter(|test| test.operands().any(|operand| is_attribute(&operand)));
    let others = |test: &Comparison| {
        let others = test.operands().filter(|operand| !is_attribute(operand));
        Node::array(declaration.name, others.map(|operand| file.node(operand).clone()))
    };
    tests.map(others).collect()
}

/// Whether all that the method does with the attribute is to compare it with known texts.
fn lists_attributes(app: &App<'_>, method: MemberRef<'_>) -> bool {
    let declaration = &method.get().declaration;
    let tests = tests_in(method.class, declaration);
    let in_method = method.file().php().expressions.iter().filter(|expression| declaration.has(expression.span));
    let reads = in_method.filter(|expression| reads_attribute(method.class, expression)).count();
    !tests.is_empty() && reads == tests.len() && tests.iter().all(|tested| app.evaluate(tested).is_known())
}

pub fn load(app: &App<'_>) -> Rc<Vec<Voter>> {
    let concrete = app.own_classes().filter(|class| class.is_concrete());
    app.once("voters", || concrete.filter_map(|class| Voter::read(app, class)).collect())
}

pub fn is_built_in_attribute(attribute: &str) -> bool {
    BUILT_IN_STARTS.iter().any(|start| attribute.starts_with(start))
}

pub fn link(app: &App<'_>) {
    let link_argument = |file, arguments: &Node, position, strength| {
        link_attribute(app, file, arguments.argument(position, "attribute").or(arguments.get("role")), strength);
    };
    for (file, call) in app.twig_calls().filter(|(_, call)| call.kind == CallKind::Function) {
        match call.name.as_str() {
            "is_granted" => link_argument(file, &call.arguments, 0, Strength::Required),
            "is_granted_for_user" => link_argument(file, &call.arguments, 1, Strength::Required),
            _ => {}
        }
    }
    for call in app.method_calls(&["denyAccessUnlessGranted", "isGranted", "isGrantedForUser"]) {
        // Other things have an `isGranted` too, which takes names of their own.
        let checker_fit = || app.receiver_fit(call, &CHECKERS).max(app.receiver_fit(call, &CONTROLLERS));
        let position = usize::from(call.name() == "isGrantedForUser");
        match if call.name() == "isGranted" { checker_fit() } else { Fit::Certain } {
            Fit::No => {}
            Fit::Unlikely | Fit::Uncertain => {
                link_argument(call.path(), call.arguments(), position, Strength::Possible)
            }
            Fit::Certain => link_argument(call.path(), call.arguments(), position, Strength::Required),
        }
    }
    for class in app.own_classes() {
        let attributes =
            class.attributes().iter().chain(class.methods_and_properties().flat_map(|member| member.attributes()));
        for attribute in attributes.filter(|attribute| attribute.is("IsGranted")) {
            link_attribute(app, class.path(), attribute.arguments.argument(0, "attribute"), Strength::Required);
        }
    }
}

pub fn link_access_control(app: &App<'_>) {
    for section in &app.sections {
        for rule in section.content.get("security").get("access_control").list() {
            link_attribute(app, &section.file, rule.get("roles").or(rule.get("role")), Strength::Required);
        }
    }
}

/// What is computed is left out: it is most often an expression or an enum's value, and no name to look for.
fn link_attribute(app: &App<'_>, file: &str, written: &Node, strength: Strength) {
    for attribute in app.evaluate(written).choices().into_iter().flat_map(Node::list) {
        // In `access_control`, one text can list several.
        let names = attribute.text().into_iter().flat_map(|text| text.split(',')).map(str::trim);
        for name in names.filter(|name| !name.is_empty() && !name.contains('%')) {
            let target = SECURITY_ATTRIBUTE.named(name);
            app.link(target, ASKED, FileRange::at(file, attribute.span), strength);
        }
    }
}
