"""What a cell's reply says beside its value."""

import io
from dataclasses import dataclass, field
from typing import TypedDict, override

from .protocol import Json

_MOST_PRINTED = 100_000


class UncertainPlace(TypedDict):
    """A place that may use a symbol. `line` counts from 1."""

    file: str
    line: int
    reason: str
    source: str


@dataclass
class Remarks:
    # Said first, unless the cell's value has them already.
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    uncertain: list[UncertainPlace] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def clear(self) -> None:
        self.warnings, self.notes, self.uncertain = [], [], []


class Printed(io.TextIOBase):
    """Keeps the start of what a cell prints, and counts the rest."""

    def __init__(self) -> None:
        self._kept = io.StringIO()
        self._length = 0

    @override
    def write(self, text: str) -> int:
        self._kept.write(text[: max(0, _MOST_PRINTED - self._length)])
        self._length += len(text)
        return len(text)

    def text(self) -> str:
        cut = f"\n[{self._length - _MOST_PRINTED} more characters]" if self._length > _MOST_PRINTED else ""
        return self._kept.getvalue() + cut


def result(text: str, kind: str | None = None, *more: str, **meta: object) -> Json:
    """The first block is always the value or the error. `kind` is set for an error."""
    content = [{"type": "text", "text": block} for block in (text, *more)]
    facts = {f"php-serena/{name}": value for name, value in {"kind": kind, **meta}.items() if value}
    return {"content": content, "isError": kind is not None, **({"_meta": facts} if facts else {})}
