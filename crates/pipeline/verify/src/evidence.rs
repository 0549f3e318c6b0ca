//! What a whole run of the checks leaves behind.

use std::collections::BTreeMap;

use catalog::{Acceptance, CheckResult, CheckStatus, Tool};
use mcp_stdio::Line;
use names::{Digest, ImageName};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
use store::Outputs;

/// `acceptance.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub(crate) format: u32,
    pub image: ImageName,
    pub digest: Digest,
    pub engine: String,
    pub passed: bool,
    pub seconds: f64,
    #[serde(flatten)]
    pub acceptance: Acceptance,
    /// Each service has the digest of its release, or the key of its build from locks. The suite's digest covers them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub services: BTreeMap<String, Digest>,
    /// Of an image that has a `[server]`, once its other checks have passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Tool>>,
    #[serde(default)]
    pub transcript: Vec<Line>,
}

impl Evidence {
    /// What the last run found, if it was of `digest`.
    pub fn last_tools(outputs: &Outputs, image: &ImageName, digest: Digest) -> Option<Vec<Tool>> {
        let evidence: Self = files::read_json(&outputs.acceptance(image)).ok()?;
        evidence.tools.filter(|_| evidence.digest == digest)
    }

    /// The last run's evidence, if it shows that `digest` passed `suite`.
    pub(crate) fn of_pass(outputs: &Outputs, image: &ImageName, digest: Digest, suite: Digest) -> Result<Self> {
        let hint = format!("run `cargo xtask verify {image}{}`", outputs.platform.flag());
        let path = outputs.acceptance(image);
        if !path.exists() {
            return Err(Error::refused(format!("the candidate of `{image}` has not been verified")).hint(hint));
        }
        let evidence: Self = files::read_json(&path).map_err(|error| error.hint(&hint))?;
        if evidence.digest != digest {
            return Err(Error::mismatch("the evidence is for another digest", digest, evidence.digest).hint(hint));
        }
        if evidence.acceptance.suite != suite {
            return Err(
                Error::mismatch("the evidence is from other checks", suite, evidence.acceptance.suite).hint(hint)
            );
        }
        refuse_failures(image, &evidence.acceptance.checks).map_err(|error| error.hint(hint))?;
        Ok(evidence)
    }
}

pub fn refuse_failures(image: &ImageName, checks: &[CheckResult]) -> Result<()> {
    if !checks.is_empty() && checks.iter().all(|check| check.status == CheckStatus::Passed) {
        return Ok(());
    }
    let mut message = format!("`{image}` did not pass acceptance");
    let mut quotes = Vec::new();
    for check in checks.iter().filter(|check| check.status != CheckStatus::Passed) {
        let verb = if check.status == CheckStatus::NotRun { "was not run" } else { "failed" };
        let mut lines: Vec<&str> = check.detail.as_deref().unwrap_or("no reason given").lines().collect();
        // A server that crashes as it starts fails every check with the same trace.
        let quote: Vec<&str> = lines.iter().copied().filter(|line| is_quoted(line)).collect();
        if !quote.is_empty() && quotes.contains(&quote) {
            lines.retain(|line| !is_quoted(line));
            lines.push("  | [as above]");
        }
        quotes.push(quote);
        message += &format!("\n  `{}` {verb}: {}", check.name, lines.join("\n  "));
    }
    Err(Error::refused(message))
}

/// Whether this line of a detail is another program's.
pub(crate) fn is_quoted(line: &str) -> bool {
    line.starts_with("  | ")
}
