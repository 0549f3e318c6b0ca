//! `new --ci github`, and the scripts of the workflows where a rehearsal does not take them.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use insta::assert_snapshot;
use names::Digest;
use serde_json::Value;

use crate::rehearsal::parse;
use crate::root::{Root, Said, checkout};
use crate::server::{Server, response};

const SOURCE: &str = ".github/xtask-source";

/// Serves `files` with their `SHA256SUMS`, as a GitHub release does, and gives the release's address.
fn serve(files: Vec<(String, Vec<u8>)>) -> String {
    let hashes: String =
        files.iter().map(|(name, content)| format!("{}  {name}\n", Digest::of(content).hex())).collect();
    let server = Server::start(move |request, _| {
        if let Some(name) = request.target().strip_prefix("/v1/") {
            return response(302, "").with("location", format!("/stored/{name}"));
        }
        match files.iter().find(|(name, _)| request.target() == format!("/stored/{name}")) {
            Some((_, content)) => response(200, content),
            None if request.target() == "/stored/SHA256SUMS" => response(200, &hashes),
            None => response(404, ""),
        }
    });
    format!("http://{}/v1", server.address)
}

fn archive_name(processor: &str) -> String {
    format!("php-serena-{processor}-unknown-linux-musl.tar.gz")
}

/// Gives the address of a release with the programs under test, packed as the `binaries` workflow packs them.
pub fn serve_release() -> &'static str {
    static ADDRESS: LazyLock<String> = LazyLock::new(|| {
        let mut pack = Command::new(checkout().join(".ci/archive"));
        pack.arg(Path::new(env!("CARGO_BIN_EXE_xtask")).parent().unwrap());
        pack.env("CARGO_BUILD_TARGET", format!("{}-unknown-linux-musl", std::env::consts::ARCH));
        let archive = checkout().join(String::from_utf8(pack.output().unwrap().stdout).unwrap().trim());
        let content = fs_err::read(&archive).unwrap();
        fs_err::remove_file(&archive).unwrap();
        serve(vec![(archive.file_name().unwrap().to_string_lossy().into(), content)])
    });
    &ADDRESS
}

fn new_ci() -> String {
    let names = [archive_name("x86_64"), archive_name("aarch64"), "php-serena-aarch64-apple-darwin.tar.gz".into()];
    format!("new --ci github --xtask-release {}", serve(names.map(|name| (name.clone(), name.into_bytes())).into()))
}

fn without_address(said: &Said, command: &str) -> String {
    said.to_string().replace(command.rsplit(' ').next().unwrap(), "[RELEASE]")
}

/// Runs one of the actions' scripts in the root.
fn script(root: &Root, name: &str, variables: &[(&str, &str)]) -> Said {
    let mut bash = Command::new(which::which("bash").unwrap());
    bash.arg(checkout().join(".github/actions").join(name)).current_dir(root.path(""));
    bash.envs(["RUNNER_TEMP", "GITHUB_PATH", "GITHUB_OUTPUT"].map(|name| (name, root.path("scratch").join(name))));
    root.finish(bash.envs(variables.iter().copied()))
}

