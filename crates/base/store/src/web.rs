//! What downloads and registries share: the HTTP client, and when to try again.
//! Proxies come from the environment, and trusted roots from the system.

mod pace;

use std::io::{self, Read};
use std::time::{Duration, Instant};

use report::{Error, Result};
use reqwest::Url;
use reqwest::blocking::{Client, ClientBuilder, Response};
use support::progress;

pub use pace::{Body, give_up, is_given_up};

/// Their pauses take under 4 s in all.
const ATTEMPTS: u32 = 5;
/// Half a minute.
const PATIENT_ATTEMPTS: u32 = 8;
/// Doubled after each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server may ask for a longer pause with `Retry-After`, up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// There is no further attempt once the earlier ones have waited this long in vain, so all end within a minute.
const WAITING: Duration = Duration::from_secs(25);
/// A cache that has to fetch a large locked file first can be silent for minutes, and there may be no other source.
const WAITING_FOR_FILE: Duration = Duration::from_secs(180);
const CONNECTING: Duration = Duration::from_secs(20);
/// For an answer and for each read.
pub const SILENCE: Duration = Duration::from_secs(45);

pub fn client(adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Result<Client> {
    client_of(adjust(settings().into()))
}

pub fn client_of(builder: ClientBuilder) -> Result<Client> {
    builder.timeout(SILENCE).build().map_err(|error| unprepared(&error))
}

/// What every client has, whether it blocks or not.
pub fn settings() -> reqwest::ClientBuilder {
    // Fails only when a provider is installed already.
    #[allow(deprecated, reason = "the other provider adds minutes to a cold build")]
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let agent = concat!("php-serena-xtask/", env!("CARGO_PKG_VERSION"));
    reqwest::Client::builder().user_agent(agent).connect_timeout(CONNECTING)
}

/// For a client that cannot be built.
pub fn unprepared(error: &reqwest::Error) -> Error {
    Error::environment(format!("cannot prepare for downloads: {}", root_cause(error)))
        .hint("install `ca-certificates`, or set `SSL_CERT_FILE`")
}

/// Why an attempt failed.
#[derive(Clone)]
pub struct Setback {
    pub reason: String,
    /// For how long nothing had moved, if that was not the whole attempt.
    pub idle: Option<Duration>,
}

impl From<&String> for Setback {
    fn from(reason: &String) -> Self {
        Self { reason: reason.clone(), idle: None }
    }
}

impl From<&Setback> for Setback {
    fn from(setback: &Setback) -> Self {
        setback.clone()
    }
}

/// Make it just before the first attempt.
pub struct Attempts {
    made: u32,
    /// For a server that limits its rate, and is the last to have a file: being told to wait does not end it so soon.
    is_patient: bool,
    last_began: Instant,
    waited: Duration,
    longest_wait: Duration,
}

impl Default for Attempts {
    fn default() -> Self {
        Self { longest_wait: WAITING, ..Self::new(false) }
    }
}

impl Attempts {
    /// For a locked file.
    pub fn new(is_patient: bool) -> Self {
        Self { made: 0, is_patient, last_began: Instant::now(), waited: Duration::ZERO, longest_wait: WAITING_FOR_FILE }
    }

    /// Pauses before the next attempt. When there is none left, the error is the reason with their number.
    pub fn again(&mut self, setback: impl Into<Setback>, response: Option<&Response>) -> Result<(), String> {
        let Setback { reason, idle } = setback.into();
        self.made += 1;
        self.waited += idle.unwrap_or_else(|| self.last_began.elapsed());
        let is_told_to_wait = response.is_some_and(|response| response.status() == 429);
        let most = if self.is_patient && is_told_to_wait { PATIENT_ATTEMPTS } else { ATTEMPTS };
        if self.made >= most || self.waited >= self.longest_wait {
            return Err(format!("{reason}, after {}", report::count(self.made as usize, "attempt")));
        }
        let asked_seconds = response.and_then(|response| header(response, "retry-after")?.parse().ok()).unwrap_or(0);
        let pause = FIRST_PAUSE * 2u32.pow(self.made - 1);
        std::thread::sleep(pause.max(Duration::from_secs(asked_seconds)).min(LONGEST_PAUSE));
        self.last_began = Instant::now();
        Ok(())
    }
}

/// Shows a wait for the server of `url`, if it lasts.
pub fn waiting_for(url: &Url) -> progress::Task<'static> {
    progress::of_process().quiet_task(format!("waiting for `{}`", server_of(url)))
}

/// The host, and the port unless that is the usual one.
pub fn server_of(url: &Url) -> String {
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}{port}", url.host_str().unwrap_or_default())
}

pub fn is_transient(response: &Response) -> bool {
    matches!(response.status().as_u16(), 408 | 429 | 500 | 502..)
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The body, or `None` when it is longer than `limit`.
pub fn read_within(response: Response, limit: u64) -> io::Result<Option<Vec<u8>>> {
    if response.content_length().is_some_and(|length| length > limit) {
        return Ok(None);
    }
    let mut body = Vec::new();
    let _task = waiting_for(response.url());
    Body::of(response, limit + 1).read_to_end(&mut body)?;
    Ok((body.len() as u64 <= limit).then_some(body))
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// In its normal form, with no user, password or fragment.
pub fn without_login(address: &str) -> String {
    let Ok(mut url) = Url::parse(address) else { return address.to_owned() };
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url.set_fragment(None);
    url.into()
}

/// A signed address keeps its secret in the query.
pub fn without_secrets(address: &str) -> String {
    let address = without_login(address);
    address.split('?').next().unwrap_or_default().to_owned()
}

pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

/// Whether the server spoke TLS, and its certificate was refused.
pub fn is_bad_certificate(error: &(dyn std::error::Error + 'static)) -> bool {
    if let Some(rustls::Error::InvalidCertificate(_)) = error.downcast_ref() {
        return true;
    }
    // An I/O error's `source` skips the error that it wraps.
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => is_bad_certificate(wrapped),
        None => error.source().is_some_and(is_bad_certificate),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_locked_file_is_asked_for_again_after_a_stall() {
        let stall = Setback { reason: "silence".into(), idle: Some(SILENCE) };
        let last_words = |mut attempts: Attempts| (0..).find_map(|_| attempts.again(&stall, None).err()).unwrap();
        assert_eq!(last_words(Attempts::default()), "silence, after 1 attempt");
        assert_eq!(last_words(Attempts::new(false)), "silence, after 4 attempts");
    }
}
