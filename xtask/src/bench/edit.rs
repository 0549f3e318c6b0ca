//! The edit that the benchmarks make: a new comment in a script of the image's last component.

use std::path::{Path, PathBuf};

use definitions::Definition;
use report::{Error, Result};

use crate::project::Project;

pub(super) struct Edit {
    pub component: String,
    /// The component's, from the root.
    pub folder: PathBuf,
    /// From that folder.
    script: PathBuf,
}

impl Edit {
    pub fn of(project: &Project, definition: &Definition) -> Result<Self> {
        let component = &definition.components[definition.components.len() - 1];
        let absolute = definition.folder_of(component);
        let folder = absolute.strip_prefix(&project.context.root).map(Path::to_owned).unwrap_or_default();
        Ok(Self { component: component.name.clone(), folder, script: script_in(&absolute)? })
    }

    /// Makes the same edit, which was never made before, in each copy of the component's folder.
    pub fn apply(&self, copies: &[&Path]) -> Result<()> {
        let comment = format!("# {}\n", jiff::Timestamp::now());
        for copy in copies {
            let script = copy.join(&self.script);
            fs_err::write(&script, fs_err::read_to_string(&script)? + &comment)?;
        }
        Ok(())
    }
}

/// A file of the component that takes a `#` comment.
fn script_in(folder: &Path) -> Result<PathBuf> {
    let files = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
    let mut scripts =
        files.filter(|entry| entry.path().extension().is_some_and(|ending| ending == "py" || ending == "sh"));
    scripts.find_map(|script| script.path().strip_prefix(folder).ok().map(Path::to_owned)).ok_or_else(|| {
        Error::usage("the image's last component has no `.py` or `.sh` file to edit").hint("benchmark another image")
    })
}
