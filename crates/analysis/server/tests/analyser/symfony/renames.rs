//! What a rename rewrites, lists and refuses. Acceptance has Symfony judge the renames of a whole application.

use proptest::prelude::*;

use super::application::{Application, NOTHING};
use super::plans::seeded;

const SHOP: &str = "#[Route('/shop', name: 'shop_')]\nclass Shop {\n#[Route('/', name: 'list')] function list() {}\n\
                    #[Route('/one')] function show() {} }";
const SERVICES: &str = "config/services.yaml";

/// In `files`, `§` stands for the name. Each must come out with the new one there, and with no other change.
#[track_caller]
fn assert_follows(kind: &str, old: &str, new: &str, files: &[(&str, &str)]) {
    let application = Application::with(&[]);
    for (path, text) in files {
        application.write(path, &text.replace('§', old));
    }
    assert_eq!(application.rename(kind, old, new, None), NOTHING);
    for (path, text) in files {
        let after = application.read(path);
        assert!(after.ends_with(&text.replace('§', new)), "{path}: {after}");
    }
}

#[test]
fn a_namesake_on_the_same_line_is_listed_and_not_rewritten() {
    let link = "<a href=\"{{ path('shop_list') }}\" class=\"{{ 'shop_list' }}\">shop_list</a>";
    let application = Application::with(&[("src/Shop.php", SHOP), ("templates/a.html.twig", link)]);
    assert_eq!(application.rename("route", "shop_list", "shop_index", None), ["uncertain templates/a.html.twig"]);
    assert_eq!(application.read("templates/a.html.twig"), link.replacen("shop_list", "shop_index", 1));
    assert!(application.read("src/Shop.php").contains("name: 'index')] function list()"));
    assert_eq!(application.check(), NOTHING);
}

#[test]
fn a_use_that_is_put_together_follows_only_if_its_last_part_is_enough() {
    let (joined, split) = ("{{ path('shop_' ~ 'list') }}", "{{ path('shop_li' ~ 'st') }}");
    let application = Application::with(&[
        ("src/Shop.php", SHOP),
        ("templates/a.html.twig", joined),
        ("templates/b.html.twig", split),
    ]);
    assert_eq!(application.rename("route", "shop_list", "shop_index", None), ["left templates/b.html.twig"]);
    assert_eq!(application.read("templates/a.html.twig"), "{{ path('shop_' ~ 'index') }}");
    assert_eq!(application.read("templates/b.html.twig"), split);
}

#[test]
fn a_computed_name_is_said_if_its_start_fits() {
    let application = Application::with(&[
        ("src/Shop.php", SHOP),
        ("templates/fits.html.twig", "{{ path('shop_' ~ page) }}"),
        ("templates/other.html.twig", "{{ path('blog_' ~ page) }} {{ path(page) }}"),
    ]);
    assert_eq!(application.rename("route", "shop_list", "shop_index", None), ["cautions templates/fits.html.twig"]);
}

#[test]
fn a_computed_name_is_known_through_its_end_a_constant_and_a_variable() {
    let application = Application::with(&[
        ("src/Shop.php", SHOP),
        ("src/Names.php", "class Names { const PRE = 'shop_'; }"),
        ("templates/constant.html.twig", r"{{ path(constant('App\\Names::PRE') ~ page) }}"),
        ("templates/end.html.twig", "{{ path(area ~ '_list') }}"),
        ("templates/other.html.twig", "{{ path('shop_' ~ page ~ '_edit') }} {{ path(area ~ '_show') }}"),
        ("templates/variable.html.twig", "{% set route = 'shop_' ~ page %}{{ path(route) }}"),
        ("templates/whole.html.twig", r"{{ path(constant('App\\Names::PRE') ~ 'list') }}"),
    ]);
    let listed = ["constant", "end", "variable"].map(|name| format!("cautions templates/{name}.html.twig"));
    assert_eq!(application.rename("route", "shop_list", "shop_index", None), listed);
    assert!(application.read("templates/whole.html.twig").ends_with("~ 'index') }}"));
}

#[test]
fn a_file_that_is_not_in_utf8_keeps_its_other_bytes() {
    let application = Application::with(&[("src/Shop.php", SHOP)]);
    let path = application.root().join("templates/b.html.twig");
    std::fs::write(&path, b"caf\xe9 {{ path('shop_list') }}").unwrap();
    assert_eq!(application.rename("route", "shop_list", "shop_index", None), NOTHING);
    assert_eq!(std::fs::read(path).unwrap(), b"caf\xe9 {{ path('shop_index') }}");
}

