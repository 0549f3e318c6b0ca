//! Edits random symbols of any checkout, and lets its own tests judge.

use std::path::Path;

use serde_json::json;

use crate::checkout::{Checkout, copy_folder};
use crate::context::Context;
use crate::outcome::{Outcome, ensure};
use crate::rows::{self, Row};
use crate::subject::Sweep;

pub struct Swept {
    pub edits: Vec<Row>,
    pub breakages: Vec<Row>,
}

impl Sweep {
    /// Shows each row to `watch` as it comes.
    pub fn run(&self, context: &Context<'_>, watch: impl Fn(&Row)) -> Outcome<Swept> {
        ensure(self.checkout.is_dir(), format!("`{}` is no folder; give a PHP project", self.checkout.display()))?;
        // The trial lies beside the project, so that its strings are no part of it.
        let context = context.with_checkout(Checkout::empty()?);
        copy_folder(&self.checkout, &context.checkout.root.join("project"))?;
        copy_folder(Path::new("acceptance/trials/refactoring"), &context.checkout.root.join("refactoring"))?;
        let mut session = context.start(&["--write", "--languages", "php", "--project", "project"])?;
        session.text("import sys\nsys.path.insert(0, '/workspace')\nfrom refactoring.sweep import Sweep")?;
        session.text(&format!("sweep = Sweep(s, *{})", json!([self.source, self.test, self.count, self.seed])))?;
        let edits = rows::collect(&mut session, "sweep.edits()", 1, &watch)?;
        let breakages = rows::collect(&mut session, "sweep.breakages()", 1, &watch)?;
        session.end()?;
        Ok(Swept { edits, breakages })
    }
}
