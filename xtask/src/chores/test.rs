//! `cargo xtask test`: the tests that need nothing, those that need an engine, and the default image's release.

use std::path::Path;
use std::process::Command;

use build::workspace;
use catalog::Scope;
use engine::{Engine, Kind};
use fetch::Fetcher;
use locks::Locked;
use names::Platform;
use publish::Publisher;
use report::{Error, Result};
use support::{parallel, process};

use super::private_docker::PrivateDocker;
use crate::project::Project;
use crate::setup::{self, Emulator};

/// With `filters`, only the tests whose names hold one of them, and no release.
pub fn run(project: &Project, filters: &[String]) -> Result<()> {
    let definition = project.definition(None)?;
    let pipeline = project.prepared_pipeline(&definition, Scope::Local)?;
    let kind = project.engine()?.kind;
    let sh = process::shell()?;
    sh.change_dir(&project.context.root);
    sh.set_var("XTASK_CACHE_DIR", project.context.cache.folder());
    sh.set_var("XTASK_MIRRORS", project.options.mirror.join(" "));
    sh.set_var("XTASK_ENGINE", kind.name());
    sh.set_var("XTASK_TEST_TOOLS", test_tools(project)?);
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        // Most tests spend much of their time waiting for an engine or a registry.
        let threads = std::thread::available_parallelism()?.get() * 2;
        sh.set_var("RUST_TEST_THREADS", threads.to_string());
    }
    let cargo_test = |what: &str, filters: &[&str]| {
        project.context.progress.say(format!("running {what}"));
        let mut command = Command::from(
            workspace::cargo(&sh).args(["test", "--locked", "--workspace", "--no-fail-fast", "--"]).args(filters),
        );
        let passed = command.status()?.success();
        if passed { Ok(()) } else { Err(Error::refused(format!("{what} failed")).hint("the failures are above")) }
    };
    let has_format_1 = || fetch_format_1(&project.context.root, &project.context.fetcher);
    let works = |kind| Engine::installed(Some(kind)).iter().any(|engine| engine.probe().is_ok());
    let start_docker = || -> Result<_> {
        let daemon = if works(Kind::Docker) { None } else { PrivateDocker::start(project)? };
        daemon.iter().for_each(|daemon| sh.set_var("DOCKER_HOST", &daemon.address));
        Ok(daemon)
    };
    // A rehearsal's jobs have no privileges, and count on a runner of their platform.
    let emulate = || -> Result<Vec<_>> {
        let foreign = Platform::ALL.into_iter().filter(|platform| platform.is_foreign());
        foreign.map(|platform| Emulator::provide(&project.context, project.engine()?, platform)).collect()
    };
    if !filters.is_empty() {
        if filters.iter().any(|filter| FORMAT_1_REBUILD.contains(filter)) {
            has_format_1()?;
        }
        let asks_for = |module: &str| filters.iter().any(|filter| filter.contains(module.trim_end_matches("::")));
        let _daemon = (asks_for(REHEARSALS) || asks_for(BOTH_ENGINES)).then(start_docker).transpose()?;
        let _emulators = asks_for(REHEARSALS).then(emulate).transpose()?;
        let mut selection: Vec<&str> = filters.iter().map(String::as_str).chain(["--include-ignored"]).collect();
        // It takes long, and has no progress but its steps' output.
        selection.extend(if asks_for(REAL_REHEARSAL) { &["--nocapture"][..] } else { &["--skip", REAL_REHEARSAL] });
        return cargo_test("the chosen tests", &selection);
    }
    let lacks_format_1 = !has_format_1()?;
    cargo_test("the tests that need no engine", &[])?;

    // Tests that start the released image find it in the engine and in the catalog.
    let release = pipeline.release(&definition, None, &Publisher::local())?;
    pipeline.context.load(&release.image, &release.record.repository)?;
    let mut selection = vec!["--ignored"];
    selection.extend(
        [BENCHMARK, BOTH_ENGINES, REHEARSALS, REAL_SERVERS, REGISTRY_SCHEMA]
            .into_iter()
            .flat_map(|name| ["--skip", name]),
    );
    if lacks_format_1 {
        selection.extend(["--skip", FORMAT_1_REBUILD]);
        project.context.progress.say(format!("NOT RUN: `{FORMAT_1_REBUILD}`, since its BusyBox is no longer served"));
    }
    cargo_test(&format!("the tests on {kind}"), &selection)?;
    cargo_test("the releases of one real server of each kind", &["--ignored", ONE_OF_EACH_KIND])?;
    cargo_test("the benchmark's test", &["--ignored", BENCHMARK])?;
    project
        .context
        .progress
        .say(format!("NOT RUN: `{REGISTRY_SCHEMA}`, which needs a copy of the MCP registry's schema"));
    project.context.progress.say(format!(
        "NOT RUN: the releases and rebuilds of fourteen real servers; ask for them with `test {REAL_SERVERS}`"
    ));

    project.context.progress.say(format!("NOT RUN: the workflows with a real image; ask with `test {REAL_REHEARSAL}`"));

    let daemon = start_docker()?;
    let has_docker = daemon.is_some() || works(Kind::Docker);
    let _emulators = has_docker.then(emulate).transpose()?;
    if !has_docker {
        project.context.progress.say("NOT RUN: the workflows and the comparison of the engines, which need Docker");
    } else if works(Kind::Podman) {
        cargo_test("the workflows and the comparison of the engines", &["--ignored", SMALL_REHEARSALS, BOTH_ENGINES])?;
    } else {
        cargo_test("the workflows", &["--ignored", SMALL_REHEARSALS])?;
        project.context.progress.say("NOT RUN: the comparison of the engines, which needs Podman");
    }
    let checks = release.record.acceptance.checks.len();
    project
        .context
        .progress
        .say(format!("the tests passed, and `{}` passed {checks} checks", release.record.reference()));
    Ok(())
}

