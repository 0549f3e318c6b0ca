use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::value::Value;

const NAMES: [&str; 7] = ["a.php", "a.twig", "a.yaml", "a.xml", "a.json", "a.ts", ".env"];
const PIECES: [&str; 48] = [
    "=>",
    ",",
    "set ",
    "for a in ",
    "macro a(",
    "<twig:A :b=\"",
    "/** @var ",
    "$a",
    "<?php ",
    "{{",
    "}}",
    "{%",
    "%}",
    "{#",
    "#}",
    "#{",
    "#[",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "'",
    "\"",
    "\\",
    "\n",
    " ",
    "é",
    "a",
    "block ",
    "verbatim",
    "include ",
    "class ",
    "return ",
    "->",
    ":",
    "- ",
    "?",
    "|",
    ".",
    "~",
    "=",
    "&a",
    "*a",
    "<twig:",
    " data-action=",
    ">",
];

fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_facts_within_its_own_bytes(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..30)) {
        let text = pieces.concat();
        for name in NAMES {
                        prop_assert!(parse(name, &text).calls.iter().all(|call| text.get(call.span.start as usize..call.span.end as usize).is_some()));
        }
    }

    #[test]
    fn each_expression_of_any_php_has_a_node(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..30)) {
        let text = format!("<?php while ($a) {{ $a = {}", pieces.concat());
        let facts = php::parse("a.php", &text);
        prop_assert!(facts.all_expressions().all(|(id, _)| facts.node(id, &text).typed.is_some()));
    }

    #[test]
    fn a_quoted_name_is_read_back_in_php_and_in_twig(name in r#"[a-zé'"\\ {}%$]{0,8}"#) {
        let quoted = format!("'{}'", name.replace('\\', r"\\").replace('\'', r"\'"));
        prop_assert_eq!(parse("a.php", &format!("<?php return {quoted};")).document.value, Value::Text(name.as_str().into()));
        let facts = parse("a.twig", &format!("{{% extends {quoted} %}}"));
        prop_assert_eq!(facts.calls[0].arguments.at(0).text(), Some(name.as_str()));
    }
}

#[test]
fn nesting_and_aliases_past_the_limits_are_faults() {
    let deep = |open: &str, close: &str| open.repeat(5000) + &close.repeat(5000);
    let aliases: String = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    let texts = [
        ("a.php", format!("<?php {};", deep("[", "]"))),
        ("a.twig", format!("{{{{ {} }}}}", deep("[", "]"))),
        ("a.twig", format!("{{{{ {} }}}}", deep("a ? ", "b"))),
        ("a.twig", format!("{{{{ {} }}}}", deep("\"#{", "}\""))),
        ("a.yaml", deep("- ", "")),
        ("a.yaml", format!("a0: &a0 x\n{aliases}")),
        ("a.php", format!("<?php $a{};", "->get()".repeat(200_000))),
        ("a.js", deep("[", "]")),
    ];
    let faults = || texts.each_ref().map(|(name, text)| parse(name, text).fault.is_some());
    assert_eq!(on_deep_stack(faults), [true; 8]);
}

#[test]
fn a_long_text_behind_aliases_meets_the_limit() {
    let level =
        |number: usize| format!("a{number}: &a{number} [{}]\n", vec![format!("*a{}", number - 1); 10].join(", "));
    let text = format!("a0: &a0 {}\n{}", "x".repeat(100_000), (1..=5).map(level).collect::<String>());
    assert_eq!(parse("a.yaml", &text).fault, Some(Fault::new(4, "its anchors and aliases stand for more than 16 MiB")));
}

#[test]
fn a_twig_tag_is_a_fault_only_if_twig_refuses_it() {
    let broken = [
        "{{ }}",
        "{{ a + }}",
        "{{ a| }}",
        "{{ a. }}",
        "{{ a b }}",
        "{{ f(a ~ ) }}",
        "{% if %}{% endif %}",
        "{% if a and %}{% endif %}",
        "{% for a %}{% endfor %}",
        "{% else %}",
        "{% set a = %}",
        "{% include %}",
        "{% %}",
        "{% if a %}",
    ];
    let valid = [
        "{# #}",
        "{{ a b-and c }}",
        "{{ a is divisible by 3 }}",
        "{{ a not in b }}",
        "{{ a starts with 'b' }}",
        "{{ a.in }}",
        "{{ a[1:] }}",
        "{{ f(a, ) }}",
        "{{ a|map(x => x) }}",
        "{{ \"a#{b}\" }}",
        "{{ 1.5 }}",
        "{% for a in b %}{% else %}{% endfor %}",
        "{% include 'a' with b only %}",
        "{% guard function a %}{% else %}{% endguard %}",
        "{% props a, b = 1, %}",
    ];
    let is_fault = |text: &&&str| parse("a.twig", text).fault.is_some();
    assert_eq!(broken.iter().find(|text| !is_fault(text)), None);
    assert_eq!(valid.iter().find(is_fault), None);
}

