//! The program keeps its models between questions, and must still answer as a new process would.

use std::path::Path;
use std::time::Duration;

use php_serena_analyser::Analyser;
use serde_json::{Value, json};
use tempfile::TempDir;

const PAGE: &str = "templates/page.html.twig";
const BUNDLE_SERVICES: &str = "vendor/acme/shop/Resources/config/services.yaml";
const APPLICATION: [(&str, &str); 11] = [
    ("config/bundles.php", r"<?php return [Acme\ShopBundle::class => ['all' => true]];"),
    (
        "config/services.yaml",
        "services:\n  app.till: {class: Till, arguments: ['@shop.cart', '@shop.stock']}\n  \
         Extra\\: {resource: '../extra/'}\n",
    ),
    ("config/routes.yaml", "cart: {path: /cart, controller: 'Acme\\Cart::show'}\n"),
    (
        PAGE,
        "{{ include('part.html.twig') }} {{ include('gone.html.twig') }}\n\
         {{ include('@Shop/cart.html.twig') }} {{ include('@Shop/gone.html.twig') }}",
    ),
    ("templates/part.html.twig", "{{ path('gone') }}"),
    (".gitignore", "/vendor/\n"),
    (
        "vendor/composer/installed.json",
        r#"{"packages": [{"install-path": "../acme/shop", "autoload": {"psr-4": {"Acme\\": ""}}}]}"#,
    ),
    ("vendor/acme/shop/ShopBundle.php", "<?php namespace Acme; class ShopBundle {}"),
    ("vendor/acme/shop/Cart.php", "<?php namespace Acme; class Cart { function show() {} }"),
    ("vendor/acme/shop/Resources/views/cart.html.twig", ""),
    (BUNDLE_SERVICES, "services: {shop.cart: {class: Cart}}"),
];

struct Index(Analyser);

impl Index {
    fn start(root: &Path) -> Self {
        Self(crate::start(root, ""))
    }

    fn ask(&self, question: &Value) -> Value {
        crate::ask_symfony(&self.0, question)
    }

    fn check(&self) -> Value {
        self.ask(&json!({ "query": "check" }))
    }
}

fn application() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, content) in APPLICATION {
        write(folder.path(), path, content);
    }
    folder
}

fn write(root: &Path, path: &str, content: &str) {
    let path = root.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

/// A new file is compared by its content, and a settled one by its times.
fn let_files_settle() {
    std::thread::sleep(Duration::from_millis(2100));
}

enum Change {
    Write(&'static str, &'static str),
    Remove(&'static str),
    MakeFolder(&'static str),
}

impl Change {
    fn apply(&self, root: &Path) {
        match self {
            Self::Write(path, content) => write(root, path, content),
            Self::Remove(path) => std::fs::remove_file(root.join(path)).unwrap(),
            Self::MakeFolder(path) => std::fs::create_dir(root.join(path)).unwrap(),
        }
    }
}

#[test]
fn no_change_leaves_an_answer_stale() {
    use Change::{MakeFolder, Remove, Write};
    let changes = [
        ("an edit of the same size", Write("templates/part.html.twig", "{{ path('cart') }}")),
        ("a new file", Write("templates/gone.html.twig", "")),
        ("a removed file", Remove("templates/part.html.twig")),
        ("a newly ignored file", Write(".gitignore", "/vendor/\npart.html.twig\n")),
        ("a new, empty folder", MakeFolder("extra")),
        ("a dependency's class", Write("vendor/acme/shop/Cart.php", "<?php namespace Acme; class Cart {}")),
        ("a dependency's new template", Write("vendor/acme/shop/Resources/views/gone.html.twig", "")),
        ("a dependency's removed template", Remove("vendor/acme/shop/Resources/views/cart.html.twig")),
        ("a dependency's services", Write(BUNDLE_SERVICES, "services: {shop.cars: {class: Cart}}")),
        ("a listed folder", Write("vendor/acme/shop/Resources/config/more.yaml", "services: {shop.stock: ~}")),
        ("a bundle's class", Write("vendor/acme/shop/ShopBundle.php", "<?php")),
    ];
    let folders = changes.each_ref().map(|_| application());
    let_files_settle();
    let mut asked_later = Vec::new();
    for ((title, change), folder) in changes.iter().zip(&folders) {
        let root = folder.path();
        let (at_once, later) = (Index::start(root), Index::start(root));
        let before = at_once.check();
        assert_eq!(later.check(), before);
        change.apply(root);
        let after = Index::start(root).check();
        assert_ne!(after, before, "{title} must matter");
        assert_eq!(at_once.check(), after, "{title}");
        asked_later.push((title, later, after));
    }
    let_files_settle();
    for (title, index, after) in asked_later {
        assert_eq!(index.check(), after, "{title}, once it has settled");
    }
}

#[test]
fn stand_ins_count_for_their_own_question_alone() {
    let folder = application();
    let_files_settle();
    let index = Index::start(folder.path());
    let now = index.check();
    for texts in [json!({ PAGE: "" }), json!({ "templates/gone.html.twig": "" })] {
        let question = json!({ "query": "check_earlier", "texts": texts });
        let earlier = Index::start(folder.path()).ask(&question);
        assert_ne!(earlier, now);
        assert_eq!(index.ask(&question), earlier);
        assert_eq!(index.check(), now);
    }
    for text in ["", "{{ path('other') }}"] {
        let question = json!({ "query": "check_earlier", "texts": { PAGE: text } });
        assert_eq!(index.ask(&question), Index::start(folder.path()).ask(&question));
    }
}

#[test]
fn no_answer_depends_on_the_questions_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../acceptance/apps/conventions");
    let listings = ["routes", "services", "parameters", "templates", "components", "stimulus", "entry_points"];
    let mut questions = listings.map(crate::listing_or_check).to_vec();
    questions.extend([
        json!({ "query": "list", "listing": "routes", "env": "prod" }),
        json!({ "query": "list", "listing": "services", "env": "unheard_of" }),
        json!({ "query": "usages", "name_path": "Nothing", "file": "src/Nothing.php" }),
        json!({ "query": "usages", "name_path": "Kernel", "file": "src/Kernel.php" }),
        json!({ "query": "no such query" }),
        json!({ "query": "check" }),
    ]);
    let_files_settle();
    let index = Index::start(&root);
    for question in questions.iter().chain(questions.iter().rev()) {
        assert_eq!(index.ask(question), Index::start(&root).ask(question), "{question}");
    }
}

#[test]
fn a_link_is_found_whatever_else_its_file_holds() {
    let folder = application();
    let source = r"<?php
        use Symfony\Component\DependencyInjection\ParameterBag\ParameterBagInterface as Bag;
        class Till { function open(Bag $bag) { $bag->get('app.gone'); } }";
    write(folder.path(), "src/Till.php", source);
    let found = Index::start(folder.path()).check();
    assert!(found["results"].as_array().unwrap().iter().any(|row| row["name"] == "app.gone"), "{found}");
}
