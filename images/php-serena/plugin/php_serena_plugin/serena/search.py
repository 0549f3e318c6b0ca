"""Tells from a file's text whether it could declare a symbol, so that a language server is asked about few files."""

import re
from collections.abc import Callable

_WORD = re.compile(r"\w+", re.ASCII)
# `draw[1]` is the second overload of `draw`.
_OVERLOAD_INDEX = re.compile(r"\[\d+\]\Z")


def text_test(pattern: str, is_substring: bool, is_php: bool) -> Callable[[bytes], bool]:
    """`pattern` is a name path. The test may say yes wrongly, and must never say no wrongly."""
    names = [_OVERLOAD_INDEX.sub("", part).removeprefix("$") for part in pattern.strip("/").split("/")]
    # TypeScript also makes names up, such as `<class>` and `map() callback`, and a substring could be of those.
    if is_substring and not is_php:
        names.pop()
    words = [name.encode() for name in names if _WORD.fullmatch(name) and name != "default"]

    def has_every_word(text: bytes) -> bool:
        return all(word in text for word in words)

    if is_substring or not is_php or not _WORD.fullmatch(names[-1]):
        return has_every_word
    # After `->` or `::` a name is used, and never declared. With the name first, the search skips to it.
    name = names[-1].encode()
    declaration = re.compile(rb"%b(?!\w)(?<!\w%b)(?<!->%b)(?<!::%b)" % (name, name, name, name))
    return lambda text: has_every_word(text) and declaration.search(text) is not None
