//! Which of two versions is the later, as each ecosystem has it.

use std::cmp::Ordering;
use std::str::FromStr;

use catalog::Ecosystem;

/// `None` if one of them is no version of that ecosystem.
pub(super) fn compare(ecosystem: Ecosystem, one: &str, other: &str) -> Option<Ordering> {
    match ecosystem {
        Ecosystem::Debian => compare_as::<debversion::Version>(one, other),
        // conda's runtimes have plain numbers, of which PEP 440 takes any count.
        Ecosystem::Pypi | Ecosystem::Conda => compare_as::<pep440_rs::Version>(one, other),
        Ecosystem::Npm | Ecosystem::Cargo | Ecosystem::Golang => {
            let [one, other] = [one, other].map(|text| semver::Version::parse(text.trim_start_matches('v')).ok());
            Some(one?.cmp_precedence(&other?))
        }
    }
}

fn compare_as<Version: FromStr + Ord>(one: &str, other: &str) -> Option<Ordering> {
    Some(one.parse::<Version>().ok()?.cmp(&other.parse().ok()?))
}

/// What a version shares with its patch releases: all but its last number.
pub(super) fn line(version: &str) -> &str {
    version.rsplit_once('.').map_or("", |(line, _)| line)
}

/// A Go module's or toolchain's version as advisories spell it, or `None` for code that was built from a folder.
pub(super) fn of_go(version: &str) -> Option<String> {
    let Some(toolchain) = version.strip_prefix("go") else { return version.strip_prefix('v').map(str::to_owned) };
    let end = toolchain.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(toolchain.len());
    let (numbers, stage) = toolchain.split_at(end);
    let patch = if numbers.matches('.').count() == 1 { ".0" } else { "" };
    let pre_release = ["rc", "beta"].iter().find_map(|word| Some(format!("-{word}.{}", stage.strip_prefix(word)?)));
    Some(format!("{numbers}{patch}{}", pre_release.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ecosystem_has_its_own_order() {
        for (ecosystem, earlier, later) in [
            (Ecosystem::Debian, "9.9-1", "1:0.1-1"),
            (Ecosystem::Debian, "1.0-1~deb13u1", "1.0-1"),
            (Ecosystem::Debian, "1.0-1", "1.0-1+deb13u1"),
            (Ecosystem::Pypi, "1.0rc1", "1.0"),
            (Ecosystem::Pypi, "1.0", "1.0.post1"),
            (Ecosystem::Conda, "22.9.0", "22.10.0"),
            (Ecosystem::Npm, "1.0.0-rc.2", "1.0.0"),
            (Ecosystem::Golang, "v0.0.0-20200101000000-abcdef123456", "0.1.0"),
        ] {
            assert_eq!(compare(ecosystem, earlier, later), Some(Ordering::Less), "{earlier}");
        }
        assert_eq!(compare(Ecosystem::Npm, "1.0.0", "latest"), None);
    }

    #[test]
    fn a_go_version_is_spelt_as_in_advisories() {
        let versions = ["go1.24.2", "go1.20", "go1.21rc2", "go1.22.1-bigcorp", "v2.0.0+incompatible", "(devel)"];
        let expected = ["1.24.2", "1.20.0", "1.21.0-rc.2", "1.22.1", "2.0.0+incompatible", ""];
        assert_eq!(versions.map(|version| of_go(version).unwrap_or_default()), expected);
    }
}
