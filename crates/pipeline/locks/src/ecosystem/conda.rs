//! conda-forge packages, resolved and installed by a micromamba that is itself a locked file.

use std::path::{Path, PathBuf};
use std::process::Command;

use context::Context;
use fetch::{Fetcher, File, Origin, Role};
use names::{Digest, Platform};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use report::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::archive::read_member;
use store::tree;
use support::process;

use crate::ecosystem::workshop::{self, Workshop};
use crate::ecosystem::{Contents, Resolution};

/// It stands in for the host's, like the pins' C library.
const OLDEST_KERNEL: &str = "5.10";
const MICROMAMBA_VERSION: &str = "2.9.0";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    /// The oldest C library that the packages will run on. It stands in for the host's, which must not matter.
    glibc: String,
    packages: Vec<String>,
    /// Dependencies to leave out, because nothing that we run uses them.
    #[serde(default)]
    omit: Vec<String>,
}

impl Pins {
    /// The versions that are asked for, if the pins name this package with any.
    pub fn requirement(&self, name: &str) -> Option<&str> {
        let mut rests = self.packages.iter().filter_map(|spec| spec.strip_prefix(name));
        rests.find(|rest| rest.starts_with([' ', '=', '<', '>', '!', '~']))
    }
}

#[derive(Deserialize)]
struct Solved {
    name: String,
    version: String,
    build_string: String,
    subdir: String,
    #[serde(rename = "fn")]
    file_name: String,
    sha256: String,
}

/// Of what the name of a cache folder can hold.
const NOT_IN_A_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'?');

fn micromamba(platform: Platform) -> Result<File> {
    let hash = Digest::from_hex(match platform {
        Platform::Amd64 => "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd",
        Platform::Arm64 => "e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f",
    })?;
    let path = format!("{}/micromamba-{MICROMAMBA_VERSION}-0.tar.bz2", platform.conda_subdir());
    Ok(File::new(Origin::Conda, "micromamba", MICROMAMBA_VERSION, &path, hash).with_role(Role::Tool))
}

/// A toolchain's package has its platform in its name, as `ld_impl_linux-64` has. Pins name it once for all.
fn for_platform(specs: &[String], platform: Platform) -> Vec<String> {
    let suffix = |platform: Platform| format!("_{}", platform.conda_subdir());
    specs.iter().map(|spec| spec.replace(&suffix(Platform::default()), &suffix(platform))).collect()
}

fn unpack_micromamba(fetcher: &Fetcher, file: &File, folder: &Path) -> Result<PathBuf> {
    let package = bzip2::read::BzDecoder::new(fs_err::File::open(fetcher.path(file)?)?);
    let program = read_member(package, |path| path == Path::new("bin/micromamba"))?
        .ok_or_else(|| Error::refused(format!("`{}` holds no `bin/micromamba`", file.file_name())))?;
    tree::put(&folder.join("micromamba"), program, true)?;
    Ok(folder.join("micromamba"))
}

/// `micromamba create`, with nothing written outside `scratch` and `prefix`.
fn create(program: &Path, scratch: &Path, prefix: &Path) -> Command {
    let mut command = workshop::command(program, scratch);
    command.env("MAMBA_ROOT_PREFIX", scratch.join("root"));
    command.args(["create", "--yes", "--prefix"]).arg(prefix);
    command
}

pub fn resolve(context: &Context, pins: &Pins, held: &[File]) -> Result<Resolution> {
    let fetcher = &context.fetcher;
    let platform = context.platform;
    let solver = micromamba(Platform::MACHINE)?;
    let scratch = Workshop::new(&context.cache)?;
    fetcher.fetch("micromamba", std::slice::from_ref(&solver), None)?;
    let program = unpack_micromamba(fetcher, &solver, scratch.path())?;
    let held = held.iter().filter_map(|file| Some(format!("{}={}={}", file.name, file.version, file.build.as_ref()?)));
    let channel = fetcher.mirrors.index(Origin::Conda)?.with_login();
    let settings = json!({ "channels": [channel], "pinned_packages": held.collect::<Vec<_>>() });
    let settings_path = scratch.path().join("settings.yml");
    fs_err::write(&settings_path, settings.to_string())?;

    let solve = |format: &str| {
        let mut command = create(&program, scratch.path(), &scratch.path().join("prefix"));
        command
            .arg("--rc-file")
            .arg(&settings_path)
            .args(["--dry-run", "--platform", platform.conda_subdir(), format])
            .args(for_platform(&pins.packages, platform));
        command.envs([
            ("CONDA_OVERRIDE_GLIBC", &*pins.glibc),
            ("CONDA_OVERRIDE_ARCHSPEC", platform.processor()),
            ("CONDA_OVERRIDE_CUDA", ""),
            ("CONDA_OVERRIDE_LINUX", OLDEST_KERNEL),
        ]);
        process::read(command)
    };
    // A failure in JSON ends in a debug log. Only the plain form explains it.
    let answer = solve("--json").map_err(|error| {
        let explained = solve("--quiet").err().unwrap_or(error);
        explained
            .within(format_args!("no packages were found for `{}`", pins.packages.join("`, `")))
            .hint("check each name and version in `pins.toml`; if held packages conflict, name the whole lock")
    })?;
    let solved: Vec<Solved> = serde_json::from_str::<serde_json::Value>(&answer)
        .and_then(|mut answer| serde_json::from_value(answer["actions"]["LINK"].take()))
        .map_err(|error| Error::environment(format!("cannot read micromamba's answer: {error}")))?;

    let mut files = vec![micromamba(platform)?];
    let omitted = for_platform(&pins.omit, platform);
    for package in solved.into_iter().filter(|package| !omitted.contains(&package.name)) {
        let path = format!("{}/{}", package.subdir, package.file_name);
        let file = File::new(Origin::Conda, &package.name, &package.version, &path, Digest::from_hex(&package.sha256)?);
        files.push(File { build: Some(package.build_string), ..file });
    }
    Ok(Resolution { files, ..Resolution::default() })
}

pub fn check(pins: &Pins, locked: Contents<'_>) -> Result<()> {
    let specs = for_platform(&pins.packages, locked.platform);
    let pinned = specs.iter().filter_map(|spec| spec.split(|c| " =<>!~[".contains(c)).next());
    match pinned.chain(["micromamba"]).find(|name| !locked.files.iter().any(|file| file.name == *name)) {
        Some(name) => Err(Error::refused(format!("the pinned package `{name}` has no file"))),
        None => Ok(()),
    }
}

pub fn stage(locked: Contents<'_>, fetcher: &Fetcher, folder: &Path, seen_at: &str) -> Result<()> {
    for installer in locked.with_role(Role::Tool) {
        unpack_micromamba(fetcher, installer, folder)?;
    }
    fetcher.link_all(locked.with_role(Role::Package), &folder.join("packages"))?;
    let seen_at = utf8_percent_encode(seen_at, NOT_IN_A_URL);
    let urls = locked.with_role(Role::Package).map(|file| format!("file://{seen_at}/packages/{}\n", file.file_name()));
    tree::put(&folder.join("explicit.txt"), format!("@EXPLICIT\n{}", urls.collect::<String>()), false)
}

/// Installs on the host what [`stage`] laid out in `folder`.
pub fn install_staged(folder: &Path, prefix: &Path) -> Result<()> {
    let mut command = create(&folder.join("micromamba"), folder, prefix);
    command.args(["--offline", "--no-rc", "--file"]).arg(folder.join("explicit.txt"));
    process::read(command).map(drop)
}
