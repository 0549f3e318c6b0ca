//! A disposable root with a cache of its own, and what the program says when it is run there.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use names::Digest;
use serde_json::Value;

pub const BASE: &str = "tiny-base/1";
pub const SERVER: &str = "tiny-server/1";
pub const SERVER_TOML: &str = "images/server/image.toml";
pub const SERVER_SCRIPT: &str = "images/server/server/server.sh";
pub const BASE_SCRIPT: &str = "images/base/root/build.sh";

pub struct Root(tempfile::TempDir);

pub struct Said {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    root: String,
}

/// The project's own root.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn copy(from: &Path, to: &Path) {
    fs_err::create_dir_all(to).unwrap();
    assert!(Command::new("cp").arg("-R").arg(from.join(".")).arg(to).status().unwrap().success());
}

impl Root {
    /// The sources alone.
    pub fn new() -> Self {
        Self::copy_of(&checkout().join("xtask/tests/tiny"))
    }

    /// With its downloads.
    pub fn fetched() -> Self {
        static KEPT: OnceLock<PathBuf> = OnceLock::new();
        Self::copy_of(KEPT.get_or_init(|| Self::new().kept_after("fetch")))
    }

    /// With both images at 1.0.0.
    pub fn released() -> Self {
        static KEPT: OnceLock<PathBuf> = OnceLock::new();
        Self::copy_of(KEPT.get_or_init(|| Self::fetched().kept_after("release")))
    }

    /// What the first released program left after releasing the small images, without its OCI layout.
    pub fn of_format_1() -> Self {
        Self::copy_of(&checkout().join("xtask/tests/format-1/tiny"))
    }

    pub fn empty() -> Self {
        Self(tempfile::Builder::new().prefix("Tiny Root,").tempdir().unwrap())
    }

    fn copy_of(source: &Path) -> Self {
        let root = Self::empty();
        copy(source, root.0.path());
        root.write("scratch/podman.json", "{}");
        root
    }

    fn kept_after(self, command: &str) -> PathBuf {
        // `--setup` follows Debian to a newer BusyBox.
        self.ok(&format!("{command} --setup"));
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(command);
        let _ = fs_err::remove_dir_all(&folder);
        copy(self.0.path(), &folder);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs_err::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        report::files::write(&self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, self.read(name) + text);
    }

