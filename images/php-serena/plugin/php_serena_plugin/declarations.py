"""What stands in front of a PHP declaration: its docblock and attributes."""

import re

_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_COMMENT = r"/\*.*?\*/|//[^\n]*|#(?!\[)[^\n]*"
_ATTRIBUTE_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[\[\]]", re.DOTALL)
_COMMENT_AND_SPACE = re.compile(rf"(?:{_COMMENT})\s*", re.DOTALL)
_ATTRIBUTE_NAME = re.compile(r"(?:#\[|\)\s*,)\s*([\w\\]+)")
_FUNCTION_NAME = re.compile(r"\bfunction\s+&?(\w+)")


def dropped_attributes(old: str, new: str) -> list[str]:
    """Attributes in the new text stand in place of all the old ones."""
    before, after = (_ATTRIBUTE_NAME.findall(_split(body.strip())[1]) for body in (old, new))
    return [name for name in before if after and name not in after]


def would_lose_preamble(old: str, new: str) -> bool:
    """Whether the docblock or attributes would go to a function that `new` puts in front of the old one."""
    (comments, attributes, code), functions = _split(old), _FUNCTION_NAME.findall(_split(new.strip())[2])
    own = _FUNCTION_NAME.search(code.partition("{")[0])
    return bool((comments or attributes) and own and own[1] in functions[1:] and own[1] != functions[0])


def keep_preamble(old: str, new: str) -> str:
    """`new`, with the old docblock if it has none and the old attributes if it has none.

    An agent that rewrites a controller's method rarely means to drop its route or its access rule.
    """
    (old_comments, old_attributes, _), (comments, attributes, rest) = _split(old), _split(new.strip())
    docblock = "" if "/**" in comments + attributes else old_comments
    return docblock + comments + (attributes or old_attributes) + rest


def _split(body: str) -> tuple[str, str, str]:
    """Leading comments, then attributes with the comments among them, then the declaration itself."""
    first_attribute, position = None, 0
    while True:
        if comment := _COMMENT_AND_SPACE.match(body, position):
            position = comment.end()
        elif body.startswith("#[", position) and (end := _attribute_end(body, position)):
            first_attribute = position if first_attribute is None else first_attribute
            position = len(body) - len(body[end:].lstrip())
        else:
            middle = position if first_attribute is None else first_attribute
            return body[:middle], body[middle:position], body[position:]


def _attribute_end(body: str, start: int) -> int | None:
    depth = 0
    for token in _ATTRIBUTE_TOKEN.finditer(body, start + 1):
        depth += {"[": 1, "]": -1}.get(token.group(), 0)
        if depth == 0:
            return token.end()
    return None


def docblock_start(lines: list[str], line: int, column: int) -> tuple[int, int]:
    """Where the docblock directly in front of this place begins, or else this place."""
    before = "\n".join([*lines[:line], lines[line][:column]]).rstrip()
    start = before.rfind("/**")
    if start < 0 or before.find("*/", start + 2) != len(before) - 2:
        return line, column
    return before.count("\n", 0, start), start - before.rfind("\n", 0, start) - 1
