//! Benchmarks. Each [`Row`] is ours beside a baseline from the same run, so that the ratio holds on any machine.

mod cold;
mod edit;
pub mod fleet;
mod monolith;
pub mod pipeline;
mod registry;
pub mod runner;
pub mod runtime;

use std::time::Instant;

use report::Result;
use serde::Serialize;

#[derive(Serialize)]
pub struct Row {
    name: String,
    unit: String,
    ours: f64,
    baseline: f64,
    /// `baseline / ours`, so more is better.
    ratio: f64,
    /// The least ratio that meets it.
    target: f64,
    met: bool,
}

impl Row {
    fn new(name: &str, unit: &str, (ours, baseline): (f64, f64), target: f64) -> Self {
        let ratio = baseline / ours;
        Self { name: name.to_owned(), unit: unit.to_owned(), ours, baseline, ratio, target, met: ratio >= target }
    }

    pub fn line(&self) -> String {
        let Self { name, unit, ours, baseline, ratio, target, met } = self;
        let verdict = if *met { "met" } else { "MISSED" };
        format!("{name:<58} {ours:>9.3} {baseline:>9.3} {unit:<6} {ratio:>7.2}x  target {target:.2}x  {verdict}")
    }
}

fn seconds<T>(action: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    action().map(|_| start.elapsed().as_secs_f64())
}

/// The medians of ours and of the baseline. Each run measures both, so that they meet the same load.
fn medians(runs: u8, mut run: impl FnMut() -> Result<(f64, f64)>) -> Result<(f64, f64)> {
    let (ours, baseline): (Vec<f64>, Vec<f64>) =
        (0..runs).map(|_| run()).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let median = |mut all: Vec<f64>| {
        all.sort_by(f64::total_cmp);
        all[all.len() / 2]
    };
    Ok((median(ours), median(baseline)))
}
