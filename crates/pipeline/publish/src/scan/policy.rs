//! `policy.toml`: which findings stop a release.

use std::fmt;
use std::path::Path;

use catalog::{Finding, Severity};
use jiff::civil::Date;
use report::Result;
use serde::{Deserialize, Deserializer};
use support::toml_file;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    format: u32,
    /// A finding of one of these severities blocks if it has a fix.
    #[serde(default = "serious")]
    block: Vec<Severity>,
    /// In a language's packages, a finding of one of these blocks if it has none.
    #[serde(default = "critical", rename = "block-without-fix")]
    block_without_fix: Vec<Severity>,
    /// The same for the system's packages, which their users can seldom do without.
    #[serde(default, rename = "block-without-fix-in-system")]
    block_without_fix_in_system: Vec<Severity>,
    /// With an older database, a scan is partial.
    #[serde(default = "a_month", rename = "max-database-age-days")]
    pub(super) max_database_age_days: u32,
    #[serde(default, rename = "exception")]
    exceptions: Vec<Exception>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Exception {
    /// Any of the flaw's ids.
    id: String,
    package: Option<String>,
    #[serde(deserialize_with = "some_text")]
    reason: String,
    /// The last day on which it holds.
    #[serde(deserialize_with = "date")]
    expires: Date,
}

/// A finding that stops a release.
pub struct Blocked {
    pub finding: Finding,
    /// Why an exception for its flaw does not hold.
    objection: Option<String>,
}

impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.finding.fmt(f)?;
        self.objection.as_ref().map_or(Ok(()), |objection| write!(f, "; {objection}"))
    }
}

fn a_month() -> u32 {
    30
}

fn serious() -> Vec<Severity> {
    vec![Severity::Critical, Severity::High]
}

fn critical() -> Vec<Severity> {
    vec![Severity::Critical]
}

fn some_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text.trim().is_empty() { Err(serde::de::Error::custom("an exception needs a reason")) } else { Ok(text) }
}

/// With or without quotes.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Date, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.trim().parse().map_err(|_| serde::de::Error::custom(format!("`{text}` is not a date of the form YYYY-MM-DD")))
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            format: 1,
            block: serious(),
            block_without_fix: critical(),
            block_without_fix_in_system: Vec::new(),
            max_database_age_days: a_month(),
            exceptions: Vec::new(),
        }
    }
}

