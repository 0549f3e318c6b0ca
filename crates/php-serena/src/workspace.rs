//! The one folder that a container sees.

use std::path::{Path, PathBuf};

use report::{Error, Result};

/// Where engines keep their sockets, for root and for other users.
const SOCKET_FOLDERS: [&str; 5] = ["/run", "/var/run", "/run/podman", "/run/containerd", "/run/docker"];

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
        let hint = "give `--project` as a folder inside the workspace, such as `demo`";
        let real = existing_folder("project", &folder.join(project)).map_err(|error| error.hint(hint))?;
        let inside = real.strip_prefix(&folder).ok().and_then(Path::to_str).ok_or_else(|| {
            Error::usage(format!("the project `{}` is outside the workspace", project.display())).hint(hint)
        })?;
        Ok(Self { project: if inside.is_empty() { "." } else { inside }.to_owned(), folder })
    }
}

/// The real path of the given folder, or else of the git worktree around this one, or else of this one.
pub fn folder(given: Option<&Path>) -> Result<PathBuf> {
    let real = existing_folder("workspace", given.unwrap_or(Path::new(".")))
        .map_err(|error| error.hint("give the folder of your checkout"))?;
    // In a linked worktree `.git` is a file. A home folder under git is no checkout.
    let is_worktree = |it: &&Path| it.join(".git").exists() && Some(*it) != std::env::home_dir().as_deref();
    Ok(real.ancestors().find(is_worktree).filter(|_| given.is_none()).unwrap_or(&real).to_owned())
}

fn existing_folder(what: &str, path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().ok().filter(|real| real.is_dir());
    real.ok_or_else(|| Error::usage(format!("the {what} `{}` is not a folder", path.display())))
}

fn private_places() -> Vec<PathBuf> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let sockets = ["DOCKER_HOST", "CONTAINER_HOST"]
        .into_iter()
        .filter_map(|name| Some(variable(name)?.strip_prefix("unix://")?.into()));
    let runtime = variable("XDG_RUNTIME_DIR").map(PathBuf::from);
    let home = std::env::home_dir();
    let below = [
        runtime.as_ref().map(|it| it.join("podman")),
        home.as_ref().map(|it| it.join(".docker/desktop")),
        home.as_ref().map(|it| it.join(".docker/run")),
    ];
    let places = home
        .into_iter()
        .chain(runtime)
        .chain(below.into_iter().flatten())
        .chain(sockets)
        .chain(SOCKET_FOLDERS.map(PathBuf::from));
    places.filter_map(|place| place.canonicalize().ok()).collect()
}
