"""What the language server knows of a JavaScript or TypeScript symbol. The analyser decides the rest."""

import dataclasses
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from serena.symbol import LanguageServerSymbol
from solidlsp.ls_types import SymbolKind

from ...backends import analyser
from ...backends.script_symbols import IS_ASSIGNED, IS_OF_PROTOTYPE
from ...backends.typescript import TypeScript
from ...editing.plan import Plan, refusal
from ...session import Session
from ...text import Document, Edit
from . import shapes, symbols, workspace_edits
from .change import Change, Deletion, Documents, Likelihood, Uncertain

# Beyond these, a place is listed without asking the server whose it is.
_MOST_RESOLVED = 500
_TYPESCRIPT_ENDINGS = (".ts", ".tsx", ".mts", ".cts")
_EXPORT_DEFAULT = re.compile(r"export\s+(?=default\b)")


class Place(NamedTuple):
    document: Document
    start: int


class Uses(NamedTuple):
    certain: list[Place]
    uncertain: list[Uncertain]


class _References(NamedTuple):
    own: list[Place]
    # The name of a dependency's file that has one, as when its types require a member.
    dependency: str | None


class _Resolved(NamedTuple):
    # The server leads from each to the symbol, though it gave none as a reference. It does so for CommonJS's exports.
    own: list[Uncertain]
    unknown: list[Uncertain]


def uses(session: Session, plan: Plan, symbol: LanguageServerSymbol) -> Uses:
    """Like every search, this leaves out bundles in `build` and `dist`."""
    served = set(session.sources.served_by(_server(session, symbol)))
    certain = [place for place in _references(session, plan, symbol).own if place.document.path in served]
    reply = session.analyser.script_occurrences(symbols.in_script(session, plan, symbol))
    declaration = _place_of(plan, symbol)
    lines = {(place.document, place.document.line_of(place.start) + 1) for place in certain}
    others = [
        place
        for place in Documents(plan, reply).uncertain(reply["uncertain"])
        if place.document.path in served and (place.document, place.line) not in lines
        if Place(place.document, place.start) != declaration
    ]
    own, unknown = _resolve(session, plan, symbol, others, namesakes(session, plan, symbol), passed_on=certain)
    return Uses(certain + [Place(place.document, place.start) for place in own], unknown)


def for_deletion(session: Session, plan: Plan, symbol: LanguageServerSymbol) -> Deletion:
    references, dependency = _references(session, plan, symbol)
    ranges = [_range(document, start, start + 1) for document, start in references]
    reply = session.analyser.script_deletion(symbols.in_script(session, plan, symbol), ranges, dependency)
    if reply is None:
        raise refusal(f"`{symbol.name}` is part of an expression, and no declaration; edit it with `replace_content`")
    documents = Documents(plan, reply)
    deletion = documents.deletion(reply)
    unresolved = documents.uncertain(reply["unresolved"])
    own, unknown = _resolve(session, plan, symbol, unresolved, namesakes(session, plan, symbol))
    deletion.references += [(place.document, place.start) for place in own]
    deletion.uncertain += unknown
    return deletion


def for_rename(session: Session, plan: Plan, symbol: LanguageServerSymbol, new_name: str) -> Change:
    dependency = _references(session, plan, symbol).dependency
    declared = symbols.in_script(session, plan, symbol)
    # The analyser says why such a member must keep its name.
    edits = [] if dependency and _is_member(symbol) else _server_edits(session, plan, symbol, new_name)
    reply = session.analyser.script_rename(declared, new_name, edits, dependency)
    relatives = [dataclasses.replace(place, replacement=new_name) for place in namesakes(session, plan, symbol)]
    own, unknown = _resolve(session, plan, symbol, Documents(plan, reply).uncertain(reply["unresolved"]), relatives)
    if own and symbol.symbol_root.get(IS_ASSIGNED):
        edits += [_edit(place.document, place.start, place.end, place.replacement or new_name) for place in own]
        reply = session.analyser.script_rename(declared, new_name, edits, dependency)
    elif not _is_passed_on(edits, own, new_name):
        unknown += own
    documents = Documents(plan, reply)
    for declaration in reply["inheritable"]:
        renamed = Edit(*documents.span(declaration), new_name)
        _refuse_inherited(plan, _server(session, symbol), documents.of(declaration), renamed)
    change = documents.change(reply)
    edited = {Place(document, edit.start) for document, its_edits in change.edits.items() for edit in its_edits}
    by_place = {Place(one.document, one.start): one for one in unknown + relatives}
    change.uncertain += [one for place, one in by_place.items() if place not in edited]
    change.uncertain.sort(key=lambda one: one.order)
    return change


