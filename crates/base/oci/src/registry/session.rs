//! Requests to one repository, answering the registry's Basic and Bearer challenges.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use base64::Engine as _;
use docker_credential::DockerCredential;
use report::{Error, Result};
use reqwest::blocking::Response;
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;
use store::web;

use super::credentials;
use super::http::{Http, Payload, Request};

/// For a token, or the explanation of an error.
const SMALL_BODY: u64 = 1 << 20;
const DOCKER_HUB: &str = "registry-1.docker.io";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Anonymous,
    WithLogin,
    /// With a login, and with the right to push from the first request on. Quay makes a repository only for that.
    ToPush,
}

pub(super) struct Session {
    http: Http,
    /// `…/v2/PATH/`.
    base: Url,
    host: String,
    path: String,
    access: Access,
    login: OnceLock<Result<DockerCredential, String>>,
    grant: Mutex<Grant>,
}

#[derive(Default)]
struct Grant {
    authorization: Option<String>,
    /// They add up, so that uploads side by side do not take each other's rights away.
    scopes: BTreeSet<String>,
    /// Whatever was sent that an error must not repeat.
    secrets: Vec<String>,
}

impl Session {
    pub fn open(host: &str, path: &str, access: Access) -> Result<Self> {
        let (server, path) = where_served(host, path);
        let address = |scheme: &str| {
            Url::parse(&format!("{scheme}://{server}/v2/{path}/"))
                .map_err(|error| Error::usage(format!("`{host}` is not a registry's address: {error}")))
        };
        let secure = address("https")?;
        let http = Http::for_address(&secure)?;
        let base = if web::is_loopback(&secure) && !http.speaks_tls(&secure) { address("http")? } else { secure };
        let scopes = (access == Access::ToPush).then(|| format!("repository:{path}:pull,push")).into_iter().collect();
        let grant = Mutex::new(Grant { scopes, ..Grant::default() });
        Ok(Self { http, base, host: host.to_owned(), path, access, login: OnceLock::new(), grant })
    }

