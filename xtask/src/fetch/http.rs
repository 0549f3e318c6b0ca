//! One download, with retries.

use std::io::Read;
use std::sync::OnceLock;

use report::{Error, Result};

use crate::store::{Checksum, Store};
use crate::web;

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
        let client = self.0.get_or_init(|| web::client(|builder| builder)).as_ref().map_err(Error::clone)?;
        let mut attempts = web::Attempts::default();
        loop {
            let again = match client.get(url).send() {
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
                    let absent = matches!(response.status().as_u16(), 404 | 410);
                    return Ok(Outcome::Failed { reason: response.status().to_string(), absent });
                }
                Err(error) => attempts.again(&web::root_cause(&error.without_url()), None),
            };
            if let Err(reason) = again {
                return Ok(Outcome::Failed { reason, absent: false });
            }
        }
    }
}
