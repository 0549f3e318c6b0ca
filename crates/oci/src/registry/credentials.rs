//! Logins from Podman's and Docker's configuration, and from the helpers that those name.

use std::path::PathBuf;

use docker_credential::{CredentialRetrievalError, DockerCredential, get_credential_from_reader};
use report::Result;

/// The error says what was tried, and never holds a helper's output.
pub(super) fn find(host: &str, path: &str) -> Result<DockerCredential, String> {
    // Podman can keep a login for a namespace or a repository, and the longest one counts.
    let whole = format!("{host}/{path}");
    let mut keys: Vec<&str> = whole.match_indices('/').map(|(at, _)| &whole[..at]).chain([whole.as_str()]).collect();
    keys.reverse();
    keys.extend((host == "docker.io").then_some("https://index.docker.io/v1/"));

    let mut why = format!("there is no login for `{host}`");
    for file in files() {
        let Ok(content) = fs_err::read(&file) else { continue };
        let without_helpers = without_helpers(&content);
        for key in &keys {
            // A helper knows hosts alone.
            let config = if key.starts_with(&format!("{host}/")) { &without_helpers } else { &content };
            match get_credential_from_reader(config.as_slice(), key) {
                // Some helpers answer so for a host that they do not know.
                Ok(DockerCredential::UsernamePassword(_, secret)) if secret.is_empty() => {}
                Ok(credential) => return Ok(credential),
                Err(CredentialRetrievalError::NoCredentialConfigured) => {}
                Err(CredentialRetrievalError::HelperFailure { helper, .. }) => {
                    why = format!("`{helper}` gave no login for `{host}`");
                }
                Err(error) => why = format!("`{}` gave no login: {}", file.display(), error.to_string().to_lowercase()),
            }
        }
    }
    Err(why)
}

fn without_helpers(config: &[u8]) -> Vec<u8> {
    let config: serde_json::Value = serde_json::from_slice(config).unwrap_or_default();
    serde_json::json!({ "auths": config["auths"] }).to_string().into_bytes()
}

/// In the order of containers-auth.json(5).
fn files() -> Vec<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_home = |name| std::env::home_dir().map(|home| home.join(name));
    let without_session = || PathBuf::from(format!("/run/containers/{}", rustix::process::getuid().as_raw()));
    let runtime = variable("XDG_RUNTIME_DIR").map_or_else(without_session, |folder| folder.join("containers"));
    [
        Some(variable("REGISTRY_AUTH_FILE").unwrap_or(runtime.join("auth.json"))),
        variable("XDG_CONFIG_HOME").or(in_home(".config")).map(|folder| folder.join("containers/auth.json")),
        variable("DOCKER_CONFIG").or(in_home(".docker")).map(|folder| folder.join("config.json")),
    ]
    .into_iter()
    .flatten()
    .collect()
}
