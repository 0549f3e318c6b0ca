//! Where routes come from, and what names them.

use serde_json::json;

use super::application::{Application, NOTHING};

const HOME: (&str, &str) = ("src/Home.php", "class Home { #[Route('/', name: 'home')] function index() {} }");

#[test]
fn a_route_goes_by_its_aliases_and_its_controller() {
    let health = r"use Symfony\Component\Routing\Attribute\DeprecatedAlias;
        class Health {
            #[Route('/up', name: 'up', alias: [new DeprecatedAlias('ping', 'a/b', '1'), new DeprecatedAlias(aliasName: 'pong')])]
            function __invoke() {}
        }";
    let page =
        r"{{ path('ping') ~ path('pong') ~ path('App\\Health') ~ path('App\\Health::__invoke') ~ path('gone') }}";
    let application = Application::with(&[("src/Health.php", health), ("templates/a.twig", page)]);
    assert_eq!(application.check(), ["templates/a.twig:1 unknown route gone"]);
}

#[test]
fn the_stock_kernel_reads_only_yaml_and_php() {
    let application = Application::with(&[
        ("config/routes/a.yml", "a: { path: /a }"),
        ("config/routes/b.xml", r#"<routes><route id="b" path="/b"/></routes>"#),
        ("templates/a.twig", "{{ path('a') }}{{ path('b') }}"),
    ]);
    assert_eq!(application.check(), ["templates/a.twig:1 unknown route a", "templates/a.twig:1 unknown route b"]);
}

#[test]
fn what_a_kernel_imports_is_read() {
    let kernel = r"use Symfony\Component\Routing\Loader\Configurator\RoutingConfigurator;
        class Kernel { function configureRoutes(RoutingConfigurator $routes) {
            $routes->import($this->getProjectDir().'/config/{more}/'.$this->environment.'/*.yaml');
        } }";
    let routes = "post: { path: '/{slug}', defaults: { slug: -, page: - } }";
    let application = Application::with(&[("src/Kernel.php", kernel), ("config/more/dev/a.yaml", routes)]);
    assert_eq!(application.list("routes"), ["config/more/dev/a.yaml:1 post /{slug}"]);
}

#[test]
fn the_stock_recipes_leave_an_unknown_route_certain() {
    let application = Application::with(&[
        ("config/routes/security.yaml", "_security_logout: { resource: security.route_loader.logout, type: service }"),
        ("config/routes/errors.yaml", "_errors: { resource: '@FrameworkBundle/Resources/config/routing/errors.php' }"),
        ("config/packages/security.yaml", "security: { firewalls: { main: { logout: ~ }, api: {} } }"),
        ("templates/a.twig", "{{ path('_logout_main') }}\n{{ path('_logout_api') }}\n{{ path('_preview_error') }}"),
    ]);
    let expected =
        ["templates/a.twig:2 unknown route _logout_api", "templates/a.twig:3 unknown route _preview_error possible"];
    assert_eq!(application.check(), expected);
}

#[test]
fn a_firewall_names_routes_and_answers_some_itself() {
    let security =
        "security:\n firewalls:\n  main:\n   form_login: { login_path: gone, check_path: verify, failure_path: /no }";
    let application = Application::with(&[
        HOME,
        ("config/packages/security.yaml", security),
        ("config/routes/verify.yaml", r"verify: { path: /verify, controller: 'App\Home::never' }"),
    ]);
    assert_eq!(application.check(), ["config/packages/security.yaml:4 unknown route gone"]);
}

#[test]
fn a_lack_of_routing_is_said_once() {
    let application = Application::with(&[HOME, ("templates/a.twig", "{{ path('home') }}\n{{ path('other') }}")]);
    application.remove("config/routes.yaml");
    assert_eq!(application.check(), NOTHING);
    let said = ["templates/a.twig:1 no routing configuration was found, so no route is known"];
    assert_eq!(application.ask("unresolved", json!({ "query": "check" })), said);
    assert_eq!(application.ask("unresolved", json!({ "query": "list", "listing": "routes" })), said);
}

#[test]
fn an_attribute_can_extend_the_route() {
    let get = "class Get extends Route {
        function __construct(string $url, ?string $name = null) { parent::__construct('/api'.$url, $name, methods: ['GET']); }
    }";
    let application = Application::with(&[
        ("src/Get.php", get),
        ("src/Plain.php", "class Plain extends Route {}"),
        ("src/Shop.php", "class Shop { #[Get('/a', name: 'a')] function a() {}\n#[Plain('/b')] function b() {} }"),
    ]);
    let expected = [r"src/Shop.php:1 a /api/a App\Shop::a", r"src/Shop.php:2 app_shop_b /b App\Shop::b"];
    assert_eq!(application.list("routes"), expected);
}

