"""Keeps what was found out about the project as it would be without the session's edits."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from ..files import Stamp


@dataclass
class _Entry:
    answer: Any
    stamps: dict[str, Stamp]
    # The files that the session has changed, at any time since.
    changed: set[str]


class EarlierAnswers:
    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}

    def get(self, question: Hashable, stamps: dict[str, Stamp], changed: set[str]) -> Any:
        """`None` once something else than the session, such as a `git pull`, has changed one of the files."""
        entry = self._entries.get(question)
        if entry is None:
            return None
        entry.changed |= changed
        different = {path for path, _ in entry.stamps.items() ^ stamps.items()}
        return entry.answer if different <= entry.changed else None

    def keep(self, question: Hashable, answer: object, stamps: dict[str, Stamp], changed: set[str]) -> None:
        self._entries[question] = _Entry(answer, stamps, set(changed))
