//! The fields that Doctrine's queries and mappings name, and the names in the database that follow from them.

mod dql;
mod finders;
mod map_entity;
mod mappings;
pub mod schema;
mod types;

pub use finders::ROUTE_VARIABLE;
use map_entity::link_map_entity;
use schema::tables::keep_tables;
use source::{Change, Refusable};

use crate::conventions::fields::Reader;
use crate::conventions::shared::rename::RenamedClass;
use crate::conventions::shared::{Convention, DEFAULT_ENV, Model};

pub struct Doctrine;

impl Convention for Doctrine {
    fn link_code(&self, model: &Model<'_>) {
        for class in model.app.own_classes() {
            for parameter in class.methods_and_properties().flat_map(|member| member.parameters()) {
                link_map_entity(&model.app, class.path(), parameter);
            }
        }
    }

    fn type_provider(&self) -> Option<Box<dyn php::TypeProvider>> {
        Some(Box::new(types::DoctrineTypes::new()))
    }

    fn read_fields(&self, reader: &mut Reader<'_, '_>) {
        reader.read_queries();
        reader.read_finders();
        reader.read_mappings();
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        let mut change = Change::default();
        for app in models.iter().map(|model| &model.app).filter(|app| app.env == DEFAULT_ENV) {
            if let Some(found) = class.in_application(app) {
                keep_tables(app, found, &class.new, &mut change)?;
            }
        }
        Ok(change)
    }
}