def namesakes(session: Session, plan: Plan, symbol: LanguageServerSymbol) -> list[Uncertain]:
    """The members that may override this one or stand for it, or the reverse. The server relates none of these."""
    if not _is_member(symbol):
        return []
    server, sources = _server(session, symbol), session.sources
    word = re.compile(rb"(?<![\w$.])" + re.escape(symbol.name.encode()) + rb"(?![\w$])|\.prototype")
    found = []
    for path in sources.served_by(server):
        content = sources.read(path) or b""
        # A file that only uses the member has a dot before each mention.
        if path in sources.skipped or symbol.name.encode() not in content or not word.search(content):
            continue
        for other in map(LanguageServerSymbol, server.request_document_symbols(path).iter_symbols()):
            if other.name == symbol.name and _is_member(other) and (reason := _relation(symbol, other)):
                document, start = _place_of(plan, other)
                found.append(Uncertain(Likelihood.RECEIVER, document, start, start + len(symbol.name), reason))
    return [one for one in found if (one.document, one.start) != _place_of(plan, symbol)]


def _relation(member: LanguageServerSymbol, other: LanguageServerSymbol) -> str | None:
    if member.symbol_root.get(IS_OF_PROTOTYPE) or other.symbol_root.get(IS_OF_PROTOTYPE):
        return "a prototype may join the two members"
    if shapes.may_be_one(member.symbol_root, other.symbol_root):
        return "one of the two types may stand for the other"
    return None


def _is_member(symbol: LanguageServerSymbol) -> bool:
    return bool(symbol.symbol_root.get(IS_OF_PROTOTYPE)) or symbol.symbol_kind in (
        SymbolKind.Method,
        SymbolKind.Property,
    )


def _server(session: Session, symbol: LanguageServerSymbol) -> TypeScript:
    return cast(TypeScript, symbols.server_of(session, symbol))


def _place_of(plan: Plan, symbol: LanguageServerSymbol) -> Place:
    assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
    document = plan.read(symbol.relative_path)
    return Place(document, document.at_position(symbol.line, symbol.column))


def _place_at(session: Session, plan: Plan, location: Any) -> Place | None:
    """Gives `None` outside the project's files."""
    path, start = workspace_edits.relative_path(plan, location["uri"]), location["range"]["start"]
    if path not in session.sources.stamps:
        return None
    document = plan.read(path)
    return Place(document, document.at_position(start["line"], start["character"]))


def _range(document: Document, start: int, end: int) -> analyser.FileRange:
    return {"file": document.path, "start": document.byte_of(start), "end": document.byte_of(end)}


def _edit(document: Document, start: int, end: int, text: str) -> analyser.Edit:
    return {"range": _range(document, start, end), "text": text}


def _declarations(session: Session, plan: Plan, symbol: LanguageServerSymbol) -> set[Place]:
    """With its overloads and its other accessor, as the server's references give them."""
    in_file = _server(session, symbol).request_document_symbols(symbol.relative_path or "")
    parent = symbol.symbol_root.get("parent")
    siblings = parent["children"] if parent and parent["kind"] != SymbolKind.File else in_file.root_symbols
    found = {_place_of(plan, symbol)}
    found |= {_place_of(plan, other) for other in map(LanguageServerSymbol, siblings) if other.name == symbol.name}
    keywords = ((place.document, _EXPORT_DEFAULT.match(place.document.text, place.start)) for place in found)
    return found | {Place(document, keyword.end()) for document, keyword in keywords if keyword}


