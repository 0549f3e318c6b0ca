//! Which names select a symbol with no help from a language server.

use php_serena_analyser::protocol::{Reply, Request, Selector};

use super::project::Project;

#[test]
fn only_an_exact_and_unique_name_selects_a_symbol() {
    let project = Project::of(&[
        (
            "a.php",
            "<?php namespace A; class Lamp { public $on, $watts; function on() {} } class Twin {} function light() {}",
        ),
        ("b.php", "<?php namespace B; class Spot extends \\A\\Lamp {} class Twin {} class Cart { function add() {} }"),
        ("cart.js", "class Cart { add() {} }"),
    ]);
    for (name, file, expected) in [
        ("Lamp", None, Some("a.php Lamp")),
        ("Lamp::on", None, Some("a.php Lamp/on")),
        ("Lamp::$on", None, Some("a.php Lamp/$on")),
        ("A\\Lamp::watts", None, Some("a.php Lamp/$watts")),
        ("B\\Twin", None, Some("b.php Twin")),
        ("Twin", Some("a.php"), Some("a.php Twin")),
        ("light", Some("a.php"), Some("a.php light")),
        ("Cart::add", Some("b.php"), Some("b.php Cart/add")),
        ("Twin", None, None),
        ("lamp", None, None),
        ("\\Lamp", None, None),
        ("Spot::on", None, None),
        ("light", None, None),
        ("Cart::add", None, None),
        ("Lamp", Some("b.php"), None),
    ] {
        let symbol = Selector::Named { name: name.to_owned(), file: file.map(str::to_owned) };
        let selected = match project.index.answer(Request::References(symbol)).unwrap() {
            Reply::References(found) => Some(format!("{} {}", found.answer.symbol.file, found.answer.symbol.name_path)),
            _ => None,
        };
        assert_eq!(selected.as_deref(), expected, "{name}");
    }
}