#[test]
fn a_route_follows_through_constants_parameters_and_aliases() {
    let page = r"class Page extends \Symfony\Bundle\FrameworkBundle\Controller\AbstractController {
        const NEXT = Names::LOGIN;
        #[Route('/login',
            name: Names::LOGIN)] function f() { $this->redirectToRoute(self::NEXT); } }";
    let security = "parameters: { app.login: § }\nsecurity: { firewalls: { main: { form_login: { login_path: '%app.login%' } } } }";
    let files = [
        ("src/Names.php", "class Names { const LOGIN = '§'; }"),
        ("src/Page.php", page),
        ("config/packages/security.yaml", security),
        ("config/routes/old.yaml", "older: { alias: § }\nback: { resource: ../back.xml }"),
        ("config/back.xml", "<routes><route id=\"a&amp;b\" alias=\"§\"/></routes>"),
    ];
    assert_follows("route", "sign_in", "log_in", &files);
}

#[test]
fn a_route_keeps_the_prefix_of_its_import() {
    let import = "admin: { resource: ../admin.yaml, name_prefix: admin_ }";
    let application =
        Application::with(&[("config/routes/a.yaml", import), ("config/admin.yaml", "list: { path: /list }")]);
    assert!(application.refusal("route", "admin_list", "staff_list", None).contains("may share a prefix"));
    assert_eq!(application.rename("route", "admin_list", "admin_all", None), NOTHING);
    assert_eq!(application.read("config/admin.yaml"), "all: { path: /list }");
}

#[test]
fn a_definition_that_a_later_one_replaces_follows_too() {
    let twice =
        |kind, first, second, text| assert_follows(kind, "app.old", "app.new", &[(first, text), (second, text)]);
    twice("parameter", "config/packages/a.yaml", SERVICES, "parameters: { §: 1 }");
    twice("service", "config/packages/a.yaml", SERVICES, "services: { §: { class: A } }");
    twice("route", "config/routes/a.yaml", "config/routes/b.yaml", "§: { path: /a }");
}

#[test]
fn a_parameter_follows_behind_escapes_and_anchors() {
    let yaml = "parameters:\n  §: 1\n  a: &a \"caf\\u00e9\\t%§%\"\n  b: *a\n  c: 'it''s\n    %§% %env(default:§:A)%'\nimports: [a.xml, a.php]";
    let php = r#"<?php return function ($c) { $c->parameters()->set('e', "\x41\\ %§%")->set('f', param('§')); };"#;
    let files = [
        (SERVICES, yaml),
        ("config/a.xml", "<container><parameters><parameter key=\"d\">&lt;%§%</parameter></parameters></container>"),
        ("config/a.php", php),
        (
            "src/Page.php",
            "#[Route('/%§%')] class Page { #[Route('/{a}', requirements: ['a' => '%§%'])] function f() {} }",
        ),
    ];
    assert_follows("parameter", "app.size", "app.length", &files);
}

#[test]
fn a_service_follows_in_each_notation() {
    let yaml = "imports: [a.xml]\nservices:\n  §: { class: A }\n  app.short: '@§'\n  \
                app.made: { class: A, factory: ['@§', make], arguments: ['@?§'] }";
    let xml = r#"<container><services><service id="app.x"><factory service="§" method="make"/><argument id="§"/></service></services></container>"#;
    let routes = "a: { path: /a, controller: §::show }";
    assert_follows(
        "service",
        "app.maker",
        "app.builder",
        &[(SERVICES, yaml), ("config/a.xml", xml), ("config/routes/a.yaml", routes)],
    );
}

#[test]
fn twigs_callables_follow_where_they_are_declared_and_called() {
    for (kind, class, template) in [
        ("twig_function", "TwigFunction", "{{ §(1) }}"),
        ("twig_filter", "TwigFilter", "{{ 1|§ }}{% apply § %}{% endapply %}"),
        ("twig_test", "TwigTest", "{{ 1 is not § }}"),
    ] {
        let extension = format!(r"class Extension {{ function all() {{ return [new \Twig\{class}('§', 'abs')]; }} }}");
        assert_follows(kind, "big", "huge", &[("src/Extension.php", &extension), ("templates/a.html.twig", template)]);
    }
}

