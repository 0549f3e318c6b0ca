//! The commands up to the start of a container. Acceptance covers what happens in it.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use insta::assert_snapshot;
use names::Digest;

/// A home folder with a checkout in it.
struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(home.path("checkout")).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn runner(&self, line: &str) -> Command {
        self.program(&format!("run {line}"))
    }

    fn program(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_php-serena"));
        command.args(line.split(' ')).current_dir(self.path("checkout"));
        for name in ["CATALOG", "ENGINE", "IMAGE", "CACHE_DIR"] {
            command.env_remove(format!("PHP_SERENA_{name}"));
        }
        command
    }

    /// The exit code and stdout of a command that has no engine, and this home for its sockets.
    fn stdout_of(&self, line: &str) -> String {
        let mut command = self.program(line);
        command.env("PHP_SERENA_IMAGE", absent().to_string());
        command.env("PATH", self.path("bin")).env("XDG_RUNTIME_DIR", self.path(""));
        let output = command.output().unwrap();
        format!("exit {}: {}", output.status.code().unwrap(), self.redact(output.stdout))
    }

    /// The exit code and stderr of `php-serena run`.
    fn stderr_of(&self, runner: &mut Command) -> String {
        let output = runner.output().unwrap();
        assert_eq!(output.stdout, b"", "stdout is for the protocol");
        format!("exit {}\n{}", output.status.code().unwrap(), self.redact(output.stderr))
    }

    /// Puts placeholders for what is long, or differs from run to run.
    fn redact(&self, output: Vec<u8>) -> String {
        let home = self.0.path().canonicalize().unwrap();
        String::from_utf8(output).unwrap().replace(home.to_str().unwrap(), "[HOME]").replace(&absent().hex(), "[HEX]")
    }

    fn without_engine(&self, line: &str) -> String {
        self.stderr_of(self.runner(line).env("HOME", self.path("")).env("PATH", self.path("nothing")))
    }

    /// Under the engine that `cargo xtask test` chose.
    fn with_engine(&self, line: &str) -> String {
        let engine = std::env::var("XTASK_ENGINE").unwrap_or("podman".into());
        self.stderr_of(self.runner(line).env("PHP_SERENA_ENGINE", &engine)).replace(&engine, "[ENGINE]")
    }

    /// Writes `catalog.json` with one release, of the digest [`absent`].
    fn catalog(&self, lifecycle: &str) {
        let digest = absent();
        let entry = format!(
            r#""image": "php-serena/8.5-trixie", "version": "1.0.0", "reference": "registry.example/team/php-serena@{digest}",
            "config_digest": "{digest}", "platform": "linux/amd64", "capabilities": [], "published": {{"kind": "registry"}}"#
        );
        let index = format!(r#"{{"format": 1, "releases": [{{{entry}, "lifecycle": {{{lifecycle}}}}}]}}"#);
        std::fs::write(self.path("checkout/catalog.json"), index).unwrap();
    }
}

fn absent() -> Digest {
    Digest::of("an image that no engine has")
}

