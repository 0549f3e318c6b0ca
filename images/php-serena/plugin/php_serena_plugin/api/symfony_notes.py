"""What a reply adds about a symbol's uses by convention."""

import re

from ..session import Session
from . import text_search
from .refactoring.change import Likelihood, Uncertain, listing, places
from .rows import Row

_MOST_LISTED = 20


def with_entry_points(session: Session, callers: list[Row], depth: int | None) -> list[Row]:
    """After each caller that Symfony itself calls, the route, listener, command or handler that does."""
    if not callers or depth == 1:
        return callers
    entries: dict[str, list[Row]] = {}
    for route in session.symfony("routes")["results"]:
        controller = route.get("controller") or ""
        method = controller if "::" in controller else f"{controller}::__invoke"
        entries.setdefault(method, []).append({**route, "kind": "route"})
    for entry in session.symfony("entry_points")["results"]:
        entries.setdefault(entry["method"], []).append(entry)
    rows = []
    for caller in callers:
        rows.append(caller)
        for entry in entries.pop(caller["name"], []):
            row = link_row(session, f"{entry['kind']} {entry['name']}", entry["file"], entry["line"])
            rows.append(row | {"depth": caller["depth"] + 1, "of": caller["name"]})
    return rows


def link_row(session: Session, kind: str, path: str, line: int) -> Row:
    source = text_search.source_line(session.sources.project, path, line - 1)
    return {"name": f"({kind})", "file": path, "line": line, "source": source}


def doubt_strings(session: Session, name: str, known: list[Row]) -> None:
    """Warns of the other strings that equal a name: an application's own helper may pass one on to Symfony."""
    known_lines = {(row.get("file"), row.get("line")) for row in known}
    quoted = re.compile(rf"""(['"]){re.escape(name)}\1""")
    session.synchronise()
    sources, plan = session.sources, session.editor.plan()
    doubts = []
    for path in sources.stamps:
        is_code = path.endswith((".php", ".twig")) and not sources.is_dependency(path)
        if is_code and name.encode() in (sources.read(path) or b""):
            document = plan.read(path)
            for match in quoted.finditer(document.text):
                if (path, document.line_of(match.start()) + 1) not in known_lines:
                    doubts.append(Uncertain(Likelihood.STRING, document, *match.span(), "a string"))
    if uncertain := places(doubts):
        session.remarks.doubt(listing(f"These places may use `{name}` too:", uncertain, _MOST_LISTED), uncertain)
