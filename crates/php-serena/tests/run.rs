//! `php-serena run` up to the start of a container. Acceptance covers what happens in it.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

use std::path::PathBuf;
use std::process::Command;

use catalog::Digest;
use insta::assert_snapshot;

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

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_php-serena"));
        command.arg("run").args(line.split(' ')).current_dir(self.path("checkout"));
        command.env_remove("PHP_SERENA_CATALOG").env_remove("PHP_SERENA_ENGINE");
        command
    }

    fn said(&self, command: &mut Command) -> String {
        let output = command.output().unwrap();
        assert_eq!(output.stdout, b"", "stdout is for the protocol");
        let stderr = String::from_utf8(output.stderr).unwrap();
        let home = self.path("").components().as_path().display().to_string();
        let stderr = stderr.replace(&home, "[HOME]").replace(&absent().hex(), "[HEX]");
        format!("exit {}\n{stderr}", output.status.code().unwrap())
    }

    fn without_engine(&self, line: &str) -> String {
        self.said(self.command(line).env("HOME", self.path("")).env("PATH", self.path("nothing")))
    }

    /// Under the engine that `cargo xtask test` chose.
    fn with_engine(&self, line: &str) -> String {
        let engine = std::env::var("XTASK_ENGINE").unwrap_or("podman".into());
        self.said(self.command(line).env("PHP_SERENA_ENGINE", &engine)).replace(&engine, "[ENGINE]")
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
    error: the workspace `[HOME]` would expose `[HOME]`
    hint: give the folder of one checkout; a home folder or an engine's socket is never mounted
    ");
    assert_snapshot!(home.without_engine("/"), @r"
    exit 2
    error: the workspace `/` would expose `[HOME]`
    hint: give the folder of one checkout; a home folder or an engine's socket is never mounted
    ");
    let _socket = std::os::unix::net::UnixListener::bind(home.path("checkout/engine")).unwrap();
    let address = format!("unix://{}", home.path("checkout/engine").display());
    assert_snapshot!(home.said(home.command(".").env("DOCKER_HOST", address)), @r"
    exit 2
    error: the workspace `[HOME]/checkout` would expose `[HOME]/checkout/engine`
    hint: give the folder of one checkout; a home folder or an engine's socket is never mounted
    ");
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
    assert_snapshot!(home.without_engine("."), @r"
    exit 2
    error: no image was chosen
    hint: give `--image DIGEST`, or a catalog with `--catalog` or `PHP_SERENA_CATALOG`
    ");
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
    error: no accepted release of `php-serena/8.5-trixie`
    hint: make one with `cargo xtask release php-serena/8.5-trixie`
    ");
    assert_snapshot!(home.without_engine(&format!(". --catalog catalog.json --image {}", absent())), @r"
    exit 1
    error: `registry.example/team/php-serena@sha256:[HEX]` was withdrawn: it has a fault
    hint: `cargo xtask catalog lookup php-serena/8.5-trixie` prints the accepted release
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
    hint: run `[ENGINE] pull registry.example/team/php-serena@sha256:[HEX]`
    ");
    assert_snapshot!(home.with_engine(&format!(". --image localhost/php-serena@{}", absent())), @r"
    exit 3
    error: `[ENGINE]` does not have the image `localhost/php-serena@sha256:[HEX]`
    hint: run `cargo xtask load localhost/php-serena@sha256:[HEX] --engine [ENGINE]` in the checkout that released it
    ");
}
