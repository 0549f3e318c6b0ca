//! The container's configuration files, with their imports and parameters.

use php::CallRef;
use source::{File, FileRange};
use syntax::value::{Item, Node, Text};
use syntax::{Span, paths};

use super::configurators::configuration_in;
use super::target::NameKind;
use super::{App, constants, placeholders};

/// Parameters that name each other in a cycle end here.
const MAX_EXPANSIONS: usize = 8;
const KERNEL_METHODS: [&str; 2] = ["configureContainer", "registerContainerConfiguration"];
const CONTAINER_LOADERS: [&str; 2] = [
    "Symfony\\Component\\Config\\Loader\\LoaderInterface",
    "Symfony\\Component\\DependencyInjection\\Loader\\Configurator\\ContainerConfigurator",
];
const PROJECT_DIR: &str = "%kernel.project_dir%";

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

pub struct Parameter {
    pub place: FileRange,
    pub value: Node,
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
        for file in files {
            self.load_file(&file, &mut Vec::new());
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

    fn load_file(&mut self, file: &File, importers: &mut Vec<String>) {
        if importers.contains(&file.path) {
            return;
        }
        importers.push(file.path.clone());
        for content in self.sections_of(file) {
            for import in content.get("imports").list() {
                self.load_import(&file.path, import, importers);
            }
            for item in content.get("parameters").items() {
                if let Some(name) = item.name() {
                    let place = FileRange::at(&file.path, item.span());
                    self.parameters.insert(name.to_owned(), Parameter { place, value: item.node.clone() });
                }
            }
            self.sections.push(Section { file: file.path.clone(), content });
        }
        importers.pop();
    }

    fn load_import(&mut self, from: &str, import: &Node, importers: &mut Vec<String>) {
        let resource = import.get("resource").or(import);
        let files = self.resource_files(from, resource);
        let is_glob = resource.text().is_some_and(|text| text.contains('*'));
        let may_be_absent = is_glob || !import.get("ignore_errors").is_null();
        if files.is_empty() && !may_be_absent {
            self.missing_imports.push(FileRange::at(from, import.span));
        }
        for file in files {
            self.load_file(&file, importers);
        }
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

    /// With the parameters put in that are texts. Any other stays as it is written.
    pub fn expand(&self, text: &str) -> String {
        self.expand_spelled(&text.into()).to_string()
    }

    /// Is like [`Self::expand`], and keeps where each part is written.
    pub fn expand_spelled(&self, text: &Text) -> Text {
        let project_dir = format!("/{}", self.root).into();
        let mut text = text.replaced(PROJECT_DIR, &project_dir).replaced("%kernel.environment%", &(&self.env).into());
        for _ in 0..MAX_EXPANSIONS {
            let Some((name, value)) = self.first_text_parameter(&text) else { break };
            text = text
                .replaced(&format!("%{name}%"), &value.replaced(PROJECT_DIR, &project_dir).through(&text.part(name)));
        }
        text
    }

    fn first_text_parameter<'text>(&self, text: &'text str) -> Option<(&'text str, &Text)> {
        placeholders::names_in(text).into_iter().find_map(|name| {
            let value = self.parameters.get(name)?.value.spelled()?;
            Some((name, value))
        })
    }
}
