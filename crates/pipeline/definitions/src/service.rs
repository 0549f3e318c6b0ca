//! A service runs beside the server for one check, and shares its loopback and nothing else.

use std::collections::BTreeMap;
use std::path::PathBuf;

use catalog::check_variable_name;
use report::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::recipe::{USER, component};
use crate::{Config, Definition, RecipeLayer};

/// The program carries this lock, for a root that has none.
pub(crate) const SYSTEM: (&str, &str) = ("system", "services");
const ENV: [(&str, &str); 3] = [("PATH", "/opt/service/bin:/usr/sbin:/usr/bin"), ("HOME", "/tmp"), ("LANG", "C.UTF-8")];
/// The sandbox has no privilege for a lower one.
const FIRST_PORT: u16 = 1024;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Service {
    /// This `[conda]` or `[debian]` lock has the program.
    pub lock: Option<String>,
    /// The program is in this image's accepted release, or in `IMAGE@VERSION`.
    pub image: Option<String>,
    /// The service reads a copy of this folder. Where it has no program, that is served over HTTP.
    pub folder: Option<PathBuf>,
    #[serde(default)]
    pub command: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The service is ready once it listens here, and `ready` has succeeded.
    pub port: u16,
    #[serde(default)]
    pub ready: Vec<String>,
}

impl Service {
    pub(crate) fn validate(&self) -> Result<()> {
        let invalid = |what: &str, hint: &str| Err(Error::usage(what).hint(hint));
        match (&self.lock, &self.image, &self.folder, self.command.is_empty()) {
            (Some(_), Some(_), ..) => invalid("it has both `lock` and `image`", "remove one of them"),
            (None, None, None, _) => invalid("it has nothing to run", "give it a `lock`, an `image` or a `folder`"),
            (None, None, _, false) => invalid("its `command` has no program", "give it a `lock` or an `image`"),
            (Some(_), _, _, true) => invalid("it has no `command`", "give the program and its arguments"),
            _ if self.port < FIRST_PORT => {
                invalid("its `port` needs a privilege", &format!("choose one from {FIRST_PORT} up"))
            }
            _ => self.env.keys().try_for_each(|variable| check_variable_name(variable)),
        }
    }
}

impl Definition {
    /// Defines the image that has a lock's programs. Without a lock, it has only a shell and BusyBox.
    pub fn of_service(lock: Option<&str>) -> Result<Self> {
        let program = lock.map(|lock| component(RecipeLayer::Service, ("service", lock), &[SYSTEM]));
        let env = ENV.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let bare: Self =
            support::toml_file::parse("format = 1\nname = 'check-service/1'\nbuilder = true", "a service")?;
        Ok(Self {
            config: Config { user: Some(USER.to_owned()), env, ..Config::default() },
            components: [component(RecipeLayer::System, SYSTEM, &[])].into_iter().chain(program).collect(),
            ..bare
        })
    }

    pub fn services(&self) -> impl Iterator<Item = &Service> {
        self.checks.iter().flat_map(|check| check.services.values())
    }
}
