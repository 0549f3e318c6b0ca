"""Asks the PHP index, a program of its own.

`crates/analysis/server/src/protocol.rs` defines what goes back and forth, and both sides test against one fixture.
"""

import contextlib
from collections.abc import Iterator
from typing import Any, Literal, TypedDict

from ..editing.plan import refusal
from ..files import Files
from .programs import Program

type Operation = Literal["declaration", "references", "implementations", "delete"] | dict[Literal["rename"], str]
type Relation = Literal["supertypes", "subtypes", "callers", "callees"]
type Likelihood = Literal["high", "medium", "low"]


class Position(TypedDict):
    file: str
    offset: int


class Place(TypedDict):
    file: str
    start: int
    end: int


class Hint(TypedDict):
    member: Position
    declarations: list[Position]
    classes: list[Position]


class Symbol(TypedDict):
    kind: Literal["class", "function", "constant", "method", "property", "class_constant"]
    name: str
    extent: Place
    list_item: Place | None
    is_parameter: bool
    fills_file: bool
    is_private: bool
    classes: list[str]
    family: list[tuple[str, str]]


class Edit(TypedDict):
    place: Place
    text: str


class Uncertain(TypedDict):
    likelihood: Likelihood
    place: Place
    reason: str
    replacement: str | None


class Receiver(TypedDict):
    member: Position
    variable: int | None


class Findings(TypedDict):
    symbol: Symbol
    uses: list[Place]
    uncertain: list[Uncertain]
    receivers: list[Receiver]
    obstacles: list[str]
    edits: list[Edit]
    new_path: str | None
    notes: list[str]
    digests: dict[str, str]


class Relative(TypedDict):
    name: str
    place: Place | None
    declaration: Position | None


class Relatives(TypedDict):
    relatives: list[Relative]
    uncertain: list[Uncertain]
    receivers: list[Receiver]
    notes: list[str]
    digests: dict[str, str]


class Located(TypedDict):
    declarations: list[tuple[str, str]]
    members: list[str]
    has_missing_supertype: bool


class Fault(TypedDict):
    place: Place
    message: str
    is_certain: bool


class NamedClass(TypedDict):
    name: str
    place: Place


class Faults(TypedDict):
    faults: list[Fault]
    call_faults: list[Fault]
    unknown_classes: list[NamedClass]
    classes: list[NamedClass]
    digests: dict[str, str]


class Prefix(TypedDict):
    manifest: str
    old: str
    new: str


class Rewritten(TypedDict):
    edits: list[Edit]
    moves: dict[str, str]
    prefixes: list[Prefix]
    uncertain: list[Uncertain]
    notes: list[str]
    digests: dict[str, str]


class ListedFile(TypedDict):
    path: str
    stamp: dict[str, int]
    is_php: bool
    why_not_parsed: str | None


class Listing(TypedDict):
    changed: list[ListedFile]
    removed: list[str]
    unlisted: dict[str, str]


class PhpIndex:
    def __init__(self, root: str) -> None:
        self.program = Program("the analyser", ["php-serena-analyser", root])
        # The files that hold PHP and cannot be read as such, each with the reason.
        self.skipped: dict[str, str] = {}

    def update(self, files: Files) -> None:
        """Has the analyser look at the disk again."""
        listing: Listing = self.program.ask("refresh")["refreshed"]
        for path in [*listing["removed"], *(file["path"] for file in listing["changed"])]:
            self.skipped.pop(path, None)
            files.also_php.discard(path)
        for file in listing["changed"]:
            if file["why_not_parsed"]:
                self.skipped[file["path"]] = file["why_not_parsed"]
            if file["is_php"] and not file["path"].endswith(".php"):
                files.also_php.add(file["path"])

    def ask(self, operation: Operation, position: Position, name: str, hints: list[Hint]) -> Findings | None:
        """`None` if the index knows no declaration there. A refusal is a `ValueError`."""
        reply = self.program.ask({"ask": {"operation": operation, "position": position, "name": name, "hints": hints}})
        if reply == "undeclared":
            return None
        if "refused" in reply:
            raise refusal(reply["refused"])
        findings: Findings = reply["found"]
        return findings

    def relate(self, relation: Relation, position: Position | None, name: str, hints: list[Hint]) -> Relatives:
        reply = self.program.ask({"relate": {"relation": relation, "position": position, "name": name, "hints": hints}})
        if "refused" in reply:
            raise ValueError(reply["refused"])
        relatives: Relatives = reply["related"]
        return relatives

    def locate(self, name: str) -> Located:
        located: Located = self.program.ask({"locate": name})["located"]
        return located

    def outline(self, text: str) -> list[dict[str, Any]]:
        """As a language server's document symbols."""
        symbols: list[dict[str, Any]] = self.program.ask({"outline": text})["outline"]
        return symbols

    def rewrite(self, operation: str, **arguments: Any) -> Rewritten:
        reply = self.program.ask({"rewrite": {operation: arguments}})
        if "refused" in reply:
            raise refusal(reply["refused"])
        rewritten: Rewritten = reply["rewritten"]
        return rewritten

    def affected(self, earlier_texts: dict[str, str]) -> list[str]:
        paths: list[str] = self.program.ask({"impact": earlier_texts})["affected"]
        return paths

    def faults(self, paths: list[str]) -> Faults:
        faults: Faults = self.program.ask({"faults": paths})["faults"]
        return faults

    def standalone(self, class_name: str, seen_from: str) -> str | None:
        code: str | None = self.program.ask({"standalone": {"name": class_name, "from": seen_from}})["standalone"]
        return code

    @contextlib.contextmanager
    def with_texts(self, texts: dict[str, str]) -> Iterator[None]:
        """Inside, these files have these texts."""
        try:
            self.program.ask({"stand_in": texts})
            yield
            self.program.ask({"stand_in": {}})
        except BaseException:
            # The next query starts one that has only the disk's.
            self.program.stop()
            raise
