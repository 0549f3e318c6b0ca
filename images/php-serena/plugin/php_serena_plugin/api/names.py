"""From a name, as Serena or PHP spells it, to the one symbol that it means. A miss says what is near."""

import difflib
import re

from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever
from solidlsp.ls_types import SymbolKind

from .. import session
from ..editing.plan import refusal
from .php_names import PhpName, namespace_after

CLASS_LIKE = {SymbolKind.Class, SymbolKind.Enum, SymbolKind.Interface, SymbolKind.Struct}
_MOST_SUGGESTED = 5
_MOST_LISTED = 20
_DECLARED = re.compile(rb"\b(?:class|interface|trait|enum|function|const|case)\s+&?([A-Za-z_]\w*)")


def find_unique(
    self: LanguageServerSymbolRetriever,
    name_path_pattern: str,
    include_kinds: list[SymbolKind] | None = None,
    exclude_kinds: list[SymbolKind] | None = None,
    substring_matching: bool = False,
    within_relative_path: str | None = None,
) -> LanguageServerSymbol:
    found = self.find(name_path_pattern, include_kinds, exclude_kinds, substring_matching, within_relative_path)
    if not (found or within_relative_path):
        found = as_php_finds(self, name_path_pattern)
    if not found:
        advice = near(self, name_path_pattern, within_relative_path)
        raise ValueError(f"No symbol matching '{name_path_pattern}' found. {advice}".strip())
    if len(found) == 1:
        return found[0]
    # `Role` means the class, and not also `Kind/Role`. Across files, `light` is no more a function than a method.
    exact = [symbol for symbol in found if symbol.get_name_path() in PhpName.parse(name_path_pattern).name_paths]
    is_in_one_file = len({symbol.relative_path for symbol in found}) == 1
    if len(exact) == 1 and (is_in_one_file or exact[0].symbol_kind in CLASS_LIKE):
        return exact[0]
    heading = f"Found multiple {len(found)} symbols matching '{name_path_pattern}'. Give a full name, or the path:"
    raise ValueError("\n".join([heading, *_listed(self, found)]))


def to_edit(retriever: LanguageServerSymbolRetriever, name: str, path: str) -> LanguageServerSymbol:
    """An edit never follows a name into a supertype or a dependency."""
    symbol = retriever.find_unique(name, within_relative_path=path or None)
    declaring = symbol.relative_path or ""
    parent = symbol.get_parent()
    asked = PhpName.parse(name)
    is_php = session.current().sources.is_php(declaring)
    if is_php and asked.member and parent and "." not in asked.owner and parent.name.lower() != asked.owner.lower():
        raise refusal(f"`{name}` is inherited; to change it, name `{full_name(retriever, symbol)}`")
    if not path and session.current().sources.is_dependency(declaring):
        raise refusal(f"`{declaring}` belongs to a dependency")
    return symbol


def as_php_finds(retriever: LanguageServerSymbolRetriever, pattern: str) -> list[LanguageServerSymbol]:
    """Also in another letter case, in a dependency, through a class that inherits it, or by a service's id."""
    current = session.current()
    if not current.has_php:
        return []
    name = PhpName.parse(pattern)
    spellings = [name.as_in_php()]
    if "." in name.owner and name.member:
        services = current.symfony("list", listing="services", name=name.owner)["results"]
        spellings = [f"{service['class']}::{name.member}" for service in services if service.get("class")]
    found = []
    for spelling in spellings:
        for path, name_path in current.analyser.locate(spelling)["declarations"]:
            symbols = retriever.get_language_server(path).request_document_symbols(path).root_symbols
            found += [match for root in symbols for match in LanguageServerSymbol(root).find(name_path)]
    return found


def near(retriever: LanguageServerSymbolRetriever, pattern: str, path: str | None) -> str:
    """A sentence or two, or nothing."""
    name = PhpName.parse(pattern)
    elsewhere = retriever.find(name.name_paths[0]) if path or name.namespace is not None else []
    elsewhere = elsewhere or as_php_finds(retriever, pattern)
    if elsewhere:
        return "\n".join(["There is:", *_listed(retriever, elsewhere[:_MOST_SUGGESTED])])
    current = session.current()
    members = current.analyser.locate(name.as_in_php())["members"] if name.member and current.has_php else []
    if members:
        by_member = {member.partition("::")[2]: member for member in reversed(members)}
        close = [by_member[member] for member in _closest(name.member or "", set(by_member))]
    else:
        declared = _declared_names()
        is_member_missing = name.member is not None and name.owner in declared
        close = _closest(name.member or "" if is_member_missing else name.owner, declared)
    return f"Did you mean `{'`, `'.join(close)}`?" if close else ""


def _declared_names() -> set[str]:
    sources = session.current().sources
    names: set[bytes] = set()
    for server in sources.servers():
        for path in sources.served_by(server):
            names.update(_DECLARED.findall(sources.read(path) or b""))
    return {name.decode() for name in names}


def _closest(wanted: str, names: set[str]) -> list[str]:
    def key(name: str) -> str:
        return name.lstrip("$").lower()

    by_key = {key(name): name for name in sorted(names)}
    close = difflib.get_close_matches(key(wanted), by_key, _MOST_SUGGESTED, cutoff=0.7)
    holding = sorted((other for other in by_key if key(wanted) in other and other not in close), key=len)
    return [by_key[other] for other in [*close, *holding][:_MOST_SUGGESTED]]


def _listed(retriever: LanguageServerSymbolRetriever, symbols: list[LanguageServerSymbol]) -> list[str]:
    lines = [
        f"{symbol.relative_path}:{(symbol.line or 0) + 1} {full_name(retriever, symbol)}"
        for symbol in symbols[:_MOST_LISTED]
    ]
    return lines + [f"and {len(symbols) - _MOST_LISTED} more"] * (len(symbols) > _MOST_LISTED)


def namespace_of(retriever: LanguageServerSymbolRetriever, symbol: LanguageServerSymbol) -> str:
    lines = retriever.project.read_file(symbol.relative_path or "").split("\n")
    return namespace_after("\n".join(lines[: (symbol.line or 0) + 1]))


def full_name(retriever: LanguageServerSymbolRetriever, symbol: LanguageServerSymbol) -> str:
    """In PHP's own spelling, if it is PHP."""
    if not session.current().sources.is_php(symbol.relative_path or ""):
        return symbol.get_name_path()
    name = symbol.get_name_path().replace("/", "::")
    namespace = namespace_of(retriever, symbol)
    return f"{namespace}\\{name}" if namespace else name
