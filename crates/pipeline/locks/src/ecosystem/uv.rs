//! The locked uv, resolving for the image's platform. It asks the chosen index alone, and runs no package's code.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use context::Context;
use fetch::{Address, Fetcher, File, Origin};
use names::{Digest, Platform};
use regex_lite::Regex;
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use support::{process, toml_file};

use crate::ecosystem::pypi::archive::{self, Metadata};
use crate::ecosystem::workshop::{self, Workshop};

/// No Python starts with this variable, so every build backend fails. uv's own questions to Python ignore variables.
const NO_PYTHON: (&str, &str) = ("PYTHONHASHSEED", "no code runs while locking");
static FAILED_BUILD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"Failed to (?:download and )?build `([^`]+)`").expect("the pattern is valid"));
/// PyPI's own paths follow from the file, so its mirrors have them too.
static PYPI_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"packages/\w\w/\w\w/[0-9a-f]{60}/[^/]+$").expect("the pattern is valid"));

pub struct Uv<'a> {
    /// Where uv works.
    pub folder: PathBuf,
    pub index: Address,
    workshop: Workshop,
    fetcher: &'a Fetcher,
    tools: &'a Path,
    python: &'a str,
    glibc: &'a str,
    platform: Platform,
    /// The source archives that uv would have built, as `NAME==VERSION`.
    unbuilt: RefCell<BTreeSet<String>>,
    settings: RefCell<Settings>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Settings {
    dependency_metadata: Vec<Metadata>,
}

impl<'a> Uv<'a> {
    /// `tools` has the resolvers' programs. The wheels are for `python`, as `MAJOR.MINOR`, and for `glibc` or later.
    pub fn new(context: &'a Context, tools: &'a Path, python: &'a str, glibc: &'a str) -> Result<Self> {
        let workshop = Workshop::new(&context.cache)?;
        // uv looks upwards for settings and for a workspace. These two end both searches.
        fs_err::write(workshop.path().join("uv.toml"), "")?;
        fs_err::write(workshop.path().join("pyproject.toml"), "[project]\nname = 'outside'\nversion = '0'\n")?;
        let folder = workshop.path().join("project");
        fs_err::create_dir(&folder)?;
        let fetcher = &*context.fetcher;
        let index = fetcher.mirrors.index(Origin::Pypi)?;
        let (unbuilt, settings) = Default::default();
        Ok(Self {
            folder,
            index,
            workshop,
            fetcher,
            tools,
            python,
            glibc,
            platform: context.platform,
            unbuilt,
            settings,
        })
    }

