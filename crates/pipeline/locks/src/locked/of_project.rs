//! A `[project]` lock is put together on each run, from the project's own.

use std::path::Path;
use std::sync::Arc;

use fetch::Role;
use names::Platform;
use report::{Error, Result};
use support::process;

use super::Locked;
use crate::ecosystem::project::{self, Language, Project};
use crate::ecosystem::pypi;
use crate::model::{Lock, Pins};

impl Locked {
    /// Joins the project's own lock with the `lock.toml` of its build backends.
    pub(super) fn read_project(root: &Path, name: &str, platform: Platform, pins: project::Pins) -> Result<Self> {
        let in_lock = |error: Error| error.within(format_args!("lock `{name}`{}", platform.mention()));
        let project = Project::read(root, &pins, platform).map_err(in_lock)?;
        let (mut files, mut mirrors) = (project.reading.files.clone(), project.reading.mirrors.clone());
        if project.needs_backends() {
            let backends = Self::read_written(root, name, platform, Pins::Project(pins.clone()))?.lock;
            let update = process::command_line(["cargo", "xtask", "lock", "update", name]);
            (project.check_backends(&pins, platform, &backends.files))
                .map_err(|error| in_lock(error).hint(format!("run `{update}`")))?;
            files.extend(backends.files.iter().cloned());
            mirrors.extend(backends.mirrors.iter().cloned());
        }
        files.sort();
        let (pins, documents) = (Pins::Project(pins), project.reading.documents.clone());
        let lock = Lock::new(&pins, files, &documents, mirrors);
        let locked = Self::new(name, platform, pins, lock, documents).map_err(in_lock)?;
        Ok(Self { project: Some(Arc::new(project)), ..locked })
    }

    /// What a project's image installs from registries, which stays the same when its code changes.
    #[must_use]
    pub fn dependencies(&self) -> Self {
        let Some(project) = &self.project else { return self.clone() };
        let builds_archives = pypi::has_source_archive(self.files());
        let files = self.files().iter().filter(|file| file.role == Role::Package || builds_archives).cloned().collect();
        let documents = project.reading.dependency_documents.clone();
        let lock = Lock::new(&self.pins, files, &documents, self.lock.mirrors.clone());
        Self::unchecked(&self.name, self.platform, self.pins.clone(), lock, documents)
    }

    /// Only a `[project]` has one.
    pub fn language(&self) -> Option<Language> {
        if let Pins::Project(pins) = &self.pins { pins.language() } else { None }
    }

    pub fn project(&self) -> Option<&Project> {
        self.project.as_deref()
    }
}
