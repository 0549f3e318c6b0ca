//! The rename of a Stimulus controller.

use proptest::prelude::*;

use super::application::{Application, NOTHING};
use super::plans::{seeded, with_bom_and_crlf};

const CARD_FILE: &str = "assets/controllers/user_card_controller.js";
const CARD: &str = "import { Controller } from '@hotwired/stimulus';\nimport { help } from '../help.js';\n\
    export default class extends Controller { static targets = ['name']; static values = { url: String };\n\
    open() { this.nameTarget; this.dispatch('opened', { detail: help(1) }); this.dispatch('shut', { prefix: 'x' }); } }";
const LIST_FILE: &str = "assets/controllers/list_controller.js";
const LIST: &str = "import { Controller } from '@hotwired/stimulus';\n\
    export default class extends Controller { static outlets = ['NAME']; add() {} }";
const PAGE_FILE: &str = "templates/page.html.twig";
const PAGE: &str = "<div class=\"user-card\" data-controller=\"list NAME\" data-NAME-url-value=\"/user-card\"\n\
    data-NAME-busy-class=\"a\" data-NAME-id-param=\"1\" data-list-NAME-outlet=\".user-card\" data-NAME-target=\"name\"\n\
    data-action=\"NAME#open click->NAME#open NAME:opened->list#add NAME:opened@window->list#add\">\n\
    {{ stimulus_controller('NAME')|stimulus_action('NAME', 'open')|stimulus_target('NAME', 'name') }}\n\
    {{ stimulus_controller('list', {}, {}, {'NAME': '.a'}) }}";

fn with_card(files: &[(&str, &str)]) -> Application {
    let list = LIST.replace("NAME", "user-card");
    Application::with(&[&[(CARD_FILE, CARD), (LIST_FILE, list.as_str()), ("assets/help.js", "")], files].concat())
}

fn rename(application: &Application, old: &str, new: &str) -> Vec<String> {
    application.rename("stimulus_controller", old, new, None)
}

#[test]
fn every_spelling_follows_and_the_file_moves() {
    let form = "$attr = ['data-controller' => 'NAME', 'data-NAME-target' => 'name'];";
    let script = "import Card from './controllers/user_card_controller';\naddEventListener('NAME:opened', f);\n\
        find('[data-controller~=\"NAME\"]').dataset.action = 'NAME#open';";
    let uses = "\nthis.userCardOutlets; this.hasUserCardOutlet; userCardOutletConnected();";
    for save in [str::to_owned, with_bom_and_crlf] {
        let before = |text: &str| save(&text.replace("NAME", "user-card"));
        let after = |text: &str| save(&text.replace("NAME", "admin--big-tile"));
        let application = with_card(&[
            (PAGE_FILE, &before(PAGE)),
            ("src/Form.php", &form.replace("NAME", "user-card")),
            ("assets/app.js", &before(script)),
            (LIST_FILE, &(before(LIST) + uses)),
            ("templates/helper.html.twig", "{{ stimulus_controller('user_card') }}"),
        ]);
        assert_eq!(rename(&application, "user-card", "admin--big-tile"), NOTHING);
        let moved = application.read("assets/controllers/admin/big_tile_controller.js");
        assert_eq!(moved, CARD.replace("../help.js", "../../help.js"));
        assert_eq!(application.read(PAGE_FILE), after(PAGE));
        assert!(application.read("src/Form.php").ends_with(&form.replace("NAME", "admin--big-tile")));
        assert_eq!(application.read("assets/app.js"), after(&script.replace("user_card", "admin/big_tile")));
        let uses = uses.replace("userCard", "adminBigTile").replace("UserCard", "AdminBigTile");
        assert_eq!(application.read(LIST_FILE), after(LIST) + &uses);
        assert_eq!(application.read("templates/helper.html.twig"), "{{ stimulus_controller('admin/big_tile') }}");
        assert_eq!(application.check(), NOTHING);
    }
}

