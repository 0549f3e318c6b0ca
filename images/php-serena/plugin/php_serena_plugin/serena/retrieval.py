"""Finds symbols, references and problems, in place of the methods of Serena's retriever with these names."""

import os
from collections.abc import Iterator, Sequence

from serena.symbol import (
    LanguageServerSymbol,
    LanguageServerSymbolLocation,
    LanguageServerSymbolRetriever,
    ReferenceInLanguageServerSymbol,
)
from solidlsp.ls_types import Diagnostic, SymbolKind

from .. import session
from ..api import diagnostics, names
from ..api.php_names import PhpName
from ..api.refactoring import references, symbols
from . import search

_FILES_AND_FOLDERS = {SymbolKind.File, SymbolKind.Package}
_stock_find = LanguageServerSymbolRetriever.find


def find_referencing_symbols(
    self: LanguageServerSymbolRetriever,
    name_path: str,
    relative_file_path: str,
    include_body: bool = False,
    include_kinds: Sequence[SymbolKind] | None = None,
    exclude_kinds: Sequence[SymbolKind] | None = None,
) -> list[ReferenceInLanguageServerSymbol]:
    current = session.current()
    asked = symbols.ask(current, current.analyser.references, name_path, relative_file_path)
    found = _wanted_references(self, references.find(current, asked), include_kinds, exclude_kinds)
    if not (found or include_kinds or exclude_kinds):
        references.note_if_used_by_convention(current, asked)
    return found


def find_referencing_symbols_by_location(
    self: LanguageServerSymbolRetriever,
    symbol_location: LanguageServerSymbolLocation,
    include_body: bool = False,
    include_kinds: Sequence[SymbolKind] | None = None,
    exclude_kinds: Sequence[SymbolKind] | None = None,
) -> list[ReferenceInLanguageServerSymbol]:
    symbol = self.find_by_location(symbol_location)
    if symbol is None:
        raise ValueError(f"no symbol is declared at {symbol_location}")
    current = session.current()
    asked = symbols.ask_at(current, current.analyser.references, symbol) or symbol
    return _wanted_references(self, references.find(current, asked), include_kinds, exclude_kinds)


def find_implementing_symbols(
    self: LanguageServerSymbolRetriever,
    name_path: str,
    relative_file_path: str,
    include_body: bool = False,
    include_kinds: Sequence[SymbolKind] | None = None,
    exclude_kinds: Sequence[SymbolKind] | None = None,
) -> list[LanguageServerSymbol]:
    found = references.implementations(session.current(), name_path, relative_file_path)
    return [implementation for implementation in found if _is_wanted(implementation, include_kinds, exclude_kinds)]


def _is_wanted(
    symbol: LanguageServerSymbol, included: Sequence[SymbolKind] | None, excluded: Sequence[SymbolKind] | None
) -> bool:
    return (included is None or symbol.symbol_kind in included) and symbol.symbol_kind not in (excluded or ())


def _wanted_references(
    retriever: LanguageServerSymbolRetriever,
    places: list[references.Reference],
    include_kinds: Sequence[SymbolKind] | None,
    exclude_kinds: Sequence[SymbolKind] | None,
) -> list[ReferenceInLanguageServerSymbol]:
    found = references.with_symbols(retriever, places)
    return [reference for reference in found if _is_wanted(reference.symbol, include_kinds, exclude_kinds)]


def find(
    self: LanguageServerSymbolRetriever,
    name_path_pattern: str,
    include_kinds: Sequence[SymbolKind] | None = None,
    exclude_kinds: Sequence[SymbolKind] | None = None,
    substring_matching: bool = False,
    within_relative_path: str | None = None,
) -> list[LanguageServerSymbol]:
    options = (include_kinds, exclude_kinds, substring_matching, within_relative_path)
    if found := _find_name_path(self, name_path_pattern, *options):
        return found
    name = PhpName.parse(name_path_pattern)
    for name_path in name.name_paths:
        if name_path == name_path_pattern.strip("/"):
            continue
        found = _find_name_path(self, name_path, *options)
        if in_namespace := [symbol for symbol in found if name.is_in(names.namespace_of(self, symbol))]:
            return in_namespace
    # A bare word is a search, and searches leave dependencies out.
    is_a_php_name = name.namespace is not None or name.member is not None
    if substring_matching or not is_a_php_name:
        return []
    if within_relative_path and not _find_name_path(self, name.owner, None, None, False, within_relative_path):
        return []
    found = names.as_php_finds(self, name_path_pattern)
    return [symbol for symbol in found if _is_wanted(symbol, include_kinds, exclude_kinds)]


def _find_name_path(
    self: LanguageServerSymbolRetriever,
    name_path_pattern: str,
    include_kinds: Sequence[SymbolKind] | None,
    exclude_kinds: Sequence[SymbolKind] | None,
    substring_matching: bool,
    within_relative_path: str | None,
) -> list[LanguageServerSymbol]:
    place = within_relative_path or "."
    absolute = os.path.join(self.project.project_root, place)
    is_searched_folder = os.path.isdir(absolute) and not self.project.is_ignored_path(place)
    # A PHP file is named after its class, so files are found only when they are asked for.
    asks_for_files = not _FILES_AND_FOLDERS.isdisjoint(include_kinds or ())
    if asks_for_files or not is_searched_folder:
        return _stock_find(
            self, name_path_pattern, include_kinds, exclude_kinds, substring_matching, within_relative_path
        )
    folder = os.path.relpath(absolute, self.project.project_root)
    found = []
    for root in _top_level_symbols(folder, name_path_pattern, substring_matching):
        found += root.find(name_path_pattern, substring_matching, include_kinds, exclude_kinds)
    return found


def _top_level_symbols(folder: str, pattern: str, is_substring: bool) -> Iterator[LanguageServerSymbol]:
    """Those of each file in `folder` whose text could declare the name."""
    current = session.current()
    prefix = "" if folder == "." else f"{folder}/"
    for server in current.sources.servers():
        could_declare = search.text_test(pattern, is_substring, is_php=server.language_id == "php")
        for path in current.sources.served_by(server):
            if not path.startswith(prefix) or path in current.sources.skipped:
                continue
            content = current.sources.read(path)
            if content and could_declare(content):
                yield from map(LanguageServerSymbol, server.request_document_symbols(path).root_symbols)


def get_file_diagnostics(
    self: LanguageServerSymbolRetriever,
    relative_file_path: str,
    start_line: int = 0,
    end_line: int = -1,
    min_severity: int = 4,
) -> list[Diagnostic]:
    server = self.get_language_server(relative_file_path)
    found = server.request_text_document_diagnostics(relative_file_path, start_line, end_line, min_severity)
    diagnostics.soften_members_of_subtypes(session.current(), found)
    return [diagnostic for diagnostic in found if diagnostic.get("severity", diagnostics.ERROR) <= min_severity]
