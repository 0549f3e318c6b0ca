//! Small programs in which `«…»` marks the lines to extract. Acceptance has PHP itself judge the results.

use php_serena_analyser::protocol::{Reply, Request, Rewrite};
use proptest::prelude::*;

const BUILTINS: &str = "<?php function sort(&$array) {} function strlen($string) {}
function preg_match($pattern, $subject, &$matches) {} function sscanf($string, $format, &...$vars) {}";

fn extract(source: &[u8], first_line: u32, last_line: u32, name: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.php"), source).unwrap();
    let index = crate::start(folder.path(), BUILTINS);
    let mut edited = source.to_vec();
    let extraction = Rewrite::ExtractMethod { file: "a.php".to_owned(), first_line, last_line, name: name.to_owned() };
    let edits = match index.answer(Request::Rewrite(extraction)).unwrap() {
        Reply::Change(change) => change.answer.edits,
        Reply::Refused(reason) => return Err(reason),
        other => panic!("{other:?}"),
    };
    for edit in edits.iter().rev() {
        edited.splice(edit.range.start as usize..edit.range.end as usize, edit.text.bytes());
    }
    Ok(String::from_utf8_lossy(&edited).into_owned())
}

/// Each of `expected` is in the edited code, or in the refusal after `refused: `.
#[track_caller]
fn check_named(code: &str, name: &str, expected: &[&str]) {
    let source = format!("<?php {}", code.replace(['«', '»'], "\n"));
    let line_of = |mark| code[..code.find(mark).unwrap()].matches('\n').count() as u32 + 2;
    let outcome = extract(source.as_bytes(), line_of('«'), line_of('»'), name);
    let outcome = outcome.unwrap_or_else(|refusal| format!("refused: {refusal}"));
    for part in expected {
        assert!(outcome.contains(part), "`{code}` gives no `{part}`:\n{outcome}");
    }
}

#[track_caller]
fn check(body: &str, expected: &[&str]) {
    let others = "class Lock { function __destruct() {} } class Box {} function keep(&$value) {}";
    check_named(&format!("{others} function run(int $n, $any) {{ {body} }}"), "part", expected);
}

#[test]
fn a_method_is_laid_out_like_its_neighbour() {
    let before = "<?php\nclass A\n{\n\tfunction run(int $n)\n\t{\n\t\tif ($n) {\n\t\t\t// Why.\n\t\t\t$a = $n . 'x\n\t\t\ty';\n\t\t\techo $a;\n\t\t}\n\t}\n}\n";
    let call = "\t\t\t$a = $this->part($n);\n\t\t\techo $a;\n";
    let method = "\t}\n\n\tprivate function part(int $n)\n\t{\n\t\t// Why.\n\t\t$a = $n . 'x\n\t\t\ty';\n\n\t\treturn $a;\n\t}\n}\n";
    let after = extract(before.as_bytes(), 7, 9, "part").unwrap();
    assert!(after.contains(call) && after.ends_with(method), "{after}");
    let windows = extract(before.replace('\n', "\r\n").as_bytes(), 7, 9, "part").unwrap();
    assert_eq!(windows.replace('\r', ""), after);
    check_named("class A { static function f() { «echo 1;» } }", "part", &["self::part();", "private static function"]);
}

#[test]
fn values_go_in_and_come_out() {
    check("«$a = $n; echo $a;»", &["\npart($n);", "part(int $n): void"]);
    check("«$a = 1; $b = 2;» echo $a, $b;", &["[$a, $b] = part();", "part(): array", "return [$a, $b];"]);
    check("$a = 0; «if ($n) { $a = 1; }» echo $a;", &["$a = part($n, $a);"]);
    check("$a = 0; while ($any) { echo $a; «$a = 1;» }", &["$a = part();"]);
    check("«$a = 1;» $a = 2; echo $a;", &["\npart();"]);
    check("«sort($any); strlen($n);» echo $any, $n;", &["$any = part($n, $any);"]);
    check("«preg_match('/a/', 'a', $found);» echo $found;", &["$found = part();"]);
    check("«sscanf('', '', $a, $b);» echo $b;", &["$b = part();"]);
    check("«unset($any[0]);» echo $any;", &["$any = part($any);"]);
    check("«$a = 1;» return compact('a');", &["$a = part();"]);
    check("«$n = 1;» return func_get_args();", &["$n = part();"]);
    check("«echo (fn ($n) => $n + $any)(1);»", &["part($any);"]);
    check("«$lock = new Lock();» echo 1;", &["$lock = part();", "part(): Lock"]);
}

#[test]
fn what_cannot_be_copied_goes_by_reference() {
    check("static $a; «$a = 1;»", &["part(&$a)"]);
    check("$f = function () use (&$a) {}; «$a = 1;» $f();", &["part(&$a)"]);
    check("keep($a); «$a = 1;»", &["part(&$a)"]);
    check("«if ($any) { $a = 1; }» echo $a ?? 0;", &["part($any, &$a)"]);
    check("try { «$n = 1; strlen('');» } finally { echo $n; }", &["part(&$n)"]);
    check("«$any->unknown($n);» echo $n;", &["part(&$n, $any)"]);
}

#[test]
fn types_are_given_where_certain() {
    check_named("function f(int $a = null, int ...$b) { «echo $a, $b;» }", "part", &["part(?int $a, array $b)"]);
    check("$n .= 'a'; «echo $n;»", &["function part($n)"]);
    check("$box = new Box(); «echo $box;»", &["part(Box $box)"]);
}

