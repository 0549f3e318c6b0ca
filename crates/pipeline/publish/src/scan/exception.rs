//! An `[[exception]]` of the policy, and the findings that it holds for.

use std::cmp::Ordering;
use std::fmt;

use catalog::Finding;
use jiff::civil::Date;
use serde::{Deserialize, Deserializer};

use super::versions;

#[derive(Debug, Deserialize)]
#[serde(remote = "Self", rename_all = "kebab-case", deny_unknown_fields)]
pub(super) struct Exception {
    /// Any of the flaw's ids.
    pub id: String,
    pub package: Option<String>,
    #[serde(deserialize_with = "some_text")]
    pub reason: String,
    /// The last day on which it holds.
    #[serde(default, deserialize_with = "date")]
    expires: Option<Date>,
    /// For each line that it holds for, the first version without the flaw.
    #[serde(default)]
    pub unaffected_from: Vec<String>,
}

impl<'de> Deserialize<'de> for Exception {
    /// A risk that was accepted needs another look one day. That a version lacks a flaw stays true.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let exception = Self::deserialize(deserializer)?;
        let names_versions = exception.package.is_some() && !exception.unaffected_from.is_empty();
        if exception.expires.is_none() && !names_versions {
            return Err(serde::de::Error::custom("an exception needs `expires`, or `package` and `unaffected-from`"));
        }
        Ok(exception)
    }
}

fn some_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text.trim().is_empty() { Err(serde::de::Error::custom("an exception needs a reason")) } else { Ok(text) }
}

/// With or without quotes.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let invalid = |_| serde::de::Error::custom(format!("`{text}` is not a date of the form YYYY-MM-DD"));
    text.trim().parse().map(Some).map_err(invalid)
}

impl Exception {
    pub fn last_day(&self) -> Date {
        self.expires.unwrap_or(Date::MAX)
    }

    pub fn is_for_package_of(&self, finding: &Finding) -> bool {
        // With its ecosystem too, as a finding prints it.
        let names = [finding.package.clone(), format!("{}:{}", finding.ecosystem, finding.package)];
        self.package.as_ref().is_none_or(|name| names.contains(name))
    }

    /// Why it does not hold for a finding of its flaw.
    pub fn objection(&self, finding: &Finding, today: Date) -> Option<String> {
        if !self.is_for_package_of(finding) {
            return self.package.as_ref().map(|other| format!("its exception is for the package `{other}`"));
        }
        if self.last_day() < today {
            return Some(format!("its exception expired on {}", self.last_day()));
        }
        if self.unaffected_from.is_empty() {
            return None;
        }
        let is_in_line = |version: &&String| versions::line(version) == versions::line(&finding.version);
        let is_reached =
            |first: &String| versions::compare(finding.ecosystem, first, &finding.version).is_some_and(Ordering::is_le);
        if !self.unaffected_from.iter().filter(is_in_line).any(is_reached) {
            let firsts = self.unaffected_from.join(", ");
            return Some(format!("its exception is for {firsts} and their later patch releases"));
        }
        // Such an advisory has not overlooked the line, so it knows better.
        let fix = finding.fixed_in.iter().find(is_in_line);
        fix.map(|_| "its exception does not hold, since the advisory has a fix in this line".to_owned())
    }
}

/// As a record has it.
impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        self.expires.map_or(Ok(()), |day| write!(f, " (until {day})"))
    }
}
