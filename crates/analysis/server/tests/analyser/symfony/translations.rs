//! Catalogues, the uses of their keys, and the rename of a key.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::json;

use super::application::{Application, NOTHING};
use super::plans::{seeded, with_bom_and_crlf};

const ENGLISH: &str = "translations/messages.en.yaml";
const POSTS: &str = "post:\n  title: Title\n  body: Body\n";
const PAGE: &str = "templates/page.html.twig";
const XLIFF_1: &str = r#"<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file><body>
<trans-unit id="1" resname="post.title"><source>Title</source><target>Titel</target></trans-unit>
<trans-unit id="2"><source>post.body</source><target>post.title</target></trans-unit>
</body></file></xliff>"#;
const XLIFF_2: &str = r#"<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0"><file id="f">
<unit id="1" name="post.title"><segment><source>post.title</source><target>Titre</target></segment></unit>
<unit id="2"><segment><source>post.body</source></segment></unit>
</file></xliff>"#;
const TRANSLATOR: &str = r"\Symfony\Contracts\Translation\TranslatorInterface";
const FORM: &str =
    r"use Symfony\Component\Form\FormBuilderInterface; use Symfony\Component\OptionsResolver\OptionsResolver;";

fn in_four_formats() -> Application {
    Application::with(&[
        (ENGLISH, POSTS),
        ("translations/messages.de.xlf", XLIFF_1),
        ("translations/messages+intl-icu.fr.xliff", XLIFF_2),
        ("translations/messages.it.php", "<?php return ['post' => ['title' => 'title']];"),
    ])
}

fn uses(application: &Application, key: &str) -> Vec<String> {
    application.ask("uses", json!({ "query": "list", "listing": "translations", "name": key }))
}

#[test]
fn a_key_is_listed_once_with_its_locales() {
    let request = json!({ "query": "list", "listing": "translations" });
    let application = in_four_formats();
    let answer = crate::ask_once(application.root(), &request);
    let row = |key, locales: &[&str], line| json!({ "key": key, "domain": "messages", "locales": locales, "file": ENGLISH, "line": line });
    assert_eq!(
        serde_json::to_value(answer).unwrap()["results"],
        json!([row("post.body", &["de", "en", "fr"], 3), row("post.title", &["de", "en", "fr", "it"], 2)])
    );
}

#[test]
fn catalogues_are_found_where_the_settings_and_own_bundles_have_them() {
    let application = Application::with(&[
        (
            "config/packages/t.yaml",
            "framework: { translator: { default_path: '%kernel.project_dir%/i18n', paths: [more] } }",
        ),
        ("config/bundles.php", r"<?php return [App\Shop\ShopBundle::class => ['all' => true]];"),
        ("src/Shop/ShopBundle.php", r"<?php namespace App\Shop; class ShopBundle {}"),
        ("src/Shop/Resources/translations/shop.en.yml", "a: A"),
        ("i18n/deep/admin.mail.en.yaml", "b: B"),
        ("more/messages.en.yaml", "c: C"),
        (ENGLISH, "unused: U"),
    ]);
    assert_eq!(
        application.list("translations"),
        [
            "i18n/deep/admin.mail.en.yaml:1 b admin.mail",
            "more/messages.en.yaml:1 c messages",
            "src/Shop/Resources/translations/shop.en.yml:1 a shop"
        ]
    );
}

