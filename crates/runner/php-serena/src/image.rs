//! The flags that choose an image, and the refusal of one that is not this program's own.

use std::path::PathBuf;

use engine::{Engine, Kind};
use report::{Error, Result};
use runner::{Source, Wanted};

const DEFAULT_IMAGE: &str = "php-serena/8.5-trixie";
/// Every image that has the launcher promises it.
const CAPABILITY: &str = "serena-repl";
/// Numbers what this program and an image agree on: the launcher's flags, and the fields and kinds of a reply.
const INTERFACE_LABEL: &str = "php-serena.interface";
const INTERFACE: &str = "2";
const CATALOG: &[u8] = include_bytes!("../../../../catalog/catalog.json");

#[derive(clap::Args)]
pub struct Choice {
    /// `[REPOSITORY@]sha256:…` [default: the release that was last pulled, or else the catalog's newest]
    #[arg(long, value_name = "DIGEST", env = "PHP_SERENA_IMAGE")]
    image: Option<String>,
    /// A `catalog` folder, or a `catalog.json` on disk or over HTTPS [default: that of the checkout which this program
    /// was built from]
    #[arg(long, value_name = "PATH|URL", env = "PHP_SERENA_CATALOG", hide_env_values = true)]
    catalog: Option<PathBuf>,
    /// Choose among what was released or promoted to this registry, and use its address there
    #[arg(long, value_name = "HOST/NAMESPACE", env = "PHP_SERENA_REGISTRY")]
    registry: Option<String>,
    /// `podman` or `docker` [default: the first that has the image]
    #[arg(long, env = "PHP_SERENA_ENGINE")]
    engine: Option<Kind>,
}

impl Choice {
    pub fn resolve(self) -> Result<runner::Choice> {
        let Self { image, catalog, registry, engine } = self;
        let source = Source::of(catalog.as_deref(), CATALOG)?;
        let pull = vec!["php-serena".into(), "pull".into()];
        Ok(runner::Choice { name: DEFAULT_IMAGE.into(), version: None, image, source, registry, engine, pull })
    }
}

pub fn refuse_other_server(wanted: &Wanted) -> Result<()> {
    let Some(entry) = &wanted.entry else { return Ok(()) };
    if entry.is_called(DEFAULT_IMAGE) || entry.capabilities.iter().any(|capability| capability == CAPABILITY) {
        return Ok(());
    }
    let image = &entry.image;
    Err(Error::usage(format!("`{wanted}` is a release of `{image}`, which is no image of `php-serena`"))
        .hint(format!("use `mcp-runner` for it, as in `mcp-runner install CLIENT {image}`")))
}

/// `image` is its id or name in `engine`.
pub fn check_interface(wanted: &Wanted, engine: &Engine, image: &str) -> Result<()> {
    let update = "take both from one release: update `php-serena`, run `php-serena pull`, then `install` again";
    match engine.image_config(image)?.label(INTERFACE_LABEL) {
        Some(INTERFACE) => Ok(()),
        Some(theirs) => Err(Error::environment(format!(
            "`{wanted}` has interface {theirs}, and this `php-serena` needs {INTERFACE}"
        ))
        .hint(update)),
        None => Err(Error::environment(format!("`{wanted}` is no image of this `php-serena`"))
            .hint(format!("use `mcp-runner` for another server; for an older image, {update}"))),
    }
}
