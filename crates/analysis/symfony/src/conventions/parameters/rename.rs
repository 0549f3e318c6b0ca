//! Renames a parameter.

use source::{Change, Refusable};

use crate::conventions::services::{keys_in, of_packages};
use crate::conventions::shared::rename::Renaming;

pub fn rename_parameter(renaming: &Renaming<'_, '_>) -> Refusable<Change> {
    renaming.refuse_invalid("_.-")?;
    if renaming.new.starts_with("kernel.") {
        return Err(renaming.taken_by_package());
    }
    let mut references = renaming.uses();
    references.extend(renaming.models.iter().flat_map(|model| keys_in(model, "parameters")));
    renaming.refuse_unless_own(&references)?;
    let for_packages = of_packages(renaming, &references);
    let mut change = renaming.rewrite(references)?;
    change.uncertain.extend(for_packages);
    Ok(change)
}
