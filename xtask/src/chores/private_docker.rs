//! A Docker daemon for the tests alone: its own data, a socket in a private folder, and no networking.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use report::Result;
use rustix::process::{Pid, Signal, geteuid, kill_process};

use crate::project::Project;

pub struct PrivateDocker {
    process: Child,
    pub address: String,
    _folder: tempfile::TempDir,
}

impl PrivateDocker {
    const PATIENCE: Duration = Duration::from_secs(60);

    /// `None` where Docker's daemon is not installed, or this user cannot start it.
    pub fn start(project: &Project) -> Result<Option<Self>> {
        let Some(program) = which::which("dockerd").ok().filter(|_| geteuid().is_root()) else { return Ok(None) };
        let _task = project.context.progress.task("starting a private Docker daemon");
        // Not under the cache, whose path can be too long for a socket.
        let folder = tempfile::tempdir()?;
        let socket = folder.path().join("socket");
        let log = folder.path().join("log");
        let address = format!("unix://{}", socket.display());
        fs_err::write(folder.path().join("daemon.json"), "{}")?;
        let mut command = Command::new(program);
        command.args([
            "--bridge=none",
            "--iptables=false",
            "--ip-forward=false",
            "--ip-masq=false",
            "--host",
            &address,
        ]);
        for (option, name) in
            [("--config-file", "daemon.json"), ("--data-root", "data"), ("--exec-root", "run"), ("--pidfile", "pid")]
        {
            command.arg(option).arg(folder.path().join(name));
        }
        let process = command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs_err::File::create(&log)?.into_file())
            .spawn()?;
        let mut daemon = Self { process, address, _folder: folder };
        let start = std::time::Instant::now();
        while start.elapsed() < Self::PATIENCE && daemon.process.try_wait()?.is_none() {
            if fs_err::read_to_string(&log)?.contains("API listen on") {
                return Ok(Some(daemon));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        project
            .context
            .progress
            .say(format!("`dockerd` did not start{}", report::quote_tail(&fs_err::read_to_string(&log)?, 5)));
        Ok(None)
    }
}

impl Drop for PrivateDocker {
    fn drop(&mut self) {
        if matches!(self.process.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
            let _ = self.process.wait();
        }
    }
}
