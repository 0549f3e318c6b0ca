//! Whether anything displays a block that a child template defines. Twig passes over one that nothing does.

mod rename;
mod scopes;

use std::collections::BTreeSet;

use rename::rename_block;
use scopes::{Blocks, Gap, Scope, ScopeId};

use crate::app::{Link, LinkKind, NameKind};
use crate::conventions::shared::rename::Renamer;
use crate::conventions::shared::{Convention, Model, Rule, Verdict};

/// The block that one at the top level of a child template replaces.
pub const BLOCK: NameKind = NameKind("block");
const OVERRIDES: LinkKind = LinkKind::new("block");

pub struct TwigBlocks;

impl Convention for TwigBlocks {
    fn links_to_check(&self, model: &Model<'_>) -> Vec<Link> {
        // The project's templates are the same in every environment, though their parents need not be.
        model.app.once("blocks", || model.blocks().overrides(&model.app)).to_vec()
    }

    fn rules(&self) -> Vec<Rule> {
        vec![Rule::new(BLOCK, "block that is never displayed", judge)]
    }

    fn renamers(&self) -> Vec<Renamer> {
        vec![Renamer { kind: BLOCK, rename: rename_block }]
    }
}

impl Model<'_> {
    pub fn blocks(&self) -> &Blocks {
        self.part(|| Blocks::load(self))
    }
}

fn judge(model: &Model<'_>, link: &Link) -> Verdict {
    let (blocks, name) = (model.blocks(), link.target.name());
    blocks.overriding(name, &link.place).map(|scope| judge_in(blocks, name, scope)).max().unwrap_or(Verdict::Sound)
}

fn judge_in(blocks: &Blocks, name: &str, id: ScopeId) -> Verdict {
    // An ancestor that defines it in vain is reported in its place.
    let may_have_it = |ancestor: &ScopeId| {
        let scope = &blocks.scopes[*ancestor];
        scope.gap.is_some() || (*ancestor != id && scope.has(name))
    };
    if blocks.with_ancestors([id]).iter().any(may_have_it) || blocks.may_be_for_forms(name, &BTreeSet::from([id])) {
        return Verdict::Sound;
    }
    let may_display = |scope: &Scope| scope.displays(name) || scope.computing(name).next().is_some();
    let relatives = blocks.relatives([id]);
    if relatives.iter().map(|relative| &blocks.scopes[*relative]).any(|scope| may_display(scope) || scope.gap.is_some())
    {
        return Verdict::Sound;
    }
    if blocks.is_own_ancestor(id) {
        return Verdict::Sound;
    }
    if blocks.scopes[id].is_embedded {
        return Verdict::Broken;
    }
    // Any template can be the one that is computed there.
    let loose: Vec<&Scope> = blocks.scopes.iter().filter(|scope| scope.gap == Some(Gap::Computed)).collect();
    if loose.iter().any(|scope| !scope.has_parent && scope.displays(name)) {
        Verdict::Sound
    } else if loose.iter().any(|scope| may_display(scope)) || !blocks.is_displayed(id) {
        Verdict::Doubtful
    } else {
        Verdict::Broken
    }
}
