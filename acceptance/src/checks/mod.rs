//! Every check, by the name that evidence and records give it.

mod editing;
mod navigation;
mod packages;
mod repl;
mod sandbox;
mod scripts;
mod settings;

use crate::{Bench, Outcome};

pub type Check = fn(&Bench<'_>) -> Outcome;

pub const ALL: &[(&str, Check)] = &[
    ("the patched packages are the effective lock's, and work", packages::patched),
    ("the fixture is a Symfony application that renders a page", packages::application),
    ("the REPL has a structured session id, documentation and variables", repl::basics),
    ("a cell's exception, and nothing else, is an error", repl::errors),
    ("a cell that takes too long is an error and is not replayed", repl::timeout),
    ("PHP navigation is complete on the first query under --project .", navigation::whole_kit),
    ("PHP navigation is complete on the first query under --project demo", navigation::demo_alone),
    ("PHP built-ins and declarations in an ignored vendor resolve", navigation::dependencies),
    ("a text edit, a body edit and a rename are on disk, parse and are reread", editing::three_edits),
    ("docblocks and attributes stay with their methods", editing::declarations),
    ("awkward callers are found, and a rename changes only their calls", editing::awkward_files),
    ("an edit before an exception is kept and is not replayed", editing::edit_then_exception),
    ("a new session keeps edits and loses variables and memories, and read-only holds", editing::new_session),
    ("JavaScript symbols, references and an edit need no jsconfig", scripts::javascript),
    ("TypeScript references and a rename cross packages", scripts::typescript),
    ("the checkout's commands and programs do not run, and it gains no file", settings::nothing_runs),
    ("settings are merged, and a missing vendor is warned of", settings::merged),
    ("other language servers are refused with what to do", settings::refused),
    ("the container has only loopback, runs as the caller and is gone afterwards", sandbox::confined),
    ("the container is gone after the runner is killed", sandbox::killed),
];

const CONTROLLER: &str = "demo/src/Controller/LabController.php";
const GREETER: &str = "demo/src/Service/Greeter.php";
const RECEPTION: &str = "demo/src/Service/Reception.php";
const BANNER: &str = "recipes/banner/src/Banner.php";

/// Every call of `Greeter::greet`: through a property, in a chain, as `greet(...)`, and from a recipe.
fn greet_calls() -> Vec<String> {
    [(CONTROLLER, 26), (CONTROLLER, 32), (RECEPTION, 23), (BANNER, 15)]
        .map(|(path, line)| format!("{path}:{line}"))
        .into()
}
