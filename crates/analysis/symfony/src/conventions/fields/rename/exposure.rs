//! The names that the world outside sees, and that follow from a member's or a class's.

use php::{ClassRef, MemberRef};
use source::{Change, Uncertain};
use syntax::php::{Attribute, short_name};

use crate::app::App;
use crate::conventions::forms::default_block_prefix;
use crate::conventions::shared::rename::{RenamedMember, Texts, caution, offered};
use crate::conventions::shared::types::Access;

const API_PLATFORM: &str = "ApiPlatform\\";
/// How the attributes of serializers and of API frameworks begin.
const SERIALIZERS: [&str; 3] = [API_PLATFORM, "JMS\\Serializer\\", "Symfony\\Component\\Serializer\\"];
const HIDING: [&str; 3] = ["Exclude", "Ignore", "SerializedName"];

fn is_serializers(attribute: &Attribute) -> bool {
    SERIALIZERS.iter().any(|start| attribute.class.starts_with(start))
}

pub fn of_serialised_names(app: &App<'_>, members: &[RenamedMember], change: &mut Change) {
    for renamed in members {
        for class in renamed.declaring_classes(app) {
            let Some(member) = class.member(&renamed.old) else { continue };
            let (old, new) =
                (Access::Path.spellings(&renamed.old).remove(0), Access::Path.spellings(&renamed.new).remove(0));
            if old != new && is_serialized(app, class, member, &old) {
                let reason =
                    format!("its serialised name changes from `{old}` to `{new}`; `SerializedName('{old}')` keeps it");
                change.uncertain.push(caution(&member.place(), &reason));
            } else if old != new && is_way_to_serialised_property(class, member, &old, members) {
                let reason = format!("the serializer reaches `${old}` through it; rename the whole field instead");
                change.uncertain.push(caution(&member.place(), &reason));
            }
        }
    }
}

/// A property that is not public keeps its groups, and drops out of the output once it has no accessor.
fn is_way_to_serialised_property(
    class: ClassRef<'_>,
    member: MemberRef<'_>,
    field: &str,
    members: &[RenamedMember],
) -> bool {
    let name = format!("${field}");
    let stays = !members.iter().any(|renamed| renamed.old == name && renamed.is_declared_by(class));
    let is_grouped = |attribute: &Attribute| is_serializers(attribute) && short_name(&attribute.class) == "Groups";
    let needs_accessor =
        |property: MemberRef<'_>| !property.is_public() && property.attributes().iter().any(is_grouped);
    stays && member.is_public() && class.member(&name).is_some_and(needs_accessor)
}

/// As far as attributes say so.
fn is_serialized(app: &App<'_>, class: ClassRef<'_>, member: MemberRef<'_>, field: &str) -> bool {
    let property = class.member(&format!("${field}"));
    let attributes = || {
        member
            .attributes()
            .iter()
            .chain(property.iter().flat_map(|property| property.attributes()))
            .filter(|attribute| is_serializers(attribute))
    };
    if attributes().any(|attribute| HIDING.contains(&short_name(&attribute.class))) {
        return false;
    }
    let mut holders = app.descendants(class.name());
    holders.push(class.name());
    let exposes_all = |attribute: &Attribute| {
        let is_selective = short_name(&attribute.class) == "ExclusionPolicy"
            || !attribute.arguments.get("normalizationContext").is_null();
        attribute.class.starts_with(API_PLATFORM) && !is_selective
    };
    let is_resource =
        holders.iter().filter_map(|holder| app.class(holder)).any(|holder| holder.attributes().iter().any(exposes_all));
    member.attributes().iter().any(is_serializers) || (is_resource && member.spelled().starts_with('$'))
}

/// API Platform makes a resource's URLs and its type of the class's short name, unless it is given another.
pub fn of_api_resource(class: ClassRef<'_>, new: &str) -> Option<Uncertain> {
    let old = short_name(class.name());
    let describes_resource = |attribute: &&Attribute| {
        attribute.class.starts_with(API_PLATFORM) && short_name(&attribute.class) != "ApiFilter"
    };
    let resources: Vec<&Attribute> = class.attributes().iter().filter(describes_resource).collect();
    let is_named = resources.iter().any(|resource| !resource.arguments.get("shortName").is_null());
    if resources.is_empty() || is_named || old == short_name(new) {
        return None;
    }
    let reason = format!("the resource's URLs and type follow from this class; `shortName: '{old}'` keeps them");
    Some(caution(&class.place(), &reason))
}

/// A form is named after its type, unless that says otherwise. Only the places that spell its name need a decision.
pub fn follow_form_name(app: &App<'_>, class: ClassRef<'_>, new_class: &str, change: &mut Change) {
    let lineage = app.lineage(class.name());
    let has_own_prefix = lineage.classes.iter().any(|owner| owner.is_own() && owner.member("getBlockPrefix").is_some());
    let is_form_type = lineage.names().any(|name| name == "Symfony\\Component\\Form\\AbstractType");
    let (old, new) = (default_block_prefix(class.name()), default_block_prefix(new_class));
    if !is_form_type || !class.is_concrete() || has_own_prefix || old == new || old.is_empty() {
        return;
    }
    change
        .notes
        .push(format!("The form `{old}` is now `{new}`, also in requests. `getBlockPrefix` would keep its name."));
    let sources = lineage.classes.iter().filter_map(|owner| owner.file().exact_text());
    let type_source: String = sources.collect();
    let texts = Texts::holding(app.files, &old);
    let spellings = texts.parts(&old).into_iter().filter(|found| found.may_name_form(&type_source));
    change.uncertain.extend(spellings.map(|found| offered(app.files, found.replaced_by(&new))));
}
