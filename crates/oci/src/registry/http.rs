//! Requests with retries and redirects. An `Authorization` goes to the origin that it is for, and to no other.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use report::{Error, Result};
use reqwest::blocking::{Body, Client, Response};
use reqwest::{Method, Url};
use store::web;

const MOST_REDIRECTS: usize = 5;
/// An upload has one deadline, which allows for a line this slow, in bytes a second.
const SLOWEST_UPLOAD: u64 = 50_000;

pub struct Http {
    client: Client,
    /// Whether the first address was on loopback, the only place for plain HTTP.
    on_loopback: bool,
}

pub struct Request<'a> {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, &'a str)>,
    pub payload: Payload<'a>,
    most_redirects: usize,
}

/// Not a stream, so that it can be sent again.
#[derive(Clone, Copy)]
pub enum Payload<'a> {
    Bytes(&'a [u8]),
    File { path: &'a Path, size: u64, sent: &'a Arc<AtomicU64> },
}

impl<'a> Request<'a> {
    pub fn new(method: Method, url: Url) -> Self {
        Self { method, url, headers: Vec::new(), payload: Payload::Bytes(&[]), most_redirects: MOST_REDIRECTS }
    }

    pub fn header(mut self, name: &'static str, value: &'a str) -> Self {
        self.headers.push((name, value));
        self
    }

    pub fn with(mut self, media_type: &'a str, payload: Payload<'a>) -> Self {
        self.payload = payload;
        self.header("content-type", media_type)
    }

    /// For a request whose payload is a secret.
    pub fn unredirected(self) -> Self {
        Self { most_redirects: 0, ..self }
    }

    pub fn failed(&self, reason: impl std::fmt::Display) -> Error {
        Error::environment(format!("`{} {}` failed: {reason}", self.method, web::without_secrets(self.url.as_str())))
            .hint("run the command again when the server is well; it goes on where it stopped")
    }
}

impl Http {
    pub fn for_address(url: &Url) -> Result<Self> {
        let on_loopback = web::is_loopback(url);
        let client = web::client(|builder| {
            let builder = builder.redirect(reqwest::redirect::Policy::none());
            if on_loopback { builder.no_proxy() } else { builder }
        })?;
        Ok(Self { client, on_loopback })
    }

    /// Whether a server on loopback speaks TLS. One with a bad certificate does, and must then be refused for it.
    pub fn speaks_tls(&self, url: &Url) -> bool {
        let answer = self.client.get(url.clone()).send();
        answer.err().is_none_or(|error| web::is_bad_certificate(&error))
    }

    /// Any answer that trying again would not change.
    pub fn send(&self, request: &Request<'_>, authorization: Option<(&Url, &str)>) -> Result<Response> {
        let mut attempts = web::Attempts::default();
        let mut redirects = 0;
        let mut url = request.url.clone();
        loop {
            if url.scheme() != "https" && !(self.on_loopback && web::is_loopback(&url)) {
                return Err(Error::refused(format!("`{}` is not HTTPS", web::without_secrets(url.as_str())))
                    .hint("plain HTTP is for loopback alone; give the server a certificate"));
            }
            let authorization =
                authorization.filter(|(owner, _)| owner.origin() == url.origin()).map(|(_, value)| value);
            let again = match self.once(request, &url, authorization)? {
                Ok(response) if response.status().is_redirection() => {
                    let next = web::header(&response, "location").and_then(|location| url.join(location).ok());
                    redirects += 1;
                    url = next
                        .filter(|_| redirects <= request.most_redirects)
                        .ok_or_else(|| request.failed("a bad redirect"))?;
                    Ok(())
                }
                Ok(response) if web::is_transient(&response) => {
                    attempts.again(&response.status().to_string(), Some(&response))
                }
                Ok(response) => return Ok(response),
                Err(error) if web::is_bad_certificate(&error) => {
                    return Err(request
                        .failed(web::root_cause(&error))
                        .hint("trust its CA on this system, or in `SSL_CERT_FILE`"));
                }
                Err(error) => attempts.again(&web::root_cause(&error), None),
            };
            again.map_err(|reason| request.failed(reason))?;
        }
    }

    /// The outer error is a fault on this machine.
    fn once(&self, request: &Request<'_>, url: &Url, authorization: Option<&str>) -> Result<reqwest::Result<Response>> {
        let mut builder = self.client.request(request.method.clone(), url.clone());
        for (name, value) in request.headers.iter().copied().chain(authorization.map(|value| ("authorization", value)))
        {
            builder = builder.header(name, value);
        }
        builder = match request.payload {
            Payload::Bytes([]) if request.method.is_safe() => builder,
            // Some gateways refuse an empty POST that does not say so.
            Payload::Bytes(bytes) => builder.header("content-length", bytes.len()).body(bytes.to_vec()),
            Payload::File { path, size, sent } => {
                sent.store(0, Ordering::Relaxed);
                let file = Counted { file: fs_err::File::open(path)?, sent: Arc::clone(sent) };
                builder.body(Body::sized(file, size)).timeout(web::SILENCE + Duration::from_secs(size / SLOWEST_UPLOAD))
            }
        };
        Ok(builder.send().map_err(reqwest::Error::without_url))
    }
}

struct Counted {
    file: fs_err::File,
    sent: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|count| _ = self.sent.fetch_add(*count as u64, Ordering::Relaxed))
    }
}
