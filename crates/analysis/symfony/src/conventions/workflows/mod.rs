//! The classes that workflows support, the field that holds a subject's marking, and what guards ask of a subject.

use php::Type;
use source::FileRange;
use syntax::value::Node;

use crate::app::{App, CONFIGURATION, LinkKind, PHP_CLASS, Section, Strength, expressions};
use crate::conventions::fields::{Reader, Role};
use crate::conventions::shared::Convention;
use crate::conventions::shared::types::Access;

const MARKING: Role = Role {
    label: LinkKind::new("workflow marking"),
    access: Access::Marking,
    mistake: Some("unknown workflow marking"),
};
const GUARD: Role =
    Role { label: LinkKind::new("workflow guard"), access: Access::Method, mistake: Some("unknown member in a guard") };
const DEFAULT_PROPERTY: &str = "marking";

pub struct Workflows;

impl Convention for Workflows {
    fn link_section(&self, app: &App<'_>, section: &Section) {
        for (_, workflow) in workflows_in(section) {
            for class in workflow.get("supports").list() {
                if let Some(name) = class.spelled().filter(|name| !name.contains('%')) {
                    let place = FileRange::at(&section.file, class.span);
                    app.link(PHP_CLASS.named(name), CONFIGURATION, place, Strength::Required);
                }
            }
            for guard in guards(workflow) {
                let members = expressions::members(guard.text().unwrap_or_default());
                for (_, name) in members.filter(|(receiver, _)| *receiver != "subject") {
                    expressions::link_member(app, &FileRange::at(&section.file, guard.span), name);
                }
            }
        }
    }

    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        let app = reader.app;
        let mut parts: Vec<(&str, &str, &Node)> = Vec::new();
        for section in &app.sections {
            parts.extend(workflows_in(section).map(|(name, workflow)| (name, section.file.as_str(), workflow)));
        }
        // Several files can each have a part of one workflow.
        parts.sort_by_key(|(name, ..)| *name);
        for workflow in parts.chunk_by(|left, right| left.0 == right.0) {
            let classes = workflow.iter().flat_map(|(.., part)| part.get("supports").texts());
            let subjects: Vec<Type<'_>> = classes.map(|class| reader.types.object(&app.expand(class))).collect();
            let subject = if subjects.is_empty() { Type::unknown() } else { subjects.into_iter().collect() };
            for (_, file, part) in workflow {
                guards(part).for_each(|guard| reader.add_expression(file, guard, &["subject"], &subject, GUARD));
            }
            let setting = |key| {
                let values = workflow.iter().map(|(_, file, part)| (*file, part.get("marking_store").get(key)));
                values.rev().find(|(_, value)| !value.is_null())
            };
            let (_, first_file, first) = workflow[0];
            match setting("property") {
                _ if setting("service").is_some() => None,
                Some((file, property)) => reader.add(file, property, &subject, MARKING),
                None => {
                    reader.add(first_file, &Node::string(first.span, DEFAULT_PROPERTY), &subject, MARKING.optional())
                }
            };
        }
    }
}

fn workflows_in(section: &Section) -> impl Iterator<Item = (&str, &Node)> {
    let setting = section.content.get("framework").get("workflows");
    setting.get("workflows").or(setting).entries().filter(|(_, workflow)| workflow.is_array())
}

fn guards(workflow: &Node) -> impl Iterator<Item = &Node> {
    workflow.get("transitions").list().into_iter().map(|transition| transition.get("guard"))
}
