//! What the conventions share to find the class of a value: PHP's types, Doctrine's mappings, forms and templates.

mod access;
mod hierarchy;
mod mappings;
mod singulars;
mod sources;

pub use access::{Access, accessors_of, separated, upper_first};
pub use mappings::{ENTITY_REPOSITORY, Mapping, MappingKind, Mappings, children};
use php::{Type, Value};
pub use sources::{PerApplication, Resolver, Sources};
use syntax::php::MemberKind;
use syntax::value::Node;

use crate::app::App;
use crate::conventions::forms::Forms;
use crate::conventions::shared::Model;
use crate::conventions::twig::Inference;

pub struct Types<'m, 'f> {
    pub model: &'m Model<'f>,
    pub app: &'m App<'f>,
    pub resolver: Resolver<'f, 'f>,
    pub mappings: Mappings,
    pub forms: Forms,
    pub twig: Inference<'m, 'f>,
}

impl<'m, 'f> Types<'m, 'f> {
    pub fn new(model: &'m Model<'f>) -> Self {
        let app = &model.app;
        let sources = Sources::of(app);
        let resolver = Resolver::of(app);
        Self {
            mappings: Mappings::load(&sources),
            forms: Forms::load(&sources),
            twig: Inference::new(model),
            model,
            app,
            resolver,
        }
    }

    pub fn of_php(&self, node: &Node) -> Type<'f> {
        self.resolver.type_of(node)
    }

    /// In a static call, the receiver is a class's name.
    pub fn of_receiver(&self, receiver: &Node) -> Type<'f> {
        self.of_php(receiver).flat_map(|value| match value {
            Value::ClassName(instance) => instance.clone(),
            other => other.clone().into(),
        })
    }

    pub fn object(&self, class: &str) -> Type<'f> {
        self.resolver.instance(class)
    }

    /// An instance of the class that a text names.
    pub fn object_in(&self, name: &Node) -> Type<'f> {
        self.app.evaluate(name).text().map_or_else(Type::unknown, |class| self.object(class))
    }

    /// What a name gives that reaches these members, of which the first is the one that is read.
    pub fn of_reached(&self, reached: &[(String, Vec<String>)]) -> Type<'f> {
        let read = reached.iter().filter_map(|(class, members)| Some(self.of_member(class, members.first()?)));
        read.collect::<Type<'f>>().open_if(reached.is_empty())
    }

    /// What `method`, `$property` or a constant gives on an instance of a class.
    pub fn of_member(&self, class: &str, member: &str) -> Type<'f> {
        self.object(class).flat_map(|object| self.of_member_on(object, class, member))
    }

    /// `object` is an instance of `class`, and its generics count.
    pub fn of_member_on(&self, object: &Value<'f>, class: &str, member: &str) -> Type<'f> {
        let Resolver { php, from } = self.resolver;
        let declared = self.app.member(class, member);
        match (member.strip_prefix('$'), declared) {
            // Doctrine reads an ancestor's private properties too.
            (Some(property), Some(declared)) if !declared.is_public() => {
                let owner = self.object(declared.class.name());
                owner.flat_map(|owner| php.member_of(from, owner, MemberKind::Property, property))
            }
            (Some(property), _) => php.member_of(from, object, MemberKind::Property, property),
            (None, Some(_)) => php.member_of(from, object, MemberKind::Method, member),
            (None, None) => php.member_of(from, object, MemberKind::Constant, member),
        }
    }

    /// Whether the application's own code has this method of the receiver.
    pub fn declares(&self, receiver: &Type<'f>, method: &str) -> bool {
        let mut declarations = receiver.class_names().into_iter().filter_map(|class| self.app.member(class, method));
        declarations.any(|member| member.class.is_own())
    }
}
