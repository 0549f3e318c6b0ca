"""Keeps the values of environment variables, which may be secrets, out of the lines that a reply quotes."""

import functools
import os
import re
from collections.abc import Iterable, Iterator

from ..text import BYTE_ORDER_MARK, Document

_HIDDEN = "…"
# A quoted value can span lines, and those can look like assignments.
_DOTENV_ASSIGNMENT = re.compile(
    r"""^(?P<name>[\ufeff \t]*(?:export[ \t]+)?\w+=)(?:"(?:\\.|[^"\\])*"?|'[^']*'?)?""", re.MULTILINE | re.DOTALL
)
_BEFORE_VALUE = re.compile(
    r"""
    (?<![%\w$>:])env\(\w+\)['"]?[ \t]*:                # A variable's default in Symfony's YAML,
    | ['"]env\(\w+\)['"]\s*(?:,|=>|\]\s*=)             # in its PHP
    | key=['"]env\(\w+\)['"][^<>]*>                    # and in its XML.
    | <(?:env|server)\s(?:[^<>]*?\s)?value=            # PHPUnit's settings.
    """,
    re.VERBOSE,
)
_SPACE = re.compile(r"\s*")
_LONGEST_SHOWN = 160


def excerpt(document: Document, index: int) -> str:
    """The source that a reply gives for a place."""
    masked = masked_lines(document).get(document.line_of(index))
    return document.excerpt(index) if masked is None else masked.strip()


def masked_diff(diff: str, documents: Iterable[Document]) -> str:
    """`documents` are the files of the diff, as they were and as they will be."""
    masks = {
        document.line(number): masked for document in documents for number, masked in masked_lines(document).items()
    }
    lines = []
    for line in diff.split("\n"):
        sign, text = line[:1], line[1:].removesuffix("\r")
        lines.append(sign + masks[text] if text in masks else line)
    return "\n".join(lines)


@functools.lru_cache(maxsize=16)
def masked_lines(document: Document) -> dict[int, str]:
    """What to show in place of each line that holds a value, by its number from 0."""
    name = os.path.basename(document.path)
    is_dotenv = name.startswith(".env") or name.endswith((".env", ".env.dist", ".env.example"))
    shown_lengths: dict[int, int] = {}
    for number, length in _in_dotenv(document) if is_dotenv else _in_configuration(document):
        shown_lengths[number] = min(length, shown_lengths.get(number, _LONGEST_SHOWN))
    lines = {number: document.line(number) for number in shown_lengths}
    return {number: line[: shown_lengths[number]] + _HIDDEN for number, line in lines.items() if line.strip()}


def _in_dotenv(document: Document) -> Iterator[tuple[int, int]]:
    """Each line, with how much of it may be shown. Only names may, since a comment often holds an earlier value."""
    names = {document.line_of(match.start()): match["name"] for match in _DOTENV_ASSIGNMENT.finditer(document.text)}
    for number in range(document.line_of(len(document.text)) + 1):
        yield number, len(names.get(number, ""))


def _in_configuration(document: Document) -> Iterator[tuple[int, int]]:
    """A value takes the rest of its line, and the lines that are indented below its key."""
    if not any(sign in document.text for sign in ("env(", "<env", "<server")):
        return
    line_count = document.line_of(len(document.text)) + 1
    for key in _BEFORE_VALUE.finditer(document.text):
        key_line = document.line_of(key.end() - 1)
        yield key_line, key.end() - document.line_start(key_line)
        space = _SPACE.match(document.text, key.end())
        value_line = document.line_of(space.end() if space else key.end())
        key_indentation = _indentation(document.line(key_line))
        for number in range(key_line + 1, line_count):
            line = document.line(number)
            if number > value_line and line.strip() and _indentation(line) <= key_indentation:
                break
            yield number, _indentation(line)


def _indentation(line: str) -> int:
    text = line.removeprefix(BYTE_ORDER_MARK)
    return len(text) - len(text.lstrip())
