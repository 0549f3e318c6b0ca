//! A process that sweeps the checkout if the runner is killed during a call. It gets a line of JSON for each change
//! of the active [`Watch`]es, and its input ends however the runner does.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use report::{Error, Result};

use super::tree::Tree;
use super::{Ecosystem, Watch};

pub struct Watchdog(Child);

impl Watchdog {
    /// `command` must call [`serve`].
    pub fn start(command: &mut Command) -> Result<Self> {
        Ok(Self(command.stdin(Stdio::piped()).spawn()?))
    }

    pub fn tell(&mut self, watches: &[&Watch]) -> Result<()> {
        let line = serde_json::to_string(watches).map_err(|error| {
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
    let told = std::io::stdin().lines().map_while(|line| serde_json::from_str::<Vec<Watch>>(&line.ok()?).ok());
    let Some(watches) = told.last().filter(|watches| !watches.is_empty()) else { return Ok(()) };
    let sweep = || watches.iter().try_for_each(|watch| watch.sweep(&mut Tree::new(&watch.root, ecosystem)).map(drop));
    sweep()?;
    std::thread::sleep(afterlife);
    sweep()
}
