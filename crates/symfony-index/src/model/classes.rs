//! Finds a class in the project or in `vendor/`, and follows its ancestors and constants.

use std::sync::Arc;

use super::App;
use crate::files::File;
use crate::parse::{Attribute, Class, Member};
use crate::paths;
use crate::value::{Item, Node, Value};

/// Constants that name each other in a ring end here.
const MOST_STEPS: usize = 8;

pub enum Method {
    /// In this class.
    Found(String),
    Missing,
    /// The class or one of its ancestors is not at hand, or it has `__call`.
    Unknown,
}

pub fn short_name(class: &str) -> &str {
    class.rsplit('\\').next().unwrap_or(class)
}

impl Attribute {
    /// Symfony's attributes have moved between namespaces, and never out of its own.
    pub fn is(&self, name: &str) -> bool {
        short_name(&self.class) == name
            && ["Symfony\\", "Twig\\", "Sensio\\"].iter().any(|it| self.class.starts_with(it))
    }
}

impl App<'_> {
    pub fn class(&self, name: &str) -> Option<Arc<Class>> {
        let name = name.trim_start_matches('\\');
        if let Some(known) = self.classes.borrow().get(name) {
            return known.clone();
        }
        let declared = |file: &Arc<File>| file.facts().classes.iter().find(|class| class.name == name).cloned();
        let mut candidates = self.files.php_named(short_name(name)).to_vec();
        candidates.sort_by_key(|file| self.own.binary_search_by(|own| own.path.cmp(&file.path)).is_err());
        let installed = self.namespaces().iter().filter_map(|(namespace, folder)| {
            self.files.get(&paths::join(folder, &format!("{}.php", name.strip_prefix(namespace)?.replace('\\', "/")))?)
        });
        let found = candidates.into_iter().chain(installed).find_map(|file| declared(&file));
        let found = found.or_else(|| self.classes_with_links().find(|class| class.name == name).cloned());
        self.classes.borrow_mut().insert(name.to_owned(), found.clone());
        found
    }

    fn manifest(&self) -> Node {
        self.files.get(&self.path("composer.json")).map(|file| file.facts().document.clone()).unwrap_or_default()
    }

    /// Whether `composer.json` says that the application itself has this class, if anything does.
    pub fn is_own_class(&self, name: &str) -> bool {
        let is_own = |(namespace, _): (&str, &Node)| !namespace.is_empty() && name.starts_with(namespace);
        self.manifest().get("autoload").get("psr-4").entries().any(is_own)
    }

    /// The installed packages' namespaces and folders, from the JSON: Composer's own maps are PHP.
    fn namespaces(&self) -> &[(String, String)] {
        self.namespaces.get_or_init(|| {
            let vendor = self.manifest().get("config").get("vendor-dir").text().unwrap_or("vendor").to_owned();
            let composer = paths::join(&self.root, &format!("{vendor}/composer")).unwrap_or_default();
            let (installed, mut all) = (self.files.get(&format!("{composer}/installed.json")), Vec::new());
            for package in installed.iter().flat_map(|file| file.facts().document.get("packages").list()) {
                let place = package.get("install-path").text().unwrap_or_default();
                for (namespace, folders) in package.get("autoload").get("psr-4").entries() {
                    let folders = folders.texts().filter_map(|it| paths::join(&composer, &format!("{place}/{it}")));
                    all.extend(folders.map(|folder| (namespace.to_owned(), folder)));
                }
            }
            all
        })
    }

    /// The name of each bundle of this environment and, if it is installed, its folder.
    pub fn bundles(&self) -> Vec<(String, Option<String>)> {
        let Some(file) = self.files.get(&self.path("config/bundles.php")) else { return Vec::new() };
        let is_on = |envs: &Node| envs.get(&self.env).or(envs.get("all")).is_true();
        let folder = |class: Arc<Class>| {
            let is_nested =
                class.member("getPath").is_some() || class.parents.iter().any(|it| it.ends_with("\\AbstractBundle"));
            let folder = paths::folder_of(&class.file);
            if is_nested { paths::folder_of(folder) } else { folder }.to_owned()
        };
        let bundles = file.facts().document.entries().filter(|(_, envs)| is_on(envs));
        bundles.map(|(class, _)| (short_name(class).to_owned(), self.class(class).map(folder))).collect()
    }

    /// The class and its ancestors, nearest first, and the names of those that are not at hand.
    pub fn lineage(&self, name: &str) -> (Vec<Arc<Class>>, Vec<String>) {
        let (mut found, mut missing, mut pending) = (Vec::<Arc<Class>>::new(), Vec::new(), vec![name.to_owned()]);
        while let Some(name) = pending.pop() {
            match self.class(&name) {
                Some(class) if found.iter().any(|known| known.name == class.name) => {}
                Some(class) => {
                    pending.extend(class.parents.iter().rev().cloned());
                    found.push(class);
                }
                None => missing.push(name),
            }
        }
        (found, missing)
    }

    /// Whether the class or an ancestor has this name, leaving the namespace aside.
    pub fn is_a(&self, class: &str, name: &str) -> bool {
        let (found, missing) = self.lineage(class);
        found.iter().map(|class| &class.name).chain(&missing).any(|it| short_name(it) == name)
    }

    /// Calls `visit` with each method and property of a class, and the class that declares it.
    pub fn members(&self, class: &str, mut visit: impl FnMut(&Class, &Member)) {
        let lineage = self.lineage(class).0;
        for (position, owner) in lineage.iter().enumerate() {
            let is_replaced = |member: &&Member| lineage[..position].iter().any(|it| it.member(&member.name).is_some());
            owner.members.iter().filter(|member| !is_replaced(member)).for_each(|member| visit(owner, member));
        }
    }

    pub fn method(&self, class: &str, name: &str) -> Method {
        let (found, missing) = self.lineage(class);
        let declared = found.iter().find(|class| class.member(name).is_some());
        let is_open = missing.iter().any(|it| it == class || !it.ends_with("Interface"))
            || found.iter().any(|class| class.member("__call").is_some());
        match declared {
            Some(class) => Method::Found(class.name.clone()),
            None if is_open => Method::Unknown,
            None => Method::Missing,
        }
    }

    /// With constants put in and texts joined, wherever they are known.
    pub fn evaluate(&self, node: &Node) -> Node {
        self.evaluate_within(node, MOST_STEPS)
    }

    fn evaluate_within(&self, node: &Node, steps: usize) -> Node {
        let all = |nodes: &[Node]| nodes.iter().map(|it| self.evaluate_within(it, steps)).collect::<Vec<_>>();
        let value = match &node.value {
            Value::Constant(class, name) if steps > 0 => {
                let lineage = self.lineage(class).0;
                let found = lineage.iter().map(|class| class.constants.get(name)).find(|it| !it.is_null());
                found.map_or(node.value.clone(), |found| self.evaluate_within(found, steps - 1).value)
            }
            Value::Concat(parts) => {
                all(parts).iter().map(Node::text).collect::<Option<String>>().map_or(Value::Unknown, Value::Text)
            }
            Value::Either(branches) => Value::Either(all(branches)),
            Value::Array(items) => {
                let item = |it: &Item| Item {
                    key: it.key.as_ref().map(|key| self.evaluate_within(key, steps)),
                    node: self.evaluate_within(&it.node, steps),
                };
                Value::Array(items.iter().map(item).collect())
            }
            other => other.clone(),
        };
        Node { line: node.line, value }
    }

    /// The evaluated arguments of each such attribute.
    pub fn attributes(&self, attributes: &[Attribute], name: &str) -> Vec<Node> {
        attributes.iter().filter(|it| it.is(name)).map(|it| self.evaluate(&it.arguments)).collect()
    }
}
