//! What a plan rewrites, lists and refuses. Acceptance has Symfony judge the renames of a whole application.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::application::{Application, NOTHING};

const SHOP: &str = "#[Route('/shop', name: 'shop_')]\nclass Shop {\n#[Route('/', name: 'list')] function list() {}\n\
                    #[Route('/one')] function show() {} }";

fn plan(application: &Application, renaming: Value) -> Value {
    let request = json!({ "query": "plan_rename", "renaming": renaming });
    crate::ask_once(application.root(), &request)
}

fn plan_name(application: &Application, kind: &str, old: &str, new: &str) -> Value {
    plan(application, json!({ "name": { "kind": kind, "old": old, "new": new } }))
}

fn read(application: &Application, file: &str) -> String {
    std::fs::read_to_string(application.root().join(file)).unwrap()
}

fn apply(application: &Application, plan: &Value) {
    for edit in plan["edits"].as_array().unwrap_or_else(|| panic!("{plan}")).iter().rev() {
        let [file, old, new] = ["file", "old", "new"].map(|key| edit[key].as_str().unwrap());
        let start = edit["start"].as_u64().unwrap() as usize;
        let mut text = read(application, file);
        assert_eq!(&text[start..start + old.len()], old);
        text.replace_range(start..start + old.len(), new);
        std::fs::write(application.root().join(file), text).unwrap();
    }
}

fn files_of(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["file"].as_str().unwrap()).collect()
}

#[test]
fn a_namesake_on_the_same_line_is_listed_and_not_rewritten() {
    let link = "<a href=\"{{ path('shop_list') }}\" class=\"{{ 'shop_list' }}\">shop_list</a>";
    let application = Application::with(&[("src/Shop.php", SHOP), ("templates/a.html.twig", link)]);
    let plan = plan_name(&application, "route", "shop_list", "shop_index");
    apply(&application, &plan);
    assert_eq!(read(&application, "templates/a.html.twig"), link.replacen("shop_list", "shop_index", 1));
    assert!(read(&application, "src/Shop.php").contains("name: 'index')] function list()"));
    assert_eq!(files_of(&plan["uncertain"]), ["templates/a.html.twig"]);
    assert_eq!(application.check(), NOTHING);
}

#[test]
fn a_use_that_is_put_together_or_not_in_utf8_is_left_and_said() {
    let joined = "{{ path('shop_' ~ 'list') }}";
    let application = Application::with(&[("src/Shop.php", SHOP), ("templates/a.html.twig", joined)]);
    std::fs::write(application.root().join("templates/b.html.twig"), b"caf\xe9 {{ path('shop_list') }}").unwrap();
    let plan = plan_name(&application, "route", "shop_list", "shop_index");
    assert_eq!(files_of(&plan["left"]), ["templates/a.html.twig", "templates/b.html.twig"]);
}

#[test]
fn a_parameter_that_symfony_may_read_is_said() {
    let application =
        Application::with(&[("config/services.yaml", "parameters: { router.request_context.host: a, app.host: b }")]);
    let shared = |old| plan_name(&application, "parameter", old, "app.other")["cautions"].clone();
    assert_eq!(files_of(&shared("router.request_context.host")), ["config/services.yaml"]);
    assert_eq!(shared("app.host"), json!([]));
}

