//! What downloads and registries share: the HTTP client, and when to try again.
//! Proxies come from the environment, and trusted roots from the system.

use std::io::{self, Read};
use std::time::Duration;

use report::{Error, Result};
use reqwest::Url;
use reqwest::blocking::{Client, ClientBuilder, Response};

/// Their pauses take under 4 s in all.
const ATTEMPTS: u32 = 5;
/// Half a minute.
const PATIENT_ATTEMPTS: u32 = 8;
/// Doubled after each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server may ask for a longer pause with `Retry-After`, up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// For a connection and for each read. A cache that has to fetch a large file first can be this slow.
pub const SILENCE: Duration = Duration::from_secs(180);

pub fn client(adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Result<Client> {
    // Fails only when a provider is installed already.
    #[allow(deprecated, reason = "the other provider adds minutes to a cold build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let agent = concat!("php-serena-xtask/", env!("CARGO_PKG_VERSION"));
    adjust(Client::builder().user_agent(agent).timeout(SILENCE)).build().map_err(|error| {
        Error::environment(format!("cannot prepare for downloads: {}", root_cause(&error)))
            .hint("install `ca-certificates`, or set `SSL_CERT_FILE`")
    })
}

#[derive(Default)]
pub struct Attempts {
    made: u32,
    /// For a server that limits its rate, and is the last to have a file: being told to wait does not end it so soon.
    is_patient: bool,
}

impl Attempts {
    pub fn new(is_patient: bool) -> Self {
        Self { made: 0, is_patient }
    }

    /// Pauses before the next attempt. When there is none left, the error is `reason` with their number.
    pub fn again(&mut self, reason: &str, response: Option<&Response>) -> Result<(), String> {
        self.made += 1;
        let is_told_to_wait = response.is_some_and(|response| response.status() == 429);
        let most = if self.is_patient && is_told_to_wait { PATIENT_ATTEMPTS } else { ATTEMPTS };
        if self.made >= most {
            return Err(format!("{reason}, after {} attempts", self.made));
        }
        let asked_seconds = response.and_then(|response| header(response, "retry-after")?.parse().ok()).unwrap_or(0);
        let pause = FIRST_PAUSE * 2u32.pow(self.made - 1);
        std::thread::sleep(pause.max(Duration::from_secs(asked_seconds)).min(LONGEST_PAUSE));
        Ok(())
    }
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
    response.take(limit + 1).read_to_end(&mut body)?;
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

/// Remembers a failure to read, to tell a broken connection from a failure to write.
pub struct Body<R> {
    inner: R,
    pub fault: Option<String>,
}

impl<R> Body<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, fault: None }
    }
}

impl<R: Read> Read for Body<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect_err(|error| self.fault = Some(root_cause(error)))
    }
}
