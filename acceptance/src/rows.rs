//! The rows of a trial that runs in a session, and their table.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

use crate::outcome::Outcome;
use crate::session::Session;

/// One edit, or one planted mistake.
#[derive(Deserialize)]
pub struct Row {
    pub kind: String,
    pub name: String,
    pub verdict: String,
    pub detail: String,
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {} {}  {}", self.verdict, self.kind, self.name, self.detail)
    }
}

/// Runs a trial, given as a Python expression, and shows each row to `watch` as it comes.
pub fn collect(session: &mut Session, trial: &str, per_cell: usize, mut watch: impl FnMut(&Row)) -> Outcome<Vec<Row>> {
    session.text(&format!("import itertools\nrows = {trial}"))?;
    let mut rows = Vec::new();
    loop {
        let next: Vec<Row> =
            serde_json::from_value(session.value(&format!("list(itertools.islice(rows, {per_cell}))"))?)?;
        if next.is_empty() {
            return Ok(rows);
        }
        next.iter().for_each(&mut watch);
        rows.extend(next);
    }
}

/// The rows of each kind.
pub fn by_kind(rows: &[Row]) -> BTreeMap<&str, Vec<&Row>> {
    let mut kinds: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
    for row in rows {
        kinds.entry(&row.kind).or_default().push(row);
    }
    kinds
}

pub fn count<'a>(rows: impl IntoIterator<Item = &'a Row>, verdict: &str) -> usize {
    rows.into_iter().filter(|row| row.verdict == verdict).count()
}

pub fn print_table(rows: &[Row], verdicts: &[&str]) {
    println!("| Kind | {} |\n|---|{}", verdicts.join(" | "), "---|".repeat(verdicts.len()));
    for (kind, rows) in by_kind(rows).into_iter().chain([("All", rows.iter().collect())]) {
        let counts: Vec<_> = verdicts.iter().map(|verdict| count(rows.iter().copied(), verdict).to_string()).collect();
        println!("| {kind} | {} |", counts.join(" | "));
    }
}
