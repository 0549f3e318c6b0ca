//! Checks the catalog as far as this machine alone can.

use std::collections::{BTreeMap, BTreeSet};

use catalog::{Catalog, Lifecycle, Record, Scope, generated};
use context::Context;
use publish::{git, layout_repair, published_image};
use report::{Error, Result, files};
use serde_json::Value;

/// Compares the records, what is generated from them, and the local layout.
pub fn inconsistencies(context: &Context) -> Result<Vec<String>> {
    let catalog = context.catalog.read()?;
    let mut problems = catalog.problems();
    problems.extend(
        generated::inconsistent(&catalog)?
            .iter()
            .map(|path| format!("`{}` is not what would be generated", path.display())),
    );
    for record in catalog.records_in(Scope::Local).filter(|record| !record.lifecycle.is_withdrawn()) {
        problems.extend(
            check_bytes(context, &catalog, record).err().map(|error| format!("{}: {}", record.title(), error.message)),
        );
    }
    Ok(problems)
}

fn check_bytes(context: &Context, catalog: &Catalog, record: &Record) -> Result<()> {
    let image =
        published_image(context, record)?.ok_or_else(|| Error::refused("the layout lacks some of its files"))?;
    if image.config_digest != record.config_digest {
        return Err(Error::mismatch("its config digest", record.config_digest, image.config_digest));
    }
    image.check_layers()?;
    layout_repair::check(context, catalog, record)
}

/// Lists the records, promotions and signatures that were deleted or edited since `revision`. A lifecycle may have
/// moved onwards.
pub fn rewritten(context: &Context, revision: &str) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    let mut earlier = BTreeMap::new();
    for folder in ["records", catalog::PROMOTIONS, catalog::SIGNATURES] {
        earlier.extend(git::files_at(&context.root, revision, &format!("catalog/{folder}"))?);
    }
    for (name, text) in earlier {
        let path = context.root.join(&name);
        if !path.exists() {
            problems.push(format!("`{name}` was deleted"));
            continue;
        }
        let Ok(Value::Object(mut before)) = serde_json::from_str(&text) else { continue };
        let mut after: serde_json::Map<String, Value> = files::read_json(&path)?;
        if let (Some(was), Some(is)) = (take_lifecycle(&mut before), take_lifecycle(&mut after))
            && is.stage() < was.stage()
        {
            problems.push(format!("`{name}` went back from {} to {}", was.state(), is.state()));
        }
        let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
        let edited = keys.into_iter().filter(|key| before.get(*key) != after.get(*key));
        problems.extend(edited.map(|key| format!("`{name}` has another `{key}`")));
    }
    Ok(problems)
}

fn take_lifecycle(record: &mut serde_json::Map<String, Value>) -> Option<Lifecycle> {
    serde_json::from_value(record.remove("lifecycle")?).ok()
}
