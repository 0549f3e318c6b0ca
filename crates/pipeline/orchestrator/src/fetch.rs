//! Downloads ahead of a run without a network.

use std::collections::BTreeSet;

use build::Part;
use definitions::Definition;
use names::Platform;
use report::Result;

use crate::pipeline::Pipeline;

impl Pipeline {
    /// Everything that a release of the image can need. Gives the number of files, each of which was hashed.
    pub fn fetch(&self, definition: &Definition, platforms: &[Platform]) -> Result<usize> {
        let fetcher = &self.context.fetcher;
        let mut parts = Vec::new();
        for platform in platforms {
            parts.extend(build::all_parts(&self.sources, definition, *platform)?);
        }
        let mut files = BTreeSet::new();
        for lock in parts.iter().flat_map(Part::locks) {
            lock.fetch(fetcher)?;
            files.extend(lock.files());
        }
        for member in parts.iter().filter_map(|part| part.workspace_crate.as_ref()) {
            fetcher.fetch(&member.name, &member.dependencies, None)?;
            files.extend(&member.dependencies);
        }
        let mut hashes = BTreeSet::new();
        for file in files {
            fetcher.path(file)?;
            hashes.insert(file.hash);
        }
        Ok(hashes.len())
    }
}
