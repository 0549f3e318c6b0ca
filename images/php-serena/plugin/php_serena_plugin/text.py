"""Source files as text, so that an edit changes only the bytes that it means to.

Serena works on text with `\\n` line ends. A file that is not in the project's encoding is taken as Latin-1, as
PHPantom takes it: that loses no byte, and both sides count the same columns.
"""

import bisect
import codecs
import functools
import io
import itertools
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .editing import line_diff

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_LINE_END = re.compile(r"\r\n|\r|\n")
LONE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")
BYTE_ORDER_MARK = "\ufeff"
_LONGEST_SHOWN = 160
_BLOCK = 1024


class Edit(NamedTuple):
    """Replaces a range of a document's text. Its own line ends are `\\n`."""

    start: int
    end: int
    text: str


def read_bytes(path: str) -> bytes:
    """Never waits for the writer of a FIFO."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(f"`{path}` is not a regular file")
        # A file object would cost three more system calls than a small file needs.
        return b"".join(iter(lambda: os.read(descriptor, max(status.st_size, io.DEFAULT_BUFFER_SIZE)), b""))
    finally:
        os.close(descriptor)


def read(file_path: str, encoding: str) -> str:
    return Document(file_path, read_bytes(file_path), encoding).normalised()


class Document:
    """A file as it was read. Indexes count the characters of `text`, which has the file's own line ends."""

    def __init__(self, path: str, content: bytes, encoding: str) -> None:
        self.path = path
        self.content = content
        try:
            self.text, self.encoding = content.decode(encoding), encoding
        except UnicodeDecodeError:
            self.text, self.encoding = content.decode("latin-1"), "latin-1"

    @property
    def is_utf16(self) -> bool:
        """Its `text` is then no use."""
        return self.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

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
        line_ends = _LINE_END.findall(self.text)
        return max(("\r\n", "\n", "\r"), key=line_ends.count)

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
        start, end = self.line_start(line), self.line_start(line + 1)
        if end - start > _LONGEST_SHOWN:
            start = max(start, index - _LONGEST_SHOWN // 2)
            end = min(end, start + _LONGEST_SHOWN)
        return self.text[start:end].removeprefix("\ufeff").strip()

    @functools.cached_property
    def _block_offsets(self) -> list[int]:
        """A bundle can have thousands of places, so each is counted from the start of its block of characters."""
        blocks = (self.text[start : start + _BLOCK] for start in range(0, len(self.text), _BLOCK))
        return [0, *itertools.accumulate(len(block.encode(self.encoding)) for block in blocks)]

    def at_byte(self, offset: int) -> int:
        if len(self.text) == len(self.content):
            return offset
        block = bisect.bisect_right(self._block_offsets, offset, hi=len(self._block_offsets) - 1) - 1
        in_block = self.content[self._block_offsets[block] : offset]
        return block * _BLOCK + len(in_block.decode(self.encoding, errors="ignore"))

    def byte_of(self, index: int) -> int:
        block = index // _BLOCK
        return self._block_offsets[block] + len(self.text[block * _BLOCK : index].encode(self.encoding))

    def at_position(self, line: int, units: int) -> int:
        """From a language server's line and UTF-16 column."""
        return self.line_start(line) + column(self.line(line), units)

    def position_of(self, index: int) -> tuple[int, int]:
        line = self.line_of(index)
        return line, utf16_length(self.text[self.line_start(line) : index])

    def in_own_line_ends(self, text: str) -> str:
        return _LINE_END.sub(self.line_end, text)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        pieces = []
        done = 0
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
        old_lines, old_ends = zip(*_LINE.findall(self.text), strict=True)
        new_lines, new_ends = zip(*_LINE.findall(normalised), strict=True)
        own_ends = [self.line_end] * len(new_lines)
        has_mixed_ends = len(set(old_ends) - {""}) > 1
        if has_mixed_ends:
            for old_number, new_number in _corresponding_lines(old_lines, new_lines):
                own_ends[new_number] = old_ends[old_number] or self.line_end
        pieces = []
        for line, new_end, own_end in zip(new_lines, new_ends, own_ends, strict=True):
            pieces.append(line + own_end if new_end else line)
        return self._encode("".join(pieces))

    def overwritten(self, text: str, default_line_end: str) -> bytes:
        """`text` in this file's encoding, with its byte order mark and, unless `text` has its own, its line ends."""
        if self.text.startswith(BYTE_ORDER_MARK) and not text.startswith(BYTE_ORDER_MARK):
            text = BYTE_ORDER_MARK + text
        if "\r" not in text and _LINE_END.search(self.text):
            return self.rewritten(text)
        return self._encode(with_line_end(text, default_line_end))

    def _encode(self, text: str) -> bytes:
        return encode(self.path, text, self.encoding)


def _corresponding_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The old and new number of each line that was kept or replaced."""
    for _, old_start, old_stop, new_start, new_stop in line_diff.Matcher(old, new).get_opcodes():
        yield from zip(range(old_start, old_stop), range(new_start, new_stop), strict=False)


def with_line_end(text: str, line_end: str) -> str:
    """A text that has carriage returns has chosen its line ends."""
    return text if "\r" in text else text.replace("\n", line_end)


def encode(path: str, text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        raise ValueError(f"{path} is in {encoding}, which has no {text[error.start]!r}; nothing was changed") from None


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def column(line: str, units: int) -> int:
    """Language servers count UTF-16 units, in which an emoji is two. Serena counts characters."""
    before = line.encode("utf-16-le")[: 2 * units]
    return len(before.decode("utf-16-le", errors="ignore"))
