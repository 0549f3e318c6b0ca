//! Changes of a list of parameters. In a program, `«old|new»` marks what changes.

use php_serena_analyser::protocol::{Request, Selector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::project::Project;

fn request(name: &str, parameters: &str, values: &[(&str, &str)]) -> Request {
    Request::ChangeSignature {
        symbol: Selector::Named { name: name.to_owned(), file: Some("main.php".to_owned()) },
        parameters: parameters.to_owned(),
        values: values.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect(),
    }
}

fn side(marked: &str, is_new: bool) -> String {
    let choose = |part: &str| match part.split_once('»') {
        Some((both, rest)) => both.split('|').nth(usize::from(is_new)).unwrap().to_owned() + rest,
        None => part.to_owned(),
    };
    marked.split('«').map(choose).collect()
}

/// Gives each uncertain place as `LINE: REASON`, with what taking it would write.
#[track_caller]
fn changed_in(files: &[(&str, &str)], request: Request) -> Vec<String> {
    let before: Vec<(&str, String)> = files.iter().map(|(path, marked)| (*path, side(marked, false))).collect();
    let before: Vec<(&str, &str)> = before.iter().map(|(path, text)| (*path, text.as_str())).collect();
    let (after, change) = Project::of(&before).changed(request).unwrap();
    for (path, marked) in files {
        assert_eq!(after[*path], side(marked, true));
    }
    let mut places = change.uncertain;
    places.sort_by(|left, right| left.range.cmp(&right.range));
    let describe = |place: source::Uncertain| {
        let text = before.iter().find(|(path, _)| *path == place.range.file).unwrap().1;
        let line = text[..place.range.start as usize].matches('\n').count() + 1;
        format!("{line}: {}{}", place.reason, place.replacement.map(|new| format!(" => {new}")).unwrap_or_default())
    };
    places.into_iter().map(describe).collect()
}

#[track_caller]
fn changed(code: &str, name: &str, parameters: &str, values: &[(&str, &str)]) -> Vec<String> {
    changed_in(&[("main.php", &format!("<?php {code}"))], request(name, parameters, values))
}

#[track_caller]
fn check(code: &str, name: &str, parameters: &str, values: &[(&str, &str)]) {
    assert_eq!(changed(code, name, parameters, values), [""; 0]);
}

#[track_caller]
fn refusal(code: &str, name: &str, parameters: &str, values: &[(&str, &str)]) -> String {
    Project::script(code).change(request(name, parameters, values)).unwrap_err()
}

#[test]
fn the_whole_family_and_each_call_change() {
    check(
        "interface Rings { function ring(«int $a, $b, $c|$c, bool $new, int $a»); }
        trait Rung { function ring(«int $a, $b, $c|$c, bool $new, int $a») {} }
        class Bell implements Rings { function ring(«int $a, $b, $c|$c, bool $new, int $a») { return $a; } }
        class Gong implements Rings { use Rung { ring as chime; } }
        class Loud extends Bell {
            function ring(«$x, $y, $z|$z, bool $new, $x», $more = 0) { parent::ring(«$x, $y, $z|$z, $new, $x»); }
        }
        class Phone { function ring($a, $b, $c) {} }
        function f(Rings $r, Gong $g, Loud $l, Phone $p) {
            $r?->ring(«1, 2, 3|3, true, 1»); $g->chime(«1, 2, 3|3, true, 1»); $l->ring(«1, 2, 3|3, true, 1», 4);
            $p->ring(1, 2, 3); ([$r, 'ring'])(«1, 2, 3|3, true, 1»);
            method_exists($r, 'ring'); call_user_func([$r, 'ring'], «1, 2, 3|3, true, 1»);
        }",
        "Bell::ring",
        "$c, bool $new, $a",
        &[("new", "true")],
    );
}

#[test]
fn named_omitted_and_nested_arguments_keep_their_meaning() {
    check(
        "const MOST = 9;
        function f(«$a = 1, $b = MOST, $c = 3|$c = 3, $b = MOST, $a = 1») {}
        f(); f(b: 2); f(«4, 5|3, 5, 4»); f(«4|a: 4»); f(«4|a: 4», c: 6); f(«f(4, 5, 6), 7, 8|8, 7, f(6, 5, 4)»);",
        "f",
        "$c, $b, $a",
        &[],
    );
    check(
        "function f($a«, $b|, $n», $c = 0) {} f(1«, b: 2|, 5»); f(«c: 1, b: 2, a: 3|c: 1, a: 3, n: 5»);",
        "f",
        "$a, $n, $c",
        &[("$n", "5")],
    );
    check(
        "function f(«int $a = 1, $b = 2|$b = 7, int $a = 1») {} f(«|2»); f(«5|2, 5»);",
        "f",
        "$b = 7, int $a = 1",
        &[],
    );
    check("function f(«int $a = 1|int $a, $n») {} f(«|1, 0»);", "f", "int $a, $n", &[("n", "0")]);
    check("function f(«&$a, $b|$b, &$a») {} function g($x) { f(«$x, 1|1, $x»); }", "f", "$b, $a", &[]);
}

#[test]
fn variadics_and_spreads_move_together_or_are_uncertain() {
    check("function f(«$a, |$n = 0, »...$r) {} f(«1|0», 2, 3); f(«1|»); f(«1|0», ...$x);", "f", "$n = 0, ...$r", &[]);
    check("function f($a«, ...$r|») {} f(1«, 2, x: 3|»); f(1«, ...$x|»);", "f", "$a", &[]);
    let code = "function f(«$a, |»$b, $c) {} f(«1, |»...$x);\nf(...$x);\ncall_user_func_array('f', $x);";
    assert_eq!(changed(code, "f", "$b, $c", &[]), ["2: it spreads its arguments", "3: its arguments are an array"]);
    check("function f($a«|, $n = 0») {} f(...$x); $any->f(1);", "f", "$a, $n = 0", &[]);
}

#[test]
fn a_constructor_is_called_in_many_ways() {
    let code = "abstract class Made { static function make() { return new static(«|5»); } }
        class Box extends Made { function __construct(«|private int $n») {} }
        #[Box«|(5)»] function f() { new Box«|(5)»; new class«|(5)» extends Box {}; }
        class Bag { function __construct() {} } function g($class) { new $class(); new Bag; }";
    check(code, "Box", "private int $n", &[("n", "5")]);
    let code = "class Box { function __construct(«$a, $b|$b, $a») {} }
        class Tin extends Box { function __construct($a) { parent::__construct(«$a, 2|2, $a»); } }
        function g($class) { new $class(1, 2); new $class(1); } g(Box::class);
        $dql = 'SELECT NEW Box(p.a, p.b) FROM Post p'; $prose = 'a new Box is here';";
    let expected = [
        "3: it is not certain which constructor takes this argument => $class(2, 1)",
        "4: it may give the constructor its arguments",
    ];
    assert_eq!(changed(code, "Box::__construct", "$b, $a", &[]), expected);
    let code =
        "interface Made { function __construct(«$a|»); } class Box implements Made { function __construct(«$a|») {} }";
    check(code, "Box::__construct", "", &[]);
}

#[test]
fn effects_that_are_lost_or_reordered_are_uncertain() {
    let code = "class P { public $n; function n() { return $this->n; } function next() { return $this->n++; } }
        function f(«$a, $b, $c|$b, $a») {}
        function g(P $p, $i) {
            f(«$p->n(), strlen($i), new P()|strlen($i), $p->n()»); f(«$p->next(), $i, 0|$i, $p->next()»);
            f(«$p->next(), $p->n(), 0|$p->n(), $p->next()»);
            f(«$i++, $i, 0|$i, $i++»);
            f(«1, 2, $p->next()|2, 1»);
        }";
    let expected = [
        "5: its arguments may have effects, and run in another order",
        "6: its arguments may have effects, and run in another order",
        "7: it loses the argument `$p->next()`, which may have an effect",
    ];
    assert_eq!(changed(code, "f", "$b, $a", &[]), expected);
}

#[test]
fn what_may_call_it_out_of_sight_is_uncertain() {
    let code = "class A { function m(«$a, $b|$b, $a») { return func_get_args(); } }
        class B extends A { function m(...$all) {} }
        function f(A $a, $any) { $any->m(1, 2); $any->m(1);
            $a->m(...);
            array_map([$a, 'm'], []); }";
    let expected = [
        "1: it reads the arguments by position",
        "2: it takes its arguments as a list",
        "3: the receiver's type is unknown => m(2, 1)",
        "4: it is called from elsewhere, as a callable",
        "5: it is called from elsewhere, as a callable",
    ];
    assert_eq!(changed(code, "A::m", "$b, $a", &[]), expected);
    let files = [("main.php", "<?php class A { function m(«$a, $b|$b, $a») {} }"), ("page.twig", "{{ a.m(1, 2) }}")];
    assert_eq!(changed_in(&files, request("A::m", "$b, $a", &[])).len(), 1);
    let code = "class A extends Missing { function m(«$a|») {} }";
    assert_eq!(changed(code, "A::m", "", &[]), ["1: `Missing` is not installed, and may prescribe the parameters"]);
    let code = "function f(«|$n») {} function g($x) { f(«|$x»); }\nfunction h() { f(«|$x»); }";
    assert_eq!(changed(code, "f", "$n", &[("n", "$x")]), ["2: the new value has `$x`, which is not defined there"]);
}

#[test]
fn a_dependency_that_builds_the_name_gives_the_arguments() {
    let base =
        "<?php class Model { function __call($name, $all) { return $this->{'scope'.ucfirst($name)}(...$all); } }";
    let doubts = |method: &str| {
        let main = format!("<?php class Post extends Model {{ function {method}(«$a, $b|$b, $a») {{}} }}");
        let files = [("main.php", main.as_str()), ("vendor/acme/orm/Model.php", base)];
        changed_in(&files, request(&format!("Post::{method}"), "$b, $a", &[])).len()
    };
    assert_eq!((doubts("scopeActive"), doubts("other")), (1, 0));
}

#[test]
fn a_value_must_mean_something_at_each_call() {
    let code =
        "class A { private const MOST = 1; public $n; function m(«|$n») {} function f() { $this->m(«|$this->n»); } }
        class B { function f(A $a) { $a->m(«|$this->n»); } }";
    let expected = ["2: the new value has `$this->n`, which is not defined there"];
    assert_eq!(changed(code, "A::m", "$n", &[("n", "$this->n")]), expected);
    let declaration = "<?php class A { private const MOST = 1; function m(«|$n») {} }";
    let files = [("main.php", declaration), ("use.php", "<?php (new A())->m(«|A::MOST»);")];
    let expected = ["1: the new value has a constant that is not public"];
    assert_eq!(changed_in(&files, request("A::m", "$n", &[("n", "self::MOST")])), expected);
}

#[test]
fn a_test_double_expects_the_new_arguments() {
    let code = "class A { function m(«$a, $b|$b, $a») {} }
        class T extends PHPUnit\\Framework\\TestCase { function f() { $a = $this->createMock(A::class);
            $a->expects($this->once())->method('m')->with(«1, 2|2, 1»)->willReturn(3); $a->method('m')->willReturn(3);
            $a->method('m')->willReturnMap([[1, 2, 3]]); } }";
    assert_eq!(changed(code, "A::m", "$b, $a", &[]), ["4: the stub depends on its arguments"]);
}

#[test]
fn each_file_spells_a_new_class_in_its_own_way() {
    let main = "<?php\nnamespace App;«|\n\nuse App\\Kind\\Tone;»\n\nclass Bell {\n    const MOST = 1;
        function ring(«|Tone $tone, int $n = self::MOST») {} }";
    let child = "<?php\nnamespace Other;\n\n«|use App\\Bell;\n»use Else\\Tone;\n\nclass Loud extends \\App\\Bell {
        function ring(«|\\App\\Kind\\Tone $tone, int $n = Bell::MOST») {} }\n(new Loud())->ring(«|\\App\\Kind\\Tone::Low»);";
    let files =
        [("main.php", main), ("child.php", child), ("tone.php", "<?php namespace App\\Kind; enum Tone { case Low; }")];
    assert_eq!(
        changed_in(&files, request("Bell::ring", "Tone $tone, int $n = self::MOST", &[("tone", "Tone::Low")])),
        [""; 0]
    );
}