#[test]
fn twig_gives_each_use_its_domain() {
    for (template, domain) in [
        ("{{ 'a.b'|trans }}", "messages#a.b"),
        ("{{ (x ? 'a.b' : 'c')|trans({}, 'admin')|upper }}", "admin#a.b"),
        ("{{ 'a.b'|trans(domain: 'admin') }}", "admin#a.b"),
        ("{{ 'a.b'|trans({}, domain) }}", "a.b possible"),
        ("{% trans with {from: 1} from 'admin' into 'de' %} a.b {% endtrans %}", "admin#a.b"),
        ("{% block a 'a.b'|trans %}{% trans_default_domain 'admin' %}", "admin#a.b"),
        ("{% block a %}{{ 'a.b'|trans }}{% endblock %}{% trans_default_domain 'admin' %}", "admin#a.b"),
        ("{% block a %}{% trans_default_domain 'admin' %}{% endblock %}{{ 'a.b'|trans }}", "messages#a.b"),
        ("{% trans_default_domain 'admin' %}{{ t('a.b')|trans }}", "messages#a.b"),
        ("{% trans_default_domain 'admin' %}<twig:A :b=\"'a.b'|trans\"></twig:A>", "admin#a.b"),
        ("{% trans_default_domain 'admin' %}<twig:A>{{ 'a.b'|trans }}</twig:A>", "a.b possible"),
        ("{% trans_default_domain 'admin' %}<twig:A />{# <twig:B> #}{{ 'a.b'|trans }}", "admin#a.b"),
    ] {
        let application = Application::with(&[(PAGE, template)]);
        assert_eq!(uses(&application, "a.b"), [format!("{PAGE}:1 translated {domain}")], "{template}");
    }
    for template in ["{{ \"#{x}a.b\"|trans }}", "{{ f('a.b')|trans }}", "{{ 'a.b'|upper|trans }}", "{{ x.t('a.b') }}"] {
        assert_eq!(uses(&Application::with(&[(PAGE, template)]), "a.b"), NOTHING, "{template}");
    }
}

#[test]
fn php_gives_each_use_its_domain() {
    let build =
        "function build(FormBuilderInterface $builder) { $builder->add('x')->add('y', null, ['help' => 'a.b']); }";
    let defaults = "function options(OptionsResolver $r) { $r->setDefaults(['translation_domain' => 'forms']); }";
    for (code, expected) in [
        (format!("function a({TRANSLATOR} $any) {{ $any->trans('a.b', [], 'admin'); }}"), "translated admin#a.b"),
        ("$this->translator->trans('a.b', [], 'admin');".to_owned(), "translated a.b possible"),
        ("$mailer->trans('a.b');".to_owned(), "translated a.b possible"),
        (r"use function Symfony\Component\Translation\t; t('a.b');".to_owned(), "translated messages#a.b"),
        (r"new \Symfony\Component\Translation\TranslatableMessage('a.b', domain: 'x');".to_owned(), "translated x#a.b"),
        (format!("{FORM} class A {{ {build} }}"), "form text messages#a.b"),
        (format!("{FORM} class A {{ {build} {defaults} }}"), "form text forms#a.b"),
        (format!("{FORM} class A {{ {build} }} $o = ['translation_domain' => 'x'];"), "form text a.b possible"),
        (
            r"use Symfony\Component\Validator\Constraints as C; class A { #[C\Length(minMessage: 'a.b')] public $a; }"
                .to_owned(),
            "constraint message validators#a.b",
        ),
    ] {
        let application = Application::with(&[("src/A.php", &code)]);
        assert_eq!(uses(&application, "a.b"), [format!("src/A.php:1 {expected}")], "{code}");
    }
}

#[test]
fn a_missing_key_is_certain_only_where_nothing_else_could_have_it() {
    let page = "{{ 'post.title'|trans }}{{ 'Some text'|trans }}{{ ('post.' ~ x)|trans }}{{ 'a.b'|trans({}, d) }}\n\
                {{ 'post.titel'|trans }}\n{{ 'other.key'|trans }}\n{{ 'post.title'|trans({}, 'shop') }}";
    let application = Application::with(&[(ENGLISH, POSTS), (PAGE, page)]);
    let finding = |line, name| format!("{PAGE}:{line} unknown translation key {name}");
    assert_eq!(
        application.check(),
        [finding(2, "messages#post.titel"), finding(3, "messages#other.key"), finding(4, "shop#post.title")]
    );
    application.write("config/bundles.php", r"<?php return [Acme\ShopBundle::class => ['all' => true]];");
    assert_eq!(application.check(), [finding(2, "messages#post.titel"), finding(3, "messages#other.key possible")]);
    application.write("translations/messages.de.po", "");
    assert_eq!(application.check(), NOTHING);
    assert_eq!(application.ask("unresolved", json!({ "query": "check" })).len(), 2);
}

