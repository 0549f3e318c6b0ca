//! The one folder that a container sees, and the project in it.

use std::path::{Path, PathBuf};

use report::{Error, Result};
use runner::folders;

#[derive(Clone)]
pub struct Workspace {
    pub folder: PathBuf,
    /// Relative to `folder`, and free of links.
    pub project: String,
}

impl Workspace {
    pub fn open(given: Option<&Path>, project: &Path) -> Result<Self> {
        let folder = folders::workspace(given)?;
        folders::refuse_private("workspace", &folder)?;
        let project = relative_project(&folder, project)
            .map_err(|error| error.hint("give `--project` as a folder inside the workspace, such as `demo`"))?;
        Ok(Self { folder, project })
    }
}

fn relative_project(workspace: &Path, project: &Path) -> Result<String> {
    let real = folders::existing("project", &workspace.join(project))?;
    match real.strip_prefix(workspace).ok().and_then(Path::to_str) {
        Some("") => Ok(".".to_owned()),
        Some(relative) => Ok(relative.to_owned()),
        None => Err(Error::usage(format!("the project `{}` is outside the workspace", project.display()))),
    }
}
