//! The types that Foundry's factories give. It need not be installed.

use php::{Generic, Invocation, Type, TypeProvider, Value};
use syntax::php::MemberForm;

const NAMESPACE: &str = "Zenstruck\\Foundry\\";
/// This is what `many` gives. Its argument is the class that it makes.
const COLLECTION: &str = "Zenstruck\\Foundry\\FactoryCollection";
const PROXIES: [&str; 2] = ["Zenstruck\\Foundry\\Persistence\\Proxy", "Zenstruck\\Foundry\\Proxy"];
const GIVING_ONE: [&str; 8] =
    ["create", "createOne", "find", "findOrCreate", "first", "last", "random", "randomOrCreate"];
const GIVING_MANY: [&str; 7] =
    ["all", "createMany", "createRange", "createSequence", "findBy", "randomRange", "randomSet"];
const GIVING_A_COLLECTION: [&str; 3] = ["many", "range", "sequence"];
const GIVING_ITSELF: [&str; 9] = [
    "addState",
    "afterInstantiate",
    "afterPersist",
    "beforeInstantiate",
    "instantiateWith",
    "new",
    "with",
    "withAttributes",
    "withoutPersisting",
];
/// A proxy stands for its object, and so do the results of these.
const OF_PROXY: [&str; 3] = ["_real", "_refresh", "_save"];

pub struct FactoryTypes;

impl TypeProvider for FactoryTypes {
    fn result_of<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        let (name, receiver) = (call.name, call.receiver);
        if OF_PROXY.contains(&name) {
            return (call.declarations.is_empty() && receiver.is_object()).then(|| receiver.clone().into());
        }
        let lists: [&[&str]; 4] = [&GIVING_ONE, &GIVING_MANY, &GIVING_A_COLLECTION, &GIVING_ITSELF];
        let has_own_code =
            |method: &php::MemberRef<'a>| method.class.is_own() && method.get().form != MemberForm::Virtual;
        if !lists.iter().any(|list| list.contains(&name)) || call.declarations.iter().any(has_own_code) {
            return None;
        }
        let made = made_by(call.model, receiver)?;
        // Where a proxy is installed, its own methods can be called too.
        let proxies = PROXIES.iter().flat_map(|proxy| call.model.classes_named(proxy, call.file));
        let proxies: Vec<_> = proxies.collect();
        let proxied = made.flat_map(|object| match object {
            Value::Object { classes, .. } if !proxies.is_empty() && gives_proxies(call) => {
                let generics = proxies.iter().map(|proxy| Generic::new(proxy.name(), [made.clone()])).collect();
                Value::Object { classes: [&classes[..], &proxies].concat(), is_this: false, generics }.into()
            }
            other => other.clone().into(),
        });
        Some(match name {
            _ if receiver.classes().is_empty() => (name == "create").then(|| Type::list(made))?,
            _ if GIVING_ONE.contains(&name) => proxied,
            _ if GIVING_MANY.contains(&name) => Type::list(proxied),
            _ if GIVING_A_COLLECTION.contains(&name) => Type::some(Generic::new(COLLECTION, [made])),
            _ => receiver.clone().into(),
        })
    }
}

fn gives_proxies(call: &Invocation<'_, '_>) -> bool {
    let bases = ["ModelFactory", "Persistence\\PersistentProxyObjectFactory"];
    bases.iter().any(|base| call.model.is_instance_of(call.receiver, &format!("{NAMESPACE}{base}")))
}

/// An instance of what a factory, or a collection of factories, makes.
pub fn made_by<'a>(php: &php::Model<'a>, factory: &Value<'a>) -> Option<Type<'a>> {
    let Some(&class) = factory.classes().first() else {
        return factory.generics().iter().find(|generic| &*generic.class == COLLECTION)?.arguments.first().cloned();
    };
    php.lineage(class).names().find(|name| name.starts_with(NAMESPACE) && name.ends_with("Factory"))?;
    let classes = if class.is_own() && !class.is_concrete() { php.with_subtypes(class) } else { vec![class] };
    let naming = classes.into_iter().filter_map(|class| {
        let lineage = php.lineage(class);
        lineage.member("class").or(lineage.member("getClass")).filter(|method| method.class.is_own())
    });
    let made = naming.flat_map(|method| method.returns().map(move |name| (method.file(), name)));
    let made: Type<'a> =
        made.map(|(file, name)| name.text().map_or_else(Type::unknown, |name| php.instance(name, file))).collect();
    made.exists().then_some(made)
}
