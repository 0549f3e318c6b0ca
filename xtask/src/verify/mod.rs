//! From a [`Candidate`] to a [`Verified`] one. The [`Suite`] is every check of the image and of its ancestors:
//! those [`declared`] in image.toml, and those of an acceptance [`program`]. Running it leaves [`Evidence`].

mod declared;
pub mod program;

use std::path::PathBuf;
use std::time::Instant;

use catalog::{Acceptance, CheckResult, CheckStatus, Digest, ImageName, Record};
use mcp_stdio::{Line, Transcript};
use report::{Error, Result, files};
use serde::{Deserialize, Serialize};

use crate::build::Candidate;
use crate::definition::Definition;
use crate::oci::Image;
use crate::progress::seconds_since;
use crate::project::Project;
use crate::tree;

/// Raise this when the same declared check would now be judged differently.
const RUNNER_VERSION: u32 = 1;

/// A candidate that has passed today's checks.
pub struct Verified {
    candidate: Candidate,
    evidence: Evidence,
}

/// `acceptance.json`.
#[derive(Serialize, Deserialize)]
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
    Ok(Verified { candidate, evidence })
}

impl Verified {
    /// Takes the last run's word for it, if that run was of this digest and these checks.
    pub fn from_evidence(project: &Project, candidate: Candidate) -> Result<Self> {
        let evidence = Suite::for_candidate(project, &candidate)?.last_evidence(project, &candidate)?;
        Ok(Self { candidate, evidence })
    }

    pub fn candidate(&self) -> &Candidate {
        &self.candidate
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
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
        let digest = tree::key(&(RUNNER_VERSION, &checks, told));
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
        image.check_layers()?;
        let engine = project.engine()?;
        let id = image.load(project, &name.local_repository())?;
        let task = project.progress.task(format!("verifying `{name}`"));
        let mut checks = Vec::new();
        let mut on_check = |check: CheckResult| {
            let outcome = if check.status == CheckStatus::Passed { "passed" } else { "FAILED" };
            project.progress.say(format!("  {outcome}: {} ({:.1} s)", check.name, check.seconds));
            task.detail(&format!("{} checks done", checks.len() + 1));
            checks.push(check);
        };
        let transcript = Transcript::default();
        self.checks.iter().for_each(|check| on_check(check.run(engine, &id, &transcript)));
        let mut transcript = transcript.lines();
        for program in &self.programs {
            program.run(project, candidate, &mut on_check, &mut transcript)?;
        }

        let acceptance = Acceptance { suite: self.digest, checks };
        let evidence = Evidence {
            format: 1,
            image: name.clone(),
            digest: image.digest,
            engine: engine.kind.to_string(),
            passed: acceptance.passed(),
            seconds: seconds_since(start),
            acceptance,
            transcript,
        };
        files::write_json(&path, &evidence)?;
        refuse_failures(&evidence)
            .map_err(|error| error.hint(format!("`{}` has the MCP transcript", path.display())))?;
        Ok(evidence)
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
            refuse_failures(&evidence).map(|()| evidence)
        };
        read().map_err(|error| error.hint(format!("run `cargo xtask verify {name}`")))
    }
}

fn refuse_failures(evidence: &Evidence) -> Result<()> {
    if evidence.acceptance.passed() {
        return Ok(());
    }
    let failures = evidence.acceptance.checks.iter().filter(|check| check.status != CheckStatus::Passed).map(|check| {
        let verb = if check.status == CheckStatus::NotRun { "was not run" } else { "failed" };
        format!(
            "\n  `{}` {verb}: {}",
            check.name,
            check.detail.as_deref().unwrap_or("no reason given").replace('\n', "\n  ")
        )
    });
    Err(Error::refused(format!("`{}` did not pass acceptance{}", evidence.image, failures.collect::<String>())))
}
