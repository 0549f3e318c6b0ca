//! What a query gives. Where a method has one root and selects no single fields, that is the root's entity.
//!
//! The entity travels as the type argument of the builder and of its query.

use std::sync::LazyLock;

use php::{Generic, Invocation, Type, Value};
use regex_lite::Regex;

use crate::conventions::shared::types::Resolver;

const BUILDER: &str = "Doctrine\\ORM\\QueryBuilder";
const QUERY: &str = "Doctrine\\ORM\\Query";
const SELECTS: [&str; 2] = ["addSelect", "select"];
const GIVING_A_ROOT: [&str; 3] = ["createQuery", "createQueryBuilder", "from"];
/// These give the builder or the query itself, as do those with one of the starts.
const FLUENT: [&str; 10] =
    ["distinct", "from", "groupBy", "having", "indexBy", "innerJoin", "join", "leftJoin", "select", "where"];
const FLUENT_STARTS: [&str; 8] = ["add", "and", "disable", "enable", "or", "resetDQL", "set", "use"];

/// It matches DQL that selects whole entities from one root.
static WHOLE_ENTITIES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\s*SELECT\s[\w\s,]+?\sFROM\s+([\w\\]+)\s+(?:AS\s+)?\w+\s*(?:$|\s[^,\s])")
        .expect("the pattern is valid")
});

fn with_entity<'a>(call: &Invocation<'_, 'a>, class: &str, entity: Type<'a>) -> Type<'a> {
    Resolver::of_call(call).instance(class).with_generic(&Generic::new(class, [entity]))
}

/// `entities` gives those of the receiver, if that is a repository.
pub fn begin<'a>(call: &Invocation<'_, 'a>, entities: impl FnOnce() -> Option<Type<'a>>) -> Option<Type<'a>> {
    if call.name == "createQuery" {
        let dql = call.argument(0, "dql");
        let [Value::Text(pattern)] = &dql[..] else { return None };
        let entity = Resolver::of_call(call).instance(&WHOLE_ENTITIES.captures(&pattern.prefix)?[1]);
        return Some(with_entity(call, QUERY, entity));
    }
    let mut roots = call.calls_around(&GIVING_A_ROOT);
    roots.retain(|root| !root.arguments().is_empty());
    let entity = match &roots[..] {
        _ if selects_fields(call) => return None,
        [root] if root.name == "from" => root.class_in(0, "from")?,
        [root] if root.place == call.place => entities().filter(|entities| entities.len() == 1)?,
        _ => return None,
    };
    Some(with_entity(call, BUILDER, entity))
}

/// A builder can be changed by any statement of the method that has it.
fn selects_fields(call: &Invocation<'_, '_>) -> bool {
    let is_alias = |selected: &Value<'_>| match selected {
        Value::Text(pattern) => pattern.suffix.is_none() && !pattern.prefix.contains(['.', '(']),
        _ => false,
    };
    let arguments = call.calls_around(&SELECTS).into_iter().flat_map(|select| select.arguments());
    let mut selections =
        arguments.map(|argument| argument.array().map_or_else(|| argument.clone(), php::Array::elements));
    selections.any(|selected| !selected.iter().all(is_alias))
}

pub fn result_of<'a>(call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
    let query = call.receiver.generics().iter().find(|generic| [BUILDER, QUERY].contains(&&*generic.class))?;
    let [entity] = &query.arguments[..] else { return None };
    // An argument can ask for arrays.
    let gives_objects = || call.arguments().is_empty();
    match call.name {
        "execute" | "getResult" | "toIterable" if gives_objects() => Some(Type::list(entity.clone())),
        "getOneOrNullResult" | "getSingleResult" if gives_objects() => Some(entity.clone()),
        "addSelect" | "getQuery" | "select" if selects_fields(call) => None,
        "getQuery" => Some(with_entity(call, QUERY, entity.clone())),
        "setHydrationMode" => None,
        name => {
            let is_fluent = FLUENT.contains(&name) || FLUENT_STARTS.iter().any(|start| name.starts_with(start));
            is_fluent.then(|| call.receiver.clone().into())
        }
    }
}
