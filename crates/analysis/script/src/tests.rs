#![allow(clippy::unwrap_used)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::replacement::apply;
use super::stimulus::{Base, Facts, Names};
use super::*;

/// The text without its `|`, and where that was.
fn marked(text: &str) -> (String, u32) {
    (text.replacen('|', "", 1), text.find('|').unwrap() as u32)
}

fn declared(text: &str) -> Option<Declaration> {
    let (text, offset) = marked(text);
    declaration("a.ts", &text, offset).unwrap()
}

fn replaced(text: &str, body: &str) -> Result<String, Refusal> {
    let (text, offset) = marked(text);
    Ok(apply(&text, &replacement("a.ts", &text, offset, body)?).0)
}

/// Renames each `OLD` to `new`.
fn rename(path: &str, text: &str, new: &str) -> Renamed {
    let edit = |(start, _)| Edit { span: Span::sized(start as u32, 3), text: new.to_owned() };
    renamed(path, text, &text.match_indices("OLD").map(edit).collect::<Vec<_>>(), new).unwrap()
}

#[test]
fn what_people_write_is_no_error() {
    for (path, text) in [
        ("a.js", "export const a = <b>it's</b>;"),
        ("a.js", "@logged export class A { @bound open() {} accessor size = 1 }"),
        ("a.js", "if (module.parent) return;\nmodule.exports = 1;"),
        ("a.js", "with (a) { var mode = 0755, await = '\\1', package; delete mode }\n<!-- hidden"),
        ("a.js", "const a = await fetch('a');"),
        ("a.js", "\u{feff}let a\r\nlet b\r\n"),
        ("a.js", "#!/usr/bin/env node\nrun()"),
        ("a.js", "\u{feff}#!/usr/bin/env node\nrun()"),
        ("a.js", "// @flow\nfunction a(b: ?string): {| c: 1 |} {}"),
        ("a.mjs", "import a from './a.json' with { type: 'json' };"),
        ("a.d.ts", "export const a: number;\nexport function b(): void;"),
        ("a.ts", "const a = <number>b; function later(): void;"),
        ("a.cts", "import a = require('a'); import b from 'b'; export = a;"),
        ("a.jsonc", "// Strict.\n{ \"a\": [1,], \"b\": 2, } // End."),
        ("a.jsonc", "// Nothing yet."),
        ("a.js", ""),
    ] {
        assert_eq!(first_error(path, text), None, "{text}");
    }
}

#[test]
fn an_error_has_its_line_whatever_ends_the_lines() {
    for (path, text) in [
        ("a.js", "let a;\nlet a;\n1;"),
        ("a.js", "1;\nfunction a() {\n\n"),
        ("a.js", "'é';\nlet a: number;"),
        ("a.js", "1;\nbreak;"),
        ("a.mjs", "1;\nvar mode = 0755;"),
        ("a.ts", "1;\ninterface string {}"),
        ("a.ts", "interface A { a: 1, b(): é\nc d; }"),
        ("a.jsonc", "{ \"a\": 1\n\"b\": 2 }"),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            assert_eq!(first_error(path, &text.replace('\n', line_end)).map(|error| error.line), Some(2), "{text}");
        }
    }
}

const NESTINGS: [(&str, &str); 20] = [
    ("[", "]"),
    ("(", ")"),
    ("{", "}"),
    ("[']',", "]"),
    ("[/]/,", "]"),
    ("`${", "}`"),
    ("!", ""),
    ("a=", ""),
    ("a=>", ""),
    ("a?a:", ""),
    ("new ", ""),
    ("a+", ""),
    ("", ".a"),
    ("", "()"),
    ("if(a)", ""),
    ("if(a);else ", ""),
    ("<a>", "</a>"),
    ("<a>,;", "</a>"),
    ("a=class{a(){", "}}"),
    ("a={a:", "}"),
];

