"""A PHP symbol's findings. The index knows the syntax, and the language server the types that the index does not."""

import contextlib
import itertools
import os

from serena.symbol import LanguageServerSymbol
from solidlsp.ls import SolidLanguageServer
from solidlsp.ls_exceptions import SolidLSPException
from solidlsp.ls_utils import PathUtils

from ...backends import php_index
from ...backends.php import Php
from ...backends.php_index import Hint, Operation, Position, Receiver
from ...editing.placement import Extent
from ...editing.plan import Plan, digest, refusal
from ...session import Session
from ...text import Document, Edit, read_bytes
from .findings import Doubt, Findings, Rank, Subject, unread

_RANKS = {"high": Rank.RECEIVER, "medium": Rank.STRING, "low": Rank.REMOTE}
_DEFINITION = "textDocument/definition"
_TYPE_DEFINITION = "textDocument/typeDefinition"


def find(
    session: Session, plan: Plan, server: SolidLanguageServer, symbol: LanguageServerSymbol, operation: Operation
) -> Findings | None:
    """`None` for what the index does not declare, such as a namespace."""
    session.index.update(session.sources)
    position = position_of(plan, symbol)
    found = session.index.ask(operation, position, symbol.name, [])
    if found and (known := hints(plan, server, found["receivers"])):
        found = session.index.ask(operation, position, symbol.name, known)
    return _convert(plan, found) if found else None


def position_of(plan: Plan, symbol: LanguageServerSymbol) -> Position:
    assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
    document = plan.read(symbol.relative_path)
    return {"file": document.path, "offset": document.byte_of(document.at_position(symbol.line, symbol.column))}


class Documents:
    """The files that a reply of the index names, if they still have the bytes that it read."""

    def __init__(self, plan: Plan, digests: dict[str, str]) -> None:
        self._by_path = {path: plan.read(path) for path, read_digest in digests.items() if read_digest}
        for path, document in self._by_path.items():
            if digest(document.content) != digests[path]:
                raise refusal(f"`{path}` has changed since it was read")

    def of(self, place: php_index.Place) -> Document:
        return self._by_path[place["file"]]

    def span(self, place: php_index.Place) -> tuple[int, int]:
        document = self.of(place)
        return document.at_byte(place["start"]), document.at_byte(place["end"])

    def doubts(self, places: list[php_index.Uncertain]) -> list[Doubt]:
        doubts = []
        for uncertain in places:
            place, reason = uncertain["place"], uncertain["reason"]
            if place["file"] in self._by_path:
                rank = _RANKS[uncertain["likelihood"]]
                doubts.append(Doubt(rank, self.of(place), *self.span(place), reason, uncertain["replacement"]))
            else:
                doubts.append(unread(place["file"], reason))
        return doubts

    def edits(self, planned: list[php_index.Edit]) -> dict[Document, list[Edit]]:
        edits: dict[Document, list[Edit]] = {}
        for edit in planned:
            edits.setdefault(self.of(edit["place"]), []).append(Edit(*self.span(edit["place"]), edit["text"]))
        _refuse_mixed_encodings(edits)
        return edits


def hints(plan: Plan, server: SolidLanguageServer, receivers: list[Receiver]) -> list[Hint]:
    if not (isinstance(server, Php) and server.knows_receivers):
        return []
    found: list[Hint] = []
    for path, in_file in itertools.groupby(receivers, key=lambda receiver: receiver["member"]["file"]):
        document = plan.read(path)
        with server.open_file(path) as file:
            for receiver in in_file:
                member, variable = receiver["member"], receiver["variable"]
                declarations = _targets(plan, server, _DEFINITION, file.uri, document, member["offset"])
                classes = []
                # Of a union, the definition is the first class's alone.
                if declarations and variable is not None:
                    classes = _targets(plan, server, _TYPE_DEFINITION, file.uri, document, variable + len("$"))
                found.append({"member": member, "declarations": declarations, "classes": classes})
    return found


def _targets(plan: Plan, server: Php, method: str, uri: str, document: Document, offset: int) -> list[Position]:
    line, character = document.position_of(document.at_byte(offset))
    place = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}
    try:
        reply = server.ask(method, place) or []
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
    documents = Documents(plan, found["digests"])
    symbol = found["symbol"]
    shared_item = documents.span(symbol["list_item"]) if symbol["list_item"] and not symbol["is_parameter"] else None
    return Findings(
        Subject(symbol["kind"], symbol["name"], symbol["family"], symbol["classes"], symbol["is_private"]),
        documents.of(symbol["extent"]),
        Extent(*documents.span(symbol["extent"]), shared_item, is_in_list=symbol["is_parameter"]),
        fills_file=symbol["fills_file"],
        uses=[(documents.of(place), documents.span(place)[0]) for place in found["uses"]],
        doubts=documents.doubts(found["uncertain"]),
        obstacles=found["obstacles"],
        edits=documents.edits(found["edits"]),
        new_path=found["new_path"],
        notes=found["notes"],
    )


def _refuse_mixed_encodings(edits: dict[Document, list[Edit]]) -> None:
    """PHP compares bytes, so `é` in Latin-1 and `é` in UTF-8 are two names."""
    by_encoding = {}
    for document, its_edits in edits.items():
        if not all(edit.text.isascii() for edit in its_edits):
            by_encoding[document.encoding] = document
    if len(by_encoding) > 1:
        files = " and ".join(f"`{document.path}` is in {encoding}" for encoding, document in by_encoding.items())
        raise refusal(f"{files}, so PHP would not take the new name for the same in both")
