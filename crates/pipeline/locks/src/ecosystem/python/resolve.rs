//! Lets uv make the effective lock from the upstream lock and the patch, and picks one file for each package.

use std::path::Path;

use context::Context;
use fetch::{File, Origin, Role};
use report::{Error, Result};
use store::archive::read_top_level;

use super::uv_lock::UvLock;
use super::{EFFECTIVE_LOCK, PATCH, Pins, Source, UPSTREAM_LOCK, patch, public};
use crate::ecosystem::Resolution;
use crate::ecosystem::uv::Uv;

pub fn resolve(context: &Context, tools: &Path, pins: &Pins, folder: &Path, held: &[File]) -> Result<Resolution> {
    if !folder.join(PATCH).exists() {
        return Err(Error::usage(format!("there is no `{}`", folder.join(PATCH).display()))
            .hint("create it; an empty file keeps the project's own pins"));
    }
    let uv = Uv::new(context, tools, &pins.python, &pins.glibc)?;
    let mut source = source_file(context, &uv, pins)?.with_role(Role::Source);
    context.fetcher.fetch(&pins.name, std::slice::from_ref(&source), None)?;
    let archive = context.fetcher.path(&source)?;

    let upstream = read_top_level(&archive, "uv.lock")?;
    let patch = fs_err::read(folder.join(PATCH))?;
    let manifest = patch::apply(&String::from_utf8_lossy(&read_top_level(&archive, "pyproject.toml")?), &patch)?;
    fs_err::write(uv.folder.join("pyproject.toml"), &manifest)?;
    fs_err::write(uv.folder.join("uv.lock"), &upstream)?;
    uv.run(&["lock"])?;
    let written = fs_err::read_to_string(uv.folder.join("uv.lock"))?;
    let mut effective = public::without_metadata(&written, |name, version| uv.was_told_of(name, version));
    let index = uv.index.url.as_str().trim_end_matches('/');
    // The build's uv expects an index that the project itself names.
    if !manifest.contains(index) {
        effective = public::without_index(&effective, index);
    }
    let effective = effective.into_bytes();
    let parsed = UvLock::parse(&effective, EFFECTIVE_LOCK)?;
    source.version = parsed.versions(&pins.name);

    let mut files = vec![source];
    let runtime = uv.run(&["export", "--locked", "--no-dev", "--no-emit-project", "--no-hashes"])?;
    for package in uv.compile(&runtime, &["--no-deps"])? {
        files.push(uv.best_file(&package, |file| parsed.has(file))?);
    }
    let held =
        held.iter().filter(|file| file.role == Role::Tool).map(|file| format!("{}=={}\n", file.name, file.version));
    fs_err::write(uv.folder.join("held.txt"), held.collect::<String>())?;
    for package in uv.compile(&pins.build_tools.join("\n"), &["--only-binary=:all:", "--constraints=held.txt"])? {
        files.push(uv.best_file(&package, |_| true)?.with_role(Role::Tool));
    }
    let documents = [(UPSTREAM_LOCK, upstream), (PATCH, patch), (EFFECTIVE_LOCK, effective)];
    let documents = documents.map(|(name, content)| (name.to_owned(), content)).into();
    Ok(Resolution { files, documents, ..Resolution::default() })
}

fn source_file(context: &Context, uv: &Uv<'_>, pins: &Pins) -> Result<File> {
    let name = &pins.name;
    match &pins.source {
        Source::Git { repository, commit } => {
            let path = format!("{repository}#{commit}");
            Ok(File::new(Origin::Git, name, commit, &path, context.fetcher.archive_commit(&path)?))
        }
        Source::Release { version, hash } => {
            let file = uv.source_archive(&format!("{name}=={version}"))?;
            if let Some(hash) = hash.filter(|hash| file.hash != (*hash).into()) {
                return Err(Error::mismatch(format!("the index has another source for `{name}`"), hash, file.hash)
                    .hint("check the hash with the project's makers, then correct `pins.toml`"));
            }
            Ok(file)
        }
    }
}
