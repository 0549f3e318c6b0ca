//! Edits to PHP. After each, the whole checkout is compared byte for byte.

use serde_json::json;

use super::{BANNER, CONTROLLER, GREETER, RECEPTION};
use crate::checkout::Snapshot;
use crate::{Bench, Outcome, same, same_json};

const RENAME_CELL: &str = "s.lsp.rename_symbol('Greeter/greet', 'demo/src/Service/Greeter.php', 'salute')";

fn expect_rename(expected: &mut Snapshot) -> Outcome {
    expected.replace(GREETER, "function greet(", "function salute(")?;
    expected.replace(CONTROLLER, "greeter->greet(", "greeter->salute(")?;
    expected.replace(CONTROLLER, "greeter()->greet(", "greeter()->salute(")?;
    expected.replace(RECEPTION, "->greet(...)", "->salute(...)")?;
    expected.replace(BANNER, "->greet(", "->salute(")
}

fn must_parse(bench: &Bench<'_>, paths: &[&str]) -> Outcome {
    let said = bench.subject.shell(&bench.checkout.root, false, &format!("php -l {}", paths.join(" ")))?;
    same("`php -l`", said, paths.iter().map(|path| format!("No syntax errors detected in {path}\n")).collect())
}

pub fn three_edits(bench: &Bench<'_>) -> Outcome {
    let mut expected = bench.checkout.snapshot()?;
    let mut session = bench.start(&["--write"])?;

    session.text(&format!("s.edit.replace_content({GREETER:?}, \"'!'\", \"'?'\", 'literal')"))?;
    expected.replace(GREETER, "'!'", "'?'")?;
    let constant =
        if bench.subject.can("php-property-symbols") { "public const PUNCTUATION = '?';" } else { "PUNCTUATION = '?'" };
    same_json("the constant", session.bodies("PUNCTUATION", GREETER)?, json!([constant]))?;

    let body = "public function greeter(): Greeter\n    {\n        return clone $this->greeter;\n    }";
    session.text(&format!("s.edit.replace_symbol_body('Reception/greeter', {RECEPTION:?}, {body:?})"))?;
    expected.replace(RECEPTION, "return $this->greeter;", "return clone $this->greeter;")?;
    same_json("the method", session.bodies("Reception/greeter", RECEPTION)?, json!([body]))?;

    session.text(RENAME_CELL)?;
    expect_rename(&mut expected)?;
    let references = session.references("Greeter/salute", GREETER)?;
    same_json("the new name's references", references, json!(bench.probe().uses))?;
    same_json("the old name", session.symbols("greet")?, json!(["demo/src/Service/Robot.php Robot/greet"]))?;
    bench.checkout.must_equal(&expected)?;
    session.end()?;
    must_parse(bench, &[GREETER, RECEPTION, CONTROLLER, BANNER])
}

pub fn declarations(bench: &Bench<'_>) -> Outcome {
    let mut expected = bench.checkout.snapshot()?;
    let mut session = bench.start(&["--write"])?;

    let (old, new) = (
        "return $this->render('lab/index.html.twig', ['greeting' => $this->greeter->greet($name)]);",
        "return new Response($name);",
    );
    let bare = format!("public function index(string $name): Response\n    {{\n        {new}\n    }}");
    session.text(&format!("s.edit.replace_symbol_body('index', {CONTROLLER:?}, {bare:?})"))?;
    expected.replace(CONTROLLER, old, new)?;

    session.text(&format!("whole = s.lsp.find_symbol('index', relative_path={CONTROLLER:?}).symbols[0].body"))?;
    session.text(&format!(
        "s.edit.replace_symbol_body('index', {CONTROLLER:?}, whole.replace('lab_index', 'lab_home'))"
    ))?;
    expected.replace(CONTROLLER, "lab_index", "lab_home")?;

    let inserted = "    private function helper(): void\n    {\n    }\n\n";
    session.text(&format!("s.edit.insert_before_symbol('index', {CONTROLLER:?}, {inserted:?})"))?;
    expected.replace(CONTROLLER, "    /**\n", &format!("{inserted}    /**\n"))?;

    session.text(&format!("s.lsp.safe_delete_symbol('desk', {CONTROLLER:?}, force=True)"))?;
    let desk = "    #[Route('/desk/{name}', name: 'lab_desk')]\n    public function desk(string $name): Response\n    {\n        \
                    return new Response($this->reception->greeter()->greet($name));\n    }\n";
    expected.replace(CONTROLLER, desk, "")?;
    session.end()?;
    bench.checkout.must_equal(&expected)?;
    must_parse(bench, &[CONTROLLER])
}

