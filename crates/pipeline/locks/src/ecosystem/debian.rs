//! Debian packages, resolved by the host's apt in a private state folder, from signed metadata.

use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::Command;

use context::Context;
use fetch::{Fetcher, File, Origin, Role};
use names::{Digest, Platform};
use report::{Error, Result};
use serde::{Deserialize, Serialize};
use store::archive::Archive;
use store::tree;
use support::process;

use crate::ecosystem::workshop::{self, Workshop};
use crate::ecosystem::{Contents, Resolution};

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const ORIGINAL: &str = ".orig.tar.gz";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    suite: String,
    /// These, with what they depend on, are also unpacked into `root.tar`.
    #[serde(default)]
    bootstrap: Vec<String>,
    #[serde(default)]
    packages: Vec<String>,
    /// Dependencies that something other than Debian satisfies, as in a `Provides` field.
    #[serde(default)]
    provided: Vec<String>,
    /// Source packages, which a component compiles itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sources: Vec<String>,
}

pub fn resolve(context: &Context, pins: &Pins) -> Result<Resolution> {
    check_suite(pins)?;
    if !Path::new(KEYRING).exists() {
        return Err(Error::environment("Debian's signing keys are missing").hint("install `debian-archive-keyring`"));
    }
    let workshop = Workshop::new(&context.cache)?;
    let state = workshop.path();
    let archive = |origin| Ok::<_, Error>((origin, context.fetcher.mirrors.index(origin)?.with_login()));
    let archives = [archive(Origin::Debian)?, archive(Origin::DebianSecurity)?];
    write_apt_state(state, pins, context.platform, &archives)?;

    let apt_get = |arguments: &[&str], packages: &[String]| {
        let mut command = workshop::command(Path::new("apt-get"), state);
        command.env("APT_CONFIG", state.join("apt.conf")).arg("-qq").args(arguments).arg("--").args(packages);
        process::read(command)
    };
    let every_name = [pins.bootstrap.as_slice(), &pins.packages].concat();
    // Only these commands know the other architectures, since a pattern such as `?essential` would match there too.
    let architectures: Vec<String> = (every_name.iter().filter_map(|name| architecture_of(name)))
        .map(|architecture| format!("--option=APT::Architectures::={architecture}"))
        .collect();
    let with_architectures = |arguments: &[&'static str]| -> Vec<&str> {
        arguments.iter().copied().chain(architectures.iter().map(String::as_str)).collect()
    };
    apt_get(&with_architectures(&["update"]), &[])?;
    let closure = |names: &[String]| -> Result<Vec<File>> {
        let (alone, with_dependencies): (Vec<String>, Vec<String>) =
            names.iter().cloned().partition(|name| architecture_of(name).is_some());
        let blame = |error| {
            super::blame_pins(error, &["Unable to locate package", "no installation candidate"])
                .hint("check each Debian package's name")
        };
        let mut listing = apt_get(&["install", "--yes", "--print-uris"], &with_dependencies).map_err(blame)?;
        if !alone.is_empty() {
            listing += "\n";
            listing += &apt_get(&with_architectures(&["download", "--print-uris"]), &alone).map_err(blame)?;
        }
        listing.lines().filter(|line| line.starts_with('\'')).map(|line| parse_uri(line, &archives)).collect()
    };
    let bootstrap = closure(&pins.bootstrap)?;
    let mut files = closure(&every_name)?;
    for file in files.iter_mut().filter(|file| bootstrap.contains(file)) {
        file.role = Role::Bootstrap;
    }
    for name in &pins.sources {
        let listing = apt_get(&["source", "--only-source", "--print-uris"], std::slice::from_ref(name))?;
        files.push(source_file(name, &listing, &archives)?);
    }
    Ok(Resolution { files, ..Resolution::default() })
}

/// A package that is named `NAME:ARCHITECTURE` is taken without its dependencies, as a cross compiler's library is.
fn architecture_of(name: &str) -> Option<&'static str> {
    let (_, suffix) = name.split_once(':')?;
    Platform::ALL.into_iter().map(Platform::architecture).find(|architecture| *architecture == suffix)
}

