"""Where an inserted declaration goes, and what a deleted one takes with it. The same for every language."""

import re
from dataclasses import dataclass

from ..text import BYTE_ORDER_MARK, Document, Edit

_BLANK_OR_COMMENT = re.compile(r"[ \t]*(//.*|#(?!\[).*|/\*((?!\*/).)*\*/[ \t]*)?")
_LINE_COMMENT = re.compile(r"[ \t]*(//|#(?![\[!\w]))")
_COMMA = re.compile(r"\s*,")
# What can span lines, and must keep its white space. Comments are matched only so that their quotes are not.
_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|(?P<text>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`"""
    r"""|<<<[ \t]*['"]?(?P<label>\w+).*?\n[ \t]*(?P=label)\b)""",
    re.DOTALL,
)


@dataclass(frozen=True)
class Extent:
    """A whole declaration, with its docblock."""

    start: int
    end: int
    # In `const A = 1, B = 2;`, the range that takes this one away.
    shared_item: tuple[int, int] | None = None
    # Whether commas part it from its neighbours, as in an enum of TypeScript or a list of parameters.
    is_in_list: bool = False
    # Whether the code before it and the code after it would run together, as JavaScript without semicolons can.
    parts_neighbours: bool = False


def delete(document: Document, extent: Extent) -> Edit:
    if extent.shared_item:
        return Edit(*extent.shared_item, "")
    if extent.parts_neighbours:
        return Edit(extent.start, extent.end, ";")
    end = _end_with_comma(document, extent)
    has_own_lines = _indent(document, extent.start) is not None and _ends_its_line(document, end)
    if has_own_lines:
        return _delete_lines(document, document.line_of(extent.start), document.line_of(end))
    return _delete_within_line(document, extent, end)


def _delete_lines(document: Document, first: int, last: int) -> Edit:
    # The empty lines after it go too, unless they alone part its neighbours.
    line_above = document.line(first - 1).strip() if first else ""
    if not line_above or line_above.endswith(("{", "(", "<?php")):
        while document.line_start(last + 1) < len(document.text) and not document.line(last + 1).strip():
            last += 1
    return Edit(_start_of_line(document, first), document.line_start(last + 1), "")


def _delete_within_line(document: Document, extent: Extent, end: int) -> Edit:
    """`end` is after the declaration's comma, if it has one."""
    before = document.text[: extent.start]
    is_last_in_list = extent.is_in_list and end == extent.end
    if is_last_in_list and before.rstrip().endswith(","):
        return Edit(before.rindex(","), end, "")
    rest_of_line = _rest_of_line(document, end)
    if rest_of_line.strip():
        spaces = len(rest_of_line) - len(rest_of_line.lstrip(" \t"))
        return Edit(extent.start, end + spaces, "")
    return Edit(len(before.rstrip(" \t")), end, "")


def insert_before(document: Document, extent: Extent, body: str, is_spaced: bool) -> list[Edit]:
    """`is_spaced` says whether such declarations are parted by an empty line."""
    code = body.rstrip()
    trailing_space = body[len(code) :]
    if extent.is_in_list:
        code = _with_comma(code)
    indent = _indent(document, extent.start)
    if indent is None:
        return [Edit(extent.start, extent.start, code.strip() + _gap_after(code))]
    line = document.line_of(extent.start)
    while line and _speaks_of_next_line(document.line(line - 1)):
        line -= 1
    place = _start_of_line(document, line)
    empty_lines = max(1 if is_spaced else 0, trailing_space.count("\n") - 1)
    return [Edit(place, place, indented(code, indent) + "\n" + "\n" * empty_lines)]


def insert_after(document: Document, extent: Extent, body: str, is_spaced: bool) -> list[Edit]:
    code = body.strip("\r\n")
    end = _end_with_comma(document, extent)
    edits = []
    if extent.is_in_list and end == extent.end:
        edits.append(Edit(end, end, ","))
    elif extent.is_in_list:
        code = _with_comma(code)
    if not _ends_its_line(document, end):
        return [*edits, Edit(end, end, " " + code.strip() + _gap_after(code).strip(" "))]

    leading_line_ends = body.removesuffix(body.lstrip("\r\n"))
    empty_lines = max(1 if is_spaced else 0, leading_line_ends.count("\n"))
    first_line = document.line(document.line_of(extent.start)).lstrip(BYTE_ORDER_MARK)
    indent = first_line.removesuffix(first_line.lstrip())
    place = document.line_start(document.line_of(end) + 1)
    missing_line_end = "" if document.text.endswith(("\n", "\r"), 0, place) else "\n"
    inserted = missing_line_end + "\n" * empty_lines + indented(code, indent) + "\n"
    return [*edits, Edit(place, place, inserted)]


def indented(code: str, indent: str) -> str:
    """Code that comes without indentation gets that of its place."""
    lines = code.split("\n")
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if not indent or lines[first].startswith((" ", "\t")):
        return code
    # A symbol's body lacks the indentation of its first line alone.
    later_lines = lines[first + 1 :]
    if later_lines and all(line.startswith(indent) for line in later_lines if line.strip()):
        lines[first] = indent + lines[first]
        return "\n".join(lines)
    verbatim = _lines_inside_strings(code)
    for number, line in enumerate(lines):
        if line.strip() and number not in verbatim:
            lines[number] = indent + line
    return "\n".join(lines)


def _lines_inside_strings(code: str) -> set[int]:
    """Those that begin inside a string or a heredoc."""
    numbers: set[int] = set()
    for token in _TOKEN.finditer(code):
        if token["text"]:
            first = code.count("\n", 0, token.start())
            last = code.count("\n", 0, token.end())
            numbers.update(range(first + 1, last + 1))
    return numbers


def _speaks_of_next_line(line: str) -> bool:
    """As `// eslint-disable-next-line` does. TypeScript's `///` speaks of the file."""
    return _LINE_COMMENT.match(line) is not None and "///" not in line


def _start_of_line(document: Document, line: int) -> int:
    """A byte order mark must stay first in its file."""
    if line == 0 and document.text.startswith(BYTE_ORDER_MARK):
        return len(BYTE_ORDER_MARK)
    return document.line_start(line)


def _rest_of_line(document: Document, index: int) -> str:
    next_line = document.line_of(index) + 1
    return document.text[index : document.line_start(next_line)].rstrip("\r\n")


def _indent(document: Document, index: int) -> str | None:
    """`None` if code stands before `index` on its line."""
    line_start = document.line_start(document.line_of(index))
    before = document.text[line_start:index].lstrip(BYTE_ORDER_MARK)
    return None if before.strip() else before


def _ends_its_line(document: Document, index: int) -> bool:
    rest = _rest_of_line(document, index)
    return _BLANK_OR_COMMENT.fullmatch(rest) is not None and "?>" not in rest


def _end_with_comma(document: Document, extent: Extent) -> int:
    comma = _COMMA.match(document.text, extent.end) if extent.is_in_list else None
    return comma.end() if comma else extent.end


def _with_comma(code: str) -> str:
    return code if code.endswith(",") else f"{code},"


def _gap_after(code: str) -> str:
    """A line comment would take in what follows it, and JavaScript ends a statement at a line's end."""
    is_closed = code.rstrip().endswith(("}", ";", ",")) and "//" not in code and "#" not in code
    return " " if is_closed else "\n"
