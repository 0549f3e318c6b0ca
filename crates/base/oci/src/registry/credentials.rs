//! Logins from Podman's and Docker's configuration, and from the helpers that those name.

use std::path::PathBuf;
use std::process::Command;

use docker_credential::{CredentialRetrievalError, DockerCredential, get_credential_from_reader};
use report::Result;
use serde_json::{Value, json};
use support::process;

/// In place of a user's name, by this a helper marks an identity token.
const TOKEN_USER: &str = "<token>";

enum Miss {
    NoLogin,
    Failed(String),
    /// Asking further would only add to the wait.
    Hung(String),
}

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
        let Ok(config) = serde_json::from_slice::<Value>(&content) else {
            why = format!("`{}` gave no login: it is not JSON", file.display());
            continue;
        };
        for key in &keys {
            // A helper knows hosts alone.
            let is_host = !key.starts_with(&format!("{host}/"));
            let helper = |name: &Value| name.as_str().filter(|name| is_host && !name.is_empty()).map(str::to_owned);
            let found = match (helper(&config["credHelpers"][key]), stored(&config, key), helper(&config["credsStore"]))
            {
                (Some(helper), _, _) | (None, Err(CredentialRetrievalError::NoCredentialConfigured), Some(helper)) => {
                    ask(&helper, key, host)
                }
                (None, Ok(credential), _) => Ok(credential),
                (None, Err(CredentialRetrievalError::NoCredentialConfigured), None) => Err(Miss::NoLogin),
                (None, Err(error), _) => Err(Miss::Failed(format!(
                    "`{}` gave no login: {}",
                    file.display(),
                    error.to_string().to_lowercase()
                ))),
            };
            match found {
                // Some helpers answer so for a host that they do not know.
                Ok(DockerCredential::UsernamePassword(_, secret)) if secret.is_empty() => {}
                Ok(credential) => return Ok(credential),
                Err(Miss::NoLogin) => {}
                Err(Miss::Failed(reason)) => why = reason,
                Err(Miss::Hung(reason)) => return Err(reason),
            }
        }
    }
    Err(why)
}

/// The library is not shown the helpers, since it would wait for one for ever.
fn stored(config: &Value, key: &str) -> Result<DockerCredential, CredentialRetrievalError> {
    get_credential_from_reader(json!({ "auths": config["auths"] }).to_string().as_bytes(), key)
}

fn ask(helper: &str, key: &str, host: &str) -> Result<DockerCredential, Miss> {
    let program = format!("docker-credential-{helper}");
    let output = process::run(Command::new(&program).arg("get"), key.as_bytes(), process::SHORT_RUN);
    let output = output.map_err(|error| Miss::Failed(error.message))?;
    let Some(status) = output.status else {
        return Err(Miss::Hung(format!("`{program}` did not answer within {} s", process::SHORT_RUN.as_secs())));
    };
    let answer: Value = serde_json::from_str(&output.stdout).unwrap_or_default();
    match (status.success(), answer["Username"].as_str(), answer["Secret"].as_str()) {
        (true, Some(TOKEN_USER), Some(token)) => Ok(DockerCredential::IdentityToken(token.into())),
        (true, Some(user), Some(secret)) => Ok(DockerCredential::UsernamePassword(user.into(), secret.into())),
        _ => Err(Miss::Failed(format!("`{program}` gave no login for `{host}`"))),
    }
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