#[test]
fn a_home_folder_and_an_engines_socket_are_never_mounted() {
    let home = Home::new();
    assert_snapshot!(home.without_engine(".."), @r"
    exit 2
    error: the workspace `[HOME]` is private
    hint: give the folder of one checkout; a home folder or an engine's socket is never mounted
    ");
    assert_snapshot!(home.without_engine("/"), @r"
    exit 2
    error: the workspace `/` would expose `[HOME]`
    hint: give the folder of one checkout; a home folder or an engine's socket is never mounted
    ");
    let _socket = std::os::unix::net::UnixListener::bind(home.path("checkout/engine")).unwrap();
    let address = format!("unix://{}", home.path("checkout/engine").display());
    assert_snapshot!(home.stderr_of(home.runner(".").env("DOCKER_HOST", address)), @r"
    exit 2
    error: the workspace `[HOME]/checkout` would expose `[HOME]/checkout/engine`
    hint: give the folder of one checkout; a home folder or an engine's socket is never mounted
    ");
}

#[test]
fn only_a_secret_can_be_exposed_and_no_stand_in_is_kept_in_the_workspace() {
    let home = Home::new();
    assert_snapshot!(home.without_engine(". --expose .git"), @r"
    exit 2
    error: `.git` is not a file that the sandbox masks
    hint: give `--expose` a path from the workspace, such as `.env.local`; `doctor` lists them
    ");
    std::fs::write(home.path("checkout/.env.local"), "A=b").unwrap();
    std::os::unix::fs::symlink("checkout", home.path("tmp")).unwrap();
    let mut runner = home.runner(&format!(". --image {}", absent()));
    let said = home.stderr_of(runner.env_remove("XDG_RUNTIME_DIR").env("TMPDIR", home.path("tmp")));
    assert!(said.starts_with("exit 2") && said.contains("is inside the workspace"), "{said}");
}

#[test]
fn the_workspace_must_exist_and_hold_the_project() {
    let home = Home::new();
    std::os::unix::fs::symlink("..", home.path("checkout/link")).unwrap();
    assert_snapshot!(home.without_engine("absent"), @r"
    exit 2
    error: the workspace `absent` is not a folder
    hint: give the folder of your checkout
    ");
    assert_snapshot!(home.without_engine(". --project link"), @r"
    exit 2
    error: the project `link` is outside the workspace
    hint: give `--project` as a folder inside the workspace, such as `demo`
    ");
}

#[test]
fn the_image_is_a_digest_or_an_accepted_release() {
    let home = Home::new();
    assert_snapshot!(home.without_engine(". --image php-serena:latest"), @r"
    exit 2
    error: `php-serena:latest` is not pinned by digest, and a tag can move
    hint: give `REPOSITORY@sha256:…`, as `cargo xtask catalog lookup IMAGE` prints it
    ");
    assert_snapshot!(home.without_engine(". --catalog absent"), @r"
    exit 2
    error: there is no catalog at `absent`
    hint: give a `catalog` folder or a `catalog.json` file
    ");
    assert_snapshot!(home.without_engine(&format!(". --image {}", absent())), @r"
    exit 3
    error: there is no `podman` or `docker` on the `PATH`
    hint: install it, or give its folder in your MCP client's `PATH`
    ");
    home.catalog(r#""state": "withdrawn", "reason": "it has a fault""#);
    assert_snapshot!(home.without_engine(". --catalog catalog.json"), @r"
    exit 1
    error: no accepted release of `php-serena/8.5-trixie`; 1.0.0 is withdrawn: it has a fault
    hint: ask its publisher for a successor; until then, take its entry out of your client's settings
    ");
    assert_snapshot!(home.without_engine(&format!(". --catalog catalog.json --image {}", absent())), @r"
    exit 1
    error: `registry.example/team/php-serena@sha256:[HEX]` was withdrawn: it has a fault
    hint: take its entry out of your client's settings until `php-serena pull --catalog [HOME]/checkout/catalog.json` finds a successor
    ");
}

#[test]
#[ignore = "needs an engine"]
fn a_missing_image_gives_the_exact_pull_command() {
    let home = Home::new();
    home.catalog(r#""state": "accepted""#);
    assert_snapshot!(home.with_engine(". --catalog catalog.json"), @r"
    exit 3
    error: `[ENGINE]` does not have the image `registry.example/team/php-serena@sha256:[HEX]`
    hint: run `php-serena pull --catalog [HOME]/checkout/catalog.json --image sha256:[HEX]`
    ");
    assert_snapshot!(home.with_engine(&format!(". --image localhost/php-serena@{}", absent())), @r"
    exit 3
    error: `[ENGINE]` does not have the image `localhost/php-serena@sha256:[HEX]`
    hint: run `cargo xtask load localhost/php-serena@sha256:[HEX] --engine [ENGINE]` in the checkout that released it
    ");
}

#[test]
fn a_deprecated_digest_warns_and_a_withdrawn_one_names_its_replacement() {
    let home = Home::new();
    let notice = format!(r#""reason": "too slow", "replacement": "registry.example/new@{}""#, absent());
    let run_when = |state: &str| {
        home.catalog(&format!(r#""state": "{state}", {notice}"#));
        home.without_engine(&format!(". --catalog catalog.json --image {}", absent()))
    };
    assert_snapshot!(run_when("deprecated"), @r"
    exit 3
    warning: `registry.example/team/php-serena@sha256:[HEX]` is deprecated: too slow; its replacement is `registry.example/new@sha256:[HEX]`
    error: there is no `podman` or `docker` on the `PATH`
    hint: install it, or give its folder in your MCP client's `PATH`
    ");
    assert_snapshot!(run_when("withdrawn"), @r"
    exit 1
    error: `registry.example/team/php-serena@sha256:[HEX]` was withdrawn: too slow; its replacement is `registry.example/new@sha256:[HEX]`
    hint: take its entry out of your client's settings until `php-serena pull --catalog [HOME]/checkout/catalog.json` finds a successor
    ");
}

#[test]
fn every_failure_of_a_shell_command_is_one_json_line_with_a_kind() {
    let home = Home::new();
    std::fs::create_dir(home.path("open")).unwrap();
    std::fs::set_permissions(home.path("open"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::write(home.path("large.py"), "#".repeat(5 << 20)).unwrap();
    let lines = [
        "query find_symbol",
        "query find_symbols A",
        "query find_referencing_symbols",
        "query repl",
        "query find_symbol A",
        "query find_symbol A --cache-dir cache",
        "query find_symbol A --memories project",
        "serve --socket ../open/socket",
        "call --code 1",
        "call --socket ../absent --file ../large.py",
        "status --socket ../absent",
    ];
    assert_snapshot!(lines.map(|line| home.stdout_of(line)).concat(), @r#"
    exit 2: {"ok":false,"kind":"usage","error":"the operation's arguments do not fit it","hint":"write `find_symbol NAME [--path FILE]`"}
    exit 2: {"ok":false,"kind":"usage","error":"invalid value 'find_symbols' for '[OPERATION]'\n  [possible values: find_symbol, find_referencing_symbols, get_symbols_overview, repl, symfony]"}
    exit 2: {"ok":false,"kind":"usage","error":"the operation's arguments do not fit it","hint":"write `find_referencing_symbols NAME [--path FILE]`"}
    exit 2: {"ok":false,"kind":"usage","error":"there is no code to run","hint":"give `--code`, `--file`, or code on stdin"}
    exit 1: {"ok":false,"kind":"environment","error":"there is no `podman` or `docker` on the `PATH`","hint":"install it, or give its folder in your MCP client's `PATH`"}
    exit 2: {"ok":false,"kind":"usage","error":"the cache `[HOME]/checkout/cache` is inside the workspace","hint":"give a `--cache-dir` outside it, such as `~/.cache/php-serena`"}
    exit 2: {"ok":false,"kind":"usage","error":"`--memories project` writes to the checkout","hint":"add `--write`"}
    exit 2: {"ok":false,"kind":"usage","error":"the socket's folder `[HOME]/checkout/../open` is not yours alone","hint":"use a folder that you own, with mode 0700"}
    exit 1: {"ok":false,"kind":"no_daemon","error":"no daemon runs for `[HOME]/checkout`","hint":"start one with `php-serena serve`"}
    exit 2: {"ok":false,"kind":"usage","error":"the request is larger than 4 MiB","hint":"let the cell read a file"}
    exit 1: {"ok":false,"kind":"no_daemon","error":"no daemon runs at `../absent`","hint":"start one with `php-serena serve`"}
    "#);
    assert!(!home.path("checkout/cache").exists());
}

#[test]
fn bash_completes_a_subcommands_flag() {
    let script = Home::new().program("completions bash").output().unwrap().stdout;
    let complete = "; COMP_WORDS=(php-serena serve --so); COMP_CWORD=2; _php__serena php-serena --so; echo $COMPREPLY";
    let script = String::from_utf8(script).unwrap().trim_end().to_owned() + complete;
    assert_eq!(Command::new("bash").args(["-c", &script]).output().unwrap().stdout, b"--socket\n");
}
