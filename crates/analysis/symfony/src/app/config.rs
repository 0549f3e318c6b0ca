//! The container's configuration files, with their imports and parameters.

use source::File;
use syntax::paths;
use syntax::value::{Item, Node};

use super::link::{Area, Place};
use super::{App, constants, placeholders};

/// Parameters that name each other in a cycle end here.
const MAX_EXPANSIONS: usize = 8;
const KERNEL_METHODS: [&str; 2] = ["configureContainer", "registerContainerConfiguration"];
const PROJECT_DIR: &str = "%kernel.project_dir%";

/// A file of configuration, or its `when@` for this environment.
pub struct Section {
    pub file: String,
    pub content: Node,
}

pub struct Parameter {
    pub place: Place,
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
        for imported in self.kernel_imports(&["ContainerConfigurator", "LoaderInterface"]) {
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
            for call in &file.facts().calls {
                if matches!(call.name.as_str(), "prependExtensionConfig" | "extension")
                    && let Some(bundle) = call.arguments.at(0).text()
                {
                    let settings = Item::keyed(bundle, self.evaluate(call.arguments.at(1)));
                    sections.push(Section { file: file.path.clone(), content: Node::array(call.line, [settings]) });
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
                    let place = Place::new(&file.path, item.line());
                    self.parameters.insert(name.to_owned(), Parameter { place, value: item.node.clone() });
                }
            }
            for item in content.items().iter().filter(|item| item.name().is_none()) {
                for area in areas_configured_in(&file.path) {
                    self.unresolved_definition(
                        *area,
                        Place::new(&file.path, item.line()),
                        "this configuration is computed",
                    );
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
            self.unresolved_definition(Area::Service, Place::new(from, import.line), "this import names no file");
        }
        for file in files {
            self.load_file(&file, importers);
        }
    }

    /// A file's configuration with its constants resolved, and then its part for this environment.
    pub fn sections_of(&self, file: &File) -> Vec<Node> {
        constants::link_configuration(self, file);
        let document = self.evaluate(&file.facts().document);
        if !document.is_array() && !document.is_null() {
            // As an item with no key, it is reported as computed.
            return vec![Node::array(1, [document])];
        }
        let for_env = document.get(&format!("when@{}", self.env)).clone();
        let general = document.items().iter().filter(|item| !item.name().is_some_and(|key| key.starts_with("when@")));
        vec![Node::array(1, general.cloned()), for_env]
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
        let project_dir = format!("/{}", self.root);
        let mut text = text.replace(PROJECT_DIR, &project_dir).replace("%kernel.environment%", &self.env);
        for _ in 0..MAX_EXPANSIONS {
            let Some((name, value)) = self.first_text_parameter(&text) else { break };
            let value = value.replace(PROJECT_DIR, &project_dir);
            text = text.replace(&format!("%{name}%"), &value);
        }
        text
    }

    fn first_text_parameter<'text>(&self, text: &'text str) -> Option<(&'text str, &str)> {
        placeholders::names_in(text).into_iter().find_map(|name| {
            let value = self.parameters.get(name)?.value.text()?;
            Some((name, value))
        })
    }
}

/// A file is named after the bundle that it configures.
fn areas_configured_in(path: &str) -> &'static [Area] {
    match paths::file_name(path).split('.').next() {
        Some("twig") => &[Area::Template],
        Some("twig_component") => &[Area::Component, Area::Template],
        Some("stimulus") => &[Area::Stimulus],
        _ => &[Area::Service],
    }
}
