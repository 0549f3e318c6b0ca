//! Whether a user provider is defined and a voter supports an attribute, and the uses of a voter.

pub mod firewalls;
pub mod voters;

pub use firewalls::Intercepted;
use syntax::value::Node;
pub use voters::Voter;
use voters::is_built_in_attribute;

use crate::app::{Link, Target};
use crate::conventions::services::Service;
use crate::conventions::shared::{Model, Symbol, Verdict};
use crate::query::LinkRow;

/// What Symfony calls on a voter for each decision.
const VOTING_METHODS: [&str; 4] = ["supports", "supportsAttribute", "vote", "voteOnAttribute"];

pub fn judge_provider(model: &Model<'_>, name: &str) -> Verdict {
    let providers: Vec<&Node> = model.app.settings("security", "providers").collect();
    // Symfony takes a dash for an underscore.
    let is_it = |(defined, _): (&str, &Node)| defined.replace('-', "_") == name.replace('-', "_");
    if providers.iter().flat_map(|providers| providers.entries()).any(is_it) {
        Verdict::Sound
    } else if !providers.iter().all(|providers| providers.is_known()) || model.app.has_builder_call(&["->provider("]) {
        Verdict::Doubtful
    } else {
        Verdict::Broken
    }
}

pub fn judge_attribute(model: &Model<'_>, attribute: &str) -> Verdict {
    if is_built_in_attribute(attribute) || model.voters().iter().any(|voter| voter.spells(attribute)) {
        return Verdict::Sound;
    }
    if model.voters().iter().any(|voter| voter.is_open) {
        return Verdict::Unknown;
    }
    if has_other_deciders(model) { Verdict::Doubtful } else { Verdict::Broken }
}

/// A package's voter, or a replacement of what asks the voters.
fn has_other_deciders(model: &Model<'_>) -> bool {
    let Model { app, services, .. } = model;
    let has_voter = |folder: &String| app.files.on_disk(folder).iter().any(|file| file.path.ends_with("Voter.php"));
    let mut packages = app.bundles().iter().filter(|bundle| !bundle.is_own() && !bundle.is_plumbing());
    let is_foreign_voter = |service: &Service| {
        let class = services.defined_class(app, service).unwrap_or_default();
        let is_read = model.voters().iter().any(|voter| voter.classes.first().is_some_and(|own| own.name == class));
        !is_read && service.tags().iter().any(|tag| tag.name == "security.voter")
    };
    let deciders = ["security.access.decision_manager", "security.authorization_checker"];
    packages.any(|bundle| bundle.folder.as_ref().is_none_or(has_voter))
        || services.written().any(is_foreign_voter)
        || deciders.iter().any(|id| !services.decorators(id).is_empty())
        || app
            .settings("security", "access_decision_manager")
            .any(|manager| !manager.get("service").is_null() || manager.get("allow_if_all_abstain").is_true())
}

/// The places that ask for an attribute of the voter. Where several have it, the subject decides.
pub fn voter_uses(model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
    let has_symbol = |voter: &&Voter| voter.classes.iter().any(|class| class.name == symbol.class.name);
    let (own, others): (Vec<&Voter>, Vec<&Voter>) = model.voters().iter().partition(has_symbol);
    let constant = symbol.member.map(|name| model.app.evaluate(symbol.class.constants.get(name)));
    let constant = constant.as_ref().and_then(Node::text);
    let is_voting = VOTING_METHODS.iter().any(|method| symbol.is_class_or(method));
    let row = |link: &Link| {
        let Target::SecurityAttribute(attribute) = &link.target else { return None };
        let is_wanted = is_voting || constant == Some(attribute);
        if !is_wanted || !own.iter().any(|voter| voter.spells(attribute)) {
            return None;
        }
        let is_supported = own.iter().any(|voter| voter.attributes.contains(attribute));
        let is_shared = others.iter().any(|voter| voter.attributes.contains(attribute));
        Some(LinkRow { possible: is_shared || !is_supported, ..LinkRow::from(link) })
    };
    if own.is_empty() { Vec::new() } else { model.links.iter().filter_map(row).collect() }
}