#[test]
fn deep_nesting_is_refused_and_the_deepest_that_is_accepted_fits_the_stack() {
    for (opener, closer) in NESTINGS {
        let nested = |depth: usize| format!("{}a{}", opener.repeat(depth), closer.repeat(depth));
        let error = first_error("a.tsx", &nested(100_000));
        assert_eq!(error.unwrap().reason, "it is nested too deeply", "{opener}{closer}");
        let mut depths = std::iter::successors(Some(50_000), |depth| Some(depth * 4 / 5));
        let deepest = depths.find(|depth| nesting::too_deep_at(&nested(*depth)).is_none()).unwrap();
        assert!(deepest > 700, "{opener}{closer}");
        assert_eq!(first_error("a.tsx", &nested(deepest)), None, "{opener}{closer}");
    }
}

#[test]
fn a_long_flat_text_is_not_deep() {
    for line in ["a(/[(]/, '(', `(${a}(`); // (\n", "var a = b < c\n", "a = a / 2,\n"] {
        assert_eq!(nesting::too_deep_at(&line.repeat(60_000)), None, "{line}");
    }
}

#[test]
fn a_declaration_reaches_from_its_jsdoc_to_its_semicolon() {
    for text in [
        "/** Licence. */\r\n\r\n«export const |a = 1;»",
        "«/** A. */\n// eslint-disable-next-line\n@a export class |A {}»",
        "b(); /** Of b. */\n«function |a() {}»",
        "class A { «/** A. */ @a() static |#a = 1;» }",
        "class A { «|[Symbol.iterator]() {}» }",
        "«|export default class {}»",
        "«A.prototype.|a = function () {};»",
        "«namespace a.|b {}»",
        "function a(): void; «|export function a(b?: 1) {}»",
        "const a = { «get |b() {}», c };",
        "const { «a: |b = 1» } = c;",
        "interface A { «|a(): void;» }",
    ] {
        let plain = text.replace(['«', '»'], "");
        let expected = text.split(['«', '»']).nth(1).unwrap().replace('|', "");
        assert_eq!(declared(&plain).unwrap().span.source_text(&marked(&plain).0), expected);
    }
    for text in ["a(|() => {});", "a(function |b() {});", "for (const |a of b) {}", "try {} catch (|a) {}"] {
        assert_eq!(declared(text), None, "{text}");
    }
}

#[test]
fn what_has_an_effect_or_a_position_is_an_obstacle() {
    for (text, obstacle) in [
        ("const |a = [() => b(), c += 1];", Some("runs code")),
        ("const |a = [() => b(), { c() { d() } }];", None),
        ("const a = { |b: import('c') };", Some("runs code")),
        ("class A { @b |a() {} }", Some("decorator")),
        ("class A { constructor(private |a) {} }", Some("position")),
        ("const [|a, b] = c;", Some("position")),
        ("const { |a, ...b } = c;", Some("rest element")),
        ("enum A { |B, C }", Some("next member")),
        ("enum A { |B, C = 1 }", None),
    ] {
        let obstacles = declared(text).unwrap().obstacles;
        assert_eq!(obstacles.len(), usize::from(obstacle.is_some()), "{text}");
        assert!(obstacle.is_none_or(|words| obstacles[0].contains(words)), "{text}");
    }
    let holder = declared("const a = { |b: 1 } as const; export { a };").unwrap().holder;
    assert_eq!(holder, Some(Holder { name: "a".to_owned(), is_exported: true }));
    let package = |member| declared(&format!("import * as R from 'r'; class A extends R.C {{ {member}() {{}} }}"));
    assert_eq!(package("|a").unwrap().base_package.as_deref(), Some("r"));
    assert_eq!(package("private |a").unwrap().base_package, None);
}

