"""Source files as text, so that an edit changes only the bytes that it means to.

Serena works on text with `\\n` line ends. A file that is not in the project's encoding is taken as Latin-1, as
PHPantom takes it: that loses no byte, and both sides count the same columns.
"""

import bisect
import difflib
import functools
import os
import re
import stat
from collections.abc import Iterable
from typing import NamedTuple

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_LINE_END = re.compile(r"\r\n|\r|\n")
LONE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")
_LONGEST_SHOWN = 160


class Edit(NamedTuple):
    """Replaces a range of a document's text. Its own line ends are `\\n`."""

    start: int
    end: int
    text: str


def read_bytes(path: str) -> bytes:
    """Never waits for the writer of a FIFO."""
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(f"`{path}` is not a regular file")
        return file.readall()


def read(file_path: str, encoding: str) -> str:
    return Document(file_path, read_bytes(file_path), encoding).normalised()


class Document:
    """A file as it was read. Indexes count the characters of `text`, which has the file's own line ends."""

    def __init__(self, path: str, content: bytes, encoding: str) -> None:
        self.path, self.content = path, content
        try:
            self.text, self.encoding = content.decode(encoding), encoding
        except UnicodeDecodeError:
            self.text, self.encoding = content.decode("latin-1"), "latin-1"

    def normalised(self) -> str:
        return self.text.replace("\r\n", "\n").replace("\r", "\n")

    @functools.cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in _LINE_END.finditer(self.text))]

    @functools.cached_property
    def line_end(self) -> str:
        """The one that the file uses most."""
        if "\r" not in self.text:
            return "\n"
        return max(("\r\n", "\n", "\r"), key=_LINE_END.findall(self.text).count)

    def line_of(self, index: int) -> int:
        """Counted from 0."""
        return bisect.bisect_right(self._line_starts, index) - 1

    def line_start(self, line: int) -> int:
        return self._line_starts[line] if line < len(self._line_starts) else len(self.text)

    def line(self, line: int) -> str:
        return self.text[self.line_start(line) : self.line_start(line + 1)].rstrip("\r\n")

    def excerpt(self, index: int) -> str:
        """The line at `index`, or of a long one the part around it."""
        line = self.line_of(index)
        start = max(self.line_start(line), index - _LONGEST_SHOWN // 2)
        if self.line_start(line + 1) - self.line_start(line) <= _LONGEST_SHOWN:
            start = self.line_start(line)
        return self.text[start : min(start + _LONGEST_SHOWN, self.line_start(line + 1))].strip()

    def at_byte(self, offset: int) -> int:
        if len(self.text) == len(self.content):
            return offset
        return len(self.content[:offset].decode(self.encoding, errors="ignore"))

    def byte_of(self, index: int) -> int:
        return index if len(self.text) == len(self.content) else len(self.text[:index].encode(self.encoding))

    def at_position(self, line: int, units: int) -> int:
        """From a language server's line and UTF-16 column."""
        return self.line_start(line) + column(self.line(line), units)

    def position_of(self, index: int) -> tuple[int, int]:
        line = self.line_of(index)
        return line, utf16_length(self.text[self.line_start(line) : index])

    def in_own_line_ends(self, text: str) -> str:
        return _LINE_END.sub(self.line_end, text)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        pieces, done = [], 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            if edit.start < done:
                raise ValueError(f"two changes to `{self.path}` overlap, so nothing was changed")
            pieces += [self.text[done : edit.start], self.in_own_line_ends(edit.text)]
            done = edit.end
        return self._encode("".join([*pieces, self.text[done:]]))

    def rewritten(self, normalised: str) -> bytes:
        """Unchanged lines keep their own ends. Others get the end that the file uses most."""
        if "\r" not in self.text:
            return self._encode(normalised)
        old, new = _LINE.findall(self.text), _LINE.findall(normalised)
        ends = [self.line_end] * len(new)
        if len({end for _, end in old} - {""}) > 1:
            matcher = difflib.SequenceMatcher(
                None, [line for line, _ in old], [line for line, _ in new], autojunk=False
            )
            for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
                for old_index, new_index in zip(range(old_start, old_stop), range(new_start, new_stop), strict=False):
                    ends[new_index] = old[old_index][1] or self.line_end
        lines = (line + (end if had_end else "") for (line, had_end), end in zip(new, ends, strict=True))
        return self._encode("".join(lines))

    def _encode(self, text: str) -> bytes:
        return encode(self.path, text, self.encoding)


def encode(path: str, text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        raise ValueError(f"{path} is in {encoding}, which has no {text[error.start]!r}; nothing was changed") from None


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def column(line: str, units: int) -> int:
    """Language servers count UTF-16 units, in which an emoji is two. Serena counts characters."""
    return len(line.encode("utf-16-le")[: 2 * units].decode("utf-16-le", errors="ignore"))
