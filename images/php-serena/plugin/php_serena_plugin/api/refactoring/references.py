"""The references of a symbol, each with the symbol that it stands in."""

import itertools
import os
from pathlib import Path
from typing import Any, NamedTuple

from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever, ReferenceInLanguageServerSymbol
from solidlsp.ls import SolidLanguageServer
from solidlsp.ls_types import Location, SymbolKind

from ...backends import analyser
from ...session import Session
from . import javascript, symbols
from .change import Documents, Uncertain, listing, places

_MOST_LISTED = 20


class Reference(NamedTuple):
    """As a language server counts."""

    path: str
    line: int
    column: int


def find(session: Session, found: analyser.References | LanguageServerSymbol) -> list[Reference]:
    """The certain ones, in order. The reply names the uncertain ones."""
    plan = session.editor.plan()
    if not isinstance(found, LanguageServerSymbol):
        documents = Documents(plan, found)
        name = symbols.own_name(found["symbol"]["name_path"])
        _doubt(session, f"These places may use `{name}` too:", documents.uncertain(found["uncertain"]))
        starts = documents.starts(found["certain"])
        return [Reference(document.path, *document.position_of(start)) for document, start in starts]
    if symbols.is_php(session, found):
        assert found.relative_path is not None and found.line is not None and found.column is not None
        locations = symbols.server_of(session, found).request_references(found.relative_path, found.line, found.column)
        return sorted(_reference_at(location) for location in locations)
    certain, uncertain = javascript.uses(session, plan, found)
    _doubt(session, f"These places may use `{found.name}` too:", uncertain)
    return sorted({Reference(document.path, *document.position_of(start)) for document, start in certain})


def _doubt(session: Session, heading: str, uncertain: list[Uncertain]) -> None:
    if listed := places(uncertain):
        session.remarks.doubt(listing(heading, listed, _MOST_LISTED), listed)


def note_if_used_by_convention(session: Session, found: analyser.References | LanguageServerSymbol) -> None:
    """For a symbol that has no explicit reference."""
    reply = session.analyser.references(symbols.script(found)) if isinstance(found, LanguageServerSymbol) else found
    if reply and (link := reply["by_convention"]):
        name_path, path = reply["symbol"]["name_path"], reply["symbol"]["file"]
        how = "is" if link["is_certain"] else "may be"
        session.remarks.note(
            f"`{name_path}` has no explicit reference, but {how} used by convention: {link['kind']}, at "
            f"{link['file']}:{link['line']}. `s.symfony.usages({name_path!r}, {path!r})` lists every use."
        )


def _reference_at(location: Location) -> Reference:
    start = location["range"]["start"]
    return Reference(location["relativePath"] or "", start["line"], start["character"])


def implementations(session: Session, name_path: str, path: str) -> list[LanguageServerSymbol]:
    found = symbols.ask(session, session.analyser.implementations, name_path, path)
    if isinstance(found, LanguageServerSymbol):
        assert found.relative_path is not None and found.line is not None and found.column is not None
        if symbols.is_php(session, found):
            return []
        _doubt(session, "These may implement it too:", javascript.namesakes(session, session.editor.plan(), found))
        server = symbols.server_of(session, found)
        implementing = server.request_implementing_symbols(found.relative_path, found.line, found.column)
        return [LanguageServerSymbol(implementation) for implementation in implementing]
    server = symbols.retriever(session).get_language_server(found["symbol"]["file"])
    starts = Documents(session.editor.plan(), found).starts(found["certain"])
    declared = (
        server.request_symbol_at_location(document.path, *document.position_of(start)) for document, start in starts
    )
    return [LanguageServerSymbol(symbol) for symbol in declared if symbol]


def with_symbols(
    retriever: LanguageServerSymbolRetriever, references: list[Reference]
) -> list[ReferenceInLanguageServerSymbol]:
    """Serena would read a file four times for each of its references."""
    found = []
    for path, in_file in itertools.groupby(references, key=lambda reference: reference.path):
        server = retriever.get_language_server(path)
        declared = server.request_document_symbols(path).iter_symbols()
        containers = [symbol for symbol in declared if _is_container(symbol)]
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
