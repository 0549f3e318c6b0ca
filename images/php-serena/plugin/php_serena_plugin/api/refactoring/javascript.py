"""What tsserver knows of a JavaScript or TypeScript symbol. The analyser decides the rest."""

import os
from typing import NamedTuple

from serena.symbol import LanguageServerSymbol
from solidlsp.ls import SolidLanguageServer

from ...backends import analyser
from ...editing.plan import Plan, refusal
from ...session import Session
from ...text import Document, Edit
from . import symbols, workspace_edits
from .change import Change, Deletion, Documents, Uncertain

# Beyond these, a place is listed without asking tsserver whose it is.
_MOST_RESOLVED = 500


class _References(NamedTuple):
    own: list[analyser.FileRange]
    # The name of a dependency's file that has one, as when its types require a member.
    dependency: str | None


def for_deletion(session: Session, plan: Plan, symbol: LanguageServerSymbol) -> Deletion:
    server = symbols.server_of(session, symbol)
    own, dependency = _references(session, plan, symbol)
    reply = session.analyser.script_deletion(symbols.in_script(session, plan, symbol), own, dependency)
    if reply is None:
        raise refusal(f"`{symbol.name}` is part of an expression, and no declaration; edit it with `replace_content`")
    documents = Documents(plan, reply)
    deletion = documents.deletion(reply)
    deletion.uncertain += _without_definition(session, server, documents.uncertain(reply["unresolved"]))
    return deletion


def for_rename(session: Session, plan: Plan, symbol: LanguageServerSymbol, new_name: str) -> Change:
    assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
    server = symbols.server_of(session, symbol)
    dependency = _references(session, plan, symbol).dependency
    renamed = server.request_rename_symbol_edit(symbol.relative_path, symbol.line, symbol.column, new_name)
    edits: list[analyser.Edit] = [
        {"range": _range(document, edit.start, edit.end), "text": edit.text}
        for document, its_edits in workspace_edits.text_edits(session.sources, plan, renamed or {}).items()
        for edit in its_edits
    ]
    reply = session.analyser.script_rename(symbols.in_script(session, plan, symbol), new_name, edits, dependency)
    documents = Documents(plan, reply)
    for declaration in reply["inheritable"]:
        _refuse_inherited(plan, server, documents.of(declaration), Edit(*documents.span(declaration), new_name))
    change = documents.change(reply)
    change.uncertain += _without_definition(session, server, documents.uncertain(reply["unresolved"]))
    change.uncertain.sort(key=lambda one: one.order)
    return change


def _range(document: Document, start: int, end: int) -> analyser.FileRange:
    return {"file": document.path, "start": document.byte_of(start), "end": document.byte_of(end)}


def _references(session: Session, plan: Plan, symbol: LanguageServerSymbol) -> _References:
    """Unlike `request_references`, this sees those in dependencies."""
    assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
    server = symbols.server_of(session, symbol)
    server._pre_open_for_cross_file_references()
    with server.open_file(symbol.relative_path):
        places = server._send_references_request(symbol.relative_path, symbol.line, symbol.column) or []
    own, dependency = [], None
    for place in places:
        path, start = workspace_edits.relative_path(plan, place["uri"]), place["range"]["start"]
        if path.startswith("../") or session.sources.is_dependency(path):
            dependency = os.path.basename(path)
        elif path in session.sources.stamps:
            document = plan.read(path)
            index = document.at_position(start["line"], start["character"])
            own.append(_range(document, index, index + 1))
    return _References(own, dependency)


def _refuse_inherited(plan: Plan, server: SolidLanguageServer, document: Document, declaration: Edit) -> None:
    """With this declaration alone renamed, each of its references is to a member that had the new name before."""
    line, character = document.position_of(declaration.start)
    renamed = Document(document.path, document.edited([declaration]), document.encoding)
    with server.open_file(document.path) as file:

        def show(shown: Document) -> None:
            file.version += 1
            version = {"uri": file.uri, "version": file.version}
            changed = {"textDocument": version, "contentChanges": [{"text": shown.normalised()}]}
            server.server.notify.did_change_text_document(changed)  # type: ignore[arg-type]

        try:
            show(renamed)
            places = server._send_references_request(document.path, line, character) or []
        finally:
            show(document)
    for place in places:
        if (place["uri"], place["range"]["start"]) != (file.uri, {"line": line, "character": character}):
            path = workspace_edits.relative_path(plan, place["uri"])
            shown_path = os.path.basename(path) if path.startswith("../") else path
            raise refusal(f"the name `{declaration.text}` is taken in `{shown_path}`")


def _without_definition(session: Session, server: SolidLanguageServer, places: list[Uncertain]) -> list[Uncertain]:
    """The places that tsserver gives to no symbol, as on a receiver of type `any`."""
    served = set(session.sources.served_by(server))
    asked = [place for place in places if place.end and place.document.path in served][:_MOST_RESOLVED]
    resolved = {place for place in asked if _has_definition(server, place.document, place.start)}
    return [place for place in places if place not in resolved]


def _has_definition(server: SolidLanguageServer, document: Document, index: int) -> bool:
    line, character = document.position_of(index)
    with server.open_file(document.path) as file:
        place = {"textDocument": {"uri": file.uri}, "position": {"line": line, "character": character}}
        targets = server.server.send.definition(place)  # type: ignore[arg-type]
    # An import that cannot be followed leads to itself.
    return any(not _is_at(target, file.uri, line) for target in targets or [])


def _is_at(target: object, uri: str, line: int) -> bool:
    return isinstance(target, dict) and target.get("uri") == uri and target["range"]["start"]["line"] == line
