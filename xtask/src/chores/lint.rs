//! `cargo xtask lint`. The tools that Rust does not bring come from the `linters` lock.

use std::path::{Path, PathBuf};

use build::workspace;
use report::{Error, Result};
use support::process;
use xshell::cmd;

use super::circles;
use crate::project::Project;

pub fn run(project: &Project) -> Result<()> {
    let tools = locks::install_tools(&project.context, "linters")?;
    let [ruff, mypy, shellcheck, actionlint, zizmor] =
        ["ruff", "mypy", "shellcheck", "actionlint", "zizmor"].map(|name| tools.join(name));
    let sh = process::shell()?;
    sh.change_dir(&project.context.root);
    let files = files(&project.context.root);
    let ending =
        |ending: &'static str| files.iter().filter(move |path| path.extension().is_some_and(|found| found == ending));
    let is_test = |path: &&PathBuf| path.components().any(|part| part.as_os_str() == "tests");
    let sources = ending("py").filter(|path| !is_test(path));
    let workflows = ending("yml").filter(|path| path.starts_with(".github/workflows"));
    let scripts = files.iter().filter(|path| is_shell_script(&project.context.root.join(path)));
    let scratch = project.context.cache.scratch()?;
    let libraries = unpack_python_sources(project, scratch.path())?;
    let cache = project.context.cache.folder().join("mypy");

    let steps = [
        ("rustfmt", workspace::cargo(&sh).args(["fmt", "--all", "--check"])),
        (
            "clippy",
            workspace::cargo(&sh).args(["clippy", "--locked", "--workspace", "--all-targets", "--", "-D", "warnings"]),
        ),
        ("ruff check", cmd!(sh, "{ruff} check --no-cache")),
        ("ruff format", cmd!(sh, "{ruff} format --no-cache --check")),
        ("mypy", cmd!(sh, "{mypy} --cache-dir {cache} {sources...}").env("MYPYPATH", libraries)),
        ("shellcheck", cmd!(sh, "{shellcheck} {scripts...}")),
        ("actionlint", cmd!(sh, "{actionlint} -shellcheck {shellcheck} {workflows...}")),
        ("zizmor", cmd!(sh, "{zizmor} --offline --quiet .github")),
    ];
    let mut failed = Vec::new();
    for (name, command) in steps {
        project.context.progress.say(format!("running {name}"));
        if !process::show(command)? {
            failed.push(name);
        }
    }
    for (name, faults) in [
        ("module circles", circles::of_workspace(&project.context.root)?),
        ("sealer versions", rewritten_versions(&project.context.root)?),
        ("pipes in build scripts", unguarded_pipes(&project.context.root, ending("sh").filter(|path| !is_test(path)))?),
    ] {
        project.context.progress.say(format!("checking {name}"));
        faults.iter().for_each(|fault| eprintln!("{fault}"));
        if !faults.is_empty() {
            failed.push(name);
        }
    }
    if failed.is_empty() {
        return Ok(());
    }
    Err(Error::refused(format!("`{}` found faults", failed.join("`, `"))).hint("their reports are above"))
}

/// Without `pipefail`, a command that fails inside a pipe leaves a partial layer, and the build goes on.
fn unguarded_pipes<'a>(root: &Path, scripts: impl Iterator<Item = &'a PathBuf>) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for path in scripts.filter(|path| path.ends_with("build.sh") || path.starts_with("crates/pipeline/build/recipes")) {
        if has_unguarded_pipe(&fs_err::read_to_string(root.join(path))?) {
            faults.push(format!("`{}` has a pipe; begin it with `set -euo pipefail`", path.display()));
        }
    }
    Ok(faults)
}

fn has_unguarded_pipe(script: &str) -> bool {
    script.split_whitespace().any(|word| word == "|") && !script.lines().any(|line| line == "set -euo pipefail")
}

/// The sealer's tests hold a digest for each version. Were a line editable, sealing could change under an old version.
fn rewritten_versions(root: &Path) -> Result<Vec<String>> {
    const VERSIONS: &str = "crates/base/store/src/archive/sealer-versions.txt";
    if !root.join(".git").exists() {
        eprintln!("NOT RUN: the history of `{VERSIONS}`, since this is no git checkout");
        return Ok(Vec::new());
    }
    let sh = process::shell()?;
    let history = process::read(cmd!(sh, "git -C {root} log --follow --format= --patch --no-color -- {VERSIONS}"))?;
    Ok(lost_lines(&history, &fs_err::read_to_string(root.join(VERSIONS))?))
}

fn lost_lines(patches: &str, current: &str) -> Vec<String> {
    let added = patches.lines().filter(|line| !line.starts_with("+++")).filter_map(|line| line.strip_prefix('+'));
    let lost = added.filter(|line| !current.lines().any(|kept| kept == *line));
    lost.map(|line| format!("the sealer's version `{line}` was changed; restore it, and add a new version")).collect()
}

/// The files that git would not ignore, relative to the root.
fn files(root: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    walk.flatten()
        .filter(|entry| entry.path().is_file())
        .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned()))
        .collect()
}

fn is_shell_script(path: &Path) -> bool {
    let content = fs_err::read(path).unwrap_or_default();
    let first_line = content.split(|byte| *byte == b'\n').next().unwrap_or_default();
    first_line.starts_with(b"#!") && first_line.ends_with(b"sh")
}

/// So that a plugin is checked against the very source that it will run in. Gives a search path.
fn unpack_python_sources(project: &Project, folder: &Path) -> Result<String> {
    for lock in locks::read_all(&project.context.root)? {
        if let Some(source) = lock.source().filter(|_| lock.source_hashes().is_some()) {
            project.context.fetcher.fetch(lock.name(), std::slice::from_ref(source), None)?;
            let archive = fs_err::File::open(project.context.fetcher.path(source)?)?;
            tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(folder)?;
        }
    }
    let folders =
        fs_err::read_dir(folder)?.flatten().map(|entry| entry.path().join("src").to_string_lossy().into_owned());
    Ok(folders.collect::<Vec<_>>().join(":"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_needs_pipefail() {
        assert!(has_unguarded_pipe("set -eu\nar p a.deb data.tar |\n  tar x\n"));
        assert!(!has_unguarded_pipe("set -euo pipefail\nar p a.deb data.tar | tar x\n"));
        assert!(!has_unguarded_pipe("set -eu\ntest -f a || exit 1\n"));
    }

    #[test]
    fn a_sealer_version_may_be_added_and_not_changed() {
        let history = "--- /dev/null\n+++ b/file\n@@ -0,0 +1 @@\n+1 aaa\n";
        assert_eq!(lost_lines(history, "1 aaa\n2 bbb\n").len(), 0);
        assert_eq!(lost_lines(history, "1 bbb\n").len(), 1);
    }
}
