//! Blocks that nothing displays, and the rename of a block.

use proptest::prelude::*;

use super::application::{Application, NOTHING};
use super::plans::{seeded, with_bom_and_crlf};

const BASE: &str = "templates/base.html.twig";
const PAGE: &str = "templates/page.html.twig";
const CARD: &str = "templates/components/Card.html.twig";
const EXTENDS: &str = "{% extends 'base.html.twig' %}";
const CONTROLLER: &str = r"class Pages extends \Symfony\Bundle\FrameworkBundle\Controller\AbstractController";

/// The page is rendered, and has the block `side`.
fn with_page(files: &[(&str, &str)]) -> Application {
    let controller = format!("{CONTROLLER} {{ function page() {{ $this->render('page.html.twig'); }} }}");
    let page = format!("{EXTENDS}{{% block side %}}{{% block inner '' %}}{{% endblock %}}");
    Application::with(&[&[("src/Pages.php", controller.as_str()), (PAGE, page.as_str())], files].concat())
}

fn finding(name: &str) -> String {
    format!("{PAGE}:1 block that is never displayed {name}")
}

#[test]
fn a_block_that_no_ancestor_has_is_found() {
    assert_eq!(with_page(&[(BASE, "{% block body '' %}")]).check(), [finding("side")]);
    for page in [
        "{% embed 'base.html.twig' %}{% block side '' %}{% endembed %}",
        "<twig:Card><twig:block name=\"side\">a</twig:block></twig:Card>",
        "{% component Card %}{% block side '' %}{% endcomponent %}",
    ] {
        assert_eq!(with_page(&[(PAGE, page), (CARD, "{% block content '' %}")]).check(), [finding("side")], "{page}");
    }
}

#[test]
fn a_block_that_something_may_display_is_not_found() {
    let asks = format!("{CONTROLLER} {{ function page() {{ $this->renderBlock('page.html.twig', 'side'); }} }}");
    for files in [
        &[(BASE, "{% if app.debug %}{% block side '' %}{% endif %}")][..],
        &[(BASE, "{{ block('side') }}")],
        &[(BASE, "{{ block('si' ~ app.rest) }}")],
        &[(BASE, "{% use 'a.html.twig' %}"), ("templates/a.html.twig", "{% block side '' %}")],
        &[(BASE, "{% use 'a.html.twig' with b as side %}"), ("templates/a.html.twig", "{% block b '' %}")],
        &[(BASE, "{% extends layout %}")],
        &[(BASE, "{% extends '@Admin/layout.html.twig' %}")],
        &[(BASE, "<twig:Card>{{ block(outerBlocks.side) }}</twig:Card>"), (CARD, "")],
        &[("templates/a.html.twig", "{{ block('side', 'page.html.twig') }}")],
        &[("src/Pages.php", &asks)],
        &[("src/Mailer.php", "$template->renderBlock('side');")],
        &[(PAGE, "{% extends 'base.html.twig' %}{% set a %}{% block side '' %}{% endset %}")],
        &[(PAGE, "{% extends 'base.html.twig' %}{% form_theme app.form _self %}{% block _post_title_row '' %}")],
    ] {
        assert_eq!(with_page(files).check(), NOTHING, "{files:?}");
    }
}

#[test]
fn a_template_that_may_be_asked_for_single_blocks_is_only_doubted() {
    assert_eq!(with_page(&[("src/Pages.php", "")]).check(), [finding("side possible")]);
    assert_eq!(with_page(&[("src/Mailer.php", "$template->renderBlock($name);")]).check(), [finding("side possible")]);
}

#[test]
fn a_rename_changes_the_whole_family_and_nothing_else() {
    let family = [
        (
            BASE,
            "{% use 'parts.html.twig' %}\n{% if block('NAME') is defined %}é{{ block(a ? 'NAME' : 'b') }}{% endif %}",
        ),
        ("templates/parts.html.twig", "{% block NAME %}{{ side }} side{% endblock NAME %}{# block side #}"),
        (PAGE, "{% extends 'base.html.twig' %}\n{% block NAME side|default('side') %}"),
        (
            "templates/a.html.twig",
            "{% embed 'page.html.twig' %}\n{%- block NAME '' %}{% endembed %}{% block side '' %}",
        ),
        ("templates/b.html.twig", "{{ block('NAME', 'page.html.twig') }}{% use 'base.html.twig' with NAME as b %}"),
        (CARD, "{% extends 'base.html.twig' %}"),
        (
            "templates/c.html.twig",
            "<twig:Card side=\"a > b\">\n<twig:block name=\"NAME\">side</twig:block></twig:Card>",
        ),
    ];
    let php =
        format!("{CONTROLLER} {{ function a() {{ $this->renderBlock('page.html.twig', 'NAME', ['side' => 1]); }} }}");
    for save in [str::to_owned, with_bom_and_crlf] {
        let application = Application::with(&[("src/Pages.php", &php.replace("NAME", "side"))]);
        for (file, text) in family {
            application.write(file, &save(&text.replace("NAME", "side")));
        }
        assert_eq!(application.rename("block", "side", "aside", Some("page.html.twig")), NOTHING);
        for (file, text) in family {
            assert_eq!(application.read(file), save(&text.replace("NAME", "aside")));
        }
        assert!(application.read("src/Pages.php").ends_with(&php.replace("NAME", "aside")));
    }
}

