"""Narrows a listing to the rows that match a pattern."""

import contextlib
import fnmatch
import re
from collections.abc import Iterator
from typing import Any

_ONLY_IN_REGEX = re.compile(r"[|^$()\[\]+]|\.\*")


def matching(rows: list[dict[str, Any]], pattern: str) -> list[dict[str, Any]]:
    """Letter case is ignored. A glob, such as `admin_*`, must match a whole field, and anything else a part of one."""
    if "*" in pattern and not _ONLY_IN_REGEX.search(pattern):
        expressions = [re.compile(rf"\A{fnmatch.translate(pattern)}", re.IGNORECASE)]
    else:
        # A class's name, with its backslashes, is meant as it is written.
        expressions = [re.compile(re.escape(pattern), re.IGNORECASE)]
        with contextlib.suppress(re.error):
            expressions.append(re.compile(pattern, re.IGNORECASE))
    return [row for row in rows if any(found.search(text) for text in _texts(row) for found in expressions)]


def _texts(row: dict[str, Any]) -> Iterator[str]:
    # `of` is what a row belongs to, and would match every row below that.
    for value in (value for field, value in row.items() if field != "of"):
        yield from (text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str))
