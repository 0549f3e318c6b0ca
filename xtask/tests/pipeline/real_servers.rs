//! Other people's servers, from a package's name to a record, each with a scenario that does its real job.

use std::process::Command;

use crate::root::{Root, checkout};

const MOST_LINES: usize = 22;

/// Gives the root, and what `release` printed.
pub fn release(name: &str) -> (Root, serde_json::Value) {
    let servers = checkout().join("acceptance/trials/servers");
    let arguments: toml::Table = fs_err::read_to_string(servers.join("servers.toml")).unwrap().parse().unwrap();
    let root = Root::empty();
    let xtask = |line: &str| -> serde_json::Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        let said = root.finish(command.arg("--json").args(shlex::split(line).unwrap()).current_dir(root.path("")));
        assert_eq!(said.code, 0, "{line}: {}", said.stderr);
        serde_json::from_str(&said.stdout).unwrap()
    };
    let created = xtask(&format!("new {name}/1 {}", arguments[name].as_str().unwrap()));
    let files = created["files"].as_array().unwrap().iter().map(|path| root.read(path.as_str().unwrap()));
    let lines = files.collect::<String>().lines().count();
    assert!(lines <= MOST_LINES, "{lines}");

    let folder = format!("images/{name}");
    root.finish(Command::new("cp").arg("-R").arg(servers.join(name).join(".")).arg(root.path(&folder)));
    root.append(&format!("{folder}/image.toml"), &root.read(&format!("{folder}/scenario.toml")));
    let released = xtask("release");
    assert!(!released["tools"].as_array().unwrap().is_empty());
    xtask("reproduce");
    (root, released)
}

macro_rules! servers {
    ($($name:ident),*) => {$(
        #[test]
        #[ignore = "needs an engine and package registries"]
        fn $name() {
            release(stringify!($name));
        }
    )*};
}

servers!(files, git, markitdown, memory, sqlite, time);
