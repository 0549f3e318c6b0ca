"""What stands in front of a PHP declaration: its docblock and attributes."""

import re
from typing import NamedTuple

_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_COMMENT = r"/\*.*?\*/|//[^\n]*|#(?!\[)[^\n]*"
_ATTRIBUTE_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[\[\]]", re.DOTALL)
_COMMENT_AND_SPACE = re.compile(rf"(?:{_COMMENT})\s*", re.DOTALL)
_ATTRIBUTE_NAME = re.compile(r"(?:#\[|\)\s*,)\s*([\w\\]+)")
_FUNCTION_NAME = re.compile(r"\bfunction\s+&?(\w+)")


class _Parts(NamedTuple):
    comments: str
    # With the comments among them.
    attributes: str
    code: str


def dropped_attributes(old: str, new: str) -> list[str]:
    """Attributes in the new text stand in place of all the old ones."""
    old_names = _ATTRIBUTE_NAME.findall(_split(old.strip()).attributes)
    new_names = _ATTRIBUTE_NAME.findall(_split(new.strip()).attributes)
    if not new_names:
        return []
    return [name for name in old_names if name not in new_names]


def would_lose_preamble(old: str, new: str) -> bool:
    """Whether the docblock or attributes would go to a function that `new` puts in front of the old one."""
    old_parts = _split(old)
    signature, _, _ = old_parts.code.partition("{")
    old_function = _FUNCTION_NAME.search(signature)
    if old_function is None or not (old_parts.comments or old_parts.attributes):
        return False
    name = old_function[1]
    new_names = _FUNCTION_NAME.findall(_split(new.strip()).code)
    return name in new_names and name != new_names[0]


def keep_preamble(old: str, new: str) -> str:
    """`new`, with the old docblock if it has none and the old attributes if it has none.

    An agent that rewrites a controller's method rarely means to drop its route or its access rule.
    """
    old_parts = _split(old)
    new_parts = _split(new.strip())
    has_docblock = "/**" in new_parts.comments + new_parts.attributes
    kept_comments = "" if has_docblock else old_parts.comments
    attributes = new_parts.attributes or old_parts.attributes
    return kept_comments + new_parts.comments + attributes + new_parts.code


def _split(body: str) -> _Parts:
    first_attribute = None
    position = 0
    while True:
        if comment := _COMMENT_AND_SPACE.match(body, position):
            position = comment.end()
        elif body.startswith("#[", position) and (end := _attribute_end(body, position)):
            if first_attribute is None:
                first_attribute = position
            position = len(body) - len(body[end:].lstrip())
        else:
            break
    comments_end = position if first_attribute is None else first_attribute
    return _Parts(body[:comments_end], body[comments_end:position], body[position:])


def _attribute_end(body: str, start: int) -> int | None:
    depth = 0
    for token in _ATTRIBUTE_TOKEN.finditer(body, start + 1):
        if token.group() == "[":
            depth += 1
        elif token.group() == "]":
            depth -= 1
        if depth == 0:
            return token.end()
    return None
