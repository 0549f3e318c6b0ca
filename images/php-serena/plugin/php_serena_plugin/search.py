"""Finds symbols across the project by asking only about the files whose text could declare the name."""

import os
import re
from collections.abc import Callable, Iterator

from solidlsp import ls_types
from solidlsp.ls import SolidLanguageServer

from . import session
from .sources import Sources

_WORD = re.compile(r"\w+", re.ASCII)
_COMPONENT = re.compile(r"(.*?)(\[\d+\])?", re.DOTALL)


def top_level_symbols(
    sources: Sources, server: SolidLanguageServer, folder: str, pattern: str, is_substring: bool
) -> Iterator[ls_types.UnifiedSymbolInformation]:
    prefix = "" if os.path.normpath(folder) == "." else f"{os.path.normpath(folder)}/"
    could_match = text_test(pattern, is_substring, is_php=server.language_id == "php")
    skipped = session.current().index.skipped
    for path in sources.served_by(server):
        if path.startswith(prefix) and path not in skipped and (text := sources.read(path)) and could_match(text):
            yield from server.request_document_symbols(path).root_symbols


def text_test(pattern: str, is_substring: bool, is_php: bool) -> Callable[[bytes], bool]:
    """It may say yes wrongly, and must never say no wrongly."""
    *outer, last = [_COMPONENT.fullmatch(part)[1] for part in pattern.strip("/").split("/")]  # type: ignore[index]
    # tsserver also makes names up, such as `<class>` and `map() callback`, and a substring could be of those.
    names = [name.removeprefix("$") for name in [*outer, *([last] if is_php or not is_substring else [])]]
    words = [name.encode() for name in names if _WORD.fullmatch(name) and name != "default"]
    if not (is_php and not is_substring and _WORD.fullmatch(names[-1])):
        return lambda text: all(word in text for word in words)
    # After `->` or `::` a name is used, and never declared. With the name first, the search skips to it.
    name = names[-1].encode()
    declared = re.compile(rb"%b(?!\w)(?<!\w%b)(?<!->%b)(?<!::%b)" % (name, name, name, name))
    return lambda text: all(word in text for word in words) and declared.search(text) is not None
