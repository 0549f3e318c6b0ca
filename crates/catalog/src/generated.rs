//! The files that follow from the records: `catalog.json`, the readable page and the JSON Schemas.

use std::path::PathBuf;

use report::{Result, files};

use crate::{Catalog, Digest, Index, Record, Scope};

/// Record schemas that earlier releases wrote. They describe the records of their time, so they are no fault.
const EARLIER_SCHEMAS: [&str; 1] = ["f7585c08f62a5ef06ac7fcf97afdc40871031a1859447f609d89dc458a6aac01"];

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
    stale.retain(|path| !Digest::of_file(path).is_ok_and(|digest| EARLIER_SCHEMAS.contains(&digest.hex().as_str())));
    for scope in Scope::ALL {
        stale.extend((!catalog.index_is_current(scope)?).then(|| catalog.index_path(scope)));
    }
    Ok(stale)
}

fn outdated(catalog: &Catalog) -> Result<Vec<(PathBuf, String)>> {
    let all = [
        ("README.md", page(catalog)),
        ("schemas/record.schema.json", files::json_text(&schemars::schema_for!(Record))?),
        ("schemas/catalog.schema.json", files::json_text(&schemars::schema_for!(Index))?),
    ];
    let all = all.map(|(name, content)| (catalog.scope_folder(Scope::Tracked).join(name), content));
    Ok(all
        .into_iter()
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
    records.sort_by(|a, b| a.image.cmp(&b.image).then(b.version.cmp(&a.version)));
    let mut page =
        "# Catalog\n\nWritten by `cargo xtask catalog generate`, from the records in this folder.\n".to_owned();
    if records.is_empty() {
        page += "\nNo image has been published to a registry.\n";
    }
    for releases in records.chunk_by(|a, b| a.image == b.image) {
        page += &format!("\n## {}\n\n", releases[0].image);
        page += "| Version | Date | State | Image | Checks | Scan | Evidence |\n|---|---|---|---|---|---|---|\n";
        for record in releases {
            let cells = [
                format!("[{1}](records/{0}/{1}.json)", record.image, record.version),
                record.released_at.chars().take(10).collect(),
                as_text(&record.lifecycle.to_string()),
                format!("`{}`", record.reference()),
                record.acceptance.checks.len().to_string(),
                record.scan.to_string(),
                record.signer.to_string(),
            ];
            let cells = cells.map(|cell| cell.replace('|', "\\|").replace('<', "&lt;").replace(['\n', '\r'], " "));
            page += &format!("| {} |\n", cells.join(" | "));
        }
    }
    page
}