#[test]
fn a_registered_controller_keeps_its_file() {
    let script = "import Menu from './menu.js';\napp.register('menu', Menu);";
    let page = "<a data-controller=\"menu\">menu</a>{{ stimulus_controller('menu', {}, {}, {menu: 'a'}) }}";
    let application = Application::with(&[("assets/app.js", script), ("assets/menu.js", CARD), (PAGE_FILE, page)]);
    assert_eq!(rename(&application, "menu", "nav-bar"), NOTHING);
    assert_eq!(application.read("assets/app.js"), script.replace("'menu'", "'nav-bar'"));
    assert_eq!(
        application.read(PAGE_FILE),
        "<a data-controller=\"nav-bar\">menu</a>{{ stimulus_controller('nav-bar', {}, {}, {'nav-bar': 'a'}) }}"
    );
}

#[test]
fn a_longer_identifier_keeps_its_attributes() {
    let page =
        "<a data-user-id-value=\"1\" data-user-card-url-value=\"1\" data-user-card-target=\"name\" data-user-id>";
    let application = with_card(&[("assets/controllers/user_controller.js", CARD), (PAGE_FILE, page)]);
    assert_eq!(rename(&application, "user", "member"), NOTHING);
    assert_eq!(application.read(PAGE_FILE), page.replacen("user", "member", 1));
}

#[test]
fn what_may_be_the_controller_is_listed() {
    let application = with_card(&[
        ("assets/a.js", "getControllerForElementAndIdentifier(element, 'user-card');"),
        ("assets/b.js", "element.dataset.userCardUrlValue = 1;"),
        ("assets/c.js", "import Card from '@/controllers/user_card_controller';"),
        ("assets/d.js", "element.dataset.controller = 'list user-card';"),
        ("assets/style.scss", "[data-user-card-target] {}"),
        ("templates/event.html.twig", "<a data-action=\"user-card:shut->list#add\">"),
        ("templates/joined.html.twig", "{{ stimulus_controller('user' ~ '-card') }}"),
    ]);
    assert_eq!(
        rename(&application, "user-card", "tile"),
        [
            "left templates/joined.html.twig",
            "uncertain assets/a.js",
            "uncertain assets/b.js",
            "uncertain assets/d.js",
            "uncertain templates/event.html.twig",
            "cautions assets/c.js",
            "cautions assets/style.scss"
        ]
    );
}

#[test]
fn what_cannot_be_renamed_is_refused() {
    let application = with_card(&[
        ("assets/controllers.json", r#"{"controllers": {"@symfony/ux-chartjs": {"chart": {}}}}"#),
        (".gitignore", "copied_controller.js"),
        ("assets/controllers/copied_controller.js", CARD),
    ]);
    for (old, new, reason) in [
        ("user-card", "list", "is taken at `assets/controllers/list_controller.js:2`"),
        ("user-card", "chart", "`chart` is the controller of a package"),
        ("chart", "graph", "`chart` is the controller of a package"),
        ("user-card", "userCard", "is no identifier"),
        ("user-card", "a---b", "is no identifier"),
        ("user-card", "../a", "not a valid name"),
        ("none", "some", "does not define `none`"),
        ("copied", "own", "belongs to a dependency"),
    ] {
        let refusal = application.refusal("stimulus_controller", old, new, None);
        assert!(refusal.contains(reason), "{refusal}");
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 16, ..seeded() })]

    #[test]
    fn there_and_back_again_changes_nothing(new in "x[a-z0-9]{0,3}(--?[a-z][a-z0-9]{0,3}){0,3}") {
        let page = PAGE.replace("NAME", "user-card");
        let application = with_card(&[(PAGE_FILE, &page)]);
        rename(&application, "user-card", &new);
        prop_assert_eq!(application.read(PAGE_FILE), PAGE.replace("NAME", &new));
        prop_assert_eq!(application.check(), NOTHING);
        rename(&application, &new, "user-card");
        prop_assert_eq!(application.read(PAGE_FILE), page);
        prop_assert_eq!(application.read(CARD_FILE), CARD);
    }
}

#[test]
fn an_action_in_a_string_of_a_script_stands_against_a_deletion() {
    let project =
        crate::php::project::Project::of(&[(LIST_FILE, "class { add() { put('click->list#add'); this.#add; } }")]);
    let request = serde_json::json!({ "deletion": { "script": { "file": LIST_FILE, "name_path": "default/add" } } });
    let reply = serde_json::json!(project.index.answer_json(&request.to_string()).unwrap());
    assert_eq!(reply["deletion"]["uncertain"].as_array().map(Vec::len), Some(1), "{reply}");
}
