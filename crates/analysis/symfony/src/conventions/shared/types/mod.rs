//! The types of PHP's and Twig's expressions, as far as declarations, Doctrine's mappings and `render()` tell them.

mod access;
mod contexts;
mod forms;
mod hierarchy;
mod invocations;
mod mappings;
mod memo;
mod php;
mod twig;
mod value_type;
mod variables;

use std::cell::RefCell;
use std::collections::HashMap;

pub use access::{Access, accessors_of, upper_first};
use contexts::Contexts;
use forms::Forms;
pub use forms::{Child, is_own_builder};
pub use hierarchy::{Hierarchy, MemberOf};
pub use invocations::{Invoked, invocations, invocations_in};
pub use mappings::{Mapping, MappingKind, Mappings, ORM_NAMESPACE, children};
use memo::{Key, Memo};
use syntax::value::{Derivation, Hint, Node, Value};
pub use value_type::{Form, Type};

use crate::app::App;
use crate::conventions::shared::Model;

pub struct Types<'m, 'f> {
    pub model: &'m Model<'f>,
    pub app: &'m App<'f>,
    pub classes: Hierarchy<'m, 'f>,
    pub mappings: Mappings,
    pub forms: Forms<'m>,
    contexts: Contexts<'m>,
    /// The entity that each query builder gives, by the address of the call that makes it.
    query_results: RefCell<HashMap<usize, String>>,
    memo: Memo,
}

fn address(derivation: &Derivation) -> usize {
    std::ptr::from_ref(derivation).addr()
}

impl<'m, 'f> Types<'m, 'f> {
    pub fn new(model: &'m Model<'f>) -> Self {
        let app = &model.app;
        let classes = Hierarchy::new(app);
        Self {
            mappings: Mappings::load(&classes),
            forms: Forms::load(app),
            contexts: Contexts::load(model, &classes),
            query_results: RefCell::default(),
            memo: Memo::default(),
            model,
            app,
            classes,
        }
    }

    pub fn note_query_result(&self, builder: &Derivation, entity: &str) {
        self.query_results.borrow_mut().insert(address(builder), entity.to_owned());
    }

    pub fn of_php(&self, node: &Node) -> Type {
        self.of(node, "")
    }

    /// `template` is the file whose context a Twig expression reads.
    pub fn of(&self, node: &Node, template: &str) -> Type {
        match &node.value {
            Value::Unknown => Type::unknown(),
            // `$this` is the name of its class.
            Value::Text(text) if text.contains('\\') => Type::unknown(),
            Value::Null | Value::Bool(_) | Value::Text(_) | Value::Concat(_) => Type::plain(),
            Value::Constant(class, _) if self.is_enum_case(node) => Type::object(class),
            Value::Constant(..) => Type::unknown(),
            Value::Either(branches) => branches.iter().map(|branch| self.of(branch, template)).collect(),
            Value::Array(_) => self.of_array(node, template),
            Value::Derived(derivation) => {
                let key = Key::Expression(address(derivation), template.to_owned());
                self.memo.get_or_infer(key, || self.of_derivation(derivation, template))
            }
        }
    }

    fn is_enum_case(&self, constant: &Node) -> bool {
        let Value::Constant(class, name) = &constant.value else { return false };
        let declares_case = |(case, value): (&str, &Node)| name == case && value.is_null();
        self.app.class(class).is_some_and(|class| class.constants.entries().any(declares_case))
    }

    fn of_array(&self, array: &Node, template: &str) -> Type {
        let mut found = Type::list(Type::default());
        for item in array.items() {
            let value = self.of(&item.node, template);
            let key = item.key.as_ref().map(|key| self.app.evaluate(key));
            found = found.merged_with(match key.as_ref().and_then(Node::text) {
                Some(key) => Type::entry(key, value),
                None => Type::list(value),
            });
        }
        found
    }

    fn of_derivation(&self, derivation: &Derivation, template: &str) -> Type {
        let type_of = |node: &Node| self.of(node, template);
        match derivation {
            Derivation::Declared(hint) => self.of_hint(hint),
            Derivation::Closure { .. } => Type::unknown(),
            Derivation::Parameter { class, method, position, hint } => {
                self.of_parameter(class, method, *position, hint)
            }
            Derivation::Variable { value, .. } => type_of(value),
            Derivation::Element(iterated) => self.element(&type_of(iterated)),
            Derivation::Index { receiver, key } => match key.text() {
                Some(key) => self.entry(&type_of(receiver), key),
                None => self.element(&type_of(receiver)),
            },
            Derivation::Merged(parts) => parts.iter().map(type_of).fold(Type::default(), Type::merged_with),
            Derivation::New { class, .. } => Type::object(class),
            Derivation::Property { receiver, name } => self.of_member(&self.of_receiver(receiver), &format!("${name}")),
            Derivation::Method { receiver, name, arguments } => {
                match self.query_results.borrow().get(&address(derivation)) {
                    Some(entity) => Type::query(entity),
                    None => self.of_call(&self.of_receiver(receiver), name.text().unwrap_or_default(), arguments),
                }
            }
            Derivation::Function { name, arguments } => self.of_function(name, arguments),
            Derivation::Context(name) => self.variable(template, name),
            Derivation::Global(name) => self.global(name),
            Derivation::MacroParameter { of, position, name } => self.macro_parameter(template, of, *position, name),
            Derivation::Attribute { receiver, name, is_call } => match name.text() {
                Some(name) => self.of_attribute(&type_of(receiver), name, *is_call),
                None => Type::unknown(),
            },
            Derivation::TwigFunction { name, .. } => self.of_twig_function(name),
            Derivation::Filter { name, input, arguments } => self.of_filter(name, input, arguments, template),
        }
    }

    pub fn of_hint(&self, hint: &Hint) -> Type {
        match hint {
            Hint::Unknown => Type::unknown(),
            Hint::Plain => Type::plain(),
            Hint::Object { class, .. } if self.classes.is_type_parameter(class) => Type::unknown(),
            Hint::Object { class, element } => {
                let mut found = Type::object(class);
                match element.as_deref().map(|element| self.of_hint(element)) {
                    Some(entity) if class.contains("Repository") => found.repositories = entity.objects,
                    Some(element) => found.add(Type::list(element)),
                    None => {}
                }
                found
            }
            Hint::List(element) => Type::list(self.of_hint(element)),
            Hint::Shape(entries) => entries.iter().map(|(key, hint)| Type::entry(key, self.of_hint(hint))).collect(),
            Hint::Union(parts) => parts.iter().map(|part| self.of_hint(part)).collect(),
        }
    }

    /// What a loop over it takes.
    fn element(&self, iterated: &Type) -> Type {
        let mut found: Type = iterated.entries.values().chain(iterated.element.as_deref()).cloned().collect();
        found.is_unknown |= iterated.is_unknown || !iterated.forms.is_empty();
        if iterated.element.is_none() {
            for class in &iterated.objects {
                let iterator = self.classes.member(class, "getIterator").map(|method| self.of_declaration(&method));
                found.add(iterator.and_then(|iterator| iterator.element).map_or(Type::unknown(), |element| *element));
            }
        }
        found
    }

    /// `receiver['key']`
    fn entry(&self, receiver: &Type, key: &str) -> Type {
        let mut found = receiver.get(key);
        found.add(receiver.forms.iter().map(|form| self.of_form_child(form, key)).collect());
        found.is_unknown |= receiver.is_unknown || (!receiver.objects.is_empty() && receiver.element.is_none());
        found
    }
}
