//! Makes one request, with retries.

use std::io::Read;
use std::sync::OnceLock;

use report::{Error, Result};
use reqwest::Url;
use reqwest::header::ACCEPT;
use store::web;

use crate::logins::Login;
use crate::mirrors::Address;

/// The limit is far above any package, so that an endless answer cannot fill the disk.
const LARGEST_FILE: u64 = 4 << 30;

#[derive(Default)]
pub(crate) struct Client(OnceLock<Result<reqwest::blocking::Client>>);

pub(crate) struct Failure {
    /// The reason has the address without its secrets, and what went wrong there.
    pub reason: String,
    pub answer: Answer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    /// The server has no such file.
    Absent,
    /// It wants a login, or another one.
    Unauthorized,
    /// It will not give the file.
    Refused,
    /// It may give the file another time.
    Busy,
    /// No server was reached.
    None,
}

impl Client {
    /// Gives `read` the address that answered, and the body. An error is a fault on this machine, such as a full disk.
    pub fn get<T>(
        &self,
        address: &Address,
        accept: &str,
        mut attempts: web::Attempts,
        read: impl Fn(&Url, &mut dyn Read) -> Result<T>,
    ) -> Result<Result<T, Failure>> {
        let client = self.0.get_or_init(|| web::client(|builder| builder)).as_ref().map_err(Error::clone)?;
        let failure = |reason: String, answer| {
            Ok(Err(Failure { reason: format!("{}: {reason}", web::without_secrets(address.url.as_str())), answer }))
        };
        loop {
            let request = client.get(address.url.clone()).header(ACCEPT, accept);
            let response = match &address.login {
                Some(Login::Password { user, password }) => request.basic_auth(user, Some(password)).send(),
                Some(Login::Token(token)) => request.bearer_auth(token).send(),
                None => request.send(),
            };
            let answer = if response.is_ok() { Answer::Busy } else { Answer::None };
            let again = match response {
                Ok(response) if response.status().is_success() => {
                    let url = response.url().clone();
                    let mut body = web::Body::new(response.take(LARGEST_FILE));
                    match (read(&url, &mut body), body.fault) {
                        (Err(_), Some(fault)) => attempts.again(&fault, None),
                        (outcome, _) => return outcome.map(Ok),
                    }
                }
                Ok(response) if web::is_transient(&response) => {
                    attempts.again(&response.status().to_string(), Some(&response))
                }
                Ok(response) => {
                    let answer = match response.status().as_u16() {
                        404 | 410 => Answer::Absent,
                        401 => Answer::Unauthorized,
                        _ => Answer::Refused,
                    };
                    return failure(response.status().to_string(), answer);
                }
                Err(error) => attempts.again(&web::root_cause(&error.without_url()), None),
            };
            if let Err(reason) = again {
                return failure(reason, answer);
            }
        }
    }
}