#[test]
fn a_parameter_that_symfony_may_read_is_said() {
    let shared = |old| {
        let parameters = "parameters: { router.request_context.host: a, app.host: b }";
        Application::with(&[(SERVICES, parameters)]).rename("parameter", old, "app.other", None)
    };
    assert_eq!(shared("router.request_context.host"), ["cautions config/services.yaml"]);
    assert_eq!(shared("app.host"), NOTHING);
}

#[test]
fn what_cannot_be_done_is_refused() {
    let application = Application::with(&[
        ("src/Shop.php", SHOP),
        ("templates/a.html.twig", ""),
        ("config/routes/home.yaml", "home: { path: / }"),
    ]);
    for (kind, old, new, reason) in [
        ("route", "shop_list", "store_list", "is not spelled at `src/Shop.php:3`"),
        ("route", "shop_list", "shop_app_shop_show", "is taken at `src/Shop.php:4`"),
        ("route", "shop_list", "shop_'.evil().'", "is not a valid name"),
        ("route", "nowhere", "somewhere", "does not define `nowhere`"),
        ("route", "home", "null", "`config/routes/home.yaml` would not read `null` as a name"),
        ("template", "a.html.twig", "base.html.twig", "is taken by `templates/base.html.twig`"),
        ("template", "a.html.twig", "b/../../b.html.twig", "is not a valid name"),
        ("template", "a.html.twig", "@Admin/a.html.twig", "is in another namespace"),
        ("template", "a.html.twig", "a.txt.twig", "Twig escapes by a template's ending"),
        ("twig_function", "biggest", "path", "is taken by Symfony"),
        ("twig_test", "big", "not", "a word of Twig's own"),
        ("twig_test", "very big", "huge", "a name with a space"),
        ("parameter", "app.site", "kernel.debug", "is taken by Symfony"),
        ("service", r"App\Shop", "shop", "rename the class"),
        ("colour", "red", "blue", "is no kind that can be renamed"),
    ] {
        let refusal = application.refusal(kind, old, new, None);
        assert!(refusal.contains(reason), "{new}: {refusal}");
    }
}

#[test]
fn a_constants_other_use_is_said() {
    let orders =
        "class Orders { const NAME = 'orders';\n#[Route('/'.self::NAME, name: self::NAME)] function list() {} }";
    let application = Application::with(&[("src/Orders.php", orders)]);
    let change = application.plan("route", "orders", "sales", None).unwrap();
    let [other_use] = &change.uncertain[..] else { panic!("{change:?}") };
    assert_eq!(other_use.reason, "the value of `NAME` changes here too");
    assert!(application.read("src/Orders.php")[..other_use.range.end as usize].ends_with("'/'.self::NAME"));
}

#[test]
fn a_constant_that_is_a_part_of_another_name_is_not_rewritten() {
    let orders = "class Orders { const NAME = 'orders';\n#[Route('/a', name: self::NAME)] function a() {}\n\
                  #[Route('/b', name: self::NAME.'_new')] function b() {} }";
    let application = Application::with(&[("src/Orders.php", orders)]);
    assert!(application.refusal("route", "orders", "sales", None).contains("is not spelled at `src/Orders.php:2`"));
}

#[test]
fn a_decorators_inner_id_follows_and_a_key_is_said() {
    let services = "services:\n  app.base: { class: A }\n  \
                    app.top: { class: A, decorates: app.base, arguments: ['@app.top.inner'], tags: [app.kind] }";
    let application = Application::with(&[(SERVICES, services)]);
    assert_eq!(application.rename("service", "app.top", "app.outer", None), ["cautions config/services.yaml"]);
    assert_eq!(application.read(SERVICES), services.replace("app.top", "app.outer"));
}

#[test]
fn a_string_that_twig_may_not_read_is_only_listed() {
    let code = "class A { function f(Pdf $pdf) { $pdf->render('base.html.twig'); } }";
    let application = Application::with(&[("src/A.php", code)]);
    assert_eq!(application.rename("template", "base.html.twig", "page.html.twig", None), ["uncertain src/A.php"]);
    assert!(application.read("src/A.php").ends_with(code));
}

#[test]
fn a_route_that_the_moved_file_passes_is_said() {
    let application = Application::with(&[
        ("src/Feed.php", "class Feed { #[Route('/blog/feed', name: 'feed')] function f() {} }"),
        ("src/Page.php", "class Page { #[Route('/about', name: 'about')] function f() {} }"),
        ("src/Post.php", "class Post { #[Route('/blog/{slug}', name: 'post')] function f() {} }"),
    ]);
    let uncertain = |new: &str| application.carry_out(application.plan_class(r"App\Feed", new));
    assert_eq!(uncertain(r"App\Rss"), ["cautions src/Post.php"]);
    assert_eq!(uncertain(r"App\Atom"), NOTHING);
}

