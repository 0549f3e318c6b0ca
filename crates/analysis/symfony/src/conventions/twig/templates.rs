//! From a template's name to its file, and back.

use syntax::paths;

use crate::app::App;

/// That of a name with no `@Namespace/` in front.
const MAIN_NAMESPACE: &str = "";

pub enum TemplateLookup {
    Found,
    Missing,
    /// Its namespace is not configured here, or its bundle is not installed.
    Unknown,
}

struct SearchPath {
    namespace: String,
    /// `None` for a package that is not installed.
    folder: Option<String>,
}

pub struct Templates {
    /// In the order that Twig tries them.
    search_paths: Vec<SearchPath>,
    /// A folder that is configured with no namespace is not there.
    lacks_main_folder: bool,
}

impl Templates {
    pub fn load(app: &App<'_>) -> Self {
        let mut search_paths = Vec::new();
        let mut add =
            |namespace: &str, folder| search_paths.push(SearchPath { namespace: namespace.to_owned(), folder });
        let resolve = |path: &str| paths::join(&app.root, &app.expand(path));
        let mut lacks_main_folder = false;
        // Each is `folder: namespace`, or a folder alone.
        for item in app.settings("twig", "paths").flat_map(|setting| setting.items()) {
            let namespace = if item.key.is_some() { item.node.text() } else { None };
            let folder = item.name().or(item.node.text());
            // Twig refuses a folder that is not there, so it must be one that is yet to be installed.
            let folder = folder.and_then(resolve).filter(|folder| app.files.is_folder(folder));
            lacks_main_folder |= namespace.is_none() && folder.is_none();
            add(namespace.unwrap_or(MAIN_NAMESPACE), folder);
        }
        let default_path = app.setting("twig", "default_path").unwrap_or("templates");
        let older = app.older_resources();
        older.iter().for_each(|folder| add(MAIN_NAMESPACE, Some(format!("{folder}/views"))));
        add(MAIN_NAMESPACE, resolve(default_path));
        for bundle in app.bundles() {
            let namespace = bundle.name.strip_suffix("Bundle").unwrap_or(&bundle.name);
            let originals = bundle.folder.as_ref().map(|folder| bundle_templates(app, folder));
            older.iter().for_each(|folder| add(namespace, Some(format!("{folder}/{}/views", bundle.name))));
            add(namespace, resolve(&format!("{default_path}/bundles/{}", bundle.name)));
            add(namespace, originals.clone());
            // `@!Name` passes over the application's overrides.
            add(&format!("!{namespace}"), originals);
        }
        // The bridge brings the form themes, whose names have no namespace.
        let bridge = app.class("Symfony\\Bridge\\Twig\\AppVariable");
        let views = bridge.map(|class| format!("{}/Resources/views", paths::folder_of(class.path())));
        add(MAIN_NAMESPACE, views.as_ref().map(|views| format!("{views}/Form")));
        add("email", views.as_ref().map(|views| format!("{views}/Email")));
        Self { search_paths, lacks_main_folder }
    }

    fn folders_of<'s>(&'s self, namespace: &'s str) -> impl Iterator<Item = Option<&'s str>> {
        let search_paths = self.search_paths.iter().filter(move |path| path.namespace == namespace);
        search_paths.map(|path| path.folder.as_deref())
    }

    /// Every file that has this name. The first is the one that Twig takes.
    pub fn candidates(&self, app: &App<'_>, name: &str) -> Vec<String> {
        let (namespace, relative) = split_namespace(name);
        // Twig refuses a name that leads out of its folder.
        let Some(relative) = paths::join("", &relative.replace('\\', "/")) else { return Vec::new() };
        let paths = self.folders_of(namespace).flatten().filter_map(|folder| paths::join(folder, &relative));
        paths.filter(|path| app.files.get(path).is_some()).collect()
    }

    pub fn file_of(&self, app: &App<'_>, name: &str) -> Option<String> {
        self.candidates(app, name).into_iter().next()
    }

    /// The folders in which the names with no namespace are looked for.
    pub fn main_folders(&self) -> impl Iterator<Item = &str> {
        self.folders_of(MAIN_NAMESPACE).flatten()
    }

    pub fn lookup(&self, app: &App<'_>, name: &str) -> TemplateLookup {
        if self.file_of(app, name).is_some() {
            return TemplateLookup::Found;
        }
        let (namespace, relative) = split_namespace(name);
        let lacks_package = self.folders_of(namespace).any(|folder| folder.is_none());
        // Only the bridge's own names are in doubt for want of the bridge.
        let could_be_in_package = namespace != MAIN_NAMESPACE || relative.ends_with("_layout.html.twig");
        let has_folder = self.folders_of(namespace).flatten().any(|folder| app.files.is_folder(folder));
        // A bundle can add a folder with no namespace, whose templates it names after itself.
        let is_named_after_bundle = !relative.contains('/')
            && app.bundles().iter().any(|bundle| !bundle.is_own() && bundle.is_start_of(relative));
        // Before Symfony 5, a name could be written as `ShopBundle:cart:show.html.twig`.
        let is_older_name = relative.contains(':');
        let is_in_doubt =
            namespace == MAIN_NAMESPACE && (self.lacks_main_folder || is_named_after_bundle || is_older_name);
        if !has_folder || is_in_doubt || (lacks_package && could_be_in_package) {
            TemplateLookup::Unknown
        } else {
            TemplateLookup::Missing
        }
    }

    /// The name of a file: that of its innermost folder, since `templates/bundles/…` lies inside `templates`.
    pub fn name_of(&self, file: &str) -> Option<String> {
        let search_paths = self.search_paths.iter().filter(|path| !path.namespace.starts_with('!'));
        let names = search_paths.filter_map(|path| {
            let relative = match path.folder.as_deref()? {
                "" => file,
                folder => file.strip_prefix(folder)?.strip_prefix('/')?,
            };
            Some((path.namespace.as_str(), relative))
        });
        match names.min_by_key(|(_, relative)| relative.len())? {
            (MAIN_NAMESPACE, relative) => Some(relative.to_owned()),
            (namespace, relative) => Some(format!("@{namespace}/{relative}")),
        }
    }
}

fn bundle_templates(app: &App<'_>, bundle_folder: &str) -> String {
    let older_layout = paths::prefix(bundle_folder) + "Resources/views";
    if app.files.is_folder(&older_layout) { older_layout } else { paths::prefix(bundle_folder) + "templates" }
}

fn split_namespace(name: &str) -> (&str, &str) {
    let name = name.strip_prefix("@__main__/").unwrap_or(name);
    match name.strip_prefix('@') {
        Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
        None => (MAIN_NAMESPACE, name),
    }
}
