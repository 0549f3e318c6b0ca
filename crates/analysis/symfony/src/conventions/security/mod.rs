//! User providers and the attributes that voters decide, and the places that name them.

mod firewalls;
mod user;
mod voters;

pub use firewalls::{Intercepted, logout_routes};
use php::{ClassRef, MemberRef};
use syntax::value::Node;
use voters::{Voter, is_built_in_attribute};

use crate::app::{Link, LinkKind, NameKind, Target};
use crate::conventions::services::Service;
use crate::conventions::shared::{Convention, LinkRow, Model, Rule, Symbol, Verdict};

pub const USER_PROVIDER: NameKind = NameKind("user_provider");
/// What `is_granted` is asked.
pub const SECURITY_ATTRIBUTE: NameKind = NameKind("security_attribute");
const ASKED: LinkKind = LinkKind::new("security attribute");

pub struct Security;

impl Convention for Security {
    fn link_code(&self, model: &Model<'_>) {
        voters::link(&model.app);
    }

    fn link(&self, model: &Model<'_>) {
        firewalls::link(&model.app);
        voters::link_access_control(&model.app);
    }

    fn type_provider(&self) -> Option<Box<dyn php::TypeProvider>> {
        Some(Box::new(user::UserProvider))
    }

    fn rules(&self) -> Vec<Rule> {
        let unknown_reason = |_: &Target| "a voter decides at run time which attributes it supports".to_owned();
        vec![
            Rule::new(USER_PROVIDER, "unknown user provider", judge_provider),
            Rule {
                unknown_reason,
                ..Rule::new(SECURITY_ATTRIBUTE, "attribute that no voter supports", judge_attribute)
            },
        ]
    }

    fn references(&self, model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
        voter_uses(model, symbol)
    }
}

impl Model<'_> {
    pub fn voters(&self) -> &[Voter] {
        self.part(|| voters::load(&self.app)).as_slice()
    }
}

/// What Symfony calls on a voter for each decision.
const VOTING_METHODS: [&str; 4] = ["supports", "supportsAttribute", "vote", "voteOnAttribute"];

fn judge_provider(model: &Model<'_>, link: &Link) -> Verdict {
    let name = link.target.name();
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

fn judge_attribute(model: &Model<'_>, link: &Link) -> Verdict {
    let attribute = link.target.name();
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
        let is_read = model.voters().iter().any(|voter| voter.classes.first().is_some_and(|own| *own == class));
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
fn voter_uses(model: &Model<'_>, symbol: &Symbol<'_>) -> Vec<LinkRow> {
    let has_symbol = |voter: &&Voter| voter.classes.iter().any(|class| symbol.has_class(class));
    let (own, others): (Vec<&Voter>, Vec<&Voter>) = model.voters().iter().partition(has_symbol);
    let declared = symbol.php_classes().flat_map(ClassRef::constants);
    let named = declared.filter(|constant| Some(constant.name()) == symbol.member);
    let constants = named.filter_map(MemberRef::value).map(|value| model.app.evaluate(value));
    let values: Vec<String> = constants.filter_map(|constant| constant.text().map(str::to_owned)).collect();
    let is_voting = VOTING_METHODS.iter().any(|method| symbol.is_class_or(method));
    let row = |link: &Link| {
        let attribute = link.target.name();
        let is_wanted = is_voting || values.iter().any(|value| value == attribute);
        if !is_wanted || !own.iter().any(|voter| voter.spells(attribute)) {
            return None;
        }
        let is_supported = own.iter().any(|voter| voter.attributes.contains(attribute));
        let is_shared = others.iter().any(|voter| voter.attributes.contains(attribute));
        Some(LinkRow { possible: is_shared || !is_supported, ..LinkRow::from(link) })
    };
    if own.is_empty() { Vec::new() } else { model.links_to(SECURITY_ATTRIBUTE).filter_map(row).collect() }
}
