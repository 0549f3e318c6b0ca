//! Runs PHPactor for the plugin: first its index, to the end, and then its language server.
//!
//! PHPactor reads `.phpactor.json` from the folder that it starts in, and that file can name programs to run. So it
//! starts in a private folder, and learns of the project from its settings.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Refusal, Result};

const ENDINGS: [&str; 3] = ["php", "phtml", "inc"];
/// In seconds. After this long PHPactor would return the references so far, as if they were all.
const NO_TIMEOUT: u32 = 1_000_000;

pub struct Phpactor {
    pub program: PathBuf,
    /// Its code, which another index format could come with.
    pub archive: PathBuf,
    pub project: PathBuf,
    /// Holds the index, its marker and its lock file.
    pub folder: PathBuf,
    /// Empty, and ends with the container.
    pub home: PathBuf,
}

impl Phpactor {
    /// For the command line and, since those override it, for the initialization options too.
    pub fn settings(&self) -> Value {
        json!({
            "file_path_resolver.project_root": self.project.to_string_lossy(),
            "indexer.index_path": self.folder.join("index").to_string_lossy(),
            // It knows no `.gitignore`, and would lead to ignored copies. So it is told each file instead.
            "indexer.project_root": self.home.to_string_lossy(),
            // The image has a list of PHP's built-ins, so they are not parsed for each new index.
            "indexer.stub_paths": [],
            "worse_reflection.cache_dir": self.archive.with_file_name("built-ins").to_string_lossy(),
            "indexer.enabled_watchers": ["lsp"],
            "language_server_reference_reference_finder.reference_timeout": NO_TIMEOUT,
            "language_server_reference_finder.soft_timeout": NO_TIMEOUT,
            // It would offer to enable tools, and write the answer into the checkout.
            "language_server_configuration.auto_config": false,
            // Composer's class maps are PHP files of the checkout, which it would run. The index covers `vendor/`.
            "composer.enable": false,
            // For each unknown class it would search every folder, ignored or not.
            "class_to_file.brute_force_conversion": false,
            // That would be a second PHPactor, started in the checkout.
            "language_server.diagnostic_outsource": false,
            // The plugin asks for them by a command.
            "language_server.diagnostics_on_open": false,
            "language_server.diagnostics_on_update": false,
            "language_server_mago.enabled": false,
            "language_server_phpstan.enabled": false,
            "language_server_psalm.enabled": false,
            "language_server_php_cs_fixer.enabled": false,
            "php_code_sniffer.enabled": false,
        })
    }

    pub fn serve(&self) -> Result<ExitStatus> {
        for folder in [&self.folder, &self.home] {
            fs::create_dir_all(folder).map_err(|error| Refusal::io("create", folder, &error))?;
        }
        let _lock = self.lock_index()?;
        self.complete_index()?;
        self.run(&mut self.command("language-server"))
    }

    fn lock_index(&self) -> Result<fs::File> {
        let path = self.folder.join("lease");
        let file = fs::File::create(&path).map_err(|error| Refusal::io("create", &path, &error))?;
        if file.try_lock().is_err() {
            return Err(Refusal::new(
                "another session is using this index",
                "share one session through the daemon: `php-serena serve`, then `php-serena call`",
            ));
        }
        Ok(file)
    }