#[test]
fn a_replacement_keeps_what_the_new_text_lacks() {
    for (old, body, new) in [
        ("/** A. */ export const |a = 1;", "// B.\na = 2", "/** A. */ // B.\nexport const a = 2;"),
        ("/** A. */ export const |a = 1;", "/** B. */ function a() {}", "/** B. */ export function a() {}"),
        ("let |a = 1, b;", "let a = 2;", "let a = 2, b;"),
        ("@a export class |A {}", "class A { b }", "@a export class A { b }"),
        ("@a export class |A {}", "@a(1) export class A {}", "@a(1) export class A {}"),
        ("declare function |a(): 1;", "function a(): 2", "declare function a(): 2;"),
        ("|export default { a };", "{ b }", "export default { b };"),
        ("class A { |default = 1; }", "default = 2", "class A { default = 2; }"),
        ("export let |type = 1;", "type = 2", "export let type = 2;"),
    ] {
        assert_eq!(replaced(old, body).as_deref(), Ok(new));
    }
    assert_eq!(
        replaced("class A { @a @b.c() |d() {} }", "@a d() {}"),
        Err(Refusal::DropsDecorators(vec!["b.c".into()]))
    );
    assert_eq!(
        replaced("export function |a() {}", "function b() {}\nfunction a() {}"),
        Err(Refusal::MisplacesPreamble)
    );
    assert_eq!(replaced("a = { /** A. */ |b() {} }", "c() {}, b() {}"), Err(Refusal::MisplacesPreamble));
    assert!(matches!(replaced("const |a = (;", "a = 1"), Err(Refusal::Unparsable(_))));
}

#[test]
fn an_occurrence_is_what_the_file_does_not_resolve() {
    use OccurrenceKind::{Property, String, Variable};
    for (text, kinds) in [
        ("a.it; a?.it; const { it: b } = a; ({ it } = a); <a.it />", &[Property; 5][..]),
        ("a['it']; a(`it`); import 'it'; a = { 'it': 1, it() {} }; // it", &[String; 2]),
        ("it(); a = { it }; export { it } from 'a';", &[Variable; 3]),
        ("import { it } from 'a'; it();", &[Variable]),
        ("function a(it) { return it }", &[]),
        ("// @flow\nfunction a(b: string) { b.it }", &[Property]),
    ] {
        let found = occurrences("a.js", text, "it").unwrap();
        assert_eq!(found.iter().map(|found| found.kind).collect::<Vec<_>>(), kinds, "{text}");
        assert!(found.iter().all(|found| found.span.source_text(text) == "it"));
    }
    assert!(occurrences("a.js", "a.it(", "it").is_err());
    let reads = "a[b]; Object.keys(a as A); b = { ...a }; for (b in a); a['b']; a.b; b[a];";
    assert_eq!(whole_reads("a.ts", reads, "a").unwrap().len(), 4);
}

#[test]
fn a_new_name_is_taken_where_it_would_mean_two_things() {
    for text in [
        "function OLD() {} function it() {}",
        "let OLD; function a(it) { OLD }",
        "let it; function a(OLD) { it }",
        "let OLD; it();",
        "OLD(); it();",
        "export function OLD() {} let a; export { a as it };",
        "class A { OLD() {} get it() {} }",
        "class A { OLD() {} 'it'() {} }",
        "class A { OLD() {} a = () => this.it }",
        "class A { constructor(private it) {} OLD() {} }",
        "class A { static OLD() {} } A.it = 1;",
        "interface A { OLD(): void } interface A { it: 1 }",
        "enum A { OLD, it }",
        "const a = { OLD: 1 }; a.it = 2;",
        "a({ OLD: 1, it });",
        "function A() { this.it = 1 } A.prototype.OLD = function () {};",
        "module.exports = { OLD() {} }; module.exports.it = 1;",
    ] {
        assert_eq!(rename("a.ts", text, "it").conflict, Some(Conflict::Taken), "{text}");
    }
    for text in [
        "let OLD; function a(it) { it }",
        "let OLD; a.it; a = { it: 1 };",
        "class A { OLD() {} static it() {} } class B { it() {} }",
        "class A { OLD(it) { it.it } }",
    ] {
        assert_eq!(rename("a.ts", text, "it").conflict, None, "{text}");
    }
    assert_eq!(rename("a.js", "class A { OLD; #it }", "#it").conflict, Some(Conflict::Taken));
    assert_eq!(rename("a.js", "let OLD; <OLD />", "it").conflict, Some(Conflict::HtmlElement));
    for word in ["class", "await", "static"] {
        assert!(matches!(rename("a.mjs", "function OLD() {}", word).conflict, Some(Conflict::Invalid(_))), "{word}");
    }
}

