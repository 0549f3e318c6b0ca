//! An answer is empty only if nothing is there, and no input takes the server down.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::checkout::Checkout;
use crate::{Bench, Outcome, same, same_json};

const FORMAT: &str = "demo/assets/lib/format.js";

pub fn dead_tsserver(bench: &Bench<'_>) -> Outcome {
    let expected = bench.checkout.snapshot()?;
    let flags = ["--write", "--languages", "typescript", "--cache-dir", &bench.checkout.beside("cache")];
    let mut session = bench.start(&flags)?;
    session.text(
        "import psutil, threading\n\
         def kill_in_query():\n    \
             tsserver = next(p for p in psutil.process_iter() if any(it.endswith('tsserver.js') for it in p.cmdline()))\n    \
             tsserver.suspend()\n    threading.Timer(0.5, tsserver.kill).start()",
    )?;
    let (symbols, delete) =
        (format!("s.lsp.get_symbols_overview({FORMAT:?})"), format!("s.lsp.safe_delete_symbol('shout', {FORMAT:?})"));
    for query in [&symbols, &delete] {
        let result = session.cell(&format!("kill_in_query()\n{query}"))?;
        same(
            &format!("whether `{query}` fails"),
            result.text().starts_with("SolidLSPException: tsserver has ended"),
            true,
        )?;
        let references = session.references("shout", FORMAT)?;
        same("the references of the next cell", references.as_array().map(Vec::len), Some(4))?;
    }
    session.end()?;
    let mut next = bench.start(&flags)?;
    same_json("the cached symbols", next.overview(FORMAT)?, json!(["shout"]))?;
    next.end()?;
    bench.checkout.must_equal(&expected)
}

pub fn awkward_sources(bench: &Bench<'_>) -> Outcome {
    let bench = bench.on(Checkout::with_callers(1)?);
    let (checkout, call) = (&bench.checkout, "(new App\\Greeter())->greet();\n");
    checkout.write("a%20b.php", format!("<?php {call}"))?;
    checkout.write("long.php", format!("<?php $a = {}{call}", "'a' . ".repeat(20_000)))?;
    checkout.write("huge.php", format!("<?php {call}/*{}*/", " ".repeat(20 << 20)))?;
    checkout.write("junk.php", b"\0\xff greet \x01")?;
    checkout.write("junk.js", b"\0\xff shout \x01")?;
    checkout.write("a.js", "export function shout() {}\n")?;
    checkout.write("b%20c.js", "import { shout } from './a.js';\n")?;
    for pipe in ["pipe.php", "pipe.js"] {
        rustix::fs::mkfifoat(rustix::fs::CWD, checkout.root.join(pipe), rustix::fs::Mode::RWXU)?;
    }
    let closed = ["closed", "closed.php", "closed.js"];
    for path in ["closed/a.php", "closed.php", "closed.js"] {
        checkout.write(path, "")?;
    }
    let set_modes = |mode| {
        closed
            .iter()
            .try_for_each(|it| fs_err::set_permissions(checkout.root.join(it), PermissionsExt::from_mode(mode)))
    };
    set_modes(0)?;
    let outcome = answers_despite_them(&bench);
    set_modes(0o700)?;
    outcome
}

fn answers_despite_them(bench: &Bench<'_>) -> Outcome {
    let mut session = bench.start(&["--write"])?;
    let first = session.cell("s.lsp.find_symbol('Greeter')")?.text();
    for path in ["closed/", "closed.php", "huge.php", "junk.php", "pipe.js", "pipe.php"] {
        same(&format!("whether {first:?} names `{path}`"), first.contains(&format!("\n{path}: it ")), true)?;
    }
    let references = session.references("Greeter/greet", "src/Greeter.php")?;
    same_json("the references", references, json!(["a%20b.php:1", "long.php:1", "src/Caller0.php:9"]))?;
    same_json("JavaScript's", session.references("shout", "a.js")?, json!(["b%20c.js:1"]))?;
    same_json("a search", session.value("len(s.fs.search_for_pattern('function shout'))")?, json!(1))?;
    for (rename, uncertain) in [
        ("'Greeter/greet', 'src/Greeter.php'", json!(["closed.php", "closed/", "huge.php", "junk.php", "pipe.php"])),
        ("'shout', 'a.js'", json!(["closed.js", "closed.php", "closed/", "junk.js", "pipe.js"])),
    ] {
        let files = format!("sorted(it['file'] for it in s.lsp.rename_symbol({rename}, 'other').uncertain)");
        same_json("the uncertain files", session.value(&files)?, uncertain)?;
    }
    session.end().map(drop)
}

pub fn runaways(bench: &Bench<'_>) -> Outcome {
    let bench = bench.on(Checkout::empty()?);
    let method = "    function a($b) { return f($b) + g($b); }\n";
    bench.checkout.write("a.php", format!("<?php class A {{\n{}}}", method.repeat(600)))?;
    bench.checkout.write("bundle.js", "function(a){return a};".repeat(50_000))?;
    let mut session = bench.start(&["--write", "--languages", "php", "--request-timeout", "5", "--memory", "1g"])?;
    let longest = "max(len(it.to_display_string()) for it in s.fs.search_for_pattern('function').matches) < 600";
    same_json("whether a bundle's line is cut", session.value(longest)?, json!(true))?;
    for cell in [
        r"s.fs.search_for_pattern(r'function.*\(.*\).*\{.*\$this->missing', relative_path='a.php')",
        "import subprocess\nsubprocess.Popen('(setsid sleep 1000 &); sleep 1000; touch late', shell=True)\nwhile True: print('x' * 10_000)",
    ] {
        same(
            &format!("the end of `{cell}`"),
            session.error(cell)?.as_str(),
            "TimeoutError: the cell was stopped after 5 s.",
        )?;
    }
    session.text("import psutil")?;
    let left = session
        .value("[p.name() for p in psutil.process_iter() if p.name() in ('sh', 'sleep') or p.status() == 'zombie']")?;
    same_json("the processes that are left", left, json!([]))?;
    session.end().map(drop)
}
