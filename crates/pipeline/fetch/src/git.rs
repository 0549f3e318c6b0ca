//! Makes a source archive of a git commit.

use names::Digest;
use report::{Error, Result};
use store::Store;
use store::archive::Archive;
use support::process;
use xshell::cmd;

/// The archive is sealed like a layer, so its hash does not depend on the version of git.
pub(crate) fn archive(source: &str, store: &Store) -> Result<Digest> {
    let (repository, commit) = source.rsplit_once('#').unwrap_or((source, ""));
    if ![40, 64].contains(&commit.len()) || !commit.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
        return Err(Error::usage(format!("`{commit}` is not a full commit hash"))
            .hint("a branch, a tag or a short hash can come to mean other code; give all the digits"));
    }
    let folder = tempfile::tempdir()?;
    let sh = process::shell()?;
    sh.change_dir(folder.path());
    sh.set_var("GIT_DIR", folder.path());
    sh.set_var("GIT_TERMINAL_PROMPT", "0");
    let format = if commit.len() == 40 { "sha1" } else { "sha256" };
    process::read(cmd!(sh, "git init --quiet --bare --template= --object-format={format}"))?;
    // Git would wait for a silent server for ever.
    let patience = ["-c", "http.lowSpeedLimit=400", "-c", "http.lowSpeedTime=40"];
    process::read(cmd!(
        sh,
        "git {patience...} -c transfer.fsckObjects=true fetch --quiet --depth=1 -- {repository} {commit}"
    ))
    .map_err(|error| error.hint(format!("check that the repository is reachable and has the commit `{commit}`")))?;
    // An annotated tag's hash can be fetched too, and is not the commit that it points to.
    let found = process::read(cmd!(sh, "git rev-parse").arg("FETCH_HEAD^{commit}"))?;
    if found.trim() != commit {
        return Err(
            Error::mismatch("git fetched another commit", commit, found.trim()).hint("pin the commit's own hash")
        );
    }
    // The files stay as they are, whatever its attributes or the user's settings ask for.
    fs_err::create_dir_all(folder.path().join("info"))?;
    fs_err::write(
        folder.path().join("info/attributes"),
        "* -text -ident -filter -export-ignore -export-subst -working-tree-encoding\n",
    )?;
    process::read(cmd!(sh, "git -c tar.umask=022 archive --prefix=source/ --output=source.tar {commit}"))?;
    let mut archive = Archive::default();
    archive.add(fs_err::File::open(folder.path().join("source.tar"))?.into_file())?;
    let (digest, _) = store.add_with(|output| archive.write_compressed(output))?;
    Ok(digest)
}
