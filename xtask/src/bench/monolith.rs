//! The baseline: an image's components as one multi-stage Dockerfile, as it would be written without this pipeline.

use std::path::Path;

use build::Candidate;
use context::Context;
use report::Result;
use store::archive::EPOCH;

/// Writes the context to `folder`, with each component's own in a subfolder of its name.
pub(super) fn write(build: &Context, candidate: &Candidate, folder: &Path) -> Result<()> {
    let mut last = "FROM scratch\n".to_owned();
    if let Some(parent) = candidate.parent() {
        build.load(&parent.image, &parent.record.repository)?;
        last = format!("FROM {}\n", parent.reference().loaded_tag());
    }
    let mut stages = String::new();
    for part in &candidate.plan().parts {
        let context = folder.join(&part.name);
        let base = build::prepare(build, part, candidate.parent().map(|parent| &parent.image), &context)?;
        stages +=
            &as_stages(&fs_err::read_to_string(context.join("Dockerfile"))?, &part.name, &base.unwrap_or_default());
        last += &format!("COPY --from={} / /\n", part.name);
    }
    Ok(fs_err::write(folder.join("Dockerfile"), stages + &last)?)
}

/// Gives stages names of their own and moves context paths into the subfolder. It knows only the forms that this
/// project's Dockerfiles use.
fn as_stages(dockerfile: &str, name: &str, base: &str) -> String {
    let line = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        ["ARG", "BASE"] => String::new(),
        ["ARG", "SOURCE_DATE_EPOCH"] => format!("{line}={EPOCH}"),
        ["FROM", image, "AS", stage] => format!("FROM {} AS {name}-{stage}", image.replace("${BASE}", base)),
        ["FROM", image] => format!("FROM {image} AS {name}"),
        ["COPY", from, ..] if from.starts_with("--from=") => line.replace("--from=", &format!("--from={name}-")),
        [verb @ ("COPY" | "ADD"), ref sources @ .., target] => {
            format!(
                "{verb} {} {target}",
                sources.iter().map(|source| format!("{name}/{source}")).collect::<Vec<_>>().join(" ")
            )
        }
        _ => line
            .replace("bind,source=", &format!("bind,source={name}/"))
            .replace("bind,target=", &format!("bind,source={name},target=")),
    };
    dockerfile.lines().map(|text| line(text) + "\n").collect()
}
