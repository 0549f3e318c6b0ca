//! The container of a server that is known only by what its record declares.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use catalog::Server;
use engine::{Container, Engine, ImageConfig, Mount, Sandbox, User};
use report::{Error, Result};
use runner::Wanted;
use runner::flags::Limits;
use runner::sandbox::Folder;
use runner::server::{Cover, GRACE_FOR_EDITS, Profile};

use crate::flags::Running;
use crate::needs;
use crate::secrets::Secrets;

/// How long the last lines of a log are waited for. A helper of the engine can hold its pipe open.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub struct Declared {
    wanted: Wanted,
    server: Server,
    folders: Vec<Folder>,
    variables: BTreeMap<String, String>,
    secrets: Option<Secrets>,
    limits: Limits,
    relabel: bool,
    /// The image's own.
    command: OnceLock<Vec<String>>,
    log: Mutex<Option<JoinHandle<()>>>,
}

impl Declared {
    /// It asks no engine yet.
    pub fn new(wanted: Wanted, running: &Running) -> Result<Self> {
        let server = needs::release_of(&wanted)?.1.clone();
        let folders = needs::folders(&server, running)?;
        let (secrets, variables): (BTreeMap<_, _>, _) =
            needs::variables(&server)?.into_iter().partition(|(name, _)| server.variables[name].secret);
        let secrets = (!secrets.is_empty()).then_some(Secrets(secrets));
        let (limits, relabel) = (running.limits.clone(), running.relabel);
        Ok(Self {
            wanted,
            server,
            folders,
            variables,
            secrets,
            limits,
            relabel,
            command: OnceLock::new(),
            log: Mutex::default(),
        })
    }

    /// The label is a part of the digest, so no catalog can change it. An image that was built elsewhere has none.
    fn check_label(&self, config: &ImageConfig) -> Result<()> {
        let Some(label) = config.label(Server::NEEDS_LABEL) else { return Ok(()) };
        if serde_json::from_str(label).is_ok_and(|own| !self.server.gets_more_than(&own)) {
            return Ok(());
        }
        Err(Error::refused(format!("the catalog gives `{}` more access than the image itself declares", self.wanted))
            .hint("the catalog was edited; restore it, or ask its publisher"))
    }
}

impl Profile for Declared {
    const LOST_IN_RENEWAL: &str = "The server has started again, without what it had in memory.";

    fn image(&self) -> &Wanted {
        &self.wanted
    }

    fn folders(&self) -> Vec<Folder> {
        self.folders.clone()
    }

    fn create(&self, engine: &Engine, image: &str, cover: &Cover) -> Result<Container> {
        let own = |Folder { path, target, is_writable, .. }: &Folder| Mount {
            source: path.clone(),
            target: target.clone(),
            writable: *is_writable,
        };
        let sandbox = Sandbox {
            image: image.to_owned(),
            environment: self.variables.clone(),
            mounts: self.folders.iter().map(own).chain(cover.mounts.iter().cloned()).collect(),
            has_network: self.server.network,
            relabel: self.relabel,
            memory: self.limits.memory(),
            processes: self.limits.processes(),
            ..Sandbox::default()
        };
        // What it writes must be the caller's, and it must be able to read what is theirs.
        let user = if self.folders.is_empty() { User::OfImage } else { User::Caller };
        let grace = if self.folders.iter().any(|folder| folder.is_writable) { GRACE_FOR_EDITS } else { Duration::ZERO };
        let sandbox = if self.secrets.is_some() { sandbox.running(&Secrets::loader()) } else { sandbox };
        // The engine is asked about the image meanwhile, which takes about as long.
        let (config, container) = thread::scope(|scope| {
            let config = scope.spawn(|| engine.image_config(image));
            let container = engine.create_as(&sandbox, user, grace);
            (config.join().expect("asking the engine does not panic"), container)
        });
        let config = config?;
        self.check_label(&config)?;
        self.command.get_or_init(|| config.command().cloned().collect());
        container
    }

    fn spawn(&self, start: &mut Command) -> Result<Child> {
        let Some(secrets) = self.secrets.clone() else { return Ok(start.spawn()?) };
        let mut child = start.stderr(Stdio::piped()).spawn()?;
        let (log, preamble) = (
            child.stderr.take().expect("it was piped"),
            secrets.preamble(self.command.get().expect("a container was created")),
        );
        *self.log.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(thread::spawn(move || secrets.copy_hidden(log, std::io::stderr())));
        // A container that has not started shows by its exit.
        let _ = child.stdin.as_mut().expect("it was piped").write_all(preamble.as_bytes());
        Ok(child)
    }

    fn instructions(&self) -> Option<String> {
        let place = |folder: &Folder| format!("{:?} as {}", folder.path, folder.target);
        let places: Vec<String> = self.folders.iter().map(place).collect();
        (!places.is_empty())
            .then(|| format!("This server sees only {}. Give it paths as it sees them.", places.join(", and ")))
    }

    fn close(&self) {
        let Some(log) = self.log.lock().unwrap_or_else(PoisonError::into_inner).take() else { return };
        let start = Instant::now();
        while !log.is_finished() && start.elapsed() < LAST_WORDS {
            thread::sleep(Duration::from_millis(5));
        }
    }
}