#[test]
fn what_cannot_be_done_is_refused() {
    let application = Application::with(&[("src/Shop.php", SHOP), ("templates/a.html.twig", "")]);
    for (kind, old, new, reason) in [
        ("route", "shop_list", "store_list", "is not spelled at `src/Shop.php:3`"),
        ("route", "shop_list", "shop_app_shop_show", "is taken at `src/Shop.php:4`"),
        ("route", "shop_list", "shop_'.evil().'", "is not a valid name"),
        ("route", "nowhere", "somewhere", "does not define `nowhere`"),
        ("template", "a.html.twig", "base.html.twig", "is taken by `templates/base.html.twig`"),
        ("template", "a.html.twig", "b/../../b.html.twig", "is not a valid name"),
        ("template", "a.html.twig", "@Admin/a.html.twig", "is in another namespace"),
        ("template", "a.html.twig", "a.txt.twig", "Twig escapes by a template's ending"),
        ("twig_function", "biggest", "path", "is taken by Symfony"),
        ("twig_test", "big", "not", "a word of Twig's own"),
        ("twig_test", "very big", "huge", "a name with a space"),
        ("parameter", "app.site", "kernel.debug", "is taken by Symfony"),
        ("service", r"App\Shop", "shop", "rename the class"),
    ] {
        let plan = plan_name(&application, kind, old, new);
        assert!(plan["refusal"].as_str().is_some_and(|refusal| refusal.contains(reason)), "{new}: {plan}");
    }
}

#[test]
fn a_constants_other_use_is_said() {
    let orders =
        "class Orders { const NAME = 'orders';\n#[Route('/'.self::NAME, name: self::NAME)] function list() {} }";
    let application = Application::with(&[("src/Orders.php", orders)]);
    let caution = json!({ "file": "src/Orders.php", "line": 2, "reason": "the value of `NAME` changes here too" });
    assert_eq!(plan_name(&application, "route", "orders", "sales")["cautions"][0], caution);
}

#[test]
fn a_decorators_inner_id_follows_and_a_key_is_said() {
    let services = "services:\n  app.base: { class: A }\n  \
                    app.top: { class: A, decorates: app.base, arguments: ['@app.top.inner'], tags: [app.kind] }";
    let application = Application::with(&[("config/services.yaml", services)]);
    let plan = plan_name(&application, "service", "app.top", "app.outer");
    apply(&application, &plan);
    assert_eq!(read(&application, "config/services.yaml"), services.replace("app.top", "app.outer"));
    assert_eq!(files_of(&plan["cautions"]), ["config/services.yaml"]);
}

#[test]
fn a_string_that_twig_may_not_read_is_only_listed() {
    let code = "class A { function f(Pdf $pdf) { $pdf->render('base.html.twig'); } }";
    let application = Application::with(&[("src/A.php", code)]);
    let plan = plan_name(&application, "template", "base.html.twig", "page.html.twig");
    assert_eq!((files_of(&plan["edits"]), files_of(&plan["uncertain"])), (vec![], vec!["src/A.php"]));
}

#[test]
fn a_route_that_the_moved_file_passes_is_said() {
    let application = Application::with(&[
        ("src/Feed.php", "class Feed { #[Route('/blog/feed', name: 'feed')] function f() {} }"),
        ("src/Page.php", "class Page { #[Route('/about', name: 'about')] function f() {} }"),
        ("src/Post.php", "class Post { #[Route('/blog/{slug}', name: 'post')] function f() {} }"),
    ]);
    let cautions = |new: &str| {
        let symbol = json!({
            "old": r"App\Feed", "new": format!(r"App\{new}"), "classes": [], "uses": [],
            "class_file": "src/Feed.php", "new_file": format!("src/{new}.php"),
        });
        plan(&application, json!({ "symbol": symbol }))["cautions"].clone()
    };
    assert_eq!(files_of(&cautions("Rss")), ["src/Post.php"]);
    assert_eq!(cautions("Atom"), json!([]));
}

