"""Whether two members of one name may be one, since TypeScript's types are structural.

An object needs no `implements` to stand for an interface, and the server relates no members that lack one.
"""

import re

from solidlsp.ls_types import SymbolKind, UnifiedSymbolInformation

_WORD = re.compile(r"[\w$]+")
_CLASS = re.compile(r"\A[^{=]*\bclass\b")
_MIXIN = re.compile(r"class\s+extends\b")
_HAS_MORE_MEMBERS = re.compile(r"\bextends\b|\.\.\.")


def may_be_one(member: UnifiedSymbolInformation, other: UnifiedSymbolInformation) -> bool:
    owner, others_owner = member.get("parent"), other.get("parent")
    if not owner or not others_owner or owner is others_owner:
        return False
    return _may_stand_for(owner, others_owner) or _may_stand_for(others_owner, owner)


def _may_stand_for(value: UnifiedSymbolInformation, expected: UnifiedSymbolInformation) -> bool:
    if expected["kind"] not in (SymbolKind.Interface, SymbolKind.Class):
        return False
    # A mixin extends whichever class it is given.
    if _MIXIN.match(_text_of(value)):
        return True
    # Classes share names all the time, and one is rarely given where another is expected.
    if _is_class(expected) and value["kind"] in (SymbolKind.Interface, SymbolKind.Class):
        return False
    text = _text_of(value)
    required = {member["name"] for member in expected["children"] if _is_required(member)}
    return bool(_HAS_MORE_MEMBERS.search(text)) or required <= set(_WORD.findall(text))


def _is_class(symbol: UnifiedSymbolInformation) -> bool:
    """The server gives a type alias that kind too."""
    return symbol["kind"] == SymbolKind.Class and bool(_CLASS.match(_text_of(symbol)))


def _is_required(member: UnifiedSymbolInformation) -> bool:
    name = member["name"]
    is_named = member["kind"] != SymbolKind.Constructor and bool(_WORD.fullmatch(name))
    return is_named and not re.search(rf"\b(?:static|private)\b|{re.escape(name)}\s*\?", _text_of(member).split("(")[0])


def _text_of(symbol: UnifiedSymbolInformation) -> str:
    body = symbol.get("body")
    return body.get_text() if body else ""
