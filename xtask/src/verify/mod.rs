//! From a [`Candidate`] to a [`Verified`] one. The [`Suite`] is every check of the image and of its ancestors:
//! those [`declared`] in image.toml, those of an acceptance [`program`], and then the image as it is [`shipped`].
//! Running it leaves [`Evidence`].

mod declared;
pub mod failure;
pub mod program;
pub mod shipped;
mod tally;

use std::path::PathBuf;
use std::time::Instant;

use catalog::{Acceptance, CheckResult, CheckStatus, Digest, ImageName, Record};
use mcp_stdio::{Line, Transcript};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};
pub use tally::Selection;
use tally::Tally;

use crate::build::Candidate;
use crate::definition::Definition;
use crate::oci::Image;
use crate::progress::seconds_since;
use crate::project::Project;
use crate::{parallel, tree};

/// Raise this when the same declared check would now be judged differently.
const RUNNER_VERSION: u32 = 2;
/// A check spends most of its time waiting for the engine.
const PARALLEL_CHECKS: usize = 3;

/// A candidate that has passed today's checks.
pub struct Verified {
    candidate: Candidate,
    evidence: Evidence,
    /// Whether this process ran the checks. A file of evidence can be edited.
    is_witnessed: bool,
}

/// `acceptance.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    format: u32,
    pub image: ImageName,
    pub digest: Digest,
    pub engine: String,
    pub passed: bool,
    pub seconds: f64,
    #[serde(flatten)]
    pub acceptance: Acceptance,
    #[serde(default)]
    pub transcript: Vec<Line>,
}

pub fn evidence_path(project: &Project, image: &ImageName) -> PathBuf {
    project.out(image).join("acceptance.json")
}

pub fn verify(project: &Project, candidate: Candidate) -> Result<Verified> {
    let evidence = Suite::for_candidate(project, &candidate)?.run(project, &candidate, candidate.image())?;
    Ok(Verified { candidate, evidence, is_witnessed: true })
}

impl Verified {
    /// Takes the last run's word for it, if that run was of this digest and these checks.
    pub fn from_evidence(project: &Project, candidate: Candidate) -> Result<Self> {
        let evidence = Suite::for_candidate(project, &candidate)?.last_evidence(project, &candidate)?;
        Ok(Self { candidate, evidence, is_witnessed: false })
    }

    pub fn candidate(&self) -> &Candidate {
        &self.candidate
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    pub fn witnessed(&self) -> Option<&Evidence> {
        self.is_witnessed.then_some(&self.evidence)
    }
}

pub struct Suite {
    checks: Vec<declared::Declared>,
    programs: Vec<program::Prepared>,
    pub digest: Digest,
}

impl Suite {
    pub fn for_candidate(project: &Project, candidate: &Candidate) -> Result<Self> {
        Self::of(project, &candidate.plan().definition, Some(candidate.input_base().digest))
    }

    /// `base` is what acceptance inputs build on.
    pub fn of(project: &Project, image: &Definition, base: Option<Digest>) -> Result<Self> {
        let (mut checks, mut programs) = (Vec::new(), Vec::new());
        for definition in project.definitions()?.lineage(image)? {
            for check in &definition.checks {
                checks.push(declared::Declared::read(definition, check)?);
            }
            if let Some(program) = &definition.acceptance {
                programs.push(program::Prepared::read(project, definition, program, base)?);
            }
        }
        if checks.is_empty() && programs.is_empty() {
            return Err(Error::usage(format!("`{}` has no checks, so nothing could accept it", image.name))
                .hint("add a `[[check]]` to its image.toml"));
        }
        // A program is told the capabilities, and checks what they promise.
        let told: Vec<_> = programs.iter().map(|program| (program.digest, &image.capabilities)).collect();
        let digest = tree::key(&(RUNNER_VERSION, &checks, told, &image.usage));
        Ok(Self { checks, programs, digest })
    }

    /// Runs every check on `image`, which is the candidate or a published copy, and writes the evidence whatever
    /// the outcome. Anything but a pass is an error.
    pub fn run(&self, project: &Project, candidate: &Candidate, image: &Image) -> Result<Evidence> {
        let (name, start) = (candidate.name(), Instant::now());
        let path = evidence_path(project, name);
        // A run that is cut short must not leave an earlier pass standing.
        if path.exists() {
            fs_err::remove_file(&path)?;
        }
        let Results { checks, transcript } = self.run_selected(project, candidate, image, &Selection::default())?;
        let acceptance = Acceptance { suite: self.digest, checks };
        let evidence = Evidence {
            format: 1,
            image: name.clone(),
            digest: image.digest,
            engine: project.engine()?.kind.to_string(),
            passed: acceptance.passed(),
            seconds: seconds_since(start),
            acceptance,
            transcript,
        };
        files::write_json(&path, &evidence)?;
        failure::note(project, &evidence)?;
        refuse_failures(name, &evidence.acceptance.checks)
            .map_err(|error| error.hint(format!("`{}` has the MCP transcript", path.display())))?;
        Ok(evidence)
    }

