//! A session on the shop, in which the trials of `acceptance/trials/shop_trials` run.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::Deserialize;

use crate::checkout::{Checkout, copy_folder};
use crate::context::Context;
use crate::outcome::Outcome;
use crate::session::Session;

const SET_UP: &str = "
import itertools, sys
sys.path.insert(0, '/workspace')
from shop_trials import mistakes, renames, shop
oracle = shop.Oracle()";

/// Few enough for one cell on a busy machine, even if the oracle is asked about each.
const ROWS_PER_CELL: usize = 12;

pub struct Shop {
    pub session: Session,
    _checkout: Checkout,
}

/// One rename, or one planted mistake.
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

impl Shop {
    /// The trials and the oracle lie beside the project, so that their strings are no part of it.
    pub fn open(context: &Context<'_>) -> Outcome<Self> {
        let checkout = Checkout::with_shop(context.subject)?;
        for (folder, copy) in [("acceptance/oracles", "oracle"), ("acceptance/trials/shop_trials", "shop_trials")] {
            copy_folder(Path::new(folder), &checkout.root.join(copy))?;
        }
        let context = context.with_checkout(checkout);
        let mut session = context.start(&["--write", "--languages", "php", "--project", "shop"])?;
        session.text(SET_UP)?;
        Ok(Self { session, _checkout: context.checkout })
    }

    /// Runs a trial, given as a Python expression, and shows each row to `watch` as it comes.
    pub fn run(&mut self, trial: &str, mut watch: impl FnMut(&Row)) -> Outcome<Vec<Row>> {
        self.session.text(&format!("rows = {trial}"))?;
        let mut rows = Vec::new();
        loop {
            let next = self.session.value(&format!("list(itertools.islice(rows, {ROWS_PER_CELL}))"))?;
            let next: Vec<Row> = serde_json::from_value(next)?;
            if next.is_empty() {
                return Ok(rows);
            }
            next.iter().for_each(&mut watch);
            rows.extend(next);
        }
    }

    /// How the shop now differs from what it was at the start.
    pub fn objection(&mut self) -> Outcome<Option<String>> {
        Ok(serde_json::from_value(self.session.value("oracle.objection()")?)?)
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
