"""Mends the TypeScript server's symbols, so that each declaration of a script has one, at its name and of its kind.

The server gives none for most of what a module exports by an assignment, and for a function that is assigned it gives
only the value. It gives a second one for each name in `export {…}`.
"""

import bisect
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from solidlsp.ls_types import Position, SymbolKind

# The keys that a mended symbol may have beside the protocol's.
IS_ASSIGNED = "isAssigned"
IS_OF_PROTOTYPE = "isOfPrototype"

_ASSIGNMENT = re.compile(
    r"""(?<![\w$.'"`])(?:
        (?P<module>module\.exports)\s*=(?!=)
        | (?P<owner>(?:[\w$]+\.)+)(?P<name>[\w$]+)\s*=(?!=)
        | export\s+default\b(?!\s*(?:@|(?:abstract\s+)?class\b|(?:async\s+)?function\b|interface\b))
    )\s*""",
    re.VERBOSE,
)
_EXPORTERS = ("exports.", "module.exports.")
_OPENS_LIST = re.compile(r"\b(?:const|let|var|using)\b|\bexport\s*(?:type\s*)?\{|\}")
_ACCESSOR = re.compile(r"\b[gs]et\s+\Z")
_FUNCTION_VALUE = re.compile(r"\s*:\s*(?:async\b\s*)?(?:function\b|(?:\([^()]*\)|[\w$]+)\s*(?::[^=;{}]+)?=>)")
_BEYOND_ONE_UNIT = re.compile("[\U00010000-\U0010ffff]")
# How far before a variable its keyword is looked for.
_LONGEST_GAP = 2000

type Symbol = dict[str, Any]
# Gives the protocol's selection ranges: for each position, the nodes around it from the innermost.
type NodesAt = Callable[[list[Position]], Any]


class _Span(NamedTuple):
    start: int
    end: int


class _Assignment(NamedTuple):
    """Of a value to a member, to `module.exports`, or as the default export."""

    name: str
    owner: str
    whole: _Span
    selection: _Span
    value_start: int


class _Text:
    """An index counts UTF-16 units, as the server does."""

    def __init__(self, text: str) -> None:
        self.units = _BEYOND_ONE_UNIT.sub("\ufffd\ufffd", text)
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", self.units))]

    def span(self, span: Any) -> _Span:
        ends = (span["start"], span["end"])
        last_line = len(self._line_starts) - 1
        return _Span(*(self._line_starts[min(end["line"], last_line)] + end["character"] for end in ends))

    def position(self, index: int) -> Position:
        line = bisect.bisect_right(self._line_starts, index) - 1
        return {"line": line, "character": index - self._line_starts[line]}

    def range(self, span: _Span) -> Any:
        return {"start": self.position(span.start), "end": self.position(span.end)}


def mended(symbols: list[Any], source: str, nodes_at: NodesAt) -> list[Symbol]:
    """`source` has only line feeds."""
    text = _Text(source)
    symbols = _with_own_kinds(text, symbols, 0)
    by_start = {text.span(symbol["selectionRange"]).start: symbol for symbol in _walk(symbols)}
    by_start |= {text.span(symbol["range"]).start: symbol for symbol in _walk(symbols) if _is_callable(symbol)}
    exports = []
    for assignment in _assignments(text, by_start, nodes_at):
        target = by_start.get(assignment.selection.start) if assignment.owner else None
        value = by_start.get(assignment.value_start)
        is_own_value = value is not None and _is_callable(value) and _has_no_other_name(value, assignment.name)
        if target and value and is_own_value:
            target |= {"kind": value["kind"], "children": value["children"]}
        if symbol := target or (value if is_own_value else None):
            symbol |= _place_of(text, assignment)
        elif _is_export(assignment.owner) and not (value and _is_callable(value) and not assignment.owner):
            exports.append(assignment)
    return _without_prototypes(_with_exports(text, symbols, exports))


def _walk(symbols: list[Symbol]) -> Iterator[Symbol]:
    for symbol in symbols:
        yield symbol
        yield from _walk(symbol["children"])


def _is_callable(symbol: Symbol) -> bool:
    return symbol["kind"] in (SymbolKind.Function, SymbolKind.Class)


def _has_no_other_name(value: Symbol, name: str) -> bool:
    return bool(value["name"] == name or value["selectionRange"]["start"] == value["selectionRange"]["end"])