#[test]
fn comments_tags_and_layout_stay_with_any_line_end() {
    let code = "<?php
/**
 * Rings.
 *
«\x20* @param int $a the first,
 *     in two lines
 * @param int $b gone
 * @param callable(int $a): void $c| * @param callable(int $a): void $c
 * @param int $a the first,
 *     in two lines
 * @param ?int $n»
 * @return void
 */
function f(
    «#[Mark] int $a, // first
    int $b,
    /** The last. */
    $c|/** The last. */
    $c,
    #[Mark] int $a, // first
    ?int $n»,
) {}
f(
    «1, // one
    2,
    /* three */ 3|/* three */ 3,
    1, // one
    null»
);";
    for code in [code.to_owned(), code.replace('\n', "\r\n")] {
        assert_eq!(changed_in(&[("main.php", &code)], request("f", "$c, $a, ?int $n", &[("n", "null")])), [""; 0]);
    }
    check("«/** @param int $a */\n|»function f(«\n    $a,\n|») {}", "f", "", &[]);
    check("/**\n * Text.«\n * @param $a|»\n */ function f(«$a|») {}", "f", "", &[]);
}

#[test]
fn what_cannot_be_right_is_refused() {
    let code = "function f($a, int $b = 1) { $local = $a; } f(1);";
    for (parameters, values, reason) in [
        ("$b", &[][..], "`f` still uses `$a` at `main.php:1`"),
        ("$a, $n", &[], "the call at main.php:1 needs a value for `$n`"),
        ("$b, $a", &[], "the optional `$b` cannot come before the required `$a`"),
        ("$a, string $b", &[], "`int $b = 1` can only move or change its default"),
        ("$a, $local = 0", &[], "`f` already has a variable `$local`"),
        ("$a, $b", &[], "`f` already has these parameters"),
        ("a, b", &[], "`a, b` is no list of parameters"),
        ("$a) {} function g($b", &[], "is no list of parameters"),
        ("$a, $n", &[("n", "loud")], "`loud` is no constant"),
        ("$a, $n", &[("n", "1, 2")], "is no PHP expression"),
        ("$a", &[("n", "1")], "`values` has `n`, which is no new parameter"),
        ("$a, Nowhere $n", &[("n", "1")], "give its full name"),
        ("$a, private $n = 0", &[], "is no constructor"),
    ] {
        let refusal = refusal(code, "f", parameters, values);
        assert!(refusal.contains(reason), "{parameters}: {refusal}");
    }
    let marked = "class A { function __construct() {} } #[A] function f() {}";
    assert!(refusal(marked, "A", "$n", &[("n", "strlen('a')")]).starts_with("PHP would reject `main.php`"));
    let promoted = "class A { function __construct(private $a, private $b) {} function m() { return $this->a; } }";
    assert!(refusal(promoted, "A", "$b", &[]).starts_with("`A::$a` is still used at main.php:1"));
    check(&promoted.replace(", private $b", "«, private $b|»"), "A", "$a", &[]);
    let counted = "class A implements Countable { function count(«|$n = 0»): int {} function __get($name) {} }";
    check(counted, "A::count", "$n = 0", &[]);
    assert!(refusal(&side(counted, false), "A::count", "$n", &[]).starts_with("`Countable::count` of PHP prescribes"));
    assert!(refusal(&side(counted, false), "A::__get", "", &[]).starts_with("PHP itself calls"));
}

