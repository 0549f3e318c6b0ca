//! Every check, by the name that evidence and records give it.

mod agents;
mod answers;
mod atomicity;
mod booting;
mod cache;
mod cases;
mod changes;
mod clients;
mod conventions;
mod diagnostics;
mod editing;
mod host_files;
mod interference;
mod limits;
mod navigation;
mod oracle;
mod packages;
mod php_version;
mod recovery;
mod repl;
mod sandbox;
mod scripts;
mod secrets;
mod settings;
mod shell;
mod shop;
mod symfony_renames;
mod waiting;
mod writing;

use crate::context::Context;
use crate::outcome::Outcome;

pub type Check = fn(&Context<'_>) -> Outcome;

const LISTED_CONVENTIONS: (&str, Check) =
    ("routes, services, listeners and templates are those of Symfony and Twig themselves", oracle::conventions);
const RENAMED_CONVENTIONS: (&str, Check) = (
    "Symfony sees the same application after each of its names and symbols is renamed",
    symfony_renames::keep_the_application,
);
const RENAMED_SHOP: (&str, Check) =
    ("the shop has the same pages, rows and schema after its fields, names and symbols are renamed", shop::renames);
const SHOP_MISTAKES: (&str, Check) =
    ("six mistakes that Symfony notices in the shop are certain findings", shop::mistakes);
const BOOTED_SHOP: (&str, Check) =
    ("the shop's own kernel tells what an edit has moved, and writes nothing in the checkout", booting::movements);
const BOOTED_RENAMES: (&str, Check) = ("the shop's own kernel finds nothing after whole renames", booting::renames);

/// These bring their own checkout, and hold for any version of Symfony.
pub const WITH_SYMFONY_AS_ORACLE: [(&str, Check); 6] =
    [LISTED_CONVENTIONS, RENAMED_CONVENTIONS, RENAMED_SHOP, SHOP_MISTAKES, BOOTED_SHOP, BOOTED_RENAMES];

/// In the order in which they start: the longest first, so that none runs alone at the end. A record has their times.
pub const ALL: &[(&str, Check)] = &[
    RENAMED_SHOP,
    ("the MCP Inspector works, with the REPL and with the classic tools", clients::inspector),
    ("PHP built-ins and declarations in an ignored vendor resolve", navigation::dependencies),
    ("an edit's broken links are seen, from the REPL and from the shell", conventions::broken_links),
    ("a cell that takes too long is stopped, names its changes and is not replayed", recovery::slow_cell),
    ("PHP runs a generated program as before after every rename and delete", cases::generated),
    ("after a KILL, a checkout that was reset or committed since stays as it is", interference::git_after_a_kill),
    ("files that change outside are seen by the next query", changes::from_outside),
    ("no container outlives its runner: not on KILL, TERM, INT or EOF", sandbox::ended),
    ("no cell runs, and no reply leaves, while a secret of the sandbox lies open", secrets::never_open),
    ("the sandbox masks secrets in every command, unless one is exposed", secrets::masked),
    ("the sandbox moves aside what a cell makes for the host to run, and not the user's", host_files::moved_aside),
    ("the sandbox moves aside what a cancelled call or a killed runner leaves for the host", host_files::with_no_reply),
    ("the sandbox keeps what the host runs read-only, and git and edits work", host_files::read_only),
    ("the sandbox keeps a secret's symbols out of the cache", secrets::not_cached),
    ("a reply names what a program in the sandbox wrote in ignored files", changes::ignored),
    ("the classic tools edit, and are absent when read-only", clients::classic_tools),
    ("the daemon has failed while a cell is stuck", shell::stuck),
    ("JavaScript symbols, references and an edit need no jsconfig", scripts::javascript),
    ("the Python SDK works in both protocol eras", clients::python_sdk),
    ("a language server that hangs or dies gives a hint that works", recovery::language_server),
    ("TypeScript references and a rename cross packages", scripts::typescript),
    ("the cache is warmed, reused, leased and pruned", cache::life_cycle),
    RENAMED_CONVENTIONS,
    SHOP_MISTAKES,
    BOOTED_SHOP,
    BOOTED_RENAMES,
    ("a symbol that is used by convention does not seem unused", conventions::usages),
    LISTED_CONVENTIONS,
    ("a transaction goes back whole despite a formatter, a cleaning or a timeout", interference::transactions),
    ("what a cell leaves running is stopped, or its writes are in the next reply", interference::late_writers),
    ("two large deletions can be undone, and a full disk still lets a file go", writing::space),
    ("a dead TypeScript server gives an error, no edit and no cached answer", answers::dead_typescript_server),
    ("the checkout's commands and programs do not run, and it gains no file", settings::nothing_runs),
    ("a query needs no flags, and a linked worktree is a checkout of its own", shell::query),
    ("the daemon answers at any time, serves its worktree alone, and stops cleanly", shell::daemon),
    ("a search, a flood of output and a cell's processes end with its timeout", answers::runaways),
    ("PHP's renames, deletes and references are right in every small case", cases::php),
    ("the printed configuration starts a server, and the doctor asks a real question", shell::config_and_doctor),
    ("diagnostics are complete, and what an edit broke leaves out what was broken", diagnostics::of_edits),
    ("an edit is called broken exactly when PHP then fails, in twelve cases", diagnostics::beside_php),
    ("a strict check fails on a broken link, unless its baseline has it", conventions::gate),
    ("PHP's own names, hierarchies, imports and a namespace's move are right in every small case", cases::ide),
    ("PHP runs a program as before after any of its lines are extracted", cases::extraction),
    ("a model is told briefly what is true of its session, and nothing of editing if read-only", agents::told),
    ("a long reply is paged, a long cell reports progress, and an unknown session is said", agents::replies),
    ("the classic tools have Symfony's queries, and name no call of the REPL", agents::classic_tools),
    ("so are JavaScript's and TypeScript's edits", cases::scripts),
    ("a script's uses are found in every kind of module and project, or are uncertain", cases::modules),
    ("a reply names the changed files and those that do not parse, and no other byte changes", changes::reported),
    ("a folder that is moved between two cached sessions keeps its references", cache::moved_folder),
    ("the next session finishes an edit that was killed", atomicity::killed),
    ("a new session keeps edits and loses variables and memories, and read-only holds", editing::new_session),
    ("a source that cannot be read is named, and the rest answers", answers::awkward_sources),
    ("the limits of memory and processes are in force inside the container", limits::in_force),
    ("the same holds for the kit, whose application is in a folder", oracle::kit),
    ("a kit's recipe is understood from its root and from its application", cases::kit),
    ("the container has only loopback, runs as the caller and is gone afterwards", sandbox::confined),
    ("a daemon's socket is private, and a stale one is cleared", shell::sockets),
    ("a preview is the edit's diff, and undo and transactions restore every byte", atomicity::preview_and_undo),
    ("a cell's exception, and nothing else, is an error", repl::errors),
    ("the daemon drops or stops a call whose client has gone", shell::abandoned),
    ("a company's CA that is mounted is trusted by PHP, curl, git and Composer", packages::company_ca),
    ("the language server and the model are told the image's own version of PHP", php_version::told),
    ("PHP navigation is complete on the first query under --project demo", navigation::demo_alone),
    ("docblocks and attributes stay with their methods", editing::declarations),
    ("a text edit, a body edit and a rename are on disk, parse and are reread", editing::three_edits),
    ("the REPL has a structured session id, documentation and variables", repl::basics),
    ("other language servers are refused with what to do", settings::refused),
    ("memories go to the checkout when asked", settings::project_memories),
    ("the handshake does not wait for the index, and the first query does, with progress", clients::before_the_index),
    ("PHP navigation is complete on the first query under --project .", navigation::whole_kit),
    ("an expression of thousands of terms, as generators write, hides no reference", navigation::long_expression),
    ("the fixture's own PHPUnit tests run, with coverage", packages::phpunit),
    ("an edit before an exception is kept and is not replayed", editing::edit_then_exception),
    ("a rename with uncertain places waits, and a later cell applies it whole", waiting::between_cells),
    ("an edit that waits is refused once the project has outdated it", waiting::outdated),
    ("an edit waits for the classic tools too", waiting::classic_tools),
    ("an edit that waits fails a query and a daemon's call", waiting::shell),
    ("an edit waits, and a reply names places and hides values, in every small case", cases::waiting),
    ("the patched packages are the effective lock's, and work", packages::patched),
    ("settings are merged, and a missing vendor is warned of", settings::merged),
    ("a refactoring names what Symfony's conventions may use, and spares it", cases::symfony),
    ("a timeout or TERM leaves an edit whole or undone", atomicity::interruptions),
    ("awkward callers are found, and a rename changes only their calls", editing::awkward_files),
    ("a rename never edits a dependency or an ignored copy", editing::own_files_only),
    ("an edit by symbol that would not parse is refused, outside a transaction", writing::unparsable_text),
    ("no rename leaves a link dangling, and an overwritten file keeps its form", writing::links_and_forms),
    ("a refused or failed edit leaves every byte as it was", atomicity::refusals),
    ("the fixture is a Symfony application that renders a page", packages::application),
    ("a sweep tells the edits that break a project's tests from those that do not", cases::sweep),
    ("a workspace that cannot be read gives the SELinux hint", sandbox::unreadable),
];
