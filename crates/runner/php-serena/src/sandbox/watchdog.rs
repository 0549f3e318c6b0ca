//! A process that sweeps the checkout if the runner is killed during a call. It gets a line of JSON for each change
//! of the active [`Watch`], and its input ends however the runner does.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use report::{Error, Result};

use super::tree::Tree;
use super::{Ecosystem, Watch};

pub struct Watchdog(Child);

impl Watchdog {
    /// `command` must call [`serve`].
    pub fn start(command: &mut Command) -> Result<Self> {
        // Its own process group, so that a signal to the runner's group does not end it too.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self(command.spawn()?))
    }

    pub fn tell(&mut self, watch: Option<&Watch>) -> Result<()> {
        let line = serde_json::to_string(&watch).map_err(|error| {
            Error::usage(format!("cannot watch what the host runs: {error}")).hint("give that file a name in UTF-8")
        })?;
        let input = self.0.stdin.as_mut().expect("the watchdog's stdin is a pipe");
        Ok(input.write_all(format!("{line}\n").as_bytes())?)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}

/// `afterlife` is the longest that a container writes once its runner is gone.
pub fn serve(ecosystem: Ecosystem, afterlife: Duration) -> Result<()> {
    let told = std::io::stdin().lines().map_while(|line| serde_json::from_str::<Option<Watch>>(&line.ok()?).ok());
    let Some(watch) = told.last().flatten() else { return Ok(()) };
    let mut tree = Tree::new(&watch.root, ecosystem);
    watch.sweep(&mut tree)?;
    std::thread::sleep(afterlife);
    watch.sweep(&mut tree).map(drop)
}
