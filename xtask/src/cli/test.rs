//! `cargo xtask test`: the tests that need nothing, those that need an engine, and the default image's release.

use std::process::Command;

use engine::{Engine, Kind};
use report::{Error, Result};

use super::private_docker::PrivateDocker;
use crate::project::Project;
use crate::publish::Publisher;
use crate::{lock, process, release, setup, workspace};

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
        let release = release::build_and_release(project, &Publisher::local(), &definition, None)?;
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
