//! An application's files and configuration, and the links and unresolved places found in them so far.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use globset::GlobBuilder;

use super::{Area, Link, Place, Strength, Unresolved};
use crate::files::{self, File, Files};
use crate::parse::{Call, Class, Language};
use crate::paths;
use crate::value::{NULL, Node};

/// The folder of each application. The project's root is always among them, for the files that belong to none.
pub fn roots(files: &Files) -> BTreeSet<String> {
    let root = |file: &Arc<File>| {
        Some(format!("/{}", file.path).strip_suffix("/config/bundles.php")?.trim_start_matches('/').to_owned())
    };
    files.php_named("bundles").iter().filter_map(root).chain([String::new()]).collect()
}

pub struct App<'a> {
    pub files: &'a Files,
    pub root: String,
    pub env: String,
    /// False for files outside every application, whose links cannot be judged.
    pub is_whole: bool,
    pub own: Vec<Arc<File>>,
    /// Each file of container configuration and each `when@` of this environment, in Symfony's order.
    pub sections: Vec<(String, Node)>,
    pub parameters: BTreeMap<String, (Place, Node)>,
    pub(super) classes: RefCell<HashMap<String, Option<Arc<Class>>>>,
    pub(super) namespaces: OnceCell<Vec<(String, String)>>,
    links: RefCell<Vec<Link>>,
    unresolved: RefCell<BTreeSet<Unresolved>>,
}

impl<'a> App<'a> {
    pub fn open(files: &'a Files, roots: &BTreeSet<String>, root: &str, env: &str) -> Self {
        let inner: Vec<String> =
            roots.iter().filter(|other| other.len() > root.len()).map(|it| paths::prefix(it)).collect();
        let own = files.under(&paths::prefix(root)).filter(|file| !inner.iter().any(|it| file.path.starts_with(it)));
        let mut app = Self {
            files,
            root: root.to_owned(),
            env: env.to_owned(),
            is_whole: inner.is_empty() || !root.is_empty() || files.get("config/bundles.php").is_some(),
            own: own.cloned().collect(),
            sections: Vec::new(),
            parameters: BTreeMap::new(),
            classes: RefCell::default(),
            namespaces: OnceCell::new(),
            links: RefCell::default(),
            unresolved: RefCell::default(),
        };
        files::parse_all(app.own.iter().filter(|file| file.may_have_links()));
        for pattern in
            ["packages/*".to_owned(), format!("packages/{env}/*"), "services".into(), format!("services_{env}")]
        {
            app.config_files(&pattern).iter().for_each(|file| app.load(file, &mut Vec::new()));
        }
        app
    }

    pub fn path(&self, inside: &str) -> String {
        paths::prefix(&self.root) + inside
    }

    /// Those of `config/PATTERN.*` that Symfony's kernel reads.
    pub fn config_files(&self, pattern: &str) -> Vec<Arc<File>> {
        self.glob(&self.path("config"), &format!("{pattern}.{{php,xml,yaml,yml}}"))
    }

    fn load(&mut self, file: &File, importers: &mut Vec<String>) {
        if importers.contains(&file.path) {
            return;
        }
        importers.push(file.path.clone());
        for section in self.sections_of(file) {
            for import in section.get("imports").list() {
                let resource = import.get("resource").or(import);
                let found = self.resource(&file.path, resource);
                if found.is_empty()
                    && import.get("ignore_errors").is_null()
                    && !resource.text().is_some_and(|it| it.contains('*'))
                {
                    self.opaque(Area::Service, Place::new(&file.path, import.line), "this import names no file");
                }
                found.iter().for_each(|imported| self.load(imported, importers));
            }
            for item in section.get("parameters").items() {
                let place = Place::new(&file.path, item.line());
                self.parameters.extend(item.name().map(|name| (name.to_owned(), (place, item.node.clone()))));
            }
            for item in section.items().iter().filter(|item| item.name().is_none()) {
                self.opaque(Area::Service, Place::new(&file.path, item.line()), "this configuration is computed");
            }
            self.sections.push((file.path.clone(), section));
        }
        importers.pop();
    }

    /// A file's configuration with its constants resolved, and then its part for this environment.
    pub fn sections_of(&self, file: &File) -> Vec<Node> {
        let document = self.evaluate(&file.facts().document);
        if !document.is_array() && !document.is_null() {
            return vec![Node::array(1, [document])];
        }
        let for_env = document.get(&format!("when@{}", self.env)).clone();
        let general = document.items().iter().filter(|item| !item.name().is_some_and(|it| it.starts_with("when@")));
        vec![Node::array(1, general.cloned()), for_env]
    }

    /// Each value that the configuration gives a bundle's setting.
    pub fn settings(&self, bundle: &str, key: &str) -> impl DoubleEndedIterator<Item = &Node> {
        self.sections.iter().map(move |(_, section)| section.get(bundle).get(key)).filter(|node| !node.is_null())
    }

