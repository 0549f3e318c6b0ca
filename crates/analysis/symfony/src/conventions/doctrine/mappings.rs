//! The fields that Doctrine's mappings name.

use php::Type;
use syntax::Language;

use crate::app::{LinkKind, ORM_NAMESPACE};
use crate::conventions::fields::{Reader, Role};
use crate::conventions::shared::types::{Access, children};

const MAPPING: Role =
    Role { label: LinkKind::new("doctrine mapping"), access: Access::Property, mistake: Some("unknown mapped field") };

impl<'f> Reader<'_, 'f> {
    pub fn read_mappings(&mut self) {
        let mappings = &self.types.mappings;
        for ((class, _), mapping) in &mappings.fields {
            let target = mapping.target.as_deref().map_or_else(Type::unknown, |class| self.types.object(class));
            for field in &mapping.named_fields {
                // `indexBy` can also be a column.
                let is_index = [mapping.settings.get("indexBy"), mapping.settings.get("index-by")].contains(&field);
                self.add_path(&mapping.file, field, &target, MAPPING.required_if(!is_index));
            }
            if Language::of(&mapping.file) == Some(Language::Xml) {
                self.check_class(
                    &mapping.file,
                    mapping.settings.get("target-entity").or(mapping.settings.get("class")),
                );
                let name = mapping.settings.get("name").or(mapping.settings.get("field"));
                self.add(&mapping.file, name, &self.types.object(class), MAPPING);
            }
        }
        for (class, (file, element)) in &mappings.in_xml {
            self.check_class(file, element.get("name"));
            self.check_class(file, element.get("repository-class"));
            let indexes = children(element.get("indexes"), "index");
            for index in indexes.chain(children(element.get("unique-constraints"), "unique-constraint")) {
                let fields = index.get("fields");
                for field in fields.text().into_iter().flat_map(|list| list.split(',')) {
                    self.add(file, &fields.part(field.trim()), &self.types.object(class), MAPPING);
                }
            }
        }
        for class in self.app.own_classes() {
            for attribute in class.attributes().iter().filter(|attribute| attribute.class.starts_with(ORM_NAMESPACE)) {
                for field in attribute.arguments.get("fields").list() {
                    self.add_path(class.path(), field, &self.types.object(class.name()), MAPPING);
                }
            }
        }
    }
}
