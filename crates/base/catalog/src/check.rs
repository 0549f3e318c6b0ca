//! What must hold between a catalog's records.

use std::collections::BTreeMap;
use std::path::Path;

use names::{Digest, Reference};
use report::{Error, Result};

use crate::{Attachment, Catalog, Index, Promotion, Record, Scope, Signature, Signer};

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
        for (path, promotion) in &self.promotions {
            problems
                .extend(self.check_promotion(path, promotion).err().map(|why| format!("`{}` {why}", path.display())));
        }
        for (path, signature) in &self.signatures {
            problems
                .extend(self.check_signature(path, signature).err().map(|why| format!("`{}` {why}", path.display())));
        }
        problems
    }

    /// The index, unless a record that is still in use does not show a pass.
    pub fn proven_index(&self) -> Result<Index> {
        self.records().try_for_each(|record| self.refuse_unproven(record.manifest_digest))?;
        Ok(self.index().clone())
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

    fn check_promotion(&self, path: &Path, promotion: &Promotion) -> Result<(), String> {
        let record = self.tracked(&promotion.release)?;
        let place = &promotion.place;
        if place.published.is_local()
            || !Reference::is_repository(&place.repository)
            || place.repository == record.repository
        {
            return Err("does not name a repository in a registry, other than the release's own".into());
        }
        check_path(path, &self.promotion_path(record, &place.repository))
    }

    fn check_signature(&self, path: &Path, signature: &Signature) -> Result<(), String> {
        let release = &signature.release;
        let record = self.records().find(|record| record.reference() == *release);
        let record = record.ok_or_else(|| format!("names `{release}`, which has no record"))?;
        let documents = |evidence: &[Attachment]| -> Vec<_> {
            let statements = evidence.iter().filter(|attachment| attachment.kind.is_signed());
            statements.map(|attachment| (attachment.kind, attachment.document)).collect()
        };
        if signature.signer == Signer::Unsigned || documents(&signature.evidence) != documents(&record.evidence) {
            return Err("is not a signature of the record's acceptance and provenance".into());
        }
        check_path(path, &self.signature_path(record, &signature.signer))
    }

    fn tracked(&self, release: &Reference) -> Result<&Record, String> {
        let record = self.records_in(Scope::Tracked).find(|record| record.reference() == *release);
        record.ok_or_else(|| format!("names `{release}`, which has no tracked record"))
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
        if let Some(index) = &record.index {
            let members = self.members(record).into_iter().filter(|member| member.image == record.image);
            let recorded: BTreeMap<_, _> = members.map(|member| (member.platform, member.manifest_digest)).collect();
            if recorded != index.images || recorded.get(&record.platform) != Some(&record.manifest_digest) {
                problems
                    .push("has an index that lacks it, or holds an image with no record for that platform".to_owned());
            }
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

fn check_path(path: &Path, expected: &Path) -> Result<(), String> {
    if path == expected { Ok(()) } else { Err(format!("belongs at `{}`", expected.display())) }
}
