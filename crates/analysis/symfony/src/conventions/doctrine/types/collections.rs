//! What a collection gives. This also holds where its elements are known only as in `Collection|Post[]`.

use php::{CLOSURE, Generic, Invocation, Type};

use crate::conventions::shared::types::Resolver;

const COLLECTION: &str = "Doctrine\\Common\\Collections\\Collection";
const OTHER_COLLECTIONS: [&str; 4] = [
    "Doctrine\\Common\\Collections\\ArrayCollection",
    "Doctrine\\Common\\Collections\\ReadableCollection",
    "Doctrine\\Common\\Collections\\Selectable",
    "Doctrine\\ORM\\PersistentCollection",
];

pub fn of<'a>(resolver: Resolver<'_, 'a>, element: Type<'a>) -> Type<'a> {
    resolver.instance(COLLECTION).with_generic(&Generic::new(COLLECTION, [Type::scalar(), element]))
}

fn element<'a>(call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
    let mut classes = OTHER_COLLECTIONS.iter().chain([&COLLECTION]);
    classes
        .any(|class| call.model.is_instance_of(call.receiver, class))
        .then(|| call.model.declared_element(call.receiver))?
}

pub fn result_of<'a>(call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
    let resolver = Resolver::of_call(call);
    match call.name {
        "current" | "findFirst" | "first" | "get" | "last" | "next" | "offsetGet" | "remove" => element(call),
        "getValues" | "slice" | "toArray" => element(call).map(Type::list),
        "filter" | "matching" => element(call).map(|element| of(resolver, element)),
        "map" => element(call).map(|_| {
            let results = call.argument(0, "func").flat_map(|closure| {
                let signature = call.model.arguments_as(closure, CLOSURE).unwrap_or_default();
                signature.into_iter().next().unwrap_or_else(Type::unknown)
            });
            of(resolver, results)
        }),
        // A paginator that is not installed gives its elements by one of these.
        "getCurrentPageResults" | "getItems" | "getIterator" if call.declarations.is_empty() => {
            call.model.declared_element(call.receiver).map(|element| Type::some(Generic::traversable(element)))
        }
        _ => None,
    }
}

pub fn passed_to_callback<'a>(call: &Invocation<'_, 'a>, position: usize) -> Option<Type<'a>> {
    match (call.name, position) {
        ("filter" | "map", 0) | ("exists" | "findFirst" | "forAll" | "partition" | "reduce", 1) => element(call),
        _ => None,
    }
}
