//! A check of image.toml with the files that it names, and the containers and folders in which it runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use build::Context;
use catalog::Digest;
use catalog::definition::{self, Check, Definition, Server};
use engine::{Created, Mount, Sandbox, User};
use report::{Error, Result, quote_tail};
use serde::Serialize;
use store::tree::{self, Tree};

const QUOTED_LINES: usize = 10;

pub(super) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Its JSON is hashed into the evidence.
#[derive(Serialize)]
pub(super) struct Declared {
    pub check: Check,
    pub stdin: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixture_digest: Option<Digest>,
    #[serde(skip)]
    fixture: Tree,
    /// The server's, unless the check is a bare command.
    #[serde(skip)]
    pub mounts: Vec<definition::Mount>,
}

impl Declared {
    pub fn read(definition: &Definition, check: &Check, server: Option<&Server>) -> Result<Self> {
        let stdin = check.stdin.as_ref().map(|file| fs_err::read(definition.folder.join(file))).transpose()?;
        let fixture = check.fixture.as_ref().map(|name| read_fixture(&definition.folder.join(name))).transpose();
        let fixture = fixture.map_err(|error| error.within(format_args!("the check `{}`", check.name)))?;
        let has_mounts = check.has_session() || !check.steps.is_empty() || fixture.is_some();
        Ok(Self {
            check: check.clone(),
            stdin: stdin.unwrap_or_default(),
            fixture_digest: fixture.as_ref().map(Tree::digest),
            fixture: fixture.unwrap_or_default(),
            mounts: server.filter(|_| has_mounts).map(|server| server.mounts.clone()).unwrap_or_default(),
        })
    }

    /// Whether it speaks to the server that the image starts by itself.
    pub fn calls_entrypoint(&self) -> bool {
        self.check.has_session() && self.check.command.is_empty()
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.check.timeout_seconds)
    }
}

fn read_fixture(folder: &Path) -> Result<Tree> {
    if !folder.is_dir() {
        return Err(Error::usage(format!("the fixture `{}` is not a folder", folder.display()))
            .hint("create it, or correct `fixture`, which is relative to image.toml"));
    }
    let mut files = Tree::read(folder)?;
    // Beside sources it is litter, but a server for git works on it.
    if folder.join(".git").is_dir() {
        files.add(&folder.join(".git"), Path::new(".git"))?;
    }
    Ok(files)
}

/// One run of a check: new folders for the server's mounts, which every container of that run shares.
pub(super) struct Stage<'a> {
    context: &'a Context,
    image: &'a str,
    user: User,
    env: BTreeMap<String, String>,
    mounts: Vec<(definition::Mount, PathBuf)>,
    scratch: tempfile::TempDir,
}

impl<'a> Stage<'a> {
    pub fn for_check(context: &'a Context, image: &'a str, user: User, declared: &Declared) -> Result<Self> {
        let stage = Self::with_mounts(context, image, user, &declared.mounts)?;
        if let Some((_, folder)) = stage.mounts.first() {
            declared.fixture.write(folder)?;
        }
        Ok(Self { env: declared.check.env.clone(), ..stage })
    }

    /// Each mount is an empty folder.
    pub fn with_mounts(context: &'a Context, image: &'a str, user: User, mounts: &[definition::Mount]) -> Result<Self> {
        let scratch = context.cache.scratch()?;
        let mounts: Vec<_> =
            mounts.iter().map(|mount| (mount.clone(), scratch.path().join(mount.variable()))).collect();
        for (_, folder) in &mounts {
            tree::make_folder(folder)?;
            engine::label_for_containers(folder)?;
        }
        Ok(Self { context, image, user, env: BTreeMap::new(), mounts, scratch })
    }

    /// `command` replaces the entrypoint, unless it is empty.
    pub fn server(&self, command: &[String]) -> Result<Box<dyn Created>> {
        self.create(command, |mount| mount.writable)
    }

    /// It may write to every mount, so that it can prepare one which the server only reads.
    pub fn run_command(&self, command: &[String], stdin: &[u8], timeout: Duration) -> Outcome<String> {
        let finished = self.create(command, |_| true)?.run(stdin, timeout)?;
        if finished.code == Some(0) {
            return Ok(finished.stdout);
        }
        let said = quote_tail(&format!("{}\n{}", finished.stdout, finished.stderr), QUOTED_LINES);
        let ending = finished.code.map_or("a signal".to_owned(), |code| code.to_string());
        Err(format!("it exited with {ending}{said}").into())
    }

    /// Runs on the host what a person would type, with the variables that they would set.
    pub fn host_command(&self, words: &[String]) -> Result<std::process::Command> {
        let empty_folder = self.scratch.path().join("current");
        tree::make_folder(&empty_folder)?;
        let mut command = std::process::Command::new(&words[0]);
        command.args(&words[1..]).current_dir(empty_folder).envs(&self.env);
        command.envs(self.mounts.iter().map(|(mount, folder)| (mount.variable(), folder)));
        Ok(command)
    }

    fn create(&self, command: &[String], is_writable: fn(&definition::Mount) -> bool) -> Result<Box<dyn Created>> {
        let mounts = self.mounts.iter().map(|(mount, folder)| Mount {
            source: folder.clone(),
            target: mount.target.clone(),
            writable: is_writable(mount),
        });
        let sandbox = Sandbox {
            image: self.image.to_owned(),
            environment: self.env.clone(),
            mounts: mounts.collect(),
            ..Sandbox::default()
        };
        self.context.engine()?.create(&sandbox.running(command), self.user)
    }
}
