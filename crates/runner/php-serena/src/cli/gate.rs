//! `query symfony check` as a gate of CI: its exit code, its baseline, and GitHub's annotations.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use report::{Error, Result, files};
use runner::failure::{Failure, Kind};
use serde::{Deserialize, Serialize};

use crate::session::Answer;

const BASELINE_FORMAT: u32 = 1;
const UNPARSABLE: &str = "does not parse";

#[derive(clap::Args, Default, PartialEq)]
pub struct GateFlags {
    /// With `symfony check`: exit with 1 on a certain finding, or on a file that does not parse
    #[arg(long)]
    strict: bool,
    /// With `symfony check`: the findings in this file are known, and do not count
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// With `symfony check`: write the certain findings to this file, for `--baseline`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "strict"])]
    write_baseline: Option<PathBuf>,
    /// With `symfony check`: print the findings as annotations of GitHub Actions, in place of the answer
    #[arg(long, conflicts_with = "json")]
    pub github: bool,
}

/// The answer of `s.symfony.check()`, as far as the gate reads it.
#[derive(Deserialize)]
struct Checked {
    results: Vec<BrokenLink>,
    unparsable: Vec<Unparsable>,
}

#[derive(Deserialize)]
struct BrokenLink {
    file: String,
    line: u32,
    kind: String,
    name: String,
    #[serde(default)]
    possible: bool,
}

#[derive(Deserialize)]
struct Unparsable {
    file: String,
    line: u32,
    reason: String,
}

/// Without its line, so that an edit further up does not make a known finding new.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Identity {
    file: String,
    kind: String,
    name: String,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    identity: Identity,
    line: u32,
    #[serde(skip)]
    is_certain: bool,
}

/// One entry for each time that a finding occurs.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Baseline {
    format: u32,
    findings: Vec<Identity>,
}

pub struct Gate {
    flags: GateFlags,
    known: Vec<Identity>,
}

#[derive(Serialize)]
pub struct Judged {
    #[serde(flatten)]
    pub answer: Answer,
    pub gate: Verdict,
}

/// What the gate adds to the answer.
#[derive(Debug, Serialize)]
pub struct Verdict {
    /// The certain findings that the baseline does not have.
    new: Vec<Finding>,
    #[serde(skip)]
    possible: Vec<Finding>,
    /// How many findings the baseline has excused.
    known: usize,
    /// The baseline's entries that were not found again.
    fixed: Vec<Identity>,
}

impl GateFlags {
    /// `None` without any of the flags. The baseline is read now, so that a bad one does not wait for a container.
    pub fn open(self, is_check: bool) -> Result<Option<Gate>> {
        if self == Self::default() {
            return Ok(None);
        }
        if !is_check {
            return Err(Error::usage("`--strict`, `--baseline`, `--write-baseline` and `--github` are for a check")
                .hint("write `query symfony check --strict`"));
        }
        let known = self.baseline.as_deref().map(read_baseline).transpose()?.unwrap_or_default();
        Ok(Some(Gate { flags: self, known }))
    }
}

fn read_baseline(path: &Path) -> Result<Vec<Identity>> {
    let refuse = |cause: String| {
        Error::usage(format!("the baseline `{}` cannot be used: {cause}", path.display()))
            .hint("correct it, or write it anew with `--write-baseline`")
    };
    let text = std::fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
    let baseline: Baseline =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| refuse(error.to_string()))?;
    if baseline.format != BASELINE_FORMAT {
        return Err(refuse(format!("its format is {}, and this program reads {BASELINE_FORMAT}", baseline.format)));
    }
    Ok(baseline.findings)
}

impl Gate {
    /// `answer` is the check's JSON.
    pub fn judge(&self, answer: &str) -> Result<Verdict> {
        let checked: Checked = serde_json::from_str(answer)
            .map_err(|error| Error::refused(format!("the check's answer is malformed: {error}")))?;
        let (certain, possible): (Vec<_>, Vec<_>) = findings(checked).partition(|finding| finding.is_certain);
        let mut excuses: BTreeMap<Identity, usize> = BTreeMap::new();
        let written = self.write_baseline(&certain)?;
        for identity in self.known.iter().chain(&written) {
            *excuses.entry(identity.clone()).or_default() += 1;
        }
        let mut verdict = Verdict { new: Vec::new(), possible, known: 0, fixed: Vec::new() };
        for finding in certain {
            match excuses.get_mut(&finding.identity) {
                Some(left) if *left > 0 => {
                    *left -= 1;
                    verdict.known += 1;
                }
                _ => verdict.new.push(finding),
            }
        }
        verdict.fixed = excuses.into_iter().flat_map(|(identity, left)| std::iter::repeat_n(identity, left)).collect();
        Ok(verdict)
    }

    fn write_baseline(&self, certain: &[Finding]) -> Result<Vec<Identity>> {
        let Some(path) = &self.flags.write_baseline else { return Ok(Vec::new()) };
        let mut findings: Vec<Identity> = certain.iter().map(|finding| finding.identity.clone()).collect();
        findings.sort();
        let baseline = Baseline { format: BASELINE_FORMAT, findings };
        files::write_json(path, &baseline)?;
        Ok(baseline.findings)
    }