pub fn awkward_files(bench: &Bench<'_>) -> Outcome {
    let callers: [(&str, &[u8], &str); 5] = [
        ("demo/src/a b#c/odd.php", b"x", "\n"),
        ("demo/src/cache/cached.php", b"x", "\n"),
        ("demo/src/crlf.php", b"x", "\r\n"),
        ("demo/src/emoji.php", "\u{1F600}".as_bytes(), "\n"),
        ("demo/src/latin.php", b"caf\xe9", "\n"),
    ];
    let mut calls = bench.probe().uses;
    for (number, (path, text, end)) in callers.iter().enumerate() {
        let head = format!(
            "<?php{end}function call{number}(\\App\\Service\\Greeter $greeter): string{end}{{{end}    return '"
        );
        bench
            .checkout
            .write(path, [head.as_bytes(), text, format!("'.$greeter->greet('');{end}}}{end}").as_bytes()].concat())?;
        calls.push(format!("{path}:4"));
    }
    calls.sort();
    let mut expected = bench.checkout.snapshot()?;
    let mut session = bench.start(&["--write"])?;
    same_json("the references", session.probe()?, json!(calls))?;
    session.text(RENAME_CELL)?;
    expect_rename(&mut expected)?;
    callers.iter().try_for_each(|(path, ..)| expected.replace(path, "->greet(", "->salute("))?;
    session.end()?;
    bench.checkout.must_equal(&expected)
}

pub fn edit_then_exception(bench: &Bench<'_>) -> Outcome {
    let mut expected = bench.checkout.snapshot()?;
    let mut session = bench.start(&["--write"])?;
    // Each run of this edit would add one more line. The exception is the one that stock Serena retries on.
    let cell = format!(
        "from solidlsp.ls_exceptions import SolidLSPException\nfrom solidlsp.ls_process import LanguageServerTerminatedException\n\
         from solidlsp.ls_config import LanguageServerId\n\
         s.edit.replace_content({GREETER:?}, 'final class', '// once\\nfinal class', 'literal')\n\
         raise SolidLSPException('after the edit', LanguageServerTerminatedException('gone', LanguageServerId.PHP_PHPANTOM))"
    );
    let error = session.error(&cell)?;
    same("the error", error.split(" (caused by").next(), Some("SolidLSPException: after the edit"))?;
    same("the next cell", session.text("1 + 1")?.as_str(), "2")?;
    session.end()?;
    expected.replace(GREETER, "final class", "// once\nfinal class")?;
    bench.checkout.must_equal(&expected)
}

pub fn new_session(bench: &Bench<'_>) -> Outcome {
    bench.checkout.write(".serena/memories/committed.md", "from the checkout")?;
    let mut expected = bench.checkout.snapshot()?;
    let edit = |to: &str| format!("s.edit.replace_content({GREETER:?}, 'ucfirst|trim', {to:?}, 'regex')");
    let mut first = bench.start(&["--write"])?;
    first.text(&format!("secret = 1\ns.mem.write_memory('new', 'for now')\n{}", edit("trim")))?;
    same_json(
        "the first session's memories",
        first.value("s.mem.list_memories().memories")?,
        json!(["committed", "new"]),
    )?;
    first.end()?;
    expected.replace(GREETER, "ucfirst", "trim")?;

    let mut second = bench.start(&[])?;
    same("the variable", second.error("secret")?.as_str(), "NameError: name 'secret' is not defined")?;
    same_json("the second session's memories", second.value("s.mem.list_memories().memories")?, json!(["committed"]))?;
    let body = "public function greet(string $name): string\n    {\n        \
                return sprintf('%s, %s%s', $this->salutation, trim($name), self::PUNCTUATION);\n    }";
    same_json("the edit", second.bodies("Greeter/greet", GREETER)?, json!([body]))?;
    for code in [edit("lcfirst"), RENAME_CELL.to_owned()] {
        same(&format!("the API's answer to `{code}`"), second.error(&code)?.split(':').next(), Some("AttributeError"))?;
    }
    let through_mount = second.error(&format!("open({GREETER:?}, 'a')"))?;
    same("the mount's answer", through_mount, format!("OSError: [Errno 30] Read-only file system: '{GREETER}'"))?;
    second.end()?;
    bench.checkout.must_equal(&expected)
}
