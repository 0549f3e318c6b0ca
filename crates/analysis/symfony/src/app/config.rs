//! The container's configuration files, with their imports and parameters.

use std::collections::HashSet;
use std::sync::Arc;

use php::CallRef;
use source::{File, FileRange};
use syntax::value::{Item, Node, Text};
use syntax::{Span, paths};

use super::configurators::configuration_in;
use super::parameters::Parameter;
use super::target::NameKind;
use super::{App, constants};

const KERNEL_METHODS: [&str; 2] = ["configureContainer", "registerContainerConfiguration"];
const CONTAINER_LOADERS: [&str; 2] = [
    "Symfony\\Component\\Config\\Loader\\LoaderInterface",
    "Symfony\\Component\\DependencyInjection\\Loader\\Configurator\\ContainerConfigurator",
];

/// A file of configuration, or its `when@` for this environment.
pub struct Section {
    pub file: String,
    pub content: Node,
}

pub struct ConfiguredText<'a> {
    pub file: &'a str,
    /// The key at the top level: a bundle's name, `services` or `parameters`.
    pub key: &'a str,
    pub node: &'a Node,
    pub text: &'a Text,
}

impl ConfiguredText<'_> {
    pub fn place(&self) -> FileRange {
        FileRange::at(self.file, self.node.span)
    }
}

impl App<'_> {
    pub(super) fn load_configuration(&mut self) {
        // What the application defines replaces what a bundle does, and so comes later.
        self.sections = self.prepended_sections();
        let mut files = self.files_of_own_bundles();
        let env = &self.env;
        for pattern in ["packages/*", &format!("packages/{env}/*"), "services", &format!("services_{env}")] {
            files.extend(self.config_files(pattern, &KERNEL_METHODS));
        }
        for imported in self.kernel_imports(&CONTAINER_LOADERS) {
            if !files.iter().any(|file| file.path == imported.path) {
                files.push(imported);
            }
        }
        // Symfony loads a file at each import, and the last time counts. Read backwards, each is needed only once.
        let mut loaded = HashSet::new();
        let first_loaded = self.sections.len();
        for file in files.iter().rev() {
            self.load_backwards(file, &mut loaded);
        }
        self.sections[first_loaded..].reverse();
        for Section { file, content } in &self.sections[first_loaded..] {
            for item in content.get("parameters").items() {
                if let Some(name) = item.name() {
                    let place = FileRange::at(file, item.span());
                    self.parameters.insert(name.to_owned(), Parameter { place, value: item.node.clone() });
                }
            }
        }
    }

    /// The settings that the repository's own bundles give to others.
    fn prepended_sections(&self) -> Vec<Section> {
        let mut sections = Vec::new();
        for file in self.bundles().iter().flat_map(|bundle| self.extension_files(bundle)) {
            for call in CallRef::methods_in(&file, &["extension", "prependExtensionConfig"]) {
                if let Some(bundle) = call.arguments().at(0).text() {
                    let settings = Item::keyed(bundle, self.evaluate(call.arguments().at(1)));
                    sections.push(Section { file: file.path.clone(), content: Node::array(call.span(), [settings]) });
                }
            }
        }
        sections
    }

    fn load_backwards(&mut self, file: &File, loaded: &mut HashSet<String>) {
        if !loaded.insert(file.path.clone()) {
            return;
        }
        for content in self.sections_of(file).into_iter().rev() {
            let imports = content.get("imports").list().into_iter();
            let imported: Vec<Arc<File>> = imports.flat_map(|import| self.imported_files(&file.path, import)).collect();
            self.sections.push(Section { file: file.path.clone(), content });
            for file in imported.iter().rev() {
                self.load_backwards(file, loaded);
            }
        }
    }

    fn imported_files(&mut self, from: &str, import: &Node) -> Vec<Arc<File>> {
        let resource = import.get("resource").or(import);
        let files = self.resource_files(from, resource);
        let is_glob = resource.text().is_some_and(|text| text.contains('*'));
        let may_be_absent = is_glob || !import.get("ignore_errors").is_null();
        if files.is_empty() && !may_be_absent {
            self.missing_imports.push(FileRange::at(from, import.span));
        }
        files
    }

    /// A file's configuration with its constants resolved, and then its part for this environment.
    pub fn sections_of(&self, file: &File) -> Vec<Node> {
        constants::link_configuration(self, file);
        let document = self.evaluate(&configuration_in(file));
        if !document.is_array() && !document.is_null() {
            // As an item with no key, it is reported as computed.
            return vec![Node::array(Span::DUMMY, [document])];
        }
        let for_env = document.get(&format!("when@{}", self.env)).clone();
        let general = document.items().iter().filter(|item| !item.name().is_some_and(|key| key.starts_with("when@")));
        vec![Node::array(Span::DUMMY, general.cloned()), for_env]
    }

    /// Notes that computed configuration may define names of this kind. A file is named after the bundle that it configures.
    pub fn note_computed_configuration(&self, kind: NameKind, is_its_bundle: impl Fn(&str) -> bool) {
        for Section { file, content } in &self.sections {
            if paths::file_name(file).split('.').next().is_some_and(&is_its_bundle) {
                for item in content.items().iter().filter(|item| item.name().is_none()) {
                    self.unresolved_definition(
                        kind,
                        FileRange::at(file, item.span()),
                        "this configuration is computed",
                    );
                }
            }
        }
    }

    /// Each text of the configuration.
    pub fn configured_texts(&self) -> impl Iterator<Item = ConfiguredText<'_>> {
        self.sections.iter().flat_map(|Section { file, content }| {
            let blocks = content.entries().filter(|(key, _)| *key != "imports");
            blocks.flat_map(move |(key, settings)| {
                let leaves = settings.leaves().into_iter();
                leaves.filter_map(move |node| Some(ConfiguredText { file, key, node, text: node.spelled()? }))
            })
        })
    }

    /// Each value that the configuration gives a bundle's setting.
    pub fn settings(&self, bundle: &str, key: &str) -> impl DoubleEndedIterator<Item = &Node> {
        let values = self.sections.iter().map(move |section| section.content.get(bundle).get(key));
        values.filter(|value| !value.is_null())
    }

    /// The value that counts for a setting that is one text.
    pub fn setting(&self, bundle: &'static str, key: &'static str) -> Option<&str> {
        self.settings(bundle, key).next_back()?.text()
    }

    /// Whether configuration in PHP has one of these calls. Most config builders are not read.
    pub fn has_builder_call(&self, calls: &[&str]) -> bool {
        let mut in_php = self.files.under(&self.path("config/")).filter(|file| file.path.ends_with(".php"));
        in_php.any(|file| calls.iter().any(|call| file.contains(call)))
    }
}