    pub fn failure(&self, verdict: &Verdict) -> Option<Failure> {
        let count = verdict.new.len();
        let findings = if count == 1 { "finding" } else { "findings" };
        (self.flags.strict && count > 0).then(|| {
            Failure::new(Kind::Findings, format!("the check has {count} certain {findings}"))
                .hint("mend each, or accept them with `--write-baseline FILE` and then `--baseline FILE`")
        })
    }
}

fn findings(checked: Checked) -> impl Iterator<Item = Finding> {
    let links = checked.results.into_iter().map(|BrokenLink { file, line, kind, name, possible }| Finding {
        identity: Identity { file, kind, name },
        line,
        is_certain: !possible,
    });
    let unparsable = checked.unparsable.into_iter().map(|Unparsable { file, line, reason }| Finding {
        identity: Identity { file, kind: UNPARSABLE.to_owned(), name: reason },
        line,
        is_certain: true,
    });
    links.chain(unparsable)
}

impl Verdict {
    /// A line for each new finding, and then one for them all.
    pub fn lines(&self) -> Vec<String> {
        let line = |Finding { identity: Identity { file, kind, name }, line, .. }: &Finding| {
            format!("{file}:{line}: {kind}: {name}")
        };
        self.new.iter().map(line).chain([self.summary()]).collect()
    }

    fn summary(&self) -> String {
        let (new, possible, known, fixed) = (self.new.len(), self.possible.len(), self.known, self.fixed.len());
        format!("{new} certain, {possible} possible, {known} in the baseline, {fixed} gone since the baseline")
    }

    /// `project` leads from the root of the repository, where GitHub's paths begin, to that of the findings.
    pub fn annotations(&self, project: &str) -> Vec<String> {
        let annotation = |Finding { identity, line, is_certain }: &Finding| {
            let level = if *is_certain { "error" } else { "warning" };
            let path = if project == "." { identity.file.clone() } else { format!("{project}/{}", identity.file) };
            let (file, title) = (escape_property(&path), escape_property(&identity.kind));
            let message = escape_message(&format!("{}: {}", identity.kind, identity.name));
            format!("::{level} file={file},line={line},title={title}::{message}")
        };
        self.new.iter().chain(&self.possible).map(annotation).chain([self.summary()]).collect()
    }
}

/// A name from the checkout could otherwise end the line, and begin a command of its own.
fn escape_message(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn link(line: u32, name: &str) -> Value {
        json!({ "file": "a.twig", "line": line, "kind": "unknown route", "name": name })
    }

    fn judge(flags: GateFlags, results: &[Value], unparsable: &[Value]) -> (Verdict, bool) {
        let gate = flags.open(true).unwrap().unwrap();
        let verdict = gate.judge(&json!({ "results": results, "unparsable": unparsable }).to_string()).unwrap();
        let fails = gate.failure(&verdict).is_some();
        (verdict, fails)
    }

    fn strict(baseline: Option<&Path>) -> GateFlags {
        GateFlags { strict: true, baseline: baseline.map(Path::to_owned), ..GateFlags::default() }
    }

    #[test]
    fn only_what_is_certain_fails_and_only_when_strict() {
        let possible = json!({ "file": "a", "line": 1, "kind": "k", "name": "n", "possible": true });
        assert!(!judge(strict(None), &[possible], &[]).1);
        assert!(judge(strict(None), &[link(1, "gone")], &[]).1);
        assert!(judge(strict(None), &[], &[json!({ "file": "a", "line": 1, "reason": "r" })]).1);
        assert!(!judge(GateFlags { github: true, ..GateFlags::default() }, &[link(1, "gone")], &[]).1);
    }

    #[test]
    fn a_baseline_excuses_each_finding_once_wherever_its_line_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("baseline.json");
        judge(
            GateFlags { write_baseline: Some(path.clone()), ..GateFlags::default() },
            &[link(1, "a"), link(2, "b")],
            &[],
        );
        let as_windows_saves = format!("\u{feff}{}", std::fs::read_to_string(&path).unwrap().replace('\n', "\r\n"));
        std::fs::write(&path, as_windows_saves).unwrap();
        assert!(!judge(strict(Some(&path)), &[link(7, "b"), link(9, "a")], &[]).1);
        let (verdict, fails) = judge(strict(Some(&path)), &[link(1, "a"), link(5, "a")], &[]);
        assert!(fails);
        assert_eq!(
            verdict.lines(),
            ["a.twig:5: unknown route: a", "1 certain, 0 possible, 1 in the baseline, 1 gone since the baseline"]
        );
    }

    #[test]
    fn a_bad_baseline_a_misplaced_flag_and_a_malformed_answer_are_errors() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("baseline.json");
        assert!(strict(Some(&path)).open(true).is_err());
        for text in ["", "[]", r#"{"format": 2, "findings": []}"#, r#"{"format": 1, "finding": []}"#] {
            std::fs::write(&path, text).unwrap();
            assert!(strict(Some(&path)).open(true).is_err(), "{text}");
        }
        assert!(strict(None).open(false).is_err());
        assert!(strict(None).open(true).unwrap().unwrap().judge(r#"{"too_long": 1}"#).is_err());
    }

    #[test]
    fn an_annotation_is_one_line_whatever_the_checkout_names() {
        let (verdict, _) = judge(strict(None), &[link(3, "50%\n::stop-commands::x")], &[]);
        assert_eq!(
            verdict.annotations("a,b:c")[0],
            "::error file=a%2Cb%3Ac/a.twig,line=3,title=unknown route::unknown route: 50%25%0A::stop-commands::x"
        );
    }
}
