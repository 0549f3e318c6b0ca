//! The one way that this project runs an image. What is not a field here cannot be switched off.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use report::{Error, Result};
use rustix::process::{getegid, geteuid};

use crate::{Engine, Kind, host};

#[derive(Debug, Clone, Default)]
pub struct Sandbox {
    /// An id or a name that the engine has. Nothing is pulled.
    pub image: String,
    /// Replaces the image's entrypoint.
    pub program: Option<String>,
    pub arguments: Vec<String>,
    /// Names and values. The engine's command line shows them, unless [`Engine::create_as`] is used.
    pub environment: BTreeMap<String, String>,
    /// The only parts of the host that the container sees.
    pub mounts: Vec<Mount>,
    pub has_network: bool,
    /// It joins the network of the container with this id, in place of having one.
    pub loopback_of: Option<String>,
    /// Gives the mounts an SELinux label that containers may use. That changes the host's files.
    pub relabel: bool,
    /// In bytes.
    pub memory: Option<u64>,
    /// Processes and threads.
    pub processes: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct Mount {
    pub source: PathBuf,
    pub target: String,
    pub writable: bool,
}

const NEVER_PULL: &str = "--pull=never";
const NO_NETWORK: &str = "--network=none";

const CONFINEMENT: [&str; 7] = [
    NO_NETWORK,
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--read-only",
    "--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777",
    NEVER_PULL,
    // The stream holds the user's source code, which is not for the host's logs.
    "--log-driver=none",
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
    pub fn create_arguments(&self, engine: &Engine) -> Result<Vec<String>> {
        self.create_arguments_with_grace(engine, Duration::ZERO)
    }

    /// The same, for [`Engine::create_with_grace`].
    pub fn create_arguments_with_grace(&self, engine: &Engine, grace: Duration) -> Result<Vec<String>> {
        self.arguments_with(engine, as_caller(engine)?, grace)
    }

    /// Unless `options` name a user, the container has the image's own.
    pub(crate) fn arguments_with(&self, engine: &Engine, options: Vec<String>, grace: Duration) -> Result<Vec<String>> {
        let confinement = confinement(self.has_network || self.loopback_of.is_some());
        let mut arguments: Vec<String> =
            ["--interactive", "--rm"].into_iter().chain(confinement).map(str::to_owned).collect();
        arguments.extend(self.loopback_of.as_deref().map(network_of));
        arguments.push(format!("--stop-timeout={}", grace.as_secs()));
        arguments.extend(host::container_options(engine.kind));
        arguments.extend(options);
        arguments.extend(self.memory.map(|bytes| format!("--memory={bytes}")));
        arguments.extend(self.processes.map(|count| format!("--pids-limit={count}")));
        arguments.extend(self.environment.iter().map(|(name, value)| format!("--env={name}={value}")));
        for mount in &self.mounts {
            arguments.push(mount.option(self.relabel.then_some(engine.kind))?);
        }
        arguments.extend(self.program.as_ref().map(|program| format!("--entrypoint={program}")));
        arguments.push(self.image.clone());
        arguments.extend(self.arguments.iter().cloned());
        Ok(arguments)
    }
}

impl Engine {
    /// A command line with which a person can run `image` on this host, in the sandbox and as the image's own user.
    pub fn run_command_line(&self, image: &str) -> Vec<String> {
        let mut words = vec![self.kind.to_string()];
        words.extend(self.global_options.iter().cloned());
        words.extend(["run", "--rm", "--interactive"].into_iter().chain(CONFINEMENT).map(str::to_owned));
        words.extend(host::container_options(self.kind));
        words.push(image.to_owned());
        words
    }
}

fn network_of(container: &str) -> String {
    format!("--network=container:{container}")
}

/// Writes a program that stands in for the engine's client at the start of a `PATH`. A sandbox that is started through
/// it joins the network of `container`, where it would have had none.
pub fn client_for_loopback(kind: Kind, container: &str) -> String {
    let joined = network_of(container);
    format!(
        "#!/bin/sh\n\
         for word; do shift; [ \"$word\" != {NO_NETWORK} ] || word={joined}; set -- \"$@\" \"$word\"; done\n\
         PATH=${{PATH#*:}}\n\
         exec {kind} \"$@\"\n"
    )
}

/// The sandbox's options for either engine on any host, which may first have to pull the image.
pub fn portable_confinement(has_network: bool) -> impl Iterator<Item = &'static str> {
    confinement(has_network).filter(|option| *option != NEVER_PULL)
}

fn confinement(has_network: bool) -> impl Iterator<Item = &'static str> {
    CONFINEMENT.into_iter().filter(move |option| !(has_network && *option == NO_NETWORK))
}

/// Like [`Engine::run_command_line`], for a host that is not known.
pub fn portable_command_line(kind: Kind, image: &str) -> Vec<String> {
    let start = [kind.name(), "run", "--rm", "--interactive"].into_iter().chain(portable_confinement(false));
    let options = start.chain(host::portable_options(kind).iter().copied());
    options.map(str::to_owned).chain([image.to_owned()]).collect()
}

/// Options under which what the container writes belongs to the caller.
pub(crate) fn as_caller(engine: &Engine) -> Result<Vec<String>> {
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
    /// Both engines read `--mount` as one CSV record, so each path is a quoted field.
    fn option(&self, relabel: Option<Kind>) -> Result<String> {
        let (source, target) = (mountable(&self.source)?, mountable(self.target.as_ref())?);
        // Docker relabels only through its older syntax, which has no quoting.
        if relabel == Some(Kind::Docker) {
            if let Some(path) = [source, target].into_iter().find(|path| path.contains(':')) {
                return Err(Error::usage(format!("Docker cannot relabel `{path}`, which has a `:`")).hint("rename it"));
            }
            return Ok(format!("--volume={source}:{target}:z{}", if self.writable { "" } else { ",ro" }));
        }
        let access = if self.writable { "" } else { ",readonly" };
        let label = relabel.map_or("", |_| ",relabel=shared");
        let [source, target] = [source, target].map(|path| path.replace('"', "\"\""));
        Ok(format!("--mount=type=bind,\"source={source}\",\"target={target}\"{access}{label}"))
    }
}

fn mountable(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(['\n', '\r'])).ok_or_else(|| {
        Error::usage(format!("cannot mount {path:?}, whose name has a line break or is not UTF-8"))
            .hint("rename the folder")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn option(source: &str, writable: bool) -> Result<String> {
        Mount { source: source.into(), target: "/workspace".into(), writable }.option(None)
    }

    #[test]
    fn relabelling_keeps_a_mount_read_only() {
        let relabelled = |source: &str, kind| {
            Mount { source: source.into(), target: "/w".into(), writable: false }.option(Some(kind))
        };
        assert_eq!(relabelled("/a", Kind::Docker).unwrap(), "--volume=/a:/w:z,ro");
        assert_eq!(
            relabelled("/a", Kind::Podman).unwrap(),
            r#"--mount=type=bind,"source=/a","target=/w",readonly,relabel=shared"#
        );
        assert!(relabelled("/a:/b", Kind::Docker).is_err());
    }

    #[test]
    fn a_folder_name_cannot_add_mount_options() {
        assert_eq!(
            option(r#"/a b,c:d"e"#, false).unwrap(),
            r#"--mount=type=bind,"source=/a b,c:d""e","target=/workspace",readonly"#
        );
        assert_eq!(option("/a", true).unwrap(), r#"--mount=type=bind,"source=/a","target=/workspace""#);
        assert_eq!(option("/a\nb", false).unwrap_err().kind, report::Kind::Usage);
    }
}
