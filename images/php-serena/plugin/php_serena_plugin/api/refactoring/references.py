"""The references of a symbol, each with the symbol that it stands in."""

import itertools
import os
from collections.abc import Container
from pathlib import Path
from typing import Any, NamedTuple

from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever, ReferenceInLanguageServerSymbol
from solidlsp.ls import SolidLanguageServer
from solidlsp.ls_types import Location, SymbolKind

from ...session import Session
from . import php
from .findings import listing, places, unread

_MOST_LISTED = 20


class Reference(NamedTuple):
    """As a language server counts."""

    path: str
    line: int
    column: int


def find(
    session: Session,
    retriever: LanguageServerSymbolRetriever,
    symbol: LanguageServerSymbol,
    known_lines: Container[tuple[str, int]] = (),
) -> list[Reference]:
    """The certain ones, in order. The reply names the uncertain ones, unless they are on one of `known_lines`."""
    assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
    server = retriever.get_language_server(symbol.relative_path)
    is_php = server.language_id == "php"
    findings = php.find(session, session.editor.plan(), server, symbol, "references") if is_php else None
    if findings is None:
        found = server.request_references(symbol.relative_path, symbol.line, symbol.column)
        return sorted(_reference_at(location) for location in found)
    folders = [unread(path, reason) for path, reason in session.sources.unlisted.items() if path.endswith("/")]
    doubted = places(findings.doubts + folders)
    if uncertain := [place for place in doubted if (place["file"], place["line"]) not in known_lines]:
        session.remarks.doubt(listing(f"These places may use `{symbol.name}` too:", uncertain, _MOST_LISTED), uncertain)
    return [Reference(document.path, *document.position_of(start)) for document, start in findings.uses]


def _reference_at(location: Location) -> Reference:
    start = location["range"]["start"]
    return Reference(location["relativePath"] or "", start["line"], start["character"])


def implementations(
    session: Session, retriever: LanguageServerSymbolRetriever, symbol: LanguageServerSymbol
) -> list[LanguageServerSymbol]:
    assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
    server = retriever.get_language_server(symbol.relative_path)
    if server.language_id != "php":
        found = server.request_implementing_symbols(symbol.relative_path, symbol.line, symbol.column)
        return [LanguageServerSymbol(implementation) for implementation in found]
    findings = php.find(session, session.editor.plan(), server, symbol, "implementations")
    if findings is None:
        return []
    symbols = []
    for document, start in findings.uses:
        line, column = document.position_of(start)
        if declared := server.request_symbol_at_location(document.path, line, column):
            symbols.append(LanguageServerSymbol(declared))
    return symbols


def with_symbols(
    retriever: LanguageServerSymbolRetriever, references: list[Reference]
) -> list[ReferenceInLanguageServerSymbol]:
    """Serena would read a file four times for each of its references."""
    found = []
    for path, in_file in itertools.groupby(references, key=lambda reference: reference.path):
        server = retriever.get_language_server(path)
        symbols = server.request_document_symbols(path).iter_symbols()
        containers = [symbol for symbol in symbols if _is_container(symbol)]
        for reference in in_file:
            around = [container for container in containers if _contains(container, reference)]
            innermost = max(around, key=_first_line) if around else _file_symbol(server, path)
            symbol = LanguageServerSymbol(innermost)
            found.append(ReferenceInLanguageServerSymbol(symbol, reference.line, reference.column))
    return found


def _first_line(symbol: Any) -> int:
    return int(symbol["location"]["range"]["start"]["line"])


def _is_container(symbol: Any) -> bool:
    """By Serena's own rule."""
    span = symbol["location"]["range"]
    spans_lines = SymbolKind.is_container(symbol["kind"]) and span["start"]["line"] != span["end"]["line"]
    return spans_lines or symbol["kind"] in (SymbolKind.Variable, SymbolKind.Constant)


def _contains(symbol: Any, reference: Reference) -> bool:
    start, end = symbol["location"]["range"]["start"], symbol["location"]["range"]["end"]
    return (start["line"], start["character"]) <= (reference.line, reference.column) and reference.line <= end["line"]


def _file_symbol(server: SolidLanguageServer, path: str) -> Any:
    absolute = Path(server.repository_root_path, path)
    with server.open_file(path, open_in_ls=False) as file:
        span = server._get_range_from_file_content(file.contents)
    location = {"uri": absolute.as_uri(), "range": span, "absolutePath": str(absolute), "relativePath": path}
    name = os.path.splitext(absolute.name)[0]
    return {
        "kind": SymbolKind.File,
        "range": span,
        "selectionRange": span,
        "location": location,
        "name": name,
        "children": [],
    }
