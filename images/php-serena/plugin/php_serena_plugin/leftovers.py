"""The places that still hold a name after its symbol was renamed or deleted."""

import re

from solidlsp.ls import SolidLanguageServer

from .sources import Sources

_LARGEST_FILE = 1 << 20
_MOST_RESOLVED = 200
_MOST_LISTED = 50
_LONGEST_LINE = 160
_OWN_DECLARATION = re.compile(r"\b(function\s+&?|const\s+|class\s+)$")


def note(sources: Sources, server: SolidLanguageServer, name: str) -> str | None:
    sources.synchronise()
    word = name.removeprefix("$")
    # `$greet` is not the method `greet`, but `$count` and `->count` are both the property.
    pattern = re.compile(rf"(?<![\w{'' if name.startswith('$') else '$'}]){re.escape(word)}(?!\w)")
    code, places, resolved = set(sources.served_by(server)), [], 0
    for path, stamp in sorted(sources.files.items()):
        content = sources.read(path) if stamp.size <= _LARGEST_FILE else b""
        if word.encode() not in content or b"\0" in content:
            continue
        for number, line in enumerate(re.split(r"\r\n|\r|\n", content.decode(errors="replace"))):
            for match in pattern.finditer(line):
                if path in code and resolved < _MOST_RESOLVED:
                    resolved += 1
                    # The old symbol is gone, so whatever still resolves is another one.
                    before = line[: match.start()]
                    units = len(before.encode("utf-16-le")) // 2
                    if _OWN_DECLARATION.search(before) or server.request_definition(path, number, units):
                        continue
                places.append(f"{path}:{number + 1}: {line.strip()[:_LONGEST_LINE]}")
                break
    if not places:
        return None
    more = [f"and {len(places) - _MOST_LISTED} more"] if len(places) > _MOST_LISTED else []
    return "\n".join([f"`{name}` is still in these places, which were not changed:", *places[:_MOST_LISTED], *more])