impl Policy {
    /// Without a file, the default holds.
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join("policy.toml");
        if !path.exists() {
            return Ok(Self::default());
        }
        let policy: Self = toml_file::read(&path)?;
        toml_file::check_format(policy.format, &path)?;
        Ok(policy)
    }

    /// Marks the findings that an exception lets pass, and gives those that block.
    pub fn apply(&self, findings: &mut [Finding], today: Date) -> Vec<Blocked> {
        let mut blocked = Vec::new();
        for finding in findings.iter_mut().filter(|finding| self.objects_to(finding)) {
            match self.exception_for(finding, today) {
                Ok(Exception { reason, expires, .. }) => {
                    finding.exception = Some(format!("{reason} (until {expires})"))
                }
                Err(objection) => blocked.push(Blocked { finding: finding.clone(), objection }),
            }
        }
        blocked
    }

    fn objects_to(&self, finding: &Finding) -> bool {
        let severities = match (finding.fixed_in.is_empty(), finding.ecosystem.is_system()) {
            (false, _) => &self.block,
            (true, false) => &self.block_without_fix,
            (true, true) => &self.block_without_fix_in_system,
        };
        finding.is_malware() || severities.contains(&finding.severity)
    }

    /// The error says why none holds, if the flaw has any.
    fn exception_for(&self, finding: &Finding, today: Date) -> Result<&Exception, Option<String>> {
        let of_flaw: Vec<_> =
            self.exceptions.iter().filter(|exception| finding.is_called(exception.id.trim())).collect();
        if finding.is_malware() {
            return Err(of_flaw.first().map(|_| "no exception holds for malware".to_owned()));
        }
        // With its ecosystem too, as a finding prints it.
        let names = [finding.package.clone(), format!("{}:{}", finding.ecosystem, finding.package)];
        let for_package =
            of_flaw.iter().filter(|exception| exception.package.as_ref().is_none_or(|name| names.contains(name)));
        match for_package.max_by_key(|exception| exception.expires) {
            Some(exception) if today <= exception.expires => Ok(exception),
            Some(expired) => Err(Some(format!("its exception expired on {}", expired.expires))),
            None => {
                let other = of_flaw.iter().find_map(|exception| exception.package.as_ref());
                Err(other.map(|other| format!("its exception is for the package `{other}`")))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use catalog::Ecosystem;

    use super::*;

    fn finding(ecosystem: Ecosystem, severity: Severity, fixed: bool) -> Finding {
        Finding {
            ecosystem,
            package: "anyio".into(),
            version: "1".into(),
            id: "A-1".into(),
            aliases: vec!["CVE-1".into()],
            severity,
            malicious: false,
            fixed_in: fixed.then(|| "2".to_owned()).into_iter().collect(),
            exception: None,
        }
    }

    fn blocks(rest: &str, finding: Finding) -> Result<bool> {
        let policy: Policy = toml_file::parse(&format!("format = 1\n{rest}"), "policy.toml")?;
        Ok(!policy.apply(&mut [finding], jiff::civil::date(2026, 6, 15)).is_empty())
    }

    #[test]
    fn what_blocks_follows_from_the_severity_the_fix_and_the_ecosystem() {
        use Ecosystem::{Cargo, Conda, Debian, Golang, Npm, Pypi};
        use Severity::{Critical, High, Medium, Unknown};
        for (keys, ecosystems, severity, fixed, expected) in [
            ("", &[Pypi, Debian][..], Critical, true, true),
            ("", &[Pypi, Debian], High, true, true),
            ("", &[Pypi, Debian], Medium, true, false),
            ("block = ['unknown']", &[Pypi], Unknown, true, true),
            ("", &[Pypi, Npm, Cargo, Golang], Critical, false, true),
            ("", &[Debian, Conda], Critical, false, false),
            ("", &[Pypi, Debian], High, false, false),
            ("block-without-fix = []", &[Pypi], Critical, false, false),
            ("block-without-fix-in-system = ['critical']", &[Debian, Conda], Critical, false, true),
        ] {
            for ecosystem in ecosystems {
                let found = blocks(keys, finding(*ecosystem, severity, fixed));
                assert_eq!(found, Ok(expected), "{keys} {ecosystem} {severity:?} {fixed}");
            }
        }
    }

    #[test]
    fn nothing_in_a_policy_lets_malware_pass() {
        let lax =
            "block = []\nblock-without-fix = []\nexception = [{ id = 'CVE-1', reason = 'r', expires = 2999-01-01 }]";
        for ecosystem in [Ecosystem::Npm, Ecosystem::Debian] {
            let plain = finding(ecosystem, Severity::Unknown, false);
            assert_eq!(blocks(lax, Finding { malicious: true, ..plain.clone() }), Ok(true));
            assert_eq!(blocks(lax, Finding { id: "MAL-2026-1".into(), ..plain }), Ok(true));
        }
    }

    #[test]
    fn an_exception_needs_its_flaw_a_reason_and_a_day_that_has_not_passed() {
        for (keys, expected) in [
            ("id = 'CVE-1', reason = 'r', expires = 2026-06-15", Ok(false)),
            ("id = 'A-1', package = 'anyio', reason = 'r', expires = '2027-01-01'", Ok(false)),
            ("id = 'A-1', package = 'pypi:anyio', reason = 'r', expires = 2027-01-01", Ok(false)),
            ("id = 'A-1', package = 'npm:anyio', reason = 'r', expires = 2027-01-01", Ok(true)),
            ("id = 'A-1', reason = 'r', expires = 2026-06-14", Ok(true)),
            ("id = 'A-1', package = 'other', reason = 'r', expires = 2027-01-01", Ok(true)),
            ("id = 'A-10', reason = 'r', expires = 2027-01-01", Ok(true)),
            ("id = 'A-1', reason = ' ', expires = 2027-01-01", Err("an exception needs a reason")),
            ("id = 'A-1', reason = 'r'", Err("missing field `expires`")),
            ("id = 'A-1', reason = 'r', expires = '1/2/2027'", Err("`1/2/2027` is not a date of the form YYYY-MM-DD")),
        ] {
            let found = blocks(&format!("exception = [{{ {keys} }}]"), finding(Ecosystem::Pypi, Severity::High, true));
            assert_eq!(
                found.map_err(|error| error.message),
                expected.map_err(|error| format!("`policy.toml`, line 2: {error}"))
            );
        }
    }
}
