//! After any series of edits, a session answers as a new process does.

use std::collections::BTreeMap;

use php_serena_analyser::Analyser;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::application::Application;

/// Each file has one of its texts, or is absent. Each text changes what another file means.
const FILES: [(&str, [&str; 2]); 9] = [
    ("src/Base.php", ["class Base { function getTitle() {} }", "class Base { function getName() {} }"]),
    ("src/Post.php", ["class Post extends Base {}", "class Post { public $title; }"]),
    (
        "src/Blog.php",
        [
            r"class Blog extends \Symfony\Bundle\FrameworkBundle\Controller\AbstractController {
                #[Route('/', name: 'home')] function show(Post $post) { $this->render('post.html.twig', ['post' => $post]); } }",
            "class Blog { #[Route('/', name: 'start')] function show(Post $post) { $post->getTitle(); } }",
        ],
    ),
    ("templates/post.html.twig", ["{{ post.title }} {{ path('home') }}", "{{ post.name }} {{ 'post.title'|trans }}"]),
    ("templates/base.html.twig", ["{{ include('post.html.twig') }}", "{{ path('start') }} {{ 'post.name'|trans }}"]),
    ("translations/messages.en.yaml", ["post: { title: a }", "post: { name: a }"]),
    ("config/services_test.yaml", ["services: { app.blog: '@app.post' }", "services: { app.post: '@app.blog' }"]),
    ("config/packages/app.yaml", ["services: { app.post: { class: App\\Post } }", "services: { app.a: '@app.post' }"]),
    ("shop/config/bundles.php", ["<?php return [];", "<?php return [App\\Base::class => ['all' => true]];"]),
];

fn questions() -> [Value; 5] {
    let named = |name| json!({ "named": { "name": name, "file": null } });
    [
        json!({ "symfony": { "query": "check" } }),
        json!({ "symfony": { "query": "list", "listing": "services", "env": "test" } }),
        json!({ "usages": named("App\\Blog") }),
        json!({ "implementations": named("App\\Base") }),
        json!({ "rename": { "symbol": named("App\\Base::getTitle"), "new_name": "getHeading" } }),
    ]
}

/// It knows of the files only what each refresh has told it.
struct Client {
    analyser: Analyser,
    stamps: BTreeMap<String, Value>,
}

impl Client {
    fn of(application: &Application) -> Self {
        Self { analyser: crate::start(application.root(), ""), stamps: BTreeMap::new() }
    }

    fn ask(&mut self, question: &Value) -> Value {
        let listing = &json!(self.analyser.answer_json(r#""refresh""#).unwrap())["refreshed"];
        for path in listing["removed"].as_array().unwrap() {
            assert!(self.stamps.remove(path.as_str().unwrap()).is_some(), "{path} was never listed");
        }
        for file in listing["changed"].as_array().unwrap() {
            self.stamps.insert(file["path"].as_str().unwrap().to_owned(), file["stamp"].clone());
        }
        let answer = json!(self.analyser.answer_json(&question.to_string()).unwrap());
        assert!(answer.get("failed").is_none(), "{answer}");
        answer
    }
}

fn with_first_texts() -> Application {
    Application::with(&FILES.map(|(path, [first, _])| (path, first)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_session_answers_as_a_new_process(steps in prop::collection::vec((0..FILES.len(), 0..3_usize, 0..5_usize), 6)) {
        let application = with_first_texts();
        let questions = questions();
        let mut kept = Client::of(&application);
        for (file, text, question) in steps {
            let (path, texts) = FILES[file];
            application.write(path, texts.get(text).unwrap_or(&""));
            if text == texts.len() {
                application.remove(path);
            }
            // After another question, `check` finds its models built, and reads the fields on its own thread.
            for question in [&questions[question], &questions[0]] {
                let mut new = Client::of(&application);
                prop_assert_eq!(kept.ask(question), new.ask(question));
                prop_assert_eq!(&kept.stamps, &new.stamps);
            }
        }
    }
}

#[test]
fn check_has_the_mistakes_in_fields_that_its_second_thread_finds() {
    let application = with_first_texts();
    application.write("templates/post.html.twig", "{{ post.name }}");
    application.remove("templates/base.html.twig");
    let mistakes = application.check();
    assert!(mistakes.iter().any(|mistake| mistake.contains(r"unknown attribute App\Post::name")), "{mistakes:?}");
}

#[test]
fn a_file_that_was_only_parsed_ahead_is_not_reported() {
    let application = Application::with(&[("src/Resources/config/unused.yaml", "a: [")]);
    application.write("config/services.yaml", "");
    application.write("config/routes.yaml", "");
    let answer = Client::of(&application).ask(&questions()[0]);
    assert_eq!(answer["symfony"]["unparsable"], json!([]));
}
