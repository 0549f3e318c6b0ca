//! `new --ci github`: this project's own workflows for another repository, and the pin of the `xtask` that they run.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use context::Context;
use names::{Digest, Platform};
use oci::registry;
use report::{Error, Result, files};

use super::git;

macro_rules! ours {
    ($path:literal) => {
        (concat!(".github/", $path), include_str!(concat!("../../../../../.github/", $path)))
    };
}

/// Each file's path below the root, and its text.
const FILES: [(&str, &str); 11] = [
    ours!("actions/log-in/action.yml"),
    ours!("actions/log-in/log-in.sh"),
    ours!("actions/propose/action.yml"),
    ours!("actions/propose/propose.sh"),
    ours!("actions/xtask/action.yml"),
    ours!("actions/xtask/install.sh"),
    ours!("actions/xtask/prepare.sh"),
    ours!("workflows/check.yml"),
    ours!("workflows/publish.yml"),
    ours!("workflows/refresh.yml"),
    ours!("workflows/rescan.yml"),
];
/// `actions/xtask/install.sh` reads it.
const SOURCE: &str = ".github/xtask-source";
const LARGEST_LIST_OF_HASHES: u64 = 64 << 10;
const WHAT_A_RELEASE_IS: &str = "give `--xtask-release` the address that holds the archives and `SHA256SUMS` of the \
                                 `binaries` workflow, such as `https://github.com/OWNER/NAME/releases/download/TAG`";

/// The files that a root lacks. None of them is written yet, so a refusal leaves nothing behind.
pub struct Workflows {
    root: PathBuf,
    missing: Vec<(&'static str, Cow<'static, str>)>,
}

impl Workflows {
    /// `release` is the address of a release of the programs. A root that has pinned one needs none.
    pub fn prepare(context: &Context, release: Option<&str>) -> Result<Self> {
        let root = &context.root;
        refuse_subfolder(root)?;
        let mut wanted = Vec::from(FILES.map(|(path, text)| (path, Cow::from(text))));
        match release {
            Some(release) => wanted.push((SOURCE, pin(context, release)?.into())),
            None if root.join(SOURCE).exists() => {}
            None => return Err(Error::usage("the workflows need a release of `xtask` to run").hint(WHAT_A_RELEASE_IS)),
        }
        let (present, missing): (Vec<_>, _) =
            wanted.into_iter().partition(|(path, _)| root.join(path).is_symlink() || root.join(path).exists());
        let differing: String = present
            .iter()
            .filter(|(path, text)| !holds(&root.join(path), text))
            .map(|(path, _)| format!("\n  {path}"))
            .collect();
        if !differing.is_empty() {
            return Err(Error::usage(format!("these files are there already, and differ{differing}"))
                .hint("nothing was written; move them away, and run the command again"));
        }
        Ok(Self { root: root.clone(), missing })
    }

    /// Gives the files that it wrote, below the root.
    pub fn write(self) -> Result<Vec<PathBuf>> {
        self.missing.iter().try_for_each(|(path, text)| files::write(&self.root.join(path), text.as_bytes()))?;
        git::add_rules(&self.root)?;
        Ok(self.missing.iter().map(|(path, _)| path.into()).collect())
    }
}

fn refuse_subfolder(root: &Path) -> Result<()> {
    match root.ancestors().find(|folder| folder.join(".git").exists()) {
        Some(top) if top != root => Err(Error::usage(format!(
            "GitHub would not find workflows in `{}`, since the repository begins at `{}`",
            root.display(),
            top.display()
        ))
        .hint("keep `images/` and `locks/` at the top of a repository; `git init` makes this folder one")),
        _ => Ok(()),
    }
}

/// An editor's byte order mark and a checkout's line ends are no difference.
fn holds(path: &Path, text: &str) -> bool {
    fs_err::read_to_string(path).is_ok_and(|found| found.trim_start_matches('\u{feff}').lines().eq(text.lines()))
}

fn pin(context: &Context, release: &str) -> Result<String> {
    if context.fetcher.offline {
        return Err(Error::usage("a release cannot be pinned with `--offline`").hint("leave the flag out"));
    }
    // The address is committed, and a file's name is appended to it.
    if release.contains(['@', '?', '#']) || release.contains(char::is_whitespace) {
        return Err(Error::usage("the release's address has a login, a query or a space").hint(WHAT_A_RELEASE_IS));
    }
    let release = release.trim_end_matches('/');
    let hashes = registry::read_url(&format!("{release}/SHA256SUMS"), LARGEST_LIST_OF_HASHES)
        .map_err(|error| error.hint(WHAT_A_RELEASE_IS))?;
    let pins: String = String::from_utf8_lossy(&hashes)
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(linux_archive)
        .map(|(hash, name)| format!("{}  {release}/{name}\n", hash.hex()))
        .collect();
    if pins.is_empty() {
        return Err(Error::usage(format!("`{release}/SHA256SUMS` lists no archive for Linux")).hint(WHAT_A_RELEASE_IS));
    }
    Ok(format!("# The workflows run the `xtask` in the archive for their processor.\n{pins}"))
}

/// Reads a line of `sha256sum`, which may put `*` before the name.
fn linux_archive(line: &str) -> Option<(Digest, &str)> {
    let [hash, name] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let name = name.trim_start_matches('*');
    let target = name.strip_prefix("php-serena-")?.strip_suffix(".tar.gz")?;
    let is_for = |platform: &Platform| target.starts_with(&format!("{}-unknown-linux-", platform.processor()));
    Platform::ALL.iter().any(is_for).then_some((Digest::from_hex(hash).ok()?, name))
}
