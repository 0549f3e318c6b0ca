"""Which lines two texts share, in a time that grows with their length. `difflib` takes its square where lines repeat.

This is the greedy algorithm of Myers, "An O(ND) Difference Algorithm and Its Variations" (1986).
"""

import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, override

# After so many differences, the search settles for the path that has come furthest, and starts again from there.
_MOST_DIFFERENCES = 400
_CONTEXT_LINES = 2

# The number of a line in the old text, and in the new.
type _Pair = tuple[int, int]


class Matcher(difflib.SequenceMatcher[str]):
    """Gives `difflib`'s opcodes for our own matches."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    @override
    def get_matching_blocks(self) -> list[difflib.Match]:
        blocks: list[difflib.Match] = []
        for old_number, new_number in _shared_lines(self._old, self._new):
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (old_number, new_number):
                blocks[-1] = difflib.Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(difflib.Match(old_number, new_number, 1))
        return [*blocks, difflib.Match(len(self._old), len(self._new), 0)]


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The lines of a unified diff, without the names of the files."""
    for group in Matcher(old, new).get_grouped_opcodes(_CONTEXT_LINES):
        _, old_start, _, new_start, _ = group[0]
        _, _, old_stop, _, new_stop = group[-1]
        yield f"@@ -{_span(old_start, old_stop)} +{_span(new_start, new_stop)} @@\n"
        for tag, old_start, old_stop, new_start, new_stop in group:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_start:old_stop])
            else:
                yield from (f"-{line}" for line in old[old_start:old_stop])
                yield from (f"+{line}" for line in new[new_start:new_stop])


def _span(start: int, stop: int) -> str:
    """An empty range is named after the line before it."""
    length = stop - start
    return str(start + 1) if length == 1 else f"{start + 1 if length else start},{length}"


def _shared_lines(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    shorter = min(len(old), len(new))
    head = next((number for number in range(shorter) if old[number] != new[number]), shorter)
    tail = next((number for number in range(shorter - head) if old[-1 - number] != new[-1 - number]), shorter - head)
    old_middle, new_middle = range(head, len(old) - tail), range(head, len(new) - tail)
    # A line that only one side has cannot match, and most changed lines are of that kind.
    common = {old[number] for number in old_middle} & {new[number] for number in new_middle}
    old_numbers = [number for number in old_middle if old[number] in common]
    new_numbers = [number for number in new_middle if new[number] in common]
    matches = _search([old[number] for number in old_numbers], [new[number] for number in new_numbers])
    middle = [(old_numbers[old_index], new_numbers[new_index]) for old_index, new_index in matches]
    # Among repeated lines many answers are as good, and one that moves no line is what happened.
    in_place = [(number, number) for number in old_middle if len(old) == len(new) and old[number] == new[number]]
    return [
        *((number, number) for number in range(head)),
        *(in_place if len(in_place) >= len(middle) else middle),
        *zip(range(old_middle.stop, len(old)), range(new_middle.stop, len(new)), strict=True),
    ]


class _Path(NamedTuple):
    """A way through both texts, which ends with a run of equal lines."""

    old_stop: int
    new_stop: int
    run: int
    earlier: "_Path | None"


def _search(old: list[str], new: list[str]) -> list[_Pair]:
    path: _Path | None = _follow(old, new, 0, 0, None)
    while path and path.old_stop < len(old) and path.new_stop < len(new):
        path = _advance(old, new, path)
    pairs = []
    while path:
        pairs += [(path.old_stop - back, path.new_stop - back) for back in range(1, path.run + 1)]
        path = path.earlier
    return pairs[::-1]


def _advance(old: list[str], new: list[str], start: _Path) -> _Path:
    """To the end of both texts if few differences lead there, or else as far as they lead."""
    # For each diagonal, on which the two line numbers differ by the same amount, the path that has come furthest.
    paths = [start]
    for _ in range(_MOST_DIFFERENCES):
        longer = []
        for deleting, inserting in zip([None, *paths], [*paths, None], strict=True):
            if inserting and (deleting is None or deleting.old_stop < inserting.old_stop):
                path = _follow(old, new, inserting.old_stop, inserting.new_stop + 1, inserting)
            else:
                assert deleting
                path = _follow(old, new, deleting.old_stop + 1, deleting.new_stop, deleting)
            if path.old_stop >= len(old) and path.new_stop >= len(new):
                return path
            longer.append(path)
        paths = longer
    return max(paths, key=lambda path: min(path.old_stop, len(old)) + min(path.new_stop, len(new)))


def _follow(old: list[str], new: list[str], old_start: int, new_start: int, earlier: _Path | None) -> _Path:
    run = 0
    longest = min(len(old) - old_start, len(new) - new_start)
    while run < longest and old[old_start + run] == new[new_start + run]:
        run += 1
    return _Path(old_start + run, new_start + run, run, earlier)
