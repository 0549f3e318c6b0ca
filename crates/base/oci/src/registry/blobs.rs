//! Blobs, streamed to and from files, several at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use names::Digest;
use report::{Error, Result};
use reqwest::blocking::Response;
use reqwest::{Method, Url};
use store::{Store, web};
use support::parallel;

use super::http::{Payload, Request};
use super::{Repository, split_host};
use crate::image::Image;
use crate::manifest::Blob;

const PARALLEL_TRANSFERS: usize = 4;

impl Repository {
    pub fn has_blob(&self, blob: Blob) -> Result<bool> {
        let response = self.session.send(&self.session.request(Method::HEAD, &place(blob)), &[200, 404])?;
        // A copy that was cut short must be sent again.
        let is_whole = web::header(&response, "content-length").is_none_or(|length| length == blob.size.to_string());
        Ok(response.status() == 200 && is_whole)
    }

    /// Gives the blobs that had to be sent.
    pub(super) fn upload_all(
        &self,
        store: &Store,
        blobs: &[Blob],
        parent: Option<(&str, &Image)>,
    ) -> Result<Vec<Digest>> {
        let (host, _) = split_host(&self.name)?;
        let source_of = |blob: Blob| {
            let (name, _) = parent.filter(|(_, image)| image.layers.contains(&blob.digest))?;
            split_host(name).ok().filter(|(other, _)| *other == host).map(|(_, path)| path)
        };
        let mut jobs: Vec<(Blob, Arc<AtomicU64>)> = blobs.iter().map(|blob| (*blob, Arc::default())).collect();
        // The largest first, so that it is not left to run alone at the end.
        jobs.sort_by_key(|(blob, _)| (std::cmp::Reverse(blob.size), blob.digest));
        jobs.dedup_by_key(|(blob, _)| blob.digest);
        let task = self.progress.quiet_task(format!("pushing to `{}`", self.name));
        let total: u64 = jobs.iter().map(|(blob, _)| blob.size).sum();
        let counters: Vec<_> = jobs.iter().map(|(_, done)| Arc::clone(done)).collect();
        task.watch(move || {
            let done: u64 = counters.iter().map(|done| done.load(Ordering::Relaxed)).sum();
            format!("{} of {} MiB", done >> 20, total >> 20)
        });
        let sent = parallel::map(&jobs, PARALLEL_TRANSFERS, |(blob, done)| {
            let is_sent = !self.has_blob(*blob)? && self.upload(store, *blob, source_of(*blob), done)?;
            done.store(blob.size, Ordering::Relaxed);
            Ok(is_sent.then_some(blob.digest))
        })?;
        Ok(sent.into_iter().flatten().collect())
    }

    /// `false` when it could be mounted.
    fn upload(&self, store: &Store, blob: Blob, source: Option<&str>, sent: &Arc<AtomicU64>) -> Result<bool> {
        let begin = || self.session.request(Method::POST, "blobs/uploads/");
        // A mount is only a short cut, so any failure of it leads to an upload.
        let mut begun = source.and_then(|source| {
            let mut mount = begin();
            mount.url.query_pairs_mut().append_pair("mount", &blob.digest.to_string()).append_pair("from", source);
            self.session.send(&mount, &[201, 202]).ok()
        });
        if begun.as_ref().is_some_and(|response| response.status() == 201) {
            return Ok(false);
        }
        let path = store.path(blob.digest);
        let mut put = |expected: &[u16]| {
            let begun = begun.take().map_or_else(|| self.session.send(&begin(), &[202]), Ok)?;
            let url = upload_address(&begun, blob.digest).ok_or_else(|| begin().failed("it gave no `Location`"))?;
            let payload = Payload::File { path: &path, size: blob.size, sent };
            self.session.send(&Request::new(Method::PUT, url).with("application/octet-stream", payload), expected)
        };
        // After a broken connection the registry may hold a part, or have dropped the upload. Then it starts anew.
        if put(&[201, 400, 404, 416])?.status() != 201 {
            store.checked(blob.digest, "layer")?;
            put(&[201])?;
        }
        Ok(true)
    }

    /// A blob that the caller has found to be small.
    pub fn read_blob(&self, blob: Blob) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let store = Store::new(folder.path().join("blobs"));
        self.download(blob, &store)?;
        Ok(fs_err::read(store.path(blob.digest))?)
    }

    pub fn download_all(&self, blobs: &[Blob], store: &Store) -> Result<()> {
        let task = self.progress.quiet_task(format!("pulling from `{}`", self.name));
        let done = AtomicU64::new(0);
        parallel::map(blobs, PARALLEL_TRANSFERS, |blob| {
            if !store.has(blob.digest) {
                self.download(*blob, store)?;
            }
            task.detail(&format!("{} of {} blobs", done.fetch_add(1, Ordering::Relaxed) + 1, blobs.len()));
            Ok(())
        })
        .map(drop)
    }

    fn download(&self, blob: Blob, store: &Store) -> Result<()> {
        let request = self.session.request(Method::GET, &place(blob));
        let mut attempts = web::Attempts::default();
        loop {
            let response = self.session.send(&request, &[200])?;
            let _task = web::waiting_for(response.url());
            let mut body = web::Body::of(response, blob.size + 1);
            match (store.add_expected(blob.digest.into(), &mut body), body.fault) {
                (Err(_), Some(fault)) => attempts.again(&fault, None).map_err(|reason| request.failed(reason))?,
                (stored, _) => {
                    return stored?.map_err(|found| {
                        Error::mismatch(format!("`{}` gave other bytes for a blob", self.name), blob.digest, found)
                            .hint("run the command again; if that does not help, delete the blob from the registry")
                    });
                }
            }
        }
    }
}

fn place(blob: Blob) -> String {
    format!("blobs/{}", blob.digest)
}

/// The `Location` can be relative, and can have a query that must stay as it is.
fn upload_address(begun: &Response, digest: Digest) -> Option<Url> {
    let mut url = begun.url().join(web::header(begun, "location")?).ok()?;
    url.query_pairs_mut().append_pair("digest", &digest.to_string());
    Some(url)
}
