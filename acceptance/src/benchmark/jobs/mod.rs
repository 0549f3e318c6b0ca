//! Everyday jobs on a real application: what an agent must call and read for each, and whether the answer is right.

mod agent;
mod application;
mod judge;
mod places;
mod plan;
mod summary;

use self::agent::{Agent, Cost};
use self::application::read_files;
use self::judge::Attempt;
use self::plan::{Plan, Tool};
use super::has_stock;
use crate::checkout::Checkout;
use crate::outcome::{Outcome, ensure};
use crate::subject::Subject;

const PLAN: &str = "acceptance/trials/jobs/kimai.toml";

/// One tool's work on all the jobs, in one session.
struct Score {
    tool: Tool,
    instructions: Cost,
    jobs: Vec<Verdict>,
}

struct Verdict {
    cost: Cost,
    faults: Vec<String>,
}

pub fn run(subject: &Subject) -> Outcome {
    let plan: Plan = toml::from_str(&fs_err::read_to_string(PLAN)?)?;
    let Some(folder) = &subject.options.jobs_on else {
        let Plan { application, commit, .. } = plan;
        eprintln!("the everyday jobs were not run: `--jobs-on DIR` takes a checkout of {application} at `{commit}`");
        return Ok(());
    };
    ensure(has_stock(subject)?, "the jobs need an image with PHPantom, on which stock Serena runs")?;
    let application = application::export(folder, &plan)?;
    let score = |tool| work(subject, &plan, &application.copy()?, tool);
    summary::print(&plan, &[score(Tool::Ours)?, score(Tool::Stock)?, score(Tool::Ripgrep)?]);
    Ok(())
}

fn work(subject: &Subject, plan: &Plan, checkout: &Checkout, tool: Tool) -> Outcome<Score> {
    let mut agent = Agent::start(subject, &checkout.root, tool, &plan.reading)?;
    let mut score = Score { tool, instructions: agent.take_cost(), jobs: Vec::new() };
    let mut before = read_files(checkout)?;
    for job in &plan.jobs {
        let route = job.route(tool);
        let lookups = agent.call_each(&route.lookups)?;
        let calls = agent.call_each(&route.calls)?;
        let after = read_files(checkout)?;
        let attempt = Attempt { job, tool, lookups: &lookups, calls: &calls, before: &before, after: &after };
        score.jobs.push(Verdict { cost: agent.take_cost(), faults: attempt.faults()? });
        before = after;
    }
    Ok(score)
}
