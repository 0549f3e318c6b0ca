//! Someone with no checkout: the programs for users, a real registry, and a catalog at an address.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::root::SERVER_SCRIPT;
use crate::scenarios::keep_notes;
use crate::server::{Server, response};
use crate::stage::Stage;

pub const SIGNED: &str = "--sign-key ../scratch/ours.key";

pub struct User {
    pub stage: Stage,
    pub server: Server,
    /// What the address answers. `null` for a 404.
    pub served: Arc<Mutex<Value>>,
}

impl User {
    /// The publisher has the keys `ours` and `other`, and a server that keeps notes.
    pub fn new() -> Self {
        let stage = Stage::new();
        keep_notes(&stage.root);
        // Its digests are then this test's own, whatever the others do to the engine.
        stage.root.append(SERVER_SCRIPT, &format!("# {}\n", stage.host));
        fs_err::create_dir(stage.root.path("scratch/project")).unwrap();
        fs_err::create_dir(stage.root.path("scratch/project/.git")).unwrap();
        for name in ["ours", "other"] {
            stage.tool(&format!("cosign generate-key-pair --output-key-prefix scratch/{name}"));
        }
        let served = Arc::new(Mutex::new(Value::Null));
        let shared = Arc::clone(&served);
        let server = Server::start(move |_, _| match &*shared.lock().unwrap() {
            Value::Null => response(404, ""),
            catalog => response(200, catalog.to_string()),
        });
        Self { stage, server, served }
    }

    /// Releases a changed server, serves the catalog, and gives the digest.
    pub fn release(&self, flags: &str) -> String {
        self.stage.root.append(SERVER_SCRIPT, "#\n");
        self.stage.root.commit();
        let digest = self.stage.release(flags)["digest"].as_str().unwrap().to_owned();
        self.serve(|_| {});
        digest
    }

    /// The catalog, after `edit` of the server's newest entry.
    pub fn serve(&self, edit: impl FnOnce(&mut Value)) {
        let mut catalog = self.stage.root.read_json("catalog/catalog.json");
        edit(catalog["releases"].as_array_mut().unwrap().last_mut().unwrap());
        *self.served.lock().unwrap() = catalog;
    }

    /// `line` starts with the program, and runs in the user's project.
    pub fn command(&self, line: &str) -> Command {
        let root = &self.stage.root;
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_xtask")).with_file_name(&words[0]));
        root.isolate(&mut command).args(&words[1..]).current_dir(root.path("scratch/project"));
        for program in ["MCP_RUNNER", "PHP_SERENA"] {
            command.env(format!("{program}_CATALOG"), format!("http://{}/catalog.json", self.server.address));
            command.env(format!("{program}_ENGINE"), std::env::var("XTASK_ENGINE").unwrap());
        }
        command.env_remove("PHP_SERENA_IMAGE").env("XDG_STATE_HOME", root.path("scratch/state")).env("AUTHOR", "Grace");
        command
    }

    pub fn said(&self, command: &mut Command) -> String {
        let mut said = self.stage.root.finish(command);
        // Without the engine's own progress.
        let starts = ["error:", "hint:", "note:", "warning:", "  + ", "  - ", "  ~ "];
        let is_ours = |line: &&str| starts.iter().any(|start| line.starts_with(start));
        said.stderr = said.stderr.lines().filter(is_ours).collect::<Vec<_>>().join("\n");
        self.stage.shown(&said).replace(&self.server.address, "[CATALOG]").trim_end().to_owned()
    }

    pub fn run(&self, line: &str) -> String {
        self.said(&mut self.command(line))
    }

    pub fn pull(&self, flags: &str) -> String {
        self.run(&format!("mcp-runner pull tiny-server {flags}"))
    }

    /// The digest that `run` would start, or else why none. `config` chooses as it does, and starts nothing.
    pub fn chosen(&self, flags: &str) -> String {
        let line = format!("mcp-runner config json tiny-server {flags}");
        let said = self.stage.root.finish(&mut self.command(&line));
        match said.stdout.split_once("@") {
            Some((_, rest)) => rest.split('"').next().unwrap().to_owned(),
            None => self.run(&line),
        }
    }
}
