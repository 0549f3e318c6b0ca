//! A session on the shop, in which the trials of `acceptance/trials/shop_trials` run.

use std::path::Path;

use crate::checkout::{Checkout, copy_folder};
use crate::context::Context;
use crate::outcome::Outcome;
use crate::rows::{self, Row};
use crate::session::Session;

const SET_UP: &str = "
import sys
sys.path.insert(0, '/workspace')
from shop_trials import mistakes, renames, shop
oracle = shop.Oracle()";

/// Few enough for one cell on a busy machine, even if the oracle is asked about each.
const ROWS_PER_CELL: usize = 12;

pub struct Shop {
    pub session: Session,
    _checkout: Checkout,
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

    pub fn run(&mut self, trial: &str, watch: impl FnMut(&Row)) -> Outcome<Vec<Row>> {
        rows::collect(&mut self.session, trial, ROWS_PER_CELL, watch)
    }

    /// How the shop now differs from what it was at the start.
    pub fn objection(&mut self) -> Outcome<Option<String>> {
        Ok(serde_json::from_value(self.session.value("oracle.objection()")?)?)
    }
}