#[test]
fn another_repository_gets_our_own_files_once_and_none_is_overwritten() {
    let (root, command) = (Root::new(), new_ci());
    let written = root.json(&command)["workflows"].take();
    let ours = ignore::Walk::new(checkout().join(".github")).flatten().filter(|entry| entry.path().is_file());
    for entry in ours {
        let name = entry.path().strip_prefix(checkout()).unwrap().to_str().unwrap();
        let is_shared = !["binaries.yml", "test.yml"].iter().any(|own| name.ends_with(own));
        assert_eq!(written.as_array().unwrap().contains(&name.into()), is_shared, "{name}");
        if is_shared && name != SOURCE {
            assert_eq!(root.read(name), fs_err::read_to_string(entry.path()).unwrap());
        }
    }
    let pins = root.read(SOURCE);
    let pins: Vec<&str> = pins.lines().skip(1).collect();
    let release = command.rsplit(' ').next().unwrap();
    let pin =
        |processor| format!("{}  {release}/{}", Digest::of(archive_name(processor)).hex(), archive_name(processor));
    assert_eq!(pins, ["x86_64", "aarch64"].map(pin));

    let check = ".github/workflows/check.yml";
    root.write(check, format!("\u{feff}{}", root.read(check).replace('\n', "\r\n")));
    let before = (root.files(".github"), root.read(".gitignore"), root.read(".gitattributes"));
    assert_eq!([root.ok(&command).stdout, root.ok("new --ci github --offline").stdout], ["", ""]);
    assert_eq!((root.files(".github"), root.read(".gitignore"), root.read(".gitattributes")), before);

    root.append(check, "# Mine.\n");
    root.remove(".github/actions");
    let before = root.files(".github");
    assert_snapshot!(root.run(&format!("{} git/1 --from pypi:mcp-server-git", new_ci())), @r"
    exit 2
    error: these files are there already, and differ
      .github/workflows/check.yml
      .github/xtask-source
    hint: nothing was written; move them away, and run the command again
    ");
    assert_eq!(root.files(".github"), before);
}

#[test]
fn workflows_that_could_not_run_are_not_written() {
    let root = Root::new();
    let for_macos = serve(vec![("php-serena-aarch64-apple-darwin.tar.gz".into(), Vec::new())]);
    let with_login = new_ci().replace("http://", "http://me:secret@");
    for (command, cause) in [
        ("new --ci github".to_owned(), "the workflows need a release of `xtask` to run"),
        (format!("new --ci github --xtask-release {for_macos}"), "lists no archive for Linux"),
        (format!("{}/none", new_ci()), "404"),
        (with_login, "has a login"),
        (format!("{} --offline", new_ci()), "cannot be pinned with `--offline`"),
        (format!("{} --debian git", new_ci()), "required arguments were not provided"),
        (format!("{} git/1", new_ci()), "--from"),
        (format!("{} git/1 --from pypi:a --runtime x", new_ci()), "is not a line of"),
        ("new".to_owned(), "required arguments were not provided"),
        ("new --ci gitlab".to_owned(), "possible values: github"),
    ] {
        let said = root.run(&command);
        assert!(said.code != 0 && said.stderr.contains(cause) && !said.stderr.contains("secret"), "{command}: {said}");
    }
    root.commit();
    let said = root.run(&format!("{} --root below", new_ci()));
    assert!(said.stderr.contains("GitHub would not find workflows in"), "{said}");
    assert!(!root.path(".github").exists() && !root.path("images/below").exists());
}

#[test]
fn only_the_pinned_archive_is_installed() {
    let (root, command) = (Root::new(), new_ci());
    assert_snapshot!(script(&root, "xtask/install.sh", &[]), @r"
    exit 2
    error: this repository does not say where its `xtask` comes from
    hint: delete `.github/xtask-source` if it is there, run `xtask new --ci github --xtask-release URL`, and commit
    ");
    root.write(SOURCE, "main\n");
    assert!(script(&root, "xtask/install.sh", &[]).stderr.contains("pins no archive for"));

    let name = archive_name(std::env::consts::ARCH);
    let release = command.rsplit(' ').next().unwrap();
    root.write(SOURCE, format!("\u{feff}{}  {release}/{name}\r\n", Digest::of("another").hex()));
    let said = without_address(&script(&root, "xtask/install.sh", &[]), &command);
    assert!(
        said.starts_with(&format!("exit 2\nerror: `[RELEASE]/{name}` is not the archive that was pinned")),
        "{said}"
    );
}

#[test]
fn with_no_variable_the_registry_is_the_repositorys_own_and_private() {
    let root = Root::new();
    // With no other program on the `PATH`, nothing can reach that registry.
    root.write("scratch/bin/docker", "#!/bin/sh\nread -r password; echo \"$* $password\"\n");
    fs_err::set_permissions(root.path("scratch/bin/docker"), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    fs_err::os::unix::fs::symlink(which::which("printenv").unwrap(), root.path("scratch/bin/printenv")).unwrap();
    let programs = root.path("scratch/bin");
    let log_in = |registry, pushes| {
        let fixed =
            [("GITHUB_REPOSITORY", "Some-Owner/Images"), ("LOGIN", "me"), ("PASSWORD", "token"), ("PRIVATE", "")];
        let varied = [("REGISTRY", registry), ("PUSHES", pushes), ("PATH", programs.to_str().unwrap())];
        root.write("scratch/GITHUB_OUTPUT", "");
        script(&root, "log-in/log-in.sh", &[&fixed[..], &varied].concat()).stdout + &root.read("scratch/GITHUB_OUTPUT")
    };
    assert_snapshot!(log_in("", "false") + &log_in("a.example/b", "false") + &log_in("a.example/b", "true"), @r"
    login --username me --password-stdin ghcr.io token
    registry=ghcr.io/some-owner/images
    private=true
    registry=a.example/b
    private=
    login --username me --password-stdin a.example token
    registry=a.example/b
    private=
    ");
}

#[test]
fn only_the_join_can_sign_and_only_a_job_that_runs_no_xtask_can_push_a_branch() {
    let mut signers = Vec::new();
    for file in ["check", "publish", "refresh", "rescan", "test"] {
        let workflow =
            parse(&fs_err::read_to_string(checkout().join(format!(".github/workflows/{file}.yml"))).unwrap());
        for (id, job) in workflow["jobs"].as_object().unwrap() {
            let steps = job["steps"].to_string();
            if job["permissions"]["id-token"] != Value::Null || steps.contains("SIGN_KEY") {
                signers.push(format!("{file} {id}"));
            }
            assert!(job["permissions"]["contents"] == "read" || !steps.contains("xtask"), "{file} {id}");
        }
    }
    assert_eq!(signers, ["publish join"]);
}
