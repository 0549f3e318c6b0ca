"""Where an inserted declaration goes, and what a deleted one takes with it. The same for every language."""

import re
from dataclasses import dataclass

from ..text import Document, Edit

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
    text, start, end = document.text, extent.start, _end_with_comma(document, extent)
    first, last = document.line_of(start), document.line_of(end)
    if _indent(document, start) is None or not _ends_its_line(document, end):
        if extent.is_in_list and end == extent.end and text[:start].rstrip().endswith(","):
            return Edit(len(text[:start].rstrip()) - 1, end, "")
        rest = text[end : document.line_start(last + 1)]
        if rest.strip():
            return Edit(start, end + len(rest) - len(rest.lstrip(" \t")), "")
        return Edit(len(text[:start].rstrip(" \t")), end, "")
    # The empty lines after it go too, unless they alone part its neighbours.
    above = document.line(first - 1).strip() if first else ""
    if not above or above.endswith(("{", "(", "<?php")):
        while document.line_start(last + 1) < len(text) and not document.line(last + 1).strip():
            last += 1
    return Edit(max(document.line_start(first), int(text.startswith("\ufeff"))), document.line_start(last + 1), "")


def insert_before(document: Document, extent: Extent, body: str, is_spaced: bool) -> list[Edit]:
    """`is_spaced` says whether such declarations are parted by an empty line."""
    code = _with_comma(body.rstrip()) if extent.is_in_list else body.rstrip()
    indent = _indent(document, extent.start)
    if indent is None:
        return [Edit(extent.start, extent.start, code.strip() + _gap_after(code))]
    empty_lines = max(int(is_spaced), body[len(body.rstrip()) :].count("\n") - 1)
    line = document.line_of(extent.start)
    # A comment directly above, such as `// eslint-disable-next-line`, speaks of the declaration.
    while line and _LINE_COMMENT.match(document.line(line - 1)) and "///" not in document.line(line - 1):
        line -= 1
    place = max(document.line_start(line), int(document.text.startswith("\ufeff")))
    return [Edit(place, place, indented(code, indent) + "\n" * (1 + empty_lines))]


def insert_after(document: Document, extent: Extent, body: str, is_spaced: bool) -> list[Edit]:
    code, end, edits = body.lstrip("\r\n").rstrip("\r\n"), _end_with_comma(document, extent), []
    if extent.is_in_list and end == extent.end:
        edits.append(Edit(end, end, ","))
    elif extent.is_in_list:
        code = _with_comma(code)
    if not _ends_its_line(document, end):
        return [*edits, Edit(end, end, " " + code.strip() + _gap_after(code).strip(" "))]
    empty_lines = max(int(is_spaced), body[: len(body) - len(body.lstrip("\r\n"))].count("\n"))
    first_line = document.line(document.line_of(extent.start)).lstrip("\ufeff")
    indent = first_line[: len(first_line) - len(first_line.lstrip())]
    place = document.line_start(document.line_of(end) + 1)
    unfinished_line = "" if document.text[:place].endswith(("\n", "\r")) else "\n"
    return [*edits, Edit(place, place, unfinished_line + "\n" * empty_lines + indented(code, indent) + "\n")]


def indented(code: str, indent: str) -> str:
    """Code that comes without indentation gets that of its place."""
    lines = code.split("\n")
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if not indent or lines[first].startswith((" ", "\t")):
        return code
    # A symbol's body lacks the indentation of its first line alone.
    if len(lines) > first + 1 and all(line.startswith(indent) for line in lines[first + 1 :] if line.strip()):
        lines[first] = indent + lines[first]
        return "\n".join(lines)
    verbatim = set[int]()
    for token in _TOKEN.finditer(code):
        if token["text"]:
            verbatim.update(range(code.count("\n", 0, token.start()) + 1, code.count("\n", 0, token.end()) + 1))
    return "\n".join(
        indent + line if line.strip() and number not in verbatim else line for number, line in enumerate(lines)
    )


def _indent(document: Document, index: int) -> str | None:
    """`None` if code stands before `index` on its line."""
    before = document.text[document.line_start(document.line_of(index)) : index].lstrip("\ufeff")
    return None if before.strip() else before


def _ends_its_line(document: Document, index: int) -> bool:
    rest = document.text[index : document.line_start(document.line_of(index) + 1)].rstrip("\r\n")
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
