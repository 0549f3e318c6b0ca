//! Brings locked files into the store. [`Fetcher::fetch`] downloads what is missing; [`Fetcher::path`] and
//! [`Fetcher::link`] hand a file out, and hash it again when they do.

mod file;
mod git;
mod http;
mod index;
mod logins;
mod mirrors;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use http::{Answer, Failure};
use names::Digest;
use report::{Error, Result};
use store::{Checksum, Store, tree, web};
use support::parallel;
use support::progress::Progress;

pub use file::{File, Origin, Role, last_segment};
pub use logins::{Login, WHERE_LOGINS_ARE, redact};
pub use mirrors::{Address, Mirrors, NPM_REGISTRY, PYPI_FILES, PYPI_INDEX};

/// This many for each lock hide latency, and are few enough for a company's mirror.
const PARALLEL_DOWNLOADS: usize = 6;

pub struct Fetcher {
    pub store: Store,
    pub mirrors: Mirrors,
    pub offline: bool,
    progress: Arc<Progress>,
    http: http::Client,
}

#[derive(Debug)]
pub struct FetchError {
    pub error: Error,
    /// The archive answered that it no longer has a Debian file, and the snapshot service lacks it or is out of reach.
    pub superseded: bool,
}

impl From<FetchError> for Error {
    fn from(failure: FetchError) -> Self {
        failure.error
    }
}

impl Fetcher {
    pub fn new(store: Store, mirrors: Mirrors, offline: bool, progress: Arc<Progress>) -> Self {
        Self { store, mirrors, offline, progress, http: http::Client::default() }
    }

    /// `snapshot` is a moment at which Debian's archive had the files.
    pub fn fetch(&self, name: &str, files: &[File], snapshot: Option<&str>) -> Result<(), FetchError> {
        let missing: Vec<&File> = files.iter().filter(|file| !self.store.has(file.hash)).collect();
        let Some(first) = missing.first() else { return Ok(()) };
        if self.offline {
            let error = Error::environment(format!(
                "the store lacks {} of the files of `{name}`, such as `{}`",
                missing.len(),
                first.file_name()
            ));
            return Err(FetchError {
                error: error.hint("run `cargo xtask fetch` without `--offline`"),
                superseded: false,
            });
        }
        let task = self.progress.task(format!("downloading `{name}`"));
        let done = AtomicUsize::new(0);
        let superseded = AtomicBool::new(false);
        let fetched = parallel::map(&missing, PARALLEL_DOWNLOADS, |file| {
            self.fetch_one(file, snapshot, &superseded)?;
            task.detail(&format!("{} of {} files", done.fetch_add(1, Ordering::Relaxed) + 1, missing.len()));
            Ok(())
        });
        fetched.map(drop).map_err(|error| FetchError { error, superseded: superseded.into_inner() })
    }

    fn fetch_one(&self, file: &File, snapshot: Option<&str>, superseded: &AtomicBool) -> Result<()> {
        if file.origin == Origin::Git {
            let found = self.archive_commit(&file.path)?.into();
            return if file.hash == found { Ok(()) } else { Err(changed(file, found)) };
        }
        let mut failures = Vec::new();
        for (position, address) in self.mirrors.addresses(file, snapshot)?.iter().enumerate() {
            let is_snapshot_service = position > 0;
            let Err(failure) = self.download(file, address, is_snapshot_service)? else { return Ok(()) };
            failures.push(failure);
        }
        let has_index = matches!(file.origin, Origin::Pypi | Origin::Npm);
        if has_index && failures.iter().all(|failure| failure.answer != Answer::None) {
            let outcome = match self.look_up(file)? {
                Ok(Some(address)) => self.download(file, &address, false)?,
                Ok(None) => Err(Failure { reason: "the index does not list it".into(), answer: Answer::Absent }),
                Err(failure) => Err(failure),
            };
            let Err(failure) = outcome else { return Ok(()) };
            failures.push(failure);
        }
        let answers: Vec<Answer> = failures.iter().map(|failure| failure.answer).collect();
        let failures: String = failures.iter().map(|failure| format!("\n  {}", failure.reason)).collect();
        // A snapshot service that is only busy still has the file. Behind a mirror, there may be none to ask.
        let is_gone = !has_index && matches!(answers[..], [Answer::Absent, Answer::Absent | Answer::None]);
        superseded.fetch_or(is_gone, Ordering::Relaxed);
        Err(Error::environment(format!("cannot download `{}` ({}){failures}", file.file_name(), file.hash)).hint(
            if is_gone {
                "Debian has replaced this file; add `--setup`, or run `cargo xtask lock update`, to lock its successor"
            } else if answers.contains(&Answer::Unauthorized) {
                WHERE_LOGINS_ARE
            } else if !has_index && matches!(answers[..], [Answer::Absent, Answer::Busy | Answer::Refused]) {
                "only the snapshot service still has this file; try again later, or run `cargo xtask lock update`"
            } else if file.origin == Origin::Url {
                "check the network and `HTTPS_PROXY`, or get the file elsewhere and run `cargo xtask store add FILE`"
            } else {
                "check the network and `HTTPS_PROXY`, or name a mirror with `--mirror ORIGIN=URL`"
            },
        ))
    }

    fn download(&self, file: &File, address: &Address, is_patient: bool) -> Result<Result<(), Failure>> {
        self.http.get(address, "*/*", web::Attempts::new(is_patient), |_, body| {
            self.store.add_expected(file.hash, body)?.map_err(|found| changed(file, found))
        })
    }

    /// Remembers a lock's files after the lock itself has moved on, so that `gc` can keep them for a record.
    pub fn note_files(&self, lock: Digest, files: &[File]) -> Result<()> {
        let path = self.note_path(lock);
        let hashes = files.iter().map(|file| file.hash).collect::<Vec<_>>();
        if path.exists() { Ok(()) } else { report::files::write_json(&path, &hashes) }
    }

    pub fn files_of(&self, lock: Digest) -> Vec<Checksum> {
        report::files::read_json(&self.note_path(lock)).unwrap_or_default()
    }

    fn note_path(&self, lock: Digest) -> PathBuf {
        self.store.folder().with_file_name("lock-files").join(lock.hex())
    }

    /// Stores the canonical archive of `REPOSITORY#COMMIT`, and gives its hash.
    pub fn archive_commit(&self, source: &str) -> Result<Digest> {
        git::archive(source, &self.store)
    }

    pub fn path(&self, file: &File) -> Result<PathBuf> {
        self.store.checked(file.hash, &format!("`{}`", file.file_name()))
    }

    pub fn link(&self, file: &File, destination: &Path) -> Result<()> {
        let path = self.path(file)?;
        destination.parent().map_or(Ok(()), tree::make_folder)?;
        if fs_err::hard_link(&path, destination).is_err() {
            // Copying onto a link that is already there would write into the store.
            if destination.exists() {
                return Err(Error::refused(format!("two locked files are called `{}`", file.file_name())));
            }
            fs_err::copy(path, destination)?;
        }
        Ok(())
    }

    pub fn link_all<'a>(&self, files: impl IntoIterator<Item = &'a File>, folder: &Path) -> Result<()> {
        tree::make_folder(folder)?;
        files.into_iter().try_for_each(|file| self.link(file, &folder.join(file.file_name())))
    }
}

fn changed(file: &File, found: Checksum) -> Error {
    Error::mismatch(format!("the download of `{}` is not the locked file", file.file_name()), file.hash, found)
        .hint("nothing was stored; check the mirror or proxy, and trust new bytes only after a review")
}
