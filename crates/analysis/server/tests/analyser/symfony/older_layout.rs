//! An application with `app/AppKernel.php`.

use super::application::Application;

const KERNEL: &str = r"<?php class AppKernel {
    function registerBundles() { return [new Acme\MenuBundle(), new Shop\ShopBundle()]; }
    function registerContainerConfiguration($loader) { $loader->load($this->getRootDir().'/config/config_'.$this->getEnvironment().'.yml'); }
}";

#[test]
fn its_configuration_bundles_templates_and_catalogues_are_found() {
    for root in ["", "shop/"] {
        let application = Application::of(&[]);
        for (path, text) in [
            ("app/AppKernel.php", KERNEL),
            ("app/config/config.yml", "framework: { router: { resource: '%kernel.root_dir%/config/routing.yml' } }"),
            ("app/config/config_dev.yml", "imports: [{ resource: config.yml }]"),
            ("app/config/routing.yml", "shop: { resource: '@ShopBundle/Resources/config/routing.yml' }"),
            ("app/Resources/translations/messages.en.yml", "cart.title: Cart"),
            (
                "app/Resources/views/base.html.twig",
                "{{ acme_menu() ~ path('cart') ~ 'cart.title'|trans ~ include('@Shop/cart.html.twig') }}\n{{ path('gone') }}",
            ),
            ("src/ShopBundle.php", "<?php namespace Shop; class ShopBundle {}"),
            ("src/Resources/config/routing.yml", "cart: { path: /cart }"),
            ("src/Resources/views/cart.html.twig", "{% extends 'base.html.twig' %}"),
        ] {
            application.write(&format!("{root}{path}"), text);
        }
        assert_eq!(application.check(), [format!("{root}app/Resources/views/base.html.twig:2 unknown route gone")]);
    }
}