fn write_apt_state(state: &Path, pins: &Pins, platform: Platform, archives: &[(Origin, String); 2]) -> Result<()> {
    let [(_, main), (_, security)] = archives;
    let kinds: &[&str] = if pins.sources.is_empty() { &["deb"] } else { &["deb", "deb-src"] };
    let mut sources = String::new();
    for (address, suffix) in [(main, ""), (main, "-updates"), (security, "-security")] {
        for kind in kinds {
            sources += &format!("{kind} [signed-by={KEYRING}] {address} {}{suffix} main\n", pins.suite);
        }
    }
    tree::put(&state.join("etc/apt/sources.list"), sources, false)?;
    tree::put(&state.join("status"), provider(&pins.provided), false)?;
    for folder in ["etc/apt/apt.conf.d", "etc/apt/preferences.d", "var/lib/apt/lists/partial", "var/cache/apt/archives"]
    {
        tree::make_folder(&state.join(folder))?;
    }
    // With `Dir` moved, none of the host's sources, preferences or hooks apply.
    let config = format!(
        "Dir \"{0}/\"; Dir::State::status \"{0}/status\"; APT::Architecture {2}; APT::Architectures {{ {2}; }};\n\
         APT::Install-Recommends false; APT::Update::Error-Mode any; APT::Sandbox::User root; Debug::NoLocking true;\n\
         Acquire::Languages none; Acquire::Retries 1; Acquire::http::Timeout {1}; Acquire::ForceHash SHA256;\n",
        state.display(),
        workshop::SILENCE_SECONDS,
        platform.architecture()
    );
    tree::put(&state.join("apt.conf"), config, false)
}

/// The upstream archive, under the upstream version: it has none of Debian's patches, and must not seem to.
fn source_file(name: &str, listing: &str, archives: &[(Origin, String)]) -> Result<File> {
    let file = |line: &str| {
        let (file_name, origin, path, hash) = parse_line(line, archives)?;
        let (_, version) = file_name.strip_suffix(ORIGINAL)?.split_once('_')?;
        Some(File::new(origin, name, version, path, hash).with_role(Role::Source))
    };
    listing.lines().find_map(file).ok_or_else(|| {
        Error::refused(format!("the source of `{name}` has no `{ORIGINAL}`")).hint("pin its file with `[[download]]`")
    })
}

/// A dpkg status in which one installed package provides `names`.
fn provider(names: &[String]) -> String {
    if names.is_empty() {
        return String::new();
    }
    let head = "Package: provided-elsewhere\nStatus: install ok installed\nVersion: 1\nArchitecture: all";
    format!("{head}\nProvides: {}\n", names.join(", "))
}

/// One line of `--print-uris`, `'URL' FILE SIZE SHA256:HEX`, as the file's name, origin, path and hash.
fn parse_line<'a>(line: &'a str, archives: &[(Origin, String)]) -> Option<(&'a str, Origin, &'a str, Digest)> {
    let [url, file_name, _, hash] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let url = url.trim_matches('\'');
    let (origin, path) = archives.iter().find_map(|(origin, base)| Some((*origin, below(url, base)?)))?;
    Some((file_name, origin, path, Digest::from_hex(hash.strip_prefix("SHA256:")?).ok()?))
}

/// The line of a `NAME_VERSION_ARCH.deb`.
fn parse_uri(line: &str, archives: &[(Origin, String)]) -> Result<File> {
    let parsed = || {
        let (file_name, origin, path, hash) = parse_line(line, archives)?;
        let [name, version, _] = file_name.split('_').collect::<Vec<_>>()[..] else { return None };
        let version = percent_encoding::percent_decode_str(version).decode_utf8().ok()?;
        Some(File::new(origin, name, &version, path, hash))
    };
    parsed().ok_or_else(|| Error::environment(format!("cannot read this line from `apt-get`: `{line}`")))
}

/// apt may leave a mirror's password out of the addresses that it prints.
fn below<'a>(url: &'a str, base: &str) -> Option<&'a str> {
    let place = base.rsplit_once('@').or_else(|| base.split_once("://")).map_or(base, |(_, place)| place);
    url.split_once(&format!("{place}/")).map(|(_, path)| path)
}

/// Refuses to take any package back to an earlier version, as a mirror that lags would.
pub fn refuse_older(before: &[File], after: &[File]) -> Result<()> {
    for new in after {
        let Some(old) = before.iter().find(|old| old.name == new.name && old.version != new.version) else { continue };
        let mut compare = Command::new("dpkg");
        if compare.args(["--compare-versions", "--", &new.version, "lt", &old.version]).status()?.success() {
            let File { name, version, .. } = new;
            return Err(Error::refused(format!(
                "the archive has `{name}` {version}, which is older than the locked {}",
                old.version
            ))
            .hint("wait for the mirror to catch up or name another; `cargo xtask lock update` goes back on purpose"));
        }
    }
    Ok(())
}

