//! The workflows' own steps, read from their YAML, and run by an ordinary user on Docker against a private registry
//! on loopback. GitHub's own actions and `gh` are stood in for, a key for Sigstore, and a folder for live advisories.

mod expression;
mod github;
mod job;
mod real;
mod small;
mod workflow;

use std::path::Path;

use serde_json::{Value, json};

use self::github::GitHub;
pub use self::workflow::parse;
use crate::credentials::{BCRYPT, PASSWORD};
use crate::registry::Registry;
use crate::stage::tool;

const KEY_PASSWORD: &str = "the key's password";

struct Rehearsal {
    github: GitHub,
    registry: Registry,
}

impl Rehearsal {
    /// Sets the variables and secrets that the manual names. `advisories` holds `osv-scanner/`.
    fn new(repository: &Path, advisories: &Path, runner: &str) -> Self {
        let mut github = GitHub::with_repository(repository);
        fs_err::write(github.path("htpasswd"), BCRYPT).unwrap();
        let login = json!({ "htpasswd": { "realm": "test", "path": github.path("htpasswd") } });
        let registry = Registry::start(&tool("docker-registry"), |config| config["auth"] = login).unwrap();

        github.provide(r#"mkdir advisories && cp -RL "$1/osv-scanner" advisories"#, advisories);
        let runner_path = Path::new(env!("CARGO_BIN_EXE_xtask")).with_file_name(runner);
        for program in [tool("cosign"), tool("crane"), runner_path] {
            github.provide(r#"mkdir -p user && cp "$1" user"#, &program);
        }
        github.shell(&format!("COSIGN_PASSWORD=\"{KEY_PASSWORD}\" user/cosign generate-key-pair"));
        github.variables = json!({
            "REGISTRY": format!("{}/team", registry.host),
            "REGISTRY_USER": "me",
            "REGISTRY_PRIVATE": "true",
            "ADVISORIES": github.path("advisories"),
        });
        github.secrets = json!({
            "publish": { "REGISTRY_PASSWORD": PASSWORD, "SIGN_KEY": github.read("cosign.key"), "COSIGN_PASSWORD": KEY_PASSWORD },
            "read": { "REGISTRY_READ_PASSWORD": PASSWORD },
        });
        Self { github, registry }
    }

    /// Runs a script as someone who has logged in, and has cosign, crane and the runner.
    fn as_user(&self, script: &str) -> String {
        let host = &self.registry.host;
        self.github.shell(&format!(
            "export HOME=$PWD/user PATH=$PWD/user:$PATH
             docker login --username me --password-stdin {host} <<<'{PASSWORD}' >/dev/null
             {script}"
        ))
    }

    fn repository_of(&self, image: &str) -> String {
        format!("{}/team/{}", self.registry.host, image.split_once('/').unwrap().0)
    }

    /// The tags of versions, and not those that stand in for the referrers API.
    fn tags(&self, image: &str) -> String {
        self.as_user(&format!("{{ crane ls {} || true; }} | sed /^sha256-/d | sort | xargs", self.repository_of(image)))
    }

    /// The entries of `image` in the catalog of a branch.
    fn releases(&self, branch: &str, image: &str) -> Vec<Value> {
        let catalog =
            self.github.shell(&format!("git -C origin show {branch}:catalog/catalog.json | tee catalog.json"));
        let catalog: Value = serde_json::from_str(&catalog).unwrap();
        catalog["releases"].as_array().unwrap().iter().filter(|entry| entry["image"] == image).cloned().collect()
    }

    /// Pulls each of the branch's releases of `image` by its tag, and checks who signed it. Gives their platforms.
    fn pull_and_verify(&self, branch: &str, image: &str, pull: &str) -> Vec<String> {
        let repository = self.repository_of(image);
        let mut platforms = Vec::new();
        for entry in self.releases(branch, image) {
            let [platform, version, reference] =
                ["platform", "version", "reference"].map(|key| entry[key].as_str().unwrap());
            let tag = format!("{repository}:{}-v{version}", image.split_once('/').unwrap().1);
            let (_, digest) = reference.split_once('@').unwrap();
            assert_eq!(self.as_user(&format!("crane digest --platform {platform} {tag}")), digest);
            let pulled = self.as_user(&format!(
                "docker pull --quiet --platform {platform} {tag} >&2
                 docker image inspect --format '{{{{.Os}}}}/{{{{.Architecture}}}}' {tag}
                 docker rmi {tag} >&2"
            ));
            assert_eq!(pulled, platform);
            self.as_user(&format!(
                "cosign verify-attestation --key cosign.pub --insecure-ignore-tlog --type slsaprovenance1 {reference}"
            ));
            if platform == names::Platform::MACHINE.to_string() {
                let said = self.as_user(&format!(
                    "{pull} --engine docker --catalog catalog.json --key cosign.pub --image {digest} 2>&1"
                ));
                assert!(said.contains("its acceptance and provenance are signed with the key"), "{said}");
            }
            platforms.push(platform.to_owned());
        }
        platforms.sort();
        platforms
    }
}
