"""What must hold in each client. Each gives a few words on what it saw, or raises `Failed`."""

import json
import re
from collections.abc import Callable

from .trial import Trial, require

GREETER = "src/Service/Greeter.php"
CALLER = "src/Service/Reception.php"
REFERENCES = f"s.lsp.find_referencing_symbols('Greeter/greet', '{GREETER}')"
MAX_REPLY_CHARACTERS = 35_000
# Longer than the minute that clients allow a call by default.
LONG_CELL_SECONDS = 70


def query(trial: Trial) -> str:
    """From a subfolder, where the client must still find the entry, and the server the checkout."""
    trial.install("--guide=paragraph")
    conversation = trial.converse([REFERENCES], start_in=trial.checkout / "src")
    require(CALLER in conversation.results[1], "the reply lacks a caller", conversation.results[1])
    first_request = json.dumps(conversation.requests[0])
    require("ask the `php-serena` MCP server" in first_request, "the first request lacks the guide's paragraph")
    return f"{len(conversation.results[0]):,} characters of instructions"


def plan_mode(trial: Trial) -> str:
    trial.install()
    reply = trial.converse([REFERENCES], plan_mode=True).results[1]
    require(CALLER in reply, "the reply lacks a caller", reply)
    return "the cell ran"


def worktree_edit(trial: Trial) -> str:
    trial.install("--write", "--guide=skill")
    linked = trial.folder / "linked"
    trial.git("worktree", "add", "--quiet", str(linked))
    conversation = trial.converse([f"s.lsp.rename_symbol('Greeter/greet', '{GREETER}', 'salute')"], start_in=linked)
    for path in (GREETER, CALLER):
        require("salute(" in (linked / path).read_text(), f"`{path}` was not edited", conversation.results[1])
    changes = trial.git("status", "--porcelain")
    require(not changes, "the main checkout has changed", changes)
    first_request = json.dumps(conversation.requests[0])
    # A client lists a skill with its description, or with its path.
    signs = ("Use in PHP and Symfony code", "php-serena/SKILL.md")
    require(any(sign in first_request for sign in signs), "the first request lacks the guide's skill")
    require(str(linked) in conversation.results[0], "the instructions do not name the worktree")
    return "the main checkout is unchanged"


def long_answer(trial: Trial) -> str:
    trial.install()
    cell = "[f'row-{number:04}-' + 'x' * 70 + '-end' for number in range(1000)]"
    first, second = trial.converse([cell, "s.more()"]).results[1:]
    for reply in (first, second):
        require(len(reply) <= MAX_REPLY_CHARACTERS, f"{len(reply):,} characters reached the model")
        require("s.more()" in reply, "the reply does not name `s.more()`", reply)
    require(len(first) > MAX_REPLY_CHARACTERS * 0.9, f"only {len(first):,} characters reached the model", first)
    rows = [int(number) for number in re.findall(r"row-(\d{4})-x{70}-end", first + second)]
    require(rows and rows == list(range(len(rows))), "rows are missing or cut")
    return f"{len(first):,} characters, and {len(rows)} rows in two replies"


def dense_answer(trial: Trial) -> str:
    """Clients count lines and bytes, and not only characters."""
    trial.install()
    cells = ["[f'r{number}e' for number in range(9000)]", "[f'r{number}e' + '語' * 70 for number in range(1000)]"]
    replies = trial.converse(cells).results[1:]
    for kind, reply in zip(("short", "Japanese"), replies, strict=True):
        rows = [int(number) for number in re.findall(r"\br(\d+)e", reply)]
        require(rows and rows == list(range(len(rows))), f"{kind} rows are missing")
        require("s.more()" in reply, f"a reply of {kind} rows does not name `s.more()`", reply)
        require("truncated" not in reply, f"the client cut a reply of {kind} rows", reply)
    return f"{len(replies[0].splitlines()):,} lines, and {len(replies[1].encode()):,} bytes"


def long_cell(trial: Trial) -> str:
    trial.install()
    reply = trial.converse([f"import time\ntime.sleep({LONG_CELL_SECONDS})\n'awake ' + str(6 * 7)"]).results[1]
    require("awake 42" in reply, "the cell's value did not arrive", reply)
    return f"{LONG_CELL_SECONDS} s"


SCENARIOS: dict[str, Callable[[Trial], str]] = {
    "query": query,
    "plan-mode": plan_mode,
    "worktree-edit": worktree_edit,
    "long-answer": long_answer,
    "dense-answer": dense_answer,
    "long-cell": long_cell,
}
