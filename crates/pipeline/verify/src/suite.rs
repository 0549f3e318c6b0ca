//! The checks of an image, and what a run of them proves.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use build::{Candidate, Sources};
use catalog::{Acceptance, CheckResult, Ran, Record, Tool};
use context::Context;
use definitions::Definition;
use engine::User;
use mcp_stdio::Transcript;
use names::{Digest, Platform};
use oci::Image;
use report::{Error, Result, files};
use store::{Outputs, tree};
use support::parallel;
use support::progress::seconds_since;

use crate::activity::OnlyHttp;
use crate::declared::Declared;
use crate::evidence::{Evidence, refuse_failures};
use crate::scenario::Scenario;
use crate::service::Releases;
use crate::stage::Stage;
use crate::tally::{Results, SERVICE_MARK, Selection, Tally};
use crate::usage::{Trial, Usage};
use crate::{program, shipped, tools};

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

/// A whole run of the suite, whatever its outcome.
pub struct Run {
    candidate: Candidate,
    pub evidence: Evidence,
    path: PathBuf,
}

impl Run {
    /// Anything but a pass is an error.
    pub fn passed(self) -> Result<Verified> {
        refuse_failures(self.candidate.name(), &self.evidence.acceptance.checks)
            .map_err(|error| error.hint(format!("`{}` has the MCP transcript", self.path.display())))?;
        Ok(Verified { candidate: self.candidate, evidence: self.evidence, is_witnessed: true })
    }
}

impl Verified {
    pub fn candidate(&self) -> &Candidate {
        &self.candidate
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// This verdict for `same`, if that has the very digest which this process has seen pass.
    pub fn carry_over(&self, same: &Candidate) -> Option<Self> {
        let holds = self.is_witnessed && same.image().digest == self.evidence.digest;
        holds.then(|| Self { candidate: same.clone(), evidence: self.evidence.clone(), is_witnessed: true })
    }
}

pub enum FirstStart {
    Listed(Vec<Tool>),
    /// The text says how. A server may need a service or a file that no check gives it yet.
    Failed(String),
}

pub struct Suite {
    checks: Vec<Declared>,
    programs: Vec<program::Prepared>,
    pub digest: Digest,
}

impl Suite {
    pub fn for_candidate(sources: &Sources, candidate: &Candidate, releases: Releases<'_>) -> Result<Self> {
        let plan = candidate.plan();
        Self::of(sources, &plan.definition, plan.platform, Some(candidate.input_base().digest), releases)
    }

    /// `base` is what acceptance inputs build on.
    pub fn of(
        sources: &Sources,
        image: &Definition,
        platform: Platform,
        base: Option<Digest>,
        releases: Releases<'_>,
    ) -> Result<Self> {
        let mut checks = Vec::new();
        let mut programs = Vec::new();
        let server = sources.definitions.server_of(image)?;
        for definition in sources.definitions.lineage(image)? {
            for check in &definition.checks {
                checks.push(Declared::read(sources, definition, check, server, platform, releases)?);
            }
            if let Some(program) = &definition.acceptance {
                programs.push(program::Prepared::read(sources, definition, program, platform, base)?);
            }
        }
        if checks.is_empty() && programs.is_empty() {
            return Err(Error::usage(format!("`{}` has no checks, so nothing could accept it", image.name))
                .hint("add a `[[check]]` to its image.toml"));
        }
        // A program is told the capabilities, and checks what they promise.
        let program_keys: Vec<_> = programs.iter().map(|program| (program.digest, &image.capabilities)).collect();
        let digest = tree::key(&(RUNNER_VERSION, &checks, program_keys, &image.usage));
        Ok(Self { checks, programs, digest })
    }

    /// Runs every check on `image`, which is the candidate or a published copy, and writes the evidence whatever
    /// the outcome.
    pub fn run(&self, context: &Context, candidate: &Candidate, image: &Image) -> Result<Run> {
        let name = candidate.name();
        let start = Instant::now();
        let path = context.outputs.acceptance(name);
        // A run that is cut short must not leave an earlier pass standing.
        if path.exists() {
            fs_err::remove_file(&path)?;
        }
        let Results { checks, transcript, tools, called } =
            self.run_selected(context, candidate, image, &Selection::default())?;
        let tool_coverage = tools.as_deref().map(|listed| tools::coverage(listed, &called));
        if let Some(coverage) = &tool_coverage {
            context.progress.say(format!("  the checks {coverage}"));
        }
        let ran = if context.engine()?.runs_natively(image.platform)? { Ran::Native } else { Ran::Emulated };
        let acceptance = Acceptance { suite: self.digest, ran: Some(ran), checks, tool_coverage };
        let evidence = Evidence {
            format: 1,
            image: name.clone(),
            digest: image.digest,
            engine: context.engine()?.kind().to_string(),
            passed: acceptance.passed(),
            seconds: seconds_since(start),
            acceptance,
            services: self.services(),
            tools,
            transcript,
        };
        files::write_json(&path, &evidence)?;
        Ok(Run { candidate: candidate.clone(), evidence, path })
    }

    /// Gives what each service was made from, by its check's name and its own.
    fn services(&self) -> BTreeMap<String, Digest> {
        let services = self.checks.iter().flat_map(|declared| declared.services.iter().map(move |it| (declared, it)));
        let name = |declared: &Declared, service: &str| format!("{}{SERVICE_MARK}{service}", declared.check.name);
        services.map(|(declared, service)| (name(declared, &service.name), service.image.digest)).collect()
    }

