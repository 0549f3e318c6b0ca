//! Where a resolver runs. It sees none of the host's settings, so a lock follows from the pins and the index alone.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use report::Result;
use store::Cache;

/// How this machine reaches a server and trusts it, which cannot change what the server says.
const ROUTE_VARIABLES: [&str; 9] = [
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

/// A resolver tries a silent server once more, and so gives up within a minute.
pub const SILENCE_SECONDS: u32 = 25;

/// A scratch folder that only this user can read, since a resolver's settings hold logins.
pub struct Workshop(tempfile::TempDir);

impl Workshop {
    pub fn new(cache: &Cache) -> Result<Self> {
        let folder = cache.scratch()?;
        fs_err::set_permissions(folder.path(), PermissionsExt::from_mode(0o700))?;
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

/// Runs `program` in `folder`, which is also its home.
pub fn command(program: &Path, folder: &Path) -> Command {
    let is_route = |name: &str| ROUTE_VARIABLES.iter().any(|known| known.eq_ignore_ascii_case(name));
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::vars_os().filter(|(name, _)| is_route(&name.to_string_lossy())));
    command.env("PATH", "/usr/bin:/bin").env("LC_ALL", "C.UTF-8").env("HOME", folder).current_dir(folder);
    command
}
