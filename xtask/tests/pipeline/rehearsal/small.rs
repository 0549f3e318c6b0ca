//! The small images on two platforms, in a repository that `new --ci github` has set up.

use insta::assert_snapshot;

use super::Rehearsal;
use crate::assurance::{CRITICAL, LOW, advisories};
use crate::ci::serve_release;
use crate::root::{BASE, Root, SERVER, SERVER_SCRIPT};

const BOTH: [&str; 2] = ["linux/amd64", "linux/arm64"];

fn rehearsal() -> (Rehearsal, Root) {
    let root = Root::new();
    crate::scenarios::keep_notes(&root);
    root.edit("images/base/image.toml", "\n\n", &format!("\nplatforms = {BOTH:?}\n\n"));
    // `--setup` follows Debian to a newer BusyBox.
    root.ok("fetch --platform all --setup");
    root.ok(&format!("new --ci github --xtask-release {}", serve_release()));
    root.commit();
    advisories(&root, &[("T-1", LOW, None)]);
    (Rehearsal::new(&root.path(""), &root.path("scratch"), "mcp-runner"), root)
}

#[test]
#[ignore = "needs Docker, an emulator, a registry and package registries"]
fn one_run_gives_signed_images_for_both_platforms_and_the_other_workflows_keep_them() {
    let (rehearsal, root) = rehearsal();
    let github = &rehearsal.github;
    assert_ne!(github.shell("id -u"), "0");
    assert_snapshot!(github.run("publish.yml", "workflow_dispatch", &[]), @r"
    plan on ubuntu-24.04: success
    build tiny-base/1 linux/amd64 on ubuntu-24.04: success
    build tiny-base/1 linux/arm64 on ubuntu-24.04-arm: success
    build tiny-server/1 linux/amd64 on ubuntu-24.04: success
    build tiny-server/1 linux/arm64 on ubuntu-24.04-arm: success
    join on ubuntu-24.04: success
    propose on ubuntu-24.04: success
    ");
    assert_eq!(github.branches(), "catalog/1-1");
    assert_eq!(github.shell("git -C origin diff --name-only main catalog/1-1 | cut -d/ -f1 | uniq"), "catalog");
    let proposal = github.read("pull-requests");
    let command = "pr create --repo Some-Owner/Images --base main --head catalog/1-1 --title Record new releases\n";
    assert!(proposal.starts_with(command) && proposal.contains(SERVER), "{proposal}");
    assert_eq!([BASE, SERVER].map(|image| rehearsal.tags(image)), ["1-v1 1-v1.0.0"; 2]);
    assert_eq!(rehearsal.pull_and_verify("catalog/1-1", SERVER, "mcp-runner pull tiny-server"), BOTH);
    assert!(github.read("artifacts/evidence-2/tiny-server/1/acceptance.json").contains(r#""engine": "docker""#));

    github.merge("catalog/1-1");
    assert_snapshot!(github.run("publish.yml", "workflow_dispatch", &[]), @r"
    plan on ubuntu-24.04: success
    build: skipped
    join: skipped
    propose: skipped
    ");
    assert!(github.read("summary").starts_with("Nothing is due") && github.branches().is_empty());

    assert_snapshot!(github.run("rescan.yml", "schedule", &[]), @"audit on ubuntu-24.04: success");
    assert!(github.said(": passed"));

    github.change(&format!("echo '#' >>{SERVER_SCRIPT}"));
    assert_snapshot!(github.run("check.yml", "pull_request", &[]), @r"
    plan on ubuntu-24.04: success
    verify tiny-server/1 linux/amd64 on ubuntu-24.04: success
    verify tiny-server/1 linux/arm64 on ubuntu-24.04-arm: success
    ");

    github.change(r#"sed -i 's/^version = .*/version = "0.1"/' locks/busybox/lock.toml"#);
    assert_snapshot!(github.run("refresh.yml", "schedule", &[]), @r"
    plan on ubuntu-24.04: success
    verify tiny-server/1 linux/amd64 on ubuntu-24.04: success
    verify tiny-server/1 linux/arm64 on ubuntu-24.04-arm: success
    propose on ubuntu-24.04: success
    ");
    assert_eq!(github.shell("git -C origin diff --name-only main locks/5-1"), "locks/busybox/lock.toml");
    let proposal = github.read("pull-requests");
    assert!(proposal.contains("busybox-static 0.1 -> ") && proposal.contains("for linux/arm64"), "{proposal}");

    advisories(&root, &[("T-2", CRITICAL, Some("9:9"))]);
    github.provide(r#"cp -R "$1/osv-scanner" advisories"#, &root.path("scratch"));
    assert_snapshot!(github.run("rescan.yml", "schedule", &[]), @"audit on ubuntu-24.04: failure");
    assert!(github.said("T-2 (critical)"));
}

#[test]
#[ignore = "needs Docker, an emulator, a registry and package registries"]
fn an_image_that_fails_on_one_platform_gets_nothing_and_the_rest_is_still_proposed() {
    let (rehearsal, _) = rehearsal();
    let github = &rehearsal.github;
    github.change(&format!(r#"sed -i '2a [ "$(uname -m)" != aarch64 ] || exit 1' {SERVER_SCRIPT}"#));
    let refusal =
        "pull request create failed: GraphQL: GitHub Actions is not permitted to create or approve pull requests";
    fs_err::write(github.path("refusal"), refusal).unwrap();

    assert_snapshot!(github.run("publish.yml", "workflow_dispatch", &[("image", SERVER), ("bump", "minor")]), @r"
    plan on ubuntu-24.04: success
    build tiny-base/1 linux/amd64 on ubuntu-24.04: success
    build tiny-base/1 linux/arm64 on ubuntu-24.04-arm: success
    build tiny-server/1 linux/amd64 on ubuntu-24.04: success
    build tiny-server/1 linux/arm64 on ubuntu-24.04-arm: failure
    join on ubuntu-24.04: failure
    propose on ubuntu-24.04: success
    ");
    assert_eq!([BASE, SERVER].map(|image| rehearsal.tags(image)), ["1-v1 1-v1.0.0", ""]);
    assert_eq!([BASE, SERVER].map(|image| rehearsal.releases("catalog/1-1", image).len()), [2, 0]);
    let link = "https://github.invalid/Some-Owner/Images/compare/main...catalog/1-1?expand=1";
    assert!(github.read("summary").contains(link) && github.read("pull-requests").is_empty());
}