    /// Starts a new server as its first check would, and asks for its tools. One that speaks only HTTP is refused.
    pub fn first_start(&self, context: &Context, candidate: &Candidate) -> Result<FirstStart> {
        let _task = context.progress.task(format!("starting {}", candidate.plan().title()));
        context.engine_for(candidate.image().platform)?;
        let id = context.load(candidate.image(), &candidate.name().local_repository())?;
        let server = candidate.plan().server().cloned().unwrap_or_default();
        match tools::measure(context, &id, &server, self.checks.first(), &Transcript::default()) {
            Ok(tools) => Ok(FirstStart::Listed(tools)),
            Err(error) if error.is::<OnlyHttp>() => Err(Error::refused(error.to_string())
                .hint("if it can speak stdio too, give its arguments for that, as in `-- --transport stdio`")),
            Err(error) => Ok(FirstStart::Failed(error.to_string())),
        }
    }

    /// Runs some of the checks on the candidate, and writes nothing. A failed check is no error here.
    pub fn try_out(&self, context: &Context, candidate: &Candidate, selection: &Selection) -> Result<Vec<CheckResult>> {
        let checks = self.run_selected(context, candidate, candidate.image(), selection)?.checks;
        if checks.is_empty() {
            return Err(Error::usage(format!(
                "no check's name holds `{}`",
                selection.only.as_deref().unwrap_or_default()
            ))
            .hint("a whole run of `cargo xtask verify` prints the names"));
        }
        Ok(checks)
    }

    fn run_selected(
        &self,
        context: &Context,
        candidate: &Candidate,
        image: &Image,
        selection: &Selection,
    ) -> Result<Results> {
        let name = candidate.name();
        let plan = candidate.plan();
        Usage::check(plan)?;
        image.check_layers()?;
        context.engine_for(image.platform)?;
        let id = context.load(image, &name.local_repository())?;
        parallel::map(&self.checks, PARALLEL_CHECKS, |declared| declared.load_services(context))?;
        let tally =
            Tally::new(&context.progress, context.progress.task(format!("verifying {}", plan.title())), selection);
        let mut results = Results::default();

        let threads = if selection.one_at_a_time { 1 } else { PARALLEL_CHECKS };
        let declared_results = parallel::map(&self.checks, threads, |declared| {
            Ok(Results::of_one(&tally, &declared.check.name, |transcript| {
                let stage = Stage::for_check(context, &id, User::Caller, declared, transcript)?;
                Scenario { declared, stage: &stage, transcript, printed_command: None }.run()
            }))
        })?;
        declared_results.into_iter().for_each(|more| results.extend(more));
        for program in &self.programs {
            if !tally.has_stopped() {
                results.extend(program.run(context, candidate, &tally)?);
            }
        }

        // The rest repeat a check, and would only repeat its failure.
        let of_entrypoint = self.checks.iter().find(|declared| declared.calls_entrypoint());
        if let Some(server) = plan.server().filter(|_| !tally.has_failure()) {
            let mut measured = None;
            results.extend(Results::of_one(&tally, tools::MEASURED, |transcript| {
                let listed = measured.insert(tools::measure(context, &id, server, of_entrypoint, transcript)?);
                tools::refuse_unlisted_calls(&self.checks, listed)
            }));
            results.tools = measured;
            results.called.extend(tools::declared_calls(&self.checks));
        }
        // A server with mounts is run as the owner of those, and never as its own user.
        let repeated = of_entrypoint.or(self.checks.first());
        if !tally.has_failure() && repeated.is_none_or(|declared| declared.mounts.is_empty()) {
            results.extend(Results::of_one(&tally, shipped::OWN_USER, |transcript| {
                shipped::own_user(context, &id, repeated, transcript)
            }));
        }
        if let Some(declared) = of_entrypoint.filter(|declared| !declared.mounts.is_empty() && !tally.has_failure()) {
            results.extend(Results::of_one(&tally, shipped::STRANGER, |transcript| {
                shipped::stranger(context, &id, declared, transcript)
            }));
        }
        let has_usage = !plan.definition.usage.is_empty() || of_entrypoint.is_some();
        if has_usage && !tally.has_failure() {
            let env = of_entrypoint.map(|declared| declared.check.env.clone()).unwrap_or_default();
            let usage = Trial::new(context, plan, image, &env)?;
            results.extend(Results::of_one(&tally, shipped::PRINTED_COMMAND, |transcript| {
                shipped::printed_command(context, &id, &usage, of_entrypoint, transcript)
            }));
        }
        Ok(results)
    }

    /// Takes the last run's word for it, if that run was of this digest and these checks.
    pub fn load_saved_pass(&self, outputs: &Outputs, candidate: &Candidate) -> Result<Verified> {
        let evidence = Evidence::of_pass(outputs, candidate.name(), candidate.image().digest, self.digest)?;
        Ok(Verified { candidate: candidate.clone(), evidence, is_witnessed: false })
    }

    /// Whether this release passed these checks, when it was made or in the last run on this machine.
    pub fn was_passed_by(&self, outputs: &Outputs, record: &Record) -> bool {
        record.acceptance.suite == self.digest
            || Evidence::of_pass(outputs, &record.image, record.manifest_digest, self.digest).is_ok()
    }
}