    fn complete_index(&self) -> Result<()> {
        let marker = self.folder.join("complete");
        let index = self.folder.join("index");
        let indexed = fs::read_to_string(&marker).unwrap_or_default();
        let current = self.fingerprint();
        if index.is_dir() && indexed == current {
            return Ok(());
        }
        let mut before = files(&indexed);
        let after = files(&current);
        let has_other_settings = indexed.lines().next() != current.lines().next();
        // It cannot forget a file that is still there.
        let has_newly_ignored = before.keys().any(|path| !after.contains_key(path) && Path::new(path).exists());
        if !index.is_dir() || has_other_settings || has_newly_ignored {
            // Either may be absent.
            let _ = fs::remove_file(&marker);
            let _ = fs::remove_dir_all(&index);
            before.clear();
        }
        let changed = after.keys().filter(|path| before.get(*path) != after.get(*path));
        mark_dirty(&index, changed.copied())?;
        // Stdin and stdout are the protocol's.
        let status = self.run(self.command("index:build").stdin(Stdio::null()).stdout(Stdio::null()))?;
        if !status.success() {
            let message = format!("`phpactor index:build` ended with {status}");
            return Err(Refusal::new(
                message,
                "the lines above give the cause; `--memory` raises the container's limit",
            ));
        }
        let temporary = marker.with_extension("new");
        let written = fs::write(&temporary, current).and_then(|()| fs::rename(&temporary, &marker));
        written.map_err(|error| Refusal::io("write", &marker, &error))
    }

    /// A line for the settings and PHPactor itself, and one for each source. The language server writes to the index
    /// too, so a file that was changed and changed back counts as changed.
    fn fingerprint(&self) -> String {
        let mut lines = salted_digest(&self.settings().to_string(), &self.archive) + "\n";
        for path in self.sources() {
            let Ok(status) = path.symlink_metadata() else { continue };
            let hash = salted_digest(&format!("{}.{} ", status.ctime(), status.ctime_nsec()), &path);
            lines += &format!("{hash} {}\n", path.display());
        }
        lines
    }

    /// Those that git does not ignore, and those of each `vendor/` beside a `composer.json`, without its tests.
    fn sources(&self) -> BTreeSet<PathBuf> {
        let mut paths = walk(&self.project, true, &[".git", "node_modules", "vendor"]);
        let manifests = paths.iter().filter(|path| path.ends_with("composer.json"));
        let vendors: Vec<PathBuf> = manifests.map(|manifest| manifest.with_file_name("vendor")).collect();
        for vendor in vendors {
            paths.extend(walk(&vendor, false, &[".git", "Tests", "tests"]));
        }
        paths.into_iter().filter(|path| is_source(path)).collect()
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args([name, "--no-interaction", "--config-extra", &self.settings().to_string()]);
        command.current_dir(&self.home);
        for variable in ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
            command.env(variable, &self.home);
        }
        command
    }

    fn run(&self, command: &mut Command) -> Result<ExitStatus> {
        command.status().map_err(|error| Refusal::io("start", &self.program, &error))
    }
}

/// Every file under `root`, except in what has a `skipped` name.
fn walk(root: &Path, honours_gitignore: bool, skipped: &'static [&str]) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(honours_gitignore).hidden(false).require_git(false).git_global(false).ignore(false);
    walk.filter_entry(|entry| !skipped.iter().any(|name| entry.file_name() == *name));
    let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.map(ignore::DirEntry::into_path).collect()
}

fn is_source(path: &Path) -> bool {
    let ending = path.extension().and_then(|ending| ending.to_str());
    ending.is_some_and(|ending| ENDINGS.contains(&ending))
}

/// PHPactor reads the files in `dirty`, whatever their time. By ctime it would miss those of a folder that was moved.
fn mark_dirty<'a>(index: &Path, paths: impl Iterator<Item = &'a str>) -> Result<()> {
    let dirty = index.join("dirty");
    let unwritable = |error| Refusal::io("write", &dirty, &error);
    let lines: String = paths.map(|path| format!("{path}\n")).collect();
    fs::create_dir_all(index).map_err(unwritable)?;
    let mut file = fs::File::options().create(true).append(true).open(&dirty).map_err(unwritable)?;
    file.write_all(lines.as_bytes()).map_err(unwritable)
}

fn salted_digest(salt: &str, path: &Path) -> String {
    let content = fs::read(path).unwrap_or_default();
    let hash = Sha256::new_with_prefix(salt).chain_update(content).finalize();
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Each path of a fingerprint, with its hash.
fn files(fingerprint: &str) -> BTreeMap<&str, &str> {
    fingerprint.lines().filter_map(|line| line.split_once(' ')).map(|(hash, path)| (path, hash)).collect()
}
