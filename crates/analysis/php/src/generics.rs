//! Which unknown types a language server may be asked about.
//!
//! It follows docblock generics, which the index does not. But it also guesses: it takes one assignment for all, and
//! drops the unknown half of a union. So it is asked only where generics alone stand between the index and the answer.

use source::File;
use syntax::php::{Access, Type, TypeId};

use crate::{MemberRef, Model, Value};

/// A loop's type leads back to itself.
const MOST_STEPS: usize = 32;

impl<'a> Model<'a> {
    pub fn rests_on_generics(&self, file: &'a File, mut type_id: TypeId) -> bool {
        for _ in 0..MOST_STEPS {
            let source = match &file.php().types[type_id.0] {
                Type::CallbackParameter | Type::Documented { .. } => return true,
                Type::Both(first, _) | Type::Except(first, _) | Type::Array(first) | Type::New(first) => *first,
                Type::Passed { before, .. } if self.values(file, *before) == self.values(file, type_id) => *before,
                Type::Element(container) | Type::Subscript(container) if self.is_object(file, *container) => {
                    return true;
                }
                Type::Element(container) | Type::Subscript(container) => *container,
                Type::Union(types) => {
                    let mut with_members = types.iter().filter(|branch| !self.values(file, **branch).is_empty());
                    let (Some(only), None) = (with_members.next(), with_members.next()) else { return false };
                    *only
                }
                Type::Member(access) => {
                    let access = &file.php().accesses[*access];
                    if self.is_object(file, access.receiver) {
                        return self.has_generic_result(file, access);
                    }
                    access.receiver
                }
                Type::Global(name) => {
                    let is_generic = |global: &crate::GlobalRef<'a>| {
                        let signature = &global.get().signature;
                        let declared = &global.file().php().types[signature.declared.0];
                        matches!(declared, Type::Documented { .. }) && !signature.merges_arguments
                    };
                    return self.meant_by(file, *name).iter().any(is_generic);
                }
                _ => return false,
            };
            type_id = source;
        }
        false
    }

    fn is_object(&self, file: &'a File, type_id: TypeId) -> bool {
        matches!(self.receivers(file, type_id)[..], [Value::Object { .. }])
    }

    fn has_generic_result(&self, file: &'a File, access: &Access) -> bool {
        let receivers = self.receivers(file, access.receiver);
        let [Value::Object { classes, .. }] = &receivers[..] else { return false };
        let declarations = self.reached(file, access, file.slice(access.name), classes).concat();
        // PHP's own classes have their generics in the server's stubs.
        let says_something =
            |member: &MemberRef<'a>| !member.class.is_own() || member.get().signature.declared != TypeId::UNKNOWN;
        declarations.iter().any(says_something)
            && !declarations.iter().any(|member| member.get().signature.merges_arguments)
    }
}
