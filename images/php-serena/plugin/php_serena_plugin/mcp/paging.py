"""Keeps a reply within what clients pass on to a model, and keeps the rest for the asking."""

import bisect
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .protocol import Json
from .reply import ErrorKind, result

# For the JSON-RPC envelope, and the lines that say what was cut.
_RESERVED = 700
# `_meta` is for programs, and gets at most this part of a reply that is too long.
_META_SHARE = 8
# JSON that is longer than this is opened up, until each of its rows has a line.
_LONGEST_ROW = 400
# opencode also cuts at 51,200 bytes and at 2,000 lines. With these, a reply of 35,000 stays below both.
_BYTE_WEIGHT = 0.7
_LINE_WEIGHT = 19


@dataclass(frozen=True)
class Draft:
    """A reply before it is fitted."""

    value: str
    kind: ErrorKind | None
    warnings: list[str]
    # With its heading, or empty.
    printed: str
    notes: list[str]
    meta: dict[str, list[Any]]

    def whole(self, meta: dict[str, Any]) -> Json:
        unseen = [warning for warning in self.warnings if warning not in self.value and warning not in self.printed]
        printed = [self.printed] if self.printed else []
        return result(self.value, self.kind, *unseen, *printed, *self.notes, **meta)


class Pager:
    def __init__(self, limit: int, call: str) -> None:
        """`limit` counts the characters of a reply's JSON. `call` is how this interface asks for more."""
        self._room = limit - _RESERVED
        self._is_limited = limit > 0
        self._call = call
        self._rest = ""
        # What the value of the current cell has left out by itself.
        self._set_aside: list[str] = []
        # A program gets every reply whole.
        self.is_for_model = True

    def set_aside(self, lines: list[str]) -> str:
        """Keeps what a model would rarely read. Gives the words that say how to get it."""
        self._set_aside += lines
        return f"{len(lines)} more, which {self._call} gives"

    def more(self) -> str:
        rest, self._rest = self._rest, ""
        return rest or "No reply has anything left."

    def fit(self, draft: Draft) -> Json:
        set_aside, self._set_aside = self._set_aside, []
        if set_aside:
            self._rest = "\n".join(set_aside)
        reply = draft.whole(draft.meta)
        if not (self.is_for_model and self._is_limited) or _size(reply) <= self._room:
            return reply
        meta = _shortened(draft.meta, self._room // _META_SHARE)
        reply = draft.whole(meta)
        if _size(reply) <= self._room:
            return reply
        text = "\n".join([*_by_urgency(draft), *set_aside])
        shown, self._rest = _split(text, self._room - _size(result("", draft.kind, **meta)))
        if not self._rest:
            return result(shown, draft.kind, **meta)
        lines_left = self._rest.count("\n") + 1
        way_on = (
            f"[Cut here. Left: {lines_left} lines, {len(self._rest)} characters. "
            f"Ask for less, or use {self._call} for the next part.]"
        )
        return result(f"{shown}\n{way_on}", draft.kind, **meta, rest=len(self._rest))


def _size(value: object) -> int:
    """In characters as JavaScript counts them, or what its bytes or lines weigh if that is more."""
    text = json.dumps(value, ensure_ascii=False)
    characters = len(text.encode("utf-16-le", errors="backslashreplace")) // 2
    byte_count = len(text.encode(errors="backslashreplace"))
    return max(characters, int(byte_count * _BYTE_WEIGHT), text.count("\\n") * _LINE_WEIGHT)


def _shortened(meta: dict[str, list[Any]], room: int) -> dict[str, Any]:
    """The start of each list, and under `totals` the length of those that lost something."""
    kept: dict[str, Any] = {}
    totals = {}
    for name, entries in meta.items():
        used = 0
        kept[name] = []
        for entry in entries:
            used += _size(entry) + len(", ")
            if used > room // len(meta):
                totals[name] = len(entries)
                break
            kept[name].append(entry)
    return {**kept, "totals": totals}


def _by_urgency(draft: Draft) -> list[str]:
    """Warnings and notes, then the shorter of the value and what was printed, then the longer."""
    value, printed = draft.value, draft.printed
    for warning in draft.warnings:
        value, printed = (text.replace(f"{warning}\n", "").removesuffix(warning) for text in (value, printed))
    bulk = sorted(filter(None, [_in_rows(value), printed]), key=len)
    return [*draft.warnings, *draft.notes, *bulk]


def _in_rows(text: str) -> str:
    """JSON with a line for each row, after the lengths of its lists, which may come last. Other text as it is."""
    try:
        value = json.loads(text)
        lines = list(_lines(value)) if isinstance(value, dict | list) else [text]
    except (ValueError, RecursionError):
        return text
    if isinstance(value, dict) and all(isinstance(entries, list) for entries in value.values()):
        counts = ", ".join(f"{len(entries)} {name}" for name, entries in value.items())
        if len(counts) <= _LONGEST_ROW:
            lines.insert(0, f"In all: {counts}.")
    return "\n".join(lines)


def _lines(value: Any, opening: str = "", closing: str = "", is_row: bool = False) -> Iterator[str]:
    text = json.dumps(value, ensure_ascii=False)
    if is_row or len(text) <= _LONGEST_ROW or not isinstance(value, dict | list):
        yield f"{opening}{text}{closing}"
        return
    yield opening + text[0]
    for number, entry in enumerate(value, start=1):
        comma = "," if number < len(value) else ""
        if isinstance(value, dict):
            yield from _lines(value[entry], f"{json.dumps(entry, ensure_ascii=False)}: ", comma)
        else:
            yield from _lines(entry, "", comma, is_row=True)
    yield text[-1] + closing


def _split(text: str, room: int) -> tuple[str, str]:
    """At the end of a line, unless that would leave half of the room empty."""
    lengths = range(min(room, len(text)) + 1)
    length = bisect.bisect_right(lengths, room, key=lambda length: _size(text[:length])) - 1
    if length >= len(text):
        return text, ""
    line_end = text.rfind("\n", length // 2, length + 1)
    if line_end < 0:
        return text[:length], text[length:]
    return text[:line_end], text[line_end + 1 :]
