//! The PHP server's container: its launcher's arguments, its cache, and what its replies say of running programs.

use std::sync::{Mutex, PoisonError};

use engine::{Container, Engine};
use report::Result;
use runner::Wanted;
use runner::failure::Kind;
use runner::sandbox::Folder;
use runner::server::{Cover, KIND_KEY, Profile};
use serde_json::Value;

use crate::cache::{Claim, Lease, Scope};
use crate::image;
use crate::settings::{Settings, WORKSPACE_MOUNT};

const RUNNING_KEY: &str = "php-serena/running";

pub type Server = runner::server::Server<Serena>;

pub struct Serena {
    pub settings: Settings,
    /// For the launcher.
    extra_arguments: Vec<String>,
    lease: Mutex<Option<Lease>>,
}

/// With the cache if its lease is free. `extra_arguments` go to the launcher.
pub fn create(mut settings: Settings, extra_arguments: &[String]) -> Result<Server> {
    let lease = match settings.cache.as_ref().map(Scope::claim).transpose()? {
        Some(Claim::Granted(lease)) => Some(lease),
        Some(Claim::InUse { holder }) => {
            eprintln!("note: the cache is in use by {holder}, so this session starts without it");
            settings.cache = None;
            None
        }
        None => None,
    };
    Server::create(Serena { settings, extra_arguments: extra_arguments.to_vec(), lease: Mutex::new(lease) })
}

/// The caller must have the lease of the cache.
pub fn create_under_lease(settings: Settings) -> Result<Server> {
    Server::create(Serena { settings, extra_arguments: Vec::new(), lease: Mutex::default() })
}

impl Profile for Serena {
    const LOST_IN_RENEWAL: &str = "Earlier variables are gone, and earlier edits cannot be undone.";

    fn image(&self) -> &Wanted {
        &self.settings.image
    }

    fn folders(&self) -> Vec<Folder> {
        vec![Folder {
            path: self.settings.workspace.folder.clone(),
            target: WORKSPACE_MOUNT.into(),
            is_writable: self.settings.is_writable(),
            may_commit: false,
            is_told_of_tracked: true,
            exposed: self.settings.exposed.clone(),
        }]
    }

    /// The engine is asked for the image's interface meanwhile, which takes about as long.
    fn create(&self, engine: &Engine, image: &str, cover: &Cover) -> Result<Container> {
        let mut sandbox = self.settings.sandbox(image.to_owned());
        sandbox.mounts.extend_from_slice(&cover.mounts);
        sandbox.arguments.extend(cover.tracked.iter().map(|path| format!("--tracked={path}")));
        sandbox.arguments.extend_from_slice(&self.extra_arguments);
        std::thread::scope(|scope| {
            let interface = scope.spawn(|| image::check_interface(&self.settings.image, engine, image));
            let container = engine.create_with_grace(&sandbox, self.settings.grace());
            interface.join().expect("asking the engine does not panic").and(container)
        })
    }

    fn has_leftovers(result: &Value) -> Option<bool> {
        match serde_json::from_value(result["_meta"][KIND_KEY].clone()) {
            Ok(Kind::Stuck) => Some(true),
            Ok(Kind::Usage | Kind::StartupTimeout) => None,
            // Only the instructions have it.
            _ if result.get("structuredContent").is_some() => None,
            _ => Some(result["_meta"].get(RUNNING_KEY).is_some()),
        }
    }

    fn close(&self) {
        *self.lease.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
