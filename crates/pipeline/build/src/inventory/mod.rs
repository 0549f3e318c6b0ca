//! What is in an image, measured from the image: [`packages`] are read from the [`Filesystem`] that its layers
//! make, and facts are asked of a running container. [`Expected`] is the gate.

mod code;
mod filesystem;
mod gate;
mod go;
mod listing;
mod packages;

use std::time::Duration;

use catalog::{Fact, Inventory, LayerSize, SourceHashes};
use context::Context;
use definitions::Question;
use engine::{Sandbox, User};
use listing::Listing;
use locks::SOURCE_COPIES;
use names::ImageName;
use oci::Image;
use report::output::quote_gist;
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use store::archive::Ownership;
use store::tree;
use support::parallel;

pub use filesystem::Filesystem;
pub use gate::Expected;

/// Raise this when the same image would now measure differently.
const MEASURE_VERSION: u32 = 7;
const LONGEST_FACT: usize = 256 << 10;
const QUESTION_TIMEOUT: Duration = Duration::from_secs(120);
const PARALLEL_QUESTIONS: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub inventory: Inventory,
    pub layers: Vec<LayerSize>,
}

/// Whether what earlier runs have measured may be used. Anyone can edit those files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Cached,
    Nothing,
}

/// For each layer, its folders.
pub fn folders_by_layer(context: &Context, image: &Image) -> Result<Vec<Vec<(String, Ownership)>>> {
    Ok(Listing::of_every_layer(context, image, Reuse::Cached)?.into_iter().map(Listing::folders).collect())
}

/// `recorded`, with the packages and files that the image's layers show to this version of the program. It needs no
/// engine.
pub fn read_again(context: &Context, image: &Image, recorded: &Inventory) -> Result<Inventory> {
    let Inventory { packages, vendored, foreign, .. } =
        packages::read(&Filesystem::read(context, image, Reuse::Nothing)?)?;
    Ok(Inventory { packages, vendored, foreign, ..recorded.clone() })
}

/// `expected` says only what to ask. The answers are kept by digest, so an unchanged image needs no engine.
pub fn measure(
    context: &Context,
    name: &ImageName,
    image: &Image,
    expected: &Expected,
    reuse: Reuse,
) -> Result<Measured> {
    let key = tree::key(&(MEASURE_VERSION, &expected.facts, expected.sources.keys().collect::<Vec<_>>()));
    let cached = context.cache.inventories().join(format!("{}.{}", image.digest.hex(), key.hex()));
    if let (Reuse::Cached, Ok(measured)) = (reuse, files::read_json(&cached)) {
        return Ok(measured);
    }
    let _task = context.progress.task(format!("measuring `{name}`{}", image.platform.mention()));
    let filesystem = Filesystem::read(context, image, reuse)?;
    let mut inventory = packages::read(&filesystem)?;
    for role in expected.sources.keys() {
        let hashes = SOURCE_COPIES.map(|copy| filesystem.digest(&format!("usr/src/{role}/{copy}")));
        if let [Some(source), Some(upstream_lock), Some(patch), Some(effective_lock)] = hashes {
            inventory.sources.insert(role.clone(), SourceHashes { source, upstream_lock, patch, effective_lock });
        }
    }
    let questions: Vec<_> = expected.facts.iter().collect();
    if !questions.is_empty() {
        context.engine_for(image.platform)?;
        let sandbox = Sandbox { image: context.load(image, &name.local_repository())?, ..Sandbox::default() };
        inventory.facts.extend(parallel::map(&questions, PARALLEL_QUESTIONS, |(fact, question)| {
            let answer =
                ask(context, &sandbox, question).map_err(|error| error.within(format_args!("fact `{fact}`")))?;
            Ok(((*fact).clone(), answer))
        })?);
    }
    let mut layers = Vec::new();
    for (index, name) in image.layer_names().into_iter().enumerate() {
        layers.push(LayerSize {
            name,
            digest: image.layers[index],
            compressed_bytes: image.descriptors[index].size(),
            unpacked_bytes: filesystem.layer_bytes()[index],
        });
    }
    let measured = Measured { inventory, layers };
    files::write_json(&cached, &measured)?;
    Ok(measured)
}

fn ask(context: &Context, sandbox: &Sandbox, question: &Question) -> Result<Fact> {
    let container = context.engine()?.create(&sandbox.clone().running(&question.command), User::Caller)?;
    let finished = container.run(b"", QUESTION_TIMEOUT * context.slowdown())?;
    if finished.code != Some(0) {
        return Err(Error::refused(format!("`{}` failed{}", question.command.join(" "), quote_gist(&finished.stderr)))
            .hint("correct the command in image.toml, or install what it needs"));
    }
    if finished.stdout.len() > LONGEST_FACT {
        let (command, said) = (question.command.join(" "), quote_gist(&finished.stdout));
        return Err(Error::refused(format!("`{command}` printed more than {} KiB{said}", LONGEST_FACT >> 10))
            .hint("a fact goes into the record; have the command print only the answer"));
    }
    Ok(match question.expect {
        Fact::Text(_) => Fact::Text(finished.stdout.trim().to_owned()),
        Fact::List(_) => {
            let lines = finished.stdout.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned);
            Fact::List(lines.collect::<std::collections::BTreeSet<_>>().into_iter().collect())
        }
    })
}
