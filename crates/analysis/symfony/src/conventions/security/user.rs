//! The user who is logged in is of one of the application's classes.

use php::{Generic, Invocation, Type, TypeProvider};

const USER_INTERFACE: &str = "Symfony\\Component\\Security\\Core\\User\\UserInterface";
const GIVING_THE_USER: [&str; 4] = [
    "Symfony\\Bundle\\FrameworkBundle\\Controller\\AbstractController",
    "Symfony\\Bundle\\SecurityBundle\\Security",
    "Symfony\\Component\\Security\\Core\\Authentication\\Token\\TokenInterface",
    "Symfony\\Component\\Security\\Core\\Security",
];

/// An installed Symfony declares this itself.
pub struct UserProvider;

impl TypeProvider for UserProvider {
    fn result_of<'a>(&self, call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
        let gives_user = call.name == "getUser"
            && call.declarations.is_empty()
            && GIVING_THE_USER.iter().any(|class| call.model.is_instance_of(call.receiver, class));
        gives_user.then(|| Type::some(Generic::new(USER_INTERFACE, [])))
    }
}
