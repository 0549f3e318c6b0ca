//! The jobs' figures: a table of all three tools on stderr, and the benchmark's rows.

use super::Score;
use super::agent::Cost;
use super::plan::Plan;
use crate::benchmark::figures::{PARITY, print_row};

/// A third of stock Serena's characters, instructions included.
const CHARACTERS_TARGET: f64 = 3.0;

impl Score {
    fn total(&self) -> Cost {
        let mut total = self.instructions;
        self.jobs.iter().for_each(|verdict| total += verdict.cost);
        total
    }

    fn right_answers(&self) -> usize {
        self.jobs.iter().filter(|verdict| verdict.faults.is_empty()).count()
    }
}

/// The scores are ours, stock Serena's and ripgrep's.
pub fn print(plan: &Plan, scores: &[Score; 3]) {
    print_table(plan, scores);
    for score in scores {
        for (job, verdict) in plan.jobs.iter().zip(&score.jobs) {
            verdict.faults.iter().for_each(|fault| eprintln!("{}: {} {fault}", job.name, score.tool.title()));
        }
    }
    print_rows(plan, scores);
}

fn print_table(plan: &Plan, scores: &[Score; 3]) {
    let print_line = |name: &str, cell: &dyn Fn(&Score) -> String| {
        let cells = scores.each_ref().map(|score| format!("{:>22}", cell(score)));
        eprintln!("{name:<40}{}", cells.concat());
    };
    let describe = |cost: Cost| format!("{} / {}", cost.calls, cost.characters);
    print_line("calls / characters", &|score| score.tool.title().to_owned());
    print_line("instructions", &|score| describe(score.instructions));
    for (index, job) in plan.jobs.iter().enumerate() {
        print_line(&job.name, &|score| {
            let verdict = &score.jobs[index];
            let mark = if verdict.faults.is_empty() { "" } else { "WRONG " };
            format!("{mark}{}", describe(verdict.cost))
        });
    }
    print_line("total", &|score| describe(score.total()));
    print_line("right answers", &|score| score.right_answers().to_string());
}

fn print_rows(plan: &Plan, scores: &[Score; 3]) {
    let [ours, stock, ripgrep] = scores;
    let print_count = |name: &str, unit, ours: usize, baseline: usize, target| {
        print_row(name, unit, ours as f64, baseline as f64, target);
    };
    for (index, job) in plan.jobs.iter().enumerate() {
        let (our_cost, stock_cost) = (ours.jobs[index].cost, stock.jobs[index].cost);
        print_count(&format!("job: {}", job.name), "chars", our_cost.characters, stock_cost.characters, PARITY);
    }
    for (other, characters_target) in [(stock, CHARACTERS_TARGET), (ripgrep, PARITY)] {
        let name = format!("characters of all jobs, beside {}", other.tool.title());
        print_count(&name, "chars", ours.total().characters, other.total().characters, characters_target);
        let name = format!("calls of all jobs, beside {}", other.tool.title());
        print_count(&name, "calls", ours.total().calls, other.total().calls, PARITY);
    }
    // In this order the ratio is the share of right answers.
    print_count("all jobs, beside those that ours did right", "jobs", plan.jobs.len(), ours.right_answers(), PARITY);
}
