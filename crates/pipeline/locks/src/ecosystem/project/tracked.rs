//! A project's source is what git tracks, so that a local `.env` or an earlier build never reaches an image.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use report::{Error, Result};
use store::tree::Tree;
use support::{process, toml_file};

/// A source is held in memory, so that what was hashed is what is built.
const LARGEST_SOURCE: u64 = 512 << 20;
const TRACKED: &[&str] = &["--recurse-submodules"];
const UNTRACKED: &[&str] = &["--others", "--exclude-standard"];
const PIPELINES_OWN: [&str; 7] = [".gitattributes", ".github", ".gitignore", "catalog", "locks", "out", "policy.toml"];

pub(super) struct Tracked {
    /// This is the folder of the project's lock.
    pub folder: PathBuf,
    files: BTreeSet<PathBuf>,
}

impl Tracked {
    pub fn beside(lock: &Path) -> Result<Self> {
        let real = lock.canonicalize().map_err(|error| {
            Error::usage(format!("cannot open `{}`: {error}", lock.display()))
                .hint("correct `lock` in `pins.toml`; the path starts at the folder that holds `images/`")
        })?;
        let folder = real.parent().unwrap_or(&real).to_owned();
        Ok(Self { files: list(&folder, TRACKED, Path::new("."))?, folder })
    }

    pub fn has(&self, path: impl AsRef<Path>) -> bool {
        self.files.contains(path.as_ref())
    }

    /// Gives the files at any depth below `folder`, each by its path from there.
    pub fn inside<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.files.iter().filter_map(move |file| file.strip_prefix(folder).ok())
    }

    pub fn text(&self, path: impl AsRef<Path>) -> Result<String> {
        let whole = self.folder.join(&path);
        if !self.has(path) {
            return Err(Error::usage(format!("git does not track `{}`", whole.display()))
                .hint("only tracked files are the source; run `git add` on the project"));
        }
        Ok(toml_file::read_text(&whole)?.trim_start_matches('\u{feff}').to_owned())
    }

    pub fn toml<T: serde::de::DeserializeOwned>(&self, path: impl AsRef<Path>) -> Result<T> {
        toml_file::parse(&self.text(&path)?, &self.folder.join(&path).display().to_string())
            .map_err(|error| error.hint("correct the file, or restore it from git"))
    }

    /// Reads the files as they are in the working tree, apart from those at or below `left_out`.
    pub fn source(&self, root: &Path, left_out: &[PathBuf]) -> Result<Tree> {
        let root = root.canonicalize()?;
        let mut source = Tree::default();
        let mut bytes = 0;
        for name in self.files.iter().filter(|name| !left_out.iter().any(|other| name.starts_with(other))) {
            let path = self.folder.join(name);
            // git goes on listing a file that has been deleted.
            let Ok(metadata) = path.symlink_metadata() else { continue };
            bytes += metadata.len();
            if bytes > LARGEST_SOURCE {
                let (folder, limit) = (self.folder.display(), LARGEST_SOURCE >> 20);
                return Err(Error::usage(format!("git tracks more than {limit} MiB in `{folder}`"))
                    .hint("give the server a folder and a lock of its own"));
            } else if is_pipelines_own(&root, &path) {
                continue;
            } else if metadata.is_symlink() {
                self.add_target(&mut source, name)?;
            } else if metadata.is_file() {
                source.add(&path, name)?;
            }
        }
        Ok(source)
    }

    /// A link stands for the tracked files that it leads to, which can lie elsewhere in the repository.
    fn add_target(&self, source: &mut Tree, link: &Path) -> Result<()> {
        let path = self.folder.join(link);
        let target = path.canonicalize().unwrap_or_else(|_| path.join("nowhere"));
        let files = list(&self.folder, TRACKED, &target).unwrap_or_default();
        if files.is_empty() {
            return Err(Error::usage(format!("the link `{}` leads to no file that git tracks", path.display()))
                .hint("track its target, or remove the link"));
        }
        for file in files.iter().filter_map(|file| self.folder.join(file).canonicalize().ok()) {
            let Ok(inside) = file.strip_prefix(&target) else { continue };
            source.add(&file, &link.iter().chain(inside).collect::<PathBuf>())?;
        }
        Ok(())
    }
}

/// Gives the files that git neither tracks nor ignores, which someone may have forgotten to add.
pub(super) fn untracked(root: &Path, folder: &Path) -> Vec<PathBuf> {
    let files = list(folder, UNTRACKED, Path::new(".")).unwrap_or_default();
    files.into_iter().filter(|file| !is_pipelines_own(root, &folder.join(file))).collect()
}

fn list(folder: &Path, kind: &[&str], only: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut git = Command::new("git");
    git.current_dir(folder).args(["--literal-pathspecs", "ls-files", "-z"]).args(kind).arg("--").arg(only);
    let listing = process::read(git).map_err(|error| {
        Error::usage(format!("cannot list the tracked files of `{}`: {}", folder.display(), error.message))
            .hint("only tracked files are the source; run `git init` and `git add` on the project")
    })?;
    Ok(listing.split_terminator('\0').map(PathBuf::from).collect())
}

/// A root can lie in its project. Its records must not count as source, or each release would call for the next.
pub fn is_pipelines_own(root: &Path, path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(root) else { return false };
    let image_folder = || root.join(inside.iter().take(2).collect::<PathBuf>());
    PIPELINES_OWN.iter().any(|own| inside.starts_with(own))
        || (inside.starts_with("images") && image_folder().join("image.toml").is_file())
}

/// Gives the plain form of a path that starts at the lock's folder, which is empty for that folder itself.
pub(super) fn below(path: &Path) -> Result<PathBuf> {
    let plain: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    if plain.components().all(|part| matches!(part, Component::Normal(_))) {
        return Ok(plain);
    }
    Err(Error::refused(format!("`{}` lies outside the folder of the project's lock", path.display()))
        .hint("make both projects members of one workspace, or publish that one to an index"))
}