#[test]
fn a_controller_s_names_have_their_bytes() {
    let text = "\u{feff}import Base from './é';\r\nclass Other {}\r\nclass Card extends Base {\r\n\
        static targets = ['a', \"b\", ...more] as const; static get values() { return { url: String, 'c': 1 } }\r\n\
        open() { this.aTarget } shut = debounce(f); get size() {} count = 1 }\r\nexport { Card as default };";
    let facts = Facts::read("a.ts", text).unwrap();
    let class = &facts.classes[0];
    let spelled = |names: &[stimulus::Name]| names.iter().map(|name| name.span.source_text(text)).collect::<Vec<_>>();
    let Names { written: targets, computed } = &class.targets;
    assert_eq!((spelled(targets), computed[0].source_text(text)), (vec!["a", "b"], "...more"));
    assert_eq!(spelled(&class.values.written), ["url", "c"]);
    assert_eq!(spelled(&class.methods), ["open", "shut"]);
    assert_eq!(spelled(&facts.own_properties), ["aTarget"]);
    assert_eq!(class.base, Some(Base::Imported("./é".to_owned())));
}

/// Each `|` is at a declaration's name.
const STATEMENTS: [&str; 10] = [
    "/** é */\nexport const |NAME = () => 1",
    "let |NAME = 1, |NAME_2 = 2;",
    "function |NAME() {}",
    "@a\nexport class |NAME { |a = 1\n@b |c() {}\n|d\n*|e() {} }",
    "enum |NAME { |A = 1, |B = 2 }",
    "var |NAME = { |a: 1 }",
    "if (a) var |NAME = 1;",
    "interface |NAME { |a: 1; |b(): void }",
    ";[a].b\nfunction |NAME() {}\n(a)()",
    "// 😀",
];
const PIECES: [&str; 24] = [
    "class ", "a", "{", "}", "(", ")", "[", "]", "`", "${", "'", "\\", "/", "*", "<", ">", "@", "é", "\r\n", "export ",
    "default ", "const ", "=", ";",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_declaration_can_be_written_back_or_taken_out(
        statements in prop::collection::vec(prop::sample::select(&STATEMENTS[..]), 1..5),
        start in prop::sample::select(&["", "\u{feff}", "#!/bin/node\n"][..]),
        line_end in prop::sample::select(&["\n", "\r\n"][..]),
    ) {
        let named = statements.iter().enumerate().map(|(index, code)| code.replace("NAME", &format!("n{index}")) + "\n");
        let with_marks = format!("{start}{}", named.collect::<String>()).replace('\n', line_end);
        let text = with_marks.replace('|', "");
        for (index, (mark, _)) in with_marks.match_indices('|').enumerate() {
            let offset = (mark - index) as u32;
            let found = declaration("a.ts", &text, offset).unwrap().unwrap();
            if found.shared_item.is_none() {
                let edits = replacement("a.ts", &text, offset, found.span.source_text(&text)).unwrap();
                prop_assert_eq!(&apply(&text, &edits).0, &text);
            }
            let has_comma = found.is_in_list && text[found.span.end as usize..].starts_with(',');
            let span = found.shared_item.unwrap_or(found.span.expand_right(u32::from(has_comma)));
            let (without, _) = apply(&text, &[Edit { span, text: if found.parts_neighbours { ";" } else { "" }.to_owned() }]);
            prop_assert_eq!(first_error("a.ts", &without), None, "{}", without);
        }
    }

    #[test]
    fn any_text_gets_an_answer(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..12)) {
        let text = pieces.concat();
        let outcomes = [first_error("a.js", &text), Facts::read("a.tsx", &text).err(), declaration("a.ts", &text, 6).err()];
        prop_assert!(outcomes.iter().flatten().all(|error| error.reason != "its parser gave up"));
        let _ = replacement("a.ts", "@a export class A {}", 16, &text);
    }
}
