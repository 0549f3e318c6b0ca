//! A committed root, and a real registry on loopback to release it to.

use std::path::PathBuf;
use std::process::Command;

use names::Digest;
use serde_json::Value;

use crate::registry::Registry;
use crate::root::{Root, Said};
use crate::server::{Message, Server};

pub struct Stage {
    pub root: Root,
    pub registry: Registry,
    /// The registry's, or its proxy's.
    pub host: String,
    pub proxy: Option<Server>,
}

/// One of the programs that `cargo xtask test` has installed.
pub fn tool(name: &str) -> PathBuf {
    let folders = std::env::var_os("XTASK_TEST_TOOLS").expect("run this through `cargo xtask test`");
    which::which_in(name, Some(folders), "/").unwrap()
}

impl Stage {
    pub fn new() -> Self {
        Self::configured(|_, _| {})
    }

    pub fn configured(adjust: impl FnOnce(&Root, &mut Value)) -> Self {
        let root = Root::released();
        root.share_tools();
        root.commit();
        let registry = Registry::start(&tool("docker-registry"), |config| adjust(&root, config)).unwrap();
        Self { host: registry.host.clone(), root, registry, proxy: None }
    }

    /// `answer` is given a request, how often it was made before, and the real registry's address.
    pub fn behind(answer: impl Fn(&Message, usize, &str) -> Message + Send + Sync + 'static) -> Self {
        let stage = Self::new();
        let real = stage.host.clone();
        let proxy = Server::start(move |request, earlier| answer(request, earlier, &real));
        Self { host: proxy.address.clone(), proxy: Some(proxy), ..stage }
    }

    pub fn flags(&self) -> String {
        format!("--registry {}/team --allow-unscanned", self.host)
    }

    pub fn release(&self, rest: &str) -> Value {
        self.root.json(&format!("release {} {rest}", self.flags()))
    }

    /// A release that must fail and leave the catalog alone.
    pub fn refused(&self, rest: &str) -> String {
        self.shown(&self.root.refused(&format!("release {} {rest}", self.flags())))
    }

    pub fn run(&self, line: &str) -> String {
        self.shown(&self.root.run(line))
    }

    pub fn shown(&self, said: &Said) -> String {
        said.to_string().replace(&self.host, "[HOST]")
    }

    pub fn requests(&self, method: &str, part: &str) -> Vec<Message> {
        self.proxy.as_ref().unwrap().requests().into_iter().filter(|request| request.is(method, part)).collect()
    }

    /// Runs someone else's tool in the root. `@/` stands for the namespace, and the answer is trimmed.
    pub fn tool(&self, line: &str) -> String {
        let words = shlex::split(&line.replace("@/", &format!("{}/team/", self.host))).unwrap();
        let mut command = Command::new(tool(&words[0]));
        self.root.isolate(&mut command).args(&words[1..]).current_dir(self.root.path(""));
        let said = self.root.finish(command.env("HOME", self.root.path("scratch")));
        assert_eq!(said.code, 0, "{line}: {}", said.stderr);
        said.stdout.trim().to_owned()
    }

    /// The file in which the registry keeps a blob.
    pub fn stored(&self, digest: &Value) -> PathBuf {
        let hex = digest.as_str().unwrap().parse::<Digest>().unwrap().hex();
        self.registry.storage().join(format!("blobs/sha256/{}/{hex}/data", &hex[..2]))
    }

    pub fn record(&self, image: &str, version: &str) -> Value {
        self.root.read_json(&format!("catalog/records/{image}/{version}.json"))
    }

    /// Commits a change to the server, and releases it.
    pub fn release_change(&self) -> Value {
        self.root.append(crate::root::SERVER_SCRIPT, "#\n");
        self.root.commit();
        self.release("")
    }
}
