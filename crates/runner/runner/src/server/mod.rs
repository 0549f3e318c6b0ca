//! A server's container, with the [`Guard`]s that every call passes. When its mounts no longer cover its folders, a
//! new container takes its place before the call.

mod notices;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use engine::{Container, Engine, Mount};
pub use notices::KIND_KEY;
use report::{Error, Result};
use serde_json::Value;

use crate::sandbox::watchdog::{self, Watchdog};
use crate::sandbox::{Folder, Guard, Undone};
use crate::{Background, Wanted, private, secrets};

/// On TERM a server that writes gets this long to finish, or to take back, what it has begun.
pub const GRACE_FOR_EDITS: Duration = Duration::from_secs(3);
/// For the engine to begin and to finish stopping a container, beside the grace itself.
const ENGINES_DELAY: Duration = Duration::from_secs(2);

pub(crate) fn be_watchdog() -> Result<()> {
    watchdog::serve(secrets::ECOSYSTEM, GRACE_FOR_EDITS + ENGINES_DELAY)
}

/// What is particular to one kind of server.
pub trait Profile: Send + Sync + 'static {
    /// Tells the model what a new container no longer has.
    const LOST_IN_RENEWAL: &str;

    fn image(&self) -> &Wanted;
    /// The user's folders that it gets.
    fn folders(&self) -> Vec<Folder>;
    /// `image` is an id or a name in `engine`.
    fn create(&self, engine: &Engine, image: &str, cover: &Cover) -> Result<Container>;

    /// `start` has pipes for stdin and stdout.
    fn spawn(&self, start: &mut Command) -> Result<Child> {
        Ok(start.spawn()?)
    }

    /// What the model must be told of the sandbox, where the server cannot know it.
    fn instructions(&self) -> Option<String> {
        None
    }

    /// Whether something that a call has started still runs, if its result says.
    fn has_leftovers(_result: &Value) -> Option<bool> {
        None
    }

    /// For when the container is gone.
    fn close(&self) {}
}

/// What the guards ask of a new container.
#[derive(Default)]
pub struct Cover {
    /// They lie over the folders' own mounts.
    pub mounts: Vec<Mount>,
    /// Files that git tracks although it ignores them.
    pub tracked: Vec<String>,
}

pub struct Server<P: Profile> {
    pub profile: P,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    guards: Vec<Guard>,
    /// `None` once it is closed.
    container: Option<Container>,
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

impl<P: Profile> Server<P> {
    pub fn create(profile: P) -> Result<Self> {
        let folders = profile.folders();
        let watchdog = match folders.iter().any(|folder| folder.is_writable) {
            true => Some(Watchdog::start(&mut Background::Watchdog.command()?)?),
            false => None,
        };
        let guards = folders.into_iter().map(|folder| Guard::new(folder, secrets::ECOSYSTEM)).collect();
        let server = Self { profile, state: Mutex::new(State { guards, watchdog, ..State::default() }) };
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
        self.state().guards.iter().flat_map(Guard::masked).collect()
    }

    pub fn read_only(&self) -> Vec<PathBuf> {
        self.state().guards.iter().flat_map(Guard::read_only).collect()
    }

    pub fn begin_call(&self) -> Result<Covered> {
        let covered = self.cover()?;
        let mut state = self.state();
        state.guards.iter_mut().for_each(Guard::begin_call);
        state.publish()?;
        Ok(covered)
    }

    /// Makes sure that the container's mounts cover the folders as they are now.
    pub fn cover(&self) -> Result<Covered> {
        let mut state = self.state();
        state.container()?;
        let gaps = state.of_all(Guard::gaps)?;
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
        let has_leftovers = result.as_deref().and_then(P::has_leftovers);
        let open_secrets = state.of_all(|guard| guard.end_call(has_leftovers))?;
        state.publish()?;
        let Some(result) = result.and_then(Value::as_object_mut) else { return Ok(false) };
        let (renewed_for, undone) = (std::mem::take(&mut state.renewed_for), std::mem::take(&mut state.undone));
        Ok(notices::amend(result, &open_secrets, &undone, &renewed_for, P::LOST_IN_RENEWAL))
    }

    /// Returns when the container is gone, and has left no host file.
    pub fn close(&self) {
        let mut state = self.state();
        state.container = None;
        if let Err(error) = state.guards.iter_mut().try_for_each(Guard::finish).and_then(|()| state.publish()) {
            eprintln!("warning: {}", error.message);
        }
        state.watchdog = None;
        self.profile.close();
    }

    fn renew(&self, state: &mut State) -> Result<()> {
        state.container = None;
        let mut cover = Cover::default();
        for guard in &mut state.guards {
            cover.mounts.extend(guard.cover(|| self.stand_in_folder())?);
            cover.tracked.extend_from_slice(guard.tracked_though_ignored());
        }
        let image = self.profile.image();
        let guessed = image.guess().and_then(|(engine, name)| self.profile.create(&engine, &name, &cover).ok());
        state.container = Some(match guessed {
            Some(container) => container,
            None => image.locate().and_then(|(engine, id)| self.profile.create(&engine, &id, &cover))?,
        });
        Ok(())
    }

    /// A server that could write there could have any file of the host mounted.
    fn stand_in_folder(&self) -> Result<PathBuf> {
        let folder = private::runtime_folder();
        private::create("the runtime folder", &folder)?;
        let real = fs_err::canonicalize(&folder)?;
        if self.profile.folders().iter().any(|mounted| real.starts_with(&mounted.path)) {
            return Err(Error::usage(format!("the runtime folder `{}` is inside the workspace", folder.display()))
                .hint("set `TMPDIR` to a folder outside it"));
        }
        Ok(folder)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<P: Profile> Drop for Server<P> {
    fn drop(&mut self) {
        self.close();
    }
}

impl State {
    fn container(&self) -> Result<&Container> {
        self.container.as_ref().ok_or_else(|| Error::refused("the session has ended"))
    }

    fn of_all(&mut self, paths: impl Fn(&mut Guard) -> Result<BTreeSet<PathBuf>>) -> Result<BTreeSet<PathBuf>> {
        let each: Vec<_> = self.guards.iter_mut().map(paths).collect::<Result<_>>()?;
        Ok(each.into_iter().flatten().collect())
    }

    /// Tells the user what the guards have done, since a reply may never be read, and the watchdog what is left to it.
    fn publish(&mut self) -> Result<()> {
        for undone in self.guards.iter_mut().flat_map(Guard::take_undone) {
            eprintln!("warning: {undone}, since the host would run it unasked");
            self.undone.push(undone);
        }
        let watches: Vec<_> = self.guards.iter().filter_map(Guard::active_watch).collect();
        self.watchdog.as_mut().map_or(Ok(()), |watchdog| watchdog.tell(&watches))
    }
}
