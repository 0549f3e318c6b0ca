//! Real servers and three of our own, from an empty folder to a record, each with a scenario that does its real job.

use std::process::Command;

use serde_json::Value;

use crate::projects::lock_with_its_own_tool;
use crate::root::{Root, checkout};

const MOST_WRITTEN_LINES: usize = 30;

/// With the user's cache, so that the servers share their lower layers.
fn xtask(root: &Root, line: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let said = root.finish(command.arg("--json").args(shlex::split(line).unwrap()).current_dir(root.path("")));
    assert_eq!(said.code, 0, "{line}: {}", said.stderr);
    serde_json::from_str(&said.stdout).unwrap()
}

/// Gives the root, and what `release` printed.
pub fn release(name: &str) -> (Root, Value) {
    let servers = checkout().join("acceptance/trials/servers");
    let arguments: toml::Table = fs_err::read_to_string(servers.join("servers.toml")).unwrap().parse().unwrap();
    let root = Root::empty();
    let copy =
        |from: &str, to: &str| root.finish(Command::new("cp").arg("-R").arg(servers.join(from)).arg(root.path(to)));
    copy(&format!("{name}/root/."), "");
    let services = locks::names(&root.path("")).unwrap();
    if root.path("server").exists() {
        lock_with_its_own_tool(&root, "server", "");
    }
    let created = xtask(&root, &format!("new {name}/1 {}", arguments[name].as_str().unwrap()));
    services.iter().for_each(|lock| drop(xtask(&root, &format!("lock update {lock}"))));

    let folder = format!("images/{name}");
    copy(&format!("{name}/."), &folder);
    let scenario = root.read(&format!("{folder}/scenario.toml"));
    let pins: String = services.iter().map(|lock| root.read(&format!("locks/{lock}/pins.toml"))).collect();
    assert!(scenario.lines().count() + pins.lines().count() <= MOST_WRITTEN_LINES);
    root.append(&format!("{folder}/image.toml"), &scenario);
    let released = xtask(&root, "release");
    assert!(!released["tools"].as_array().unwrap().is_empty());
    assert!(created["tools"] == released["tools"] || !created["failure"].is_null(), "{created}");
    (root, released)
}

macro_rules! servers {
    ($($name:ident),*) => {$(
        #[test]
        #[ignore = "needs an engine and package registries"]
        fn $name() {
            let (root, released) = release(&stringify!($name).replace('_', "-"));
            let digest = released["reference"].as_str().unwrap().rsplit('@').next().unwrap();
            assert!(xtask(&root, "reproduce").to_string().contains(digest));
        }
    )*};
}

servers!(addon, fetch, files, git, markitdown, memory, playwright, postgres, redis, sqlite, time);
servers!(own_node, own_python, own_rust);

/// Gives the root, and the packages of the image, each as `ECOSYSTEM:NAME`.
fn release_own(name: &str, purl: &str) -> (Root, Vec<String>) {
    let (root, _) = release(name);
    assert!(xtask(&root, &format!("sbom {name}/1")).to_string().contains(&format!("\"{purl}")));
    let packages = xtask(&root, &format!("catalog show {name}/1"))["inventory"]["packages"].take();
    let packages: Vec<catalog::Package> = serde_json::from_value(packages).unwrap();
    (root, packages.iter().map(|package| format!("{}:{}", package.ecosystem, package.name)).collect())
}

/// Every run of the tests has these.
mod of_each_kind {
    use super::*;

    #[test]
    #[ignore = "needs an engine and package registries"]
    fn a_node_project_is_built_without_what_git_ignores_and_a_change_of_code_rebuilds_one_layer() {
        let (root, packages) = release_own("own-node", "pkg:npm/%40acme/shelf@1.2.0");
        assert!(packages.contains(&"npm:crc-32".into()) && !packages.contains(&"npm:typescript".into()));

        root.write("server/.env", "TOKEN=secret");
        root.write("server/dist/index.js", "an earlier build");
        assert_eq!(xtask(&root, "status")[0]["stale"], false);
        root.append("server/src/index.ts", &format!("console.error({:?})\n", root.path("")));
        assert_eq!(xtask(&root, "status")[0]["reasons"], serde_json::json!(["the component `server` has changed"]));
        xtask(&root, "release --stale");
        assert_eq!(xtask(&root, "catalog show own-node/1")["metrics"]["cache_misses"], serde_json::json!(["server"]));
    }

    #[test]
    #[ignore = "needs an engine and package registries"]
    fn a_python_project_has_its_compiled_dependency_and_no_compiler() {
        let (_, packages) = release_own("own-python", "pkg:pypi/shelf@1.2.0");
        let has = |package: &str| packages.contains(&package.to_owned());
        assert!(has("pypi:crcmod") && !has("pypi:iniconfig") && !has("pypi:hatchling") && !has("debian:make"));
    }

    #[test]
    #[ignore = "needs an engine and package registries"]
    fn a_rust_project_has_the_crates_that_it_links() {
        let (_, packages) = release_own("own-rust", "pkg:cargo/shelf@1.2.0");
        assert!(packages.contains(&"cargo:crc32fast".into()) && !packages.contains(&"cargo:hex".into()));
    }

    #[test]
    #[ignore = "needs an engine and package registries"]
    fn a_database_is_a_service_and_no_part_of_the_image() {
        let (_, packages) = release_own("postgres", "pkg:npm/pg@");
        assert!(!packages.contains(&"conda:postgresql".into()) && !packages.contains(&"debian:busybox".into()));
    }
}
