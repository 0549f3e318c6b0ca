"""What is known of one symbol's uses, whatever its language."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from ...editing.placement import Extent
from ...mcp import variables
from ...mcp.reply import UncertainPlace
from ...text import Document, Edit

type Kind = Literal["class", "function", "constant", "method", "property", "class_constant", "script"]


class Rank(IntEnum):
    """How likely a place is to be a use. The likeliest are listed first."""

    CONVENTION = 0
    RECEIVER = 1
    TEMPLATE = 2
    STRING = 3
    REMOTE = 4


@dataclass(frozen=True)
class Subject:
    kind: Kind
    # With its namespace, unless it is a member.
    name: str
    # Each declaration that goes with it, as a file and a name path.
    family: list[tuple[str, str]]
    # For a member, the classes that have it. For a class, its supertypes.
    classes: list[str] = field(default_factory=list)
    is_private: bool = False

    @property
    def short_name(self) -> str:
        return short_name(self.name)

    @property
    def accessed_field(self) -> str | None:
        return accessed_field(self.name) if self.kind == "method" else None


@dataclass(frozen=True)
class Doubt:
    """A place that may use the symbol. A file that cannot be read has an empty document."""

    rank: Rank
    document: Document
    start: int
    end: int
    reason: str
    # What a rename would write there, if the place spells the name.
    replacement: str | None = None
    # Whether it is a use by convention, of which only the line is known.
    is_link: bool = False

    @property
    def line(self) -> int:
        """Counted from 1."""
        return self.document.line_of(self.start) + 1

    def place(self) -> UncertainPlace:
        source = variables.excerpt(self.document, self.start)
        return {"file": self.document.path, "line": self.line, "reason": self.reason, "source": source}


@dataclass
class Findings:
    subject: Subject
    document: Document
    extent: Extent
    fills_file: bool = False
    uses: list[tuple[Document, int]] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    # Why the symbol is or may be needed, though nothing names it.
    obstacles: list[str] = field(default_factory=list)
    # Of a rename.
    edits: dict[Document, list[Edit]] = field(default_factory=dict)
    new_path: str | None = None
    other_moves: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass
class Proposal:
    """What a rename or a move would change, and what it would leave."""

    edits: dict[Document, list[Edit]]
    # From each old path to the new.
    moves: dict[str, str]
    doubts: list[Doubt]
    notes: list[str]


def short_name(name: str) -> str:
    return name.rpartition("\\")[2]


def accessed_field(method: str) -> str | None:
    """`price` for `getPrice`, as Twig and forms call it."""
    accessor = re.fullmatch(r"(?:get|is|has)([A-Z])(\w*)", method)
    return accessor[1].lower() + accessor[2] if accessor else None


def folded(text: str) -> str:
    """The same for `UserCard`, `user_card` and `user-card`."""
    return re.sub(r"[-_]", "", text).lower()


def in_line(rank: Rank, document: Document, line: int, reason: str) -> Doubt:
    """`line` counts from 1."""
    text = document.line(line - 1)
    start = document.line_start(line - 1) + len(text) - len(text.lstrip())
    return Doubt(rank, document, start, start, reason)


def unread(path: str, reason: str) -> Doubt:
    return Doubt(Rank.RECEIVER, Document(path, b"", "utf-8"), 0, 0, reason)


def is_rewritten(doubt: Doubt, edits: dict[Document, list[Edit]]) -> bool:
    return any(edit.start < doubt.end and doubt.start < edit.end for edit in edits.get(doubt.document, []))


def places(doubts: list[Doubt]) -> list[UncertainPlace]:
    """One for each line, the likeliest first."""
    by_line: dict[tuple[str, int], UncertainPlace] = {}
    for doubt in sorted(doubts, key=lambda doubt: (doubt.rank, doubt.document.path, doubt.start)):
        place = doubt.place()
        by_line.setdefault((place["file"], place["line"]), place)
    return list(by_line.values())


def line_of(place: Mapping[str, Any]) -> str:
    return f"{place['file']}:{place['line']}: {place['source']}  [{place['reason']}]"


def listing(heading: str, uncertain: list[UncertainPlace], most: int) -> str:
    lines = [heading]
    lines += map(line_of, uncertain[:most])
    if len(uncertain) > most:
        lines.append(f"and {len(uncertain) - most} more, which `s.uncertain()` lists")
    return "\n".join(lines)
