//! Whether a parameter's type hint refuses an argument in every run, even without strict types.

use php::{ClassRef, GlobalRef, Model, Value};
use source::{File, Origin};
use syntax::php::{ClassKind, MemberKind, Parameter, Recipe, TypeId};

/// Says what the argument is, if it is refused.
pub fn refused_argument<'a>(
    model: &Model<'a>,
    (caller, argument): (&'a File, TypeId),
    (callee, parameter): (&'a File, &Parameter),
) -> Option<String> {
    let given = model.type_of(caller, plain_source(caller, argument)?);
    let wanted = model.type_of(callee, hint_of(callee, parameter.declared));
    let may_take_string = parameter.is_union || wanted.iter().any(|value| matches!(value, Value::Text(_)));
    let is_refused = |given: &Value<'a>| match given {
        Value::Object { classes, .. } if !classes.is_empty() => {
            let is_stringable = |class| !model.lookup(class, MemberKind::Method, "__toString").is_empty();
            let is_wanted = |wanted: &Value<'a>| match wanted {
                Value::Scalar | Value::Array(_) | Value::Text(_) => false,
                // PHP gives a class some of its own interfaces without a word.
                Value::Object { classes: wanted, .. } => wanted.iter().any(|of| {
                    of.file().origin == Origin::Php || may_be(model, classes, |class| model.is_subtype(class, *of))
                }),
                _ => true,
            };
            !(wanted.iter().any(is_wanted) || (may_take_string && may_be(model, classes, is_stringable)))
        }
        Value::Array(_) => {
            wanted.iter().all(|value| matches!(value, Value::Scalar | Value::Text(_) | Value::Object { .. }))
        }
        Value::Text(_) | Value::ClassName(_) => {
            !may_take_string && wanted.iter().all(|value| matches!(value, Value::Array(_) | Value::Object { .. }))
        }
        _ => false,
    };
    if !wanted.exists() || !given.iter().all(is_refused) {
        return None;
    }
    Some(match given.first()? {
        Value::Array(_) => "an array".to_owned(),
        Value::Object { classes, .. } => format!("a `{}`", classes.first()?.name()),
        _ => "a string".to_owned(),
    })
}

/// The literal, the `new` or the single type hint that an argument's value comes from.
///
/// Any other type may rest on a stale docblock, or lack the `string` of a union.
fn plain_source(file: &File, value: TypeId) -> Option<TypeId> {
    match file.php().types[value.0] {
        Recipe::Passed { before, .. } => plain_source(file, before),
        Recipe::Text(_) | Recipe::Shape(_) | Recipe::ClassName(_) | Recipe::New { .. } => Some(value),
        Recipe::Parameter { declared, .. } => {
            let of_methods = ClassRef::all_in(file).flat_map(ClassRef::members).flat_map(|method| method.parameters());
            let of_functions = GlobalRef::all_in(file).flat_map(|function| &function.get().signature.parameters);
            let parameter = of_methods.chain(of_functions).find(|parameter| parameter.value == value)?;
            (!parameter.is_union).then(|| hint_of(file, declared))
        }
        _ => None,
    }
}

fn hint_of(file: &File, declared: TypeId) -> TypeId {
    match file.php().types[declared.0] {
        Recipe::Documented { hint, .. } => hint,
        _ => declared,
    }
}

/// Whether an instance of the classes can be of one that passes the test. Only the project's have known subtypes.
fn may_be<'a>(model: &Model<'a>, classes: &[ClassRef<'a>], passes: impl Fn(ClassRef<'a>) -> bool) -> bool {
    let is_open = |class: &ClassRef<'a>| !class.is_own() || class.get().kind == ClassKind::Trait;
    let mut subtypes = classes.iter().flat_map(|class| model.with_subtypes(*class));
    classes.iter().any(is_open) || subtypes.any(|subtype| !model.lineage(subtype).is_complete() || passes(subtype))
}
