//! What git knows about the root.

use std::collections::BTreeMap;
use std::path::Path;

use catalog::Source;
use report::{Error, Result};
use store::tree;
use support::process;
use xshell::cmd;

/// Before each path of `git status --porcelain`: two letters and a space.
const STATUS_COLUMNS: usize = 3;

/// The entries of a command whose output is separated by NUL.
fn entries(root: &Path, arguments: &[&str]) -> Result<Vec<String>> {
    Ok(git(root, arguments)?.split_terminator('\0').map(str::to_owned).collect())
}

fn git(root: &Path, arguments: &[&str]) -> Result<String> {
    let sh = process::shell()?;
    process::read(cmd!(sh, "git --no-optional-locks -C {root} {arguments...}"))
}

/// The commit, and the files that differ from it.
fn state(root: &Path) -> Result<(String, Vec<String>)> {
    let commit = git(root, &["rev-parse", "--verify", "HEAD"])?.trim().to_owned();
    let status =
        ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", ".", ":!catalog", ":!out"];
    let mut changes: Vec<String> =
        entries(root, &status)?.iter().map(|entry| entry[STATUS_COLUMNS..].to_owned()).collect();
    // A component takes every file in its folder, whether git ignores it or not.
    let ignored = entries(root, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", "images"])?;
    changes.extend(ignored.into_iter().filter(|path| !path.split('/').any(|part| tree::LITTER.contains(&part))));
    Ok((commit, changes))
}

pub fn source(root: &Path) -> Source {
    let known = state(root).map(|(commit, changes)| Source { commit: Some(commit), dirty: !changes.is_empty() });
    known.unwrap_or(Source { commit: None, dirty: false })
}

/// A source that anyone can check out.
pub fn committed_source(root: &Path) -> Result<Source> {
    const MOST_LISTED: usize = 10;
    let (commit, changes) = state(root).map_err(|_| {
        Error::refused(format!("`{}` is not in a git repository with a commit", root.display()))
            .hint("a registry release names the commit that rebuilds it; commit the sources")
    })?;
    if changes.is_empty() {
        return Ok(Source { commit: Some(commit), dirty: false });
    }
    let listed = changes[..changes.len().min(MOST_LISTED)].join("\n  ");
    Err(Error::refused(format!("there are uncommitted changes outside `catalog/`\n  {listed}"))
        .hint("commit or remove them, so that the record's commit rebuilds the image"))
}

/// The content of each file below `folder` at `revision`, by its path from the root.
pub fn files_at(root: &Path, revision: &str, folder: &str) -> Result<BTreeMap<String, String>> {
    let commit =
        git(root, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).map_err(|_| {
            Error::usage(format!("git has no commit `{revision}`"))
                .hint("check the name; a shallow clone needs to fetch it")
        })?;
    let commit = commit.trim();
    let paths = entries(root, &["ls-tree", "-r", "-z", "--name-only", commit, "--", folder])?;
    paths
        .into_iter()
        .map(|path| Ok((path.clone(), git(root, &["cat-file", "blob", &format!("{commit}:./{path}")])?)))
        .collect()
}
