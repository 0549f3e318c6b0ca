"""What a refactoring would do, and the places that it cannot decide. The analyser's replies become these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from ...backends import analyser
from ...editing.placement import Extent
from ...editing.plan import Plan, digest, refusal
from ...mcp import variables
from ...mcp.reply import UncertainPlace
from ...text import Document, Edit


class Likelihood(IntEnum):
    """How likely a place is to be a reference, by what speaks for it. The likeliest are listed first."""

    CONVENTION = 0
    RECEIVER = 1
    TEMPLATE = 2
    STRING = 3
    REMOTE = 4


@dataclass(frozen=True)
class Uncertain:
    """A place that may use the symbol. A file that cannot be read has an empty document."""

    likelihood: Likelihood
    document: Document
    start: int
    end: int
    reason: str
    # What a rename would write there, if the place spells the name.
    replacement: str | None = None

    @property
    def line(self) -> int:
        """Counted from 1."""
        return self.document.line_of(self.start) + 1

    @property
    def order(self) -> tuple[int, str, int]:
        return self.likelihood, self.document.path, self.start

    def place(self) -> UncertainPlace:
        source = variables.excerpt(self.document, self.start)
        return {"file": self.document.path, "line": self.line, "reason": self.reason, "source": source}


@dataclass
class Change:
    edits: dict[Document, list[Edit]]
    # From each old path to the new.
    moves: dict[str, str] = field(default_factory=dict)
    # The likeliest first.
    uncertain: list[Uncertain] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Deletion:
    """A declaration, and what stands against deleting it."""

    document: Document
    extent: Extent
    fills_file: bool = False
    references: list[tuple[Document, int]] = field(default_factory=list)
    uncertain: list[Uncertain] = field(default_factory=list)
    # Why it is or may be needed, though nothing names it.
    obstacles: list[str] = field(default_factory=list)


class Documents:
    """The files that a reply of the analyser names, if they still have the bytes that it read."""

    def __init__(self, plan: Plan, reply: analyser.Digested) -> None:
        self._plan = plan
        self._digests = reply["digests"]
        self._checked: dict[str, Document] = {}

    def of(self, file_range: analyser.FileRange) -> Document:
        path = file_range["file"]
        if path not in self._checked:
            document = self._plan.read(path)
            if digest(document.content) != self._digests.get(path):
                raise refusal(f"`{path}` has changed since it was read")
            self._checked[path] = document
        return self._checked[path]

    def span(self, file_range: analyser.FileRange) -> tuple[int, int]:
        document = self.of(file_range)
        return document.at_byte(file_range["start"]), document.at_byte(file_range["end"])

    def starts(self, ranges: list[analyser.FileRange]) -> list[tuple[Document, int]]:
        return [(self.of(file_range), self.of(file_range).at_byte(file_range["start"])) for file_range in ranges]

    def uncertain(self, places: list[analyser.Uncertain]) -> list[Uncertain]:
        return [self._uncertain(place) for place in places]

    def _uncertain(self, place: analyser.Uncertain) -> Uncertain:
        likelihood, file_range = Likelihood[place["likelihood"].upper()], place["range"]
        path = file_range["file"]
        # A linked package can lie outside the project.
        if not (path in self._checked or (path in self._digests and self._plan.is_inside(path))):
            return unread(path, place["reason"])
        return Uncertain(likelihood, self.of(file_range), *self.span(file_range), place["reason"], place["replacement"])

    def change(self, change: analyser.Change) -> Change:
        edits: dict[Document, list[Edit]] = {}
        for edit in change["edits"]:
            edits.setdefault(self.of(edit["range"]), []).append(Edit(*self.span(edit["range"]), edit["text"]))
        # A file with two paths is listed twice.
        edits = {document: list(dict.fromkeys(repeated)) for document, repeated in edits.items()}
        _refuse_mixed_encodings(edits)
        return Change(edits, change["moves"], self.uncertain(change["uncertain"]), change["notes"])

    def extent(self, extent: analyser.Extent) -> Extent:
        shared_item = self.span(extent["shared_item"]) if extent["shared_item"] else None
        return Extent(*self.span(extent["whole"]), shared_item, extent["is_in_list"], extent["parts_neighbours"])

    def deletion(self, deletion: analyser.Deletion) -> Deletion:
        extent = deletion["extent"]
        assert extent is not None
        return Deletion(
            self.of(extent["whole"]),
            self.extent(extent),
            extent["fills_file"],
            self.starts(deletion["certain"]),
            self.uncertain(deletion["uncertain"]),
            deletion["obstacles"],
        )


def change_of(plan: Plan, reply: analyser.Change) -> Change:
    return Documents(plan, reply).change(reply)


def _refuse_mixed_encodings(edits: dict[Document, list[Edit]]) -> None:
    """PHP compares bytes, so `é` in Latin-1 and `é` in UTF-8 are two names."""
    by_encoding = {}
    for document, its_edits in edits.items():
        if not all(edit.text.isascii() for edit in its_edits):
            by_encoding[document.encoding] = document
    if len(by_encoding) > 1:
        files = " and ".join(f"`{document.path}` is in {encoding}" for encoding, document in by_encoding.items())
        raise refusal(f"{files}, so PHP would not take the new name for the same in both")


def unread(path: str, reason: str) -> Uncertain:
    return Uncertain(Likelihood.RECEIVER, Document(path, b"", "utf-8"), 0, 0, reason)


def places(uncertain: list[Uncertain]) -> list[UncertainPlace]:
    """One for each line, the likeliest first."""
    by_line: dict[tuple[str, int], Uncertain] = {}
    for one in sorted(uncertain, key=lambda one: one.order):
        by_line.setdefault((one.document.path, one.line), one)
    return [one.place() for one in by_line.values()]


def line_of(place: Mapping[str, Any]) -> str:
    return f"{place['file']}:{place['line']}: {place['source']}  [{place['reason']}]"


def listing(heading: str, uncertain: list[UncertainPlace], most: int) -> str:
    lines = [heading]
    lines += map(line_of, uncertain[:most])
    if len(uncertain) > most:
        lines.append(f"and {len(uncertain) - most} more, which `s.uncertain()` lists")
    return "\n".join(lines)
