//! The fields that the serializer's YAML and XML files configure.

use std::collections::BTreeMap;

use source::FileRange;
use syntax::Language;
use syntax::value::Node;

use crate::app::{App, LinkKind};
use crate::conventions::fields::{Reader, Role};
use crate::conventions::shared::Model;
use crate::conventions::shared::types::{Access, children};

const MAPPED: Role = Role { label: LinkKind::new("serializer mapping"), access: Access::Path, mistake: None };

pub struct Entry {
    class: String,
    name: Node,
    pub place: FileRange,
    pub has_given_key: bool,
    pub has_groups: bool,
    pub is_ignored: bool,
}

/// By class and field.
struct Entries(BTreeMap<(String, String), Entry>);

impl Model<'_> {
    pub(super) fn serializer_entry(&self, class: &str, field: &str) -> Option<&Entry> {
        let keyed = |entry: Entry| Some(((entry.class.clone(), entry.name.text()?.to_owned()), entry));
        let Entries(all) = self.part(|| Entries(load(&self.app).into_iter().filter_map(keyed).collect()));
        all.get(&(class.to_owned(), field.to_owned()))
    }
}

pub fn read_fields(reader: &mut Reader<'_, '_>) {
    for entry in load(reader.app) {
        reader.add(&entry.place.file, &entry.name, &reader.types.object(&entry.class), MAPPED);
    }
}

fn load(app: &App<'_>) -> Vec<Entry> {
    let mut entries = Vec::new();
    let files = app.files_in(Language::Yaml).chain(app.files_in(Language::Xml));
    for file in files.filter(|file| file.path.contains("serializ") && !file.path.contains("translations/")) {
        let document = &file.facts().document;
        for (class, settings) in document.entries().filter(|(class, _)| class.contains('\\')) {
            let fields = settings.get("attributes").items().iter();
            entries.extend(fields.filter_map(|item| Some(entry(&file.path, class, item.key.as_ref()?, &item.node))));
        }
        for element in children(document, "class") {
            let Some(class) = element.get("name").text() else { continue };
            let fields = children(element, "attribute");
            entries.extend(fields.map(|field| entry(&file.path, class, field.get("name"), field)));
        }
    }
    entries
}

fn entry(file: &str, class: &str, name: &Node, settings: &Node) -> Entry {
    let has = |keys: &[&str]| keys.iter().any(|key| !settings.get(key).is_null());
    Entry {
        class: class.to_owned(),
        name: name.clone(),
        place: FileRange::at(file, name.span),
        has_given_key: has(&["serialized_name", "serialized-name", "serialized_path", "serialized-path"]),
        has_groups: has(&["groups", "group"]),
        is_ignored: settings.get("ignore").is_true() || settings.get("ignore").text() == Some("true"),
    }
}
