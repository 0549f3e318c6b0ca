//! The one way that this project runs an image. What is not a field here cannot be switched off.

use std::path::PathBuf;

use report::{Error, Result};
use rustix::process::{getegid, geteuid};

use crate::{Engine, Kind, host};

#[derive(Debug, Clone, Default)]
pub struct Sandbox {
    /// An image id, so that nothing is ever pulled.
    pub image: String,
    /// Replaces the image's entrypoint.
    pub program: Option<String>,
    pub arguments: Vec<String>,
    /// The only part of the host that the container sees.
    pub mount: Option<Mount>,
}

#[derive(Debug, Clone)]
pub struct Mount {
    pub source: PathBuf,
    pub target: String,
    pub writable: bool,
}

const CONFINEMENT: [&str; 8] = [
    "--network=none",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--read-only",
    "--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777",
    "--pull=never",
    // The stream holds the user's source code, which is not for the host's logs.
    "--log-driver=none",
    "--stop-timeout=0",
];

impl Sandbox {
    /// The same sandbox, running `command` in place of the entrypoint.
    #[must_use]
    pub fn running(mut self, command: &[String]) -> Self {
        self.program = command.first().cloned();
        self.arguments = command.iter().skip(1).cloned().collect();
        self
    }

    /// The arguments that follow `create`.
    pub(crate) fn create_arguments(&self, engine: &Engine) -> Result<Vec<String>> {
        let mut arguments: Vec<String> =
            ["--interactive", "--rm"].into_iter().chain(CONFINEMENT).map(str::to_owned).collect();
        arguments.extend(host::container_options(engine.kind));
        arguments.extend(as_caller(engine)?);
        arguments.extend(self.mount.as_ref().map(Mount::option).transpose()?);
        arguments.extend(self.program.as_ref().map(|program| format!("--entrypoint={program}")));
        arguments.push(self.image.clone());
        arguments.extend(self.arguments.iter().cloned());
        Ok(arguments)
    }
}

impl Engine {
    /// A command line with which a person can run `image` on this host.
    pub fn run_command_line(&self, image: &str) -> Vec<String> {
        let mut words = vec![self.kind.to_string()];
        words.extend(self.global_options.iter().cloned());
        words.extend(["run", "--rm", "--interactive", "--network=none"].map(str::to_owned));
        words.extend(host::container_options(self.kind));
        words.push(image.to_owned());
        words
    }
}

/// Options under which what the container writes belongs to the caller.
fn as_caller(engine: &Engine) -> Result<Vec<String>> {
    let user = format!("--user={}:{}", geteuid().as_raw(), getegid().as_raw());
    Ok(match engine.kind {
        _ if geteuid().is_root() => vec![user],
        Kind::Podman => vec![user, "--userns=keep-id".to_owned()],
        // Rootless Docker has no `keep-id`: there, the container's root is the caller.
        Kind::Docker if engine.read(["info", "--format={{.SecurityOptions}}"])?.contains("name=rootless") => {
            vec!["--user=0:0".to_owned()]
        }
        Kind::Docker => vec![user],
    })
}

impl Mount {
    /// Both engines read `--mount` as one CSV record, so the path is a quoted field.
    fn option(&self) -> Result<String> {
        let source = self.source.to_str().filter(|path| !path.contains(['\n', '\r'])).ok_or_else(|| {
            Error::usage(format!("cannot mount {:?}, whose name has a line break or is not UTF-8", self.source))
                .hint("rename the folder")
        })?;
        let access = if self.writable { "" } else { ",readonly" };
        Ok(format!("--mount=type=bind,\"source={}\",target={}{access}", source.replace('"', "\"\""), self.target))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn option(source: &str, writable: bool) -> Result<String> {
        Mount { source: source.into(), target: "/workspace".into(), writable }.option()
    }

    #[test]
    fn a_folder_name_cannot_add_mount_options() {
        assert_eq!(
            option(r#"/a b,c:d"e"#, false).unwrap(),
            r#"--mount=type=bind,"source=/a b,c:d""e",target=/workspace,readonly"#
        );
        assert_eq!(option("/a", true).unwrap(), r#"--mount=type=bind,"source=/a",target=/workspace"#);
        assert_eq!(option("/a\nb", false).unwrap_err().kind, report::Kind::Usage);
    }
}
