//! How a figure is taken and reported.

use serde::Serialize;
use serde_json::json;

use crate::outcome::Outcome;

/// Each figure is the median of so many runs.
pub const RUNS: usize = 3;
/// The target of a row that should be no worse than its baseline.
pub const PARITY: f64 = 1.0;

/// A line of stdout, as `cargo xtask bench runtime` reads it.
#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    unit: &'a str,
    ours: f64,
    baseline: f64,
    target: f64,
}

/// `target` is the least that `baseline / ours` should be.
pub fn print_row(name: &str, unit: &str, ours: f64, baseline: f64, target: f64) {
    println!("{}", json!(Row { name, unit, ours, baseline, target }));
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn median_of(runs: usize, mut measure: impl FnMut() -> Outcome<f64>) -> Outcome<f64> {
    let mut values = Vec::new();
    for _ in 0..runs {
        values.push(measure()?);
    }
    Ok(median(values))
}
