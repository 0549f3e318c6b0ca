//! Methods that something other than the application calls, and what could hide a use.

use serde_json::json;

use super::application::{Application, NOTHING};

#[test]
fn a_commands_class_is_the_prefix_of_its_methods() {
    let source = r"use Symfony\Component\Console\Attribute\AsCommand;
        #[AsCommand('docker')] class Docker { #[AsCommand('up')] function up() {} }";
    let application = Application::with(&[("src/Docker.php", source)]);
    assert_eq!(application.list("entry_points"), [r"src/Docker.php:2 command docker:up App\Docker::up"]);
    assert_eq!(application.check(), NOTHING);
}

#[test]
fn a_workflows_attribute_makes_a_listener() {
    let source = r"use Symfony\Component\Workflow\Attribute as Flow;
        class Review { #[Flow\AsGuardListener('blog', 'publish')] function guard() {}
        #[Flow\AsEnteredListener(workflow: 'blog')] function entered() {} }";
    let expected = [
        r"src/Review.php:3 listener workflow.blog.entered App\Review::entered",
        r"src/Review.php:2 listener workflow.blog.guard.publish App\Review::guard",
    ];
    assert_eq!(Application::with(&[("src/Review.php", source)]).list("entry_points"), expected);
}

#[test]
fn each_attribute_makes_its_method_used() {
    let sources = [
        ("run", "class A { #[Interact] function run() {} }"),
        ("run", "class A { #[AsPeriodicTask('1 day')] function run() {} }"),
        ("run", "#[AsPeriodicTask('1 day', method: 'run')] class A { function run() {} }"),
        ("run", "#[AsCronTask('@daily', null, null, null, 'default', 'run')] class A { function run() {} }"),
        ("__invoke", "#[AsPeriodicTask('1 day')] class A { function __invoke() {} }"),
        ("onFlush", "#[AsDoctrineListener('onFlush')] class A { function onFlush() {} }"),
        ("onFlush", "#[AsDoctrineListener(Events::onFlush, 5)] class A { function onFlush() {} }"),
        ("__invoke", "#[AsDoctrineListener(Events::onFlush)] class A { function __invoke() {} }"),
        ("run", "class A { #[LiveProp(onUpdated: 'run')] public $b; function run() {} }"),
        ("run", "class A { #[LiveProp(onUpdated: ['title' => 'run'])] public $b; function run() {} }"),
        ("run", "class A { #[LiveProp(hydrateWith: 'run')] public $b; function run() {} }"),
    ];
    for (method, source) in sources {
        let uses = Application::with(&[("src/A.php", source)]).usages(&format!("A/{method}"), "src/A.php");
        assert_eq!(uses, [format!(r"src/A.php:1 attribute App\A::{method}")], "{source}");
    }
}

#[test]
fn map_entity_calls_the_repository() {
    let blog = r"class Blog { function a(#[\Symfony\Bridge\Doctrine\Attribute\MapEntity(expr: 'repository.latest(id)')] Post $post) {} }";
    let application = Application::with(&[
        ("src/Blog.php", blog),
        ("src/Post.php", r"#[\Doctrine\ORM\Mapping\Entity(repositoryClass: Posts::class)] class Post {}"),
        ("src/Posts.php", "class Posts { function latest($id) {} }"),
    ]);
    assert_eq!(application.usages("Posts/latest", "src/Posts.php"), [r"src/Blog.php:1 expression App\Posts::latest"]);
}

#[test]
fn usages_has_only_the_unresolved_places_that_could_be_uses() {
    let application = Application::with(&[
        ("src/Mug.php", "class Mug { function getName() {} }"),
        ("src/Shop.php", "class Shop { #[Route('/', name: 'shop_home')] function home() {} }"),
        (
            "templates/a.twig",
            "{% include name %}\n{{ path('shop_' ~ page) }}\n{{ path('admin_' ~ page) }}\n{{ attribute(mug, 'getN' ~ rest) }}",
        ),
    ]);
    let unresolved =
        |name, path| application.ask("unresolved", json!({ "query": "usages", "name_path": name, "file": path }));
    assert_eq!(unresolved("Mug/getName", "src/Mug.php"), ["templates/a.twig:4 this name is computed"]);
    assert_eq!(unresolved("Shop/home", "src/Shop.php"), ["templates/a.twig:2 this name is computed"]);
}
