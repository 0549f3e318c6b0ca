//! Which wheels suit an image's Python, by the tags in their names.

use names::Platform;

/// The minor version of Debian 13's C library.
const GLIBC: u32 = 41;
const LEGACY_TAGS: [&str; 4] = ["linux", "manylinux1", "manylinux2010", "manylinux2014"];

/// From the most to the least particular, as installers prefer them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    ThisPython,
    StableAbi,
    ThisPlatform,
    Anywhere,
}

/// `minor` is the 13 of Python 3.13.
pub fn fit(file_name: &str, minor: u32, platform: Platform) -> Option<Fit> {
    let [.., pythons, abis, platforms] = file_name.strip_suffix(".whl")?.split('-').collect::<Vec<_>>()[..] else {
        return None;
    };
    let any = |tags: &str, suits: &dyn Fn(&str) -> bool| tags.split('.').any(suits);
    let at_most = |tag: &str, prefix: &str, limit: u32| {
        tag.strip_prefix(prefix).and_then(|number| number.parse::<u32>().ok()).is_some_and(|number| number <= limit)
    };
    let is_for_platform = any(platforms, &|tag| {
        let system = tag.strip_suffix(platform.processor()).and_then(|system| system.strip_suffix('_'));
        system.is_some_and(|system| LEGACY_TAGS.contains(&system) || at_most(system, "manylinux_2_", GLIBC))
    });
    let own = format!("cp3{minor}");
    let needs_no_abi = abis == "none" && any(pythons, &|tag| tag == "py3" || tag == own || at_most(tag, "py3", minor));
    if !is_for_platform {
        (needs_no_abi && any(platforms, &|tag| tag == "any")).then_some(Fit::Anywhere)
    } else if any(abis, &|tag| tag == own) {
        Some(Fit::ThisPython)
    } else if any(abis, &|tag| tag == "abi3") && any(pythons, &|tag| at_most(tag, "cp3", minor)) {
        Some(Fit::StableAbi)
    } else {
        needs_no_abi.then_some(Fit::ThisPlatform)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wheel_suits_by_its_python_its_abi_and_its_platform() {
        for (tags, expected) in [
            ("cp313-cp313-manylinux_2_17_x86_64.manylinux2014_x86_64", Some(Fit::ThisPython)),
            ("1-cp39-abi3-manylinux_2_34_x86_64", Some(Fit::StableAbi)),
            ("py3-none-manylinux1_x86_64", Some(Fit::ThisPlatform)),
            ("py2.py3-none-any", Some(Fit::Anywhere)),
            ("py311-none-any", Some(Fit::Anywhere)),
            ("cp313-cp313t-manylinux_2_17_x86_64", None),
            ("cp314-abi3-manylinux_2_17_x86_64", None),
            ("cp312-cp312-manylinux_2_17_x86_64", None),
            ("cp313-cp313-musllinux_1_2_x86_64", None),
            ("cp313-cp313-manylinux_2_42_x86_64", None),
            ("cp313-cp313-manylinux_2_17_aarch64", None),
            ("cp313-cp313-macosx_10_13_x86_64", None),
            ("pp311-pypy311_pp73-manylinux_2_17_x86_64", None),
            ("py2-none-any", None),
        ] {
            assert_eq!(fit(&format!("a-1.0-{tags}.whl"), 13, Platform::Amd64), expected, "{tags}");
        }
    }
}
