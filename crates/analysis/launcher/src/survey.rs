//! One walk over the project: which languages it has, and where dependencies are not installed.

use std::path::{Path, PathBuf};

const SCRIPT_ENDINGS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Survey {
    pub has_php: bool,
    pub has_typescript: bool,
    /// The folders, relative to the project, that have a `composer.lock` and no installed packages.
    pub without_vendor: Vec<PathBuf>,
}

impl Survey {
    pub fn of(project: &Path) -> Self {
        let mut survey = Self::default();
        let mut walk = ignore::WalkBuilder::new(project);
        walk.require_git(false).git_global(false).ignore(false);
        walk.filter_entry(|entry| {
            let holds_dependencies = entry.file_name() == "vendor" || entry.file_name() == "node_modules";
            entry.depth() == 0 || !holds_dependencies
        });
        for entry in walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())) {
            let ending = entry.path().extension().and_then(|ending| ending.to_str()).unwrap_or_default();
            survey.has_php |= ending == "php";
            survey.has_typescript |= SCRIPT_ENDINGS.contains(&ending);
            // Libraries ignore their lock, so it is looked for beside the manifest as well.
            if entry.file_name() != "composer.json" && entry.file_name() != "composer.lock" {
                continue;
            }
            let folder = entry.path().with_file_name("");
            if lacks_vendor(&folder) {
                survey.without_vendor.extend(folder.strip_prefix(project).map(Path::to_owned));
            }
        }
        survey.without_vendor.sort();
        survey.without_vendor.dedup();
        survey
    }
}

fn lacks_vendor(folder: &Path) -> bool {
    let manifest = std::fs::read(folder.join("composer.json")).unwrap_or_default();
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap_or_default();
    let vendor = manifest["config"]["vendor-dir"].as_str().unwrap_or("vendor");
    folder.join("composer.lock").is_file() && !folder.join(vendor).join("composer/installed.json").is_file()
}