#[test]
fn a_rename_changes_every_locale_and_no_text() {
    let application = in_four_formats();
    application.write(PAGE, "{{ 'post.title'|trans }} {% trans %}post.title{% endtrans %} {{ post.title }}");
    application.write(
        "src/A.php",
        &format!("class A {{ const KEY = 'post.title'; function a({TRANSLATOR} $t) {{ $t->trans(self::KEY); }} }}"),
    );
    assert_eq!(application.rename("translation", "post.title", "post.name", None), NOTHING);
    assert_eq!(application.read(ENGLISH), POSTS.replace("title", "name"));
    assert_eq!(application.read("translations/messages.de.xlf"), XLIFF_1.replacen("post.title", "post.name", 1));
    assert_eq!(application.read("translations/messages+intl-icu.fr.xliff"), XLIFF_2.replace("post.title", "post.name"));
    assert!(application.read("translations/messages.it.php").contains("['name' => 'title']"));
    assert_eq!(application.read(PAGE), "{{ 'post.name'|trans }} {% trans %}post.name{% endtrans %} {{ post.title }}");
    assert!(application.read("src/A.php").contains("KEY = 'post.name'"));

    assert_eq!(application.rename("translation", "post.body", "page.text", None), NOTHING);
    let french = application.read("translations/messages+intl-icu.fr.xliff");
    assert!(french.contains(r#"<unit name="page.text" id="2"><segment><source>post.body<"#), "{french}");
}

#[test]
fn a_nested_key_moves_to_its_new_parent() {
    let catalogue = "a:\n  b:\n    c: |\n      One\n\n      Two\n# Next\nd:\n  e: E # why\n  f: F\n";
    for (old, new, expected) in [
        ("a.b.c", "d.g", "# Next\nd:\n  e: E # why\n  f: F\n  g: |\n    One\n\n    Two\n"),
        ("d.e", "x.y", "a:\n  b:\n    c: |\n      One\n\n      Two\n# Next\nd:\n  f: F\nx:\n  y: E # why\n"),
        ("d.f", "a.b.c.z", "a:\n  b:\n    c: |\n      One\n\n      Two\n    c.z: F\n# Next\nd:\n  e: E # why\n"),
    ] {
        for save in [str::to_owned, with_bom_and_crlf] {
            let application = Application::with(&[(ENGLISH, &save(catalogue))]);
            assert_eq!(application.rename("translation", old, new, None), NOTHING);
            assert_eq!(application.read(ENGLISH), save(expected));
        }
    }
}

#[test]
fn what_may_be_the_key_is_listed_and_a_namesake_is_not() {
    let application = Application::with(&[
        (ENGLISH, POSTS),
        ("translations/admin.en.yaml", POSTS),
        ("templates/computed.html.twig", "{{ ('post.' ~ field)|trans }}"),
        ("templates/joined.html.twig", "{{ ('post.ti' ~ 'tle')|trans }}"),
        ("templates/namesake.html.twig", "{{ 'post.title'|trans({}, 'admin') }}{{ ('post.' ~ x)|trans({}, 'admin') }}"),
        ("src/Menu.php", "$label = 'post.title';"),
        ("src/Table.php", "$key = sprintf('post.%s', $column);"),
    ]);
    assert_eq!(
        application.rename("translation", "post.title", "post.name", Some("messages")),
        [
            "left templates/joined.html.twig",
            "uncertain src/Menu.php",
            "cautions src/Table.php",
            "cautions templates/computed.html.twig"
        ]
    );
    assert_eq!(application.read("translations/admin.en.yaml"), POSTS);
}

#[test]
fn what_cannot_be_renamed_is_refused() {
    let application = Application::with(&[
        (ENGLISH, POSTS),
        ("translations/admin.en.yaml", "post: { title: T, flow: F }"),
        ("translations/messages.de.yaml", "Save: Speichern"),
        ("translations/mail.en.yaml", "hello: Hello"),
        ("translations/mail.de.po", "msgid \"hello\""),
        ("translations/validators.en.yaml", "too.long: Long"),
        ("vendor/symfony/validator/Resources/translations/validators.de.yaml", "too.long: Lang"),
    ]);
    for (old, new, domain, reason) in [
        ("post.title", "post.name", None, "in the domains `admin`, `messages`; choose one with `domain`"),
        ("post.body", "post.name", Some("admin"), "no catalogue of the domain `admin` has"),
        ("post.none", "post.name", None, "no catalogue of the project has"),
        ("post.body", "post.title", None, "is taken at `translations/messages.en.yaml:2`"),
        ("post.body", "it's", None, "not a valid name"),
        ("post.flow", "page.flow", None, "as `translations/admin.en.yaml` is written"),
        ("Save", "action.save", None, "its own text in the locale `en`"),
        ("hello", "greeting", None, "`translations/mail.de.po` may have `hello` and cannot be read"),
        ("too.long", "too.big", None, "belongs to a dependency"),
    ] {
        let refusal = application.refusal("translation", old, new, domain);
        assert!(refusal.contains(reason), "{refusal}");
    }
}

/// Each key is three parts long, so that none is the parent of another.
fn nested_yaml(keys: &BTreeSet<String>, step: usize) -> String {
    let mut yaml = String::new();
    let mut previous: Vec<&str> = Vec::new();
    for key in keys {
        let parts: Vec<&str> = key.split('.').collect();
        let shared = parts.iter().zip(&previous).take_while(|(part, earlier)| part == earlier).count();
        for (depth, part) in parts.iter().enumerate().skip(shared) {
            let text = if depth == 2 { format!(" Text of {key}") } else { String::new() };
            yaml += &format!("{}{part}:{text}\n", " ".repeat(depth * step));
        }
        previous = parts;
    }
    yaml
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_nested_key_can_take_any_free_name(
        keys in prop::collection::btree_set("[ab]\\.[ab]\\.[abc]", 1..7),
        chosen: prop::sample::Index,
        new in "[abc](\\.[abc]){0,3}",
        step in 1..5_usize,
        ends_with_break: bool,
    ) {
        prop_assume!(keys.iter().all(|key| !format!("{key}.").starts_with(&format!("{new}."))));
        let old = keys.iter().nth(chosen.index(keys.len())).unwrap();
        let yaml = nested_yaml(&keys, step);
        let application = Application::with(&[(ENGLISH, if ends_with_break { &yaml } else { yaml.trim_end() })]);
        application.rename("translation", old, &new, None);
        let rows = application.list("translations");
        let listed: BTreeSet<&str> = rows.iter().filter_map(|row| row.split(' ').nth(1)).collect();
        let expected: BTreeSet<&str> = keys.iter().map(|key| if key == old { &new } else { key }.as_str()).collect();
        prop_assert_eq!(listed, expected);
        prop_assert_eq!(application.read(ENGLISH).matches("Text of").count(), keys.len());
    }
}

#[test]
fn a_forms_text_follows_the_only_domain_that_has_it() {
    let form = r"function build(\Symfony\Component\Form\FormBuilderInterface $builder) {
        $builder->add('a', null, ['translation_domain' => 'other']);
        $builder->add('post.title', null, ['label' => 'post.title'])->add('b', null, ['label' => 'post.gone']);
        $builder->add('sentAt'); }";
    let catalogue = "post.title: A\nSent at: B";
    let application = Application::with(&[("src/form.php", form), ("translations/messages.en.yaml", catalogue)]);
    assert_eq!(application.check(), ["src/form.php:3 unknown translation key post.gone possible"]);
    assert_eq!(application.rename("translation", "post.title", "post.name", None), ["uncertain src/form.php"]);
    assert_eq!(
        application.read("src/form.php").matches("add('post.title', null, ['label' => 'post.name'])").count(),
        1
    );
    assert_eq!(application.rename("translation", "Sent at", "sent", None), ["cautions src/form.php"]);
}

#[test]
fn a_key_cannot_take_the_name_of_a_parent() {
    let application = Application::with(&[("translations/messages.en.yaml", "post:\n  title: A\nother:\n  one: B\n")]);
    assert!(application.refusal("translation", "post.title", "other", None).contains("cannot become `other`"));
}
