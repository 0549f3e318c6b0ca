//! The containers and folders in which a check runs.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use context::Context;
use engine::{Created, Finished, Mount, Sandbox, User};
use mcp_stdio::Transcript;
use report::Result;
use report::output::quote_gist;
use store::tree;
use support::process;

use crate::declared::{Declared, Outcome};
use crate::loopback::Loopback;
use crate::usage::Trial;

/// The first user of a Mac, and that user's group.
const STRANGER: (u32, u32) = (501, 20);
/// What a container sees of accounts, when its user is to have none.
const ACCOUNTS: [(&str, &str); 2] = [("passwd", "root:x:0:0::/tmp:/bin/sh\n"), ("group", "root:x:0:\n")];

/// One run of a check: new folders for the server's mounts and new services, which every container of that run shares.
pub(super) struct Stage<'a> {
    context: &'a Context,
    image: &'a str,
    user: User,
    env: BTreeMap<String, String>,
    mounts: Vec<(catalog::Mount, PathBuf)>,
    /// Files that hide the image's own.
    masks: Vec<Mount>,
    loopback: Option<Loopback>,
    scratch: tempfile::TempDir,
}

impl<'a> Stage<'a> {
    /// Starts the check's services, whose logs go to `transcript`.
    pub fn for_check(
        context: &'a Context,
        image: &'a str,
        user: User,
        declared: &Declared,
        transcript: &Transcript,
    ) -> Outcome<Self> {
        let stage = Self::with_mounts(context, image, user, &declared.mounts)?;
        if let Some((_, folder)) = stage.mounts.first() {
            declared.fixture.write(folder)?;
        }
        let timeout = stage.allowing(declared.timeout());
        let start =
            |holder| Loopback::start(context, holder, &declared.services, stage.scratch.path(), transcript, timeout);
        let loopback = declared.holder.as_ref().map(start).transpose()?;
        Ok(Self { env: declared.check.env.clone(), loopback, ..stage })
    }

    /// Each mount is an empty folder.
    pub fn with_mounts(context: &'a Context, image: &'a str, user: User, mounts: &[catalog::Mount]) -> Result<Self> {
        let scratch = context.cache.scratch()?;
        let mounts: Vec<_> =
            mounts.iter().map(|mount| (mount.clone(), scratch.path().join(mount.variable()))).collect();
        for (_, folder) in &mounts {
            tree::make_folder(folder)?;
            engine::label_for_containers(folder)?;
        }
        Ok(Self { context, image, user, env: BTreeMap::new(), mounts, masks: Vec::new(), loopback: None, scratch })
    }

    /// For a user who owns the mounts and has no line in `/etc/passwd`, as under Docker. Podman would add such a line,
    /// and the caller may have one by chance, so the file is masked. Only root can give the mounts to another user.
    pub fn for_stranger(
        context: &'a Context,
        image: &'a str,
        declared: &Declared,
        transcript: &Transcript,
    ) -> Outcome<Self> {
        let mut stage = Self::for_check(context, image, User::Caller, declared, transcript)?;
        for (name, content) in ACCOUNTS {
            let source = stage.scratch.path().join(name);
            fs_err::write(&source, content)?;
            engine::label_for_containers(&source)?;
            stage.masks.push(Mount { source, target: format!("/etc/{name}"), writable: false });
        }
        let is_root = fs_err::metadata(stage.scratch.path())?.uid() == 0;
        if is_root {
            let (uid, gid) = STRANGER;
            let mut chown = Command::new("chown");
            chown.args(["-Rh", &format!("{uid}:{gid}")]).arg(stage.scratch.path());
            process::read(chown)?;
            stage.user = User::Numbered { uid, gid };
        }
        Ok(stage)
    }

    /// `command` replaces the entrypoint, unless it is empty.
    pub fn server(&self, command: &[String]) -> Result<Box<dyn Created>> {
        self.create(command, |mount| mount.writable)
    }

    /// The time that a limit comes to here.
    pub fn allowing(&self, timeout: Duration) -> Duration {
        timeout.saturating_mul(self.context.slowdown())
    }

    /// It may write to every mount, so that it can prepare one which the server only reads.
    pub fn run_command(&self, command: &[String], stdin: &[u8], timeout: Duration) -> Outcome<Finished> {
        require_success(self.create(command, |_| true)?.run(stdin, self.allowing(timeout))?)
    }

    pub fn run_in_service(&self, name: &str, command: &[String], timeout: Duration) -> Outcome<Finished> {
        let service = self.loopback.as_ref().and_then(|loopback| loopback.service(name)).ok_or("no such service")?;
        require_success(Finished::of(&mut service.exec(command), b"", self.allowing(timeout))?)
    }

    /// The check's services listen on these.
    pub fn ports(&self) -> BTreeSet<u16> {
        self.loopback.as_ref().map(|loopback| loopback.ports.clone()).unwrap_or_default()
    }

    /// Runs on the host what a person would type, in an empty folder and with this stage's mounts and services.
    pub fn host_command(&self, trial: &Trial) -> Outcome<Command> {
        let mounts = self.mounts.iter().map(|(mount, folder)| (mount.variable(), folder.clone().into_os_string()));
        let mut variables: Vec<(String, OsString)> = mounts.collect();
        if let Some(loopback) = &self.loopback {
            let (kind, folder) = (self.context.engine()?.kind(), self.scratch.path().join("engine"));
            tree::put(&folder.join(kind.name()), engine::client_for_loopback(kind, &loopback.id()), true)?;
            let inherited = env::var_os("PATH").unwrap_or_default();
            variables.push(("PATH".into(), env::join_paths([folder].into_iter().chain(env::split_paths(&inherited)))?));
        }
        Ok(trial.command(&self.scratch.path().join("current"), &variables)?)
    }

    fn create(&self, command: &[String], is_writable: fn(&catalog::Mount) -> bool) -> Result<Box<dyn Created>> {
        let mounts = self.mounts.iter().map(|(mount, folder)| Mount {
            source: folder.clone(),
            target: mount.target.clone(),
            writable: is_writable(mount),
        });
        let sandbox = Sandbox {
            image: self.image.to_owned(),
            environment: self.env.clone(),
            mounts: mounts.chain(self.masks.iter().cloned()).collect(),
            loopback_of: self.loopback.as_ref().map(Loopback::id),
            ..Sandbox::default()
        };
        self.context.engine()?.create(&sandbox.running(command), self.user)
    }
}

fn require_success(finished: Finished) -> Outcome<Finished> {
    if finished.code == Some(0) {
        return Ok(finished);
    }
    let said = quote_gist(&format!("{}\n{}", finished.stdout, finished.stderr));
    let ending = finished.code.map_or("a signal".to_owned(), |code| code.to_string());
    Err(format!("it exited with {ending}{said}").into())
}
