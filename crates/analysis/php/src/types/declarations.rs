//! What a declaration says of its type, and what the code adds to that or holds against it.
//!
//! PHP enforces a type hint. A docblock is believed unless the code that is in sight contradicts it.

use source::{File, Origin};
use syntax::php::{MemberKind, Recipe, Signature, TypeId, first_part};

use super::{Generic, Subject, Type, Value, doubles, reflection};
use crate::{ClassRef, MemberRef, Model};

pub(super) struct Declared<'a> {
    pub found: Type<'a>,
    /// An override can then give something else.
    pub rests_on_body: bool,
}

pub(super) fn has_docblock(file: &File, declared: TypeId) -> bool {
    match file.php().types[declared.0] {
        Recipe::Documented { .. } => true,
        Recipe::Parameter { declared, .. } => has_docblock(file, declared),
        _ => false,
    }
}

/// Where a hint holds a docblock to some of its word, other files are not read for the docblock's sake.
pub(super) fn has_docblock_alone(file: &File, declared: TypeId) -> bool {
    matches!(file.php().types[declared.0], Recipe::Documented { hint: TypeId::UNKNOWN, .. })
}

impl<'a> Model<'a> {
    pub(super) fn documented(&self, file: &'a File, hint: &Type<'a>, docblock: &Type<'a>) -> Type<'a> {
        // A class of the file's own vendor that is declared nowhere was more likely deleted than not installed.
        let is_gone = |name: &str| {
            let is_own =
                |namespace: &str| first_part(namespace) == if name.contains('\\') { first_part(name) } else { "" };
            file.php().scopes.last().is_some_and(|scope| is_own(&scope.namespace))
        };
        let docblock = docblock.replace(&|value| match value {
            Value::Missing { name, generics } if *hint != Type::unknown() && generics.is_empty() && is_gone(name) => {
                Some(Type::unknown())
            }
            _ => None,
        });
        let found = self.intersect(hint, &docblock).unwrap_or_else(|| hint.clone());
        // `Collection|Post[]` is a collection of posts.
        let Some(array) = docblock.array().filter(|array| array.rest.known().exists()) else { return found };
        let elements = [Generic::traversable(array.rest.clone())];
        let is_plain = |value: &Value<'a>| value.generics().is_empty() && !array.rest.contains(value);
        found
            .iter()
            .map(|value| if is_plain(value) { value.clone().with_generics(&elements) } else { value.clone() })
            .collect()
    }

    /// Where a docblock and the code disagree, either can be right.
    pub(super) fn checked(&self, documented: Type<'a>, actual: impl FnOnce() -> Type<'a>) -> Type<'a> {
        if !documented.holds(&Value::is_object) || documented.holds(&Value::is_template) {
            return documented;
        }
        let actual = actual().without_templates();
        if self.contradicts(&documented, &actual) { documented.or(&actual).open_if(true) } else { documented }
    }

    /// The declarations are one member's on an instance of all of `classes`, the nearest first.
    pub(super) fn type_of_member(&self, classes: &[ClassRef<'a>], declarations: &[MemberRef<'a>]) -> Declared<'a> {
        let signatures: Vec<_> = declarations.iter().map(|member| (member.file(), &member.get().signature)).collect();
        let declared = self.result(&signatures);
        let Some(&property) = declarations.first().filter(|member| member.get().kind == MemberKind::Property) else {
            return declared;
        };
        let provided = || self.providers.iter().find_map(|provider| provider.type_of_property(self, property));
        let mut found = declared.found;
        if self.is_vague(&found) {
            found = provided().and_then(|provided| self.intersect(&found, &provided)).unwrap_or(found);
        }
        if property.class.is_own() && signatures.iter().any(|(file, signature)| has_docblock(file, signature.declared))
        {
            found = self.checked(found, || self.solve(Subject::Stored(property)).or(&provided().unwrap_or_default()));
        }
        let is_stand_in = |value: &Value<'a>| {
            value.generics().is_empty() && (doubles::has_class_of_double(value) || reflection::is_reflection(value))
        };
        if property.class.is_own() && (found.names_no_class() || found.iter().any(is_stand_in)) {
            let has_it = |class: &&ClassRef<'a>| self.is_subtype(**class, property.class);
            let is_shared = property.get().signature.is_static || property.is_private();
            let class = classes.iter().find(has_it).filter(|_| !is_shared).unwrap_or(&property.class);
            // While the assignments depend on this very type, they have no value yet.
            found = self.intersect(&found, &self.solve(Subject::Held(*class, property))).unwrap_or(found);
        }
        Declared { found, rests_on_body: false }
    }

    /// The best that a declaration, those that it overrides and its body say of its result.
    pub(super) fn result(&self, signatures: &[(&'a File, &Signature)]) -> Declared<'a> {
        let mut found = Type::unknown();
        let mut is_documented = false;
        for (file, signature) in signatures {
            if self.is_vague(&found) {
                found = self.intersect(&found, &self.infer(file, signature.declared)).unwrap_or(found);
                is_documented |= has_docblock(file, signature.declared);
            }
        }
        // A dependency's body is too far from what the project may rely on, but the value of its constant is not.
        let is_trusted = |(file, signature): &&(&'a File, &Signature)| {
            file.origin == Origin::Project || (file.origin != Origin::Php && signature.value.is_some())
        };
        let Some((file, signature)) = signatures.first().filter(is_trusted) else {
            return Declared { found, rests_on_body: false };
        };
        let body = || self.infer(file, signature.inferred);
        if is_documented {
            let checked = self.checked(found.clone(), body);
            if checked != found {
                return Declared { found: checked, rests_on_body: false };
            }
        }
        let refined = self.refined(&found, body);
        Declared { rests_on_body: refined != found, found: refined }
    }

    /// A variable's `@var` is checked and refined as a result is.
    pub(super) fn annotated(&self, documented: Type<'a>, value: impl Fn() -> Type<'a>) -> Type<'a> {
        let checked = self.checked(documented.clone(), &value);
        if checked == documented { self.refined(&documented, value) } else { checked }
    }

    /// The code can say what a declared container holds, or what a provider knows of a dependency's object.
    fn refined(&self, declared: &Type<'a>, actual: impl FnOnce() -> Type<'a>) -> Type<'a> {
        let is_foreign =
            |value: &Value<'a>| !value.generics().is_empty() && !value.classes().iter().any(|class| class.is_own());
        let refined = match declared {
            _ if self.is_vague(declared) => self.intersect(declared, &actual()),
            _ if declared.iter().any(is_foreign) => self.intersect(&actual(), declared),
            _ => None,
        };
        refined.unwrap_or_else(|| declared.clone())
    }
}
