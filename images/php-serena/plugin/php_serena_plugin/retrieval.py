"""Finds symbols, references and implementations, in place of the methods of Serena's retriever with these names."""

import os
from collections.abc import Sequence
from typing import Any

from serena.project import Project
from serena.symbol import LanguageServerSymbol, LanguageServerSymbolLocation, LanguageServerSymbolRetriever
from solidlsp.ls_types import SymbolKind

from . import search, session, symfony_notes
from .php_names import PhpName
from .refactoring import references

_PLACES = {SymbolKind.File, SymbolKind.Package}
_stock_find = LanguageServerSymbolRetriever.find


def find_referencing_symbols(
    self: LanguageServerSymbolRetriever,
    name_path: str,
    relative_file_path: str,
    include_body: bool = False,
    include_kinds: Sequence[SymbolKind] | None = None,
    exclude_kinds: Sequence[SymbolKind] | None = None,
) -> list[Any]:
    symbol = self.find_unique(name_path, within_relative_path=relative_file_path)
    found = _references_of(self, symbol, include_kinds, exclude_kinds)
    if not (found or include_kinds or exclude_kinds):
        root, path = self.project.project_root, symbol.relative_path or ""
        if note := symfony_notes.on_unused(root, symbol.get_name_path(), path):
            session.current().remarks.note(note)
    return found


def find_referencing_symbols_by_location(
    self: LanguageServerSymbolRetriever,
    symbol_location: LanguageServerSymbolLocation,
    include_body: bool = False,
    include_kinds: Sequence[SymbolKind] | None = None,
    exclude_kinds: Sequence[SymbolKind] | None = None,
) -> list[Any]:
    symbol = self.find_by_location(symbol_location)
    if symbol is None:
        raise ValueError(f"no symbol is declared at {symbol_location}")
    return _references_of(self, symbol, include_kinds, exclude_kinds)


def find_implementing_symbols(
    self: LanguageServerSymbolRetriever,
    name_path: str,
    relative_file_path: str,
    include_body: bool = False,
    include_kinds: Sequence[SymbolKind] | None = None,
    exclude_kinds: Sequence[SymbolKind] | None = None,
) -> list[LanguageServerSymbol]:
    symbol = self.find_unique(name_path, within_relative_path=relative_file_path)
    found = references.implementations(session.current(), self, symbol)
    return [it for it in found if _is_wanted(it, include_kinds, exclude_kinds)]


def _is_wanted(
    symbol: LanguageServerSymbol, included: Sequence[SymbolKind] | None, excluded: Sequence[SymbolKind] | None
) -> bool:
    return (included is None or symbol.symbol_kind in included) and symbol.symbol_kind not in (excluded or ())


def _references_of(
    retriever: LanguageServerSymbolRetriever,
    symbol: LanguageServerSymbol,
    include_kinds: Sequence[SymbolKind] | None,
    exclude_kinds: Sequence[SymbolKind] | None,
) -> list[Any]:
    found = references.with_symbols(retriever, references.find(session.current(), retriever, symbol))
    return [it for it in found if _is_wanted(it.symbol, include_kinds, exclude_kinds)]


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
        if name_path != name_path_pattern.strip("/") and (found := _find_name_path(self, name_path, *options)):
            return [symbol for symbol in found if name.is_in_namespace(_code_before(self.project, symbol))]
    return []


def _code_before(project: Project, symbol: LanguageServerSymbol) -> str:
    lines = project.read_file(symbol.relative_path or "").split("\n")
    return "\n".join(lines[: (symbol.line or 0) + 1])


def _find_name_path(
    self: LanguageServerSymbolRetriever,
    name_path_pattern: str,
    include_kinds: Sequence[SymbolKind] | None,
    exclude_kinds: Sequence[SymbolKind] | None,
    substring_matching: bool,
    within_relative_path: str | None,
) -> list[LanguageServerSymbol]:
    place, kinds = within_relative_path or ".", (include_kinds, exclude_kinds)
    # A PHP file is named after its class, so files are found only when they are asked for.
    is_searched = os.path.isdir(os.path.join(self.project.project_root, place)) and not self.project.is_ignored_path(
        place
    )
    if not is_searched or _PLACES & set(include_kinds or ()):
        return _stock_find(self, name_path_pattern, *kinds, substring_matching, within_relative_path)
    place = os.path.relpath(os.path.join(self.project.project_root, place), self.project.project_root)
    return [
        symbol
        for server in self.project.get_language_server_manager_or_raise().iter_language_servers()
        for root in search.top_level_symbols(
            session.current().sources, server, place, name_path_pattern, substring_matching
        )
        for symbol in LanguageServerSymbol(root).find(name_path_pattern, substring_matching, *kinds)
    ]