#[test]
fn what_symfony_and_php_accept_is_no_fault() {
    let loose = parse("a.yaml", "a:\n  b: {\n  c: [\n1,\n  ]\n  }\n  d: !tagged_iterator x\n").document;
    assert_eq!(loose.json(), serde_json::json!({ "a": { "b": { "c": ["1"] }, "d": "x" } }));
    assert_eq!(parse("a.php", r#"<?php $a = "\0$item->class\0$key";"#).fault, None);
}

#[test]
fn all_of_php_8_5_is_read() {
    let source = r#"<?php
        class Page {
            public private(set) string $title { get => $this->twig->render('hook.twig'); }
            public function __construct(final public Twig $twig) {}
            public function show() {
                (void) $this->twig->render('void.twig');
                return clone($this, ['title' => $this->twig->render('pipe.twig') |> trim(...)]);
            }
        }"#;
    let facts = php::parse("a.php", source);
    assert_eq!(Facts::of_php(&facts, source).fault, None);
    let renders = facts.calls.iter().filter(|call| php::slice(source, call.name) == "render");
    let templates: Vec<_> = renders.filter_map(|call| facts.node(call.arguments, source).at(0).text()).collect();
    assert_eq!(templates, ["hook.twig", "void.twig", "pipe.twig"]);
}

#[test]
fn php_around_a_syntax_error_still_counts() {
    let source = "<?php class A {\n function a() { $x = ; }\n function b() { $this->render('b'); }\n}";
    let facts = php::parse("a.php", source);
    assert_eq!(Facts::of_php(&facts, source).fault, Some(Fault::new(2, "syntax error")));
    assert_eq!(facts.classes[0].members[1].name, "b");
    assert_eq!(facts.calls[0].name, Span::new(64, 70));
}

#[test]
fn a_php_variable_holds_each_value_that_can_reach_it() {
    for (code, expected) in [
        ("$a = 'x'; $a = 'y'; f($a);", "y"),
        ("$a = 'x'; if ($b) { $a = 'y'; } f($a);", "x y"),
        ("$a = 'x'; if ($b) { $a = 'y'; } else { $a = 'z'; } f($a);", "y z"),
        ("$a = 'x'; if ($b) { $a = 'y'; return; } f($a);", "x"),
        ("$a = 'x'; foreach ($b as $c) { f($a); $a = 'y'; }", "x y"),
        ("$a = 'x'; $d = 'z'; while ($b) { f($a); $a = $d; }", "x z"),
        ("$a = 'x'; try { $a = 'y'; g(); $a = 'z'; } catch (E) { f($a); }", "x y z"),
        ("$a = 'x'; $g = function () use (&$a) {}; f($a);", "? x"),
        ("$a = 'x'; $g = function () use ($a) { f($a); };", "x"),
        ("$a = 'x'; $g = fn ($a) => f($a);", "?"),
        ("$a = 'x'; function g() { f($a); }", "?"),
    ] {
        let source = format!("<?php {code}");
        let facts = php::parse("a.php", &source);
        let call = facts.calls.iter().find(|call| php::slice(&source, call.name) == "f").unwrap();
        let origins = facts.node(call.arguments, &source).at(0).origins();
        let texts: std::collections::BTreeSet<&str> = origins.iter().map(|node| node.text().unwrap_or("?")).collect();
        assert_eq!(Vec::from_iter(texts).join(" "), expected, "{code}");
    }
}

#[test]
fn yaml_that_libyaml_refuses_and_symfony_accepts_is_read() {
    let document = parse("a.yaml", "proxies: [127.0.0.1, ::1]\nempty: {a:, b: }\ntext: |\n  last").document;
    assert_eq!(document.get("proxies").json(), serde_json::json!(["127.0.0.1", "::1"]));
    assert_eq!(document.items().len(), 3);
}

#[test]
fn any_number_of_yaml_lines_may_be_loosely_indented() {
    let text = format!("a:\n  b: [\n{}]\n", "x,\n".repeat(500));
    assert_eq!(parse("a.yaml", &text).document.get("a").get("b").items().len(), 500);
}

#[test]
fn no_line_of_a_secret_is_taken_for_a_name() {
    let names = parse(".env", "A=1\n# B=2\nexport C='x'\nKEY=\"first\nc2VjcmV0==\nlast\"\nD=\n").document;
    assert_eq!(names.texts().collect::<Vec<_>>(), ["A", "C", "KEY", "D"]);
}

#[test]
fn long_chains_of_values_end() {
    let texts = [
        ("a.twig", format!("{{{{ a{} }}}}", ".b".repeat(100_000))),
        ("a.twig", format!("{{{{ f({}) }}}}", "a, ".repeat(100_000))),
        ("a.twig", "{% set a = a.b %}".repeat(100_000)),
        ("a.php", format!("<?php {} return $a;", "$a = $a->b();".repeat(100_000))),
        ("a.php", format!("<?php {} return $a;", "while ($a) { $a = [$a, $a]; }".repeat(10_000))),
        ("a.php", format!("<?php return {}1;", "'a' . ".repeat(200_000))),
        ("a.php", format!("<?php class A {{ /** @var {} */ public $a; }}", "array<".repeat(100_000))),
    ];
    let faults = || texts.each_ref().map(|(name, text)| parse(name, text).fault.is_some());
    assert_eq!(on_deep_stack(faults), [false; 7]);
}