    /// With the parameters put in that are texts. Any other stays as it is written.
    pub fn expand(&self, text: &str) -> String {
        let mut text =
            text.replace("%kernel.project_dir%", &format!("/{}", self.root)).replace("%kernel.environment%", &self.env);
        // Parameters that name each other in a ring end here.
        for _ in 0..8 {
            let value = |name: &str| self.parameters.get(name).map_or(&NULL, |it| &it.1).text();
            let Some((name, value)) = placeholders(&text).into_iter().find_map(|name| Some((name, value(name)?)))
            else {
                break;
            };
            text =
                text.replace(&format!("%{name}%"), &value.replace("%kernel.project_dir%", &format!("/{}", self.root)));
        }
        text
    }

    /// The files that a `resource` in the file `from` names.
    pub fn resource(&self, from: &str, resource: &Node) -> Vec<Arc<File>> {
        let Some(resource) = resource.text().map(|text| self.expand(text)) else { return Vec::new() };
        match resource.strip_prefix('@').map(|it| it.split_once('/').unwrap_or((it, ""))) {
            None => self.glob(paths::folder_of(from), &resource),
            Some((name, rest)) => {
                let bundle = self.bundles().into_iter().find(|bundle| bundle.0 == name).and_then(|bundle| bundle.1);
                bundle.map(|folder| self.glob(&folder, rest)).unwrap_or_default()
            }
        }
    }

    /// As in Symfony, a folder that matches brings everything below it.
    pub fn glob(&self, folder: &str, pattern: &str) -> Vec<Arc<File>> {
        let (fixed, rest) = paths::split_glob(pattern);
        let Some(base) = paths::join(folder, fixed) else { return Vec::new() };
        if rest.is_empty()
            && let Some(file) = self.files.get(&base)
        {
            return vec![file];
        }
        let mut below: Vec<_> = self.files.under(&paths::prefix(&base)).cloned().collect();
        if below.is_empty() {
            below = self.files.on_disk(&base);
        }
        if !rest.is_empty() {
            let Ok(glob) =
                GlobBuilder::new(rest.trim_end_matches('/')).literal_separator(true).empty_alternates(true).build()
            else {
                return Vec::new();
            };
            let (glob, start) = (glob.compile_matcher(), paths::prefix(&base).len());
            below.retain(|file| std::path::Path::new(&file.path[start..]).ancestors().any(|it| glob.is_match(it)));
        }
        below
    }

    /// The marked PHP files' classes.
    pub fn classes_with_links(&self) -> impl Iterator<Item = &Arc<Class>> {
        self.own.iter().filter(|file| file.may_have_links()).flat_map(|file| &file.facts().classes)
    }

    pub fn calls(&self, language: Language) -> impl Iterator<Item = (&str, &Call)> {
        let files = self.own.iter().filter(move |file| file.language() == Some(language) && file.may_have_links());
        files.flat_map(|file| file.facts().calls.iter().map(|call| (file.path.as_str(), call)))
    }

    pub fn link(&self, area: Area, name: &str, kind: &'static str, place: Place, strength: Strength) {
        self.links.borrow_mut().push(Link { place, area, name: name.to_owned(), strength, kind });
    }

    /// Each text that `node` can be, with its place. What is computed is noted as unresolved.
    pub fn names(&self, area: Area, file: &str, node: &Node) -> Vec<(String, Place)> {
        let node = self.evaluate(node);
        let name = |choice: &Node| {
            let place = Place::new(file, choice.line);
            if choice.text().is_none() {
                self.unresolved(area, place.clone(), "this name is computed");
            }
            Some((choice.text()?.to_owned(), place))
        };
        node.choices().into_iter().filter_map(name).collect()
    }

    pub fn link_names(&self, area: Area, kind: &'static str, file: &str, node: &Node, strength: Strength) {
        self.names(area, file, node)
            .into_iter()
            .for_each(|(name, place)| self.link(area, &name, kind, place, strength));
    }

    /// A use whose target is not known.
    pub fn unresolved(&self, area: Area, place: Place, reason: impl Into<String>) {
        self.unresolved.borrow_mut().insert(Unresolved { place, area, reason: reason.into(), defines: false });
    }

    /// A place that may define things which are not known.
    pub fn opaque(&self, area: Area, place: Place, reason: impl Into<String>) {
        self.unresolved.borrow_mut().insert(Unresolved { place, area, reason: reason.into(), defines: true });
    }

    pub(super) fn take_links(&self) -> Vec<Link> {
        self.links.take()
    }

    pub fn all_unresolved(&self) -> std::cell::Ref<'_, BTreeSet<Unresolved>> {
        self.unresolved.borrow()
    }
}

/// The names between `%` signs.
pub fn placeholders(text: &str) -> Vec<&str> {
    let (mut names, mut rest) = (Vec::new(), text);
    while let Some((_, after)) = rest.split_once('%') {
        rest = match after.split_once('%') {
            Some((name, further)) if !name.contains(char::is_whitespace) => {
                names.extend(Some(name).filter(|name| !name.is_empty()));
                further
            }
            _ => after,
        };
    }
    names
}
