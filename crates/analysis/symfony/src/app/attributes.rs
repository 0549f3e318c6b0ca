//! The framework's attributes, and those that extend them.

use php::ClassRef;
use syntax::Span;
use syntax::php::{Attribute, short_name};
use syntax::value::{Item, Node, Value};

use super::target::{CONSTRUCTOR, NameKind};
use super::{App, Attributed};

pub const ORM_NAMESPACE: &str = "Doctrine\\ORM\\Mapping\\";

/// Symfony's attributes have moved between namespaces, and never out of these.
const FRAMEWORK_NAMESPACES: [&str; 3] = ["Symfony\\", "Twig\\", "Sensio\\"];
/// Those that Symfony also finds through a subclass.
const EXTENSIBLE: [&str; 4] = ["AsEventListener", "AsMessageHandler", "Route", "AsCommand"];
/// Symfony 8 has no such class, and passes over the attribute.
const OLD_ROUTE: &str = "Symfony\\Component\\Routing\\Annotation\\Route";
const WORKFLOW_NAMESPACE: &str = "Symfony\\Component\\Workflow\\Attribute\\";

fn is_framework_class(class: &str, name: &str) -> bool {
    short_name(class) == name && FRAMEWORK_NAMESPACES.iter().any(|namespace| class.starts_with(namespace))
}

pub trait KnownAttribute {
    /// Whether it is the framework's attribute of this name.
    fn is(&self, name: &str) -> bool;

    /// Whether it is Doctrine's mapping of this name.
    fn is_orm(&self, name: &str) -> bool;
}

impl KnownAttribute for Attribute {
    fn is(&self, name: &str) -> bool {
        is_framework_class(&self.class, name)
    }

    fn is_orm(&self, name: &str) -> bool {
        self.class.strip_prefix(ORM_NAMESPACE) == Some(name)
    }
}

impl App<'_> {
    pub fn attributes(&self) -> impl Iterator<Item = Attributed<'_>> {
        self.code.attributes().iter().copied()
    }

    /// The own classes that have an attribute, on themselves or on a member.
    pub fn attributed_classes(&self) -> impl Iterator<Item = ClassRef<'_>> {
        self.code.attributes().chunk_by(|one, next| one.class == next.class).map(|of_class| of_class[0].class)
    }

    /// Each class with the evaluated arguments of each of the framework's attributes of this name that is in it.
    pub fn attributes_named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = (ClassRef<'s>, Node)> {
        let found = self.attributes().filter(|found| found.attribute.is(name));
        found.map(|found| (found.class, self.evaluate(&found.attribute.arguments)))
    }

    /// Notes that a class may define names of this kind, if the name of a parent of it begins with `ancestor`.
    pub fn note_subclasses(&self, ancestor: &str, kind: NameKind, reason: &str) {
        for class in self.own_classes().filter(|class| class.is_concrete()) {
            if class.supertypes().any(|parent| parent.starts_with(ancestor)) {
                self.unresolved_definition(kind, class.place(), reason);
            }
        }
    }

    /// Whether it is the framework's attribute of this name, or extends that.
    pub fn is_attribute(&self, attribute: &Attribute, name: &str) -> bool {
        self.arguments_as(attribute, name).is_some()
    }

    /// For each such attribute, the evaluated arguments that the framework's constructor gets.
    pub fn attribute_arguments(&self, attributes: &[Attribute], name: &str) -> Vec<Node> {
        attributes.iter().filter_map(|attribute| self.arguments_as(attribute, name)).collect()
    }

    fn arguments_as(&self, attribute: &Attribute, name: &str) -> Option<Node> {
        if attribute.class == OLD_ROUTE && self.framework_version().is_some_and(|version| version >= (8, 0)) {
            return None;
        }
        if attribute.is(name) {
            return Some(self.evaluate(&attribute.arguments));
        }
        if !EXTENSIBLE.contains(&name) {
            return None;
        }
        if name == "AsEventListener"
            && let Some(step) = workflow_step(&attribute.class)
        {
            return Some(workflow_listener(&step, &self.evaluate(&attribute.arguments)));
        }
        if attribute.is(short_name(&attribute.class)) {
            return None;
        }
        let lineage = &self.lineage(&attribute.class).classes;
        let extends_it = |class: ClassRef<'_>| class.supertypes().any(|parent| is_framework_class(parent, name));
        let last = lineage.iter().position(|class| extends_it(*class))?;
        let mut arguments = attribute.arguments.clone();
        for class in &lineage[..=last] {
            arguments = self.passed_to_parent(*class, arguments);
        }
        Some(self.evaluate(&arguments))
    }

    /// What a class's constructor passes on to its parent's, when it gets these arguments.
    fn passed_to_parent(&self, class: ClassRef<'_>, given: Node) -> Node {
        let Some(constructor) = class.member(CONSTRUCTOR) else { return given };
        let Some(call) = class.parent_call(CONSTRUCTOR) else {
            return Node::array(given.span, [Node::unknown(given.span)]);
        };
        let mut variables = Node::default();
        for (position, parameter) in constructor.parameters().iter().enumerate() {
            let argument = given.argument(position, &parameter.name);
            let value = if argument.is_null() { parameter.default.clone() } else { Some(argument.clone()) };
            variables.push(Item::keyed(&parameter.name, value.unwrap_or(Node::unknown(given.span))));
        }
        with_variables(call.arguments(), &variables, given.span)
    }
}

/// Puts all of it at the attribute, since the rest is in another file.
fn with_variables(node: &Node, variables: &Node, span: Span) -> Node {
    let replace = |child: &Node| with_variables(child, variables, span);
    let value = match &node.value {
        Value::Derived(_) => variables
            .entries()
            .find(|(known, _)| node.variable_name().and_then(|name| name.strip_prefix('$')) == Some(known))
            .map_or(Value::Unknown, |(_, value)| value.value.clone()),
        Value::Concat(parts) => Value::Concat(parts.iter().map(replace).collect()),
        Value::Array(items) => Value::Array(
            items.iter().map(|item| Item { key: item.key.as_ref().map(replace), node: replace(&item.node) }).collect(),
        ),
        Value::Either(_) => Value::Unknown,
        other => other.clone(),
    };
    Node::new(span, value)
}

/// The `guard` of `AsGuardListener`.
fn workflow_step(class: &str) -> Option<String> {
    let step = class.strip_prefix(WORKFLOW_NAMESPACE)?.strip_prefix("As")?.strip_suffix("Listener")?;
    Some(step.to_lowercase())
}

/// The event is `workflow.NAME.STEP.PLACE`, without the parts that are not given.
fn workflow_listener(step: &str, arguments: &Node) -> Node {
    let span = arguments.span;
    let workflow = arguments.argument(0, "workflow");
    let subject = arguments.argument(1, "transition").or(arguments.get("place"));
    let event = if workflow.is_known() && subject.is_known() {
        let parts: Vec<&str> =
            [Some("workflow"), workflow.text(), Some(step), subject.text()].into_iter().flatten().collect();
        Node::string(span, parts.join("."))
    } else {
        Node::unknown(span)
    };
    Node::array(span, [event, arguments.argument(2, "method").clone(), arguments.argument(3, "priority").clone()])
}
