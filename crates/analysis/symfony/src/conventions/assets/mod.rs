//! The files that `asset()` and the import map name: those in `public/`, and those that AssetMapper serves.

use std::sync::Arc;

use ignore::gitignore::GitignoreBuilder;
use source::{File, FileRange};
use syntax::paths;
use syntax::value::Node;

use crate::app::{App, Link, LinkKind, NameKind, Strength};
use crate::conventions::routes::Route;
use crate::conventions::shared::{Convention, Model, Rule, Verdict};
use crate::conventions::twig::is_rendered_elsewhere;

/// A path as `asset()` is given it.
const ASSET: NameKind = NameKind("asset");
/// An entry of the import map that a page loads.
const ENTRYPOINT: NameKind = NameKind("entrypoint");
/// The `path` of an entry of the import map.
const MAPPED_FILE: NameKind = NameKind("mapped_file");

const DEFAULT_ENTRYPOINT: &str = "app";
/// What is installed or built into the public folder, even where git is not told to ignore it.
const GENERATED_FOLDERS: [&str; 2] = ["build/", "bundles/"];

pub struct Assets;

impl Convention for Assets {
    fn link(&self, model: &Model<'_>) {
        let app = &model.app;
        let link_each = |file: &str, names: &Node, kind: NameKind, label| {
            for name in app.evaluate(names).choices().into_iter().flat_map(Node::list) {
                if let Some(text) = name.text() {
                    app.link(
                        kind.named(text),
                        LinkKind::new(label),
                        FileRange::at(file, name.span),
                        Strength::Required,
                    );
                }
            }
        };
        // A named package has a base and a manifest of its own.
        for site in model.twig_functions(&["asset"]).filter(|site| site.argument(1, "packageName").is_null()) {
            link_each(&site.file.path, site.argument(0, "path"), ASSET, "asset");
        }
        for site in model.twig_functions(&["importmap"]) {
            let default = Node::string(site.call.span, DEFAULT_ENTRYPOINT);
            link_each(&site.file.path, site.argument(0, "entryPoint").or(&default), ENTRYPOINT, "entrypoint");
        }
        if let Some(import_map) = import_map(app) {
            for entry in import_map.facts().document.list() {
                link_each(&import_map.path, entry.get("path"), MAPPED_FILE, "import map");
            }
        }
    }

    fn rules(&self) -> Vec<Rule> {
        vec![
            Rule::new(ASSET, "missing asset", judge_asset),
            Rule::new(ENTRYPOINT, "unknown entrypoint", |model, link| find_entrypoint(&model.app, link.target.name())),
            Rule::new(MAPPED_FILE, "missing asset", |model, link| {
                find_mapped_file(&model.app, link.target.name(), &link.place.file)
            }),
        ]
    }
}

fn judge_asset(model: &Model<'_>, link: &Link) -> Verdict {
    let url = link.target.name();
    let verdict = find_asset(&model.app, url);
    if verdict == Verdict::Sound {
        return verdict;
    }
    // A controller can answer for a file that is not there.
    let path = format!("/{}", url.trim_start_matches('/'));
    let may_answer = |route: &Route| match route.path.split_once('{') {
        Some((start, _)) => start != "/" && path.starts_with(start),
        None => route.path == path,
    };
    verdict.doubtful_if(model.routes.all.iter().any(may_answer) || is_rendered_elsewhere(model, link))
}

fn mapper_settings<'a>(app: &'a App<'_>, key: &'a str) -> impl DoubleEndedIterator<Item = &'a Node> {
    app.settings("framework", "asset_mapper").map(move |mapper| mapper.get(key)).filter(|value| !value.is_null())
}

fn import_map(app: &App<'_>) -> Option<Arc<File>> {
    let configured = mapper_settings(app, "importmap_path").next_back().and_then(Node::text);
    app.files.get(&paths::join(&app.root, &app.expand(configured.unwrap_or("importmap.php")))?).cloned()
}

fn find_entrypoint(app: &App<'_>, name: &str) -> Verdict {
    let Some(import_map) = import_map(app) else { return Verdict::Doubtful };
    let entries = &import_map.facts().document;
    let flag = entries.get(name).get("entrypoint");
    if !flag.is_null() && !flag.is_false() {
        Verdict::Sound
    } else if entries.is_array() && entries.is_known() {
        Verdict::Broken
    } else {
        Verdict::Doubtful
    }
}

