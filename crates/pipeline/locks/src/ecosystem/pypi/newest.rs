//! Whether an index has a later release than the resolver chose.

use fetch::last_segment;
use pep440_rs::{Version, VersionSpecifiers};

/// The latest of these files' versions that `comparisons` admit, if it is later than `chosen`. As for an installer, a
/// pre-release counts only where nothing else would do.
pub fn later_than<'a>(chosen: &str, comparisons: &str, paths: impl Iterator<Item = &'a str>) -> Option<Version> {
    let chosen: Version = chosen.parse().ok()?;
    let admitted: VersionSpecifiers = comparisons.parse().ok()?;
    let versions = paths.filter_map(|path| version_of(&last_segment(path)));
    let later = versions.filter(|version| *version > chosen && admitted.contains(version));
    later.filter(|version| !version.any_prerelease() || chosen.any_prerelease()).max()
}

fn version_of(file_name: &str) -> Option<Version> {
    let text = match file_name.strip_suffix(".whl") {
        Some(wheel) => wheel.split('-').nth(1)?,
        None => file_name.strip_suffix(".tar.gz").or(file_name.strip_suffix(".zip"))?.rsplit('-').next()?,
    };
    text.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_is_a_final_release_that_the_pin_admits() {
        let paths = ["/a_b-1.9-py3-none-any.whl", "/a-b-1.10.tar.gz", "/a_b-2.0.zip", "/a_b-3.0rc1.tar.gz", "/a-4.exe"];
        for (chosen, comparisons, expected) in
            [("1.9", "", Some("2.0")), ("1.9", "<2", Some("1.10")), ("2.0", "", None), ("3.0a1", "", Some("3.0rc1"))]
        {
            let found = later_than(chosen, comparisons, paths.into_iter()).map(|version| version.to_string());
            assert_eq!(found.as_deref(), expected);
        }
    }
}
