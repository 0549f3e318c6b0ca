"""What a client is told before Serena has been imported. A read-only session is told nothing of editing."""

from typing import Any

from ..launch import Launch

SERVER = {"name": "php-serena", "version": "1.0.0"}
# Claude Code otherwise hides a tool behind a search.
ALWAYS_LOAD = {"anthropic/alwaysLoad": True}

_PURPOSE = """\
Code intelligence for this PHP and Symfony project, and its JavaScript. Use it before grep or reading whole files \
when the question is about a class, method, route, service or template: who calls this, what implements it, what does \
this URL run, what is in this class. It resolves types, imports and inheritance, so it leaves out the namesakes that \
grep finds, and finds the uses that grep misses: routes, listeners, Twig and YAML."""
_EDITING = """\
Use it for every rename, move and delete of a symbol: one call changes all uses or none, waits for your decision \
on what it cannot tell, and can be undone. It also says what your edits have broken."""
_CELLS = """\
`code` is Python, run like a notebook cell, such as `s.lsp.callers("Invoice::total")`. The last expression is the \
reply, and variables stay."""
_WHEN_GREP = "For plain text, such as a message or a comment, grep is as good."


def greeting(launch: Launch) -> str:
    """The tool's description says the rest, and every client shows that."""
    jobs = "Navigate, rename and refactor" if launch.write else "Navigate"
    return (
        f"{jobs} this project's PHP and Symfony code by symbol. For callers, implementations, routes, services and "
        f"templates, prefer it to grep and to reading whole files. {_WHEN_GREP} Call `initial_instructions` once first."
    )


def _purpose(launch: Launch) -> str:
    return f"{_PURPOSE} {_EDITING}" if launch.write else _PURPOSE


def annotations(can_change: bool) -> dict[str, bool]:
    return {"readOnlyHint": not can_change, "destructiveHint": can_change, "openWorldHint": False}


def instructions_tool(description: str) -> dict[str, Any]:
    return {
        "name": "initial_instructions",
        "title": "Initial instructions",
        "description": description,
        "inputSchema": {"type": "object", "properties": {}},
        "annotations": annotations(can_change=False),
        "_meta": ALWAYS_LOAD,
    }


def repl_tools(launch: Launch) -> list[dict[str, Any]]:
    repl = {
        "name": "serena_repl",
        "title": "PHP and Symfony code by symbol",
        # Not every client shows the model the greeting.
        "description": f"{_purpose(launch)}\n\n{_CELLS}",
        "inputSchema": {
            "type": "object",
            "properties": {
                "session": {"type": "string", "description": "The session id from `initial_instructions`."},
                "code": {"type": "string", "description": "The Python code to run."},
            },
            "required": ["session", "code"],
        },
        # A cell can do whatever the mount allows, even where the project's settings switch the editing calls off.
        "annotations": annotations(can_change=launch.write),
        "_meta": ALWAYS_LOAD,
    }
    return [instructions_tool("Gives this project's layout, the calls of `serena_repl`, and its session id."), repl]
