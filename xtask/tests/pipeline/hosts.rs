//! Machines whose engine does not work. Stand-ins say what the real programs say there, and record their arguments.

use std::os::unix::fs::PermissionsExt;

use crate::root::{Root, Said};

fn install(root: &Root, program: &str, script: &str) {
    let path = format!("scratch/bin/{program}");
    root.write(&path, format!("#!/bin/sh\n{script}\n"));
    fs_err::set_permissions(root.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
}

/// A host with Docker CE, whose client says `complaint`.
fn release_with_docker(complaint: &str, flags: &str) -> (Root, Said) {
    let root = Root::new();
    install(&root, "docker", &format!("echo '{complaint}' >&2; exit 1"));
    install(&root, "runc", "");
    install(&root, "sudo", r#"shift; exec "$@""#);
    install(&root, "apt-get", r#"echo "$@" >>"$0.log""#);
    let mut release = root.command(&format!("release {flags}"));
    let said = root.finish(release.env("PATH", root.path("scratch/bin")).env_remove("XTASK_ENGINE"));
    (root, said)
}

#[test]
fn setup_never_removes_a_package_and_says_what_is_wrong_with_docker() {
    for (complaint, remedy) in [
        (
            "permission denied while trying to connect to the Docker daemon socket",
            "add this user to the group `docker`",
        ),
        ("Cannot connect to the Docker daemon at unix:///var/run/docker.sock.", "start its daemon"),
        ("ERROR: BuildKit is enabled but the buildx component is missing or broken.", "install its buildx plugin"),
    ] {
        let (root, said) = release_with_docker(complaint, "--setup");
        assert!(said.stderr.contains(&format!("to use this Docker, {remedy}")), "{}", said.stderr);
        let log = root.read("scratch/bin/apt-get.log");
        let installation = log.lines().find(|line| line.starts_with("install")).unwrap();
        assert!(installation.contains(" --no-remove ") && installation.contains(" podman uidmap"), "{log}");
    }
}

#[test]
fn a_full_disk_is_named_and_installs_nothing() {
    for flags in ["", "--setup"] {
        let (root, said) = release_with_docker("mkdir /var/lib/docker/tmp: no space left on device", flags);
        assert_eq!(said.code, 3);
        assert!(said.stderr.contains("the disk is too full") && !said.stderr.contains("Podman"), "{}", said.stderr);
        assert!(!root.path("scratch/bin/apt-get.log").exists());
    }
}

#[test]
fn docker_from_snap_is_named() {
    let root = Root::new();
    // It passes the trial build, as the real one does.
    install(&root, "snap", r#"[ "$1" != build ] || : >output.tar"#);
    fs_err::os::unix::fs::symlink("snap", root.path("scratch/bin/docker")).unwrap();
    let mut release = root.command("release --offline");
    let said = root.finish(release.env("PATH", root.path("scratch/bin")).env_remove("XTASK_ENGINE"));
    assert!(said.stderr.contains("warning: Docker from Snap refuses"), "{}", said.stderr);
}
