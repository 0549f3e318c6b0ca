//! `policy.toml`: which findings stop a release.

use std::cmp::Reverse;
use std::fmt;
use std::path::Path;

use catalog::{Finding, Severity};
use jiff::civil::Date;
use report::Result;
use serde::Deserialize;
use support::toml_file;

use super::exception::Exception;

pub const FILE: &str = "policy.toml";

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
    pub(super) exceptions: Vec<Exception>,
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
        let path = root.join(FILE);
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
                Ok(exception) => finding.exception = Some(exception.to_string()),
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
    pub(super) fn exception_for(&self, finding: &Finding, today: Date) -> Result<&Exception, Option<String>> {
        let mut of_flaw: Vec<_> =
            self.exceptions.iter().filter(|exception| finding.is_called(exception.id.trim())).collect();
        if finding.is_malware() {
            return Err(of_flaw.first().map(|_| "no exception holds for malware".to_owned()));
        }
        // The one that comes nearest to holding, and lasts longest, is first.
        of_flaw.sort_by_key(|exception| Reverse((exception.is_for_package_of(finding), exception.last_day())));
        let holding = of_flaw.iter().find(|exception| exception.objection(finding, today).is_none());
        holding.copied().ok_or_else(|| of_flaw.first().and_then(|nearest| nearest.objection(finding, today)))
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
            ("id = 'A-1', reason = 'r'", Err("an exception needs `expires`, or `package` and `unaffected-from`")),
            ("id = 'A-1', package = 'anyio', unaffected-from = ['1'], reason = 'r', expires = 2026-06-14", Ok(true)),
            (
                "id = 'A-1', unaffected-from = ['1'], reason = 'r'",
                Err("an exception needs `expires`, or `package` and `unaffected-from`"),
            ),
            ("id = 'A-1', reason = 'r', expires = '1/2/2027'", Err("`1/2/2027` is not a date of the form YYYY-MM-DD")),
        ] {
            let found = blocks(&format!("exception = [{{ {keys} }}]"), finding(Ecosystem::Pypi, Severity::High, true));
            assert_eq!(
                found.map_err(|error| error.message),
                expected.map_err(|error| format!("`policy.toml`, line 2: {error}"))
            );
        }
    }

    #[test]
    fn an_exception_for_unaffected_versions_holds_in_their_lines_until_the_advisory_says_otherwise() {
        let exception =
            "[[exception]]\nid = 'CVE-1'\npackage = 'anyio'\nreason = 'r'\nunaffected-from = ['3.1.9', '3.13.15']";
        let policy: Policy = toml_file::parse(&format!("format = 1\n{exception}"), FILE).unwrap();
        let other_versions = "; its exception is for 3.1.9, 3.13.15 and their later patch releases";
        for (version, fix, expected) in [
            ("3.13.15", "3.15.0", None),
            ("3.13.100", "3.15.0", None),
            ("3.1.10", "3.15.0", None),
            ("3.13.9", "3.15.0", Some(other_versions)),
            ("3.13.15rc1", "3.15.0", Some(other_versions)),
            ("3.14.0rc1", "3.15.0", Some(other_versions)),
            ("3.12.20", "3.15.0", Some(other_versions)),
            ("3.13.x", "3.15.0", Some(other_versions)),
            ("3.13.15", "3.13.17", Some("; its exception does not hold, since the advisory has a fix in this line")),
        ] {
            let plain = finding(Ecosystem::Conda, Severity::High, true);
            let mut findings = [Finding { version: version.into(), fixed_in: vec![fix.into()], ..plain }];
            let said = policy.apply(&mut findings, Date::MAX).first().map(Blocked::to_string);
            assert_eq!(said, expected.map(|objection| format!("{}{objection}", findings[0])));
            assert_eq!(findings[0].exception.as_deref(), expected.is_none().then_some("r"));
        }
    }
}
