//! An answer is empty only if nothing is there, and no input takes the server down.

use serde_json::json;

use crate::checkout::Checkout;
use crate::context::Context;
use crate::fixture::FORMAT;
use crate::outcome::{Outcome, as_list, ensure, must_contain, same, same_json};

pub fn dead_typescript_server(context: &Context<'_>) -> Outcome {
    let expected = context.checkout.snapshot()?;
    let flags = ["--write", "--languages", "typescript", "--cache-dir", &context.checkout.beside("cache")];
    let mut session = context.start(&flags)?;
    session.text(
        "import psutil, threading\n\
         def kill_in_query():\n    \
             server = next(p for p in psutil.process_iter() if '/opt/typescript/lib/tsc' in p.cmdline())\n    \
             server.suspend()\n    threading.Timer(0.5, server.kill).start()",
    )?;
    let symbols = format!("s.lsp.get_symbols_overview({FORMAT:?})");
    let delete = format!("s.lsp.safe_delete_symbol('shout', {FORMAT:?})");
    for query in [symbols, delete] {
        let reply = session.cell(&format!("kill_in_query()\n{query}"))?.text();
        let names_the_cause = reply.starts_with("SolidLSPException: TypeScript's server has ended");
        ensure(names_the_cause, format!("`{query}` did not report that the server has ended: {reply:?}"))?;
        let references = session.references("shout", FORMAT)?;
        same("the references of the next cell", as_list(&references)?.len(), 4)?;
    }
    session.end()?;
    let mut next = context.start(&flags)?;
    same_json("the cached symbols", next.overview(FORMAT)?, json!(["shout"]))?;
    next.end()?;
    context.checkout.must_equal(&expected)
}

pub fn awkward_sources(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_callers(1)?);
    let checkout = &context.checkout;
    let call = "(new App\\Greeter())->greet();\n";
    checkout.write("a%20b.php", format!("<?php {call}"))?;
    checkout.write("long.php", format!("<?php $a = {}{call}", "'a' . ".repeat(20_000)))?;
    checkout.write("huge.php", format!("<?php {call}/*{}*/", " ".repeat(20 << 20)))?;
    checkout.write("junk.php", b"\0\xff greet \x01")?;
    checkout.write("junk.js", b"\0\xff shout \x01")?;
    checkout.write("a.js", "export function shout() {}\n")?;
    checkout.write("b%20c.js", "import { shout } from './a.js';\n")?;
    for pipe in ["pipe.php", "pipe.js"] {
        checkout.make_pipe(pipe)?;
    }
    let closed = ["closed", "closed.php", "closed.js"];
    for path in ["closed/a.php", "closed.php", "closed.js"] {
        checkout.write(path, "")?;
    }
    let set_modes = |mode| closed.iter().try_for_each(|path| checkout.set_mode(path, mode));
    set_modes(0)?;
    let outcome = query_awkward_sources(&context);
    // Or else the checkout could not be removed.
    set_modes(0o700)?;
    outcome
}

fn query_awkward_sources(context: &Context<'_>) -> Outcome {
    let mut session = context.start(&["--write"])?;
    let first = session.cell("s.lsp.find_symbol('Greeter')")?.text();
    for path in ["closed/", "closed.php", "huge.php", "junk.php", "pipe.js", "pipe.php"] {
        must_contain("the first reply", &first, &format!("\n{path}: it "))?;
    }
    let references = session.references("Greeter/greet", "src/Greeter.php")?;
    same_json("the references", references, json!(["a%20b.php:1", "long.php:1", "src/Caller0.php:9"]))?;
    same_json("JavaScript's", session.references("shout", "a.js")?, json!(["b%20c.js:1"]))?;
    same_json("a search", session.value("len(s.fs.search_for_pattern('function shout'))")?, json!(1))?;
    for (rename, uncertain) in [
        ("'Greeter/greet', 'src/Greeter.php'", json!(["closed.php", "closed/", "huge.php", "junk.php", "pipe.php"])),
        ("'shout', 'a.js'", json!(["closed.js", "closed.php", "closed/", "junk.js", "pipe.js"])),
    ] {
        let files =
            format!("sorted(place['file'] for place in s.lsp.rename_symbol({rename}, 'other', take=[]).uncertain)");
        same_json("the uncertain files", session.value(&files)?, uncertain)?;
    }
    session.end()
}

pub fn runaways(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::empty()?);
    let method = "    function a($b) { return f($b) + g($b); }\n";
    context.checkout.write("a.php", format!("<?php class A {{\n{}}}", method.repeat(600)))?;
    context.checkout.write("bundle.js", "function(a){return a};".repeat(50_000))?;
    let mut session = context.start(&["--write", "--languages", "php", "--request-timeout", "5", "--memory", "1g"])?;
    let longest = "max(len(hit.to_display_string()) for hit in s.fs.search_for_pattern('function').matches) < 600";
    same_json("whether a bundle's line is cut", session.value(longest)?, json!(true))?;
    context.checkout.write("marked.txt", "\u{feff}needle\r\n")?;
    context.checkout.write("wide.txt", b"\xff\xfen\0e\0e\0d\0l\0e\0")?;
    context.checkout.write("image.png", b"\x89\0\nneedle\n")?;
    let found = session.value("[hit.source_file_path for hit in s.fs.search_for_pattern('^needle$').matches]")?;
    same_json("the files with a line of text", found, json!(["marked.txt"]))?;
    for call in ["s.fs.search_for_pattern('needle')", "s.edit.replace_in_files('needle', 'pin', 'literal')"] {
        must_contain(call, &session.reply(call)?.to_string(), "is in UTF-16")?;
    }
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
    session.end()
}
