//! The files that follow from the records: `catalog.json`, the readable page and the JSON Schemas.

use std::path::PathBuf;

use report::{Result, files};

use crate::{Catalog, Index, Promotion, Record, Scope, Signature};

pub fn write(catalog: &Catalog, scope: Scope) -> Result<()> {
    catalog.generate(scope)?;
    if scope == Scope::Local {
        return Ok(());
    }
    outdated(catalog)?.into_iter().try_for_each(|(path, content)| files::write(&path, content))
}

/// The files that differ from what they should be. A root with no tracked catalog needs no page and no schemas.
pub fn stale(catalog: &Catalog) -> Result<Vec<PathBuf>> {
    let is_tracked = catalog.records_in(Scope::Tracked).next().is_some();
    let mut stale: Vec<PathBuf> =
        outdated(catalog)?.into_iter().map(|(path, _)| path).filter(|path| is_tracked || path.exists()).collect();
    for scope in Scope::ALL {
        stale.extend((!catalog.index_is_current(scope)?).then(|| catalog.index_path(scope)));
    }
    Ok(stale)
}

/// Those of [`stale`] that misstate the records. A schema describes the program that wrote it, and no record.
pub fn inconsistent(catalog: &Catalog) -> Result<Vec<PathBuf>> {
    let schemas = catalog.scope_folder(Scope::Tracked).join("schemas");
    let mut paths = stale(catalog)?;
    paths.retain(|path| !path.starts_with(&schemas));
    for scope in Scope::ALL {
        if catalog.index_is_as_first_written(scope)? {
            paths.retain(|path| *path != catalog.index_path(scope));
        }
    }
    Ok(paths)
}

fn outdated(catalog: &Catalog) -> Result<Vec<(PathBuf, String)>> {
    let mut all = vec![
        ("README.md", page(catalog)),
        ("schemas/record.schema.json", files::json_text(&schemars::schema_for!(Record))?),
        ("schemas/catalog.schema.json", files::json_text(&schemars::schema_for!(Index))?),
    ];
    // A catalog that has none of these needs no schema for them.
    if !catalog.promotions.is_empty() {
        all.push(("schemas/promotion.schema.json", files::json_text(&schemars::schema_for!(Promotion))?));
    }
    if catalog.records_in(Scope::Tracked).any(|record| !catalog.signatures(record).is_empty()) {
        all.push(("schemas/signature.schema.json", files::json_text(&schemars::schema_for!(Signature))?));
    }
    Ok(all
        .into_iter()
        .map(|(name, content)| (catalog.scope_folder(Scope::Tracked).join(name), content))
        .filter(|(path, content)| fs_err::read(path).ok().as_deref() != Some(content.as_bytes()))
        .collect())
}

/// Markdown that shows `text` as it is, with no link, image or emphasis.
fn as_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if "\\[]*~&".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    // GitHub makes a link of a bare address.
    escaped.replace("://", ":\\/\\/").replace("www.", "www\\.")
}

fn page(catalog: &Catalog) -> String {
    let mut records: Vec<&Record> = catalog.records_in(Scope::Tracked).collect();
    records.sort_by(|a, b| a.image.cmp(&b.image).then(b.version.cmp(&a.version)).then(a.platform.cmp(&b.platform)));
    let mut page =
        "# Catalog\n\nWritten by `cargo xtask catalog generate`, from the records in this folder.\n".to_owned();
    if records.is_empty() {
        page += "\nNo image has been published to a registry.\n";
    }
    for releases in records.chunk_by(|a, b| a.image == b.image) {
        page += &format!("\n## {}\n\n", releases[0].image);
        page += "| Version | Date | State | Image | Checks | Scan | Evidence |\n|---|---|---|---|---|---|---|\n";
        let is_default_alone = releases.iter().all(|record| record.platform.is_default());
        for record in releases {
            let places = catalog.places(record);
            let addresses: Vec<String> =
                places.iter().map(|place| format!("`{}@{}`", place.repository, record.manifest_digest)).collect();
            let platform = if is_default_alone { String::new() } else { format!(" {}", record.platform) };
            let emulated = if record.acceptance.is_emulated() { ", emulated" } else { "" };
            let cells = [
                format!("[{}](records/{}/{}.json){platform}", record.version, record.image, record.stem()),
                record.released_at.chars().take(10).collect(),
                as_text(&record.lifecycle.to_string()),
                addresses.join(", "),
                format!("{}{emulated}", record.acceptance.checks.len()),
                record.scan.to_string(),
                catalog.signed_by(record),
            ];
            let cells = cells.map(|cell| cell.replace('|', "\\|").replace('<', "&lt;").replace(['\n', '\r'], " "));
            page += &format!("| {} |\n", cells.join(" | "));
        }
    }
    page
}
