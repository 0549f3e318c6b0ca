//! The scan as a gate, which is the same for a release and for its promotion.

use catalog::{Finding, Inventory, Scan, Scope};
use context::Context;
use names::ImageName;
use report::{Error, Result};

use super::policy::{Blocked, Policy};
use super::{Options, fixes, malware, today};

pub struct Gate {
    options: Options,
    /// A local release is recorded with whatever scan it had.
    scope: Scope,
    allow_unscanned: bool,
}

/// A scan result that the policy and the flags allow to be published. Only a [`Gate`] makes one.
pub struct Cleared(Scan);

impl Cleared {
    pub fn scan(&self) -> &Scan {
        &self.0
    }
}

impl Gate {
    pub const LOCAL: Self = Self { options: Options { advisories: None }, scope: Scope::Local, allow_unscanned: false };

    /// Refuses at once what no image could get past.
    pub fn prepare(context: &Context, options: Options, scope: Scope, allow_unscanned: bool) -> Result<Self> {
        let has_advisories = options.source(context)?.is_some();
        Policy::read(&context.root)?;
        if scope == Scope::Tracked && !has_advisories && !allow_unscanned {
            return Err(unscanned("`--advisories` was not given"));
        }
        Ok(Self { options, scope, allow_unscanned })
    }

    /// `recorded` are the findings of a digest that has a record. They count until today's advisories refute them.
    pub fn clear(
        &self,
        context: &Context,
        image: &ImageName,
        inventory: &Inventory,
        recorded: Option<&[Finding]>,
    ) -> Result<Cleared> {
        let policy = Policy::read(&context.root)?;
        let mut scan = self.options.scan(context, &policy, inventory)?;
        let mut findings = scan.findings_since(recorded.unwrap_or_default());
        let mut remembered = malware::known_in(context, inventory)?;
        remembered.retain(|known| !findings.contains(known));
        findings.extend(remembered);
        let blocked = policy.apply(&mut findings, today());
        if !blocked.is_empty() {
            return Err(refusal(context, image, inventory, &blocked, recorded.is_some()));
        }
        if let Scan::Completed(report) | Scan::Partial { report, .. } = &mut scan {
            policy.apply(&mut report.findings, today());
        }
        if let Scan::NotRun { reason, allowed } | Scan::Partial { reason, allowed, .. } = &mut scan
            && self.scope == Scope::Tracked
        {
            if !self.allow_unscanned {
                return Err(unscanned(reason));
            }
            *allowed = true;
        }
        Ok(Cleared(scan))
    }
}

fn refusal(
    context: &Context,
    image: &ImageName,
    inventory: &Inventory,
    blocked: &[Blocked],
    is_released: bool,
) -> Error {
    let lines: String = blocked.iter().map(|blocked| format!("\n  {blocked}")).collect();
    let mut steps = fixes::for_blocked(&context.root, image, inventory, blocked);
    if blocked.iter().any(|blocked| !blocked.finding.is_malware()) {
        steps.push("or add an `[[exception]]` with `id`, `reason` and `expires` to `policy.toml`".into());
    }
    if is_released && blocked.iter().any(|blocked| blocked.finding.is_malware()) {
        steps.push("it is released, so also run `cargo xtask catalog withdraw`".into());
    }
    Error::refused(format!("the policy blocks `{image}`{lines}")).hint(steps.join("; "))
}

fn unscanned(reason: &str) -> Error {
    Error::refused(format!("a registry release must be scanned, and {reason}"))
        .hint("give `--advisories online` or `--advisories DIR`, or publish all the same with `--allow-unscanned`")
}