#[test]
fn lines_that_always_leave_are_returned() {
    check_named(
        "function f($a): int { «if ($a) { return 1; } throw $a;» }",
        "part",
        &["return part($a);", "t($a): int"],
    );
    check("if ($n) { «echo 1; return;» } echo 2;", &["part();\n\nreturn;"]);
    check("«if ($n) { return; } echo 1;»", &["part(int $n): void"]);
}

#[test]
fn what_would_behave_otherwise_is_refused() {
    let cases = [
        ("«if ($n) { return 1; }» echo 2;", "the lines `return` on some paths only"),
        ("while ($n) { «break;» }", "a `break` leaves the lines"),
        ("while ($n) { «while ($any) { continue 2; }» }", "a `continue` leaves the lines"),
        ("return; «echo 1;»", "the lines can never run"),
        ("«yield 1;»", "`yield` cannot move"),
        ("«static $a;»", "`static` cannot move"),
        ("«global $a;»", "`global` cannot move"),
        ("«func_get_args();»", "`func_get_args` cannot move"),
        ("«function inner() {}»", "a declaration cannot move"),
        ("«echo __METHOD__;»", "`__METHOD__` would have another value"),
        ("a: «echo 1;» goto a;", "`run` uses `goto`"),
        ("extract($any); «echo $a;»", "`run` uses `extract`"),
        ("«$a = 1;» get_defined_vars();", "`run` uses `get_defined_vars`"),
        ("«$a = 1;» echo $$any;", "`run` uses a variable variable"),
        ("«$a = 1;» compact($any);", "`run` uses `compact` with a computed name"),
        ("«eval($any);»", "`run` uses `eval`"),
        ("«include $any;»", "`run` uses `include`"),
        ("«if ($n) { $a = 1; }» echo $a;", "`$a` may be undefined"),
        ("«unset($n);»", "the lines unset `$n`"),
        ("«foreach ($any as &$a) {}» echo $any;", "the reference `$a` outlasts the lines"),
        ("$f = function () { «echo 1;» };", "the lines are in a closure"),
        ("«if ($n) {»}\n", "lines 2 to 2 are not whole statements of one block; try lines 2 to 3"),
        ("/* a «b */ echo 1;»", "lines 2 to 2 are not whole statements"),
        ("«»", "lines 2 to 2 are blank"),
    ];
    for (body, reason) in cases {
        check(body, &[&format!("refused: {reason}")]);
    }
    check_named("«echo 1;»", "part", &["not inside the body"]);
    check_named("function &f() { «echo 1;» }", "part", &["`f` returns by reference"]);
    assert!(extract(b"<?php function f() {\necho '\xe9';\n}", 2, 2, "part").unwrap_err().contains("not UTF-8"));
    assert!(extract(b"<?php", 0, 9, "part").unwrap_err().contains("not a range"));
}

#[test]
fn the_name_must_be_valid_and_free() {
    let family = "class A { function up() {} } class B extends A { function f() { «echo 1;» } }
        trait T { function down() {} } class C extends B { use T; }";
    check_named(family, "UP", &["`A::up` already exists"]);
    check_named(family, "down", &["`T::down` already exists"]);
    check_named(family, "a b", &["not a valid name"]);
    check_named(family, "__get", &["starts with `__`"]);
    check_named("class B extends Gone { function f() { «echo 1;» } }", "part", &["`Gone` is declared nowhere"]);
    check_named("class A { function __call($a, $b) { «$this->part();» } }", "part", &["may reach `A::__call`"]);
    check_named("namespace App; function f() { «echo 1;» }", "strlen", &["`strlen` already exists"]);
    check_named("use function A\\part; function f() { «echo 1;» }", "part", &["already imported"]);
    check_named("function f() { «echo 1;» }", "while", &["would not parse with `while`"]);
}

const STATEMENTS: [&str; 9] = [
    "$a = $n + 1; // one",
    "echo $a; /* two\nlines */ $n++;",
    "if ($n):\n$a = 'é';\nelse:\nreturn 1;\nendif;",
    "foreach ($n as &$b) {\ncontinue;\n}",
    "try {\n$a = f($n);\n} finally {\necho $a;\n}",
    "switch ($n) {\ncase 1:\n$a = 2;\nbreak;\n}",
    "$a = <<<X\n  $n\n  X;",
    "?>\n<b><?=\n$n;\n?></b>\n<?php",
    "if ($n)\necho 1;\nelse\necho 2;",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_range_is_refused_or_parses(
        statements in prop::collection::vec(prop::sample::select(&STATEMENTS[..]), 1..6),
        first_line in 0..12_u32,
        more_lines in 0..8_u32,
    ) {
        let source = format!("<?php function run($n) {{\n$a = 0;\n{}\n}}\n", statements.join("\n"));
        match extract(source.as_bytes(), first_line, first_line + more_lines, "part") {
            Ok(edited) => {
                let arena = php_rs_parser::bumpalo::Bump::new();
                let parsed = php_rs_parser::parse_arena_with(&arena, &edited, &Default::default());
                prop_assert!(parsed.errors.is_empty(), "{edited}");
            }
            Err(refusal) => prop_assert!(!refusal.contains("parse"), "{refusal}"),
        }
    }
}
