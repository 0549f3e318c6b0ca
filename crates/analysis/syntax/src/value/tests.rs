//! In every language, each part of a text knows the bytes that stand for it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Node, Text, Value};
use crate::{Facts, parse};

const NAME: &str = "app.the_name";

/// One way to write a string. In `frame`, `§` stands for it and `¶` for the same text as a neighbour without the name.
struct Notation {
    path: &'static str,
    frame: &'static str,
    escape: fn(char) -> String,
}

fn as_it_is(letter: char) -> String {
    letter.to_string()
}

fn plain(letter: char) -> String {
    if letter.is_alphanumeric() || "._".contains(letter) { letter.to_string() } else { "'x".to_owned() }
}

fn doubled_quote(letter: char) -> String {
    letter.to_string().replace('\'', "''")
}

fn single_quoted(letter: char) -> String {
    if "'\\".contains(letter) { format!("\\{letter}") } else { letter.to_string() }
}

fn double_quoted(letter: char) -> String {
    if "\"\\".contains(letter) { format!("\\{letter}") } else { letter.to_string() }
}

fn php_code(letter: char) -> String {
    if letter.is_ascii() { double_quoted(letter) } else { format!("\\u{{{:x}}}", letter as u32) }
}

fn yaml_code(letter: char) -> String {
    if letter.is_ascii() { double_quoted(letter) } else { format!("\\U{:08x}", letter as u32) }
}

fn json_code(letter: char) -> String {
    let halves = letter.encode_utf16(&mut [0; 2]).iter().map(|half| format!("\\u{half:04x}")).collect();
    if letter.is_ascii() { double_quoted(letter) } else { halves }
}

fn entity(letter: char) -> String {
    match letter {
        '&' => "&amp;".to_owned(),
        '<' | '"' | '😀' => format!("&#{};", letter as u32),
        _ => letter.to_string(),
    }
}

const fn notation(path: &'static str, frame: &'static str, escape: fn(char) -> String) -> Notation {
    Notation { path, frame, escape }
}

const NOTATIONS: [Notation; 24] = [
    notation("a.php", "<?php\nreturn ['¶' => '§'];", single_quoted),
    notation("a.php", "<?php\nreturn ['a' => \"§\"];", php_code),
    notation("a.php", "<?php\nreturn ['a' => \"¶{$a->b}¶ $c §\"];", php_code),
    notation("a.twig", "é\n{{ f('¶',\n'§') }}", single_quoted),
    notation("a.twig", "{{ f(\"¶#{a ~ 'é'}§\") }}", double_quoted),
    notation("a.twig", "<twig:A :b=\"f('§')\" />", |letter| plain(letter).replace('\'', "")),
    notation("a.twig", "{% trans %}\n  a\n  §\n{% endtrans %}", as_it_is),
    notation("a.twig", "{{ 'é' }}<a\n title=\"¶\" data-a=\"{{ b }} &\n §\">", entity),
    notation("a.yaml", "é: x¶\nb: &b x§\nc: *b", plain),
    notation("a.yaml", "'x¶': !tag 'a\n\n  §'", doubled_quote),
    notation("a.yaml", "- \"¶\"\n- \"a\\\n  §\"", yaml_code),
    notation("a.yaml", "a: |\n  x¶ and more than sixteen letters é\n  x§\nb: 1", as_it_is),
    notation("a.yaml", "a: |\n  x¶ and more than sixteen letters é\nb: >-\n  x\n  x§", as_it_is),
    notation("a.yaml", "a:\n  b: [\n'¶',\n'§'\n]", doubled_quote),
    notation("a.yaml", "a:\n  b: {\nc: -, d: ^[é]x¶, e: ^[a-z]§ }", plain),
    notation("a.json", "{\"¶\":\n [1, \"§\"]}", json_code),
    notation("a.json", "{\"a\": \"¶\",\n \"§\": null}", double_quoted),
    notation("a.xml", "<a><services>\n<service class=\"¶\" id=\"§\"/></services></a>", entity),
    notation("a.xml", "<a><services><service id=\"a\">\n<argument id=\"§\"/></service></services></a>", entity),
    notation("a.xml", "<a><parameters><parameter key=\"¶\">\n §\n</parameter></parameters></a>", entity),
    notation("a.xml", "<a><parameters><parameter>a<![CDATA[&amp;§]]></parameter></parameters></a>", as_it_is),
    notation("a.xml", "<serializer><class a=\"¶\">\n§</class></serializer>", entity),
    notation("a.xlf", "<xliff>\n<trans-unit id=\"¶\" resname=\"§\"><source>a</source></trans-unit></xliff>", entity),
    notation("a.xlf", "<xliff><unit><segment>\n<source>§</source></segment></unit></xliff>", entity),
];

fn texts_in(facts: &Facts) -> Vec<&Text> {
    let arguments = facts.calls.iter().map(|call| &call.arguments);
    let keys = facts.messages.iter().map(|message| &message.key);
    let mut pending: Vec<&Node> = arguments.chain(keys).chain([&facts.document]).collect();
    let mut texts = Vec::new();
    while let Some(node) = pending.pop() {
        texts.extend(node.spelled());
        pending.extend(node.children());
        if let Value::Concat(parts) = &node.value {
            pending.extend(parts);
        }
    }
    texts
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_name_among_escapes_has_its_own_bytes(
        mark in "\u{feff}?",
        line_end in "\r?\n",
        before in r#"[aé😀 '"\\&<]{0,6}"#,
        after in r#"[aé😀 '"\\&<]{0,6}"#,
    ) {
        for Notation { path, frame, escape } in NOTATIONS {
            let written = |text: &str| text.chars().map(escape).collect::<String>();
            let body = frame.replace('¶', &written(&before)).replace('§', &written(&format!("{before}{NAME}{after}")));
            let file = format!("{mark}{}", body.replace('\n', &line_end));
            let facts = parse(path, &file);
            prop_assert_eq!(&facts.fault, &None, "{}", file);
            let texts = texts_in(&facts);
            let names: Vec<Text> = texts.iter().flat_map(|text| text.matches(NAME).map(|name| text.part(name))).collect();
            prop_assert!(!names.is_empty(), "{file}");
            for name in names {
                let bytes = name.whole().map(|run| run.span.start as usize..run.span.end as usize);
                prop_assert_eq!(bytes, file.find(NAME).map(|start| start..start + NAME.len()), "{}", file);
            }
            for text in texts.iter().filter(|text| !text.contains(crate::COMPUTED)) {
                for piece in text.pieces().iter().filter(|piece| piece.is_verbatim) {
                    let bytes = &file[piece.span.start as usize..piece.span.end as usize];
                    prop_assert_eq!(bytes, &text[piece.part.clone()], "{}", file);
                }
            }
        }
    }
}

#[test]
fn a_joined_text_has_the_bytes_of_each_part() {
    let document = parse("a.yaml", "[shop_, 'it''s']").document;
    let joined = Text::joined(document.list().into_iter().filter_map(Node::spelled));
    assert_eq!(joined.whole(), None);
    let run = joined.last_run().map(|run| (run.part, run.span.start, run.span.end));
    assert_eq!(run, Some((5..9, 9, 14)));
    assert_eq!(joined.part(&joined[..4]).whole().map(|run| run.span.end), Some(5));
    assert_eq!(joined.part("shop").whole(), None);
}
