//! `cargo xtask test`: the tests that need nothing, those that need an engine, and the default image's release.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use engine::{Engine, Kind};
use report::{Error, Result};
use rustix::process::{Pid, Signal, geteuid, kill_process};

use crate::project::Project;
use crate::publish::{Bump, Publisher};
use crate::{build, lock, process, release, setup, workspace};

#[derive(clap::Args)]
pub struct Test {
    /// Run only the tests whose names hold one of these texts, and release nothing
    filters: Vec<String>,
}

impl Test {
    pub fn run(self, project: &Project) -> Result<()> {
        let definition = project.definitions()?.image_or_default(None)?.clone();
        setup::prepare(project, &definition, catalog::Scope::Local)?;
        let kind = project.engine()?.kind;
        let sh = process::shell()?;
        sh.change_dir(&project.root);
        sh.set_var("XTASK_CACHE_DIR", &project.cache);
        sh.set_var("XTASK_MIRRORS", project.options.mirror.join(" "));
        sh.set_var("XTASK_ENGINE", kind.name());
        sh.set_var("XTASK_TEST_TOOLS", test_tools(project)?);
        let cargo_test = |what: &str, filters: &[&str]| {
            project.progress.say(format!("running {what}"));
            let mut command =
                Command::from(workspace::cargo(&sh).args(["test", "--locked", "--workspace", "--"]).args(filters));
            let passed = command.status()?.success();
            if passed { Ok(()) } else { Err(Error::refused(format!("{what} failed")).hint("the failures are above")) }
        };
        if !self.filters.is_empty() {
            let filters = self.filters.iter().map(String::as_str);
            return cargo_test("the chosen tests", &filters.chain(["--include-ignored"]).collect::<Vec<_>>());
        }
        cargo_test("the tests that need no engine", &[])?;

        // Tests that start the released image find it in the engine and in the catalog.
        let publisher = Publisher::local();
        let candidate = build::build(project, &definition, None, &publisher)?;
        let release = release::release(project, &publisher, candidate, Bump::Patch)?;
        release.image.load(project, &release.record.repository)?;
        cargo_test(&format!("the tests on {kind}"), &["--ignored", "--skip", BOTH_ENGINES])?;

        let works = |kind| Engine::installed(Some(kind)).iter().any(|engine| engine.probe().is_ok());
        let daemon = if works(Kind::Docker) { None } else { PrivateDocker::start(project)? };
        if let Some(daemon) = &daemon {
            sh.set_var("DOCKER_HOST", &daemon.address);
        }
        if works(Kind::Podman) && (daemon.is_some() || works(Kind::Docker)) {
            cargo_test("the tests that compare Podman and Docker", &["--ignored", BOTH_ENGINES])?;
        } else {
            project
                .progress
                .say("NOT RUN: the tests that compare Podman and Docker, since only one of them works here");
        }
        let checks = release.record.acceptance.checks.len();
        project.progress.say(format!("the tests passed, and `{}` passed {checks} checks", release.record.reference()));
        Ok(())
    }
}

/// A search path of the registry, and of the tools that judge our output. The tests' own caches share them.
fn test_tools(project: &Project) -> Result<std::ffi::OsString> {
    if project.options.setup {
        setup::relock(project, ["test-registry"].into())?;
    }
    let locks = ["test-registry", "test-tools", "scanner", "signer"];
    let folders = crate::parallel::map(&locks, locks.len(), |name| lock::install_tools(project, name))?;
    std::env::join_paths(folders)
        .map_err(|_| Error::usage("the cache's path has a `:`").hint("give another `--cache-dir`"))
}

/// The module of the tests that need both engines.
const BOTH_ENGINES: &str = "both_engines::";

/// A Docker daemon for the tests alone: its own data, a socket in a private folder, and no networking.
struct PrivateDocker {
    process: Child,
    address: String,
    _folder: tempfile::TempDir,
}

impl PrivateDocker {
    const PATIENCE: Duration = Duration::from_secs(60);

    /// `None` where Docker's daemon is not installed, or this user cannot start it.
    fn start(project: &Project) -> Result<Option<Self>> {
        let Some(program) = which::which("dockerd").ok().filter(|_| geteuid().is_root()) else { return Ok(None) };
        let _task = project.progress.task("starting a private Docker daemon");
        // Not under the cache, whose path can be too long for a socket.
        let folder = tempfile::tempdir()?;
        let (socket, log) = (folder.path().join("socket"), folder.path().join("log"));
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
