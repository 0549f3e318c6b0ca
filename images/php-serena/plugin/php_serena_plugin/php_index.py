"""Asks the PHP index, a program of its own. `crates/php-index/src/protocol.rs` defines what goes back and forth."""

import time
from typing import TYPE_CHECKING, Literal, TypedDict

from .programs import Program

if TYPE_CHECKING:
    from .sources import Sources, Stamp

# File times are coarse, so a file that has just changed can change again and keep them.
_UNSETTLED_NANOSECONDS = 50_000_000

type Operation = Literal["declaration", "references", "implementations", "delete"] | dict[Literal["rename"], str]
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


class PhpIndex:
    def __init__(self, root: str) -> None:
        self.program = Program("the PHP index", ["php-serena-index", root])
        # The files that hold PHP and cannot be read as such, each with the reason.
        self.skipped: dict[str, str] = {}
        self._told: dict[str, Stamp | None] = {}
        self._generation = 0

    def update(self, sources: "Sources") -> None:
        """Tells the index of each file that has changed."""
        if sources.generation != self._generation:
            self.program.stop()
            self._generation = sources.generation
        if self.program.pid is None:
            self._told, self.skipped = {}, {}
        if self._told == sources.files and self.program.pid:
            return
        removed = list(self._told.keys() - sources.files.keys())
        changed = [path for path, stamp in sources.files.items() if self._told.get(path) != stamp]
        settled = time.time_ns() - _UNSETTLED_NANOSECONDS
        own = [path for path in changed if not sources.is_dependency(path)]
        listing = self.program.ask({"update": {"changed": own, "removed": removed}})["updated"]
        for path in [*removed, *changed]:
            self._told.pop(path, None)
            self.skipped.pop(path, None)
            sources.also_php.discard(path)
        self._told |= {path: sources.files[path] if sources.files[path].changed < settled else None for path in changed}
        self.skipped |= listing["skipped"]
        sources.also_php.update(listing["also_php"])

    def ask(self, operation: Operation, position: Position, name: str, hints: list[Hint]) -> Findings | None:
        """`None` if the index knows no declaration there. A refusal is a `ValueError`."""
        reply = self.program.ask({"ask": {"operation": operation, "position": position, "name": name, "hints": hints}})
        if reply == "undeclared":
            return None
        if "refused" in reply:
            raise ValueError(f"{reply['refused']}. Nothing was changed.")
        findings: Findings = reply["found"]
        return findings