    /// Replaces the first `from`.
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "`{name}` has no {from:?}");
        self.write(name, text.replacen(from, to, 1));
    }

    pub fn change_one_byte(&self, name: &str) {
        let mut bytes = fs_err::read(self.path(name)).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        self.write(name, bytes);
    }

    pub fn remove(&self, name: &str) {
        fs_err::remove_dir_all(self.path(name)).unwrap();
    }

    /// Takes one of the project's own locks.
    pub fn borrow_lock(&self, name: &str) {
        copy(&checkout().join("locks").join(name), &self.path("locks").join(name));
    }

    /// Makes the server's component depend on a lock.
    pub fn require_lock(&self, name: &str) {
        self.edit(SERVER_TOML, "base = ", &format!("tools = [\"{name}\"]\nbase = "));
    }

    pub fn withdraw(&self, image: &str) {
        self.ok(&format!("catalog withdraw {image}@1.0.0 --reason 'it has a fault'"));
    }

    /// The hash of every file below a folder.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, Digest> {
        let walk = ignore::WalkBuilder::new(self.path(folder)).standard_filters(false).build().flatten();
        let files = walk.map(ignore::DirEntry::into_path).filter(|path| path.is_file());
        files.map(|path| (path.clone(), Digest::of_file(&path).unwrap())).collect()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.args(shlex::split(line).unwrap()).current_dir(self.path("images"));
        self.isolate(&mut command).env("XTASK_CACHE_DIR", self.path("cache"));
        command
    }

    /// Keeps the user's own logins, advisories and workflow out of a command.
    pub fn isolate<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("REGISTRY_AUTH_FILE", self.path("scratch/podman.json")).env("DOCKER_CONFIG", self.path("scratch"));
        if self.path("scratch/ca.pem").exists() {
            command.env("SSL_CERT_FILE", self.path("scratch/ca.pem"));
        }
        command.env("COSIGN_PASSWORD", "key password").env_remove("XTASK_ADVISORIES").env_remove("GITHUB_WORKFLOW_REF")
    }

    /// Uses the host tools that `cargo xtask test` has installed. Not for a test of `gc`.
    pub fn share_tools(&self) {
        let cache = PathBuf::from(std::env::var_os("XTASK_CACHE_DIR").expect("run this through `cargo xtask test`"));
        fs_err::create_dir_all(self.path("cache")).unwrap();
        fs_err::os::unix::fs::symlink(cache.join("tools"), self.path("cache/tools")).unwrap();
    }

    /// Commits every file, and gives the commit.
    pub fn commit(&self) -> String {
        self.commit_in("")
    }

    pub fn commit_in(&self, folder: &str) -> String {
        let script = "git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit \
                      -qm change --allow-empty && git rev-parse HEAD";
        let mut git = Command::new("sh");
        git.args(["-ec", script]).current_dir(self.path(folder)).env("GIT_CONFIG_GLOBAL", "/dev/null");
        self.finish(&mut git).stdout.trim().to_owned()
    }

    pub fn finish(&self, command: &mut Command) -> Said {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let root = self.path("").display().to_string().trim_end_matches('/').to_owned();
        Said { code: output.status.code().unwrap_or(-1), stdout, stderr, root }
    }

    pub fn run(&self, line: &str) -> Said {
        self.finish(&mut self.command(line))
    }

    /// With nothing on the `PATH`.
    pub fn run_without_engine(&self, line: &str) -> Said {
        self.finish(self.command(line).env("PATH", self.path("nothing")).env_remove("XTASK_ENGINE"))
    }

    pub fn ok(&self, line: &str) -> Said {
        let said = self.run(line);
        assert_eq!(said.code, 0, "{}", said.stderr);
        said
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json")).stdout).unwrap()
    }

    pub fn lookup(&self, image: &str) -> String {
        self.ok(&format!("catalog lookup {image}")).stdout.trim_end().to_owned()
    }

    /// Runs a command that must fail, and must leave every file of the catalog as it was.
    pub fn refused(&self, line: &str) -> Said {
        let before = self.files("catalog");
        let said = self.run(line);
        assert_ne!(said.code, 0, "{}", said.stdout);
        assert_eq!(self.files("catalog"), before);
        said
    }
}

/// Leaves its notes of loaded images with the user's cache, so that `cargo xtask gc` frees those images.
impl Drop for Root {
    fn drop(&mut self) {
        let Some(folder) = std::env::var_os("XTASK_CACHE_DIR").map(|cache| Path::new(&cache).join("loaded")) else {
            return;
        };
        for note in fs_err::read_dir(self.path("cache/loaded")).into_iter().flatten().flatten() {
            let kept = fs_err::OpenOptions::new().create(true).append(true).open(folder.join(note.file_name()));
            let _ = kept.and_then(|mut kept| kept.write_all(&fs_err::read(note.path())?));
        }
    }
}

impl Said {
    /// The progress lines, without their times.
    pub fn progress(&self) -> Vec<&str> {
        self.stderr.lines().filter_map(progress_text).collect()
    }
}

fn progress_text(line: &str) -> Option<&str> {
    Some(line.strip_prefix('[')?.split_once("] ")?.1)
}

/// For snapshots: no progress and no temporary path, and each hash as a letter, so that equal ones show as equal.
impl fmt::Display for Said {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Progress can quote another program, on lines of its own.
        let mut is_progress = false;
        let messages = self.stderr.lines().filter(|line| {
            is_progress = progress_text(line).is_some() || (is_progress && line.starts_with("  | "));
            !is_progress
        });
        let lines: Vec<&str> = self.stdout.lines().chain(messages).collect();
        let mut text = lines.join("\n").replace(&self.root, "[ROOT]");
        for letter in 'A'..='Z' {
            let Some(hash) = text.split(|c: char| !c.is_ascii_hexdigit()).find(|word| word.len() == 64) else { break };
            text = text.replace(hash, &format!("[{letter}]"));
        }
        write!(f, "exit {}\n{text}", self.code)
    }
}
