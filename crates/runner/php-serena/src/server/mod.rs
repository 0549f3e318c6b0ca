//! The server's container, with the [`Guard`] that every call passes. When its mounts no longer cover the checkout,
//! a new container takes its place before the call.

mod notices;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use engine::{Container, Engine, Mount};
use report::{Error, Result};
use serde_json::Value;

use crate::cache::{Claim, Lease, Scope};
use crate::sandbox::watchdog::{self, Watchdog};
use crate::sandbox::{Guard, Undone};
use crate::settings::{GRACE_FOR_EDITS, Settings, WORKSPACE_MOUNT};
use crate::{php, private};

/// The hidden command that is the [`Watchdog`].
pub const WATCHDOG_COMMAND: &str = "watchdog";
/// For the engine to begin and to finish stopping a container, beside the grace itself.
const ENGINES_DELAY: Duration = Duration::from_secs(2);

pub fn be_watchdog() -> Result<()> {
    watchdog::serve(php::ECOSYSTEM, GRACE_FOR_EDITS + ENGINES_DELAY)
}

pub struct Server {
    pub settings: Settings,
    /// For the launcher.
    extra_arguments: Vec<String>,
    state: Mutex<State>,
}

struct State {
    guard: Guard,
    /// `None` once it is closed.
    container: Option<Container>,
    lease: Option<Lease>,
    watchdog: Option<Watchdog>,
    /// What the next reply must say: why its container is new, and what was taken back.
    renewed_for: BTreeSet<PathBuf>,
    undone: Vec<Undone>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Covered {
    BySameContainer,
    /// The caller must start it. The old one has gone, with any calls that were open.
    ByNewContainer,
}

impl Server {
    /// With the cache if its lease is free. `extra_arguments` go to the launcher.
    pub fn create(mut settings: Settings, extra_arguments: &[String]) -> Result<Self> {
        let lease = match settings.cache.as_ref().map(Scope::claim).transpose()? {
            Some(Claim::Granted(lease)) => Some(lease),
            Some(Claim::InUse { holder }) => {
                eprintln!("note: the cache is in use by {holder}, so this session starts without it");
                settings.cache = None;
                None
            }
            None => None,
        };
        let server = Self::create_under_lease(settings, extra_arguments)?;
        server.state().lease = lease;
        Ok(server)
    }

    /// The caller must have the lease of the cache.
    pub fn create_under_lease(settings: Settings, extra_arguments: &[String]) -> Result<Self> {
        let guard = Guard::new(&settings.workspace.folder, php::ECOSYSTEM, settings.is_writable(), &settings.exposed);
        let watchdog = match settings.is_writable() {
            true => Some(Watchdog::start(Command::new(std::env::current_exe()?).arg(WATCHDOG_COMMAND))?),
            false => None,
        };
        let state =
            State { guard, container: None, lease: None, watchdog, renewed_for: BTreeSet::new(), undone: Vec::new() };
        let server = Self { settings, extra_arguments: extra_arguments.to_vec(), state: Mutex::new(state) };
        server.renew(&mut server.state())?;
        Ok(server)
    }

    /// The command that starts the container.
    pub fn start(&self) -> Result<Command> {
        Ok(self.state().container()?.start())
    }

    pub fn is_running(&self) -> Result<bool> {
        self.state().container()?.is_running()
    }

    pub fn masked(&self) -> Vec<PathBuf> {
        self.state().guard.masked()
    }

    pub fn read_only(&self) -> Vec<PathBuf> {
        self.state().guard.read_only()
    }

    pub fn begin_call(&self) -> Result<Covered> {
        let covered = self.cover()?;
        let mut state = self.state();
        state.guard.begin_call();
        state.publish()?;
        Ok(covered)
    }

    /// Makes sure that the container's mounts cover the checkout as it is now.
    pub fn cover(&self) -> Result<Covered> {
        let mut state = self.state();
        state.container()?;
        let gaps = state.guard.gaps()?;
        if gaps.is_empty() {
            return Ok(Covered::BySameContainer);
        }
        self.renew(&mut state)?;
        state.renewed_for.extend(gaps);
        state.publish()?;
        Ok(Covered::ByNewContainer)
    }

    /// Amends the call's MCP result, and tells whether it has. Without one, the next result has what there is to say.
    pub fn end_call(&self, result: Option<&mut Value>) -> Result<bool> {
        let mut state = self.state();
        let open_secrets = state.guard.end_call(result.as_deref().and_then(notices::has_leftovers))?;
        state.publish()?;
        let Some(result) = result.and_then(Value::as_object_mut) else { return Ok(false) };
        let (renewed_for, undone) = (std::mem::take(&mut state.renewed_for), std::mem::take(&mut state.undone));
        Ok(notices::amend(result, &open_secrets, &undone, &renewed_for))
    }

    /// Returns when the container is gone, and has left no host file.
    pub fn close(&self) {
        let mut state = self.state();
        state.container = None;
        if let Err(error) = state.guard.finish().and_then(|()| state.publish()) {
            eprintln!("warning: {}", error.message);
        }
        (state.lease, state.watchdog) = (None, None);
    }

    fn renew(&self, state: &mut State) -> Result<()> {
        state.container = None;
        let mounts = state.guard.cover(WORKSPACE_MOUNT, || self.stand_in_folder())?;
        let tracked = state.guard.tracked_though_ignored();
        let image = &self.settings.image;
        let guessed = image.guess().and_then(|(engine, name)| self.create_in(&engine, &name, &mounts, tracked).ok());
        state.container = Some(match guessed {
            Some(container) => container,
            None => image.locate().and_then(|(engine, id)| self.create_in(&engine, &id, &mounts, tracked))?,
        });
        Ok(())
    }

    /// A cell that could write there could have any file of the host mounted.
    fn stand_in_folder(&self) -> Result<PathBuf> {
        let folder = private::runtime_folder();
        private::create("the runtime folder", &folder)?;
        if fs_err::canonicalize(&folder)?.starts_with(&self.settings.workspace.folder) {
            return Err(Error::usage(format!("the runtime folder `{}` is inside the workspace", folder.display()))
                .hint("set `TMPDIR` to a folder outside it"));
        }
        Ok(folder)
    }

    /// The engine is asked for the image's interface meanwhile, which takes about as long.
    fn create_in(&self, engine: &Engine, image: &str, mounts: &[Mount], tracked: &[String]) -> Result<Container> {
        let mut sandbox = self.settings.sandbox(image.to_owned());
        sandbox.mounts.extend_from_slice(mounts);
        sandbox.arguments.extend(tracked.iter().map(|path| format!("--tracked={path}")));
        sandbox.arguments.extend_from_slice(&self.extra_arguments);
        std::thread::scope(|scope| {
            let interface = scope.spawn(|| self.settings.image.check_interface(engine, image));
            let container = engine.create_with_grace(&sandbox, self.settings.grace());
            interface.join().expect("asking the engine does not panic").and(container)
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.close();
    }
}

impl State {
    fn container(&self) -> Result<&Container> {
        self.container.as_ref().ok_or_else(|| Error::refused("the session has ended"))
    }

    /// Tells the user what the guard has done, since a reply may never be read, and the watchdog what is left to it.
    fn publish(&mut self) -> Result<()> {
        for undone in self.guard.take_undone() {
            eprintln!("warning: {undone}, since the host would run it unasked");
            self.undone.push(undone);
        }
        match &mut self.watchdog {
            Some(watchdog) => watchdog.tell(self.guard.active_watch()),
            None => Ok(()),
        }
    }
}
