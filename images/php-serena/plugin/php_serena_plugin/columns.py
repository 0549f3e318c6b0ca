"""Turns a language server's UTF-16 columns into Serena's, wherever they decide what an edit replaces."""

from collections.abc import Iterator
from typing import Any, override

from solidlsp import ls_types
from solidlsp.ls import LSPFileBuffer, SolidLanguageServer

from .text import column


class ExactColumns(SolidLanguageServer):
    @override
    def apply_text_edits_to_file(self, relative_path: str, edits: list[ls_types.TextEdit]) -> None:
        with self.open_file(relative_path) as file:
            lines = file.split_lines()
            for edit in edits:
                _convert(edit["range"], lines)
            super().apply_text_edits_to_file(relative_path, edits)

    @override
    def _request_raw_document_symbols(self, relative_file_path: str, file_data: LSPFileBuffer | None) -> Any:
        with self.open_file(relative_file_path) as file:
            symbols = super()._request_raw_document_symbols(relative_file_path, file_data)
            if not file.contents.isascii():
                lines = file.split_lines()
                # `selectionRange` stays as it is, since it goes back to the server.
                for symbol in _walk(symbols or []):
                    _convert(symbol["range"], lines)
            return symbols


def _walk(symbols: list[Any]) -> Iterator[Any]:
    for symbol in symbols:
        yield symbol
        yield from _walk(symbol.get("children") or [])


def _convert(span: ls_types.Range, lines: list[str]) -> None:
    for position in (span["start"], span["end"]):
        if position["line"] < len(lines):
            position["character"] = column(lines[position["line"]], position["character"])