def _is_export(owner: str) -> bool:
    return not owner or owner in _EXPORTERS


def _with_own_kinds(text: _Text, symbols: list[Symbol], start: int) -> list[Symbol]:
    """The server calls a constant a variable, and an accessor a property. It also drops a key's own quotes."""
    kept = []
    keyword = ""
    for symbol in sorted(symbols, key=lambda symbol: text.span(symbol["range"])):
        whole, name = text.span(symbol["range"]), text.span(symbol["selectionRange"])
        for found in _OPENS_LIST.findall(text.units, max(start, whole.start - _LONGEST_GAP), whole.start):
            # A brace ends a list of exports. Within a pattern it ends nothing.
            if found != "}" or keyword.startswith("export"):
                keyword = found
        start = whole.end
        if symbol["kind"] == SymbolKind.Variable and keyword.startswith("export"):
            continue
        if symbol["kind"] == SymbolKind.Variable and keyword == "const" and whole.start == name.start:
            symbol["kind"] = SymbolKind.Constant
        elif symbol["kind"] == SymbolKind.Property and (
            _ACCESSOR.search(text.units, whole.start, name.start) or _FUNCTION_VALUE.match(text.units, name.end)
        ):
            symbol["kind"] = SymbolKind.Method
        if text.units.startswith("'", name.start) and symbol["name"].startswith('"'):
            symbol["name"] = f"'{symbol['name'][1:-1]}'"
        symbol["children"] = _with_own_kinds(text, symbol.get("children") or [], whole.start)
        kept.append(symbol)
    return kept


def _assignments(text: _Text, by_start: dict[int, Symbol], nodes_at: NodesAt) -> Iterator[_Assignment]:
    """Those that declare something. The server's tree tells code from a comment or a string, and where each ends."""
    matches = [
        match
        for match in _ASSIGNMENT.finditer(text.units)
        if _is_export(match["owner"] or "") or match.start("name") in by_start or match.end() in by_start
    ]
    innermost = nodes_at([text.position(match.start()) for match in matches]) if matches else []
    for match, node in zip(matches, innermost, strict=True):
        while node and text.span(node["range"]).end <= match.end():
            node = node.get("parent")
        if not node or (whole := text.span(node["range"])).start != match.start():
            continue
        group = "name" if match["name"] else "module"
        # What has no name is found at its start.
        selection = _Span(*match.span(group)) if match[group] else _Span(whole.start, whole.start)
        yield _Assignment(match[group] or "default", match["owner"] or "", whole, selection, match.end())


def _place_of(text: _Text, assignment: _Assignment) -> Symbol:
    return {
        "name": assignment.name,
        "range": text.range(assignment.whole),
        "selectionRange": text.range(assignment.selection),
        IS_ASSIGNED: bool(assignment.owner),
        IS_OF_PROTOTYPE: assignment.owner.endswith(".prototype."),
    }


def _with_exports(text: _Text, symbols: list[Symbol], exports: list[_Assignment]) -> list[Symbol]:
    """Each export at the top of the file takes in the symbols of its value."""
    names = {symbol["name"] for symbol in symbols}
    added: list[Symbol] = [
        _place_of(text, export) | {"kind": SymbolKind.Constant if export.owner else SymbolKind.Module, "children": []}
        for export in exports
        # `exports.run = run` passes on a declaration that has its symbol.
        if export.name not in names or text.units[export.value_start : export.whole.end] != export.name
    ]
    new = set(map(id, added))
    top: list[Symbol] = []
    for symbol in sorted(symbols + added, key=lambda symbol: text.span(symbol["range"]).start):
        is_inside = bool(top) and text.span(symbol["range"]).end <= text.span(top[-1]["range"]).end
        if is_inside and id(top[-1]) in new:
            top[-1]["children"].append(symbol)
        elif not (is_inside and id(symbol) in new):
            top.append(symbol)
    return top


def _without_prototypes(symbols: list[Symbol]) -> list[Symbol]:
    """The members of `Shape.prototype = {…}` are those of `Shape`."""
    kept = []
    for symbol in symbols:
        symbol["children"] = _without_prototypes(symbol["children"])
        if symbol["name"] == "prototype" and symbol.get(IS_ASSIGNED):
            kept += [member | {IS_OF_PROTOTYPE: True} for member in symbol["children"]]
        else:
            kept.append(symbol)
    return kept
