//! How a runner's container ends, under a real engine. A shell script stands in for the server.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use engine::{Engine, Kind};
use names::{Digest, Reference};
use rustix::process::{Pid, Signal, geteuid, kill_process, kill_process_group};

/// Only a test that fails waits this long.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Ignores the end of its input. On TERM it needs a moment to save its work, in the cache, which every session can write.
const SAVES_ON_TERM: &str = "trap 'sleep 0.3; : >/cache/saved; exit' TERM; : >/cache/started; sleep 3600 & wait";
const IGNORES_TERM: &str = "trap '' TERM; : >/cache/started; sleep 3600 & wait";
const FAILS_AT_EOF: &str = "read -r line; exit 1";
/// Doubles a string up to 256 MiB.
const EATS_MEMORY: &str = "text=x; while [ ${#text} -lt 268435456 ]; do text=$text$text; done";

/// The engine's client, which waits at the point that `$PAUSE` names until the test lets it go on.
const PAUSING_CLIENT: &str = r#"#!/bin/sh
pause() {
    [ "$PAUSE" = "$1" ] || return 0
    : >"$FOLDER/paused"
    while [ -e "$FOLDER/paused" ]; do sleep 0.02; done
}
case " $* " in
*" create "*)
    id=$("$CLIENT" "$@") || exit
    pause after-create
    echo 'a warning' >&2
    echo "$id";;
*" start "*)
    pause before-start
    [ "$PAUSE" = after-exit ] || exec "$CLIENT" "$@"
    "$CLIENT" "$@"
    code=$?
    pause after-exit
    exit "$code";;
*" inspect "*)
    "$CLIENT" "$@"
    code=$?
    [ ! -e "$FOLDER/paused" ] || : >"$FOLDER/inspected"
    exit "$code";;
*)
    exec "$CLIENT" "$@";;
esac
"#;

#[derive(Debug, Clone, Copy)]
enum Ending {
    Signal(Signal),
    GroupSignal(Signal),
    CloseStdin,
}

const SIGNALS: [Ending; 5] = [
    Ending::Signal(Signal::TERM),
    Ending::Signal(Signal::KILL),
    Ending::GroupSignal(Signal::INT),
    Ending::GroupSignal(Signal::TERM),
    Ending::GroupSignal(Signal::KILL),
];

impl Ending {
    fn end(self, mut runner: Child) {
        match self {
            Self::Signal(signal) => kill_process(Pid::from_child(&runner), signal).unwrap(),
            Self::GroupSignal(signal) => kill_process_group(Pid::from_child(&runner), signal).unwrap(),
            Self::CloseStdin => drop(runner.stdin.take()),
        }
        wait_until(&format!("the runner has ended after {self:?}"), || runner.try_wait().unwrap().is_some());
    }
}

/// An image of its own, and a folder with a checkout and a cache.
struct Fixture {
    engine: Engine,
    image: Reference,
    folder: tempfile::TempDir,
}

impl Fixture {
    fn new(kind: Kind, server: &str) -> Self {
        Self::with_label(kind, server, "php-serena.interface=2")
    }

    fn with_label(kind: Kind, server: &str, label: &str) -> Self {
        let engine = Engine::installed(Some(kind)).into_iter().next().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let unique = folder.path().display().to_string();
        let image = format!("localhost/stand-in@{}", Digest::of(&unique)).parse().unwrap();
        let fixture = Self { engine, image, folder };
        for name in ["checkout", "bin", "root"] {
            std::fs::create_dir(fixture.path(name)).unwrap();
        }
        write_program(&fixture.path("bin").join(kind.name()), PAUSING_CLIENT);
        write_program(&fixture.path("root/server"), &format!("#!/bin/sh\n# {unique}\nPATH=/bin\n{server}\n"));
        fixture.import_image(label);
        fixture
    }

