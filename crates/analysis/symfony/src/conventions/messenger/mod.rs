//! Messenger's transports, and the classes and transports that its routing names.

mod wildcards;

use std::collections::HashSet;

use source::{Change, FileRange, Refusable};
use syntax::value::{Item, Node};

use crate::app::{App, CONFIGURATION, Link, NameKind, PHP_CLASS, Section, Strength};
use crate::conventions::services::SERVICE;
use crate::conventions::shared::rename::{MovedNamespace, RenamedClass};
use crate::conventions::shared::{Convention, Model, Rule, Verdict};

const TRANSPORT: NameKind = NameKind("transport");

pub struct Messenger;

impl Convention for Messenger {
    fn link_section(&self, app: &App<'_>, section: &Section) {
        let settings = settings_in(section);
        let link = |kind: NameKind, written: &Node| {
            // A parameter hides the name, and a `*` stands for a whole namespace.
            if let Some(name) = written.spelled().filter(|name| !name.contains(['%', '*'])) {
                let place = FileRange::at(&section.file, written.span);
                app.link(kind.named(name), CONFIGURATION, place, Strength::Required);
            }
        };
        for Item { key, node } in settings.get("routing").items() {
            let Some(message) = key else { continue };
            link(PHP_CLASS, message);
            for sender in node.get("senders").or(node).list() {
                link(TRANSPORT, sender);
            }
        }
        for owner in settings.get("transports").list().into_iter().chain([settings]) {
            link(TRANSPORT, owner.get("failure_transport"));
        }
    }

    fn rules(&self) -> Vec<Rule> {
        vec![Rule::new(TRANSPORT, "unknown Messenger transport", judge)]
    }

    fn follow_class(&self, models: &[&Model<'_>], class: &RenamedClass) -> Refusable<Change> {
        let mut change = Change::default();
        for model in models {
            let moved = Vec::from_iter(class.in_application(&model.app).map(|found| (found, class.new.clone())));
            wildcards::follow(model, &moved, None, &mut change);
        }
        Ok(change)
    }

    fn follow_namespace(&self, models: &[&Model<'_>], namespace: &MovedNamespace<'_>) -> Change {
        let mut change = Change::default();
        for model in models {
            let moved: Vec<_> =
                model.app.own_classes().filter_map(|class| Some((class, namespace.renamed(class.name())?))).collect();
            wildcards::follow(model, &moved, Some(namespace), &mut change);
        }
        change
    }
}

fn settings_in(section: &Section) -> &Node {
    section.content.get("framework").get("messenger").or(section.content.get("messenger"))
}

struct Transports {
    names: HashSet<String>,
    /// Something that is not read could define others.
    may_have_more: bool,
}

impl Transports {
    fn load(app: &App<'_>) -> Self {
        let mut names = HashSet::new();
        // A package's bundle can add settings as the container is built.
        let has_package = app.bundles().iter().any(|bundle| !bundle.is_own() && !bundle.is_plumbing());
        let mut may_have_more = has_package || app.has_builder_call(&["->transport("]);
        for settings in app.sections.iter().map(|section| settings_in(section)) {
            let transports = settings.get("transports");
            may_have_more |= [settings, transports].iter().any(|block| !block.is_array() && !block.is_null());
            for item in transports.items() {
                let name = item.name().or(item.node.get("name").text());
                may_have_more |= name.is_none_or(|name| name.contains('%'));
                names.extend(name.map(str::to_owned));
            }
        }
        Self { names, may_have_more }
    }
}

fn judge(model: &Model<'_>, link: &Link) -> Verdict {
    let transports = model.part(|| Transports::load(&model.app));
    // Symfony also takes the id of a transport's service.
    let written = link.target.name();
    let name = written.strip_prefix("messenger.transport.").unwrap_or(written);
    if transports.names.contains(written) || transports.names.contains(name) {
        return Verdict::Sound;
    }
    // What can define a service can define a transport.
    Verdict::of_undefined(model, SERVICE, name).doubtful_if(transports.may_have_more)
}

#[cfg(test)]
mod tests {
    const SETTINGS: &str = r"framework:
  messenger:
    failure_transport: lost
    transports:
      async: { dsn: 'sync://', failure_transport: failed }
      failed: 'sync://'
    routing:
      App\Placed: asnyc
      App\Gone: [async, messenger.transport.failed, '%app.transport%']
      'App\Mail\*': { senders: [mail], send_and_handle: true }
parameters: { app.transport: async }";

    fn check_with(other: (&str, &str)) -> Vec<String> {
        crate::testing::check(&[
            ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}}}"#),
            ("src/Placed.php", "<?php namespace App; class Placed {}"),
            ("config/packages/messenger.yaml", SETTINGS),
            other,
        ])
    }

    #[test]
    fn the_contributors_page_quotes_this_file() {
        let page = include_str!("../../../../../../docs/contributing/conventions.md");
        let blocks = page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next());
        let quoted: Vec<&str> = blocks.flat_map(str::lines).collect();
        assert!(!quoted.is_empty());
        for line in quoted {
            assert!(include_str!("mod.rs").contains(line), "{line}");
        }
    }

    #[test]
    fn what_symfony_would_refuse_is_found() {
        let findings = [
            "unknown Messenger transport lost",
            "unknown Messenger transport asnyc",
            r"missing class App\Gone",
            "unknown Messenger transport mail",
        ];
        assert_eq!(check_with(("config/bundles.php", "<?php return [];")), findings);
        let defining = "messenger: { transports: [{ name: lost }, { name: asnyc }, { name: mail }] }";
        assert_eq!(check_with(("config/packages/more.yaml", defining)), [findings[2]]);
    }

    #[test]
    fn no_transport_is_certainly_unknown_where_something_unread_could_define_it() {
        for unread in [
            ("config/bundles.php", r"<?php return [Acme\AcmeBundle::class => ['all' => true]];"),
            (
                "config/packages/more.php",
                "<?php return function ($config) { $config->messenger()->transport('lost'); };",
            ),
            ("config/packages/more.yaml", "framework: { messenger: { transports: '%transports%' } }"),
            ("config/packages/more.yaml", "imports: [absent.yaml]"),
        ] {
            assert_eq!(check_with(unread)[0], "possible unknown Messenger transport lost", "{unread:?}");
        }
    }
}