    /// Runs some of the checks on the candidate, and writes nothing.
    pub fn try_out(&self, project: &Project, candidate: &Candidate, selection: &Selection) -> Result<Vec<CheckResult>> {
        let checks = self.run_selected(project, candidate, candidate.image(), selection)?.checks;
        if checks.is_empty() {
            return Err(Error::usage(format!(
                "no check's name holds `{}`",
                selection.only.as_deref().unwrap_or_default()
            ))
            .hint("a whole run of `cargo xtask verify` prints the names"));
        }
        refuse_failures(candidate.name(), &checks).map(|()| checks)
    }

    fn run_selected(
        &self,
        project: &Project,
        candidate: &Candidate,
        image: &Image,
        selection: &Selection,
    ) -> Result<Results> {
        let (name, definition) = (candidate.name(), &candidate.plan().definition);
        image.check_layers()?;
        let engine = project.engine()?;
        let id = image.load(project, &name.local_repository())?;
        let tally = Tally::new(project, project.progress.task(format!("verifying `{name}`")), selection);
        let mut results = Results::default();

        let of_declared = parallel::map(&self.checks, PARALLEL_CHECKS, |check| {
            Ok(Results::of_one(&tally, &check.check.name, |transcript| {
                check.compare(&check.answer(engine.create(&check.sandbox(&id))?, transcript)?)
            }))
        })?;
        of_declared.into_iter().for_each(|more| results.extend(more));
        for program in &self.programs {
            if !tally.has_stopped() {
                results.extend(program.run(project, candidate, &tally)?);
            }
        }
        // These repeat a check, and would only repeat its failure.
        if !tally.has_failure() {
            results.extend(Results::of_one(&tally, shipped::OWN_USER, |transcript| {
                shipped::own_user(project, &id, &self.checks, transcript)
            }));
        }
        let has_usage = !definition.usage.is_empty() || self.checks.iter().any(declared::Declared::calls_entrypoint);
        if has_usage && !tally.has_failure() {
            let usage = shipped::usage(project, definition, &image.reference(&name.local_repository()))?;
            results.extend(Results::of_one(&tally, shipped::PRINTED_COMMAND, |transcript| {
                shipped::printed_command(project, &usage, &self.checks, transcript)
            }));
        }
        Ok(results)
    }

    pub fn last_evidence(&self, project: &Project, candidate: &Candidate) -> Result<Evidence> {
        self.evidence_of(project, candidate.name(), candidate.image().digest)
    }

    /// Whether the last run on this machine was a pass of these checks by this release.
    pub fn has_passed(&self, project: &Project, record: &Record) -> bool {
        self.evidence_of(project, &record.image, record.manifest_digest).is_ok()
    }

    fn evidence_of(&self, project: &Project, name: &ImageName, digest: Digest) -> Result<Evidence> {
        let path = evidence_path(project, name);
        let read = || {
            if !path.exists() {
                return Err(Error::refused(format!("the candidate of `{name}` has not been verified")));
            }
            let evidence: Evidence = files::read_json(&path)?;
            if evidence.digest != digest {
                return Err(Error::mismatch("the evidence is for another digest", digest, evidence.digest));
            }
            if evidence.acceptance.suite != self.digest {
                return Err(Error::mismatch(
                    "the evidence is from other checks",
                    self.digest,
                    evidence.acceptance.suite,
                ));
            }
            refuse_failures(name, &evidence.acceptance.checks).map(|()| evidence)
        };
        read().map_err(|error| error.hint(format!("run `cargo xtask verify {name}`")))
    }
}

#[derive(Default)]
struct Results {
    checks: Vec<CheckResult>,
    transcript: Vec<Line>,
}

impl Results {
    /// Empty if the check is not wanted.
    fn of_one(tally: &Tally<'_>, name: &str, check: impl FnOnce(&Transcript) -> declared::Outcome) -> Self {
        if !tally.wants(name) {
            return Self::default();
        }
        let transcript = Transcript::default().session(name);
        let result = CheckResult::of(name, || check(&transcript).map_err(|error| error.to_string()));
        tally.report(&result, &transcript.lines());
        Self { checks: vec![result], transcript: transcript.lines() }
    }

    fn extend(&mut self, more: Self) {
        self.checks.extend(more.checks);
        self.transcript.extend(more.transcript);
    }
}

fn refuse_failures(image: &ImageName, checks: &[CheckResult]) -> Result<()> {
    if !checks.is_empty() && checks.iter().all(|check| check.status == CheckStatus::Passed) {
        return Ok(());
    }
    let failures = checks.iter().filter(|check| check.status != CheckStatus::Passed).map(|check| {
        let verb = if check.status == CheckStatus::NotRun { "was not run" } else { "failed" };
        format!(
            "\n  `{}` {verb}: {}",
            check.name,
            check.detail.as_deref().unwrap_or("no reason given").replace('\n', "\n  ")
        )
    });
    Err(Error::refused(format!("`{image}` did not pass acceptance{}", failures.collect::<String>())))
}