    /// `place` is relative to the repository, such as `manifests/TAG`.
    pub fn request<'a>(&self, method: Method, place: &str) -> Request<'a> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{place}", self.base.path()));
        Request::new(method, url)
    }

    /// An answer with one of the `expected` codes. Any other is an error.
    pub fn send(&self, request: &Request<'_>, expected: &[u16]) -> Result<Response> {
        // A token can be replaced by another thread's, or expire, between its arrival and its use.
        const MOST_CHALLENGES: usize = 3;
        let mut challenges = 0;
        loop {
            let used = self.grant().authorization.clone();
            let response = self.http.send(request, used.as_deref().map(|value| (&self.base, value)))?;
            challenges += 1;
            // Another host's challenge could name any address as the place to send the login to.
            let is_challenge = response.status() == 401 && response.url().origin() == self.base.origin();
            if is_challenge && challenges <= MOST_CHALLENGES && self.answer(&response, used)? {
                continue;
            }
            let is_expected = expected.contains(&response.status().as_u16());
            return if is_expected { Ok(response) } else { Err(self.refusal(request, response, &self.grant())) };
        }
    }

    /// Whether there is a new authorization to try.
    fn answer(&self, response: &Response, used: Option<String>) -> Result<bool> {
        let mut grant = self.grant();
        if grant.authorization != used {
            return Ok(true);
        }
        let headers = response.headers().get_all("www-authenticate").iter().filter_map(|value| value.to_str().ok());
        let challenges: Vec<_> = headers.filter_map(|text| http_auth::parse_challenges(text).ok()).flatten().collect();
        let bearer = challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let basic = match self.login() {
            Some(DockerCredential::UsernamePassword(user, password)) => {
                let encoded = base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"));
                grant.secrets.extend([encoded.clone(), password.clone()]);
                Some(format!("Basic {encoded}"))
            }
            _ => None,
        };
        grant.authorization = match bearer {
            Some(challenge) => Some(format!("Bearer {}", self.token(challenge, basic.as_deref(), &mut grant)?)),
            None => basic,
        };
        Ok(grant.authorization != used)
    }

    fn token(&self, challenge: &http_auth::ChallengeRef<'_>, basic: Option<&str>, grant: &mut Grant) -> Result<String> {
        let parameter = |name: &str| {
            let found = challenge.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found.map(|(_, value)| value.to_unescaped()).unwrap_or_default()
        };
        let realm = Url::parse(&parameter("realm"))
            .map_err(|_| Error::environment(format!("`{}` asks for a token, and does not say where", self.host)))?;
        let mut scopes = grant.scopes.clone();
        scopes.extend(parameter("scope").split_whitespace().map(str::to_owned));
        let mut query = realm.clone();
        query.query_pairs_mut().append_pair("service", &parameter("service"));

        let request = if let Some(DockerCredential::IdentityToken(token)) = self.login() {
            grant.secrets.push(token.clone());
            let scope = Vec::from_iter(scopes.clone()).join(" ");
            let form =
                [("grant_type", "refresh_token"), ("client_id", "xtask"), ("refresh_token", token), ("scope", &scope)];
            query.query_pairs_mut().extend_pairs(form);
            let form = Payload::Bytes(query.query().unwrap_or_default().as_bytes());
            Request::new(Method::POST, realm.clone()).with("application/x-www-form-urlencoded", form).unredirected()
        } else {
            query.query_pairs_mut().extend_pairs(scopes.iter().map(|scope| ("scope", scope)));
            Request::new(Method::GET, query.clone())
        };
        let response = self.http.send(&request, basic.map(|value| (&realm, value)))?;
        if !response.status().is_success() {
            return Err(self.refusal(&request, response, grant));
        }
        let answer = small_json(response).map_err(|error| request.failed(error))?;
        let token = [&answer["token"], &answer["access_token"]].into_iter().filter_map(Value::as_str);
        let token =
            token.into_iter().find(|token| !token.is_empty()).ok_or_else(|| request.failed("it gave no token"))?;
        grant.secrets.push(token.to_owned());
        grant.scopes = scopes;
        Ok(token.to_owned())
    }

    fn login(&self) -> Option<&DockerCredential> {
        let find = || credentials::find(&self.host, &self.path);
        (self.access != Access::Anonymous).then(|| self.login.get_or_init(find))?.as_ref().ok()
    }

    fn refusal(&self, request: &Request<'_>, response: Response, grant: &Grant) -> Error {
        let status = response.status();
        let mut said =
            small_json(response).unwrap_or_default()["errors"][0]["message"].as_str().unwrap_or_default().to_owned();
        for secret in grant.secrets.iter().filter(|secret| !secret.is_empty()) {
            said = said.replace(secret, "[hidden]");
        }
        let said: String = said.chars().filter(|c| !c.is_control()).take(200).collect();
        let error = request.failed(if said.is_empty() { status.to_string() } else { format!("{status} ({said})") });
        if ![StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&status) {
            return error;
        }
        let host = &self.host;
        error.hint(match (self.access, self.login.get()) {
            (Access::Anonymous, _) => "a stranger cannot read it; make it public, or release with `--private`".into(),
            (_, Some(Err(why))) => format!("{why}; run `podman login {host}` or `docker login {host}`"),
            _ => format!("check that your login for `{host}` is current, and has rights to `{}`", self.path),
        })
    }

    fn grant(&self) -> MutexGuard<'_, Grant> {
        self.grant.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Docker Hub has another host than its name, and keeps its official images under `library/`.
fn where_served<'a>(host: &'a str, path: &str) -> (&'a str, String) {
    match host {
        "docker.io" | "index.docker.io" if path.contains('/') => (DOCKER_HUB, path.to_owned()),
        "docker.io" | "index.docker.io" => (DOCKER_HUB, format!("library/{path}")),
        _ => (host, path.to_owned()),
    }
}

fn small_json(response: Response) -> std::io::Result<Value> {
    let body = web::read_within(response, SMALL_BODY)?.unwrap_or_default();
    Ok(serde_json::from_slice(&body).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_docker_hub_has_a_library() {
        assert_eq!(where_served("docker.io", "php"), (DOCKER_HUB, "library/php".to_owned()));
        assert_eq!(where_served("docker.io", "team/php"), (DOCKER_HUB, "team/php".to_owned()));
        assert_eq!(where_served("host.invalid", "php"), ("host.invalid", "php".to_owned()));
    }
}
