//! What git knows about the root.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use build::Sources;
use catalog::Source;
use names::ImageName;
use report::{Error, Result};
use store::tree;
use support::process;
use walkdir::WalkDir;
use xshell::cmd;

/// Before each path of `git status --porcelain`: two letters and a space.
const STATUS_COLUMNS: usize = 3;
/// How `git ls-files -v` marks a file that is checked out, and whose changes `git status` shows.
const WATCHED: &str = "H";

/// The entries of a command whose output is separated by NUL.
fn entries(root: &Path, arguments: &[&str]) -> Result<Vec<String>> {
    Ok(git(root, arguments)?.split_terminator('\0').map(str::to_owned).collect())
}

fn git(root: &Path, arguments: &[&str]) -> Result<String> {
    let sh = process::shell()?;
    process::read(cmd!(sh, "git --no-optional-locks -C {root} {arguments...}"))
}

fn head(root: &Path) -> Option<String> {
    Some(git(root, &["rev-parse", "--verify", "HEAD"]).ok()?.trim().to_owned())
}

fn changed(top: &Path, settings: &[&str]) -> Result<Vec<PathBuf>> {
    let status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
    Ok(entries(top, &[settings, &status].concat())?.iter().map(|entry| top.join(&entry[STATUS_COLUMNS..])).collect())
}

/// Lists what keeps `HEAD` from rebuilding `image`: a change in the root, and any of its inputs that the commit lacks.
fn uncommitted(root: &Path, image: &ImageName) -> Result<BTreeSet<PathBuf>> {
    let root = fs_err::canonicalize(root)?;
    let sources = Sources::read(&root)?;
    let definition = sources.definitions.image(image.as_str())?;
    let projects = sources.projects_of(definition)?;
    let mut inputs = sources.paths_of(definition)?;
    inputs.insert(root.join("policy.toml"));
    // An input can lie behind a link, elsewhere in the repository, or outside it.
    let inputs: BTreeSet<PathBuf> = inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let is_input = |path: &Path| {
        let is_in = |folders: &BTreeSet<PathBuf>| path.ancestors().any(|folder| folders.contains(folder));
        is_in(&inputs) || (is_in(&projects) && !locks::is_pipelines_own(&root, path))
    };
    let top = PathBuf::from(git(&root, &["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'));

    let is_source = |path: &Path| {
        path.strip_prefix(&root).is_ok_and(|inside| !inside.starts_with("catalog") && !inside.starts_with("out"))
    };
    // A changed submodule is listed by its folder alone.
    let holds_input = |path: &Path| inputs.union(&projects).any(|input| input.starts_with(path));
    // A build sees whether a file is executable, even where git is told not to.
    let (mut found, others): (BTreeSet<PathBuf>, BTreeSet<PathBuf>) =
        changed(&top, &["-c", "core.fileMode=true"])?.into_iter().partition(|path| is_input(path) || holds_input(path));
    // For any other file, the user's own setting decides.
    if others.iter().any(|path| is_source(path)) {
        found.extend(changed(&top, &[])?.into_iter().filter(|path| is_source(path)));
    }

    let mut tracked = BTreeSet::new();
    let mut listing = vec!["--literal-pathspecs", "ls-files", "-z", "-v", "--recurse-submodules", "--"];
    listing.extend(inputs.union(&projects).filter(|path| path.starts_with(&top)).filter_map(|path| path.to_str()));
    for entry in entries(&top, &listing)? {
        let Some((mark, name)) = entry.split_once(' ') else { continue };
        let set = if mark == WATCHED { &mut tracked } else { &mut found };
        set.insert(top.join(name));
    }
    // A project has a repository, which may be another than the root's.
    let is_elsewhere = |project: &&PathBuf| !tracked.iter().any(|file| file.starts_with(project));
    found.extend(projects.iter().filter(is_elsewhere).cloned());
    // A component takes all that is in its folder, whether git ignores it or not.
    for input in &inputs {
        found.extend(leaves(input)?.into_iter().filter(|path| !tracked.contains(path)));
    }
    Ok(found.into_iter().map(|path| path.strip_prefix(&root).map_or(path.clone(), Path::to_owned)).collect())
}

/// The files and the empty folders at or below `path`.
fn leaves(path: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let is_litter = |entry: &walkdir::DirEntry| tree::LITTER.iter().any(|litter| entry.file_name() == *litter);
    for entry in WalkDir::new(path).into_iter().filter_entry(|entry| !is_litter(entry)) {
        let entry = entry.map_err(std::io::Error::from)?;
        if !entry.file_type().is_dir() || fs_err::read_dir(entry.path())?.next().is_none() {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

pub fn source(root: &Path, image: &ImageName) -> Result<Source> {
    let commit = head(root);
    Ok(Source { dirty: commit.is_some() && !uncommitted(root, image)?.is_empty(), commit })
}

/// A source that anyone can check out.
pub fn committed_source(root: &Path, image: &ImageName) -> Result<Source> {
    const MOST_LISTED: usize = 10;
    let commit = head(root).ok_or_else(|| {
        Error::refused(format!("`{}` is not in a git repository with a commit", root.display()))
            .hint("a registry release names the commit that rebuilds it; commit the sources")
    })?;
    let paths = uncommitted(root, image)?;
    if paths.is_empty() {
        return Ok(Source { commit: Some(commit), dirty: false });
    }
    let listed: String = paths.iter().take(MOST_LISTED).map(|path| format!("\n  {}", path.display())).collect();
    Err(Error::refused(format!("there are uncommitted changes outside `catalog/`{listed}")).hint(
        "commit or remove them, so that the record's commit rebuilds the image; among its inputs, an ignored file, an \
         empty folder and a file outside the repository count too",
    ))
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
