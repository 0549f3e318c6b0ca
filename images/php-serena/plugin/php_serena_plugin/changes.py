"""Which files a cell changed, and whether those in PHP still parse.

The project is scanned only if the cell writes or starts a program, which Python's audit events tell.
"""

import contextlib
import os
import re
import subprocess
import sys
from typing import Any

from .sources import Sources, Stamp, stamp_of

_WRITES = os.O_WRONLY | os.O_RDWR
# With the number of leading arguments that are paths.
_EVENTS = {"open": 1, "os.remove": 1, "os.truncate": 1, "os.chmod": 1, "os.rename": 2, "os.link": 2, "os.symlink": 2}
_EVENTS |= dict.fromkeys(["subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "sqlite3.connect"], 0)
_LINT = ["php", "--no-php-ini", "-d", "display_errors=stdout", "-d", "log_errors=0", "-d", "short_open_tag=0", "-l"]
_LINT_BATCH = 200


class Changes:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._root = f"{sources.project.project_root}/"
        self._is_watching = False
        self._before: dict[str, Stamp | None] | None = None
        # Written by name, so they count even where they are ignored.
        self._named: set[str] = set()
        sys.addaudithook(self._on_event)

    def begin(self) -> None:
        self._before, self._named, self._is_watching = None, set(), True

    def end(self) -> list[str]:
        self._is_watching = False
        if self._before is None:
            return []
        before, after = self._before, {**self._sources.scan(), **{path: self._stamp(path) for path in self._named}}
        return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))

    def syntax_errors(self, paths: list[str]) -> dict[str, str]:
        php = [self._root + path for path in paths if path.endswith((".php", ".phtml")) and self._stamp(path)]
        errors = {}
        for start in range(0, len(php), _LINT_BATCH):
            batch = php[start : start + _LINT_BATCH]
            said = subprocess.run([*_LINT, *batch], capture_output=True, text=True, errors="replace").stdout
            for path in batch:
                if f"No syntax errors detected in {path}\n" not in said:
                    found = re.search(rf"(?:Parse|Fatal) error: +(.*) in {re.escape(path)} on line (\d+)", said)
                    errors[path.removeprefix(self._root)] = (
                        f"line {found[2]}: {found[1]}" if found else "`php -l` failed"
                    )
        return errors

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or not self._is_watching or (event == "open" and not arguments[2] & _WRITES):
            return
        given = [path for path in arguments[: _EVENTS[event]] if not isinstance(path, int)]
        paths = [os.path.realpath(os.fsdecode(path)) for path in given]
        inside = [path.removeprefix(self._root) for path in paths if path.startswith(self._root)]
        if _EVENTS[event] and not inside:
            return
        self._sources.is_fresh = False
        if self._before is None:
            self._before = dict(self._sources.scan())
        for path in set(inside) - self._named:
            self._named.add(path)
            self._before.setdefault(path, self._stamp(path))

    def _stamp(self, path: str) -> Stamp | None:
        with contextlib.suppress(OSError):
            if os.path.isfile(self._root + path):
                return stamp_of(os.stat(self._root + path))
        return None
