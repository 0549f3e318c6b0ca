"""Searches by a regular expression, on the thread that a timeout can stop. Long lines are cut."""

import functools
import os
import re

from serena.project import Project
from serena.util.file_proxy import FileCollection, LocalProjectFileProxy
from serena.util.text_utils import LineType, MatchedConsecutiveLines, TextLine

from .. import session
from ..files import Stamp, stamp_of
from ..mcp import variables
from ..text import BYTE_ORDER_MARK, Document, read_bytes
from .literals import required_texts

# A longer line is cut around its match.
_LONGEST_LINE = 500
_LARGEST_FILE = 32 << 20
_MOST_MATCHES = 200_000
_MOST_LISTED = 20


def search(
    self: Project,
    pattern: str,
    relative_path: str = "",
    context_lines_before: int = 0,
    context_lines_after: int = 0,
    paths_include_glob: str | None = None,
    paths_exclude_glob: str | None = None,
    multiline: bool = True,
    code_files_only: bool = True,
    skip_ignored_files: bool = True,
) -> list[MatchedConsecutiveLines]:
    try:
        compiled = re.compile(pattern, re.MULTILINE | re.DOTALL if multiline else 0)
    except re.error as error:
        raise ValueError(f"Invalid regular expression {pattern!r}: {error}") from error
    files = _candidates(self, compiled, relative_path, code_files_only, skip_ignored_files)
    found: list[MatchedConsecutiveLines] = []
    skipped = []
    for file in files.filter_glob(paths_include_glob=paths_include_glob, paths_exclude_glob=paths_exclude_glob):
        path = file.get_relative_path()
        try:
            document = _searchable(self, path)
        except OSError as error:
            skipped.append(f"{path}: {error.strerror or error}")
            continue
        found += _matches(document, compiled, context_lines_before, context_lines_after)
        if len(found) > _MOST_MATCHES:
            raise ValueError(f"the pattern matches more than {_MOST_MATCHES} times; narrow it, or give a path")
    if skipped:
        session.current().remarks.note("\n".join(["These files were not searched:", *skipped[:_MOST_LISTED]]))
    return found


def _candidates(
    project: Project, pattern: re.Pattern[str], place: str, code_files_only: bool, skip_ignored_files: bool
) -> FileCollection:
    """The analyser rules out the project's files that lack what every match must have."""
    current = session.current()
    current.synchronise()
    folder = "" if os.path.normpath(place) == "." else os.path.normpath(place)
    if not (skip_ignored_files and folder in current.sources.folders):
        return project.create_file_collection(
            place, code_files_only=code_files_only, skip_ignored_files=skip_ignored_files
        )
    paths = current.analyser.containing(required_texts(pattern) or [""])
    paths = [path for path in paths if not folder or path.startswith(f"{folder}/")]
    if code_files_only:
        paths = [path for path in paths if project.language_backend.is_source_file(path, project)]
    return FileCollection([LocalProjectFileProxy(path, project) for path in paths])


def _searchable(project: Project, path: str) -> Document:
    absolute = f"{project.project_root}/{path}"
    if os.path.getsize(absolute) > _LARGEST_FILE:
        raise OSError(f"it has more than {_LARGEST_FILE >> 20} MiB")
    document = Document(path, read_bytes(absolute), project.project_config.encoding)
    if document.is_utf16:
        raise OSError("it is in UTF-16")
    return Document(path, document.normalised().removeprefix(BYTE_ORDER_MARK).encode(), "utf-8")


def _matches(document: Document, pattern: re.Pattern[str], before: int, after: int) -> list[MatchedConsecutiveLines]:
    found = []
    shown_until = -1
    for match in pattern.finditer(document.text):
        # In a long line, a match that the last excerpt shows needs none of its own.
        if match.end() <= shown_until:
            continue
        first = document.line_of(match.start())
        last = max(first, document.line_of(match.end() - 1))
        found.append(_lines(document, first, last, match.start(), before, after))
        line_end = document.line_start(first + 1)
        if line_end - document.line_start(first) > _LONGEST_LINE:
            shown_until = min(match.start() + _LONGEST_LINE // 2, line_end)
        if len(found) > _MOST_MATCHES:
            break
    return found


def _lines(document: Document, first: int, last: int, index: int, before: int, after: int) -> MatchedConsecutiveLines:
    """The match begins at `index`, and covers the lines from `first` to `last`."""
    last_of_file = document.line_of(len(document.text))
    lines = []
    for number in range(max(0, first - before), min(last_of_file, last + after) + 1):
        if number < first:
            kind = LineType.BEFORE_MATCH
        elif number <= last:
            kind = LineType.MATCH
        else:
            kind = LineType.AFTER_MATCH
        content = _shortened(document, number, focus=index if number == first else 0)
        lines.append(TextLine(line_number=number, line_content=content, match_type=kind))
    return MatchedConsecutiveLines(lines=lines, source_file_path=document.path)


def _shortened(document: Document, line: int, focus: int) -> str:
    """Of a long line, the part around the index `focus`, or its start if that lies before it."""
    if masked := variables.masked_lines(document).get(line):
        return masked
    start, end = document.line_start(line), document.line_start(line + 1)
    if end - start <= _LONGEST_LINE:
        return document.line(line)
    shown_start = max(start, focus - _LONGEST_LINE // 2)
    shown_end = min(end, shown_start + _LONGEST_LINE)
    opening = "…" if shown_start > start else ""
    closing = "…" if shown_end < end else ""
    return opening + document.text[shown_start:shown_end].rstrip("\r\n") + closing


def around(project: Project, path: str, line: int, column: int) -> str:
    """A reference's line, with the one before and the one after."""
    document = _current(project, path)
    index = document.line_start(line) + column
    return _lines(document, line, line, index, before=1, after=1).to_display_string()


def source_line(project: Project, path: str, line: int) -> str:
    """`line` counts from 0. Empty if the file cannot be read."""
    try:
        document = _current(project, path)
    except OSError:
        return ""
    text = document.line(line)
    return variables.excerpt(document, document.line_start(line) + len(text) - len(text.lstrip()))


def _current(project: Project, path: str) -> Document:
    absolute = f"{project.project_root}/{path}"
    return _last_read(absolute, stamp_of(os.stat(absolute)), project.project_config.encoding)


@functools.lru_cache(maxsize=1)
def _last_read(absolute: str, stamp: Stamp, encoding: str) -> Document:
    """References come file by file."""
    return Document(absolute, read_bytes(absolute), encoding)
