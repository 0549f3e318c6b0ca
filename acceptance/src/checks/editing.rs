//! Edits to PHP. After each, the whole checkout is compared byte for byte.

use serde_json::json;

use crate::checkout::{Checkout, Snapshot};
use crate::context::Context;
use crate::fixture::{BANNER, CONTROLLER, GREET, GREETER, RECEPTION, greet_uses};
use crate::outcome::{Outcome, must_contain, same, same_json};

const RENAME_CELL: &str = "s.lsp.rename_symbol('Greeter/greet', 'demo/src/Service/Greeter.php', 'salute')";

fn expect_rename(expected: &mut Snapshot) -> Outcome {
    expected.replace(GREETER, "function greet(", "function salute(")?;
    expected.replace(CONTROLLER, "greeter->greet(", "greeter->salute(")?;
    expected.replace(CONTROLLER, "greeter()->greet(", "greeter()->salute(")?;
    expected.replace(RECEPTION, "->greet(...)", "->salute(...)")?;
    expected.replace(BANNER, "->greet(", "->salute(")
}

fn must_parse(context: &Context<'_>, paths: &[&str]) -> Outcome {
    let printed = context.subject.shell(&context.checkout.root, false, &format!("php -l {}", paths.join(" ")))?;
    let expected = paths.iter().map(|path| format!("No syntax errors detected in {path}\n")).collect();
    same("`php -l`", printed, expected)
}

pub fn three_edits(context: &Context<'_>) -> Outcome {
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;

    session.text(&format!("s.edit.replace_content({GREETER:?}, \"'!'\", \"'?'\", 'literal')"))?;
    expected.replace(GREETER, "'!'", "'?'")?;
    let constant = if context.subject.has_capability("php-property-symbols") {
        "public const PUNCTUATION = '?';"
    } else {
        "PUNCTUATION = '?'"
    };
    same_json("the constant", session.bodies("PUNCTUATION", GREETER)?, json!([constant]))?;

    let body = "public function greeter(): Greeter\n    {\n        return clone $this->greeter;\n    }";
    session.text(&format!("s.edit.replace_symbol_body('Reception/greeter', {RECEPTION:?}, {body:?})"))?;
    expected.replace(RECEPTION, "return $this->greeter;", "return clone $this->greeter;")?;
    same_json("the method", session.bodies("Reception/greeter", RECEPTION)?, json!([body]))?;

    session.text(RENAME_CELL)?;
    expect_rename(&mut expected)?;
    let references = session.references("Greeter/salute", GREETER)?;
    same_json("the new name's references", references, json!(greet_uses()))?;
    same_json("the old name", session.symbols("greet")?, json!(["demo/src/Service/Robot.php Robot/greet"]))?;
    context.checkout.must_equal(&expected)?;
    session.end()?;
    must_parse(context, &[GREETER, RECEPTION, CONTROLLER, BANNER])
}

pub fn declarations(context: &Context<'_>) -> Outcome {
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;

    let old = "return $this->render('lab/index.html.twig', ['greeting' => $this->greeter->greet($name)]);";
    let new = "return new Response($name);";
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
    context.checkout.must_equal(&expected)?;
    must_parse(context, &[CONTROLLER])
}

pub fn awkward_files(context: &Context<'_>) -> Outcome {
    // A path, the bytes of a string in front of the call, and the line ending.
    let callers: [(&str, &[u8], &str); 5] = [
        ("demo/src/a b#c/odd.php", b"x", "\n"),
        ("demo/src/cache/cached.php", b"x", "\n"),
        ("demo/src/crlf.php", b"x", "\r\n"),
        ("demo/src/emoji.php", "\u{1F600}".as_bytes(), "\n"),
        ("demo/src/latin.php", b"caf\xe9", "\n"),
    ];
    let mut calls = greet_uses();
    for (number, (path, literal, eol)) in callers.iter().enumerate() {
        let signature = format!("function call{number}(\\App\\Service\\Greeter $greeter): string");
        let before = format!("<?php{eol}{signature}{eol}{{{eol}    return '");
        let after = format!("'.$greeter->greet('');{eol}}}{eol}");
        context.checkout.write(path, [before.as_bytes(), literal, after.as_bytes()].concat())?;
        calls.push(format!("{path}:4"));
    }
    calls.sort();
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;
    same_json("the references", session.references(GREET, GREETER)?, json!(calls))?;
    session.text(RENAME_CELL)?;
    expect_rename(&mut expected)?;
    for (path, ..) in callers {
        expected.replace(path, "->greet(", "->salute(")?;
    }
    session.end()?;
    context.checkout.must_equal(&expected)
}

