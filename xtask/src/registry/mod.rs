//! A client for the OCI distribution API. A [`Repository`] moves manifests, [`blobs`] and [`referrers`] through a
//! [`session`], and hashes every byte that it is given. Manifests are copied, and never written again.

mod blobs;
mod credentials;
mod http;
mod referrers;
mod session;

use catalog::{Digest, Location, Record, Reference};
use http::{Http, Payload, Request};
use report::{Error, Result};
use reqwest::{Method, Url};
pub use session::Access;
use session::Session;

use crate::oci::{self, Image, Manifest};
use crate::project::Project;
use crate::store::Store;
use crate::web;

pub struct Repository<'a> {
    project: &'a Project,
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

impl<'a> Repository<'a> {
    pub fn open(project: &'a Project, name: &str, access: Access) -> Result<Self> {
        let (host, path) = split_host(name)?;
        if project.options.offline {
            return Err(
                Error::environment(format!("`{name}` cannot be reached with `--offline`")).hint("leave the flag out")
            );
        }
        Ok(Self { project, name: name.to_owned(), session: Session::open(host, path, access)? })
    }

    /// As the readers of a tracked release see it.
    pub fn of(project: &'a Project, record: &Record) -> Result<Self> {
        let is_private = record.published == Location::Registry { private: true };
        Self::open(project, &record.repository, if is_private { Access::WithLogin } else { Access::Anonymous })
    }

    /// By tag or digest. `None` on a 404, and on nothing else.
    pub fn manifest(&self, reference: &str) -> Result<Option<Manifest>> {
        let accept = oci::MANIFEST_TYPES.join(", ");
        let request = self.session.request(Method::GET, &format!("manifests/{reference}")).header("accept", &accept);
        let response = self.session.send(&request, &[200, 404])?;
        if response.status() == 404 {
            return Ok(None);
        }
        let claimed = web::header(&response, "docker-content-digest").map(str::to_owned);
        let what = format!("the manifest `{reference}` of `{}`", self.name);
        let bytes = web::read_within(response, oci::LARGEST_DOCUMENT).map_err(|error| request.failed(error))?;
        let bytes = bytes.ok_or_else(|| oci::too_large(&what, oci::LARGEST_DOCUMENT))?;
        let found = Digest::of(&bytes);
        let mut expected = [Some(reference), claimed.as_deref()].into_iter().flatten().filter_map(|it| it.parse().ok());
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
        let request = request.with(&manifest.media_type, Payload::Bytes(&manifest.bytes));
        Ok(web::header(&self.session.send(&request, &[200, 201])?, "oci-subject").is_some())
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

    /// An index gives its image for our platform.
    pub fn pull(&self, digest: Digest, store: &Store) -> Result<Image> {
        let mut manifest = self.existing_manifest(digest)?;
        if manifest.is_index() {
            manifest = self.existing_manifest(manifest.for_our_platform()?)?;
        }
        self.download_all(&manifest.blobs()?, store)?;
        Image::open(store, store.add(&manifest.bytes)?.0)
    }
}

/// A small file from any HTTPS address, under the same rules as a registry's answers.
pub fn read_url(address: &str, limit: u64) -> Result<Vec<u8>> {
    let url = Url::parse(address).map_err(|error| Error::usage(format!("the address is not valid: {error}")))?;
    let request = Request::new(Method::GET, url);
    let response = Http::for_address(&request.url)?.send(&request, None)?;
    if !response.status().is_success() {
        return Err(request.failed(response.status()).hint("check the address"));
    }
    let body = web::read_within(response, limit).map_err(|error| request.failed(error))?;
    body.ok_or_else(|| oci::too_large(&format!("`{}`", web::without_secrets(address)), limit))
}