#[test]
fn another_controllers_action_on_the_same_line_stays() {
    let controller = "export default class extends Controller { wave() {} }";
    let application = Application::with(&[
        ("assets/controllers/hello_controller.js", controller),
        ("assets/controllers/other_controller.js", controller),
        ("templates/a.html.twig", r#"<a data-action="click->hello#wave click->other#wave">"#),
    ]);
    let change = application.plan_members("assets/controllers/hello_controller.js", &[("wave", "other")]);
    assert_eq!(application.carry_out(change), NOTHING);
    assert_eq!(application.read("templates/a.html.twig"), r#"<a data-action="click->hello#other click->other#wave">"#);
}

const ALERT: &str = r"#[\Symfony\UX\TwigComponent\Attribute\AsTwigComponent] class Alert {}";
const PAGE: &str = "<twig:Alert>Alert<twig:Alert:Icon></twig:Alert:Icon></twig:Alert>{{ component('Alert') }}\n\
                    {% component Alert with {a: 1} %}{% endcomponent %}";
const RENAMED_PAGE: &str = "<twig:Notice>Alert<twig:Alert:Icon></twig:Alert:Icon></twig:Notice>{{ component('Notice') }}\n\
                            {% component Notice with {a: 1} %}{% endcomponent %}";

#[test]
fn a_components_tags_and_template_follow_its_name_or_its_class() {
    let named = ALERT.replace("] class Alert", "('Alert')] class Box");
    for source in ["", &named, ALERT] {
        let application = Application::with(&[
            (if source == ALERT { "src/Alert.php" } else { "src/Box.php" }, source),
            ("templates/components/Alert.html.twig", "moved"),
            ("templates/components/Alert/Icon.html.twig", ""),
            ("templates/page.html.twig", PAGE),
        ]);
        let change = match source {
            ALERT => application.plan_class(r"App\Alert", r"App\Notice"),
            _ => application.plan("component", "Alert", "Notice", None),
        };
        assert_eq!(change.as_ref().unwrap().moves.len(), 1, "{source}");
        assert_eq!(application.carry_out(change), NOTHING, "{source}");
        assert_eq!(application.read("templates/page.html.twig"), RENAMED_PAGE, "{source}");
        assert_eq!(application.read("templates/components/Notice.html.twig"), "moved", "{source}");
    }
}

#[test]
fn a_bare_component_gets_the_quotes_that_its_new_name_needs() {
    let page = "{% component Alert %}{% endcomponent %}";
    let application =
        Application::with(&[("templates/components/Alert.html.twig", ""), ("templates/a.html.twig", page)]);
    assert_eq!(application.rename("component", "Alert", "Ui:Alert", None), NOTHING);
    assert_eq!(application.read("templates/a.html.twig"), "{% component 'Ui:Alert' %}{% endcomponent %}");
}

#[test]
fn a_component_that_is_named_after_its_class_has_no_rename_of_its_own() {
    let application = Application::with(&[("src/Alert.php", ALERT), ("templates/components/Alert.html.twig", "")]);
    let refusal = application.refusal("component", "Alert", "Notice", None);
    assert_eq!(refusal, "`Alert` is named after its class in `src/Alert.php`; rename the class");
}

#[test]
fn a_derived_route_name_is_kept() {
    let application = Application::with(&[("src/Shop.php", SHOP)]);
    let change = application.plan_members("Shop", &[("show", "other")]).unwrap();
    assert_eq!(change.notes, ["The route `shop_app_shop_show` keeps that name, which its attribute now gives."]);
    assert_eq!(application.carry_out(Ok(change)), NOTHING);
    assert!(application.read("src/Shop.php").contains("#[Route('/one', name: 'app_shop_show')] function show()"));
}

#[test]
fn an_unnamed_route_that_gets_a_name_leaves_the_others_of_its_method_theirs() {
    let page = "class Page { #[Route('/a')] #[Route('/b')] #[Route('/c')] function show() {} }";
    let application = Application::with(&[("src/Page.php", page)]);
    assert_eq!(application.rename("route", "app_page_show_1", "second", None), NOTHING);
    let routes = "#[Route('/a')] #[Route('/b', name: 'second')] #[Route('/c', name: 'app_page_show_2')]";
    assert!(application.read("src/Page.php").contains(routes));
}

#[test]
fn twig_in_a_string_is_listed_and_a_workflows_expression_is_not() {
    let application = Application::with(&[
        (
            "src/Extension.php",
            r"class Extension { function all() { return [new \Twig\TwigFilter('number', 'abs')]; } }",
        ),
        ("config/mails.yaml", "subject: '{{ a|number }}'"),
        (".github/workflows/ci.yaml", "group: ${{ github.event.number }}"),
    ]);
    assert_eq!(application.rename("twig_filter", "number", "figure", None), ["uncertain config/mails.yaml"]);
}

#[test]
fn a_listener_that_is_found_by_its_name_is_left_and_said() {
    let listener = "#[\\Symfony\\Component\\EventDispatcher\\Attribute\\AsEventListener('app.done')]\n\
                    class Bell { function onAppDone() {} }";
    let application = Application::with(&[("src/Bell.php", listener)]);
    let change = application.plan_members("Bell", &[("onAppDone", "other")]);
    assert_eq!(change.as_ref().unwrap().edits, []);
    assert_eq!(application.carry_out(change), ["left src/Bell.php"]);
}

#[test]
fn a_method_follows_in_a_subscriber_that_is_no_service() {
    let bell = r"class Bell implements \Symfony\Component\EventDispatcher\EventSubscriberInterface {
        static function getSubscribedEvents() { return ['a' => 'ring', Events::B => [['ring', 1], ['stop']]]; }
        function ring() {} function stop() {} }";
    let application = Application::with(&[("src/Bell.php", bell), (SERVICES, "services: {}")]);
    let change = application.plan_members("Bell", &[("ring", "chime")]).unwrap();
    assert_eq!(Vec::from_iter(change.edits.iter().map(|edit| edit.text.as_str())), ["chime", "chime"]);
}

#[test]
fn a_method_follows_in_each_link_and_not_where_another_class_shares_the_text() {
    let bell = r"use Symfony\Component\EventDispatcher\EventSubscriberInterface;
        class Bell implements EventSubscriberInterface {
            static function getSubscribedEvents() { return ['a' => 'ring', 'b' => [['ring', 1]]]; }
            function all() { return [new \Twig\TwigFilter('a', [$this, 'ring'])]; }
            function ring() {} }";
    let own = "imports: [shared.yaml]\nservices: { App\\Bell: { autoconfigure: true, calls: [[ring, []]] } }";
    let shared = "services:\n  _defaults: { tags: [{ name: kernel.event_listener, event: c, method: ring }] }\n  \
                  app.a: { class: App\\Bell }\n  app.b: { class: App\\Gong }";
    let routes = "a: { path: /a, controller: \"App\\\\Bell::ring\" }";
    let page = r"{{ controller('App\\Bell::ring') }}{{ controller('App\\Gong::ring') }}";
    let application = Application::with(&[
        ("src/Bell.php", bell),
        ("src/Gong.php", "class Gong { function ring() {} }"),
        (SERVICES, own),
        ("config/shared.yaml", shared),
        ("config/routes/a.yaml", routes),
        ("templates/a.html.twig", page),
    ]);
    let change = application.plan_members("Bell", &[("ring", "chime")]);
    assert_eq!(application.carry_out(change), ["left config/shared.yaml"]);
    assert!(application.read("src/Bell.php").ends_with(&bell.replace("'ring'", "'chime'")));
    assert_eq!(application.read(SERVICES), own.replace("ring", "chime"));
    assert_eq!(application.read("config/shared.yaml"), shared);
    assert_eq!(application.read("config/routes/a.yaml"), routes.replace("ring", "chime"));
    assert_eq!(application.read("templates/a.html.twig"), page.replacen("ring", "chime", 1));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..seeded() })]

    /// In files as people save them, with the name as prose and inside a longer name too.
    #[test]
    fn only_the_links_change(
        start in "\u{feff}?",
        line_end in "\r?\n",
        prose in "[a-zé😀 ]{0,12}",
        new in "[a-z]{1,6}(\\.[a-z_]{1,6})?",
    ) {
        let yaml = |name: &str| {
            let lines = [
                &format!("{start}# {prose} app.size"),
                "parameters:",
                &format!("  {name}: 3"),
                &format!("  app.size.most: '{prose} %{name}% app.size'"),
            ];
            lines.join(&line_end)
        };
        let application = Application::with(&[(SERVICES, &yaml("app.size"))]);
        application.rename("parameter", "app.size", &new, None);
        prop_assert_eq!(application.read(SERVICES), yaml(&new));
    }
}