#[test]
fn what_may_be_the_block_is_listed() {
    let application = with_page(&[
        (BASE, "{% block side '' %}\n{{ block(name) }}"),
        ("templates/loose.html.twig", "{% extends layout %}{% block side '' %}"),
        ("templates/joined.html.twig", "{{ block('si' ~ 'de', 'base.html.twig') }}"),
        ("src/Mailer.php", "$template->renderBlock('side');"),
    ]);
    assert_eq!(
        application.rename("block", "side", "aside", Some(BASE)),
        [
            "left templates/joined.html.twig",
            "uncertain src/Mailer.php",
            "uncertain templates/loose.html.twig",
            "cautions templates/base.html.twig"
        ]
    );
}

#[test]
fn what_cannot_be_renamed_is_refused() {
    let application = with_page(&[
        (BASE, "{% block side '' %}{% block title '' %}"),
        ("templates/mail.html.twig", "{% block title '' %}"),
        ("config/packages/twig.yaml", "twig: { paths: { vendor/acme: Acme }, form_themes: [theme.html.twig] }"),
        ("vendor/acme/layout.html.twig", "{% block menu '' %}"),
        ("templates/acme.html.twig", "{% extends '@Acme/layout.html.twig' %}{% block menu '' %}"),
        ("templates/admin.html.twig", "{% extends '@Admin/layout.html.twig' %}{% block tools '' %}"),
        ("templates/loose.html.twig", "{% extends layout %}{% block foot '' %}"),
        ("templates/theme.html.twig", "{% block money_widget '' %}{% block form_start '' %}"),
        (CARD, "{% block content '' %}"),
        ("templates/cards.html.twig", "<twig:Card>a</twig:Card>"),
    ]);
    for (old, new, template, reason) in [
        ("title", "heading", None, "2 unrelated blocks are called `title`"),
        ("side", "aside", Some("mail.html.twig"), "`mail.html.twig` has no block `side`"),
        ("none", "some", None, "does not define `none`"),
        ("side", "inner", None, "is taken at `templates/page.html.twig:1`"),
        ("side", "a-b", None, "not a valid name"),
        ("menu", "nav", None, "belongs to a dependency: `vendor/acme/layout.html.twig`"),
        ("tools", "kit", None, "may take `tools` from `@Admin/layout.html.twig`"),
        ("foot", "footer", None, "from a computed template"),
        ("money_widget", "cash_widget", None, "a form finds `money_widget`"),
        ("form_start", "opening", None, "a form finds `form_start`"),
        ("content", "body", None, "fills `content` without naming it"),
    ] {
        let refusal = application.refusal("block", old, new, template);
        assert!(refusal.contains(reason), "{refusal}");
    }
}

const PIECES: [&str; 10] = [
    "{{ block('NAME') }}",
    "{{ side ~ \"side#{side}\"|upper ~ block(\"NAME\") }}",
    "{{ 'it\\'s' ~ block('NAME') }}",
    "<twig:Card :a=\"block('NAME')\" />",
    "<twig:Card>{{ block(outerBlocks.NAME) }}</twig:Card>",
    "{# {{ block('side') }} <twig:Card> #}",
    "{% verbatim %}{% block side %}<twig:Card>{% endverbatim %}",
    "{{ post.block('side') }}",
    "side é",
    "\r\n",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn only_the_block_changes_whatever_stands_around_it(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..8)) {
        let template = pieces.concat() + "{% block NAME %}{% endblock NAME %}";
        let application = Application::with(&[(BASE, &template.replace("NAME", "side")), (CARD, "")]);
        prop_assert_eq!(application.rename("block", "side", "aside", None), NOTHING);
        prop_assert_eq!(application.read(BASE), template.replace("NAME", "aside"));
    }
}
