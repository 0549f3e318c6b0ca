//! Judges requirements and markers for the Python of an image.

use fetch::File;
use names::Platform;
use pep440_rs::{Version, VersionSpecifiers};
use pep508_rs::{MarkerEnvironment, MarkerEnvironmentBuilder, MarkerTree, Requirement, VersionOrUrl};
use report::{Error, Result};

use super::Pins;
use crate::ecosystem::pypi::DEFAULT_PYTHON;

pub struct Target<'a> {
    line: &'a str,
    pub minor: u32,
    pub platform: Platform,
    markers: MarkerEnvironment,
}

impl std::fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Python {} on {}", self.line, self.platform)
    }
}

impl<'a> Target<'a> {
    pub fn of(pins: &'a Pins, platform: Platform) -> Result<Self> {
        let line = pins.python().unwrap_or(DEFAULT_PYTHON);
        let invalid = || Error::usage(format!("`{line}` is not a line of Python")).hint("write it like `3.13`");
        let minor = line.strip_prefix("3.").and_then(|minor| minor.parse().ok()).ok_or_else(invalid)?;
        let version = &Self::version_of(line);
        let markers = MarkerEnvironment::try_from(MarkerEnvironmentBuilder {
            implementation_name: "cpython",
            implementation_version: version,
            os_name: "posix",
            platform_machine: platform.processor(),
            platform_python_implementation: "CPython",
            platform_release: "",
            platform_system: "Linux",
            platform_version: "",
            python_full_version: version,
            python_version: line,
            sys_platform: "linux",
        });
        Ok(Self { line, minor, platform, markers: markers.map_err(|_| invalid())? })
    }

    /// An image has the latest release of its line.
    fn version_of(line: &str) -> String {
        format!("{line}.99")
    }

    pub fn is_among(line: &str, admitted: &VersionSpecifiers) -> bool {
        Self::version_of(line).parse().is_ok_and(|version| admitted.contains(&version))
    }

    pub fn require(&self, admitted: Option<&VersionSpecifiers>) -> Result<()> {
        let Some(admitted) = admitted.filter(|admitted| !Self::is_among(self.line, admitted)) else { return Ok(()) };
        Err(Error::usage(format!("the project needs Python `{admitted}`, and not {}", self.line))
            .hint("choose one with `--runtime` of `new`, or with `python` under `[project]` and in the recipe"))
    }

    pub fn satisfies(&self, marker: Option<&str>) -> Result<bool> {
        let Some(marker) = marker else { return Ok(true) };
        let parsed: MarkerTree = marker.parse().map_err(|_| unreadable(marker))?;
        Ok(parsed.evaluate(&self.markers, &[]))
    }

    /// Gives `None` for a requirement of other platforms.
    pub fn requirement(&self, text: &str) -> Result<Option<Requirement>> {
        let requirement: Requirement = text.parse().map_err(|_| unreadable(text))?;
        Ok(requirement.evaluate_markers(&self.markers, &[]).then_some(requirement))
    }
}

fn unreadable(text: &str) -> Error {
    Error::usage(format!("`{text}` is no requirement or marker of Python")).hint("correct it, and run `uv lock`")
}

/// A version that is not known, as a computed one is not, meets any requirement.
pub fn is_met(requirement: &Requirement, version: &str) -> bool {
    match (&requirement.version_or_url, version.parse::<Version>()) {
        (Some(VersionOrUrl::VersionSpecifier(admitted)), Ok(version)) => admitted.contains(&version),
        _ => true,
    }
}

pub fn require_backend(text: &str, tools: &[File], pins: &Pins, platform: Platform) -> Result<()> {
    let Some(requirement) = Target::of(pins, platform)?.requirement(text)? else { return Ok(()) };
    if tools.iter().any(|tool| tool.name == requirement.name.as_ref() && is_met(&requirement, &tool.version)) {
        return Ok(());
    }
    Err(Error::refused(format!("the project is built with `{text}`, which is not locked")))
}