    /// The server, and this host's `sh` and `sleep` with their libraries.
    fn import_image(&self, label: &str) {
        let programs = ["/bin/sh", "/bin/sleep"];
        let linked = stdout_of(Command::new("ldd").args(programs));
        let libraries = linked.split_whitespace().filter(|word| word.starts_with('/') && !word.ends_with(':'));
        for file in programs.into_iter().chain(libraries) {
            let copy = self.path(&format!("root{file}"));
            std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
            std::fs::copy(file, copy).unwrap();
        }
        let archive = self.path("root.tar");
        stdout_of(Command::new("tar").arg("-cf").arg(&archive).arg(".").current_dir(self.path("root")));
        let mut import = self.engine.command();
        import.args(["import", r#"--change=ENTRYPOINT ["/server"]"#, &format!("--change=LABEL {label}")]);
        import.arg(archive).arg(self.image.loaded_tag());
        stdout_of(&mut import);
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `php-serena run` in the checkout, as the leader of a process group.
    fn runner(&self, flags: &[&str]) -> Command {
        // A script's background job ignores INT, and its children would too.
        let mut runner = Command::new("env");
        runner.args(["--default-signal", env!("CARGO_BIN_EXE_php-serena"), "run", "."]).args(flags);
        runner.args(["--engine", self.engine.kind.name(), "--image", &self.image.to_string()]);
        runner.arg("--cache-dir").arg(self.path("cache")).env_remove("PHP_SERENA_CATALOG");
        runner.current_dir(self.path("checkout")).process_group(0).stdin(Stdio::piped()).stdout(Stdio::null());
        runner
    }

    /// A runner whose server has started, with an empty cache.
    fn start(&self, flags: &[&str]) -> Child {
        let _ = std::fs::remove_dir_all(self.path("cache"));
        let runner = self.runner(flags).spawn().unwrap();
        wait_until("the server has started", || contains_file(&self.path("cache"), "started"));
        runner
    }

    fn finish(&self, runner: Child, ending: Ending) {
        ending.end(runner);
        wait_until(&format!("the container is gone after {ending:?}"), || self.containers().is_empty());
    }

    fn containers(&self) -> Vec<String> {
        let filter = format!("--filter=ancestor={}", self.image.loaded_tag());
        // Podman's listing can fail when a container goes meanwhile.
        let mut listed = None;
        wait_until("the engine lists its containers", || {
            let output = self.engine.command().args(["ps", "--all", "--quiet", &filter]).output().unwrap();
            listed = output.status.success().then_some(output.stdout);
            listed.is_some()
        });
        String::from_utf8(listed.unwrap()).unwrap().lines().map(str::to_owned).collect()
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        let _ = self.engine.command().args(["rmi", "--force", &self.image.loaded_tag()]).output();
    }
}

fn write_program(path: &Path, text: &str) {
    std::fs::write(path, text).unwrap();
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn contains_file(folder: &Path, name: &str) -> bool {
    let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name() == name || contains_file(&entry.path(), name))
}

fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < TIMEOUT, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

fn check_signals_before_the_start(kind: Kind) {
    let fixture = Fixture::new(kind, IGNORES_TERM);
    let search_path = format!("{}:{}", fixture.path("bin").display(), std::env::var("PATH").unwrap());
    for pause in ["after-create", "before-start"] {
        for ending in SIGNALS {
            let mut runner = fixture.runner(&[]);
            runner.env("PATH", &search_path).env("CLIENT", &fixture.engine.program);
            let runner = runner.env("FOLDER", fixture.path("")).env("PAUSE", pause).spawn().unwrap();
            wait_until(&format!("the client waits {pause}"), || fixture.path("paused").exists());
            assert_eq!(fixture.containers().len(), 1);
            ending.end(runner);
            std::fs::remove_file(fixture.path("paused")).unwrap();
            wait_until(&format!("the container is gone after {ending:?} {pause}"), || fixture.containers().is_empty());
        }
    }
}

fn check_grace(kind: Kind) {
    let fixture = Fixture::new(kind, SAVES_ON_TERM);
    for ending in SIGNALS.into_iter().chain([Ending::CloseStdin]) {
        fixture.finish(fixture.start(&["--write"]), ending);
        assert!(contains_file(&fixture.path("cache"), "saved"), "no grace after {ending:?}");
    }
    let ignoring_term = Fixture::new(kind, IGNORES_TERM);
    for (access, seconds) in [("--read-only", "0"), ("--write", "3")] {
        let runner = ignoring_term.start(&[access]);
        let mut inspect = ignoring_term.engine.command();
        inspect
            .args(["container", "inspect", "--format={{json .Config.StopTimeout}}"])
            .args(ignoring_term.containers());
        assert_eq!(stdout_of(&mut inspect).trim(), seconds, "the grace under {access}");
        ignoring_term.finish(runner, Ending::Signal(Signal::KILL));
    }
}

fn check_memory_limit(kind: Kind) {
    let can_have_limits = geteuid().is_root() || Path::new("/sys/fs/cgroup/cgroup.controllers").exists();
    assert!(can_have_limits, "without cgroup v2, an engine gives an ordinary user no limits; run this as root");
    let fixture = Fixture::new(kind, EATS_MEMORY);
    let output = fixture.runner(&["--memory", "32m"]).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.contains("error: the container ended with exit status: 137"), "{stderr}");
    assert!(!contains_file(fixture.folder.path(), "oom"));
}

fn check_other_interfaces(kind: Kind) {
    for (label, cause) in [
        ("older=yes", "is no image of this `php-serena`"),
        ("php-serena.interface=3", "has interface 3, and this `php-serena` needs 2"),
    ] {
        let fixture = Fixture::with_label(kind, IGNORES_TERM, label);
        let output = fixture.runner(&[]).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        let sentence = format!("error: `{}` {cause}", fixture.image);
        assert_eq!((output.status.code(), stderr.lines().next()), (Some(3), Some(sentence.as_str())));
        assert!(!contains_file(&fixture.path("cache"), "started") && fixture.containers().is_empty());
    }
}

/// The one that `cargo xtask test` chose.
fn chosen_engine() -> Kind {
    std::env::var("XTASK_ENGINE").map_or(Kind::Podman, |name| name.parse().unwrap())
}

#[test]
#[ignore = "needs an engine"]
fn a_signal_before_the_start_leaves_no_container() {
    check_signals_before_the_start(chosen_engine());
}

#[test]
#[ignore = "needs an engine"]
fn only_a_writing_session_gets_time_to_end() {
    check_grace(chosen_engine());
}

#[test]
#[ignore = "needs an engine"]
fn an_image_of_another_interface_is_not_started() {
    check_other_interfaces(chosen_engine());
}

#[test]
#[ignore = "needs an engine"]
fn the_memory_limit_leaves_no_file() {
    check_memory_limit(chosen_engine());
}

#[test]
#[ignore = "needs an engine"]
fn an_engine_that_is_slow_to_clean_up_is_not_taken_for_a_server_that_still_runs() {
    let fixture = Fixture::new(chosen_engine(), FAILS_AT_EOF);
    let mut runner = fixture.runner(&[]);
    runner.env("PATH", format!("{}:{}", fixture.path("bin").display(), std::env::var("PATH").unwrap()));
    runner.env("CLIENT", &fixture.engine.program).env("FOLDER", fixture.path("")).env("PAUSE", "after-exit");
    let runner = runner.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the grace is over", || fixture.path("inspected").exists());
    std::fs::remove_file(fixture.path("paused")).unwrap();
    let output = runner.wait_with_output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), stderr.contains("still ran")), (Some(1), false), "{stderr}");
}

mod both_engines {
    use super::*;

    #[test]
    #[ignore = "needs both engines"]
    fn a_container_ends_alike_under_the_other_engine() {
        for kind in Kind::ALL.into_iter().filter(|kind| *kind != chosen_engine()) {
            check_signals_before_the_start(kind);
            check_grace(kind);
            check_memory_limit(kind);
            check_other_interfaces(kind);
        }
    }
}