/// Gives `false` only if Debian has removed the file. Any other failure must not pass for a reason to skip a test.
fn fetch_format_1(root: &Path, fetcher: &Fetcher) -> Result<bool> {
    let lock = Locked::read(&root.join(FORMAT_1_ROOT), "busybox", Platform::default())?;
    match fetcher.fetch(lock.name(), lock.files(), lock.snapshot()) {
        Ok(()) => Ok(true),
        Err(failure) if failure.superseded => Ok(false),
        Err(failure) => Err(failure.error),
    }
}

/// Gives a search path of the registry, and of the tools that judge our output. The tests' caches share them.
fn test_tools(project: &Project) -> Result<std::ffi::OsString> {
    if project.options.setup {
        setup::relock(&project.context, ["test-registry", "emulator"].map(|name| (name, Platform::MACHINE)).into())?;
    }
    let locks = ["test-registry", "test-tools", "scanner", "signer", "emulator", "resolvers"];
    let folders = parallel::map(&locks, locks.len(), |name| locks::install_tools(&project.context, name))?;
    std::env::join_paths(folders)
        .map_err(|_| Error::usage("the cache's path has a `:`").hint("give another `--cache-dir`"))
}

/// This test runs alone. Its baseline uses Podman's layer cache, whose search fails when another test removes an image.
const BENCHMARK: &str = "upkeep::the_benchmark_gives_its_rows";
/// The module of the tests that need both engines.
const BOTH_ENGINES: &str = "both_engines::";
/// The modules of the tests that run the workflows' steps on Docker.
const REHEARSALS: &str = "rehearsal::";
const SMALL_REHEARSALS: &str = "rehearsal::small";
const REAL_REHEARSAL: &str = "rehearsal::real";
/// The module of the tests that download hundreds of packages, and take minutes.
const REAL_SERVERS: &str = "real_servers::";
const ONE_OF_EACH_KIND: &str = "real_servers::of_each_kind::";
const FORMAT_1_ROOT: &str = "xtask/tests/format-1/tiny";
/// The test that builds that root again, from a Debian file that will leave the archive.
const FORMAT_1_REBUILD: &str = "promises::the_small_root_of_format_1_gives_the_same_digests_and_evidence";
/// The module of the test that needs a file which no package registry has.
const REGISTRY_SCHEMA: &str = "registry_schema::";

#[cfg(test)]
mod tests {
    use fetch::Mirrors;
    use store::Store;
    use support::progress::Progress;

    use super::*;

    #[test]
    fn a_download_that_was_not_tried_is_no_reason_to_skip_the_rebuild() {
        let empty = tempfile::tempdir().unwrap();
        let offline =
            Fetcher::new(Store::new(empty.path().into()), Mirrors::parse(&[]).unwrap(), true, Progress::start());
        let error = fetch_format_1(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), &offline).unwrap_err();
        assert!(error.message.starts_with("the store lacks 1 of the files of `busybox`"), "{error}");
    }
}