#[test]
fn traits_give_routes_under_their_aliases() {
    let application = Application::with(&[
        ("src/Listing.php", "trait Listing { #[Route('/all', name: 'all')] function all() {} }"),
        ("src/First.php", "trait First { #[Route('/1', name: 'first')] function one() {} }"),
        ("src/Second.php", "trait Second { #[Route('/2', name: 'second')] function one() {} }"),
        (
            "src/Tags.php",
            "class Tags { use Listing, First, Second { all as every; Second::one insteadof First; } function all() {} }",
        ),
    ]);
    let expected = [r"src/Second.php:1 second /2 App\Tags::one", r"src/Listing.php:1 all /all App\Tags::every"];
    assert_eq!(application.list("routes"), expected);
    assert_eq!(application.usages("Listing/all", "src/Listing.php"), [r"src/Listing.php:1 route App\Tags::every"]);
}

#[test]
fn an_environment_that_only_an_attribute_names_counts() {
    let application =
        Application::with(&[("src/Lab.php", "class Lab { #[Route('/', env: 'staging')] function a() {} }")]);
    assert_eq!(application.usages("Lab/a", "src/Lab.php"), [r"src/Lab.php:1 route App\Lab::a"]);
}

#[test]
fn a_mapped_variable_takes_its_arguments_default() {
    let source = "class Blog { #[Route('/edit/{id:post}', name: 'edit')] function edit(?Post $post = null) {} }";
    let matches = Application::with(&[("src/Blog.php", source)])
        .ask("results", json!({ "query": "match_route", "method": "GET", "url": "/edit" }));
    assert_eq!(matches, [r"src/Blog.php:1 edit /edit/{id} App\Blog::edit"]);
}

#[test]
fn comparing_the_current_route_is_a_possible_use() {
    let listener = "class Menu { function a($request) { $route = $request->attributes->get('_route');
        if ('home' === $route) {}
        in_array($route, ['home', 'other']);
        switch ($route) { case 'home': } } }";
    let page = "{{ app.request.get('_route') == 'home' }}\n{{ app.current_route in ['home'] }}";
    let application = Application::with(&[
        HOME,
        ("src/Menu.php", listener),
        ("templates/a.twig", page),
        ("templates/b.twig", "{{ a == 'home' }}"),
    ]);
    let places = ["src/Menu.php:2", "src/Menu.php:3", "src/Menu.php:4", "templates/a.twig:1", "templates/a.twig:2"];
    let uses = application.ask("uses", json!({ "query": "list", "listing": "routes", "name": "home" }));
    assert_eq!(uses, places.map(|place| format!("{place} route name home possible")));
}

#[test]
fn a_url_needs_each_variable_that_has_no_default() {
    let application = Application::with(&[
        ("config/routes/mug.yaml", "mug: { path: '/{_locale}/{id}/{page?1}' }"),
        (
            "templates/a.twig",
            "{{ path('mug', {page: 2}) }}\n{{ path('mug', {id: 1}) ~ path('mug', all) ~ path('mug', {...all}) }}",
        ),
    ]);
    assert_eq!(application.check(), ["templates/a.twig:1 missing route parameter mug#id"]);
    application.write(
        "src/Tenant.php",
        "class Tenant { function a($router) { $router->getContext()->setParameter('id', 1); } }",
    );
    assert_eq!(application.check(), ["templates/a.twig:1 missing route parameter mug#id possible"]);
}

#[test]
fn symfony_8_has_no_route_from_the_old_attribute() {
    let class = r"class Old { #[\Symfony\Component\Routing\Annotation\Route('/', name: 'old')] function a() {} }";
    for (version, count) in [("^7.4", 1), ("^8.0", 0)] {
        let manifest = format!(r#"{{"require": {{"symfony/framework-bundle": "{version}"}}}}"#);
        let application = Application::with(&[("composer.json", &manifest), ("src/Old.php", class)]);
        assert_eq!(application.list("routes").len(), count);
    }
}

#[test]
fn a_bundle_keeps_its_folder_when_its_base_class_extends_an_abstract_bundle() {
    let application = Application::with(&[
        ("config/bundles.php", r"<?php return [App\TillBundle::class => ['all' => true]];"),
        ("config/routes.yaml", "till: { resource: '@TillBundle/routes.yaml' }"),
        ("src/Bundle.php", "abstract class Bundle extends AbstractBundle {}"),
        ("src/Till/TillBundle.php", "class TillBundle extends Bundle {}"),
        ("src/Till/routes.yaml", "pay: { path: /pay }"),
    ]);
    assert_eq!(application.list("routes"), ["src/Till/routes.yaml:1 pay /pay"]);
}

#[test]
fn a_string_that_equals_a_name_is_uncertain_also_on_the_line_of_a_link() {
    let application = Application::with(&[
        ("src/Home.php", "class Home { #[Route('/', name: 'home')] function show() {} }"),
        ("templates/a.html.twig", "{{ path('home') }} home\n{{ path('home') }} {{ link_to('home') }}"),
    ]);
    let question = json!({ "query": "list", "listing": "routes", "name": "home" });
    assert_eq!(application.ask("strings", question), ["templates/a.html.twig:2"]);
}