/// A function with a tag for each parameter, and calls that nest, in one of three layouts.
fn program(count: usize, layout: usize, line_end: &str) -> String {
    let list = |items: Vec<String>| match layout {
        0 => format!("({})", items.join(", ")),
        1 => {
            format!("(\n{})", items.iter().map(|item| format!("    {item}, // é {}\n", item.len())).collect::<String>())
        }
        _ => format!(
            "( {} )",
            items.iter().map(|item| format!("/* a */ {item} /* b */")).collect::<Vec<_>>().join(",\n\t")
        ),
    };
    let tags: String = (0..count).map(|at| format!(" * @param int $p{at} text\n *   more {at}\n")).collect();
    let parameters = list((0..count).map(|at| format!("int $p{at}")).collect());
    let inner = list((0..count).map(|at| format!("'{at},)'")).collect());
    let outer = list((0..count).map(|at| if at % 2 == 0 { format!("f{inner}") } else { format!("({at})") }).collect());
    format!("<?php\n/**\n{tags} */\nfunction f{parameters} {{}}\nf{outer};\n").replace('\n', line_end)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(23), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_permutation_and_its_inverse_give_the_first_text(
        order in (2..6_usize).prop_flat_map(|count| Just(Vec::from_iter(0..count)).prop_shuffle()),
        layout in 0..3_usize,
        line_end in prop::sample::select(vec!["\n", "\r\n"]),
    ) {
        prop_assume!(!order.is_sorted());
        let in_order = |text: &str, order: &[usize]| {
            let parameters: Vec<String> = order.iter().map(|at| format!("$p{at}")).collect();
            let (mut files, _) = Project::of(&[("main.php", text)]).changed(request("f", &parameters.join(", "), &[])).unwrap();
            files.remove("main.php").unwrap()
        };
        let first = program(order.len(), layout, line_end);
        let permuted = in_order(&first, &order);
        prop_assert!(php_rs_parser::parse(&permuted).errors.is_empty(), "{}", permuted);
        prop_assert_ne!(&permuted, &first);
        prop_assert_eq!(in_order(&permuted, &Vec::from_iter(0..order.len())), first);
    }
}

