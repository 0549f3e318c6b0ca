//! `policy.toml`: which findings stop a release.

use std::path::Path;

use catalog::{Finding, Severity};
use jiff::civil::Date;
use report::{Error, Result};
use serde::{Deserialize, Deserializer};
use support::toml_file;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    format: u32,
    /// A finding of one of these severities blocks if it has a fix.
    #[serde(default = "serious")]
    block: Vec<Severity>,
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

fn a_month() -> u32 {
    30
}

fn serious() -> Vec<Severity> {
    vec![Severity::Critical, Severity::High]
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
        Self { format: 1, block: serious(), max_database_age_days: a_month(), exceptions: Vec::new() }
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

    /// Marks the findings that an exception lets pass, and gives a line for each that blocks.
    pub fn apply(&self, findings: &mut [Finding], today: Date) -> Vec<String> {
        let mut blocking = Vec::new();
        for finding in
            findings.iter_mut().filter(|finding| !finding.fixed_in.is_empty() && self.block.contains(&finding.severity))
        {
            let of_flaw: Vec<_> =
                self.exceptions.iter().filter(|exception| finding.is_called(exception.id.trim())).collect();
            // With its ecosystem too, as a finding prints it.
            let names = [finding.package.clone(), format!("{}:{}", finding.ecosystem, finding.package)];
            let for_package =
                of_flaw.iter().filter(|exception| exception.package.as_ref().is_none_or(|name| names.contains(name)));
            match for_package.max_by_key(|exception| exception.expires) {
                Some(Exception { reason, expires, .. }) if today <= *expires => {
                    finding.exception = Some(format!("{reason} (until {expires})"));
                }
                Some(expired) => blocking.push(format!("{finding}; its exception expired on {}", expired.expires)),
                None => match of_flaw.iter().find_map(|exception| exception.package.as_ref()) {
                    Some(other) => blocking.push(format!("{finding}; its exception is for the package `{other}`")),
                    None => blocking.push(finding.to_string()),
                },
            }
        }
        blocking
    }

    /// The findings that [`Policy::apply`] gives a line for.
    pub fn blocking(&self, findings: &[Finding], today: Date) -> Vec<Finding> {
        let blocks = |finding: &&Finding| !self.apply(&mut [(*finding).clone()], today).is_empty();
        findings.iter().filter(blocks).cloned().collect()
    }
}

pub fn refusal(what: &str, blocking: &[String], fixes: &[String]) -> Error {
    Error::refused(format!("the policy blocks {what}\n  {}", blocking.join("\n  "))).hint(format!(
        "{}; or add an `[[exception]]` with `id`, `reason` and `expires` to `policy.toml`",
        fixes.join("; ")
    ))
}

#[cfg(test)]
mod tests {
    use catalog::Ecosystem;

    use super::*;

    fn blocks(rest: &str, severity: Severity, fixed: bool) -> Result<bool> {
        let policy: Policy = toml_file::parse(&format!("format = 1\n{rest}"), "policy.toml")?;
        let finding = Finding {
            ecosystem: Ecosystem::Pypi,
            package: "anyio".into(),
            version: "1".into(),
            id: "A-1".into(),
            aliases: vec!["CVE-1".into()],
            severity,
            fixed_in: fixed.then(|| "2".to_owned()).into_iter().collect(),
            exception: None,
        };
        Ok(!policy.apply(&mut [finding], jiff::civil::date(2026, 6, 15)).is_empty())
    }

    #[test]
    fn only_fixable_serious_findings_block() {
        assert_eq!(
            [Severity::Critical, Severity::High].map(|severity| blocks("", severity, true)),
            [Ok(true), Ok(true)]
        );
        assert_eq!([blocks("", Severity::Medium, true), blocks("", Severity::Critical, false)], [Ok(false), Ok(false)]);
        assert_eq!(blocks("block = ['unknown']", Severity::Unknown, true), Ok(true));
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
            let found = blocks(&format!("exception = [{{ {keys} }}]"), Severity::High, true);
            assert_eq!(
                found.map_err(|error| error.message),
                expected.map_err(|error| format!("`policy.toml`, line 2: {error}"))
            );
        }
    }
}
