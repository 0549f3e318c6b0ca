//! The types that Doctrine gives: repositories, what they find, and associations. It need not be installed.

mod collections;
mod queries;

use php::{Generic, Invocation, MemberRef, Type, TypeProvider, Value};

use crate::conventions::shared::types::{Access, ENTITY_REPOSITORY, Mappings, PerApplication, Resolver};

const MANAGERS: [&str; 3] =
    ["Doctrine\\ORM\\EntityManager", "Doctrine\\ORM\\EntityManagerInterface", "Doctrine\\Persistence\\ObjectManager"];

pub struct DoctrineTypes {
    mappings: PerApplication<Mappings>,
}

impl TypeProvider for DoctrineTypes {
    fn result_of<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        match call.name {
            "getRepository" => self.repository(call),
            "createQueryBuilder" | "createQuery" => queries::begin(call, || self.entities(call)),
            _ if call.is_declared_by_project() => None,
            _ => queries::result_of(call)
                .or_else(|| collections::result_of(call))
                .or_else(|| self.found_by_manager(call))
                .or_else(|| self.found_by_repository(call)),
        }
    }

    fn passed_to_callback<'a>(&self, call: &Invocation<'_, 'a>, position: usize) -> Option<Type<'a>> {
        collections::passed_to_callback(call, position)
    }

    fn type_of_property<'a>(&self, php: &php::Model<'a>, property: MemberRef<'a>) -> Option<Type<'a>> {
        let resolver = Resolver { php, from: property.file() };
        let mappings = self.mappings.around(resolver);
        let (target, has_many) = mappings.target(property.class.name(), property.spelled())?;
        let target = resolver.instance(target);
        Some(if has_many { collections::of(resolver, target) } else { target })
    }
}

impl DoctrineTypes {
    pub fn new() -> Self {
        Self {
            mappings: PerApplication::new(
                &["Mapping", "ServiceEntityRepository", "ManagerRegistry", "RegistryInterface"],
                Mappings::load,
            ),
        }
    }

    /// Where the mapping names no class, the configuration can.
    fn repository<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        let resolver = Resolver::of_call(call);
        let entities = call.class_in(0, "className")?;
        let mappings = self.mappings.around(resolver);
        Some(entities.flat_map(|entity| {
            let generic = Generic::new(ENTITY_REPOSITORY, [entity.clone().into()]);
            match entity.class_names().first().and_then(|entity| mappings.repository_of(entity)) {
                Some(class) => resolver.instance(class).with_generic(&generic),
                None => Type::some(generic),
            }
        }))
    }

    /// Those of which the receiver is the repository.
    fn entities<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        let resolver = Resolver::of_call(call);
        let repository = Some(call.receiver).filter(|receiver| receiver.is_object())?;
        Some(self.mappings.around(resolver).entities_of(resolver, repository)).filter(Type::exists)
    }

    /// `$manager->find(Post::class, $id)`
    fn found_by_manager<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        let entities = matches!(call.name, "find" | "getReference").then(|| call.class_in(0, "className"))??;
        let is_manager = MANAGERS.iter().any(|class| call.model.is_instance_of(call.receiver, class));
        let is_entity = |class: &str| self.mappings.around(Resolver::of_call(call)).is_entity(class);
        (is_manager || entities.class_names().into_iter().all(is_entity)).then_some(entities)
    }

    fn found_by_repository<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        match call.name {
            "find" | "findOneBy" => self.entities(call),
            "findAll" | "findBy" => self.entities(call).map(Type::list),
            "matching" => self.entities(call).map(|entities| collections::of(Resolver::of_call(call), entities)),
            "getClassName" | "getEntityName" => self.entities(call).map(|entities| Value::ClassName(entities).into()),
            name => match (name.strip_prefix("findOneBy"), name.strip_prefix("findBy")) {
                (Some(field), _) => self.entities_with(call, field),
                (_, Some(field)) => self.entities_with(call, field).map(Type::list),
                _ => None,
            },
        }
    }

    /// Doctrine makes up a finder for each field. Any other is the method of a class that is not in sight.
    fn entities_with<'a>(&self, call: &Invocation<'_, 'a>, field: &str) -> Option<Type<'a>> {
        let property = Access::Finder.candidates(field).concat().pop()?;
        let has_field = |class: &php::ClassRef<'a>| {
            let lineage = call.model.lineage(*class);
            lineage.classes.iter().flat_map(|class| class.members()).any(|member| member.spelled() == property)
        };
        self.entities(call).filter(|entities| entities.iter().flat_map(Value::classes).any(has_field))
    }
}
