//! One download, with retries. Proxies come from the environment, and trusted roots from the system.

use std::io::{self, Read};
use std::sync::OnceLock;
use std::time::Duration;

use report::{Error, Result};
use reqwest::StatusCode;

use crate::store::{Checksum, Store};

const ATTEMPTS: u32 = 5;
/// Doubled after each attempt: under 4 s in all.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server may ask for a longer pause with `Retry-After`, up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// For a connection and for each read. A cache that has to fetch a large file first can be this slow.
const SILENCE: Duration = Duration::from_secs(180);
/// Far above any package, so that an endless answer cannot fill the disk.
const LARGEST_FILE: u64 = 4 << 30;

#[derive(Default)]
pub(super) struct Client(OnceLock<Result<reqwest::blocking::Client>>);

pub(super) enum Outcome {
    Stored,
    WrongHash(Checksum),
    /// `absent` when the server answered that it has no such file.
    Failed {
        reason: String,
        absent: bool,
    },
}

impl Client {
    /// An error is a fault on this machine, such as a full disk.
    pub fn download(&self, url: &str, hash: Checksum, store: &Store) -> Result<Outcome> {
        let client = self.0.get_or_init(client).as_ref().map_err(Error::clone)?;
        let mut attempt = 0;
        loop {
            let mut pause = FIRST_PAUSE * 2u32.pow(attempt);
            let reason = match client.get(url).send() {
                Ok(response) if response.status().is_success() => {
                    let mut body = Body { inner: response.take(LARGEST_FILE), fault: None };
                    match (store.add_expected(hash, &mut body), body.fault) {
                        (Err(_), Some(fault)) => fault,
                        (stored, _) => return Ok(stored?.map_or_else(Outcome::WrongHash, |()| Outcome::Stored)),
                    }
                }
                Ok(response) => {
                    let status = response.status();
                    if !(status.is_server_error() || matches!(status.as_u16(), 408 | 429)) {
                        let absent = [StatusCode::NOT_FOUND, StatusCode::GONE].contains(&status);
                        return Ok(Outcome::Failed { reason: status.to_string(), absent });
                    }
                    let asked =
                        response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
                    pause = pause.max(Duration::from_secs(asked.unwrap_or(0))).min(LONGEST_PAUSE);
                    status.to_string()
                }
                Err(error) => root_cause(&error.without_url()),
            };
            attempt += 1;
            if attempt == ATTEMPTS {
                return Ok(Outcome::Failed { reason: format!("{reason}, after {ATTEMPTS} attempts"), absent: false });
            }
            std::thread::sleep(pause);
        }
    }
}

fn client() -> Result<reqwest::blocking::Client> {
    // Fails only when a provider is installed already.
    #[allow(deprecated, reason = "the other provider adds minutes to a cold build, and hashes protect these downloads")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let agent = concat!("php-serena-xtask/", env!("CARGO_PKG_VERSION"));
    reqwest::blocking::Client::builder().user_agent(agent).timeout(SILENCE).build().map_err(|error| {
        Error::environment(format!("cannot prepare for downloads: {}", root_cause(&error)))
            .hint("install `ca-certificates`, or set `SSL_CERT_FILE`")
    })
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

/// Remembers a failure to read, to tell a broken connection from a failure to write.
struct Body<R> {
    inner: R,
    fault: Option<String>,
}

impl<R: Read> Read for Body<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect_err(|error| self.fault = Some(root_cause(error)))
    }
}
