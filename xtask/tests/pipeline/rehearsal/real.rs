//! This repository's last commit, with one of its own images. `cargo xtask test rehearsal::real` asks for it.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::Rehearsal;
use crate::root::checkout;

/// An ordinary user may not be able to read the toolchain where it is.
const COPY_TOOLCHAIN: &str =
    r#"mkdir rust && cp -R "$1/bin" "$1/lib" "$1/libexec" rust && ln -s "$PWD"/rust/bin/* bin"#;
/// The tools are left out, since each has its own path written into it.
const COPY_CACHE: &str = r#"for name in store blobs components listings inventories lock-files; do
    [ ! -d "$1/$name" ] || cp -R "$1/$name" cache
done"#;

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

#[test]
#[ignore = "takes as long as a release"]
fn this_repository_publishes_one_of_its_images() {
    let required =
        |name: &str| setting(name).unwrap_or_else(|| panic!("set `{name}`, as docs/shipping/workflows.md says"));
    let (image, advisories) = (required("REHEARSAL_IMAGE"), PathBuf::from(required("REHEARSAL_ADVISORIES")));
    let mut platforms: Vec<String> = required("REHEARSAL_PLATFORMS").split(',').map(str::to_owned).collect();
    platforms.sort();

    let pull = if image.starts_with("php-") { "php-serena pull".into() } else { format!("mcp-runner pull {image}") };
    let mut rehearsal = Rehearsal::new(checkout(), &advisories, pull.split(' ').next().unwrap());
    let toolchain = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    rehearsal.github.provide(COPY_TOOLCHAIN, Path::new(String::from_utf8(toolchain).unwrap().trim()));
    if let Some(cache) = setting("REHEARSAL_CACHE") {
        rehearsal.github.provide(COPY_CACHE, cache.as_ref());
        rehearsal.github.keeps_builds = true;
    }
    let github = &rehearsal.github;
    // Another registry's releases would leave nothing due, and an image is recorded only with all of its platforms.
    // Those come before the first table, and a component's own stay.
    github.change(&format!(
        "rm -rf catalog/records catalog/promotions catalog/signatures
         sed -i '1,/^[[]/ s|^platforms = .*|platforms = {platforms:?}|' images/*/image.toml"
    ));

    let run = github.run("publish.yml", "workflow_dispatch", &[("image", &image)]).to_string();
    println!("{run}\n{}", github.read("pull-requests"));
    assert!(run.lines().all(|job| job.ends_with(": success")), "{run}");
    assert_eq!(rehearsal.pull_and_verify("catalog/1-1", &image, &pull), platforms);
}
