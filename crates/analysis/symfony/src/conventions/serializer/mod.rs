//! The keys that a serializer makes of a class's members. A rename keeps them, and a deletion counts them as uses.

mod exposure;
mod field;
mod mapping_files;
mod rename;

pub use exposure::{Direction, Engine, Serialisation, has_groups};
use field::Field;
use php::Type;
use source::{Change, Refusable};

use crate::app::LinkKind;
use crate::conventions::fields::{Reader, Role};
use crate::conventions::shared::rename::{RenamedMember, Signatures};
use crate::conventions::shared::types::Access;
use crate::conventions::shared::{Convention, DEFAULT_ENV, LinkRow, Model, Symbol};

const SERIALISED: LinkKind = LinkKind::new("serialised").surviving_rename().passing_arguments();
const IN_CONTEXT: Role = Role { label: LinkKind::new("serializer context"), access: Access::Path, mistake: None };

pub struct Serializer;

impl Convention for Serializer {
    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        mapping_files::read_fields(reader);
        // A context's names apply at any depth, so their class is not known.
        for (file, name) in exposure::named_in_contexts(reader.app) {
            reader.add(file, &name, &Type::unknown(), IN_CONTEXT);
        }
    }

    fn serialisations(&self, model: &Model<'_>) -> Vec<Serialisation> {
        exposure::in_code(&model.app)
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        let Some(name) = symbol.member.filter(|_| model.app.env == DEFAULT_ENV) else { return Vec::new() };
        let mut rows = Vec::new();
        for class in symbol.php_classes() {
            let Some(member) = class.member(name) else { continue };
            // An override has its own turn.
            let heirs = model.app.descendants_until(class.name(), |heir| symbol.has_class(heir));
            for holder in heirs.into_iter().chain([class.name()]) {
                let Some(field) = Field::with_member(model, holder, member) else { continue };
                let place = field.serialised_at(member).filter(|place| !field.is_ignored() && *place != member.place());
                rows.extend(place.map(|place| LinkRow::certain(SERIALISED, &field.name, &place)));
            }
        }
        rows
    }

    fn follow_signatures(&self, models: &[&Model<'_>], signatures: &Signatures<'_>) -> Change {
        let mut change = Change::default();
        for model in models.iter().filter(|model| model.app.env == DEFAULT_ENV) {
            signatures.constructors().for_each(|changed| rename::doubt_constructor(model, changed, &mut change));
        }
        change
    }

    fn follow_members(&self, models: &[&Model<'_>], members: &[RenamedMember]) -> Refusable<Change> {
        let mut change = Change::default();
        for model in models.iter().filter(|model| model.app.env == DEFAULT_ENV) {
            rename::keep_keys(model, members, &mut change);
        }
        Ok(change)
    }
}