pub fn edit_then_exception(context: &Context<'_>) -> Outcome {
    let mut expected = context.checkout.snapshot()?;
    let mut session = context.start(&["--write"])?;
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
    context.checkout.must_equal(&expected)
}

pub fn new_session(context: &Context<'_>) -> Outcome {
    context.checkout.write(".serena/memories/committed.md", "from the checkout")?;
    let mut expected = context.checkout.snapshot()?;
    let edit = |to: &str| format!("s.edit.replace_content({GREETER:?}, 'ucfirst|trim', {to:?}, 'regex')");
    let mut first = context.start(&["--write"])?;
    first.text(&format!("secret = 1\ns.mem.write_memory('new', 'for now')\n{}", edit("trim")))?;
    same_json(
        "the first session's memories",
        first.value("s.mem.list_memories().memories")?,
        json!(["committed", "new"]),
    )?;
    first.end()?;
    expected.replace(GREETER, "ucfirst", "trim")?;

    let mut second = context.start(&[])?;
    same("the variable", second.error("secret")?.as_str(), "NameError: name 'secret' is not defined")?;
    same_json("the second session's memories", second.value("s.mem.list_memories().memories")?, json!(["committed"]))?;
    let body = "public function greet(string $name): string\n    {\n        \
                return sprintf('%s, %s%s', $this->salutation, trim($name), self::PUNCTUATION);\n    }";
    same_json("the edit", second.bodies("Greeter/greet", GREETER)?, json!([body]))?;
    for code in [edit("lcfirst"), RENAME_CELL.to_owned()] {
        let error = second.error(&code)?;
        same(&format!("the API's answer to `{code}`"), error.split(':').next(), Some("AttributeError"))?;
    }
    let through_mount = second.error(&format!("open({GREETER:?}, 'a')"))?;
    same("the mount's answer", through_mount, format!("OSError: [Errno 30] Read-only file system: '{GREETER}'"))?;
    second.end()?;
    context.checkout.must_equal(&expected)
}

/// The dependency and the copies use the very names that are renamed, and only git's rules tell the copies apart.
pub fn own_files_only(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(1)?);
    let checkout = &context.checkout;
    checkout.write(".gitignore", "/generated\n")?;
    checkout.write("src/.gitignore", "*.copy.php\n")?;
    let caller = fs_err::read_to_string(checkout.root.join("src/Caller0.php"))?;
    checkout.write("generated/Caller0.php", &caller)?;
    checkout.write("src/Caller0.copy.php", &caller)?;
    checkout.write("vendor/acme/kit/Guest.php", caller.replace("Caller0", "Guest"))?;
    let package = r#"{"name": "acme/kit", "install-path": "../acme/kit", "autoload": {"psr-4": {"App\\": ""}}}"#;
    checkout.write("vendor/composer/installed.json", format!(r#"{{"packages": [{package}]}}"#))?;
    let mut expected = checkout.snapshot()?;
    let mut session = context.start(&["--write", "--languages", "php"])?;

    session.text("s.lsp.rename_symbol('Greeter/greet', 'src/Greeter.php', 'salute')")?;
    expected.replace("src/Greeter.php", "greet(", "salute(")?;
    expected.replace("src/Caller0.php", "greet(", "salute(")?;
    checkout.must_equal(&expected)?;

    session.text("s.lsp.rename_symbol('Greeter', 'src/Greeter.php', 'Host')")?;
    expected.replace("src/Greeter.php", "Greeter", "Host")?;
    expected.rename("src/Greeter.php", "src/Host.php")?;
    expected.replace("src/Caller0.php", "Greeter", "Host")?;
    checkout.must_equal(&expected)?;

    let refusal = session.error("s.lsp.rename_symbol('Guest/call', 'vendor/acme/kit/Guest.php', 'visit')")?;
    must_contain("a rename in `vendor/`", &refusal, "belongs to a dependency")?;
    checkout.must_equal(&expected)?;
    session.end()
}
