"""Supertypes and subtypes, callers and callees, to a depth. The analyser gives each step."""

import functools
from pathlib import PurePosixPath

from serena.symbol import LanguageServerSymbol

from ..backends.analyser import Position, Relation, Relatives
from ..session import Session
from . import patterns, text_search
from .refactoring import symbols
from .refactoring.change import Documents, Uncertain, listing, places
from .rows import Row, Rows, hit

_MOST_LISTED = 20
_DOUBT_HEADINGS: dict[Relation, str] = {
    "supertypes": "These places may hide more:",
    "subtypes": "These places may hide more:",
    "callers": "These places may call it too:",
    "callees": "These calls could not be followed:",
}


def find(session: Session, relation: Relation, name: str, path: str, depth: int | None, pattern: str | None) -> Rows:
    """Depth first, so that each row follows the one that it belongs to. `None` is every level."""
    if depth is not None and depth < 1:
        raise ValueError("`depth` must be at least 1")
    first = _first_step(session, relation, name, path)
    own_name = symbols.own_name(first["symbol"]["name_path"]) if first["symbol"] else name
    walk = _Walk(session, relation, depth)
    rows = walk.rows(first, own_name)
    if relation == "callers":
        rows = _with_entry_points(session, rows, depth)
    for link in first["by_convention"]:
        rows.append(_link_row(session, link["kind"], link["file"], link["line"]) | {"depth": 1, "of": own_name})
    if uncertain := places(walk.uncertain):
        session.remarks.doubt(listing(_DOUBT_HEADINGS[relation], uncertain, _MOST_LISTED), uncertain)
    rows = patterns.matching(rows, pattern) if pattern else rows
    return Rows(rows, functools.partial(_line, relation), "" if rows else f"No {relation} of `{name}` were found.")


def _first_step(session: Session, relation: Relation, name: str, path: str) -> Relatives:
    analyser = session.analyser
    session.synchronise()
    # A type of PHP's own, or of a package that is not installed, is no symbol, and has subtypes all the same.
    has_no_source = relation == "subtypes" and session.has_php and not (path or analyser.locate(name)["declarations"])
    if has_no_source and (by_name := analyser.subtypes_by_name(name))["relatives"]:
        return by_name
    relate = functools.partial(analyser.relate, relation="users" if relation == "callers" else relation)
    found = symbols.ask(session, relate, name, path)
    if not isinstance(found, LanguageServerSymbol):
        return found
    if symbols.is_php(session, found):
        raise ValueError(f"`{found.name}` is no class, member, function or constant")
    raise ValueError(f"`{name}` is not PHP; use `s.lsp.find_referencing_symbols` or `s.lsp.find_implementations`")


def _with_entry_points(session: Session, callers: list[Row], depth: int | None) -> list[Row]:
    """After each caller that Symfony itself calls, the route, listener, command or handler that does."""
    if not callers or depth == 1:
        return callers
    entries: dict[str, list[Row]] = {}
    for route in session.symfony("list", listing="routes")["results"]:
        controller = route.get("controller") or ""
        method = controller if "::" in controller else f"{controller}::__invoke"
        entries.setdefault(method, []).append({**route, "kind": "route"})
    for entry in session.symfony("list", listing="entry_points")["results"]:
        entries.setdefault(entry["method"], []).append(entry)
    rows = []
    for caller in callers:
        rows.append(caller)
        for entry in entries.pop(caller["name"], []):
            row = _link_row(session, f"{entry['kind']} {entry['name']}", entry["file"], entry["line"])
            rows.append(row | {"depth": caller["depth"] + 1, "of": caller["name"]})
    return rows


def _link_row(session: Session, kind: str, path: str, line: int) -> Row:
    source = text_search.source_line(session.sources.project, path, line - 1)
    return {"name": f"({kind})", "file": path, "line": line, "source": source}


class _Walk:
    def __init__(self, session: Session, relation: Relation, depth: int | None) -> None:
        self._session = session
        self._relation = relation
        self._depth = depth
        self._plan = session.editor.plan()
        self.uncertain: list[Uncertain] = []

    def rows(self, first: Relatives, start_name: str) -> list[Row]:
        """Each symbol is followed once, from where it is nearest."""
        start = first["declaration"]
        top: list[Row] = []
        below: dict[int, list[Row]] = {}
        seen: set[tuple[object, ...]] = {tuple(start.values())} if start else set()
        level: list[tuple[Position | None, str, list[Row]]] = [(start, start_name, top)]
        depth = 1
        while level and (self._depth is None or depth <= self._depth):
            next_level: list[tuple[Position | None, str, list[Row]]] = []
            for position, name, rows in level:
                for row, declaration in self._step(first if depth == 1 else self._ask(position, name)):
                    key = tuple(declaration.values()) if declaration else (row["name"], row["file"], row["line"])
                    # A type that is reached in two ways is one hit. Two calls are two.
                    if key in seen and self._relation in ("supertypes", "subtypes"):
                        continue
                    rows.append(row | {"depth": depth, "of": name})
                    if declaration and key not in seen and self._is_followed(declaration):
                        next_level.append((declaration, row["name"], below.setdefault(id(rows[-1]), [])))
                    seen.add(key)
            level = next_level
            depth += 1
        ordered = []
        pending = top[::-1]
        while pending:
            ordered.append(pending.pop())
            pending += below.get(id(ordered[-1]), [])[::-1]
        return ordered

    def _is_followed(self, declaration: Position) -> bool:
        """What a dependency calls in turn is its own affair."""
        return self._relation != "callees" or not self._session.sources.is_dependency(declaration["file"])

    def _step(self, found: Relatives) -> list[tuple[Row, Position | None]]:
        documents = Documents(self._plan, found)
        self.uncertain += documents.uncertain(found["uncertain"])
        for note in found["notes"]:
            self._session.remarks.note(note)
        steps: dict[tuple[object, ...], tuple[Row, Position | None]] = {}
        for relative in found["relatives"]:
            place = relative["place"]
            nowhere = {"file": None, "line": None, "source": None}
            row = {
                "name": relative["name"],
                **(hit(documents.of(place), documents.span(place)[0]) if place else nowhere),
            }
            # Two calls in one line are one hit.
            steps.setdefault(tuple(row.values()), (row, relative["declaration"]))
        return list(steps.values())

    def _ask(self, position: Position | None, name: str) -> Relatives:
        assert position is not None
        found = self._session.analyser.relate({"at": {"position": position, "name": _own_name(name)}}, self._relation)
        if found is None:
            raise ValueError(f"`{name}` is no class, member, function or constant")
        return found


def _own_name(full_name: str) -> str:
    return full_name.rpartition("::")[2].rpartition("\\")[2]


def _line(relation: Relation, row: Row) -> str:
    """Without what the path or the source says already. The row's `name` is whole."""
    indentation = "  " * (row["depth"] - 1)
    if row["file"] is None:
        return f"{indentation}{row['name']}"
    place = f"{indentation}{row['file']}:{row['line']}"
    if relation in ("supertypes", "subtypes"):
        return f"{place} {row['source']}"
    name = row["name"] if row["name"].startswith("(") else row["name"].rpartition("\\")[2] or "(top level)"
    if relation == "callers":
        name = name.removeprefix(f"{PurePosixPath(row['file']).stem}::")
    return f"{place} {name}: {row['source']}"
