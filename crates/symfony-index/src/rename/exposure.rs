//! The names that the world outside sees, and that follow from a member's or a class's.

use super::members::RenamedMember;
use super::{Caution, Plan};
use crate::model::types::{Access, Hierarchy};
use crate::model::{App, Place, short_name};
use crate::parse::{Attribute, Class, Member};

/// How the attributes of serializers and of API frameworks begin.
const SERIALIZERS: [&str; 3] = ["ApiPlatform\\", "JMS\\Serializer\\", "Symfony\\Component\\Serializer\\"];
const HIDING: [&str; 3] = ["Exclude", "Ignore", "SerializedName"];

fn is_serializers(attribute: &Attribute) -> bool {
    SERIALIZERS.iter().any(|start| attribute.class.starts_with(start))
}

pub fn caution(classes: &Hierarchy<'_>, members: &[RenamedMember], plan: &mut Plan) {
    for renamed in members {
        for class in renamed.declaring_classes(classes.app) {
            let Some(member) = class.member(&renamed.old) else { continue };
            let (old, new) =
                (Access::Path.spellings(&renamed.old).remove(0), Access::Path.spellings(&renamed.new).remove(0));
            if old != new && is_serialized(classes, &class, member, &old) {
                let reason =
                    format!("its serialised name changes from `{old}` to `{new}`; `SerializedName('{old}')` keeps it");
                plan.cautions.push(Caution::at(&Place::new(&class.file, member.line), &reason));
            }
        }
    }
}

/// As far as attributes say so.
fn is_serialized(classes: &Hierarchy<'_>, class: &Class, member: &Member, field: &str) -> bool {
    let property = class.member(&format!("${field}"));
    let attributes = || {
        member
            .attributes
            .iter()
            .chain(property.iter().flat_map(|property| &property.attributes))
            .filter(|attribute| is_serializers(attribute))
    };
    if attributes().any(|attribute| HIDING.contains(&short_name(&attribute.class))) {
        return false;
    }
    let mut holders = classes.descendants(&class.name);
    holders.push(&class.name);
    let exposes_all = |attribute: &Attribute| {
        let is_selective = short_name(&attribute.class) == "ExclusionPolicy"
            || !attribute.arguments.get("normalizationContext").is_null();
        attribute.class.starts_with("ApiPlatform\\") && !is_selective
    };
    let is_resource = holders
        .iter()
        .filter_map(|holder| classes.app.class(holder))
        .any(|holder| holder.attributes.iter().any(exposes_all));
    member.attributes.iter().any(is_serializers) || (is_resource && member.name.starts_with('$'))
}

/// A form is named after its type, unless that says otherwise.
pub fn of_form_type(app: &App<'_>, class: &Class, new: &str) -> Option<Caution> {
    let lineage = app.lineage(&class.name);
    let has_own_prefix =
        lineage.found.iter().any(|owner| app.files.is_listed(&owner.file) && owner.member("getBlockPrefix").is_some());
    let is_form_type = lineage.names().any(|name| name == "Symfony\\Component\\Form\\AbstractType");
    let is_renamed = short_name(&class.name) != short_name(new);
    let reason = "the form's name in requests, ids and theme blocks follows from this class; `getBlockPrefix` keeps it";
    (is_form_type && class.is_concrete && is_renamed && !has_own_prefix)
        .then(|| Caution::at(&Place::new(&class.file, class.line), reason))
}