#[test]
fn another_controllers_action_on_the_same_line_stays() {
    let controller = "export default class extends Controller { wave() {} }";
    let application = Application::with(&[
        ("assets/controllers/hello_controller.js", controller),
        ("assets/controllers/other_controller.js", controller),
        ("templates/a.html.twig", r#"<a data-action="click->hello#wave click->other#wave">"#),
    ]);
    apply(&application, &plan_method(&application, "", "wave", json!([["templates/a.html.twig", 1, "hello#wave"]])));
    assert_eq!(
        read(&application, "templates/a.html.twig"),
        r#"<a data-action="click->hello#other click->other#wave">"#
    );
}

const ALERT: &str = r"#[\Symfony\UX\TwigComponent\Attribute\AsTwigComponent] class Alert {}";
const PAGE: &str = "<twig:Alert>Alert<twig:Alert:Icon></twig:Alert:Icon></twig:Alert>{{ component('Alert') }}\n\
                    {% component Alert with {a: 1} %}{% endcomponent %}";
const RENAMED_PAGE: &str = "<twig:Notice>Alert<twig:Alert:Icon></twig:Alert:Icon></twig:Notice>{{ component('Notice') }}\n\
                            {% component Notice with {a: 1} %}{% endcomponent %}";

#[test]
fn a_components_tags_and_template_follow_its_name_or_its_class() {
    let named = ALERT.replace("] class Alert", "('Alert')] class Box");
    let by_name = json!({ "name": { "kind": "component", "old": "Alert", "new": "Notice" } });
    let class =
        json!({ "old": r"App\Alert", "new": r"App\Notice", "class_file": "src/Alert.php", "classes": [], "uses": [] });
    for (source, renaming) in [("", &by_name), (&named, &by_name), (ALERT, &json!({ "symbol": class }))] {
        let application = Application::with(&[
            (if source == ALERT { "src/Alert.php" } else { "src/Box.php" }, source),
            ("templates/components/Alert.html.twig", ""),
            ("templates/components/Alert/Icon.html.twig", ""),
            ("templates/page.html.twig", PAGE),
        ]);
        let plan = plan(&application, renaming.clone());
        apply(&application, &plan);
        assert_eq!(read(&application, "templates/page.html.twig"), RENAMED_PAGE, "{source}");
        let moves = json!([["templates/components/Alert.html.twig", "templates/components/Notice.html.twig"]]);
        assert_eq!((&plan["moves"], &plan["left"], &plan["uncertain"]), (&moves, &json!([]), &json!([])), "{source}");
    }
}

#[test]
fn a_component_that_is_named_after_its_class_has_no_rename_of_its_own() {
    let application = Application::with(&[("src/Alert.php", ALERT), ("templates/components/Alert.html.twig", "")]);
    let refusal = &plan_name(&application, "component", "Alert", "Notice")["refusal"];
    assert_eq!(refusal, "`Alert` is named after its class in `src/Alert.php`; rename the class");
}

fn plan_method(application: &Application, class: &str, old: &str, uses: Value) -> Value {
    plan(application, json!({ "symbol": { "old": old, "new": "other", "classes": [class], "uses": uses } }))
}

#[test]
fn a_derived_route_name_is_kept() {
    let application = Application::with(&[("src/Shop.php", SHOP)]);
    let plan = plan_method(&application, r"App\Shop", "show", json!([["src/Shop.php", 4, r"App\Shop::show"]]));
    apply(&application, &plan);
    assert!(read(&application, "src/Shop.php").contains("#[Route('/one', name: 'app_shop_show')]"));
    assert_eq!((&plan["kept_routes"], &plan["left"]), (&json!(["shop_app_shop_show"]), &json!([])));
}

#[test]
fn a_listener_that_is_found_by_its_name_is_left_and_said() {
    let listener = "#[\\Symfony\\Component\\EventDispatcher\\Attribute\\AsEventListener('app.done')]\n\
                    class Bell { function onAppDone() {} }";
    let application = Application::with(&[("src/Bell.php", listener)]);
    let plan = plan_method(&application, r"App\Bell", "onAppDone", json!([["src/Bell.php", 1, "app.done"]]));
    assert_eq!((files_of(&plan["edits"]), files_of(&plan["left"])), (vec![], vec!["src/Bell.php"]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(14), ..ProptestConfig::default() })]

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
        let application = Application::with(&[("config/services.yaml", &yaml("app.size"))]);
        apply(&application, &plan_name(&application, "parameter", "app.size", &new));
        prop_assert_eq!(read(&application, "config/services.yaml"), yaml(&new));
    }
}