/// The `path` of an entry in the import map: a file's own, or the one by which the mapper knows it.
fn find_mapped_file(app: &App<'_>, path: &str, import_map: &str) -> Verdict {
    if !path.starts_with(['.', '/']) {
        return find_among(app, path, Vec::new());
    }
    match paths::join(paths::folder_of(import_map), path) {
        Some(file) if !is_available(app, &file) => Verdict::Broken,
        _ => Verdict::Sound,
    }
}

fn find_asset(app: &App<'_>, url: &str) -> Verdict {
    let settings = || app.settings("framework", "assets");
    let is_elsewhere =
        |assets: &Node| ["base_path", "base_urls", "base_url"].iter().any(|key| !assets.get(key).is_null());
    if url.starts_with("//") || url.contains(':') || settings().any(is_elsewhere) {
        return Verdict::Sound;
    }
    let path = url.split(['?', '#']).next().unwrap_or(url).trim_start_matches('/');
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let public = paths::join(&app.root, app.public_folder()).filter(|folder| app.files.is_folder(folder));
    let mut has_unread_manifest = settings().any(|assets| !assets.get("version_strategy").is_null());
    for manifest in settings().filter_map(|assets| assets.get("json_manifest_path").text()) {
        match paths::join(&app.root, &app.expand(manifest)).and_then(|manifest| app.files.get(&manifest)) {
            Some(manifest) if !manifest.facts().document.get(url).is_null() => return Verdict::Sound,
            Some(_) => {}
            None => has_unread_manifest = true,
        }
    }
    let in_public = public.as_ref().and_then(|public| paths::join(public, &path));
    // With no such folder and no mapper, the files are served from somewhere else.
    if in_public.is_none() && mapper_settings(app, "paths").next().is_none() {
        return Verdict::Sound;
    }
    find_among(app, &path, Vec::from_iter(in_public)).doubtful_if(has_unread_manifest)
}

/// Looks at `candidates`, and below each of the mapper's folders.
fn find_among(app: &App<'_>, path: &str, mut candidates: Vec<String>) -> Verdict {
    // Packages map their files under names such as `@symfony/stimulus-bundle`.
    if path.starts_with('@') || GENERATED_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
        return Verdict::Sound;
    }
    let mut are_all = true;
    // Each is `folder: namespace`, or a folder alone.
    for item in mapper_settings(app, "paths").flat_map(Node::items) {
        let namespace = item.node.text().filter(|_| item.key.is_some()).unwrap_or_default();
        let Some(inside) = path.strip_prefix(&paths::prefix(namespace)) else { continue };
        let folder = item.name().or(item.node.text()).and_then(|folder| paths::join(&app.root, &app.expand(folder)));
        let folder = folder.filter(|folder| app.files.is_folder(folder));
        are_all &= folder.is_some();
        candidates.extend(folder.and_then(|folder| paths::join(&folder, inside)));
    }
    if candidates.iter().any(|file| is_available(app, file)) {
        Verdict::Sound
    } else if are_all && !candidates.is_empty() && !app.has_builder_call(&["->assets(", "->assetMapper("]) {
        Verdict::Broken
    } else {
        Verdict::Doubtful
    }
}

fn is_available(app: &App<'_>, path: &str) -> bool {
    let is_installed = path.split('/').any(|folder| matches!(folder, "vendor" | "node_modules"));
    is_installed || app.files.get(path).is_some() || app.files.is_folder(path) || is_ignored(app, path)
}

/// Whether git would ignore a file there, which is how a project says that it is built.
fn is_ignored(app: &App<'_>, path: &str) -> bool {
    let folder_lengths = path.match_indices('/').map(|(slash, _)| slash + 1).rev().chain([0]);
    for (folder, below) in folder_lengths.map(|length| path.split_at(length)) {
        let Some(rules) = app.files.get(&format!("{folder}.gitignore")).and_then(|file| file.exact_text()) else {
            continue;
        };
        let mut builder = GitignoreBuilder::new("");
        for rule in rules.trim_start_matches('\u{feff}').lines() {
            // Git passes over a rule that is no pattern.
            let _ = builder.add_line(None, rule);
        }
        let Ok(matcher) = builder.build() else { continue };
        let matched = matcher.matched_path_or_any_parents(below, false);
        if !matched.is_none() {
            return matched.is_ignore();
        }
    }
    false
}
