//! What is printed about a release: where it is, and how to use it.

use build::Plan;
use catalog::{Catalog, Metrics, Record, Scan};
use definitions::Definition;
use engine::Kind;
use names::Reference;
use orchestrator::{Pipeline, Release, handover};
use publish::{Bump, Publisher};
use report::Result;
use serde_json::{Value, json};
use upkeep::diff::Difference;
use verify::Usage;

use super::print;
use crate::project::Project;

/// What was released of one image, for people and for programs.
pub struct Announcement {
    pub lines: Vec<String>,
    /// It describes this machine's release, or else the first, and has all of them under `platforms`.
    pub summary: Value,
}

impl Announcement {
    pub fn of(project: &Project, releases: &[Release]) -> Result<Self> {
        let catalog = project.catalog()?;
        let each: Vec<Self> =
            releases.iter().map(|release| Self::of_one(&catalog, release, releases.len() > 1)).collect();
        let mut summary = Self::of_one(&catalog, nearest(releases), false).summary;
        summary["platforms"] = each.iter().map(|one| one.summary.clone()).collect();
        let mut lines: Vec<String> = each.into_iter().flat_map(|one| one.lines).collect();
        let newest = releases.iter().map(|release| &release.record).max_by_key(|record| &record.version);
        if let Some(record) = newest.filter(|record| record.index.is_some()) {
            let index = Reference { digest: record.tagged(), ..record.reference() };
            lines.push(format!("index:  {index}, tagged {}", record.exact_tag()));
            summary["index"] = json!(index);
        }
        Ok(Self { lines, summary })
    }

    fn of_one(catalog: &Catalog, release: &Release, has_siblings: bool) -> Self {
        let record = &release.record;
        let reference = record.reference();
        let path = catalog.record_path(record);
        let state = if release.is_new { "released" } else { "already released" };
        let platform = if has_siblings { format!(" for {}", record.platform) } else { record.platform.mention() };
        let emulated = if record.acceptance.is_emulated() { ", with its checks under emulation" } else { "" };
        let mut lines = vec![
            format!("{} {} is {state}{platform}{emulated}", record.image, record.version),
            format!("digest: {reference}"),
            format!("record: {}", path.display()),
            scan_lines(&release.scan),
            format!("proof:  SBOM, scan, acceptance and provenance, {}", catalog.signed_by(record)),
        ];
        let mut summary = json!({
            "image": record.image,
            "version": record.version,
            "platform": record.platform,
            "reference": reference,
            "digest": record.manifest_digest,
            "new": release.is_new,
            "record": path.to_string_lossy(),
            "scan": release.scan,
            "signer": catalog.signers(record).last().unwrap_or(&&record.signer),
        });
        if let Some(since) = &release.since {
            let changes = Difference::between(&since.into(), &record.into()).for_users();
            lines
                .extend((!changes.is_empty()).then(|| format!("since {}:\n  {}", since.version, changes.join("\n  "))));
            summary["since"] = json!({ "version": since.version, "changes": changes });
        }
        Self { lines, summary }
    }
}

/// The release that this machine would run. There is at least one.
fn nearest(releases: &[Release]) -> &Release {
    releases.iter().find(|release| !release.record.platform.is_foreign()).unwrap_or(&releases[0])
}

/// Leaves the release in the engine, and prints how to use it.
pub fn announce(
    project: &Project,
    pipeline: &Pipeline,
    publisher: &Publisher,
    definition: &Definition,
    releases: &[Release],
) -> Result<()> {
    let Release { record, image, .. } = nearest(releases);
    if releases.iter().all(|release| !release.is_new) && publisher.bump() != Bump::Patch {
        eprintln!("note: `--bump` was not used, since these bytes are already {}", record.title());
    }
    pipeline.context.load(image, &record.repository)?;
    say_sizes(project, &record.metrics);
    let Announcement { mut lines, mut summary } = Announcement::of(project, releases)?;
    let plan = Plan::without_parts(&pipeline.sources, definition, record.platform)?;
    add_usage(project, &plan, record, &mut summary, &mut lines)?;
    print(project, &summary, lines)
}

