//! The keys in a bundle's settings that its `Configuration` does not know.

mod vocabulary;

use std::rc::Rc;

use source::FileRange;
use syntax::Language;
use syntax::value::{Item, Node};
use vocabulary::{Keys, Vocabulary};

use crate::app::{Link, LinkKind, NameKind, Strength};
use crate::conventions::shared::{Convention, Model, Rule, Verdict, is_misspelling};

/// A key with those above it, as in `framework.session.name`.
const SETTING: NameKind = NameKind("setting");
const MISSPELT: LinkKind = LinkKind::new("misspelt");
const UNHEARD_OF: LinkKind = LinkKind::new("unheard of");

pub struct Settings;

impl Convention for Settings {
    /// Only a key that is not known gives a link.
    fn links_to_check(&self, model: &Model<'_>) -> Vec<Link> {
        let app = &model.app;
        let folders = app.bundles().iter().filter_map(|bundle| bundle.folder.as_deref()).chain([app.root.as_str()]);
        let vocabularies: Vec<Rc<Option<Vocabulary>>> =
            folders.map(|folder| app.once(folder, || Vocabulary::read(app, folder))).collect();
        let mut links = Vec::new();
        for section in app.sections.iter().filter(|section| Language::of(&section.file) == Some(Language::Yaml)) {
            for (root, settings) in section.content.entries() {
                let mut readable = vocabularies.iter().filter_map(|vocabulary| vocabulary.as_ref().as_ref());
                if let Some(vocabulary) = readable.find(|vocabulary| vocabulary.root == root) {
                    Walk { vocabulary, file: &section.file, links: &mut links }.below(
                        root,
                        settings,
                        Keys::Declared,
                        true,
                    );
                }
            }
        }
        links
    }

    fn rules(&self) -> Vec<Rule> {
        vec![Rule::new(SETTING, "unknown setting", |_, link| Verdict::Broken.doubtful_if(link.kind != MISSPELT))]
    }
}

struct Walk<'w> {
    vocabulary: &'w Vocabulary,
    file: &'w str,
    links: &'w mut Vec<Link>,
}

impl Walk<'_> {
    /// `is_sure` says that no key on the way here was of the application's choice.
    fn below(&mut self, path: &str, settings: &Node, keys: Keys, is_sure: bool) {
        for item @ Item { node, .. } in settings.items() {
            let key = item.name().unwrap_or_default().replace('-', "_");
            let path = format!("{path}.{key}");
            match keys {
                Keys::Free => return,
                Keys::Entries => self.below(&path, node, Keys::Declared, false),
                Keys::Declared | Keys::Normalised if key.is_empty() || self.vocabulary.has(&key) => {
                    self.below(&path, node, self.vocabulary.keys_below(&key), is_sure)
                }
                Keys::Declared | Keys::Normalised => {
                    let is_sure = is_sure && keys == Keys::Declared;
                    let is_misspelt = self.vocabulary.nodes().any(|known| is_misspelling(&key, known));
                    let kind = if is_misspelt && is_sure { MISSPELT } else { UNHEARD_OF };
                    let (place, target) = (FileRange::at(self.file, item.span()), SETTING.named(path));
                    self.links.extend((is_misspelt || is_sure).then_some(Link {
                        place,
                        target,
                        strength: Strength::Required,
                        kind,
                    }));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    const CONFIGURATION: &str = r"<?php namespace App; use Symfony\Component\Config\Definition\Builder\TreeBuilder;
        class Configuration { function getConfigTreeBuilder() {
            $tree = new TreeBuilder('shop');
            $tree->getRootNode()->fixXmlConfig('till')->children()
                ->scalarNode('currency')->end()
                ->arrayNode('session')->canBeEnabled()->validate()->always()->end()->children()->scalarNode('lifetime')->end()->end()->end()
                ->arrayNode('limit')->beforeNormalization()->always()->end()->children()->scalarNode('rate')->end()->end()->end()
                ->arrayNode('labels')->scalarPrototype()->end()->end()
                ->arrayNode('tills')->arrayPrototype()->children()->scalarNode('printer')->end()->end()->end()->end();
        } }";

    fn check(settings: &str) -> Vec<String> {
        crate::testing::check(&[
            ("src/DependencyInjection/Configuration.php", CONFIGURATION),
            ("config/packages/shop.yaml", settings),
        ])
    }

    #[test]
    fn a_misspelt_key_is_found() {
        assert_eq!(check("shop: { curency: EUR }"), ["unknown setting shop.curency"]);
        assert_eq!(
            check("when@prod: { shop: { session: { lifetmie: 1 } } }"),
            ["unknown setting shop.session.lifetmie"]
        );
        assert_eq!(check("shop: { tills: { a: { priner: b } } }"), ["possible unknown setting shop.tills.a.priner"]);
        assert_eq!(check("shop: { colour: red }"), ["possible unknown setting shop.colour"]);
    }

    #[test]
    fn a_key_that_the_application_chooses_is_not() {
        let settings = "{ shop: { session: { enabled: true }, labels: { curency: a }, tills: { priner: { printer: a } }, till: ~, limit: { api: 1 } }, other: { curency: a } }";
        assert_eq!(check(settings), [""; 0]);
    }
}
