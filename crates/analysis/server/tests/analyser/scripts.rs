//! What the analyser adds to the language server's references to a script's symbol.

use serde_json::{Value, json};

/// Each `«…»` is a reference that the language server gives, and the first is the declaration. The files are Latin-1.
struct Scripts {
    folder: tempfile::TempDir,
    references: Vec<Value>,
    name: String,
}

impl Scripts {
    fn of(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut references = Vec::new();
        for (path, marked) in files {
            let (mut bytes, mut start) = (Vec::new(), 0);
            for letter in marked.chars() {
                match letter {
                    '«' => start = bytes.len(),
                    '»' => references.push(json!({ "file": path, "start": start, "end": bytes.len() })),
                    _ => bytes.push(u8::try_from(letter).unwrap()),
                }
            }
            std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            std::fs::write(folder.path().join(path), bytes).unwrap();
        }
        Self { folder, references, name: files[0].1.split(['«', '»']).nth(1).unwrap().to_owned() }
    }

    /// Gives the answer, or the text of a refusal.
    fn ask(&self, request: &str, mut fields: Value) -> Value {
        let position = json!({ "file": self.references[0]["file"], "offset": self.references[0]["start"] });
        fields["symbol"] = json!({ "position": position, "name": self.name, "name_path": self.name });
        let analyser = crate::start(self.folder.path(), "<?php");
        let reply = json!(analyser.answer_json(&json!({ request: fields }).to_string()).unwrap());
        reply.as_object().unwrap().values().next().unwrap().clone()
    }

    fn rename(&self, new_name: &str) -> Value {
        let edits: Vec<_> = self.references.iter().map(|range| json!({ "range": range, "text": new_name })).collect();
        self.ask("script_rename", json!({ "new_name": new_name, "edits": edits }))
    }

    fn deletion(&self) -> Value {
        self.ask("script_deletion", json!({ "references": self.references }))
    }
}

/// Each place as `FILE:START REASON`.
fn shown(places: &Value) -> Vec<String> {
    let show = |place: &Value| {
        let range = &place["range"];
        format!("{}:{} {}", range["file"].as_str().unwrap(), range["start"], place["reason"].as_str().unwrap())
    };
    places.as_array().unwrap().iter().map(show).collect()
}

#[test]
fn each_place_of_the_name_that_is_not_renamed_is_left_to_the_language_server() {
    let scripts = Scripts::of(&[
        ("a.js", "export class A { «café»() {} }"),
        ("b.cjs", "/* é */ a.café; b['café']; café;"),
        ("broken.ts", "a.café(; cafés"),
        ("broken_without_it.ts", "a.b("),
        ("zero.js", "\0café"),
    ]);
    let expected = [
        "b.cjs:10 its type is unknown",
        "b.cjs:19 a string may name it",
        "broken.ts:2 the file does not parse (line 1: Unexpected token)",
        "zero.js:0 it is not text",
    ];
    assert_eq!(shown(&scripts.rename("tea")["unresolved"]), expected);
    assert_eq!(shown(&scripts.deletion()["unresolved"]), expected);
}

#[test]
fn what_is_assigned_may_be_imported_and_a_shorthand_keeps_its_other_name() {
    let scripts = Scripts::of(&[
        ("a.js", "exports.«one» = () => 1;"),
        ("b.js", "import { one } from './a.js'; export { one } from './a.js'; import { one as other } from './a.js';"),
        ("c.js", "{ const { one } = a, { one: other } = a; } ({ one } = a); b = { one }; a.one;"),
    ]);
    let unresolved = scripts.rename("two")["unresolved"].clone();
    let written: Vec<_> = unresolved.as_array().unwrap().iter().map(|place| &place["replacement"]).collect();
    assert_eq!(written, ["two as one", "two as one", "two", "two: one", "two", "two: one", "one: two", "two"]);

    let analyser = crate::start(scripts.folder.path(), "<?php");
    let symbol = json!({ "position": { "file": "a.js", "offset": 8 }, "name": "one", "name_path": "one" });
    let reply = json!(analyser.answer_json(&json!({ "script_occurrences": symbol }).to_string()).unwrap());
    assert_eq!(shown(&reply["change"]["uncertain"])[1..], shown(&unresolved));
}

#[test]
fn a_file_that_does_not_parse_makes_a_rename_wait_and_refuses_an_edit_by_symbol() {
    let scripts = Scripts::of(&[("a.js", "function «one»() { ( }")]);
    assert!(shown(&scripts.rename("two")["uncertain"])[0].ends_with("so the new name may be taken in it"));
    for refusal in [scripts.deletion(), scripts.ask("script_replacement", json!({ "body": "function one() {}" }))] {
        assert!(refusal.as_str().unwrap().starts_with("`a.js` does not parse (line 1: "), "{refusal}");
    }
}

#[test]
fn two_exports_of_one_name_must_not_meet_in_any_barrel() {
    let scripts = Scripts::of(&[
        ("lib/a.ts", "export function «one»() {}"),
        ("lib/index.ts", "export * from './a.js'; export * from '../all'; export { «one» } from './a';"),
        ("b.ts", "export const two = 2;"),
        ("c.ts", "export const three = 3;"),
        ("all.ts", "export * from './lib'; export * from './b'; export const four = 4;"),
    ]);
    assert_eq!(scripts.rename("two"), "the name `two` is taken in `all.ts`");
    assert_eq!(scripts.rename("four"), "the name `four` is taken in `all.ts`");
    assert_eq!(scripts.rename("three")["edits"].as_array().unwrap().len(), 2);
}

#[test]
fn a_new_name_must_fit_its_symbol() {
    let scripts = Scripts::of(&[("a.js", "class A { «open»() {} }")]);
    for name in ["", "1a", "a-b", "#open", "constructor"] {
        assert_eq!(scripts.rename(name), format!("`{name}` is not a valid name for `open`"));
    }
    assert_eq!(scripts.rename("delete")["inheritable"], json!(scripts.references));
    let misplaced = json!([{ "range": { "file": "a.js", "start": 0, "end": 4 }, "text": "shut" }]);
    let refusal = scripts.ask("script_rename", json!({ "new_name": "shut", "edits": misplaced }));
    assert_eq!(refusal, "the language server's places in `a.js` do not hold `open`");
}

#[test]
fn what_reads_the_holder_or_imports_the_file_is_uncertain() {
    let member = Scripts::of(&[
        ("a.js", "const all = { «one»: 1 }; export default all;"),
        ("b.js", "Object.keys(all)"),
        ("c.js", "all[("),
    ]);
    let expected = [
        "b.js:12 it reads `all` without naming a member",
        "c.js:0 the file is not parsed, and may read `all` without naming a member",
    ];
    assert_eq!(shown(&member.deletion()["uncertain"]), expected);
    let class = Scripts::of(&[("page/index.js", "export class «A» {}"), ("b.vue", "'./pages' '@/page/index.js'")]);
    assert_eq!(shown(&class.deletion()["uncertain"]), ["b.vue:12 it may import the file"]);
}
