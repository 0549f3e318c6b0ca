//! A client for the OCI distribution API. A [`Repository`] moves manifests, [`blobs`] and [`referrers`] through a
//! [`session`], and hashes every byte that it is given. Manifests are copied, and never written again.

mod blobs;
mod credentials;
mod http;
mod referrers;
mod session;
mod upload;

use std::sync::Arc;
use std::time::Duration;

use self::http::{Http, Payload, Request};
use catalog::Location;
use names::{Digest, Platform, Reference};
use netrc::Netrc;
use oci_spec::image::ImageConfiguration;
use report::{Error, Result, files};
use reqwest::{Method, Url};
use session::Session;
use store::{Store, web};
use support::progress::Progress;

use crate::image::Image;
use crate::manifest::{LARGEST_DOCUMENT, MANIFEST_TYPES, Manifest, too_large};

pub use session::Access;

const RIVAL_PAUSE: Duration = Duration::from_millis(500);

/// Opens repositories.
#[derive(Clone)]
pub struct Registries {
    pub progress: Arc<Progress>,
    pub offline: bool,
}

pub struct Repository {
    progress: Arc<Progress>,
    /// `HOST/PATH`.
    pub name: String,
    session: Session,
}

/// A repository's host and path. Engines take a name with no host for Docker Hub's; here nothing is guessed.
pub fn split_host(name: &str) -> Result<(&str, &str)> {
    let parts = name.split_once('/').filter(|(host, _)| host.contains(['.', ':']) && Reference::is_repository(name));
    parts.ok_or_else(|| {
        Error::usage(format!("`{}` is not of the form `HOST/PATH`", web::without_secrets(name)))
            .hint("write it in lower case and with no scheme, as `registry.example/team` or `localhost:5000/team`")
    })
}

impl Registries {
    pub fn open(&self, name: &str, access: Access) -> Result<Repository> {
        let (host, path) = split_host(name)?;
        if self.offline {
            return Err(
                Error::environment(format!("`{name}` cannot be reached with `--offline`")).hint("leave the flag out")
            );
        }
        let session = Session::open(host, path, access)?;
        Ok(Repository { progress: Arc::clone(&self.progress), name: name.to_owned(), session })
    }

    /// As the readers of a tracked release see it.
    pub fn open_as_reader(&self, name: &str, published: &Location) -> Result<Repository> {
        let is_private = *published == Location::Registry { private: true };
        self.open(name, if is_private { Access::WithLogin } else { Access::Anonymous })
    }
}

impl Repository {
    /// By tag or digest. `None` on a 404, and on nothing else.
    pub fn manifest(&self, reference: &str) -> Result<Option<Manifest>> {
        let accept = MANIFEST_TYPES.join(", ");
        let request = self.session.request(Method::GET, &format!("manifests/{reference}")).header("accept", &accept);
        let response = self.session.send(&request, &[200, 404])?;
        if response.status() == 404 {
            return Ok(None);
        }
        let claimed = web::header(&response, "docker-content-digest").map(str::to_owned);
        let what = format!("the manifest `{reference}` of `{}`", self.name);
        let bytes = web::read_within(response, LARGEST_DOCUMENT).map_err(|error| request.failed(error))?;
        let bytes = bytes.ok_or_else(|| too_large(&what, LARGEST_DOCUMENT))?;
        let found = Digest::of(&bytes);
        let mut expected =
            [Some(reference), claimed.as_deref()].into_iter().flatten().filter_map(|text| text.parse().ok());
        if let Some(expected) = expected.find(|expected: &Digest| *expected != found) {
            return Err(Error::mismatch(format!("{what} has other bytes than its digest says"), expected, found)
                .hint("the registry, or something on the way to it, changes content; nothing was accepted"));
        }
        Manifest::parse(bytes).map(Some).map_err(|error| error.within(what))
    }

    pub fn existing_manifest(&self, digest: Digest) -> Result<Manifest> {
        self.manifest(&digest.to_string())?.ok_or_else(|| {
            Error::refused(format!("`{}` has no manifest `{digest}`", self.name))
                .hint("check the digest, and that no clean-up rule of the registry has removed it")
        })
    }

    /// Tells whether the registry has itself listed the manifest as a referrer.
    pub fn put_manifest(&self, manifest: &Manifest, reference: &str) -> Result<bool> {
        let request = self.session.request(Method::PUT, &format!("manifests/{reference}"));
        let request = request.with(manifest.media_type.as_ref(), Payload::Bytes(&manifest.bytes));
        let mut response = self.session.send(&request, &[200, 201, 400])?;
        // Distribution refuses a sound manifest while another publisher writes the link to one of its blobs.
        if response.status() == 400 {
            std::thread::sleep(RIVAL_PAUSE);
            response = self.session.send(&request, &[200, 201])?;
        }
        Ok(web::header(&response, "oci-subject").is_some())
    }

    /// Many registries delete only whole manifests, and then this is an error.
    pub fn delete_tag(&self, tag: &str) -> Result<()> {
        self.session.send(&self.session.request(Method::DELETE, &format!("manifests/{tag}")), &[202, 404]).map(drop)
    }

    /// By digest, under no tag. Blobs that `parent` has in the same registry are mounted from there.
    /// Gives the number of layers that were sent.
    pub fn push(&self, image: &Image, parent: Option<(&str, &Image)>) -> Result<usize> {
        let sent = self.upload_all(image.store(), &image.manifest.blobs()?, parent)?;
        self.put_manifest(&image.manifest, &image.digest.to_string())?;
        Ok(sent.iter().filter(|digest| image.layers.contains(digest)).count())
    }

    /// Downloads an image's config, and none of its layers.
    pub fn config(&self, digest: Digest, store: &Store) -> Result<ImageConfiguration> {
        let config = self.existing_manifest(digest)?.config()?;
        self.download_all(std::slice::from_ref(&config), store)?;
        files::read_json(&store.checked(config.digest, "config")?)
    }

    /// An index gives its image for `platform`.
    pub fn image_in(&self, digest: Digest, platform: Platform) -> Result<Digest> {
        let manifest = self.existing_manifest(digest)?;
        if manifest.is_index() { manifest.image_for(platform) } else { Ok(digest) }
    }

    pub fn pull(&self, digest: Digest, store: &Store) -> Result<Image> {
        let manifest = self.existing_manifest(digest)?;
        self.download_all(&manifest.blobs()?, store)?;
        store.add(&manifest.bytes)?;
        Image::open(store, manifest.digest)
    }
}

/// A small file from any HTTPS address, under the same rules as a registry's answers. An address with no login
/// gets that of `~/.netrc`.
pub fn read_url(address: &str, limit: u64) -> Result<Vec<u8>> {
    let mut url = Url::parse(address).map_err(|error| Error::usage(format!("the address is not valid: {error}")))?;
    if url.username().is_empty()
        && let Some(login) = Netrc::new().ok().and_then(|mut netrc| netrc.hosts.remove(url.host_str()?))
    {
        // An address with a host can have a login.
        let _ = url.set_username(&login.login).and(url.set_password(Some(&login.password)));
    }
    let request = Request::new(Method::GET, url);
    let response = Http::for_address(&request.url)?.send(&request, None)?;
    if !response.status().is_success() {
        return Err(request.failed(response.status()).hint("check the address"));
    }
    let body = web::read_within(response, limit).map_err(|error| request.failed(error))?;
    body.ok_or_else(|| too_large(&format!("`{}`", web::without_secrets(address)), limit))
}
