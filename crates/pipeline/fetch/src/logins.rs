//! Reads the logins that package clients keep on this machine. Nothing else of those clients' settings is read.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use netrc::Netrc;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex_lite::{Captures, Regex};
use report::{Error, Result};
use reqwest::Url;
use serde::Deserialize;

use crate::file::Origin;

pub const WHERE_LOGINS_ARE: &str = "give a login in `~/.netrc`, with `uv auth login`, or for npm in `~/.npmrc`";

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([^${}?]+)\??\}").expect("the pattern is valid"));
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(https?://)(?:[^/\s]*@)?([^\s?]*)(?:\?[^\s`'")]*)?"#).expect("the pattern is valid")
});

/// A login has no `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq, Eq)]
pub enum Login {
    Password { user: String, password: String },
    Token(String),
}

impl Login {
    pub fn in_address(url: &Url) -> Option<Self> {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let has_one = !url.username().is_empty() || url.password().is_some();
        has_one.then(|| Self::Password { user: decode(url.username()), password: decode(url.password().unwrap_or("")) })
    }

    /// Some programs take their login in an address. Only npm has tokens, and it does not.
    pub fn add_to(&self, url: &mut Url) {
        let encode = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        if let Self::Password { user, password } = self {
            let _ = url.set_username(&encode(user));
            let _ = url.set_password(Some(&encode(password)));
        }
    }

    /// Writes the login as a line of an `.npmrc`.
    pub fn for_npm(&self, registry: &Url) -> String {
        let (key, value) = match self {
            Self::Password { user, password } => ("_auth", BASE64.encode(format!("{user}:{password}"))),
            Self::Token(token) => ("_authToken", token.clone()),
        };
        format!("{}:{key}={}\n", place(registry), serde_json::Value::from(value))
    }
}

/// Takes the login and the query, which can be a signature, out of every address in another program's words.
pub fn redact(text: &str) -> String {
    ADDRESS.replace_all(text, "$1$2").into_owned()
}

/// Each login is kept under the [`place`] that it is for.
type ByPlace = BTreeMap<String, Login>;

#[derive(Default)]
pub(crate) struct Logins {
    npm: ByPlace,
    uv: ByPlace,
    netrc: Option<Result<Netrc>>,
}

impl Logins {
    pub fn of_this_user() -> Self {
        Self { npm: npm_logins(&npm_settings()), uv: uv_logins(), netrc: read_netrc() }
    }

    /// Gives the login that the origin's own client would send to `url`.
    pub fn find(&self, origin: Origin, url: &Url) -> Result<Option<Login>> {
        let nearest = |logins: &ByPlace| {
            let wanted = place(url);
            // Of the places that hold an address, the longest sorts last.
            logins.iter().rfind(|(place, _)| wanted.starts_with(*place)).map(|(_, login)| login.clone())
        };
        let host = url.host_str().unwrap_or_default();
        match origin {
            Origin::Npm => Ok(nearest(&self.npm)),
            Origin::Pypi => Ok(self.in_netrc(host)?.or_else(|| nearest(&self.uv))),
            _ => self.in_netrc(host),
        }
    }

    pub fn in_netrc(&self, machine: &str) -> Result<Option<Login>> {
        let Some(netrc) = &self.netrc else { return Ok(None) };
        let entry = netrc.as_ref().map_err(Error::clone)?.hosts.get(machine);
        Ok(entry.map(|entry| Login::Password { user: entry.login.clone(), password: entry.password.clone() }))
    }
}

/// A place is `//HOST:PORT/PATH/`, as in npm. The last slash keeps one host or folder from passing for another.
fn place(url: &Url) -> String {
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("//{}{port}{}/", url.host_str().unwrap_or_default(), url.path().trim_end_matches('/'))
}

/// A file that is not there holds no login.
fn read_text(path: &Path) -> String {
    let text = String::from_utf8_lossy(&fs_err::read(path).unwrap_or_default()).into_owned();
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

fn read_netrc() -> Option<Result<Netrc>> {
    let path = Netrc::get_file()?;
    // The parser's own error quotes a word, which can be a password.
    let invalid = |_| Error::usage(format!("`{}` is not a valid netrc file", path.display())).hint("correct it");
    Some(read_text(&path).parse().map_err(invalid))
}

/// Reads what `uv auth login` has stored.
fn uv_logins() -> ByPlace {
    #[derive(Default, Deserialize)]
    struct Stored {
        credential: Vec<Credential>,
    }
    #[derive(Deserialize)]
    struct Credential {
        service: String,
        username: Option<String>,
        password: Option<String>,
    }
    let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".local/share")));
    let folder = env::var_os("UV_CREDENTIALS_DIR").map(PathBuf::from).or_else(|| Some(data?.join("uv/credentials")));
    let text = folder.map(|folder| read_text(&folder.join("credentials.toml"))).unwrap_or_default();
    let login = |Credential { service, username, password }| {
        Some((place(&Url::parse(&service).ok()?), Login::Password { user: username?, password: password? }))
    };
    toml::from_str::<Stored>(&text).unwrap_or_default().credential.into_iter().filter_map(login).collect()
}

