//! Renames a block in every template in which its name means that one block.

use std::collections::BTreeSet;

use source::{Change, Edit, FileRange, Refusable};
use syntax::Language;

use super::scopes::{Blocks, Gap, Mention, Scope, ScopeId, Usage};
use crate::conventions::shared::Model;
use crate::conventions::shared::rename::{Renaming, caution, offered};

/// What stands between a component's tags fills this block, without naming it.
const IMPLICIT_BLOCK: &str = "content";
const MOST_FAMILIES_NAMED: usize = 3;

type Family = BTreeSet<ScopeId>;

pub fn rename_block(renaming: &Renaming<'_, '_>) -> Refusable<Change> {
    let Renaming { models, old, new, within: template, .. } = *renaming;
    renaming.refuse_invalid("_")?;
    let mut chosen: Vec<(&Model<'_>, Family)> = Vec::new();
    for &model in models {
        chosen.extend(family_in(model, old, template)?.map(|family| (model, family)));
    }
    let Some((first, _)) = chosen.first() else {
        return Err(match template {
            Some(template) => format!("`{template}` has no block `{old}`, and inherits none"),
            None => renaming.undefined(),
        });
    };
    if let Some((other, _)) = chosen.iter().find(|(model, _)| model.app.root != first.app.root) {
        let (one, other) = (&first.app.root, &other.app.root);
        return Err(format!("`{one}` and `{other}` both have a block `{old}`; give a template's path as `template`"));
    }
    let mut change = Change::default();
    for (model, family) in &chosen {
        refuse_foreign(model, family, old)?;
        refuse_taken(model, family, old, new)?;
        add_family(&mut change, model, family, renaming);
    }
    change.uncertain.extend(renaming.unparsable(&[Language::Twig]));
    Ok(change)
}

fn definition<'b>(blocks: &'b Blocks, family: &Family, name: &'b str) -> Option<&'b Mention> {
    let mentions = || family.iter().flat_map(|scope| blocks.scopes[*scope].mentions_of(name));
    let of = |usage: Usage| mentions().find(|mention| mention.usage == usage);
    of(Usage::Placeholder).or_else(|| of(Usage::Override)).or_else(|| of(Usage::Alias))
}

/// `template` is a name or a path.
fn family_in(model: &Model<'_>, name: &str, template: Option<&str>) -> Refusable<Option<Family>> {
    let blocks = model.blocks();
    let mut families = blocks.families(name);
    families.retain(|family| definition(blocks, family, name).is_some());
    if let Some(template) = template {
        let file = model.templates.file_of(&model.app, template).unwrap_or_else(|| template.to_owned());
        let in_file = blocks.in_file(&file);
        // The template's own block comes before one of a template that it embeds.
        let own = blocks.with_ancestors(in_file.first().copied());
        if families.iter().any(|family| !family.is_disjoint(&own)) {
            families.retain(|family| !family.is_disjoint(&own));
        } else {
            families.retain(|family| in_file.iter().any(|scope| family.contains(scope)));
        }
    }
    if families.len() <= 1 {
        return Ok(families.pop());
    }
    let roots = families.iter().filter_map(|family| definition(blocks, family, name));
    let paths: BTreeSet<&str> = roots.map(|root| root.place.file.as_str()).collect();
    let named = paths.into_iter().take(MOST_FAMILIES_NAMED).collect::<Vec<_>>().join("`, `");
    Err(format!("{} unrelated blocks are called `{name}`, as in `{named}`; choose one with `template`", families.len()))
}

/// Refuses a block whose name something outside the project may rely on.
fn refuse_foreign(model: &Model<'_>, family: &Family, name: &str) -> Refusable<()> {
    let blocks = model.blocks();
    let members = || family.iter().map(|scope| &blocks.scopes[*scope]);
    if let Some(foreign) = members().find(|scope| !model.app.files.is_listed(&scope.file)) {
        return Err(format!("`{name}` belongs to a dependency: `{}`", foreign.file));
    }
    if blocks.may_be_for_forms(name, family) {
        return Err(format!(
            "a form finds `{name}` by the name of its type or field; change that block prefix by hand"
        ));
    }
    for id in family {
        let ancestors: Vec<&Scope> = blocks.with_ancestors([*id]).iter().map(|id| &blocks.scopes[*id]).collect();
        let gap = ancestors.iter().find_map(|scope| scope.gap.as_ref());
        let places_it = |scope: &Scope| scope.mentions_of(name).any(|mention| mention.usage == Usage::Placeholder);
        let overrides = |scope: &&Scope| scope.mentions_of(name).any(|mention| mention.usage == Usage::Override);
        if !ancestors.iter().any(overrides) || ancestors.iter().any(|scope| places_it(scope)) {
            continue;
        }
        let file = &blocks.scopes[*id].file;
        match gap {
            Some(Gap::Absent(parent)) => {
                return Err(format!(
                    "`{file}` may take `{name}` from `{parent}`, which cannot be read; install or mend that"
                ));
            }
            Some(Gap::Computed) if !members().any(places_it) => {
                return Err(format!("`{file}` takes `{name}` from a computed template; give that one as `template`"));
            }
            _ => {}
        }
    }
    Ok(())
}

fn refuse_taken(model: &Model<'_>, family: &Family, old: &str, new: &str) -> Refusable<()> {
    let blocks = model.blocks();
    for relative in blocks.relatives(family.iter().copied()) {
        let scope = &blocks.scopes[relative];
        if let Some(taken) = scope.mentions_of(new).next() {
            return Err(format!("the name `{new}` is taken at `{}`", model.app.files.cite(&taken.place)));
        }
        if scope.is_component_body && [old, new].contains(&IMPLICIT_BLOCK) {
            let file = &scope.file;
            return Err(format!(
                "a component's body fills `{IMPLICIT_BLOCK}` without naming it, as in `{file}`; keep that name"
            ));
        }
    }
    Ok(())
}

fn add_family(change: &mut Change, model: &Model<'_>, family: &Family, renaming: &Renaming<'_, '_>) {
    let Renaming { files, old, new, .. } = *renaming;
    let blocks = model.blocks();
    for mention in family.iter().flat_map(|scope| blocks.scopes[*scope].mentions_of(old)) {
        match edit_of(mention, new) {
            Some(edit) => change.edits.push(edit),
            None => change.uncertain.push(renaming.left(&mention.place)),
        }
    }
    for scope in blocks.relatives(family.iter().copied()).iter().map(|relative| &blocks.scopes[*relative]) {
        let computing = scope.computing(old).filter(|place| model.app.files.is_listed(&place.file));
        change.uncertain.extend(computing.map(|place| caution(place, "a block's name is computed here")));
        if let Some(Gap::Absent(parent)) = &scope.gap
            && model.app.files.is_listed(&scope.file)
        {
            let reason = format!("`{parent}` cannot be read, and may have a block `{old}` or `{new}`");
            change.uncertain.push(caution(&FileRange::start_of(&scope.file), &reason));
        }
    }
    // A template that is computed can be one of the family, and a child of the family can have one.
    let is_loose = |scope: &ScopeId| blocks.scopes[*scope].gap == Some(Gap::Computed);
    let has_loose_ancestor = |family: &Family| blocks.with_ancestors(family.iter().copied()).iter().any(is_loose);
    if let Some(loose) = blocks.with_ancestors(family.iter().copied()).into_iter().find(is_loose) {
        let reason = format!("this takes blocks from a computed template, which may have `{old}`");
        change.uncertain.push(caution(&FileRange::start_of(&blocks.scopes[loose].file), &reason));
    }
    for other in blocks.families(old).iter().filter(|other| *other != family && has_loose_ancestor(other)) {
        for mention in other.iter().flat_map(|scope| blocks.scopes[*scope].mentions_of(old)) {
            match edit_of(mention, new) {
                Some(edit) => change.uncertain.push(offered(files, edit)),
                None => change.uncertain.push(caution(&mention.place, "this may be the same block")),
            }
        }
    }
}

/// Gives `None` if the name is not written out there.
fn edit_of(mention: &Mention, new: &str) -> Option<Edit> {
    let range = FileRange::of_text(&mention.name).filter(|written| *written == mention.place)?;
    Some(Edit { range, text: new.to_owned() })
}