    /// Where uv would build a source archive to learn what it needs, it is told what the archive's metadata says.
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        loop {
            let error = match self.run_once(arguments) {
                Ok(output) => return Ok(output),
                Err(error) => error,
            };
            let Some(package) = FAILED_BUILD.captures(&error.message).map(|found| found[1].to_owned()) else {
                return Err(error);
            };
            if !package.contains("==") {
                return Err(Error::refused(format!("only its own code can tell what `{package}` depends on"))
                    .hint("locking runs no package's code; pin a release of it with `[pypi.dependencies]`"));
            }
            if !self.unbuilt.borrow_mut().insert(package.clone()) {
                return Err(error);
            }
            let file = self.source_archive(&package)?;
            self.fetcher.fetch(&file.name, std::slice::from_ref(&file), None)?;
            let metadata = archive::metadata(&file, &self.fetcher.path(&file)?)?;
            let mut settings = self.settings.borrow_mut();
            settings.dependency_metadata.push(metadata);
            let text = toml::to_string(&*settings).map_err(|error| Error::environment(error.to_string()))?;
            files::write(&self.workshop.path().join("uv/uv.toml"), text)?;
        }
    }

    fn run_once(&self, arguments: &[&str]) -> Result<String> {
        let mut command = workshop::command(&self.tools.join("uv"), &self.folder);
        command.env("XDG_CONFIG_HOME", self.workshop.path()).env("UV_DEFAULT_INDEX", self.index.with_login());
        let switches = ["UV_NO_SYSTEM_CONFIG", "UV_SYSTEM_CERTS", "UV_NO_WRAP", "UV_NO_BUILD_ISOLATION"];
        command.envs(switches.map(|name| (name, "1"))).envs([NO_PYTHON]);
        command.env("UV_HTTP_TIMEOUT", workshop::SILENCE_SECONDS.to_string()).env("UV_HTTP_RETRIES", "1");
        command.args(arguments).args(["--cache-dir=../cache", "--python"]).arg(self.tools.join("python"));
        process::read(command).map_err(|error| super::blame_pins(error, &["No solution found"]))
    }

    /// Whether uv was given the metadata of this version.
    pub fn was_told_of(&self, name: &str, version: &str) -> bool {
        self.unbuilt.borrow().contains(&format!("{name}=={version}"))
    }

    /// What `uv pip compile` prints for `requirements`.
    pub fn compile_text(&self, requirements: &str, options: &[&str]) -> Result<String> {
        // A run can interrupt another, which then reads its own file again.
        let input = format!("{}.in", Digest::of(requirements).hex());
        fs_err::write(self.folder.join(&input), requirements)?;
        // uv takes a line for its first release, and an image has its latest.
        let patch = if self.python.matches('.').count() == 1 { ".99" } else { "" };
        let version = format!("--python-version={}{patch}", self.python);
        let platform =
            format!("--python-platform={}-manylinux_{}", self.platform.processor(), self.glibc.replace('.', "_"));
        self.run(&[&["pip", "compile", &input, &version, &platform], options].concat())
    }

    /// The packages that `requirements` come to.
    pub fn compile(&self, requirements: &str, options: &[&str]) -> Result<Vec<Package>> {
        #[derive(Deserialize)]
        struct PyLock {
            #[serde(default)]
            packages: Vec<Package>,
        }
        let text = self.compile_text(requirements, &[&["--format=pylock.toml"], options].concat())?;
        Ok(toml_file::parse::<PyLock>(&text, "pylock.toml")?.packages)
    }

    /// Of a release that is given as `NAME==VERSION`.
    pub fn source_archive(&self, release: &str) -> Result<File> {
        let packages = self.compile(release, &["--no-deps"])?;
        let file = packages.iter().find_map(|package| package.file(package.sdist.as_ref()?));
        file.ok_or_else(|| Error::refused(format!("`{release}` has no source archive")))
    }

    /// uv lists only the wheels that suit the platform. A compiled one is preferred, and source is the last resort.
    pub fn best_file(&self, package: &Package, is_allowed: impl Fn(&File) -> bool) -> Result<File> {
        let mut files: Vec<File> = package.wheels.iter().filter_map(|wheel| package.file(wheel)).collect();
        files.sort_by_key(|wheel| (wheel.path.ends_with("-any.whl"), wheel.file_name()));
        files.extend(package.sdist.as_ref().and_then(|archive| package.file(archive)));
        files.into_iter().find(is_allowed).ok_or_else(|| {
            let Package { name, version, .. } = package;
            Error::refused(format!("`{name}` {version} has no file with a SHA-256 for Python {} on Linux", self.python))
        })
    }
}

#[derive(Deserialize)]
pub struct Package {
    name: String,
    version: String,
    sdist: Option<Artifact>,
    #[serde(default)]
    wheels: Vec<Artifact>,
}

#[derive(Deserialize)]
struct Artifact {
    url: String,
    hashes: BTreeMap<String, String>,
}

impl Package {
    fn file(&self, artifact: &Artifact) -> Option<File> {
        let hash = Digest::from_hex(artifact.hashes.get("sha256")?).ok()?;
        Some(File::new(Origin::Pypi, &self.name, &self.version, locked_path(&artifact.url), hash))
    }
}

/// PyPI's path of a file, or else its name alone: the rest of another server's address can hold a token.
pub fn locked_path(url: &str) -> &str {
    let place = url.split(['?', '#']).next().unwrap_or_default();
    PYPI_PATH.find(place).map_or_else(|| place.rsplit('/').next().unwrap_or_default(), |path| path.as_str())
}

/// A line of a requirements file that admits this file alone.
pub fn hashed_requirement(file: &File) -> String {
    format!("{}=={} --hash={}\n", file.name, file.version, file.hash)
}
