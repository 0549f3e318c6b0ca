//! The container's configuration files, with their imports and parameters.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use php::CallRef;
use source::{File, FileRange};
use syntax::value::{Item, Node, Text, Value};
use syntax::{Span, paths};

use super::configurators::configuration_in;
use super::once::Input;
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
    /// No other section of the application has the same.
    pub id: String,
    /// It is `None` for one that counts in every environment.
    env: Option<String>,
}

impl Section {
    /// `part` tells it from the file's other sections.
    fn new(file: &File, part: impl Display, env: Option<&str>, content: Node) -> Rc<Self> {
        let id = format!("{} {part}", file.path);
        Rc::new(Self { file: file.path.clone(), content, id, env: env.map(str::to_owned) })
    }

    /// Each text in it, with the imports left out.
    pub fn texts(&self) -> impl Iterator<Item = ConfiguredText<'_>> {
        self.texts_below(|key| key != "imports")
    }

    fn texts_below(&self, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = ConfiguredText<'_>> {
        let blocks = self.content.entries().filter(move |(key, _)| is_wanted(key));
        blocks.flat_map(move |(key, settings)| {
            let leaves = settings.leaves().into_iter();
            leaves.filter_map(move |node| Some(ConfiguredText { file: &self.file, key, node, text: node.spelled()? }))
        })
    }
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
        for imported in self.kernel_imports(&CONTAINER_LOADERS, &KERNEL_METHODS) {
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
        for (position, section) in self.sections.iter().enumerate() {
            for key in BTreeSet::from_iter(section.content.entries().map(|(key, _)| key)) {
                self.sections_by_key.entry(key.to_owned()).or_default().push(position);
            }
        }
        for Section { file, content, .. } in self.sections[first_loaded..].iter().map(Rc::as_ref) {
            for item in content.get("parameters").items() {
                if let Some(name) = item.name() {
                    let place = FileRange::at(file, item.span());
                    self.parameters.insert(name.to_owned(), Parameter { place, value: item.node.clone() });
                }
            }
        }
    }

    /// The settings that the repository's own bundles give to others.
    fn prepended_sections(&self) -> Vec<Rc<Section>> {
        let mut sections = Vec::new();
        for file in self.bundles().iter().flat_map(|bundle| self.extension_files(bundle)) {
            for call in CallRef::methods_in(&file, &["extension", "prependExtensionConfig"]) {
                if let Some(bundle) = call.arguments().at(0).text() {
                    let settings = Item::keyed(bundle, self.evaluate(call.arguments().at(1)));
                    sections.push(Section::new(&file, call.span().start, None, Node::array(call.span(), [settings])));
                }
            }
        }
        sections
    }

    fn load_backwards(&mut self, file: &File, loaded: &mut HashSet<String>) {
        if !loaded.insert(file.path.clone()) {
            return;
        }
        for section in self.sections_of(file).into_iter().rev() {
            let imports = section.content.get("imports").list().into_iter();
            let imported: Vec<Arc<File>> = imports.flat_map(|import| self.imported_files(&file.path, import)).collect();
            self.sections.push(section);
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
    pub fn sections_of(&self, file: &File) -> Vec<Rc<Section>> {
        let all = self.once(&file.path, || self.sections_in_every_env(file));
        all.iter().filter(|section| section.env.as_ref().is_none_or(|env| *env == self.env)).cloned().collect()
    }

    fn sections_in_every_env(&self, file: &File) -> Vec<Rc<Section>> {
        constants::link_configuration(self, file);
        let document = self.evaluate(&configuration_in(file));
        let items = match document.value {
            Value::Array(items) => items,
            Value::Null => Vec::new(),
            // As an item with no key, it is reported as computed.
            _ => vec![document.into()],
        };
        let mut general = Vec::new();
        let mut by_env = BTreeMap::new();
        for item in items {
            match item.name().and_then(|key| key.strip_prefix("when@")) {
                Some(env) => _ = by_env.insert(env.to_owned(), item.node),
                None => general.push(item),
            }
        }
        let mut sections = vec![Section::new(file, "", None, Node::array(Span::DUMMY, general))];
        sections.extend(by_env.into_iter().map(|(env, content)| Section::new(file, &env, Some(&env), content)));
        sections
    }

    /// Notes that computed configuration may define names of this kind. A file is named after the bundle that it configures.
    pub fn note_computed_configuration(&self, kind: NameKind, is_its_bundle: impl Fn(&str) -> bool) {
        for Section { file, content, .. } in self.sections.iter().map(Rc::as_ref) {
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

    /// Each text of the parameters and of the bundles' settings.
    pub fn configured_texts(&self) -> impl Iterator<Item = ConfiguredText<'_>> {
        self.sections.iter().flat_map(|section| section.texts_below(|key| !matches!(key, "imports" | "services")))
    }

    /// Each value that the configuration gives a bundle's setting.
    pub fn settings(&self, bundle: &str, key: &str) -> impl DoubleEndedIterator<Item = &Node> {
        self.note_input(Input::Settings);
        let positions = self.sections_by_key.get(bundle).into_iter().flatten();
        let values = positions.map(move |position| self.sections[*position].content.get(bundle).get(key));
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
