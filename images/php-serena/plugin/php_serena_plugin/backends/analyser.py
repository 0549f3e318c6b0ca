"""Asks the analyser, a program of its own.

`crates/analysis/server/src/protocol.rs` defines what goes back and forth, and both sides test against one fixture.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypedDict

from ..editing.plan import refusal
from ..files import Listing
from .programs import Program

type Relation = Literal["supertypes", "subtypes", "callers", "users", "callees"]
# Symfony's lists of rows go to the caller as they are.
type Report = dict[str, Any]


class Position(TypedDict):
    file: str
    offset: int


class Named(TypedDict):
    name: str
    file: str | None


class At(TypedDict):
    position: Position
    name: str


class Declared(TypedDict):
    file: str
    name_path: str


class Selector(TypedDict, total=False):
    """It has exactly one of these."""

    named: Named
    at: At
    script: Declared


class FileRange(TypedDict):
    file: str
    start: int
    end: int


class Digested(TypedDict):
    digests: dict[str, str]


class Edit(TypedDict):
    range: FileRange
    text: str


class Uncertain(TypedDict):
    likelihood: Literal["convention", "receiver", "template", "string", "remote"]
    range: FileRange
    reason: str
    replacement: str | None


class Change(Digested):
    edits: list[Edit]
    moves: dict[str, str]
    uncertain: list[Uncertain]
    notes: list[str]


class Rename(Change):
    symbol: Declared


class Extent(TypedDict):
    whole: FileRange
    shared_item: FileRange | None
    is_in_list: bool
    parts_neighbours: bool
    fills_file: bool


class DigestedExtent(Extent, Digested):
    pass


class Deletion(Digested):
    symbol: Declared
    extent: Extent | None
    certain: list[FileRange]
    uncertain: list[Uncertain]
    obstacles: list[str]


class ScriptSymbol(TypedDict):
    position: Position
    name: str
    name_path: str


class Provisional(TypedDict):
    unresolved: list[Uncertain]
    inheritable: list[FileRange]


class ScriptRename(Change, Provisional):
    pass


class ScriptDeletion(Deletion, Provisional):
    pass


class Link(TypedDict):
    kind: str
    is_certain: bool
    file: str
    line: int


class References(Digested):
    symbol: Declared
    certain: list[FileRange]
    uncertain: list[Uncertain]
    by_convention: Link | None


class Usages(References):
    links: Report


class Relative(TypedDict):
    name: str
    place: FileRange | None
    declaration: Position | None


class Relatives(Digested):
    symbol: Declared | None
    declaration: Position | None
    relatives: list[Relative]
    by_convention: list[Link]
    uncertain: list[Uncertain]
    notes: list[str]


class Located(TypedDict):
    declarations: list[tuple[str, str]]
    members: list[str]
    has_missing_supertype: bool


class Unused(TypedDict):
    file: str
    line: int
    kind: str
    name: str


class SyntaxFault(TypedDict):
    line: int
    reason: str


class Fault(TypedDict):
    place: FileRange
    message: str
    is_certain: bool


class NamedClass(TypedDict):
    name: str
    place: FileRange


class Faults(TypedDict):
    faults: list[Fault]
    call_faults: list[Fault]
    unknown_classes: list[NamedClass]
    classes: list[NamedClass]


class Impact(TypedDict):
    suspects: list[str]
    heirs: list[str]
    faults: list[Fault]
    uncertain: list[FileRange]
    namesakes: list[str]


class Analyser:
    def __init__(self, root: str, workspace: str, exclusions: list[str]) -> None:
        self.program = Program("the analyser", ["php-serena-analyser", root, workspace, *exclusions])

    @contextlib.contextmanager
    def listing(self) -> Iterator[Listing]:
        with self.program.conversation():
            yield self._get(Listing, "refresh")

    def containing(self, texts: list[str]) -> list[str]:
        """The project's files that have one of these texts, in any letter case."""
        return self._get(list[str], {"containing": texts})

    def rename(self, symbol: Selector, new_name: str) -> Rename | None:
        return self._ask(Rename, {"rename": {"symbol": symbol, "new_name": new_name}})

    def change_signature(self, symbol: Selector, parameters: str, values: dict[str, str]) -> Rename | None:
        return self._ask(Rename, {"change_signature": {"symbol": symbol, "parameters": parameters, "values": values}})

    def rename_field(self, old: str, new: str) -> Change:
        return self._get(Change, {"rename_field": {"old": old, "new": new}})

    def rename_name(self, kind: str, old: str, new: str, within: str | None) -> Change:
        return self._get(Change, {"rename_name": {"kind": kind, "old": old, "new": new, "within": within}})

    def move_namespace(self, old: str, new: str) -> Change:
        return self._get(Change, {"move_namespace": {"old": old, "new": new}})

    def rewrite(self, operation: str, **arguments: object) -> Change:
        return self._get(Change, {"rewrite": {operation: arguments}})

    def deletion(self, symbol: Selector) -> Deletion | None:
        return self._ask(Deletion, {"deletion": symbol})

    def unused(self, path: str) -> list[Unused]:
        return self._get(list[Unused], {"unused": path})

    def extent(self, symbol: Selector) -> DigestedExtent | None:
        return self._ask(DigestedExtent, {"extent": symbol})

    def references(self, symbol: Selector) -> References | None:
        return self._ask(References, {"references": symbol})

    def usages(self, symbol: Selector) -> Usages | None:
        return self._ask(Usages, {"usages": symbol})

    def implementations(self, symbol: Selector) -> References | None:
        return self._ask(References, {"implementations": symbol})

    def relate(self, symbol: Selector, relation: Relation) -> Relatives | None:
        return self._ask(Relatives, {"relate": {"symbol": symbol, "relation": relation}}, refuse=ValueError)

    def subtypes_by_name(self, name: str) -> Relatives:
        return self._get(Relatives, {"subtypes_by_name": name})

    def locate(self, name: str) -> Located:
        return self._get(Located, {"locate": name})

    def outline(self, text: str) -> list[dict[str, Any]]:
        """As a language server's document symbols."""
        return self._get(list[dict[str, Any]], {"outline": text})

    def syntax(self, path: str, text: str) -> SyntaxFault | None:
        return self._ask(SyntaxFault, {"syntax": {"path": path, "text": text}})

    def symfony(self, query: str, **arguments: object) -> Report:
        return self._get(dict[str, Any], {"symfony": {"query": query, **arguments}})

    def script_rename(
        self, symbol: ScriptSymbol, new_name: str, edits: list[Edit], dependency: str | None
    ) -> ScriptRename:
        rename = {"symbol": symbol, "new_name": new_name, "edits": edits, "dependency": dependency}
        return self._get(ScriptRename, {"script_rename": rename})

    def script_deletion(
        self, symbol: ScriptSymbol, references: list[FileRange], dependency: str | None
    ) -> ScriptDeletion | None:
        deletion = {"symbol": symbol, "references": references, "dependency": dependency}
        return self._ask(ScriptDeletion, {"script_deletion": deletion})

    def script_occurrences(self, symbol: ScriptSymbol) -> Change:
        return self._get(Change, {"script_occurrences": symbol})

    def script_extent(self, symbol: ScriptSymbol) -> DigestedExtent | None:
        return self._ask(DigestedExtent, {"script_extent": symbol})

    def script_replacement(self, symbol: ScriptSymbol, body: str) -> Change:
        return self._get(Change, {"script_replacement": {"symbol": symbol, "body": body}})

    def impact(self, earlier_texts: dict[str, str]) -> Impact:
        return self._get(Impact, {"impact": earlier_texts})

    def in_subtypes(self, members: list[str]) -> list[str]:
        return self._get(list[str], {"in_subtypes": members})

    def faults(self, paths: list[str]) -> Faults:
        return self._get(Faults, {"faults": paths})

    def standalone(self, class_name: str, seen_from: str) -> str | None:
        return self._ask(str, {"standalone": {"name": class_name, "from": seen_from}})

    def _ask[T](self, _: type[T], request: object, refuse: Callable[[str], Exception] = refusal) -> T | None:
        """Gives `None` if the request's selector finds no symbol."""
        reply = self.program.ask(request)
        if reply == "undeclared":
            return None
        if "refused" in reply:
            raise refuse(reply["refused"])
        if "failed" in reply:
            raise ValueError(reply["failed"].partition(" at line 1 column")[0])
        answer: T = next(iter(reply.values()))
        return answer

    def _get[T](self, answer_type: type[T], request: object) -> T:
        answer = self._ask(answer_type, request)
        assert answer is not None
        return answer

    @contextlib.contextmanager
    def with_texts(self, texts: dict[str, str]) -> Iterator[None]:
        """Inside, these files have these texts."""
        with self.program.conversation():
            self.program.ask({"stand_in": texts})
            yield
            self.program.ask({"stand_in": {}})
