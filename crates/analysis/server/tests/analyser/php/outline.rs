use php_serena_analyser::protocol::{DocumentSymbol, LinePosition, Reply, Request};

use super::project::Project;

/// `expected` has the kind, the name path and the text of each symbol.
#[track_caller]
fn check(code: &str, expected: &[(u8, &str, &str)]) {
    let project = Project::script("<?php");
    let Reply::Outline(symbols) = project.index.answer(Request::Outline(code.to_owned())).unwrap() else { panic!() };
    let mut found = Vec::new();
    flatten(code, "", &symbols, &mut found);
    let found: Vec<_> = found.iter().map(|(kind, path, text)| (*kind, path.as_str(), text.as_str())).collect();
    assert_eq!(found, expected);
}

fn flatten(code: &str, parent: &str, symbols: &[DocumentSymbol], found: &mut Vec<(u8, String, String)>) {
    for symbol in symbols {
        assert_eq!(between(code, symbol.selection_range.start, symbol.selection_range.end), symbol.name);
        let path = format!("{parent}{}", symbol.name);
        found.push((symbol.kind, path.clone(), between(code, symbol.range.start, symbol.range.end)));
        flatten(code, &format!("{path}/"), &symbol.children, found);
    }
}

fn between(code: &str, start: LinePosition, end: LinePosition) -> String {
    let offset = |position: LinePosition| {
        let earlier_lines = code.split_inclusive('\n').take(position.line);
        earlier_lines.flat_map(str::encode_utf16).count() + position.character
    };
    let units: Vec<u16> = code.encode_utf16().collect();
    String::from_utf16(&units[offset(start)..offset(end)]).unwrap()
}

#[test]
fn a_member_is_whole_and_each_name_of_a_list_is_a_symbol() {
    let class = "/** @method int magic() */\nfinal class Box {\n    use Saves { save as write; }\n    \
                 /** Both. */\n    public int $a = 1, $b;\n    #[Old] const C = 1;\n    \
                 function __construct(private int $size) {}\n}";
    check(
        &format!("<?php\n{class}\n"),
        &[
            (5, "Box", class),
            (7, "Box/$a", "/** Both. */\n    public int $a = 1, $b;"),
            (7, "Box/$b", "/** Both. */\n    public int $a = 1, $b;"),
            (14, "Box/C", "#[Old] const C = 1;"),
            (9, "Box/__construct", "function __construct(private int $size) {}"),
            (7, "Box/$size", "private int $size"),
        ],
    );
}

#[test]
fn declarations_in_blocks_are_found_in_order_and_anonymous_classes_are_not() {
    check(
        "<?php namespace A { const MOST = 1; if (true) { function f() { function g() {} } } }
         namespace B { interface I { function i(); } enum E { case One; } new class { function hidden() {} }; }",
        &[
            (14, "MOST", "const MOST = 1;"),
            (12, "f", "function f() { function g() {} }"),
            (12, "g", "function g() {}"),
            (11, "I", "interface I { function i(); }"),
            (6, "I/i", "function i();"),
            (10, "E", "enum E { case One; }"),
            (22, "E/One", "case One;"),
        ],
    );
}

#[test]
fn columns_count_utf_16_units() {
    check("\u{feff}<?php '😀é'; function größe() { '😀'; } ", &[(12, "größe", "function größe() { '😀'; }")]);
}

#[test]
fn what_stands_before_a_syntax_error_is_found() {
    check("<?php function f() {}\n$a = ['é", &[(12, "f", "function f() {}")]);
}