/// Reads the user's `.npmrc`, the project's and the variables, each over the one before.
fn npm_settings() -> BTreeMap<String, String> {
    let variables: BTreeMap<String, String> = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    let from_variables: BTreeMap<String, String> = (variables.iter())
        .filter_map(|(name, value)| {
            let (prefix, key) = name.split_at_checked("npm_config_".len())?;
            prefix.eq_ignore_ascii_case("npm_config_").then(|| (key.to_owned(), value.clone()))
        })
        .collect();
    let named = from_variables.iter().find(|(key, _)| key.eq_ignore_ascii_case("userconfig"));
    let of_user = named.map(|(_, path)| PathBuf::from(path)).or_else(|| Some(env::home_dir()?.join(".npmrc")));
    let current = env::current_dir().unwrap_or_default();
    let below_home = current.ancestors().take_while(|folder| env::home_dir().as_deref() != Some(folder));
    let of_project = below_home.map(|folder| folder.join(".npmrc")).find(|path| path.is_file());
    let from_files = of_user.iter().chain(&of_project).flat_map(|path| parse_npmrc(&read_text(path), &variables));
    from_files.chain(from_variables).collect()
}

fn parse_npmrc(text: &str, variables: &BTreeMap<String, String>) -> Vec<(String, String)> {
    let word = |written: &str| {
        let written = written.trim();
        let quoted = ['"', '\''].iter().find_map(|quote| written.strip_prefix(*quote)?.strip_suffix(*quote));
        let word = quoted.unwrap_or_else(|| written.split([';', '#']).next().unwrap_or_default().trim());
        VARIABLE.replace_all(word, |found: &Captures<'_>| variables.get(&found[1]).map_or("", String::as_str)).into()
    };
    text.lines().filter_map(|line| line.split_once('=')).map(|(key, value)| (word(key), word(value))).collect()
}

fn npm_logins(settings: &BTreeMap<String, String>) -> ByPlace {
    let login = |written_place: &str| {
        let value = |key: &str| settings.get(&format!("{written_place}:{key}")).filter(|value| !value.is_empty());
        let decoded = |key: &str| String::from_utf8(BASE64.decode(value(key)?).ok()?).ok();
        if let Some(token) = value("_authToken") {
            return Some(Login::Token(token.clone()));
        }
        let pair = decoded("_auth").or_else(|| Some(format!("{}:{}", value("username")?, decoded("_password")?)))?;
        let (user, password) = pair.split_once(':')?;
        Some(Login::Password { user: user.to_owned(), password: password.to_owned() })
    };
    let places = settings.keys().filter(|key| key.starts_with("//")).filter_map(|key| Some(key.rsplit_once(':')?.0));
    places.filter_map(|place| Some((format!("{}/", place.trim_end_matches('/')), login(place)?))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn password(user: &str, password: &str) -> Option<Login> {
        Some(Login::Password { user: user.into(), password: password.into() })
    }

    #[test]
    fn an_npm_login_serves_its_own_place_and_no_other() {
        let text = "; //a.test/:_authToken=old\n//a.test/:_authToken = ${T} # why\n//a.test/team/:_auth=\"bWU6cHc=\"\n\
                    //b.test:8/:username=you\n//b.test:8/:_password=cHc=\n//c.test/:_authToken=${UNSET}\n";
        let settings = parse_npmrc(text, &[("T".into(), "token".into())].into()).into_iter().collect();
        let logins = Logins { npm: npm_logins(&settings), ..Logins::default() };
        for (address, expected) in [
            ("https://a.test/x", Some(Login::Token("token".into()))),
            ("https://a.test/teams", Some(Login::Token("token".into()))),
            ("https://a.test/team/x", password("me", "pw")),
            ("https://b.test:8", password("you", "pw")),
            ("https://b.test:80", None),
            ("https://a.test.other.test/x", None),
            ("https://c.test/x", None),
        ] {
            let url = Url::parse(address).unwrap();
            assert!(logins.find(Origin::Npm, &url).unwrap() == expected, "{address}");
            assert!(logins.find(Origin::Pypi, &url).unwrap().is_none());
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn any_login_goes_into_an_address_whole_and_out_of_a_message(user in "[a@:/% ]{1,4}", secret in "[aé@:/%?# ]{1,6}") {
            let mut url = Url::parse("https://a.test/@scope/b?signature=1").unwrap();
            let login = password(&user, &secret);
            login.as_ref().unwrap().add_to(&mut url);
            prop_assert!(Login::in_address(&url) == login);
            prop_assert_eq!(redact(&format!("cannot get `{url}`")), "cannot get `https://a.test/@scope/b`");
        }
    }
}
