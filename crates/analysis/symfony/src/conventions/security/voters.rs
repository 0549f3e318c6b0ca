//! Voters, and the attributes that the application asks them about.

use std::collections::BTreeSet;
use std::sync::Arc;

use source::{File, FileRange};
use syntax::value::Node;
use syntax::{CallKind, Class, Language, VOTED_ATTRIBUTE};

use super::{ASKED, SECURITY_ATTRIBUTE};
use crate::app::{App, KnownAttribute, Strength};

const VOTER_NAMESPACE: &str = "Symfony\\Component\\Security\\Core\\Authorization\\Voter\\";
/// How the attributes begin that Symfony and its second factors decide by themselves.
const BUILT_IN_STARTS: [&str; 6] =
    ["ROLE_", "IS_AUTHENTICATED", "IS_ANONYMOUS", "IS_IMPERSONATOR", "IS_REMEMBERED", "PUBLIC_ACCESS"];

pub struct Voter {
    /// Its class, then its ancestors.
    pub classes: Vec<Arc<Class>>,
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

    fn read(app: &App<'_>, class: &Class) -> Option<Self> {
        let mut classes = app.lineage(&class.name).found;
        let mut parents = classes.iter().flat_map(|class| &class.parents);
        parents.find(|parent| parent.starts_with(VOTER_NAMESPACE))?;
        classes.retain(|class| !class.name.starts_with(VOTER_NAMESPACE));
        let mut voter = Self { classes, attributes: BTreeSet::new(), is_open: true, source: String::new() };
        let mut is_overridden = false;
        for class in voter.classes.clone() {
            let Some(file) = app.files.get(&class.file) else { continue };
            let text = file.text();
            for (_, tested) in tests_in(&file, &class) {
                voter
                    .attributes
                    .extend(app.evaluate(tested).leaves().iter().filter_map(|leaf| leaf.text().map(Into::into)));
            }
            if !is_overridden {
                let mut filters = ["supports", "supportsAttribute"].into_iter();
                voter.is_open = !filters.any(|method| lists_attributes(app, &file, &text, &class, method));
                is_overridden = class.member("supports").is_some();
            }
            voter.source += &text;
        }
        Some(voter)
    }
}

/// Gives the offset and the other operand of each comparison with the attribute.
fn tests_in<'f>(file: &'f File, class: &'f Class) -> impl Iterator<Item = (u32, &'f Node)> {
    let tests = file.facts().calls.iter().filter(|call| call.kind == CallKind::Vote && call.owner == class.name);
    tests.map(|call| (call.span.start, &call.arguments))
}

/// Whether all that the method does with the attribute is to compare it with known texts.
fn lists_attributes(app: &App<'_>, file: &File, text: &str, class: &Class, method: &str) -> bool {
    let Some(first) = class.member(method).map(|method| method.span.start) else { return false };
    let next = class.members.iter().map(|member| member.span.start).filter(|start| *start > first).min();
    let extent = first..next.unwrap_or(text.len() as u32);
    let tests: Vec<_> = tests_in(file, class).filter(|(offset, _)| extent.contains(offset)).collect();
    let is_comment = |line: &str| line.trim_start().starts_with(['*', '/']);
    let code = text.get(extent.start as usize..extent.end as usize).unwrap_or_default();
    let body = code.lines().filter(|line| !is_comment(line));
    let in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let rests = body.flat_map(|line| line.split(VOTED_ATTRIBUTE).skip(1));
    // One more is the parameter itself.
    let mentions = rests.filter(|rest| !rest.starts_with(in_word)).count();
    !tests.is_empty() && mentions == tests.len() + 1 && tests.iter().all(|(_, tested)| app.evaluate(tested).is_known())
}

pub fn load(app: &App<'_>) -> Vec<Voter> {
    let concrete = app.classes_with_links().filter(|class| class.is_concrete && !class.parents.is_empty());
    let is_base = |parent: &String| parent.starts_with(VOTER_NAMESPACE) || parent.contains("Voter");
    let candidates = concrete.filter(|class| class.name.contains("Voter") || class.parents.iter().any(is_base));
    candidates.filter_map(|class| Voter::read(app, class)).collect()
}

pub fn is_built_in_attribute(attribute: &str) -> bool {
    BUILT_IN_STARTS.iter().any(|start| attribute.starts_with(start))
}

pub fn link(app: &App<'_>) {
    for (file, call) in app.calls(Language::Twig).chain(app.calls(Language::Php)) {
        let position = match (call.kind, call.name.as_str()) {
            (CallKind::Function, "is_granted") | (CallKind::Method, "denyAccessUnlessGranted") => 0,
            (CallKind::Function, "is_granted_for_user") | (CallKind::Method, "isGrantedForUser") => 1,
            (CallKind::Method, "isGranted") if is_checker(app, &call.receiver, &call.owner) => 0,
            _ => continue,
        };
        let attribute = call.arguments.argument(position, "attribute").or(call.arguments.get("role"));
        link_attribute(app, file, attribute);
    }
    for class in app.classes_with_links() {
        let attributes = class.attributes.iter().chain(class.members.iter().flat_map(|member| &member.attributes));
        for attribute in attributes.filter(|attribute| attribute.is("IsGranted")) {
            link_attribute(app, &class.file, attribute.arguments.argument(0, "attribute"));
        }
    }
    for section in &app.sections {
        for rule in section.content.get("security").get("access_control").list() {
            link_attribute(app, &section.file, rule.get("roles").or(rule.get("role")));
        }
    }
}

/// Other things have an `isGranted` too, which takes names of their own.
fn is_checker(app: &App<'_>, receiver: &str, owner: &str) -> bool {
    match receiver {
        "$this" => app.is_a(owner, "AbstractController"),
        class if class.contains('\\') && !class.contains('$') => class.starts_with("Symfony\\"),
        name => ["security", "authorizationchecker"].iter().any(|ending| name.to_lowercase().ends_with(ending)),
    }
}

/// What is computed is left out: it is most often an expression or an enum's value, and no name to look for.
fn link_attribute(app: &App<'_>, file: &str, written: &Node) {
    for attribute in app.evaluate(written).choices().into_iter().flat_map(Node::list) {
        // In `access_control`, one text can list several.
        let names = attribute.text().into_iter().flat_map(|text| text.split(',')).map(str::trim);
        for name in names.filter(|name| !name.is_empty() && !name.contains('%')) {
            let target = SECURITY_ATTRIBUTE.named(name);
            app.link(target, ASKED, FileRange::at(file, attribute.span), Strength::Required);
        }
    }
}