def _references(session: Session, plan: Plan, symbol: LanguageServerSymbol) -> _References:
    """Unlike `request_references`, this sees those in dependencies."""
    assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
    server = _server(session, symbol)
    server._pre_open_for_cross_file_references()
    declarations = _declarations(session, plan, symbol)
    own, dependency = [], None
    for location in server._send_references_request(symbol.relative_path, symbol.line, symbol.column) or []:
        path = workspace_edits.relative_path(plan, location["uri"])
        if path.startswith("../") or session.sources.is_dependency(path):
            dependency = os.path.basename(path)
        elif (place := _place_at(session, plan, location)) and place not in declarations:
            own.append(place)
    return _References(own, dependency)


def _server_edits(session: Session, plan: Plan, symbol: LanguageServerSymbol, new_name: str) -> list[analyser.Edit]:
    document, start = _place_of(plan, symbol)
    renamed = _server(session, symbol).request_rename_symbol_edit(document.path, *document.position_of(start), new_name)
    by_document = workspace_edits.text_edits(session.sources, plan, renamed or {})
    # It cannot see a member of a prototype, or of an object whose type it does not know. Each use is then uncertain.
    if not by_document and symbol.symbol_root.get(IS_ASSIGNED):
        return [_edit(document, start, start + len(symbol.name), new_name)]
    return [_edit(edited, edit.start, edit.end, edit.text) for edited, edits in by_document.items() for edit in edits]


def _is_passed_on(edits: list[analyser.Edit], own: list[Uncertain], new_name: str) -> bool:
    """Whether the old name stays in use for the symbol, as by `export { new as old }` or `exports.old = new`."""
    edited = {edit["range"]["file"] for edit in edits}
    return any(edit["text"] != new_name for edit in edits) or any(place.document.path in edited for place in own)


def _refuse_inherited(plan: Plan, server: TypeScript, document: Document, declaration: Edit) -> None:
    """With this declaration alone renamed, each of its references is to a member that had the new name before."""
    line, character = document.position_of(declaration.start)
    renamed = Document(document.path, document.edited([declaration]), document.encoding)
    for location in server.references_with_text(document.path, line, character, renamed.normalised()) or []:
        path = workspace_edits.relative_path(plan, location["uri"])
        if (path, location["range"]["start"]) != (document.path, {"line": line, "character": character}):
            shown_path = os.path.basename(path) if path.startswith("../") else path
            raise refusal(f"the name `{declaration.text}` is taken in `{shown_path}`")


def _resolve(
    session: Session,
    plan: Plan,
    symbol: LanguageServerSymbol,
    places: list[Uncertain],
    relatives: list[Uncertain],
    passed_on: Sequence[Place] = (),
) -> _Resolved:
    """Leaves out the places that the server gives to another symbol, unless that is one of `relatives`.

    A place can lead to a reference that declares a name too, as in `module.exports = { run }`. Those are `passed_on`.
    """
    server = _server(session, symbol)
    served = set(session.sources.served_by(server))
    asked = set([place for place in places if place.end and place.document.path in served][:_MOST_RESOLVED])
    declarations = _declarations(session, plan, symbol) | set(passed_on)
    related = {Place(relative.document, relative.start) for relative in relatives}
    resolved = _Resolved([], [])
    for place in places:
        targets = _definitions(session, plan, server, place) if place in asked else set()
        if targets & declarations:
            resolved.own.append(place)
        elif not targets or targets & related or (_is_member(symbol) and _is_in_type_literal(server, targets)):
            resolved.unknown.append(place)
    return resolved


def _is_in_type_literal(server: TypeScript, targets: set[Place | None]) -> bool:
    """The members of `{ run(): void }` have no symbols, so nothing tells which objects may stand for it."""
    for document, start in filter(None, targets):
        if document.path.endswith(_TYPESCRIPT_ENDINGS):
            declared = map(LanguageServerSymbol, server.request_document_symbols(document.path).iter_symbols())
            if document.position_of(start) not in {(one.line, one.column) for one in declared}:
                return True
    return False


def _definitions(session: Session, plan: Plan, server: TypeScript, place: Uncertain) -> set[Place | None]:
    document = place.document
    locations = server.definitions(document.path, *document.position_of(place.start)) or []
    targets = {_place_at(session, plan, location) for location in locations}
    # An import that cannot be followed leads to itself.
    return {
        target
        for target in targets
        if not (target and target.document is document and document.line_of(target.start) + 1 == place.line)
    }
