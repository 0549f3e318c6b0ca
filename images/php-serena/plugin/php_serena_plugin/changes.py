"""Which files a cell changed, and which of those it left unparsable.

Python's audit events tell what a cell writes. The project is scanned only if it starts a program or moves a folder.
"""

import contextlib
import os
import stat
import sys
import time
from typing import Any

from . import syntax
from .editing import staging
from .programs import Program
from .sources import SLACK_NANOSECONDS, Sources, Stamp, stamp_of

_WRITES = os.O_WRONLY | os.O_RDWR
# With the number of leading arguments that are paths.
_EVENTS = {"open": 1, "os.remove": 1, "os.truncate": 1, "os.chmod": 1, "os.rename": 2, "os.link": 2, "os.symlink": 2}
_UNNAMED_EVENTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "sqlite3.connect", "shutil.rmtree"}
# A program can change any file, so the text of those that may have to be compared is read before it starts.
_MOST_KEPT_BYTES = 64 << 20


class Changes:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._root = f"{sources.root}/"
        self._is_watching = False
        self._started = 0
        self._has_scanned = False
        self._before: dict[str, Stamp | None] = {}
        # The bytes at some stamp. Those of `_before` are here for each file that is written by name.
        self._texts: dict[str, tuple[Stamp | None, bytes | None]] = {}
        # The files that the editor has been about to swap.
        self._swapped: set[str] = set()
        sys.addaudithook(self._on_event)

    def begin(self) -> None:
        self._before, self._swapped, self._has_scanned = {}, set(), False
        self._started, self._is_watching = time.time_ns(), True

    def will_swap(self, paths: list[str]) -> None:
        self._swapped.update(paths)
        self._will_write(paths)

    def _will_write(self, paths: list[str]) -> None:
        """These count even where they are ignored."""
        self._sources.is_fresh = False
        for path in paths:
            if path not in self._before:
                self._before[path] = self._stamp(path)
                self._keep_text(path)

    def end(self) -> list[str]:
        self._is_watching = False
        after = self._sources.scan() if self._has_scanned else {}
        # A file can also enter or leave the scan because the cell has changed what is ignored.
        changed = [path for path, stamp in self._before.items() if stamp != (after.get(path) or self._stamp(path))]
        new = list(after.keys() - self._before.keys())
        if any(path.endswith(".gitignore") for path in [*changed, *new]):
            new = [path for path in new if after[path].changed >= self._started - SLACK_NANOSECONDS]
        return sorted(path for path in [*new, *changed] if not self._was_put_back(path))

    def _was_put_back(self, path: str) -> bool:
        """As by a transaction that failed: the same file with the same content, which only renames have touched."""
        before, after = self._before.get(path), self._stamp(path)
        return path in self._swapped and before is not None and after is not None and before[:3] == after[:3]

    def syntax_errors(self, paths: list[str]) -> dict[str, str]:
        """PHP's errors always count. Another language's count unless the file had one before."""
        present = [path for path in paths if self._stamp(path)]
        errors = syntax.php_errors(self._root, [path for path in present if self._sources.is_php(path)])
        for path in filter(syntax.is_checked, present):
            error = syntax.first_error(self._sources.root, path, self._sources.read(path) or b"")
            stamp, before = self._texts.get(path, (None, None))
            is_known = before is not None and stamp is not None and stamp == self._before.get(path)
            if error and not (is_known and syntax.first_error(self._sources.root, path, before or b"")):
                errors[path] = error
        return dict(sorted(errors.items()))

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_watching:
            return
        if event in _UNNAMED_EVENTS:
            if not Program.is_starting and not (event == "shutil.rmtree" and staging.PREFIX in str(arguments[0])):
                self._scan()
        elif event in _EVENTS and (event != "open" or arguments[2] & _WRITES):
            given = [os.fsdecode(path) for path in arguments[: _EVENTS[event]] if not isinstance(path, int)]
            if any(staging.PREFIX in path for path in given):
                return
            paths = [os.path.realpath(path) for path in given]
            inside = [path.removeprefix(self._root) for path in paths if path.startswith(self._root)]
            if inside and any(map(os.path.isdir, paths)):
                self._scan()
            if inside:
                self._will_write(inside)

    def _scan(self) -> None:
        self._sources.is_fresh = False
        if self._has_scanned:
            return
        self._has_scanned = True
        files = self._sources.scan()
        budget = _MOST_KEPT_BYTES
        for path, stamp in files.items():
            if path not in self._before:
                self._before[path] = stamp
                if syntax.is_checked(path) and stamp.size <= budget:
                    budget -= stamp.size
                    self._keep_text(path)

    def _keep_text(self, path: str) -> None:
        stamp = self._before[path]
        if stamp and syntax.is_checked(path) and self._texts.get(path, (None, None))[0] != stamp:
            self._texts[path] = (stamp, self._sources.read(path) if stamp.size <= syntax.MOST_BYTES else None)

    def _stamp(self, path: str) -> Stamp | None:
        with contextlib.suppress(OSError):
            status = os.stat(self._root + path)
            return stamp_of(status) if stat.S_ISREG(status.st_mode) else None
        return None
