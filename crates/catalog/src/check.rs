//! What must hold between a catalog's records.

use report::{Error, Result};

use crate::{Catalog, Digest, Index, Record, Scope};

impl Catalog {
    /// Every broken rule, a sentence each.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        for (path, record) in &self.files {
            let expected = self.record_path(record);
            let misplaced = (*path != expected).then(|| format!("belongs at `{}`", expected.display()));
            for problem in misplaced.into_iter().chain(self.record_problems(record)) {
                problems.push(format!("`{}` {problem}", path.display()));
            }
        }
        problems
    }

    /// The index, unless a record that is still in use does not show a pass.
    pub fn proven_index(&self) -> Result<Index> {
        self.records().try_for_each(|record| self.refuse_unproven(record.manifest_digest))?;
        Ok(self.index())
    }

    /// The pipeline writes no record with a failed check, so such a one was edited.
    pub fn refuse_unproven(&self, digest: Digest) -> Result<()> {
        let in_use = self.files.iter().filter(|(_, record)| !record.lifecycle.is_withdrawn());
        let mut of_digest = in_use.filter(|(_, record)| record.manifest_digest == digest);
        match of_digest.find(|(_, record)| !record.acceptance.passed()) {
            Some((path, _)) => {
                Err(Error::refused(format!("`{}` does not show that every check passed", path.display()))
                    .hint("restore the record from git, or withdraw the release"))
            }
            None => Ok(()),
        }
    }

    fn record_problems(&self, record: &Record) -> Vec<String> {
        let scope = Scope::of(record);
        let mut problems = Vec::new();
        if !record.acceptance.passed() {
            problems.push("does not show that every check passed".to_owned());
        }
        if self.records_in(scope).filter(|other| other.manifest_digest == record.manifest_digest).count() > 1 {
            problems.push(format!("shares `{}` with another record", record.manifest_digest));
        }
        if let Some(parent) = &record.parent {
            match self.record(parent).map(Scope::of) {
                None => problems.push(format!("names the parent `{parent}`, which has no record")),
                Some(Scope::Local) if scope == Scope::Tracked => {
                    problems.push(format!("is tracked, but its parent `{parent}` is local"));
                }
                Some(_) => {}
            }
        }
        for (name, reused) in &record.reused {
            if scope == Scope::Tracked && self.record(&reused.release).is_none() {
                problems.push(format!("took `{name}` from `{}`, which has no record", reused.release));
            }
        }
        problems
    }
}
