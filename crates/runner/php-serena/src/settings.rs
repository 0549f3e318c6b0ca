//! The settings of a session, and the container that follows from them.

use std::path::PathBuf;
use std::time::Duration;

use engine::{Mount, Sandbox};
use names::Digest;
use runner::flags::Limits;
use runner::server::GRACE_FOR_EDITS;
use runner::{Wanted, sandbox};
use serde::{Deserialize, Serialize, Serializer};

use crate::cache::Scope;
use crate::session::Timeouts;
use crate::workspace::Workspace;

pub const WORKSPACE_MOUNT: &str = "/workspace";
const CACHE_MOUNT: &str = "/cache";
/// Below what Claude Code, Codex and Gemini CLI show a model whole.
pub const DEFAULT_MAX_REPLY_CHARS: u32 = 35_000;

/// Checked, with no engine asked yet.
#[derive(Clone)]
pub struct Settings {
    pub workspace: Workspace,
    pub image: Wanted,
    pub cache: Option<Scope>,
    pub languages: Option<String>,
    pub access: Access,
    /// The secrets that are not masked, relative to the workspace and in order.
    pub exposed: Vec<PathBuf>,
    pub memories: Memories,
    pub request_seconds: u32,
    pub startup_seconds: u32,
    /// Of a reply to an agent; 0 is no limit.
    pub max_reply_chars: u32,
    pub limits: Limits,
    pub is_offline: bool,
    pub relabel: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    ReadOnly,
    Write,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Memories {
    Session,
    Project,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Interface {
    Repl,
    Tools,
}

impl Interface {
    /// For `run` and for the launcher.
    pub fn argument(self) -> String {
        let name = match self {
            Self::Repl => "repl",
            Self::Tools => "tools",
        };
        format!("--interface={name}")
    }
}

/// What two sessions must share to give the same answers with the same rights. As JSON, a list in this order.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Identity {
    workspace: String,
    project: String,
    image: Digest,
    languages: Option<String>,
    is_writable: bool,
    memories: Memories,
    exposed: Vec<PathBuf>,
}

impl Serialize for Identity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { workspace, project, image, languages, is_writable, memories, exposed } = self;
        (workspace, project, image, languages, is_writable, memories, exposed).serialize(serializer)
    }
}

impl Settings {
    pub fn is_writable(&self) -> bool {
        self.access == Access::Write
    }

    pub fn identity(&self) -> Identity {
        Identity {
            workspace: self.workspace.folder.to_string_lossy().into_owned(),
            project: self.workspace.project.clone(),
            image: self.image.digest,
            languages: self.languages.clone(),
            is_writable: self.is_writable(),
            memories: self.memories,
            exposed: self.exposed.clone(),
        }
    }

    pub fn timeouts(&self) -> Timeouts {
        Timeouts {
            startup: Duration::from_secs(self.startup_seconds.into()),
            request: Duration::from_secs(self.request_seconds.into()),
        }
    }

    /// How long the container has between TERM and KILL.
    pub fn grace(&self) -> Duration {
        if self.is_writable() { GRACE_FOR_EDITS } else { Duration::ZERO }
    }

    /// The flags that the launcher shares with this program.
    pub fn launcher_arguments(&self) -> Vec<String> {
        let access = match self.access {
            Access::ReadOnly => "--read-only",
            Access::Write => "--write",
        };
        let mut arguments = vec![
            format!("--project={}", self.workspace.project),
            access.to_owned(),
            format!("--request-timeout={}", self.request_seconds),
            format!("--startup-timeout={}", self.startup_seconds),
        ];
        if let Some(languages) = &self.languages {
            arguments.push(format!("--languages={languages}"));
        }
        if self.memories == Memories::Project {
            arguments.push("--memories=project".to_owned());
        }
        arguments
    }

    /// Without the mounts that cover single files of the checkout.
    pub fn sandbox(&self, image: String) -> Sandbox {
        let mut arguments = self.launcher_arguments();
        arguments.push(format!("--host-workspace={}", self.workspace.folder.display()));
        arguments.push(format!("--max-reply-chars={}", self.max_reply_chars));
        if self.is_writable() {
            arguments.extend(sandbox::head_moved(&self.workspace.folder).map(|time| format!("--head-moved={time}")));
        }
        let checkout = self.workspace.folder.clone();
        let mut mounts = vec![Mount { source: checkout, target: WORKSPACE_MOUNT.into(), writable: self.is_writable() }];
        if let Some(scope) = &self.cache {
            mounts.push(Mount { source: scope.symbols(), target: CACHE_MOUNT.into(), writable: true });
            arguments.push(format!("--cache={CACHE_MOUNT}"));
        }
        Sandbox {
            image,
            arguments,
            mounts,
            relabel: self.relabel,
            memory: self.limits.memory(),
            processes: self.limits.processes(),
            ..Sandbox::default()
        }
    }
}
