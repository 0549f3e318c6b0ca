//! Where Stimulus controllers come from.

use super::application::{Application, NOTHING};

const CART: &str =
    "import { Controller } from '@hotwired/stimulus';\nexport default class extends Controller { open() {} }";
const PAGE: &str = r#"<a data-action="cart#open"></a>"#;

#[test]
fn a_script_anywhere_can_register_a_controller_or_a_folder() {
    let scripts = [
        "registerControllers(app, import.meta.glob('./controllers/*_controller.js', { eager: true }));",
        "registerControllers(app, import.meta.glob(['./**/*_controller.js', '!./old/**']));",
        "startStimulusApp(require.context('@symfony/stimulus-bridge/lazy-controller-loader!./controllers', true));",
        "import Cart from './controllers/cart_controller';\napp.register('cart', Cart);",
    ];
    for script in scripts {
        let controller = "src/shop/controllers/cart_controller.js";
        let application =
            Application::with(&[("src/shop/index.js", script), (controller, CART), ("templates/a.twig", PAGE)]);
        assert_eq!(
            application.usages("default/open", controller),
            ["templates/a.twig:1 stimulus action cart#open"],
            "{script}"
        );
    }
}

#[test]
fn a_package_names_its_controllers_and_other_libraries_register_none() {
    let application = Application::with(&[
        ("assets/controllers.json", r#"{"controllers": {"@acme/fizz": {"pop": {}}}}"#),
        ("vendor/acme/fizz/assets/package.json", r#"{"symfony": {"controllers": {"pop": {"name": "acme/fizz"}}}}"#),
        ("assets/app.js", "timeago.register(language, words);"),
        ("templates/a.twig", r#"<p data-controller="acme--fizz gone"></p>"#),
    ]);
    assert_eq!(application.check(), ["templates/a.twig:1 unknown Stimulus controller gone"]);
}

#[test]
fn an_application_has_the_copies_that_git_ignores() {
    let application = Application::with(&[
        (".gitignore", "/templates/components/\n/assets/controllers/\n"),
        ("assets/controllers/cart_controller.js", CART),
        ("templates/components/Note.html.twig", ""),
        ("templates/a.twig", r#"<twig:Note data-controller="cart"/>"#),
    ]);
    assert_eq!(application.check(), NOTHING);
    assert_eq!(application.list("components").len(), 1);
}

#[test]
fn a_kits_template_and_controller_belong_together() {
    let controller = "cart/assets/controllers/cart_controller.js";
    let kit = Application::of(&[
        ("demo/config/bundles.php", "<?php return [];"),
        (controller, CART),
        ("cart/templates/a.twig", PAGE),
    ]);
    assert_eq!(kit.usages("default/open", controller), ["cart/templates/a.twig:1 stimulus action cart#open"]);
    kit.write(controller, &CART.replace("open", "show"));
    assert_eq!(kit.check(), ["cart/templates/a.twig:1 unknown Stimulus action cart#open"]);
}

#[test]
fn a_partly_computed_name_is_no_fault_and_may_be_each_action_that_fits() {
    let controller = "assets/controllers/cart_controller.js";
    let page = r#"<a data-action="cart#op{{ rest }}" data-cart-{{ key }}-value="1"></a>"#;
    let application = Application::with(&[
        (controller, &CART.replace("open() {}", "open() {} shut() {}")),
        ("templates/a.twig", page),
    ]);
    assert_eq!(application.check(), NOTHING);
    let possible = application.usages("default/open", controller);
    assert!(possible.iter().any(|row| row.contains("stimulus action cart#open")), "{possible:?}");
    let others = application.usages("default/shut", controller);
    assert!(!others.iter().any(|row| row.contains("cart#shut")), "{others:?}");
}
