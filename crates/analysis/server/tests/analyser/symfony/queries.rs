//! The answers on `acceptance/apps/conventions`, with no `vendor/`, and on forms that Symfony 6.4 cannot boot.
//! Acceptance compares the former with Symfony's own.

use std::path::Path;
use std::process::Command;

use insta::assert_snapshot;
use serde_json::{Value, json};

struct Project {
    folder: tempfile::TempDir,
    index: php_serena_analyser::Analyser,
}

impl Project {
    fn of(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let index = crate::start(folder.path(), crate::php::project::BUILTINS);
        let project = Self { folder, index };
        for (name, content) in files {
            project.write(name, content);
        }
        project
    }

    fn conventions() -> Self {
        let project = Self::of(&[]);
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../acceptance/apps/conventions/.");
        let copied = Command::new("cp").arg("-R").arg(source).arg(project.folder.path()).status().unwrap();
        assert!(copied.success());
        project
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn edit(&self, name: &str, from: &str, to: &str) {
        let text = std::fs::read_to_string(self.folder.path().join(name)).unwrap();
        assert!(text.contains(from), "{name}");
        self.write(name, text.replace(from, to));
    }

    /// The lists named by `keys`, a line for each entry.
    fn show(&self, keys: &[&str], question: Value) -> String {
        let request = question;
        let answer = crate::ask_symfony(&self.index, &request);
        let rows = keys.iter().flat_map(|key| answer[key].as_array().unwrap());
        rows.map(|row| brief(row) + "\n").collect()
    }

    /// An empty name asks for the whole listing.
    fn ask(&self, query: &str, name: &str) -> String {
        match name {
            "" => self.show(&["results"], crate::listing_or_check(query)),
            _ => self.show(&["results", "uses"], json!({ "query": "list", "listing": query, "name": name })),
        }
    }

    fn usages(&self, symbols: &[(&str, &str)]) -> String {
        let uses = |(name, path): &(&str, &str)| {
            self.show(&["results"], json!({ "query": "usages", "name_path": name, "file": path }))
        };
        symbols.iter().map(|symbol| format!("# {}\n{}", symbol.0, uses(symbol))).collect()
    }
}

fn brief(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(brief).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let place = fields.get("file").map(|file| format!("{}:{}", brief(file), fields["line"]));
            let rest = fields.iter().filter(|(key, _)| place.is_none() || !["file", "line"].contains(&key.as_str()));
            let rest = rest.map(|(key, field)| if *field == true { key.clone() } else { brief(field) });
            place.clone().into_iter().chain(rest).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}

#[test]
fn names_lead_to_their_definitions_and_uses() {
    let project = Project::conventions();
    let questions = [
        ("routes", "blog_list"),
        ("services", r"App\Notify\Mailer"),
        ("parameters", "app.domain"),
        ("env_vars", ""),
        ("env_vars", "PAGE_SIZE"),
        ("twig_callables", "excerpt"),
        ("twig_callables", "word_count"),
        ("components", "Alert"),
        ("components", "Badge:Small"),
        ("stimulus", "user-card"),
        ("stimulus", "assets/controllers/admin/chart-controller.ts"),
    ];
    assert_snapshot!(questions.map(|(query, name)| format!("# {query}({name})\n{}", project.ask(query, name))).concat(), @r"
    # routes(blog_list)
    src/Controller/BlogController.php:16 blog_list /blog/{page} [GET] App\Controller\BlogController::list
    config/routes.yaml:20 alias blog_list
    src/Admin/Dashboard.php:28 route name articles
    templates/base.html.twig:2 route name blog_list
    # services(App\Notify\Mailer)
    config/services.yaml:27 App\Notify\Mailer App\Notify\Logging src/Notify/Logging.php [App\Notify\Retrying, App\Notify\Logging] App\Notify\Mailer
    config/packages/twig.yaml:6 injected app.notifier
    config/services.yaml:25 alias App\Notify\Mailer
    config/services.yaml:34 decorates App\Notify\Mailer
    config/services.yaml:45 service class App\Notify\Mailer
    config/services/reports.php:10 injected app.notifier
    src/Notify/Logging.php:10 decorates App\Notify\Mailer
    # parameters(app.domain)
    config/services.yaml:7 app.domain example.com
    config/services.yaml:6 injected app.domain
    src/Controller/BlogController.php:32 read app.domain
    # env_vars()
    .env:1 MAILER_DSN declared
    .env:2 PAGE_SIZE declared
    # env_vars(PAGE_SIZE)
    .env:2 PAGE_SIZE declared
    src/Admin/Dashboard.php:21 injected PAGE_SIZE
    # twig_callables(excerpt)
    src/Twig/Words.php:13 excerpt filter App\Twig\Words::shorten
    templates/blog/show.html.twig:6 twig filter excerpt
    # twig_callables(word_count)
    src/Twig/Words.php:18 word_count function App\Twig\Words::count
    templates/blog/show.html.twig:6 twig function word_count
    # components(Alert)
    src/Twig/Alert.php:7 Alert App\Twig\Alert components/Alert.html.twig templates/components/Alert.html.twig
    templates/blog/show.html.twig:8 component Alert
    # components(Badge:Small)
    templates/components/Badge/Small.html.twig:1 Badge:Small components/Badge/Small.html.twig templates/components/Badge/Small.html.twig
    templates/blog/show.html.twig:8 component Badge:Small
    # stimulus(user-card)
    assets/controllers/user_card_controller.js:3 user-card [forgotten, save] [name] [maxLength] [connect, maxLengthValueChanged]
    templates/blog/show.html.twig:9 stimulus controller user-card
    templates/blog/show.html.twig:10 stimulus action user-card#save
    assets/controllers/user_card_controller.js:8 stimulus property user-card#name
    assets/controllers/user_card_controller.js:12 stimulus property user-card#name
    templates/blog/show.html.twig:12 stimulus target user-card#name
    assets/controllers/user_card_controller.js:12 stimulus property user-card#maxLength
    templates/blog/show.html.twig:9 stimulus value user-card#maxLength
    # stimulus(assets/controllers/admin/chart-controller.ts)
    assets/controllers/admin/chart-controller.ts:3 admin--chart [draw] [] [points] []
    templates/blog/show.html.twig:14 stimulus controller admin--chart
    templates/blog/show.html.twig:11 stimulus action admin--chart#draw
    templates/blog/show.html.twig:14 stimulus action admin--chart#draw
    templates/blog/show.html.twig:14 stimulus value admin--chart#points
    ");
}

#[test]
fn a_template_has_its_blocks_overrides_macros_and_users() {
    let project = Project::conventions();
    let names = [
        "base.html.twig",
        "blog/card.html.twig",
        "macros.html.twig",
        "@AcmeShop/cart.html.twig",
        "themes/admin/home.html.twig",
    ];
    assert_snapshot!(names.map(|name| format!("# {name}\n{}", project.ask("templates", name))).concat(), @r"
    # base.html.twig
    templates/base.html.twig:1 base.html.twig [reads notice.txt.twig 2, includes @AcmeShop/footer.html.twig 4] [templates/base.html.twig:1 title [templates/blog/page.html.twig:2], templates/base.html.twig:3 body [templates/about.html.twig:3, templates/blog/list.html.twig:4, templates/blog/show.html.twig:4]] []
    templates/about.html.twig:1 extends base.html.twig
    templates/blog/list.html.twig:1 extends base.html.twig
    templates/blog/page.html.twig:1 extends base.html.twig
    templates/blog/show.html.twig:1 extends base.html.twig
    # blog/card.html.twig
    templates/blog/card.html.twig:1 blog/card.html.twig [] [templates/blog/card.html.twig:1 text [templates/blog/show.html.twig:6]] []
    templates/blog/list.html.twig:6 includes blog/card.html.twig
    templates/blog/show.html.twig:5 embeds blog/card.html.twig
    templates/form/theme.html.twig:1 uses blocks blog/card.html.twig
    # macros.html.twig
    templates/macros.html.twig:1 macros.html.twig [] [] [templates/macros.html.twig:1 link [templates/blog/list.html.twig:5 macro call macros.html.twig#link, templates/blog/show.html.twig:15 macro call macros.html.twig#link], templates/macros.html.twig:2 icon [templates/macros.html.twig:1 macro call templates/macros.html.twig#icon]]
    templates/blog/list.html.twig:2 imports macros.html.twig
    templates/blog/show.html.twig:2 imports macros.html.twig
    # @AcmeShop/cart.html.twig
    templates/bundles/AcmeShopBundle/cart.html.twig:1 @AcmeShop/cart.html.twig acme/Shop/templates/cart.html.twig [extends @!AcmeShop/cart.html.twig 1] [templates/bundles/AcmeShopBundle/cart.html.twig:2 total acme/Shop/templates/cart.html.twig:1 []] []
    themes/admin/home.html.twig:1 includes @AcmeShop/cart.html.twig
    # themes/admin/home.html.twig
    themes/admin/home.html.twig:1 @Admin/home.html.twig [includes @AcmeShop/cart.html.twig 1] [] []
    src/Admin/Dashboard.php:14 renders @Admin/home.html.twig
    ");
}

#[test]
fn what_is_called_by_convention_has_uses_and_dead_code_has_none() {
    let symbols = [
        ("BlogController/show", "src/Controller/BlogController.php"),
        ("Crud/delete", "src/Controller/Api/Crud.php"),
        ("Dashboard/home", "src/Admin/Dashboard.php"),
        ("Dashboard/forgotten", "src/Admin/Dashboard.php"),
        ("Post/getTitle", "src/Entity/Post.php"),
        ("Post/$slug", "src/Entity/Post.php"),
        ("Mailer/setSender", "src/Notify/Mailer.php"),
        ("Clocks/fixed", "src/Notify/Clocks.php"),
        ("Locale/detect", "src/Listener/Locale.php"),
        ("Tagged/onKernelException", "src/Listener/Tagged.php"),
        ("Purge/execute", "src/Task/Purge.php"),
        ("Publisher", "src/Task/Publisher.php"),
        ("Words/shorten", "src/Twig/Words.php"),
        ("Alert", "src/Twig/Alert.php"),
        ("Saving/save", "assets/saving.js"),
        ("default/maxLengthValueChanged", "assets/controllers/user_card_controller.js"),
        ("default/targets", "assets/controllers/user_card_controller.js"),
        ("default/forgotten", "assets/controllers/user_card_controller.js"),
    ];
    assert_snapshot!(Project::conventions().usages(&symbols), @r"
    # BlogController/show
    src/Controller/BlogController.php:22 route App\Controller\BlogController::show
    src/Controller/BlogController.php:32 route name blog_show
    # Crud/delete
    src/Controller/Api/Crud.php:10 route App\Controller\Api\TagController::delete
    # Dashboard/home
    config/imported/admin.yaml:1 route app.dashboard::home
    # Dashboard/forgotten
    # Post/getTitle
    templates/blog/show.html.twig:6 twig attribute title
    # Post/$slug
    templates/blog/show.html.twig:6 twig attribute slug
    # Mailer/setSender
    config/services.yaml:31 container call App\Notify\Mailer::setSender
    # Clocks/fixed
    config/services.yaml:40 factory App\Notify\Clocks::fixed
    # Locale/detect
    src/Listener/Locale.php:14 listener kernel.request
    # Tagged/onKernelException
    config/services/listeners.yaml:5 listener kernel.exception
    # Purge/execute
    src/Task/Purge.php:10 command app:purge
    # Publisher
    src/Task/Publisher.php:8 message handler App\Message\Publish
    # Words/shorten
    src/Twig/Words.php:13 twig extension App\Twig\Words::shorten
    templates/blog/show.html.twig:6 twig filter excerpt
    # Alert
    templates/blog/show.html.twig:8 component Alert
    # Saving/save
    templates/blog/show.html.twig:10 stimulus action user-card#save
    # default/maxLengthValueChanged
    assets/controllers/user_card_controller.js:11 stimulus callback user-card
    templates/blog/show.html.twig:9 stimulus callback user-card
    # default/targets
    assets/controllers/user_card_controller.js:8 stimulus property user-card#name
    assets/controllers/user_card_controller.js:12 stimulus property user-card#name
    templates/blog/show.html.twig:12 stimulus target user-card#name
    # default/forgotten
    ");
}

#[test]
fn each_kind_of_broken_link_is_found_after_the_edit_that_breaks_it() {
    let project = Project::conventions();
    // Without `vendor/`, these routes are unresolved, and any unknown route would be only possibly broken.
    project.edit("config/routes.yaml", "when@dev", "when@never");
    project.edit("config/routes.yaml", "'@FrameworkBundle/Resources/config/routing/errors.xml'", "imported/");
    assert_eq!(project.ask("check", ""), "");
    project.edit("src/Controller/BlogController.php", "'list'", "'all'");
    project.edit("src/Admin/Dashboard.php", "function feed", "function rss");
    project.edit("src/Listener/Locale.php", "function detect", "function guess");
    project.edit("config/services.yaml", "app.domain: ", "app.host: ");
    project.edit("config/services.yaml", "app.notifier: ", "app.sender: ");
    project.edit("templates/macros.html.twig", "macro icon", "macro glyph");
    project.edit("src/Twig/Alert.php", "#[AsTwigComponent]", "#[AsTwigComponent('Warning')]");
    project.edit("assets/controllers/user_card_controller.js", "['name']", "[]");
    project.edit("assets/controllers/user_card_controller.js", "maxLength: ", "most: ");
    project.edit("assets/saving.js", "save()", "store()");
    std::fs::remove_file(project.folder.path().join("assets/controllers/admin/chart-controller.ts")).unwrap();
    std::fs::remove_file(project.folder.path().join("acme/Shop/templates/footer.html.twig")).unwrap();
    assert_snapshot!(project.ask("check", ""), @r"
    config/packages/twig.yaml:6 unknown service app.notifier
    config/routes.yaml:20 unknown route blog_list
    config/routes/feeds.php:7 missing method App\Admin\Dashboard::feed
    config/services.yaml:6 unknown parameter app.domain
    config/services/reports.php:10 unknown service app.notifier
    src/Admin/Dashboard.php:28 unknown route articles
    src/Controller/BlogController.php:32 unknown parameter app.domain
    src/Listener/Locale.php:14 missing method App\Listener\Locale::detect
    src/Twig/Alert.php:7 missing template components/Warning.html.twig
    templates/base.html.twig:2 unknown route blog_list
    templates/base.html.twig:4 missing template @AcmeShop/footer.html.twig
    templates/blog/show.html.twig:9 unknown Stimulus value user-card#maxLength
    templates/blog/show.html.twig:10 unknown Stimulus action user-card#save
    templates/blog/show.html.twig:11 unknown Stimulus action admin--chart#draw
    templates/blog/show.html.twig:12 unknown Stimulus target user-card#name
    templates/blog/show.html.twig:14 unknown Stimulus controller admin--chart
    templates/blog/show.html.twig:14 unknown Stimulus value admin--chart#points
    templates/blog/show.html.twig:14 unknown Stimulus action admin--chart#draw
    templates/macros.html.twig:1 missing macro templates/macros.html.twig#icon
    ");
}

#[test]
fn a_file_that_does_not_parse_is_named_and_the_rest_answers() {
    let project = Project::conventions();
    let before = project.ask("routes", "blog_show");
    project.write("config/packages/broken.yaml", "a: [\n");
    project.write("config/routes/broken.xml", "<routes>");
    project.write("src/Controller/Broken.php", "<?php\n#[A]\nclass Broken { function }");
    project.write("templates/broken.html.twig", "{% block a %}\n{{ path('x' }}");
    project.write("assets/controllers/broken_controller.js", "export default class {{");
    assert_eq!(project.ask("routes", "blog_show"), before);
    assert_snapshot!(project.show(&["unparsable"], json!({ "query": "check" })), @r"
    assets/controllers/broken_controller.js:1 Unexpected token
    config/packages/broken.yaml:2 while parsing a node, did not find expected node content
    config/routes/broken.xml:1 the root node was opened but never closed
    src/Controller/Broken.php:3 syntax error
    templates/broken.html.twig:2 found `}` where `)` was expected
    ");
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_no_answer() {
    let project = Project::conventions();
    let queries = ["check", "routes", "services", "env_vars", "templates", "stimulus", "entry_points"];
    let all =
        || queries.map(|query| project.show(&["results", "unresolved", "unparsable"], crate::listing_or_check(query)));
    let before = all();
    let entries = ignore::WalkBuilder::new(project.folder.path()).hidden(false).build().flatten();
    for entry in entries.filter(|entry| entry.path().is_file()) {
        let text = std::fs::read_to_string(entry.path()).unwrap().replace('\n', "\r\n");
        std::fs::write(entry.path(), format!("\u{feff}{text}")).unwrap();
    }
    assert_eq!(all(), before);
}

#[test]
fn the_forms_of_symfony_7_and_8_are_read() {
    let controller = r#"<?php
namespace App;
use Symfony\Component\{Routing\Attribute\Route, Console\Attribute\AsCommand as Cli, DependencyInjection\Attribute as DI};
use Twig\Attribute\AsTwigFilter;
#[Cli(name: 'app:greet')]
#[DI\AsAlias('app.greeter', when: ['dev'])]
class Greeter {
    #[Route('/p/{slug:post}/{page<\d+>?1}', name: 'post', alias: ['article'], env: ['dev', 'test'])]
    public function __invoke(#[DI\Autowire(param: 'app.size')] int $size) { return $size |> strval(...); }
    #[AsTwigFilter('loud')]
    public function shout(string $text): string {}
    public string $name { get => 'x'; }
}"#;
    let services =
        "<?php\nnamespace Symfony\\Component\\DependencyInjection\\Loader\\Configurator;\nreturn App::config([
        'parameters' => ['app.size' => 5],
        'services' => ['_defaults' => ['autoconfigure' => true], 'App\\\\' => ['resource' => '../src/']],
    ]);";
    let project = Project::of(&[
        ("config/services.php", services),
        ("config/routes.yaml", "controllers:\n    resource: routing.controllers\n"),
        (
            "config/routes/more.php",
            "<?php return Routes::config(['up' => ['path' => '/up', 'controller' => App\\Greeter::class]]);",
        ),
        ("src/Greeter.php", controller),
        (
            "templates/a.html.twig",
            "{{ path('article', it)|loud # a comment\n}} {{ it?.name }} {{ path(name: 'App\\\\Greeter', parameters: it) }}",
        ),
    ]);
    let questions = [
        ("routes", "post"),
        ("services", "app.greeter"),
        ("parameters", "app.size"),
        ("entry_points", ""),
        ("twig_callables", "loud"),
    ];
    assert_snapshot!(questions.map(|(query, name)| project.ask(query, name)).concat(), @r"
    src/Greeter.php:8 post /p/{slug}/{page} [] App\Greeter
    templates/a.html.twig:1 route name article
    templates/a.html.twig:2 route name App\Greeter
    src/Greeter.php:6 app.greeter App\Greeter src/Greeter.php App\Greeter
    config/services.php:4 app.size 5
    src/Greeter.php:9 injected app.size
    src/Greeter.php:5 command app:greet App\Greeter::__invoke
    src/Greeter.php:10 loud filter App\Greeter::shout
    templates/a.html.twig:1 twig filter loud
    ");
    assert_eq!(project.show(&["results", "unresolved", "unparsable"], json!({ "query": "check" })), "");
    assert_snapshot!(project.show(&["results"], json!({ "query": "match_route", "method": "GET", "url": "/p/a/" })), @r"src/Greeter.php:8 post /p/{slug}/{page} [] App\Greeter 1 a redirects");
    assert_snapshot!(project.show(&["results"], json!({ "query": "list", "listing": "routes", "env": "prod" })), @r"config/routes/more.php:1 up /up [] App\Greeter");
}

#[test]
fn what_only_running_could_tell_is_unresolved_and_makes_a_broken_link_only_possible() {
    let pass = "<?php\nuse Symfony\\Component\\DependencyInjection\\Compiler\\CompilerPassInterface;\n\
                class Pass implements CompilerPassInterface { function process($container) {} }";
    let routes = "api: { resource: ., type: books }\n\
                  odd: { path: '/{a}', requirements: { a: '(?!admin).+' } }\n\
                  guarded: { path: /x, condition: 'context.getMethod() == 1' }\n\
                  last: { path: '/{b}' }\n";
    let project = Project::of(&[
        ("config/routes.yaml", routes),
        (
            "config/services.yaml",
            "services:\n  a: { class: A, arguments: ['@app.made', '@logger', '@=service(\"x\")'] }\n",
        ),
        ("config/packages/loop.php", "<?php\nreturn function (ContainerConfigurator $c) {\n foreach ([] as $x) {}\n};"),
        ("src/Pass.php", pass),
        ("templates/a.html.twig", "{{ path('_api_books') }}\n{{ path(name) }}\n{% extends '@Absent/a.html.twig' %}"),
    ]);
    assert_snapshot!(project.show(&["results", "unresolved"], json!({ "query": "check" })), @r"
    config/services.yaml:2 unknown service app.made possible
    templates/a.html.twig:1 unknown route _api_books possible
    config/packages/loop.php:3 this configuration is computed
    config/routes.yaml:1 these routes come from the loader `books`
    config/services.yaml:2 `logger` is not the application's, and no installed source declares it
    config/services.yaml:2 an expression is not followed
    src/Pass.php:3 this code changes the container as it is compiled
    templates/a.html.twig:2 this name is computed
    templates/a.html.twig:3 `@Absent/a.html.twig` is not the application's, and no installed source declares it
    ");
    assert_snapshot!(project.show(&["results"], json!({ "query": "match_route", "method": "GET", "url": "/x" })), @r"
    config/routes.yaml:2 odd /{a} [] x possible
    config/routes.yaml:3 guarded /x []  possible
    config/routes.yaml:4 last /{b} [] x
    ");
}

#[test]
fn a_computed_requirement_makes_a_match_only_possible() {
    let routes = "page: { path: '/{number}', requirements: { number: !php/const Absent::DIGITS } }";
    let project = Project::of(&[("config/routes.yaml", routes)]);
    let matches = project.show(&["results"], json!({ "query": "match_route", "method": "GET", "url": "/x" }));
    assert_snapshot!(matches, @"config/routes.yaml:1 page /{number} [] x possible");
}

#[test]
fn cycles_end_and_nothing_outside_the_project_is_read() {
    let services = "imports: [services.yaml, ../../../../../../../../etc/passwd]\nparameters: { a: '%b%', b: '%a%' }\n\
                    services: { x: '@y', y: '@x', z: { parent: z, class: '%a%' } }";
    let project = Project::of(&[
        ("config/services.yaml", services),
        ("config/routes.yaml", "a: { resource: routes.yaml }\nb: { path: !php/const A::B }"),
        ("src/A.php", "<?php class A extends A { const B = self::B; }"),
        ("templates/a.twig", "{% extends 'a.twig' %}{% block a %}{% endblock %}{% include '../../a' %}"),
    ]);
    assert_snapshot!(project.show(&["results", "unresolved"], json!({ "query": "check" })) + &project.ask("templates", "a.twig"), @r"
    templates/a.twig:1 missing template ../../a
    config/routes.yaml:2 this route is computed
    config/services.yaml:1 this import names no file
    config/services.yaml:2 this parameter is not followed: it expands to over 100 others or 65536 bytes
    templates/a.twig:1 a.twig [extends a.twig 1, includes ../../a 1] [templates/a.twig:1 a []] []
    templates/a.twig:1 extends a.twig
    ");
}

#[test]
fn each_application_of_a_repository_is_judged_by_itself() {
    let project = Project::of(&[
        ("a/config/bundles.php", "<?php return [];"),
        ("a/templates/page.twig", "{% include 'part.twig' %}"),
        ("b/config/bundles.php", "<?php return [];"),
        ("b/templates/part.twig", ""),
        ("recipes/loose.twig", "{% include 'part.twig' %}"),
    ]);
    assert_snapshot!(project.ask("check", ""), @r"a/templates/page.twig:1 missing template part.twig");
}

#[test]
fn a_wrong_question_is_told_what_is_wrong() {
    let questions = [
        r#"{"query": "list", "listing": "rotues"}"#,
        r#"{"query": "list", "listing": "routes", "name": 5}"#,
        r#"{"query": "usages", "name_path": "A"}"#,
    ];
    let errors = questions.map(|question| serde_json::from_str::<::symfony::Query>(question).unwrap_err().to_string());
    assert_snapshot!(errors.join("\n"), @r"
    there is no listing `rotues`; choose from routes, services, parameters, env_vars, templates, twig_callables, components, stimulus, translations, entry_points
    invalid type: integer `5`, expected a string
    missing field `file`
    ");
}