/// The result, and each critical finding that passed for want of a fix.
pub fn scan_lines(scan: &Scan) -> String {
    let unfixed: String = scan.critical_without_fix().map(|finding| format!("\n  {finding}")).collect();
    format!("scan:   {scan}{unfixed}")
}

fn add_usage(
    project: &Project,
    plan: &Plan,
    record: &Record,
    summary: &mut Value,
    lines: &mut Vec<String>,
) -> Result<()> {
    let reference = record.reference();
    let is_unsigned = !record.published.is_local() && project.catalog()?.signers(record).is_empty();
    let allowed = |mut usage: Usage| {
        usage.install.iter_mut().filter(|_| is_unsigned).for_each(|words| words.push("--allow-unsigned".to_owned()));
        usage
    };
    let usage = allowed(Usage::here(&project.context, plan, &reference, project.context.catalog.path())?);
    summary["usage"] = json!(usage.run);
    summary["install"] = json!(usage.install);
    let mut usage_lines = vec![format!("use it: {}", usage.line())];
    if !record.published.is_local() {
        // Another machine takes its own platform from the index.
        let reference = Reference { digest: record.tagged(), ..reference };
        for kind in Kind::ALL {
            summary["usage_elsewhere"][kind.name()] = json!(Usage::elsewhere(plan, kind, &reference).run);
        }
        let elsewhere = allowed(Usage::elsewhere(plan, project.engine()?.kind, &reference));
        let catalog = if elsewhere.install.is_some() { " --catalog URL" } else { "" };
        usage_lines.push(format!("on another machine: {}{catalog}", elsewhere.line()));
    }

    if let Some(server) = &record.server {
        let tools: Vec<&str> = record.tools.iter().flatten().map(|tool| tool.name.as_str()).collect();
        let shown = if tools.is_empty() { "none".to_owned() } else { tools.join(", ").escape_debug().to_string() };
        lines.push(format!("tools:  {shown}"));
        summary["tools"] = tools.into();
        if let Some(coverage) = &record.acceptance.tool_coverage {
            let is_untried = coverage.called.is_empty() && coverage.listed > 0;
            let advice = if is_untried { "; add a check that calls one, as docs/shipping/checks.md shows" } else { "" };
            lines.push(format!("tried:  acceptance {coverage}{advice}"));
            summary["tool_coverage"] = json!(coverage);
        }

        let path = handover::write_server_json(&project.context.outputs, record, server)?;
        let can_be_listed = server.name.is_some() && !record.published.is_local();
        let note =
            if can_be_listed { "" } else { " (the MCP registry needs `server.name` in image.toml, and `--registry`)" };
        lines.push(format!("listing: {}{note}", path.display()));
        summary["server_json"] = path.to_string_lossy().into();

        summary["client_entry"] = handover::client_entry(record, server, &usage);
        lines.push(format!("client: {}", summary["client_entry"]));
    }
    lines.extend(usage_lines);
    Ok(())
}

pub fn say_sizes(project: &Project, metrics: &Metrics) {
    let say = |name: &str, unpacked: u64, compressed: u64| {
        let [unpacked, compressed] = [unpacked, compressed].map(|bytes| bytes as f64 / f64::from(1 << 20));
        project
            .context
            .progress
            .say(format!("  {name:<12} {unpacked:>7.1} MiB unpacked, {compressed:>6.1} MiB compressed"));
    };
    for layer in &metrics.layers {
        say(&layer.name, layer.unpacked_bytes, layer.compressed_bytes);
    }
    let unpacked = metrics.layers.iter().map(|layer| layer.unpacked_bytes).sum();
    let compressed = metrics.layers.iter().map(|layer| layer.compressed_bytes).sum();
    say("total", unpacked, compressed);
}
