//! One entry of `[pypi.dependencies]`. It becomes a line of a requirements file, where other text would be an option,
//! an address or a path.

use std::fmt;
use std::sync::LazyLock;

use catalog::python_name;
use regex_lite::Regex;
use report::{Error, Result};

static PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([A-Za-z0-9][A-Za-z0-9._-]*)(\[[A-Za-z0-9._, -]+\])?$").expect("the pattern is valid")
});
static COMPARISON: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^ *(===?|!=|~=|[<>]=?)? *([0-9][A-Za-z0-9.!+*]*) *$").expect("the pattern is valid"));

pub struct Requirement {
    /// In its normal form.
    pub name: String,
    extras: String,
    comparisons: Vec<String>,
}

impl Requirement {
    /// `versions` is `*`, a version, or comparisons with commas between them.
    pub fn new(package: &str, versions: &str) -> Result<Self> {
        let Some(parts) = PACKAGE.captures(package) else {
            return Err(Error::usage(format!("`{package}` is not the name of a Python package"))
                .hint("write `NAME` or `NAME[EXTRA]`"));
        };
        let mut comparisons = Vec::new();
        for text in versions.split(',').filter(|_| versions != "*") {
            let Some(comparison) = COMPARISON.captures(text) else {
                return Err(Error::usage(format!("`{versions}` does not give versions of `{package}`"))
                    .hint("write `*`, `1.2.3` or `>=1.2,<2`"));
            };
            let operator = comparison.get(1).map_or("==", |operator| operator.as_str());
            comparisons.push(format!("{operator}{}", &comparison[2]));
        }
        let extras = parts.get(2).map_or("", |extras| extras.as_str()).to_owned();
        Ok(Self { name: python_name(&parts[1]), extras, comparisons })
    }

    pub fn comparisons(&self) -> String {
        self.comparisons.join(",")
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.name, self.extras, self.comparisons())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_entry_becomes_a_requirement_or_is_refused() {
        let line = |package, versions| Requirement::new(package, versions).map(|found| found.to_string()).ok();
        assert_eq!(line("Mcp_Server.Git", "*").as_deref(), Some("mcp-server-git"));
        assert_eq!(line("a[b,c]", "1.0a2").as_deref(), Some("a[b,c]==1.0a2"));
        assert_eq!(line("a", ">= 1.2, <2").as_deref(), Some("a>=1.2,<2"));
        for (package, versions) in [("-e", "*"), ("./a", "*"), ("a", "@ file:///a"), ("a", "1\n-e ."), ("a", "^1")] {
            assert_eq!(line(package, versions), None, "{package} {versions}");
        }
    }

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn no_entry_becomes_an_option_a_path_or_two_lines(
            package in r"[ab1\-._\[\] /@\n]{1,4}",
            versions in r"[1*=<>, /@;\-\n]{1,4}",
        ) {
            if let Ok(requirement) = Requirement::new(&package, &versions) {
                let line = requirement.to_string();
                prop_assert!(line.starts_with(char::is_alphanumeric) && !line.contains(['\n', '/', '@', ';']));
            }
        }
    }
}
