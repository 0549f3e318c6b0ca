"""What a safe delete would remove. The analyser decides."""

import os

from ..mcp.reply import counted
from ..session import Session
from . import patterns
from .rows import Row, Rows


def find(session: Session, given: str, pattern: str | None) -> Rows:
    session.synchronise()
    session.sources.project.validate_relative_path(given)
    plan = session.editor.plan()
    path = plan.real_path(given)
    if not os.path.exists(f"{plan.root}/{path}"):
        raise FileNotFoundError(f"`{given}` is no file or folder of the project")
    rows = [dict(row) for row in session.analyser.unused("" if path == "." else path)]
    rows = patterns.matching(rows, pattern) if pattern else rows
    return Rows(rows, _line, f"{counted(len(rows), 'name')} that nothing in the project uses, of PHP and Symfony.")


def _line(row: Row) -> str:
    return f"{row['file']}:{row['line']} {row['kind']} {row['name']}"
