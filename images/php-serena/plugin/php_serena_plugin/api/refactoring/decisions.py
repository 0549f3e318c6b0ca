"""The places of a rename that need a decision: how they are listed, and which of them a caller's choice takes in."""

import bisect
import itertools
from collections.abc import Mapping
from dataclasses import replace

from ...editing.plan import refusal
from ...mcp.reply import UncertainPlace
from ...text import Document, Edit
from .change import Change, Uncertain

_MOST_LISTED = 50
# However long the list is, each reason shows so many of its places.
_LEAST_LISTED_PER_REASON = 3
_HOW_TO_CHOOSE = "give a list of `FILE:LINE`, `FILE` or reasons as they are listed, or `[]` to take none"


def places(doubts: list[Uncertain]) -> list[UncertainPlace]:
    """One for each line and reason, in the order of the listing."""
    return [place for group in _by_reason(doubts).values() for place in group]


def _by_reason(doubts: list[Uncertain]) -> dict[str, list[UncertainPlace]]:
    groups: dict[str, dict[tuple[str, int], Uncertain]] = {}
    for doubt in doubts:
        groups.setdefault(doubt.reason, {}).setdefault((doubt.document.path, doubt.line), doubt)
    return {reason: [doubt.place() for doubt in group.values()] for reason, group in groups.items()}


def listing(doubts: list[Uncertain], marks_untakeable: bool = False) -> str:
    """Each reason with its places. A long list is cut within its reasons, so that none hides another."""
    groups = _by_reason(doubts)
    takeable = {(doubt.reason, doubt.document.path, doubt.line) for doubt in doubts if doubt.replacement is not None}
    most = _most_per_reason([len(group) for group in groups.values()])
    lines = []
    for reason, group in groups.items():
        lines.append(f"[{reason}]")
        for place in group[:most]:
            is_marked = marks_untakeable and (reason, place["file"], place["line"]) not in takeable
            mark = "  (cannot be taken)" if is_marked else ""
            lines.append(f"{place['file']}:{place['line']}: {place['source']}".rstrip() + mark)
        if len(group) > most:
            lines.append(f"and {len(group) - most} more, which `s.uncertain()` lists")
    return "\n".join(lines)


def _most_per_reason(sizes: list[int]) -> int:
    limits = range(_MOST_LISTED, _LEAST_LISTED_PER_REASON, -1)
    fitting = (most for most in limits if sum(min(size, most) for size in sizes) <= _MOST_LISTED)
    return next(fitting, _LEAST_LISTED_PER_REASON)


def split(doubts: list[Uncertain], choice: object) -> tuple[list[Uncertain], list[Uncertain]]:
    """Those that the choice takes in, and the others. A name that would take nothing is refused."""
    entries = [choice] if isinstance(choice, str) else choice
    if not isinstance(entries, list | tuple | set | frozenset):
        raise refusal(f"`{choice!r}` names no places; {_HOW_TO_CHOOSE}")
    chosen = dict.fromkeys(map(_name_of, entries))
    listed = {name for doubt in doubts for name in _names(doubt)}
    takeable = {name for doubt in doubts if doubt.replacement is not None for name in _names(doubt)}
    for name in chosen:
        if name not in listed:
            raise refusal(f"`{name}` is no uncertain place of this edit; {_HOW_TO_CHOOSE}")
        if name not in takeable:
            raise refusal(
                f"`{name}` cannot be taken, as no new name would settle it; leave it out, and edit it by hand"
            )
    taken: list[Uncertain] = []
    left: list[Uncertain] = []
    for doubt in doubts:
        is_taken = doubt.replacement is not None and any(name in chosen for name in _names(doubt))
        (taken if is_taken else left).append(doubt)
    return taken, left


def _names(doubt: Uncertain) -> list[str]:
    path, reason = doubt.document.path, doubt.reason
    return [path, f"{path}:{doubt.line}", reason, f"[{reason}]", f"{path}:{doubt.line} [{reason}]"]


def _name_of(entry: object) -> str:
    """An entry of `uncertain` stands for itself."""
    if isinstance(entry, Mapping) and {"file", "line", "reason"} <= entry.keys():
        return f"{entry['file']}:{entry['line']} [{entry['reason']}]"
    return str(entry).removeprefix("./")


def edits_with(change: Change, taken: list[Uncertain]) -> dict[Document, list[Edit]]:
    edits = {document: list(its_edits) for document, its_edits in change.edits.items() if its_edits}
    for doubt in taken:
        edits.setdefault(doubt.document, []).append(Edit(doubt.start, doubt.end, doubt.replacement or ""))
    return edits


def after(doubts: list[Uncertain], edits: dict[Document, list[Edit]], new_paths: dict[str, str]) -> list[Uncertain]:
    """The same places, in the documents that the edits have made."""
    edited = {
        document: _Edited(document, edits.get(document, []), new_paths.get(document.path, document.path))
        for document in {doubt.document for doubt in doubts}
    }
    return [edited[doubt.document].follow(doubt) for doubt in doubts]


class _Edited:
    def __init__(self, before: Document, edits: list[Edit], path: str) -> None:
        self._document = Document(path, before.edited(edits), before.encoding)
        self._edits = sorted(edits)
        growths = (len(before.in_own_line_ends(edit.text)) - (edit.end - edit.start) for edit in self._edits)
        self._shifts = [0, *itertools.accumulate(growths)]

    def follow(self, doubt: Uncertain) -> Uncertain:
        edits_in_front = bisect.bisect_right(self._edits, doubt.start, key=lambda edit: edit.end)
        shift = self._shifts[edits_in_front]
        return replace(doubt, document=self._document, start=doubt.start + shift, end=doubt.end + shift)


def first_difference(earlier: Change, now: Change) -> str | None:
    """A file that the two plans of one rename have read or would change differently."""
    return min((fact[0] for fact in _facts(earlier) ^ _facts(now)), default=None)


def _facts(change: Change) -> set[tuple[str, object]]:
    facts: set[tuple[str, object]] = set(change.moves.items())
    for document, edits in change.edits.items():
        facts |= {(document.path, document.content), *((document.path, edit) for edit in edits)}
    for doubt in change.uncertain:
        facts |= {(doubt.document.path, doubt.document.content), (doubt.document.path, (doubt.start, doubt.reason))}
    return facts
