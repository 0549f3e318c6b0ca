"""The uncertain places that the session's renames have left, as far as they still stand."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from ...editing.applied import AppliedRename
from ...editing.plan import Plan
from ...mcp import variables
from ...mcp.reply import UncertainPlace
from ...text import Document
from ..diagnostics import WARNING, Problem

_CODE = "left"


@dataclass(frozen=True)
class LeftPlaces:
    places: list[UncertainPlace]
    # Those that spell a name which nothing has any more.
    problems: list[Problem]
    # The renames have judged every place of these names.
    old_names: set[str]

    def were_judged(self, problem: Problem) -> bool:
        """Whether it is a mere suspicion about a name that a rename has already weighed there."""
        text = problem.document.text[problem.start : problem.end].replace("\\\\", "\\")
        is_named = (f"\\{name}\\" in f"\\{text}\\" for name in self.old_names)
        return problem.severity == WARNING and any(is_named)


def find(renames: list[AppliedRename], plan: Plan, changed: set[str], namesakes: set[str]) -> LeftPlaces:
    """`namesakes` are the old names of members that another class still has."""
    places: dict[tuple[str, int], UncertainPlace] = {}
    problems: dict[tuple[str, int], Problem] = {}
    old_names: set[str] = set()
    for index, rename in enumerate(renames):
        if not _is_in_effect(rename, plan, changed):
            continue
        names = {name.removeprefix("$") for name in [*rename.spellings, rename.old_name]}
        old_names |= names
        is_extinct = namesakes.isdisjoint(names)
        message = f"the rename of `{rename.old_name}` left this place, and nothing has that name now"
        for left in rename.left:
            path = left.place["file"]
            for later in renames[index + 1 :]:
                path = later.moves.get(path, path) if later.moves.get(path) in changed else path
            for document in _read(plan, [path]):
                if line := _line_now(document, left.place):
                    places[path, line] = {**left.place, "file": path, "line": line}
                    if is_extinct and left.is_likely:
                        problems[path, line] = Problem.in_line(document, line, WARNING, _CODE, message)
    return LeftPlaces(list(places.values()), list(problems.values()), old_names)


def _is_in_effect(rename: AppliedRename, plan: Plan, changed: set[str]) -> bool:
    """`undo` or a failed transaction can have taken it back."""
    written = _read(plan, sorted(rename.paths & changed))
    has_new_name = (any(name in document.text for name in rename.spellings.values()) for document in written)
    return any(has_new_name) or not changed.isdisjoint(rename.moves.values())


def _read(plan: Plan, paths: list[str]) -> Iterator[Document]:
    for path in paths:
        with contextlib.suppress(OSError, ValueError):
            yield plan.read(path)


def _line_now(document: Document, place: UncertainPlace) -> int | None:
    """Later edits move lines, so this is the nearest one that still reads the same. It counts from 1."""
    numbers = range(document.line_of(len(document.text)) + 1)
    masked = variables.masked_lines(document)
    for distance in range(max(len(numbers), place["line"])):
        for number in (place["line"] - 1 + distance, place["line"] - 1 - distance):
            if number in numbers and place["source"] in masked.get(number, document.line(number)):
                return number + 1
    return None
