//! The members that belong to a field, and whether a class has others than those in sight.

use std::collections::HashSet;

use php::MemberRef;

use super::access::accessors_of;
use crate::app::App;

impl<'a> App<'a> {
    /// The nearest declaration of `method` or `$property`.
    pub fn member(&self, class: &str, spelled: &str) -> Option<MemberRef<'a>> {
        self.lineage(class).member(spelled)
    }

    /// The application's methods that belong to a field by their names: in its class, above it and below it.
    pub fn accessors(&self, class: &str, field: &str) -> Vec<MemberRef<'a>> {
        let mut holders = self.descendants(class);
        holders.insert(0, class);
        let mut seen = HashSet::new();
        let names = accessors_of(field).into_iter().flatten();
        let methods = names.flat_map(|name| holders.iter().filter_map(move |holder| self.member(holder, &name)));
        methods
            .filter(|method| {
                seen.insert(*method)
                    && method.class.is_own()
                    && is_accessor(*method)
                    && !self.serves_plural(class, field, *method)
            })
            .collect()
    }

    pub fn is_family_closed(&self, class: &str) -> bool {
        self.is_closed(class) && self.descendants(class).iter().all(|descendant| self.is_closed(descendant))
    }

    /// Whether its members are all in sight, and it makes up no others.
    pub fn is_closed(&self, class: &str) -> bool {
        let lineage = self.lineage(class);
        let makes_up_members = ["__get", "__call", "offsetGet"].iter().any(|name| lineage.member(name).is_some());
        let has_aliases = lineage.classes.iter().any(|class| !class.get().trait_rules.is_empty());
        let mut attributes = lineage.classes.iter().flat_map(|class| class.attributes());
        let is_dynamic =
            attributes.any(|attribute| attribute.class == "AllowDynamicProperties") || lineage.has("stdClass");
        lineage.has_all_code() && !makes_up_members && !has_aliases && !is_dynamic
    }
}

/// `hasOwner($user)` asks about its argument.
fn is_accessor(method: MemberRef<'_>) -> bool {
    let writes = ["set", "with", "add", "remove"].iter().any(|prefix| method.name().starts_with(prefix));
    writes || !method.needs_arguments()
}
