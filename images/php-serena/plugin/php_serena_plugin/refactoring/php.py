"""A PHP symbol's findings. The index knows the syntax, and the language server the types that the index does not."""

import contextlib
import itertools
import os
from typing import Any

from serena.symbol import LanguageServerSymbol
from solidlsp.ls import SolidLanguageServer
from solidlsp.ls_exceptions import SolidLSPException
from solidlsp.ls_utils import PathUtils

from .. import php_index
from ..editing.placement import Extent
from ..editing.plan import Plan, digest, refusal
from ..php import Php
from ..php_index import Hint, Operation, Position, Receiver
from ..session import Session
from ..text import Document, Edit, read_bytes
from .findings import Doubt, Findings, Rank, Subject, unread

_RANKS = {"high": Rank.RECEIVER, "medium": Rank.STRING, "low": Rank.REMOTE}


def find(
    session: Session, plan: Plan, server: SolidLanguageServer, symbol: LanguageServerSymbol, operation: Operation
) -> Findings | None:
    """`None` for what the index does not declare, such as a namespace."""
    assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
    session.index.update(session.sources)
    document = plan.read(symbol.relative_path)
    offset = document.byte_of(document.at_position(symbol.line, symbol.column))
    position: Position = {"file": document.path, "offset": offset}
    found = session.index.ask(operation, position, symbol.name, [])
    if found and found["receivers"] and isinstance(server, Php) and server.knows_receivers:
        hints = _hints(plan, server, found["receivers"])
        found = session.index.ask(operation, position, symbol.name, hints)
    return _convert(plan, found) if found else None


def _hints(plan: Plan, server: SolidLanguageServer, receivers: list[Receiver]) -> list[Hint]:
    send = server.server.send
    hints: list[Hint] = []
    for path, in_file in itertools.groupby(receivers, key=lambda receiver: receiver["member"]["file"]):
        document = plan.read(path)
        with server.open_file(path) as file:
            for receiver in in_file:
                member, variable = receiver["member"], receiver["variable"]
                declarations = _targets(plan, send.definition, file.uri, document, member["offset"])
                classes = []
                # Of a union, the definition is the first class's alone.
                if declarations and variable is not None:
                    classes = _targets(plan, send.type_definition, file.uri, document, variable + len("$"))
                hints.append({"member": member, "declarations": declarations, "classes": classes})
    return hints


def _targets(plan: Plan, request: Any, uri: str, document: Document, offset: int) -> list[Position]:
    line, character = document.position_of(document.at_byte(offset))
    try:
        reply = request({"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}) or []
    except SolidLSPException as error:
        if error.is_language_server_terminated():
            raise
        return []
    positions: list[Position] = []
    for location in reply if isinstance(reply, list) else [reply]:
        absolute = PathUtils.uri_to_path(location.get("uri") or location["targetUri"])
        start = (location.get("range") or location["targetSelectionRange"])["start"]
        # PHP's own classes have no file, and a linked package can lie outside the project.
        with contextlib.suppress(OSError):
            is_inside = os.path.realpath(absolute).startswith(f"{plan.root}/")
            path = os.path.relpath(absolute, plan.root)
            target = plan.read(path) if is_inside else Document(path, read_bytes(absolute), plan.encoding)
            index = target.at_position(start["line"], start["character"])
            positions.append({"file": target.path, "offset": target.byte_of(index)})
    return positions


def _convert(plan: Plan, found: php_index.Findings) -> Findings:
    documents = {path: plan.read(path) for path, read_digest in found["digests"].items() if read_digest}
    for path, document in documents.items():
        if digest(document.content) != found["digests"][path]:
            raise refusal(f"`{path}` has changed since it was read")

    def span(place: php_index.Place) -> tuple[int, int]:
        document = documents[place["file"]]
        return document.at_byte(place["start"]), document.at_byte(place["end"])

    symbol = found["symbol"]
    shared_item = span(symbol["list_item"]) if symbol["list_item"] and not symbol["is_parameter"] else None
    findings = Findings(
        Subject(symbol["kind"], symbol["name"], symbol["family"], symbol["classes"], symbol["is_private"]),
        documents[symbol["extent"]["file"]],
        Extent(*span(symbol["extent"]), shared_item, is_in_list=symbol["is_parameter"]),
        fills_file=symbol["fills_file"],
        uses=[(documents[place["file"]], span(place)[0]) for place in found["uses"]],
        obstacles=found["obstacles"],
        new_path=found["new_path"],
        notes=found["notes"],
    )
    for uncertain in found["uncertain"]:
        path, reason = uncertain["place"]["file"], uncertain["reason"]
        if path in documents:
            rank = _RANKS[uncertain["likelihood"]]
            start, end = span(uncertain["place"])
            findings.doubts.append(Doubt(rank, documents[path], start, end, reason, uncertain["replacement"]))
        else:
            findings.doubts.append(unread(path, reason))
    for edit in found["edits"]:
        document = documents[edit["place"]["file"]]
        start, end = span(edit["place"])
        findings.edits.setdefault(document, []).append(Edit(start, end, edit["text"]))
    _refuse_mixed_encodings(findings.edits)
    return findings


def _refuse_mixed_encodings(edits: dict[Document, list[Edit]]) -> None:
    """PHP compares bytes, so `é` in Latin-1 and `é` in UTF-8 are two names."""
    by_encoding = {}
    for document, its_edits in edits.items():
        if not all(edit.text.isascii() for edit in its_edits):
            by_encoding[document.encoding] = document
    if len(by_encoding) > 1:
        files = " and ".join(f"`{document.path}` is in {encoding}" for encoding, document in by_encoding.items())
        raise refusal(f"{files}, so PHP would not take the new name for the same in both")
