//! The user's own checkout of the application, which is only read.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use super::plan::Plan;
use crate::checkout::{Checkout, files_below};
use crate::outcome::{Outcome, ensure};

/// The content of each file, by its relative name.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The commit's files alone, so that neither local edits nor a `vendor/` change the figures.
pub fn export(folder: &Path, plan: &Plan) -> Outcome<Checkout> {
    let Plan { application, commit, .. } = plan;
    let copy = Checkout::empty()?;
    let git = |arguments: &[&str]| -> Outcome<String> {
        let mut command = Command::new("git");
        command.arg("-C").arg(folder).args(["-c", "core.autocrlf=false"]).args(arguments);
        // An index of our own leaves the user's as it is.
        command.env("GIT_INDEX_FILE", copy.beside("index"));
        let output = command.output().map_err(|error| format!("cannot start `git`: {error}"))?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let fault = format!("cannot read `{}` as a checkout of {application}: {}", folder.display(), stderr.trim());
        ensure(output.status.success(), fault)?;
        Ok(String::from_utf8(output.stdout)?.trim().to_owned())
    };

    let head = git(&["rev-parse", "HEAD"])?;
    let fault = format!("`{}` is at `{head}`, and the answers are for {application} at `{commit}`", folder.display());
    ensure(head == *commit, fault)?;
    let is_top = git(&["rev-parse", "--show-prefix"])?.is_empty();
    ensure(is_top, format!("`{}` is not the top folder of its checkout", folder.display()))?;

    git(&["read-tree", commit])?;
    git(&["checkout-index", "--all", &format!("--prefix={}/", copy.root.display())])?;
    Ok(copy)
}

pub fn read_files(checkout: &Checkout) -> Outcome<Files> {
    let mut files = Files::new();
    for (path, name) in files_below(&checkout.root)? {
        files.insert(name.to_string_lossy().into_owned(), fs_err::read(path)?);
    }
    Ok(files)
}
