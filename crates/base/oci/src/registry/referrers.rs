//! Manifests that point at an image. A registry without the referrers API lists them in an index under a tag.

use names::Digest;
use oci_spec::image::Descriptor;
use report::Result;
use reqwest::{Method, Url};
use serde::Deserialize;
use store::{Store, web};

use super::Repository;
use super::http::Request;
use crate::manifest::digest_of;
use crate::manifest::{LARGEST_DOCUMENT, Manifest, too_large};

const MOST_PAGES: usize = 100;

/// As much of the API's answer as is used. It is not stored, so its other fields need not be right.
#[derive(Deserialize)]
struct Page {
    /// Registries in Go write an empty list as `null`.
    #[serde(deserialize_with = "Option::deserialize")]
    manifests: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    /// Another tool's may be of another algorithm.
    digest: String,
}

impl Repository {
    /// Pushes a manifest that has `subject`, with its blobs from `store`.
    pub fn attach(&self, subject: Digest, referrer: &Manifest, store: &Store) -> Result<()> {
        self.upload_all(store, &referrer.blobs()?, None)?;
        if self.put_manifest(referrer, &referrer.digest.to_string())? {
            return Ok(());
        }
        let mut listed = self.listed_under_tag(subject)?;
        if !digests(&listed).contains(&referrer.digest) {
            listed.push(referrer.referrer_descriptor()?);
            self.put_manifest(&Manifest::index_of(listed)?, &fallback_tag(subject))?;
        }
        Ok(())
    }

    pub fn referrers(&self, subject: Digest) -> Result<Vec<Digest>> {
        let from_api = self.listed_by_api(subject);
        if let Ok(Some(found)) = from_api {
            return Ok(found);
        }
        // GHCR sends the request to a host that refuses it. If the tag lists nothing either, the failure stands.
        let under_tag = digests(&self.listed_under_tag(subject)?);
        if under_tag.is_empty() { from_api.map(|_| under_tag) } else { Ok(under_tag) }
    }

    /// `None` if the registry lacks the API.
    fn listed_by_api(&self, subject: Digest) -> Result<Option<Vec<Digest>>> {
        let mut request = self.session.request(Method::GET, &format!("referrers/{subject}"));
        let mut found = Vec::new();
        for _ in 0..MOST_PAGES {
            let response = self.session.send(&request, &[200, 400, 404, 405, 406])?;
            if response.status() != 200 {
                return Ok(None);
            }
            let next = web::header(&response, "link").and_then(|link| next_page(response.url(), link));
            let page = web::read_within(response, LARGEST_DOCUMENT).map_err(|error| request.failed(error))?;
            let page = page.ok_or_else(|| too_large("the list of referrers", LARGEST_DOCUMENT))?;
            let page: Page = serde_json::from_slice(&page).map_err(|error| request.failed(error))?;
            found.extend(page.manifests.into_iter().flatten().filter_map(|entry| entry.digest.parse::<Digest>().ok()));
            let Some(next) = next else { break };
            request = Request::new(Method::GET, next);
        }
        Ok(Some(found))
    }

    /// Other tools' entries are kept as they are. Some registries take the tag for a digest, and answer with the
    /// subject itself, which lists nothing.
    fn listed_under_tag(&self, subject: Digest) -> Result<Vec<Descriptor>> {
        let index = self.manifest(&fallback_tag(subject))?.filter(|index| index.digest != subject);
        Ok(index.map(|index| index.entries().to_vec()).unwrap_or_default())
    }
}

fn fallback_tag(subject: Digest) -> String {
    format!("sha256-{}", subject.hex())
}

fn digests(descriptors: &[Descriptor]) -> Vec<Digest> {
    descriptors.iter().filter_map(digest_of).collect()
}

/// From `Link: <ADDRESS>; rel="next"`.
fn next_page(page: &Url, link: &str) -> Option<Url> {
    let (address, relation) = link.trim().strip_prefix('<')?.split_once('>')?;
    relation.contains("next").then(|| page.join(address).ok())?
}
