//! Requests with retries and redirects. An `Authorization` goes to the origin that it is for, and to no other.

use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use report::{Error, Result};
use reqwest::blocking::{Client, Response};
use reqwest::{Method, Url};
use store::web::{self, Setback};

use super::upload;

const MOST_REDIRECTS: usize = 5;
/// A server on loopback answers a TLS greeting at once, unless it takes that for half a line of plain HTTP.
const TLS_PROBE: Duration = Duration::from_secs(8);

pub struct Http {
    client: Client,
    uploader: OnceLock<Result<reqwest::Client>>,
    /// The bytes of all uploads, which share one line.
    uploaded: Arc<AtomicU64>,
    /// Whether the first address was on loopback, the only place for plain HTTP.
    on_loopback: bool,
}

/// Why a request got no response.
pub enum Fault {
    BadCertificate(String),
    /// The server took the connection, and then did nothing for this long.
    Silence(Duration),
    Unreachable(Setback),
    Broken(Setback),
}

impl Fault {
    /// Nothing had moved for `idle`.
    pub fn of(error: reqwest::Error, idle: Duration) -> Self {
        let error = error.without_url();
        let reason = web::root_cause(&error);
        if web::is_bad_certificate(&error) {
            Self::BadCertificate(reason)
        } else if !error.is_timeout() {
            Self::Broken(Setback { reason, idle: Some(idle) })
        } else if error.is_connect() {
            Self::Unreachable(Setback { reason: "no connection came about in time".into(), idle: Some(idle) })
        } else {
            Self::Silence(idle)
        }
    }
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

    fn unanswered(&self, waited: Duration) -> Error {
        self.failed(format!("it gave no answer for {} s", waited.as_secs()))
    }
}

impl Http {
    pub fn for_address(url: &Url) -> Result<Self> {
        let on_loopback = web::is_loopback(url);
        let client = web::client_of(settings(on_loopback).into())?;
        Ok(Self { client, uploader: OnceLock::new(), uploaded: Arc::default(), on_loopback })
    }

    /// Whether a server on loopback speaks TLS. One with a bad certificate does, and must then be refused for it.
    pub fn speaks_tls(&self, url: &Url) -> bool {
        let answer = || self.client.get(url.clone()).timeout(TLS_PROBE).send();
        !web::is_given_up(url) && answer().err().is_none_or(|error| web::is_bad_certificate(&error))
    }

    /// Any answer that trying again would not change.
    pub fn send(&self, request: &Request<'_>, authorization: Option<(&Url, &str)>) -> Result<Response> {
        // An upload has a count of its bytes to show.
        let _task = matches!(request.payload, Payload::Bytes(_)).then(|| web::waiting_for(&request.url));
        let mut attempts = web::Attempts::default();
        let mut redirects = 0;
        let mut url = request.url.clone();
        loop {
            if url.scheme() != "https" && !(self.on_loopback && web::is_loopback(&url)) {
                return Err(Error::refused(format!("`{}` is not HTTPS", web::without_secrets(url.as_str())))
                    .hint("plain HTTP is for loopback alone; give the server a certificate"));
            }
            if web::is_given_up(&url) {
                return Err(request.failed(format!("`{}` has just failed to answer", web::server_of(&url))));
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
                Err(Fault::BadCertificate(reason)) => {
                    return Err(request.failed(reason).hint("trust its CA on this system, or in `SSL_CERT_FILE`"));
                }
                Err(Fault::Silence(waited)) => {
                    web::give_up(&url);
                    return Err(request.unanswered(waited));
                }
                Err(Fault::Unreachable(setback)) => attempts.again(setback, None).inspect_err(|_| web::give_up(&url)),
                Err(Fault::Broken(setback)) => attempts.again(setback, None),
            };
            again.map_err(|reason| request.failed(reason))?;
        }
    }

    /// The outer error is a fault on this machine.
    fn once(&self, request: &Request<'_>, url: &Url, authorization: Option<&str>) -> Result<Result<Response, Fault>> {
        let headers = request.headers.iter().copied().chain(authorization.map(|value| ("authorization", value)));
        let bytes = match request.payload {
            Payload::Bytes(bytes) => bytes,
            Payload::File { path, size, sent } => {
                let builder = self.uploader()?.request(request.method.clone(), url.clone());
                let builder = headers.fold(builder, |builder, (name, value)| builder.header(name, value));
                return upload::send(builder, fs_err::File::open(path)?, size, sent, &self.uploaded);
            }
        };
        let builder = self.client.request(request.method.clone(), url.clone());
        let mut builder = headers.fold(builder, |builder, (name, value)| builder.header(name, value));
        // Some gateways refuse an empty POST that does not say so.
        if !(bytes.is_empty() && request.method.is_safe()) {
            builder = builder.header("content-length", bytes.len()).body(bytes.to_vec());
        }
        let start = Instant::now();
        Ok(builder.send().map_err(|error| Fault::of(error, start.elapsed())))
    }

    /// It keeps no connection, since each belongs to the runtime of one upload.
    fn uploader(&self) -> Result<&reqwest::Client> {
        let build = || settings(self.on_loopback).pool_max_idle_per_host(0).build();
        self.uploader.get_or_init(|| build().map_err(|error| web::unprepared(&error))).as_ref().map_err(Error::clone)
    }
}

fn settings(on_loopback: bool) -> reqwest::ClientBuilder {
    let builder = web::settings().redirect(reqwest::redirect::Policy::none());
    if on_loopback { builder.no_proxy() } else { builder }
}
