"""What a reply adds about a symbol's uses by convention."""

import contextlib
import re

from serena.symbol import LanguageServerSymbol

from ..backends import symfony_index
from ..session import Session
from . import text_search
from .refactoring.conventions import Use, doubt_of
from .refactoring.findings import Doubt, Rank, listing, places
from .rows import Row

_MOST_LISTED = 20


def on_unused(root: str, name_path: str, path: str) -> str | None:
    """What to say of a symbol that has no explicit reference, if it has other uses."""
    uses = _uses(root, name_path, path)
    if not uses:
        return None
    certain = [use for use in uses if not use.get("possible")]
    first = certain[0] if certain else uses[0]
    how = "is" if certain else "may be"
    return (
        f"`{name_path}` has no explicit reference, but {how} used by convention: {first['kind']}, at "
        f"{first['file']}:{first['line']}. `s.symfony.usages({name_path!r}, {path!r})` lists every use."
    )


def callers(session: Session, symbol: LanguageServerSymbol, doubts: list[Doubt]) -> list[Row]:
    """The routes, listeners and templates that certainly use it. Those that possibly do are added to `doubts`."""
    plan = session.editor.plan()
    rows = []
    for use in _uses(plan.root, symbol.get_name_path(), symbol.relative_path or ""):
        if use.get("possible"):
            # A link can lead out of the project.
            with contextlib.suppress(ValueError):
                doubts.append(doubt_of(plan.read(use["file"]), use))
        else:
            rows.append(_row(session, use["kind"], use["file"], use["line"]) | {"depth": 1, "of": symbol.name})
    return rows


def with_entry_points(session: Session, callers: list[Row], depth: int | None) -> list[Row]:
    """After each caller that Symfony itself calls, the route, listener, command or handler that does."""
    if not callers or depth == 1:
        return callers
    root = session.sources.root
    entries: dict[str, list[Row]] = {}
    for route in symfony_index.ask(root, "routes")["results"]:
        controller = route.get("controller") or ""
        method = controller if "::" in controller else f"{controller}::__invoke"
        entries.setdefault(method, []).append({**route, "kind": "route"})
    for entry in symfony_index.ask(root, "entry_points")["results"]:
        entries.setdefault(entry["method"], []).append(entry)
    rows = []
    for caller in callers:
        rows.append(caller)
        for entry in entries.pop(caller["name"], []):
            row = _row(session, f"{entry['kind']} {entry['name']}", entry["file"], entry["line"])
            rows.append(row | {"depth": caller["depth"] + 1, "of": caller["name"]})
    return rows


def _row(session: Session, kind: str, path: str, line: int) -> Row:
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
                    doubts.append(Doubt(Rank.STRING, document, *match.span(), "a string"))
    if uncertain := places(doubts):
        session.remarks.doubt(listing(f"These places may use `{name}` too:", uncertain, _MOST_LISTED), uncertain)


def _uses(root: str, name_path: str, path: str) -> list[Use]:
    try:
        return list(symfony_index.ask(root, "usages", name=name_path, path=path)["results"])
    except (OSError, RuntimeError, ValueError) as error:
        # The operation itself does not need the index, and must not seem to have been checked.
        return [{"kind": f"unknown, as the index failed ({error})", "file": path, "line": 1, "possible": True}]
