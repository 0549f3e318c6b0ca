//! What GitHub holds for a repository, in a temporary folder that belongs to an ordinary user.

use std::cell::{Cell, RefCell};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};

use super::workflow::{self, Run};

pub const REPOSITORY: &str = "Some-Owner/Images";
/// `nobody`.
const UNPRIVILEGED_USER: u32 = 65534;
/// What a job needs of this machine's settings, to reach Docker and the package registries.
const INHERITED: [&str; 8] = [
    "DOCKER_HOST",
    "XTASK_MIRRORS",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HTTPS_PROXY",
    "NO_PROXY",
    "https_proxy",
    "no_proxy",
];

/// It keeps each pull request's arguments and text, unless the file `refusal` has an error for it to give.
const GH: &str = r#"#!/bin/bash -eu
cd "$(dirname "$0")/.."
test -n "$GH_TOKEN"
[ "$*" != 'auth setup-git' ] || exit 0
[ "$1 $2" = 'pr create' ]
[ ! -e refusal ] || { cat refusal >&2; exit 1; }
{ echo "${@:1:$#-2}"; cat "${@: -1}"; } >>pull-requests
"#;

pub struct GitHub {
    folder: tempfile::TempDir,
    pub variables: Value,
    /// By the name of their environment.
    pub secrets: Value,
    /// Whether a job finds the components and layers of earlier ones. It always finds their downloads and tools.
    pub keeps_builds: bool,
    runs: Cell<u32>,
    log: RefCell<String>,
}

impl GitHub {
    /// Its `main` is the last commit of `source`.
    pub fn with_repository(source: &Path) -> Self {
        let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir().unwrap();
        let github = Self {
            folder,
            variables: json!({}),
            secrets: json!({}),
            keeps_builds: false,
            runs: Cell::new(0),
            log: RefCell::default(),
        };
        github.install("gh", GH);
        let script = r#"git init -q --bare -b main origin && git -C origin fetch -q --update-shallow "$1" HEAD:main && mkdir cache"#;
        github.provide(script, source);
        github
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Nothing, if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs_err::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Puts a script in front of the machine's programs.
    pub fn install(&self, program: &str, script: &str) {
        let path = self.path("bin").join(program);
        report::files::write(&path, script).unwrap();
        fs_err::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        fs_err::set_permissions(self.path("bin"), PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// Runs a script as the user of the tests, who can read `source` as `$1`, and gives what it made to the jobs' user.
    pub fn provide(&self, script: &str, source: &Path) {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script, "provide"]).arg(source).current_dir(self.path(""));
        assert!(shell.status().unwrap().success(), "{script}");
        if let Some((user, _)) = ordinary_user() {
            assert!(
                Command::new("chown").args(["-R", &user.to_string()]).arg(self.path("")).status().unwrap().success()
            );
        }
    }

    pub fn search_path(&self) -> String {
        format!("{}:/usr/local/bin:/usr/bin:/bin", self.path("bin").display())
    }

    /// A program as the jobs' user starts it.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(std::env::vars().filter(|(name, _)| INHERITED.contains(&name.as_str())));
        command.env("PATH", self.search_path()).env("HOME", self.path("job/home")).current_dir(self.path(""));
        command.env("XTASK_CACHE_DIR", self.path("cache")).env("GITHUB_STEP_SUMMARY", self.path("summary"));
        command.env("CARGO_HOME", self.path("cargo")).env("CARGO_TARGET_DIR", self.path("target"));
        if let Some((user, group)) = ordinary_user() {
            command.uid(user).gid(group);
        }
        command
    }

    /// Runs a script that must succeed as the jobs' user, and gives its output, trimmed.
    pub fn shell(&self, script: &str) -> String {
        let output = self.command("bash").args(["-eo", "pipefail", "-c", script]).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn file(&self, path: &str) -> String {
        self.shell(&format!("git -C origin show main:{path}"))
    }

    /// Commits what `script` changes in a clone to `main`.
    pub fn change(&self, script: &str) {
        self.shell(&format!(
            "rm -rf clone; git clone -q origin clone; cd clone; {script}
             git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm change --allow-empty
             git push -q"
        ));
    }

    /// The branches other than `main`.
    pub fn branches(&self) -> String {
        self.shell("git -C origin branch --format='%(refname:short)' | sed /^main$/d")
    }

    pub fn merge(&self, branch: &str) {
        self.shell(&format!("git -C origin branch -q -M {branch} main"));
    }

    pub fn run(&self, file: &str, event: &str, inputs: &[(&str, &str)]) -> Run {
        workflow::run(self, file, event, inputs)
    }

    /// Forgets what the last run left, and gives the `github` context of the next.
    pub fn start_run(&self, event: &str) -> Value {
        self.shell("rm -rf artifacts summary pull-requests");
        self.log.take();
        self.runs.set(self.runs.get() + 1);
        json!({
            "actor": "someone",
            "token": "the workflow's token",
            "server_url": "https://github.invalid",
            "repository": REPOSITORY,
            "ref_name": "main",
            "base_ref": if event == "pull_request" { "main" } else { "" },
            "run_id": self.runs.get().to_string(),
            "run_attempt": "1",
            "event": { "repository": { "default_branch": "main" } },
        })
    }

    pub fn start_job(&self) {
        self.shell("rm -rf job; mkdir -p job/home job/temp job/workspace");
        if !self.keeps_builds {
            self.shell("find cache -mindepth 1 -maxdepth 1 ! -name store ! -name tools -exec rm -rf {} +");
        }
    }

    pub fn log(&self, step: &Output) {
        let text = String::from_utf8_lossy(&[&step.stderr[..], &step.stdout].concat()).into_owned();
        print!("{text}");
        self.log.borrow_mut().push_str(&text);
    }

    /// Whether a step of the last run said this.
    pub fn said(&self, text: &str) -> bool {
        self.log.borrow().contains(text)
    }
}

/// Root gives the jobs to a user without privileges, in the group that may use Docker's socket.
fn ordinary_user() -> Option<(u32, u32)> {
    let host = std::env::var("DOCKER_HOST").unwrap_or("/var/run/docker.sock".into());
    let group = fs_err::metadata(host.trim_start_matches("unix://")).map_or(UNPRIVILEGED_USER, |socket| socket.gid());
    rustix::process::geteuid().is_root().then_some((UNPRIVILEGED_USER, group))
}
