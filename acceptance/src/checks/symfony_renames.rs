//! Renames every name and symbol of the booted application, and asks Symfony whether it is still the same.

use std::path::Path;

use serde_json::{Value, json};

use crate::checkout::{Checkout, copy_folder};
use crate::context::Context;
use crate::outcome::{Outcome, as_list, must_contain, same_json};

/// Each new name is the old one with this, so that Symfony's answers are the same without it.
const SUFFIX: &str = "Zq";

/// A rename that waits is dropped: it has not claimed to be complete.
const RENAMES: &str = r#"
import collections, glob, re

def own_names():
    def names(listing, key='name'):
        return sorted({row[key] for row in listing()['results'] if not row['file'].startswith('vendor/')})
    for route in sorted({re.sub(r'\.(de|en)$', '', name) for name in names(s.symfony.routes)}):
        yield 'route', route, route + 'Zq'
    for template in names(s.symfony.templates):
        yield 'template', template, template.replace('.html', 'Zq.html')
    for service in names(s.symfony.services, 'id'):
        if '\\' not in service:
            yield 'service', service, service + 'Zq'
    for parameter in names(s.symfony.parameters):
        yield 'parameter', parameter, parameter + 'Zq'
    for row in s.symfony.twig_callables()['results']:
        yield 'twig_' + row['kind'].removeprefix('twig '), row['name'], row['name'] + 'Zq'

def own_symbols():
    # The oracle boots the kernel by its name.
    for path in sorted(set(glob.glob('src/**/*.php', recursive=True)) - {'src/Kernel.php'}):
        name = path.rpartition('/')[2].removesuffix('.php')
        for method in re.findall(r'function (?!__)(\w+)', open(path).read()):
            yield f'{name}/{method}', path, method + 'Zq'
        yield name, path, name + 'Zq'

def attempt(rename, arguments):
    try:
        outcome = rename(*arguments)
    except ValueError as refusal:
        if 'Nothing was changed' not in str(refusal):
            raise
        return 'refused'
    if outcome.waits:
        s.edit.undo()
        return 'waits'
    return 'done'

def tally(rename, cases):
    return collections.Counter(attempt(rename, arguments) for arguments in list(cases))"#;

pub fn keep_the_application(context: &Context<'_>) -> Outcome {
    let context = context.with_checkout(Checkout::with_conventions(context.subject)?);
    copy_folder(Path::new("acceptance/oracles"), &context.checkout.root.join(".oracle"))?;
    let ask =
        |script: &str| context.subject.shell(&context.checkout.root, false, &format!("php .oracle/{script}.php dev"));
    let (shape, dangling) = (ask("symfony")?, ask("dangling")?);

    let mut session = context.start(&["--write", "--languages", "php"])?;
    session.text(RENAMES)?;
    let names = session.value("tally(s.symfony.rename, own_names())")?;
    let symbols = session.value("tally(s.lsp.rename_symbol, own_symbols())")?;
    same_json("the application", sorted(&ask("symfony")?.replace(SUFFIX, ""))?, sorted(&shape)?)?;
    same_json("what leads nowhere", ask("dangling")?.into(), dangling.into())?;
    // Four wait because a computed include may be any template in `blog/`.
    same_json("the names", names, json!({ "done": 28, "waits": 5, "refused": 4 }))?;
    same_json("the symbols", symbols, json!({ "done": 35, "waits": 6, "refused": 5 }))?;

    // The oracle must be able to object.
    session.text("s.edit.replace_content('src/Listener/LocaleZq.php', \"'detectZq'\", \"'detect'\", 'literal')")?;
    must_contain("a planted fault", &ask("dangling")?, "listener detect of kernel.request")?;
    session.end()
}

/// A new name can take another place among files or services.
fn sorted(printed: &str) -> Outcome<Value> {
    let mut areas: serde_json::Map<String, Value> = serde_json::from_str(printed)?;
    for list in areas.values_mut() {
        let mut lines = as_list(list)?.to_vec();
        lines.sort_by_key(Value::to_string);
        *list = lines.into();
    }
    Ok(areas.into())
}
