//! What `new` is asked for, and what can be refused before anything is resolved.

use std::path::Path;

use catalog::{Mount, Server};
use locks::{Found, Language};
use names::{ImageName, Platform};
use report::{Error, Result};

use super::Package;

/// A project gets the first of these that it admits.
const PYTHONS: [&str; 5] = [locks::DEFAULT_PYTHON, "3.14", "3.12", "3.11", "3.10"];
/// conda-forge's builds of 22 and 24 lack fixes that the default policy asks for.
const NODE: &str = "26";
pub(super) const RUST: &str = "1.95";

#[derive(Clone)]
pub struct Request {
    pub image: ImageName,
    /// There is at least one.
    pub platforms: Vec<Platform>,
    pub source: Source,
    /// These are pinned beside a registry's package.
    pub more_packages: Vec<Package>,
    /// These are a project's extras or features.
    pub features: Vec<String>,
    pub start: Start,
    /// The server gets these after its program.
    pub arguments: Vec<String>,
    pub runtime_version: Option<String>,
    pub debian_packages: Vec<String>,
    pub source_archives: bool,
    /// These packages are built from their source, with a compiler.
    pub compile: Vec<String>,
    /// The compiler's lock gets these Debian packages too.
    pub compile_with: Vec<String>,
    /// The install scripts of these npm packages are run.
    pub run_scripts: Vec<String>,
    /// The server is said to work without the install scripts of these.
    pub skip_scripts: Vec<String>,
    pub mounts: Vec<Mount>,
    pub variables: Vec<String>,
    pub network: bool,
}

#[derive(Clone)]
pub enum Source {
    Package(Package),
    Project(Found),
}

#[derive(Clone)]
pub enum Start {
    /// One of the package's programs. Without a name, the one that stands out.
    Program(Option<String>),
    /// Any program of the image.
    Entrypoint(String),
}

impl Source {
    /// A path has a slash before any colon, or else exists.
    pub fn parse(text: &str) -> Result<Self> {
        let has_slash = text.split(':').next().is_some_and(|start| start.contains('/'));
        match has_slash || Path::new(text).exists() {
            true => Found::at(Path::new(text)).map(Self::Project),
            false => text.parse().map(Self::Package),
        }
    }

    /// Reads the packages that are to be pinned beside this one.
    pub fn siblings(&self, texts: &[String]) -> Result<Vec<Package>> {
        match self {
            Self::Package(package) => texts.iter().map(|text| package.sibling(text)).collect(),
            Self::Project(_) if texts.is_empty() => Ok(Vec::new()),
            Self::Project(_) => {
                Err(Error::usage("`--with` is for a registry's package").hint("add it to the project, and lock that"))
            }
        }
    }
}

impl Request {
    pub(super) fn language(&self) -> Language {
        match &self.source {
            Source::Package(package) => package.registry.language(),
            Source::Project(found) => found.language,
        }
    }

    /// Gives the line of Python, Node or Rust.
    pub(super) fn runtime(&self) -> &str {
        self.runtime_version.as_deref().unwrap_or_else(|| match (self.language(), &self.source) {
            (Language::Python, Source::Project(found)) => found.python_among(&PYTHONS).unwrap_or(PYTHONS[0]),
            (Language::Python, _) => PYTHONS[0],
            (Language::Node, _) => NODE,
            (Language::Rust, _) => RUST,
        })
    }

    pub(super) fn needs_compiler(&self) -> bool {
        self.language() == Language::Rust || !self.compile.is_empty() || !self.compile_with.is_empty()
    }

    /// The other runtimes bring the certificates that a server needs to reach a network.
    pub(super) fn system_packages(&self) -> Vec<String> {
        let needs_certificates = self.network && self.language() == Language::Rust;
        self.debian_packages.iter().cloned().chain(needs_certificates.then(|| "ca-certificates".into())).collect()
    }

    pub(super) fn validate(&self) -> Result<()> {
        let variables = self.variables.iter().map(|name| (name.clone(), Default::default())).collect();
        Server { mounts: self.mounts.clone(), variables, ..Server::default() }.validate()?;
        let (language, version) = (self.language(), self.runtime());
        let example = match language {
            Language::Python => "3.12",
            Language::Node => "24",
            Language::Rust => RUST,
        };
        let numbers: Vec<_> = version.split('.').map(str::parse::<u8>).collect();
        if numbers.len() != example.split('.').count() || numbers.iter().any(Result::is_err) {
            return Err(Error::usage(format!("`{version}` is not a line of {}", language.name()))
                .hint(format!("write it like `--runtime {example}`")));
        }
        let is_project = matches!(self.source, Source::Project(_));
        let misplaced = [
            (self.source_archives && language != Language::Python, "`--source-archives` is for Python packages"),
            (self.source_archives && is_project, "a project names each source archive, with `--compile`"),
            (!self.run_scripts.is_empty() && language != Language::Node, "`--run-scripts` is for npm packages"),
            (!self.compile.is_empty() && language == Language::Rust, "`--compile` is for Python and npm packages"),
            (
                !self.features.is_empty() && (!is_project || language == Language::Node),
                "`--features` is for a Python or Rust project",
            ),
        ];
        match misplaced.into_iter().find(|(is_misplaced, _)| *is_misplaced) {
            Some((_, message)) => Err(Error::usage(message).hint("leave the flag out")),
            None => Ok(()),
        }
    }
}
