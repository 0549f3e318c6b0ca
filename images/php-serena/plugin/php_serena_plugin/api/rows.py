"""Answers that are a list of hits: dicts for code, and a line each for a reader."""

from collections.abc import Callable, Iterable
from typing import Any

from serena.repl.representable import Representable

from ..mcp import variables
from ..text import Document

type Row = dict[str, Any]


class Rows(list[Row], Representable):
    """A list of dicts, each with `file`, `line` (counted from 1) and `source`, the text of that line."""

    def __init__(self, rows: Iterable[Row], show: Callable[[Row], str], summary: str = "") -> None:
        super().__init__(rows)
        self._show = show
        # Says what was looked at, above all when nothing was found.
        self._summary = summary

    def represent(self) -> str:
        return "\n".join(filter(None, [self._summary, *map(self._show, self)]))

    def __str__(self) -> str:
        return self.represent()


def hit(document: Document, index: int) -> Row:
    return {"file": document.path, "line": document.line_of(index) + 1, "source": variables.excerpt(document, index)}
