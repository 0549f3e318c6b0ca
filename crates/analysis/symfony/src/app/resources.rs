//! From a `resource` to its files, which can be a bundle's.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use globset::GlobBuilder;
use source::File;
use syntax::paths;
use syntax::value::Node;

use super::App;
use super::bundles::Bundle;

impl App<'_> {
    /// The files that a `resource` in the file `from` names.
    pub fn resource_files(&self, from: &str, resource: &Node) -> Vec<Arc<File>> {
        let Some(resource) = resource.text() else { return Vec::new() };
        let resource = self.expand(resource);
        let Some(in_bundle) = resource.strip_prefix('@') else {
            return self.glob(paths::folder_of(from), &resource);
        };
        let (name, pattern) = in_bundle.split_once('/').unwrap_or((in_bundle, ""));
        match self.bundles().iter().find(|bundle| bundle.name == name) {
            Some(Bundle { folder: Some(folder), .. }) => self.glob(folder, pattern),
            _ => Vec::new(),
        }
    }

    /// `files` without those that the `exclude` of an entry in the file `from` names.
    pub fn without_excluded(&self, from: &str, entry: &Node, mut files: Vec<Arc<File>>) -> Vec<Arc<File>> {
        let mut excluded = HashSet::new();
        for pattern in entry.get("exclude").list() {
            excluded.extend(self.resource_files(from, pattern).iter().map(|file| file.path.clone()));
        }
        files.retain(|file| !excluded.contains(&file.path));
        files
    }

    /// As in Symfony, a folder that matches brings everything below it.
    pub fn glob(&self, folder: &str, pattern: &str) -> Vec<Arc<File>> {
        self.once(&format!("{folder}\0{pattern}"), || self.matching_files(folder, pattern)).to_vec()
    }

    fn matching_files(&self, folder: &str, pattern: &str) -> Vec<Arc<File>> {
        let (fixed, wildcards) = paths::split_glob(pattern);
        let Some(base) = paths::join(folder, fixed) else { return Vec::new() };
        if wildcards.is_empty()
            && let Some(file) = self.files.get(&base)
        {
            return vec![file.clone()];
        }
        let prefix = paths::prefix(&base);
        let mut files: Vec<_> = self.files.under(&prefix).cloned().collect();
        if files.is_empty() {
            files = self.files.on_disk(&base);
        }
        if wildcards.is_empty() {
            return files;
        }
        let glob =
            GlobBuilder::new(wildcards.trim_end_matches('/')).literal_separator(true).empty_alternates(true).build();
        let Ok(glob) = glob else { return Vec::new() };
        let matcher = glob.compile_matcher();
        files.retain(|file| {
            let below_base = Path::new(&file.path[prefix.len()..]);
            below_base.ancestors().any(|path| matcher.is_match(path))
        });
        files
    }
}
