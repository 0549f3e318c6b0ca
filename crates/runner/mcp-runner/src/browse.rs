//! `list` and `show`.

use std::collections::{BTreeMap, HashSet};

use catalog::{Entry, Index, Lifecycle, Server, Signer, Tool};
use names::{Digest, Platform};
use report::Result;
use runner::Source;
use serde_json::json;

use crate::flags::{Common, Named};
use crate::{Output, needs};

fn current_index(common: &Common) -> Result<Index> {
    match common.source()? {
        source @ Source::Address(_) if !common.offline => source.refresh(false).map_err(|error| {
            let hint = error.hint.iter().map(|hint| format!("{hint}; ")).collect::<String>();
            error.hint(hint + "`--offline` uses the last copy")
        }),
        source => source.known_index(),
    }
}

pub fn list(common: &Common, word: Option<&str>, output: &mut Output) -> Result<()> {
    let index = current_index(common)?;
    let word = word.unwrap_or_default().to_lowercase();
    let has_word = |text: &str| text.to_lowercase().contains(&word);
    let is_about = |tool: &Tool| has_word(&tool.name) || tool.description.as_deref().is_some_and(has_word);
    let matching_tools: HashSet<&Digest> =
        index.tools.iter().filter(|(_, tools)| tools.iter().any(is_about)).map(|(digest, _)| digest).collect();
    let mut servers = newest_servers(&index);
    servers.retain(|(entry, server)| {
        has_word(entry.image.as_str())
            || server.description.as_deref().is_some_and(has_word)
            || entry.tools.is_some_and(|digest| matching_tools.contains(&digest))
    });
    if servers.is_empty() {
        eprintln!("note: no server of this catalog matches; to look in another, give `--catalog`");
    }
    let width = servers.iter().map(|(entry, _)| entry.image.as_str().len()).max().unwrap_or_default();
    let mut rows = Vec::new();
    for (entry, server) in servers {
        let (name, version) = (entry.image.as_str(), entry.version.to_string());
        let line = format!("{name:width$}  {version:8}  {}", server.description.as_deref().unwrap_or_default());
        output.lines.push(line.trim_end().to_owned());
        rows.push(json!({ "image": name, "version": version, "reference": entry.reference, "server": server }));
    }
    output.field("servers", rows);
    Ok(())
}

/// Of each image the release that this machine would take, by name.
fn newest_servers(index: &Index) -> Vec<(&Entry, &Server)> {
    fn rank(entry: &Entry) -> impl Ord {
        (!entry.platform.is_foreign(), &entry.version)
    }
    let mut newest: BTreeMap<&str, &Entry> = BTreeMap::new();
    for entry in index.offered().filter(|entry| [Platform::MACHINE, Platform::Amd64].contains(&entry.platform)) {
        let best = newest.entry(entry.image.as_str()).or_insert(entry);
        if rank(entry) > rank(best) {
            *best = entry;
        }
    }
    newest.into_values().filter_map(|entry| Some((entry, entry.server.as_ref()?))).collect()
}

pub fn show(common: &Common, named: &Named, output: &mut Output) -> Result<()> {
    let index = current_index(common)?;
    let choice = named.choice(common)?;
    let wanted = choice.choose(&index, None)?;
    let (entry, server) = needs::release_of(&wanted)?;
    let tools = index.tools_of(entry.tools).unwrap_or_default();
    let pulled = choice.last_pulled()?;
    let pulled = index.releases.iter().find(|entry| Some(entry.reference.digest) == pulled).map(|entry| &entry.version);
    let signers: Vec<String> = entry.signers.iter().map(ToString::to_string).collect();
    let alike = index.releases.iter().filter(|other| (&other.image, other.platform) == (&entry.image, entry.platform));
    let versions: Vec<String> = alike
        .map(|other| match other.lifecycle {
            Lifecycle::Accepted => other.version.to_string(),
            _ => format!("{} ({})", other.version, other.lifecycle.state()),
        })
        .collect();

    let lines = &mut output.lines;
    lines.push(format!("{} {}", entry.image, entry.version));
    lines.extend(server.description.clone());
    lines.push(format!("digest: {wanted}"));
    lines.push(format!(
        "proof:  {}",
        if signers.is_empty() { Signer::Unsigned.to_string() } else { signers.join(" and ") }
    ));
    lines.extend(pulled.map(|version| format!("pulled: {version}")));
    lines.push(format!("versions: {}", versions.join(", ")));
    lines.push("it gets:".to_owned());
    lines.extend(needs::describe(server).iter().map(|need| format!("  {need}")));
    lines.push("tools:".to_owned());
    for Tool { name, description, .. } in tools {
        let summary = description.as_deref().and_then(|text| text.trim().lines().next());
        lines.push(summary.map_or(format!("  {name}"), |summary| format!("  {name}: {summary}")));
    }
    output.field("image", &entry.image);
    output.field("version", &entry.version);
    output.field("reference", wanted.to_string());
    output.field("platform", entry.platform);
    output.field("signers", &entry.signers);
    output.field("pulled", pulled);
    output.field("server", server);
    output.field("tools", tools);
    Ok(())
}
