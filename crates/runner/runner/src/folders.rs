//! The folders of the host that a container may be given.

use std::path::{Path, PathBuf};

use report::{Error, Result};

/// Where engines keep their sockets, for root and for other users.
const SOCKET_FOLDERS: [&str; 5] = ["/run", "/var/run", "/run/podman", "/run/containerd", "/run/docker"];
/// The folders in a home that hold keys and logins.
const KEY_FOLDERS: [&str; 7] =
    [".aws", ".config/containers", ".docker/desktop", ".docker/run", ".gnupg", ".kube", ".ssh"];

/// `folder` is a real path, and `what` its name in an error.
pub fn refuse_private(what: &str, folder: &Path) -> Result<()> {
    let Some(private) = private_places().into_iter().find(|place| place.starts_with(folder)) else { return Ok(()) };
    let cause =
        if private == folder { "is private".to_owned() } else { format!("would expose `{}`", private.display()) };
    Err(Error::usage(format!("the {what} `{}` {cause}", folder.display()))
        .hint("give the folder of one checkout; a home folder or an engine's socket is never mounted"))
}

/// The real path of the given folder, or else of the git worktree around this one, or else of this one.
pub fn workspace(given: Option<&Path>) -> Result<PathBuf> {
    let real = existing("workspace", given.unwrap_or(Path::new(".")))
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

/// Gives its real path.
pub fn existing(what: &str, path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().ok().filter(|real| real.is_dir());
    real.ok_or_else(|| Error::usage(format!("the {what} `{}` is not a folder", path.display())))
}

/// The real paths that no mounted folder may hold.
fn private_places() -> Vec<PathBuf> {
    let home = std::env::home_dir();
    let runtime = std::env::var("XDG_RUNTIME_DIR").ok().filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let mut places = Vec::new();
    places.extend(home.clone());
    if let Some(runtime) = runtime {
        places.extend([runtime.clone(), runtime.join("podman")]);
    }
    if let Some(home) = home {
        places.extend(KEY_FOLDERS.map(|name| home.join(name)));
    }
    for variable in ["DOCKER_HOST", "CONTAINER_HOST"] {
        if let Ok(address) = std::env::var(variable)
            && let Some(socket) = address.strip_prefix("unix://")
        {
            places.push(socket.into());
        }
    }
    places.extend(crate::source::state_root());
    places.extend(SOCKET_FOLDERS.map(PathBuf::from));
    places.iter().filter_map(|place| place.canonicalize().ok()).collect()
}