#[test]
fn an_optional_parameter_may_take_what_a_callable_is_given() {
    let code = "class A { function m(«$a|$a, $b = 0») {} function f($all) { array_map($this->m(...), $all);
        array_walk($all, $this->m(...)); } }";
    let reason = "2: as a callable, it may be given further arguments, which the new parameter would take";
    assert_eq!(changed(code, "A::m", "$a, $b = 0", &[]), [reason]);
}

#[test]
fn a_type_that_only_its_default_makes_nullable_keeps_that_default() {
    let refused = refusal("function f(string $a = null) {} f();", "f", "$a = 'x'", &[]);
    assert!(refused.ends_with("make its type nullable first"), "{refused}");
    check("function f(?string $a = «null|'x'») {} f(«|null»);", "f", "$a = 'x'", &[]);
}

#[test]
fn a_new_parameter_takes_no_named_argument_from_a_variadic_one() {
    let code = "function f(«$a, ...$r|$a, $n = 5, ...$r») {} f(1);\n f(1, n: 2);";
    assert_eq!(
        changed(code, "f", "$a, $n = 5, ...$r", &[]),
        ["2: the new parameter would take an argument that it names"]
    );
}

#[test]
fn a_kept_expectation_waits_and_mockerys_spelled_call_changes() {
    let code = "class A { function m(«$a, $b|$b, $a») {} }
        class T extends PHPUnit\\Framework\\TestCase { function f() { $a = $this->createMock(A::class);
            $kept = $a->expects($this->once())->method('m'); $kept->with(1, 2);
            $whole = $a->method('m')->with(«1, 2|2, 1»)->willReturn(3);
            $b = Mockery::mock(A::class); $b->expects()->m(«1, 2|2, 1»); $b->allows()->m(«1, 2|2, 1»)->andReturn(3); } }";
    assert_eq!(changed(code, "A::m", "$b, $a", &[]), ["3: the stub depends on its arguments"]);
}
