"""What a client is told before Serena has been imported."""

from typing import Any

SERVER = {"name": "php-serena", "version": "1.0.0"}
INSTRUCTIONS = "Call `initial_instructions` before you start on a coding task."

_REPL = """\
Runs Python code like a notebook cell. The object `s` finds symbols and references, reads and edits by symbol, renames \
and searches. `initial_instructions` lists its facades; `s.info("lsp")` and `s.info("edit.replace_content")` document \
them, and `s.info("TypeName")` a result type.

The reply is the value of the last expression, then anything that was printed, then the files that changed. Variables \
and functions stay for the session; `s.vars()` lists them. Do not store facades in variables. A long result is \
shortened: narrow the query or filter it in code before you raise `max_answer_chars`."""

REPL_TOOLS: list[dict[str, Any]] = [
    {
        "name": "initial_instructions",
        "title": "Initial instructions",
        "description": "Explains how to work on this project, and gives the session id that `serena_repl` needs.",
        "inputSchema": {"type": "object", "properties": {}},
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    },
    {
        "name": "serena_repl",
        "title": "Serena REPL",
        "description": _REPL,
        "inputSchema": {
            "type": "object",
            "properties": {
                "session": {"type": "string", "description": "The session id from `initial_instructions`."},
                "code": {"type": "string", "description": "The Python code to run."},
            },
            "required": ["session", "code"],
        },
        "annotations": {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": False},
    },
]
