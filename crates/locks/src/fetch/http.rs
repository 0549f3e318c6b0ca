//! One download, with retries.

use std::io::Read;
use std::sync::OnceLock;

use report::{Error, Result};
use store::{Checksum, Store, web};

/// Far above any package, so that an endless answer cannot fill the disk.
const LARGEST_FILE: u64 = 4 << 30;

#[derive(Default)]
pub(super) struct Client(OnceLock<Result<reqwest::blocking::Client>>);

pub(super) enum Outcome {
    Stored,
    WrongHash(Checksum),
    Failed { reason: String, answer: Answer },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    /// The server has no such file.
    Absent,
    /// It may have the file, and did not give it.
    Other,
    /// No server was reached.
    None,
}

impl Client {
    /// An error is a fault on this machine, such as a full disk.
    pub fn download(&self, url: &str, hash: Checksum, store: &Store, mut attempts: web::Attempts) -> Result<Outcome> {
        let client = self.0.get_or_init(|| web::client(|builder| builder)).as_ref().map_err(Error::clone)?;
        loop {
            let response = client.get(url).send();
            let answer = if response.is_ok() { Answer::Other } else { Answer::None };
            let again = match response {
                Ok(response) if response.status().is_success() => {
                    let mut body = web::Body::new(response.take(LARGEST_FILE));
                    match (store.add_expected(hash, &mut body), body.fault) {
                        (Err(_), Some(fault)) => attempts.again(&fault, None),
                        (stored, _) => return Ok(stored?.map_or_else(Outcome::WrongHash, |()| Outcome::Stored)),
                    }
                }
                Ok(response) if web::is_transient(&response) => {
                    attempts.again(&response.status().to_string(), Some(&response))
                }
                Ok(response) => {
                    let answer = if matches!(response.status().as_u16(), 404 | 410) { Answer::Absent } else { answer };
                    return Ok(Outcome::Failed { reason: response.status().to_string(), answer });
                }
                Err(error) => attempts.again(&web::root_cause(&error.without_url()), None),
            };
            if let Err(reason) = again {
                return Ok(Outcome::Failed { reason, answer });
            }
        }
    }
}