pub fn check(pins: &Pins, locked: Contents<'_>) -> Result<()> {
    check_suite(pins)?;
    let named = pins.bootstrap.iter().chain(&pins.packages).chain(&pins.sources);
    let mut named = named.filter(|name| !name.starts_with(['?', '~']));
    match named.find(|name| !locked.files.iter().any(|file| name.split(':').next() == Some(&file.name))) {
        Some(name) => Err(Error::refused(format!("the pinned package `{name}` has no file"))),
        None => Ok(()),
    }
}

fn check_suite(pins: &Pins) -> Result<()> {
    if ["sid", "unstable", "experimental", "testing", "stable", "oldstable"].contains(&pins.suite.as_str()) {
        return Err(Error::refused(format!("the suite `{}` is a moving target", pins.suite))
            .hint("name a stable release by its code name"));
    }
    Ok(())
}

pub fn stage(locked: Contents<'_>, fetcher: &Fetcher, folder: &Path) -> Result<()> {
    fetcher.link_all(locked.files, &folder.join("packages"))?;
    let mut root = Archive::default();
    for file in locked.with_role(Role::Bootstrap) {
        let mut data = tempfile::tempfile_in(folder)?;
        unpack_data(fs_err::File::open(folder.join("packages").join(file.file_name()))?, &mut data)
            .map_err(|error| Error::from(error).within(format_args!("cannot unpack `{}`", file.file_name())))?;
        data.rewind()?;
        root.add(data)?;
    }
    if !root.is_empty() {
        root.write(io::BufWriter::new(fs_err::File::create(folder.join("root.tar"))?))?;
    }
    Ok(())
}

fn unpack_data(package: impl Read, output: &mut std::fs::File) -> io::Result<()> {
    let mut members = ar::Archive::new(package);
    while let Some(member) = members.next_entry() {
        let member = member?;
        let mut data: Box<dyn Read> = match member.header().identifier() {
            b"data.tar" => Box::new(member),
            b"data.tar.gz" => Box::new(flate2::read::GzDecoder::new(member)),
            b"data.tar.xz" => Box::new(liblzma::read::XzDecoder::new(member)),
            _ => continue,
        };
        return io::copy(&mut data, output).map(drop);
    }
    Err(io::Error::other("it has no `data.tar` that is plain, gzip or xz"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_uri_gives_the_archive_the_epoch_and_a_path_without_the_mirror() {
        let archives = [
            (Origin::Debian, "https://me:secret@m.example/debian".to_owned()),
            (Origin::DebianSecurity, "https://m.example/debian-security".to_owned()),
        ];
        let hash = Digest::of("x");
        for (origin, folder) in [(Origin::Debian, "debian"), (Origin::DebianSecurity, "debian-security")] {
            let url = format!("https://m.example/{folder}/pool/g/git_2.4%2bx_amd64.deb");
            let file =
                parse_uri(&format!("'{url}' git_1%3a2.4+x_amd64.deb 12 SHA256:{}", hash.hex()), &archives).unwrap();
            assert_eq!(file, File::new(origin, "git", "1:2.4+x", "pool/g/git_2.4%2bx_amd64.deb", hash));
            assert_eq!(file.file_name(), "git_2.4+x_amd64.deb");
        }
        assert!(parse_uri("'https://m.example/debian/a.deb' a_1_all.deb 12 MD5Sum:00", &archives).is_err());
    }

    #[test]
    fn only_a_version_that_is_older_by_debians_order_is_refused() {
        let files = |version| [File::new(Origin::Debian, "a", version, "a.deb", Digest::of(version))];
        assert_eq!(refuse_older(&files("1.9-1"), &files("1.10-1")), Ok(()));
        let error = refuse_older(&files("1.9-1+deb13u1"), &files("1.9-1")).unwrap_err();
        assert_eq!(error.message, "the archive has `a` 1.9-1, which is older than the locked 1.9-1+deb13u1");
    }

    #[test]
    fn a_source_package_is_its_upstream_archive_under_the_upstream_version() {
        let archives = [(Origin::Debian, "https://m.example".to_owned())];
        let hash = Digest::of("x");
        let line = |name: &str| format!("'https://m.example/p/{name}' {name} 1 SHA256:{}\n", hash.hex());
        let names = ["a_1.0-2.dsc", "a_1.0.orig.tar.gz", "a_1.0-2.debian.tar.xz"];
        let file = File::new(Origin::Debian, "a", "1.0", "p/a_1.0.orig.tar.gz", hash).with_role(Role::Source);
        assert_eq!(source_file("a", &names.map(line).concat(), &archives).unwrap(), file);
        assert!(source_file("a", &["a_1.dsc", "a_1.tar.xz"].map(line).concat(), &archives).is_err());
    }
}
