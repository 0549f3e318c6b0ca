//! What can be checked about the catalog on this machine alone.

use catalog::{Lifecycle, Record, Scope};
use report::{Error, Result, files};
use serde_json::Value;

use super::title;
use crate::build::published_image;
use crate::project::Project;
use crate::publish::layout_repair;
use crate::{generated, git};

/// Between the records, what is generated from them, and the local layout.
pub fn inconsistencies(project: &Project) -> Result<Vec<String>> {
    let catalog = project.catalog()?;
    let mut problems = catalog.problems();
    problems.extend(
        generated::stale(project)?.iter().map(|it| format!("`{}` is not what would be generated", it.display())),
    );
    for record in catalog.records_in(Scope::Local).filter(|record| !record.lifecycle.is_withdrawn()) {
        problems
            .extend(check_bytes(project, record).err().map(|error| format!("{}: {}", title(record), error.message)));
    }
    Ok(problems)
}

fn check_bytes(project: &Project, record: &Record) -> Result<()> {
    let image =
        published_image(project, record)?.ok_or_else(|| Error::refused("the layout lacks some of its files"))?;
    if image.config_digest != record.config_digest {
        return Err(Error::mismatch("its config digest", record.config_digest, image.config_digest));
    }
    image.check_layers()?;
    layout_repair::check(project, record)
}

/// The records that were deleted or edited since `revision`. A lifecycle may have moved onwards.
pub fn rewritten(project: &Project, revision: &str) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    for (name, text) in git::files_at(&project.root, revision, "catalog/records")? {
        let path = project.root.join(&name);
        if !path.exists() {
            problems.push(format!("`{name}` was deleted"));
            continue;
        }
        let Ok(Value::Object(mut before)) = serde_json::from_str(&text) else { continue };
        let mut after: serde_json::Map<String, Value> = files::read_json(&path)?;
        let [was, is] = [&mut before, &mut after]
            .map(|record| record.remove("lifecycle").and_then(|it| serde_json::from_value::<Lifecycle>(it).ok()));
        if let Some((was, is)) = was.zip(is).filter(|(was, is)| is.stage() < was.stage()) {
            problems.push(format!("`{name}` went back from {} to {}", was.state(), is.state()));
        }
        let keys: std::collections::BTreeSet<&String> = before.keys().chain(after.keys()).collect();
        let edited = keys.into_iter().filter(|key| before.get(*key) != after.get(*key));
        problems.extend(edited.map(|key| format!("`{name}` has another `{key}`")));
    }
    Ok(problems)
}
