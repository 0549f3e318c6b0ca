//! A field as a serializer sees it: its members, what marks them, and who reads them.

use php::MemberRef;
use source::FileRange;
use syntax::php::{MemberForm, MemberKind, short_name};

use super::exposure::{Direction, Engine, Serialisation};
use super::mapping_files::Entry;
use crate::conventions::forms::snake_case;
use crate::conventions::shared::Model;
use crate::conventions::shared::types::Access;

pub const NAMESPACE: &str = "Symfony\\Component\\Serializer\\";
const API_PROPERTY: &str = "ApiPlatform\\Metadata\\ApiProperty";

pub struct Field<'m, 'f> {
    pub name: String,
    /// Its property comes first.
    pub members: Vec<MemberRef<'f>>,
    /// The serializer's attributes and annotations on them, each with the declaration that has it.
    pub marks: Vec<(&'f str, MemberRef<'f>)>,
    /// `#[Groups]` on its class gives each property those groups.
    class_groups: Option<FileRange>,
    entry: Option<&'m Entry>,
    pub exposures: &'m [Serialisation],
}

pub fn is_instance_property(member: MemberRef<'_>) -> bool {
    member.is_property() && !member.get().signature.is_static
}

pub fn is_getter(member: MemberRef<'_>) -> bool {
    is_accessor(member) && !member.needs_arguments() && name_of(member.spelled()) != member.spelled()
}

fn is_accessor(member: MemberRef<'_>) -> bool {
    member.get().kind == MemberKind::Method && member.is_public() && !member.get().signature.is_static
}

/// Gives `title` for `$title`, `getTitle` and `setTitle`, and any other method's name as it is.
pub fn name_of(member: &str) -> String {
    Access::Path.spellings(member).remove(0)
}

impl<'m, 'f> Field<'m, 'f> {
    /// The field of `class` to which one of its members belongs.
    pub fn with_member(model: &'m Model<'f>, class: &str, member: MemberRef<'_>) -> Option<Self> {
        let lineage = model.app.lineage(class);
        let (spelled, stem) = (member.spelled(), name_of(member.spelled()));
        let has_property = |name: &String| lineage.member(&format!("${name}")).is_some();
        let name = if member.is_property() {
            stem
        } else if spelled.starts_with("add") || spelled.starts_with("remove") {
            let mut properties = lineage.members().filter(|other| other.is_property());
            properties.find(|property| has_candidate(property.name(), spelled))?.name().to_owned()
        } else {
            let of_property = [spelled.to_owned(), stem.clone(), snake_case(&stem)].into_iter().find(has_property);
            of_property.or((stem != spelled).then_some(stem))?
        };
        let mut members: Vec<MemberRef<'f>> = Vec::from_iter(lineage.member(&format!("${name}")));
        members.retain(|property| is_instance_property(*property));
        for (rank, group) in Access::Path.candidates(&name).iter().enumerate() {
            let accessors = group.iter().filter_map(|candidate| lineage.member(candidate));
            let accessors = accessors.filter(|method| !model.app.serves_plural(class, &name, *method));
            members.extend(accessors.filter(|method| is_accessor(*method) && (rank > 0 || !method.needs_arguments())));
        }
        members.iter().find(|own| own.spelled() == spelled)?;

        let mut marks = Vec::new();
        for declared in members.iter().flat_map(|member| lineage.declarations(member.spelled())) {
            let all = declared.get().declaration.marks();
            let of_serializer = all.filter(|mark| mark.starts_with(NAMESPACE) || *mark == API_PROPERTY);
            marks.extend(of_serializer.map(|mark| (mark.as_str(), declared)));
        }
        let owner = members.first().filter(|member| member.is_property()).map(|property| property.class);
        let class_groups = owner.and_then(|owner| {
            let mut attributes = owner.attributes().iter().filter(|found| found.class.starts_with(NAMESPACE));
            let groups = attributes.find(|found| short_name(&found.class) == "Groups")?;
            Some(FileRange::at(owner.path(), groups.arguments.span))
        });
        let entry = lineage.names().find_map(|class| model.serializer_entry(class, &name));
        Some(Self { name, members, marks, class_groups, entry, exposures: model.exposures_of(class) })
    }

    fn has_mark(&self, names: &[&str]) -> bool {
        self.marks.iter().any(|(mark, _)| names.contains(&short_name(mark)))
    }

    pub fn is_ignored(&self) -> bool {
        self.has_mark(&["Ignore"]) || self.entry.is_some_and(|entry| entry.is_ignored)
    }

    pub fn has_given_key(&self) -> bool {
        self.has_mark(&["SerializedName", "SerializedPath"]) || self.entry.is_some_and(|entry| entry.has_given_key)
    }

    pub fn has_groups(&self) -> bool {
        self.has_mark(&["Groups"]) || self.class_groups.is_some() || self.entry.is_some_and(|entry| entry.has_groups)
    }

    /// Where the field itself is configured for a serializer.
    fn marked_at(&self) -> Option<FileRange> {
        let in_file = self.entry.map(|entry| entry.place.clone());
        self.marks.first().map(|(_, member)| member.place()).or(self.class_groups.clone()).or(in_file)
    }

    /// Whether a setting of the field would go with this member to a new name.
    pub fn is_configured_on(&self, member: MemberRef<'_>) -> bool {
        let is_marked = self.marks.iter().any(|(_, marked)| marked.spelled() == member.spelled());
        is_marked || (member.is_property() && self.class_groups.is_some())
    }

    /// Where it is said that a serializer reads or writes this one of its members.
    pub fn serialised_at(&self, member: MemberRef<'_>) -> Option<FileRange> {
        let is_promoted = member.get().form == MemberForm::Promoted;
        let uses_it = |exposure: &&Serialisation| match exposure.direction {
            _ if exposure.engine == Engine::Jms => member.is_property(),
            Direction::Output => member.is_public() && !member.needs_arguments(),
            Direction::Input => {
                is_promoted || (member.is_public() && (member.is_property() || member.needs_arguments()))
            }
        };
        let exposed = self.exposures.iter().find(uses_it).map(|exposure| exposure.place.clone());
        exposed.or(self.marked_at().filter(|_| member.is_public()))
    }
}

/// Whether a member of this name belongs to the field.
pub fn has_candidate(field: &str, member: &str) -> bool {
    Access::Path.candidates(field).concat().iter().any(|candidate| candidate == member)
}
