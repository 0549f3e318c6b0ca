//! Rewrites members' manifests for a workspace of their own: one crate at the root, and its libraries below it.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

const LIBRARIES: &str = "crates";
/// These tables have no part in a program, or name files that are not staged.
const LEFT_OUT: [&str; 6] = ["bench", "dev-dependencies", "example", "lints", "test", "workspace"];

pub fn library_folder(name: &str) -> PathBuf {
    Path::new(LIBRARIES).join(name)
}

/// Cargo still does the inheriting. This type only collects the settings that the manifests ask for.
pub struct Manifests {
    /// This is the `[workspace]` table of the real workspace.
    offered: Table,
    package: Table,
    dependencies: Table,
}

impl Manifests {
    pub fn new(workspace_manifest: Table) -> Self {
        let offered = workspace_manifest.get("workspace").and_then(Value::as_table).cloned().unwrap_or_default();
        Self { offered, package: Table::new(), dependencies: Table::new() }
    }

    pub fn of_library(&mut self, manifest: Table) -> Table {
        self.rewrite(manifest, "..")
    }

    /// The root's manifest comes last, since it holds what the libraries inherit too.
    pub fn of_root(mut self, manifest: Table) -> Table {
        let mut manifest = self.rewrite(manifest, LIBRARIES);
        if !self.package.is_empty() || !self.dependencies.is_empty() {
            let mut workspace = self.offered;
            workspace.retain(|key, _| key == "resolver");
            workspace.insert("package".into(), self.package.into());
            workspace.insert("dependencies".into(), self.dependencies.into());
            manifest.insert("workspace".into(), workspace.into());
        }
        manifest
    }

    /// `libraries` is the path from this manifest to the libraries' folders.
    fn rewrite(&mut self, mut manifest: Table, libraries: &str) -> Table {
        if let Some(package) = table_in(&mut manifest, "package") {
            package.remove("workspace");
            for (key, value) in package {
                self.package.extend(self.inherited("package", key, value).map(|value| (key.clone(), value)));
            }
        }
        for (_, platform) in table_in(&mut manifest, "target").into_iter().flatten() {
            if let Some(platform) = platform.as_table_mut() {
                self.rewrite_dependencies(platform, libraries);
            }
        }
        self.rewrite_dependencies(&mut manifest, libraries);
        manifest
    }

    fn rewrite_dependencies(&mut self, tables: &mut Table, libraries: &str) {
        tables.retain(|key, _| !LEFT_OUT.contains(&key));
        for kind in ["dependencies", "build-dependencies"] {
            for (key, dependency) in table_in(tables, kind).into_iter().flatten() {
                relocate(key, dependency, libraries);
                if let Some(mut inherited) = self.inherited("dependencies", key, dependency) {
                    relocate(key, &mut inherited, LIBRARIES);
                    self.dependencies.insert(key.clone(), inherited);
                }
            }
        }
    }

    /// Gives the workspace's setting, if `value` says `workspace = true`.
    fn inherited(&self, table: &str, key: &str, value: &Value) -> Option<Value> {
        value.get("workspace").and_then(Value::as_bool).filter(|inherits| *inherits)?;
        self.offered.get(table)?.get(key).cloned()
    }
}

fn table_in<'a>(table: &'a mut Table, key: &str) -> Option<&'a mut Table> {
    table.get_mut(key)?.as_table_mut()
}

/// Points a path dependency at its staged folder.
fn relocate(key: &str, dependency: &mut Value, libraries: &str) {
    let name = dependency.get("package").and_then(Value::as_str).unwrap_or(key).to_owned();
    if let Some(path) = dependency.get_mut("path") {
        *path = format!("{libraries}/{name}").into();
    }
}
