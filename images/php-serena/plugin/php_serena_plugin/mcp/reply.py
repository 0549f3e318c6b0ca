"""What a cell's reply says beside its value."""

import io
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypedDict, override

from .protocol import Json

_MOST_PRINTED = 100_000


class ErrorKind(StrEnum):
    """The values of `php-serena/kind` in `_meta`. Clients match on them, and test against the same fixture."""

    # The cell or tool raised an exception.
    CELL = "cell"
    # A language server or the analyser has died.
    LANGUAGE_SERVER = "language_server"
    # The index was not complete in time, and nothing was run.
    STARTUP_TIMEOUT = "startup_timeout"
    # A cell could not be stopped.
    STUCK = "stuck"
    # The edits are on disk, and a changed file does not parse.
    SYNTAX = "syntax"
    TIMEOUT = "timeout"
    # The arguments of the call are wrong.
    USAGE = "usage"
    # A rename or a move has written nothing, and waits for a decision.
    WAITING = "waiting"


class UncertainPlace(TypedDict):
    """A place that may use a symbol. `line` counts from 1."""

    file: str
    line: int
    reason: str
    source: str


class Outcome(str):
    """
    The reply of a refactoring, as text. `waits` says that it has changed nothing, and waits for a decision.
    `uncertain` has the places to decide on, or those that were left, each as a dict of `file`, `line` (counted from 1),
    `reason` and `source`. `diff` has the whole diff of a preview.
    """

    waits: bool
    uncertain: list[UncertainPlace]
    diff: str

    def __new__(
        cls, text: str, uncertain: list[UncertainPlace] | None = None, diff: str = "", waits: bool = False
    ) -> "Outcome":
        outcome = super().__new__(cls, text)
        outcome.waits = waits
        outcome.uncertain = uncertain or []
        outcome.diff = diff
        return outcome


@dataclass
class Remarks:
    # Said first, unless the cell's value has them already.
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    uncertain: list[UncertainPlace] = field(default_factory=list)
    # Those of the last reply that had any.
    last_uncertain: list[UncertainPlace] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def doubt(self, warning: str, places: list[UncertainPlace]) -> None:
        self.warnings.append(warning)
        self.uncertain += places

    def retract(self, warning: str, places: list[UncertainPlace]) -> None:
        """Takes back a doubt that is settled before the reply."""
        self.warnings = [other for other in self.warnings if other != warning]
        settled = set(map(id, places))
        self.uncertain = [place for place in self.uncertain if id(place) not in settled]
        self.last_uncertain = [place for place in self.last_uncertain if id(place) not in settled]

    def clear(self) -> None:
        self.last_uncertain = self.uncertain or self.last_uncertain
        self.warnings, self.notes, self.uncertain = [], [], []


class Printed(io.TextIOBase):
    """Keeps the start of what a cell prints, and counts the rest."""

    def __init__(self) -> None:
        self._kept = io.StringIO()
        self._length = 0

    @override
    def write(self, text: str) -> int:
        room = max(0, _MOST_PRINTED - self._length)
        self._kept.write(text[:room])
        self._length += len(text)
        return len(text)

    def text(self) -> str:
        kept = self._kept.getvalue()
        dropped = self._length - _MOST_PRINTED
        return f"{kept}\n[{dropped} more characters]" if dropped > 0 else kept


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def tally(places: int, files: int, moves: int = 0) -> str:
    """What an edit has done, in the words of every call that counts."""
    changed = f"Changed {counted(places, 'place')} in {counted(files, 'file')}"
    return f"{changed}, and moved {counted(moves, 'file')}." if moves else f"{changed}."


def located(path: str, error: str) -> str:
    """`a.php:3: …` for a parser's `line 3: …`."""
    return f"{path}:{error.removeprefix('line ')}" if error.startswith("line ") else f"{path}: {error}"


def result(text: str, kind: ErrorKind | None = None, *more: str, **meta: object) -> Json:
    """The first block is always the value or the error. `kind` is set for an error."""
    content = [{"type": "text", "text": block} for block in (text, *more)]
    tool_result: Json = {"content": content, "isError": kind is not None}
    entries = {"kind": kind, **meta}
    if namespaced := {f"php-serena/{name}": value for name, value in entries.items() if value}:
        tool_result["_meta"] = namespaced
    return tool_result
