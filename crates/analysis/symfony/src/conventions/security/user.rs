//! The user who is logged in is of one of the application's classes.

use php::{ClassRef, Generic, Invocation, Model, Type, TypeProvider, Value};
use source::words::{Word, sorted};
use syntax::php::short_name;

const USER_INTERFACE: &str = "Symfony\\Component\\Security\\Core\\User\\UserInterface";
const GIVING_THE_USER: [&str; 4] = [
    "Symfony\\Bundle\\FrameworkBundle\\Controller\\AbstractController",
    "Symfony\\Bundle\\SecurityBundle\\Security",
    "Symfony\\Component\\Security\\Core\\Authentication\\Token\\TokenInterface",
    "Symfony\\Component\\Security\\Core\\Security",
];

/// A user class names one of these as its supertype: Symfony's interface, or a bundle's base class.
const SUPERTYPES: [&str; 4] = ["AdvancedUserInterface", "BaseUser", "User", "UserInterface"];

pub struct UserProvider;

impl TypeProvider for UserProvider {
    fn result_of<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        let gives_user = call.name == "getUser"
            && !call.is_declared_by_project()
            && GIVING_THE_USER.iter().any(|class| call.model.is_instance_of(call.receiver, class));
        if !gives_user {
            return None;
        }
        let users: Type<'a> = user_classes(call.model).into_iter().map(Value::of).collect();
        Some(if users.exists() { users } else { Type::some(Generic::new(USER_INTERFACE, [])) })
    }
}

/// The project's user classes and interfaces, without those that are below another.
fn user_classes<'a>(model: &Model<'a>) -> Vec<ClassRef<'a>> {
    let words = sorted(SUPERTYPES.map(Word::of));
    let files = model.files.with_any_where(words.iter().copied(), |file| file.could_name_supertype(&words));
    let is_user = |class: &ClassRef<'a>| {
        let lineage = model.lineage(*class);
        lineage.has(USER_INTERFACE) || lineage.missing.iter().any(|name| SUPERTYPES.contains(&short_name(name)))
    };
    let users: Vec<_> = files.into_iter().flat_map(ClassRef::named_in).filter(is_user).collect();
    let is_topmost =
        |class: &ClassRef<'a>| !users.iter().any(|other| other != class && model.is_subtype(*class, *other));
    users.iter().copied().filter(is_topmost).collect()
}
