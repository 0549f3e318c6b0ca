//! What the pipeline needs of an engine. Its decisions are tested against a stand-in for these traits.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use names::Platform;
use report::Result;

use crate::{Container, Engine, Finished, Image, Kind, Sandbox, sandbox};

/// Finds the engine on first use, so that a command with nothing to build or run needs none.
pub trait EngineSource: Send + Sync {
    fn engine(&self) -> Result<&dyn ContainerEngine>;
    /// Refuses unless the engine can run the programs of a foreign platform.
    fn require_emulator(&self, platform: Platform) -> Result<()>;
}

/// Who a container runs as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum User {
    Caller,
    /// The one that the image's config names.
    OfImage,
    Numbered {
        uid: u32,
        gid: u32,
    },
}

impl User {
    pub(crate) fn options(self, engine: &Engine) -> Result<Vec<String>> {
        match self {
            Self::Caller => sandbox::as_caller(engine),
            Self::OfImage => Ok(Vec::new()),
            Self::Numbered { uid, gid } => Ok(vec![format!("--user={uid}:{gid}")]),
        }
    }
}

/// [`Engine`] documents each method.
pub trait ContainerEngine: Send + Sync {
    fn kind(&self) -> Kind;
    fn runs_natively(&self, platform: Platform) -> Result<bool>;
    fn build(
        &self,
        context: &Path,
        platform: Platform,
        arguments: &[(&str, String)],
        folder: &Path,
        on_line: &mut dyn FnMut(&str),
    ) -> Result<PathBuf>;
    fn loaded(&self, image: &Image<'_>, tag: &str) -> Result<Option<String>>;
    fn load(&self, image: &Image<'_>, tag: &str) -> Result<String>;
    fn create(&self, sandbox: &Sandbox, user: User) -> Result<Box<dyn Created>>;
    fn run_command_line(&self, image: &str) -> Vec<String>;
}

/// A container that has not been started, and is removed when this is dropped. [`Container`] documents each method.
pub trait Created: Sync {
    fn run(self: Box<Self>, input: &[u8], timeout: Duration) -> Result<Finished>;
    fn start(&self) -> Command;
    fn id(&self) -> &str;
    fn exec(&self, words: &[String]) -> Command;
    fn kill(&self);
}

impl ContainerEngine for Engine {
    fn kind(&self) -> Kind {
        self.kind
    }

    fn runs_natively(&self, platform: Platform) -> Result<bool> {
        Engine::runs_natively(self, platform)
    }

    fn build(
        &self,
        context: &Path,
        platform: Platform,
        arguments: &[(&str, String)],
        folder: &Path,
        on_line: &mut dyn FnMut(&str),
    ) -> Result<PathBuf> {
        Engine::build(self, context, platform, arguments, folder, on_line)
    }

    fn loaded(&self, image: &Image<'_>, tag: &str) -> Result<Option<String>> {
        Engine::loaded(self, image, tag)
    }

    fn load(&self, image: &Image<'_>, tag: &str) -> Result<String> {
        Engine::load(self, image, tag)
    }

    fn create(&self, sandbox: &Sandbox, user: User) -> Result<Box<dyn Created>> {
        Ok(Box::new(self.create_as(sandbox, user, Duration::ZERO)?))
    }

    fn run_command_line(&self, image: &str) -> Vec<String> {
        Engine::run_command_line(self, image)
    }
}

impl Created for Container {
    fn run(self: Box<Self>, input: &[u8], timeout: Duration) -> Result<Finished> {
        Container::run(*self, input, timeout)
    }

    fn start(&self) -> Command {
        Container::start(self)
    }

    fn id(&self) -> &str {
        Container::id(self)
    }

    fn exec(&self, words: &[String]) -> Command {
        Container::exec(self, words)
    }

    fn kill(&self) {
        Container::kill(self);
    }
}
