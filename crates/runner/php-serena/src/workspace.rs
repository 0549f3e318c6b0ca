//! The one folder that a container sees.

use std::path::{Path, PathBuf};

use report::{Error, Result};

/// Where engines keep their sockets, for root and for other users.
const SOCKET_FOLDERS: [&str; 5] = ["/run", "/var/run", "/run/podman", "/run/containerd", "/run/docker"];

#[derive(Clone)]
pub struct Workspace {
    pub folder: PathBuf,
    /// Relative to `folder`, and free of links.
    pub project: String,
}

impl Workspace {
    pub fn open(given: Option<&Path>, project: &Path) -> Result<Self> {
        let folder = folder(given)?;
        if let Some(private) = private_places().iter().find(|place| place.starts_with(&folder)) {
            return Err(Error::usage(format!(
                "the workspace `{}` would expose `{}`",
                folder.display(),
                private.display()
            ))
            .hint("give the folder of one checkout; a home folder or an engine's socket is never mounted"));
        }
        let project = relative_project(&folder, project)
            .map_err(|error| error.hint("give `--project` as a folder inside the workspace, such as `demo`"))?;
        Ok(Self { folder, project })
    }
}

/// The real path of the given folder, or else of the git worktree around this one, or else of this one.
pub fn folder(given: Option<&Path>) -> Result<PathBuf> {
    let real = existing_folder("workspace", given.unwrap_or(Path::new(".")))
        .map_err(|error| error.hint("give the folder of your checkout"))?;
    if given.is_none()
        && let Some(worktree) = real.ancestors().find(|ancestor| is_worktree(ancestor))
    {
        return Ok(worktree.to_owned());
    }
    Ok(real)
}

/// In a linked worktree `.git` is a file. A home folder under git is no checkout.
fn is_worktree(folder: &Path) -> bool {
    folder.join(".git").exists() && std::env::home_dir().as_deref() != Some(folder)
}

fn relative_project(workspace: &Path, project: &Path) -> Result<String> {
    let real = existing_folder("project", &workspace.join(project))?;
    match real.strip_prefix(workspace).ok().and_then(Path::to_str) {
        Some("") => Ok(".".to_owned()),
        Some(relative) => Ok(relative.to_owned()),
        None => Err(Error::usage(format!("the project `{}` is outside the workspace", project.display()))),
    }
}

fn existing_folder(what: &str, path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().ok().filter(|real| real.is_dir());
    real.ok_or_else(|| Error::usage(format!("the {what} `{}` is not a folder", path.display())))
}

/// The real paths that no workspace may hold.
fn private_places() -> Vec<PathBuf> {
    let home = std::env::home_dir();
    let runtime = std::env::var("XDG_RUNTIME_DIR").ok().filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let mut places = Vec::new();
    places.extend(home.clone());
    if let Some(runtime) = runtime {
        places.extend([runtime.clone(), runtime.join("podman")]);
    }
    if let Some(home) = home {
        places.extend([home.join(".docker/desktop"), home.join(".docker/run")]);
    }
    for variable in ["DOCKER_HOST", "CONTAINER_HOST"] {
        if let Ok(address) = std::env::var(variable)
            && let Some(socket) = address.strip_prefix("unix://")
        {
            places.push(socket.into());
        }
    }
    places.extend(SOCKET_FOLDERS.map(PathBuf::from));
    places.iter().filter_map(|place| place.canonicalize().ok()).collect()
}
