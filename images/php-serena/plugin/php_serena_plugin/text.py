"""Reads and writes source files so that an edit changes only the bytes that it means to.

Serena works on text with `\\n` line ends. A file that is not in the project's encoding is taken as Latin-1, as
PHPantom takes it: that loses no byte, and both sides count the same columns.
"""

import difflib
import re
from pathlib import Path

from serena.util.file_system import write_file_atomic

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


def read(file_path: str, encoding: str) -> str:
    return _decode(file_path, encoding)[0].replace("\r\n", "\n").replace("\r", "\n")


def write(file_path: str, content: str, encoding: str) -> None:
    before, encoding = _decode(file_path, encoding)
    after = with_line_ends_of(before, content)
    try:
        after.encode(encoding)
    except UnicodeEncodeError as error:
        character = after[error.start]
        raise ValueError(f"{file_path} is in {encoding}, which has no {character!r}; it was not changed") from None
    if after != before:
        write_file_atomic(file_path, after, encoding=encoding, newline="")


def with_line_ends_of(before: str, content: str) -> str:
    """Unchanged lines keep their own ends. Others get the end that the file uses most."""
    if "\r" not in before:
        return content
    old, new = _LINE.findall(before), _LINE.findall(content)
    old_ends = [end for _, end in old]
    usual = max(("\r\n", "\n", "\r"), key=old_ends.count)
    ends = [usual] * len(new)
    if len(set(old_ends) - {""}) > 1:
        matcher = difflib.SequenceMatcher(None, [line for line, _ in old], [line for line, _ in new], autojunk=False)
        for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
            for old_index, new_index in zip(range(old_start, old_stop), range(new_start, new_stop), strict=False):
                ends[new_index] = old_ends[old_index] or usual
    return "".join(line + (end if had_end else "") for (line, had_end), end in zip(new, ends, strict=True))


def column(line: str, units: int) -> int:
    """Language servers count UTF-16 units, in which an emoji is two. Serena counts characters."""
    return len(line.encode("utf-16-le")[: 2 * units].decode("utf-16-le", errors="ignore"))


def _decode(file_path: str, encoding: str) -> tuple[str, str]:
    content = Path(file_path).read_bytes()
    try:
        return content.decode(encoding), encoding
    except UnicodeDecodeError:
        return content.decode("latin-1"), "latin-1"
