"""Which files a cell changed, and which of those it left unparsable.

Python's audit events tell what a cell writes. The checkout is scanned only if it starts a program or moves a folder.
"""

import contextlib
import os
import stat
import sys
import time
from typing import Any

from ..backends import syntax
from ..backends.programs import Program, ProgramEndedError
from ..checkout import Checkout
from ..editing import staging
from ..files import SLACK_NANOSECONDS, Files, Stamp, stamp_of

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR
# The events that name what they change, each with the number of leading arguments that are paths.
_PATH_EVENTS = {
    "open": 1,
    "os.remove": 1,
    "os.truncate": 1,
    "os.chmod": 1,
    "os.rename": 2,
    "os.link": 2,
    "os.symlink": 2,
}
# The events after which any file may change.
_OPAQUE_EVENTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "sqlite3.connect", "shutil.rmtree"}
# A program can change any file, so the text of those that may have to be compared is read before it starts.
_MOST_KEPT_BYTES = 64 << 20


class Changes:
    def __init__(self, files: Files, workspace: str | None = None) -> None:
        """`workspace` is the checkout, if the project is only a part of it."""
        self._files = files
        self._checkout = Checkout(workspace or files.root, files.root)
        # The changed files that only the checkout's scan has found. They are listed, and neither parsed nor kept.
        self._others: set[str] = set()
        self._root = f"{files.root}/"
        self._is_watching = False
        self._started = 0
        self._has_scanned = False
        self._before: dict[str, Stamp | None] = {}
        # The bytes at some stamp. Those of `_before` are here for each file that is written by name.
        self._texts: dict[str, tuple[Stamp, bytes | None]] = {}
        # The files that the editor has been about to swap.
        self._swapped: set[str] = set()
        # What each file held before the session first changed it. `None` stands for no file.
        self._originals: dict[str, bytes | None] = {}
        # The changed files that were too large to keep, or of a kind that is not kept.
        self._unkept: set[str] = set()
        # The files as the last cell left them, if something that a cell had started was still running.
        self._handed_on: dict[str, Stamp] | None = None
        sys.addaudithook(self._on_event)

    def begin(self) -> None:
        self._before = {}
        self._swapped = set()
        self._has_scanned = False
        if self._handed_on is None:
            self._started = time.time_ns()
        else:
            self._scan()
            self._before = dict.fromkeys(self._before) | self._handed_on
        self._is_watching = True

    def will_swap(self, contents: dict[str, bytes | None]) -> None:
        """Each path has its content if the editor has just read that."""
        self._swapped.update(contents)
        self._will_write(contents)

    def _will_write(self, contents: dict[str, bytes | None]) -> None:
        """These count even where they are ignored."""
        self._files.is_fresh = False
        for path, content in contents.items():
            if path not in self._before:
                self._before[path] = self._stamp(path)
                self._keep_text(path, content)

    def end(self, is_still_running: bool = False) -> list[str]:
        """While a cell's thread or program `is_still_running`, the next cell goes on from here, and misses nothing."""
        self._handed_on = self._stamps() if is_still_running else None
        self._is_watching = False
        changed = self._changed()
        self._keep_originals(changed)
        others = self._checkout.take_changes(keeps_watching=is_still_running) - set(changed)
        self._others = {path for path in others if not self._was_put_back(path, self._stamp(path))}
        # These come last, since a reply names only the first files, and `vendor/` can have thousands.
        return changed + sorted(self._others)

    def originals(self) -> tuple[dict[str, bytes | None], set[str]]:
        """The first content of each file that the session has changed, and the files of which that is not known."""
        self._keep_originals(self._changed())
        current = {path: self._files.read(path) if self._stamp(path) else None for path in self._originals}
        return {path: first for path, first in self._originals.items() if first != current[path]}, self._unkept

    def _keep_originals(self, changed: list[str]) -> None:
        for path in changed:
            if path in self._originals or path in self._unkept:
                continue
            content = self._text_before(path)
            if content is None and self._before.get(path) is not None:
                self._unkept.add(path)
            else:
                self._originals[path] = content

    def _changed(self) -> list[str]:
        after = self._stamps() if self._has_scanned else {}
        # A file can also enter or leave the scan because the cell has changed what is ignored.
        now = {path: after.get(path) or self._stamp(path) for path in self._before}
        changed = [path for path, stamp in self._before.items() if stamp != now[path]]
        new = list(after.keys() - self._before.keys())
        if any(path.endswith(".gitignore") for path in [*changed, *new]):
            new = [path for path in new if after[path].changed >= self._started - SLACK_NANOSECONDS]
        return sorted(path for path in [*new, *changed] if not self._was_put_back(path, now.get(path)))

    def _was_put_back(self, path: str, after: Stamp | None) -> bool:
        """As by a transaction that failed: the same file with the same content, which only renames have touched."""
        before = self._before.get(path)
        if before is None or path not in self._swapped:
            return False
        return after is not None and after.has_same_content(before)

    def syntax_errors(self, paths: list[str]) -> dict[str, str]:
        """PHP's errors always count. Another language's count unless the file had one before."""
        present = [path for path in paths if path not in self._others and self._stamp(path)]
        errors = syntax.php_errors(self._root, [path for path in present if self._files.is_php(path)])
        for path in filter(syntax.is_checked, present):
            error = syntax.first_error(self._files.root, path, self._files.read(path) or b"")
            if error and not self._was_broken(path):
                errors[path] = error
        return dict(sorted(errors.items()))

    def _was_broken(self, path: str) -> bool:
        content = self._text_before(path)
        return content is not None and syntax.first_error(self._files.root, path, content) is not None

    def _text_before(self, path: str) -> bytes | None:
        stamp, content = self._texts.get(path, (None, None))
        return content if stamp == self._before.get(path) else None

    def _is_kept(self, path: str) -> bool:
        return syntax.is_checked(path) or self._files.is_php(path) or os.path.basename(path).startswith(".env")

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_watching:
            return
        if event in _OPAQUE_EVENTS:
            removes_scratch = event == "shutil.rmtree" and self._is_scratch(str(arguments[0]))
            if not (Program.is_starting or removes_scratch):
                self._scan()
        elif event in _PATH_EVENTS:
            only_reads = event == "open" and not arguments[2] & _WRITE_FLAGS
            if not only_reads:
                self._on_write(arguments[: _PATH_EVENTS[event]])

    def _is_scratch(self, folder: str) -> bool:
        real, workspace = f"{os.path.realpath(folder)}/", f"{self._checkout.workspace}/"
        return staging.PREFIX in folder or not (real.startswith(workspace) or workspace.startswith(real))

    def _on_write(self, targets: tuple[Any, ...]) -> None:
        """Each target is a path or a file descriptor."""
        given = [os.fsdecode(target) for target in targets if not isinstance(target, int)]
        if any(staging.PREFIX in path for path in given):
            return
        paths = [os.path.realpath(path) for path in given]
        inside = [path.removeprefix(self._root) for path in paths if path.startswith(self._root)]
        if sum(path.startswith(f"{self._checkout.workspace}/") for path in paths) > len(inside):
            self._checkout.watch()
        if not inside:
            return
        if any(os.path.isdir(path) for path in paths):
            self._scan()
        self._will_write(dict.fromkeys(inside))

    def _scan(self) -> None:
        self._files.is_fresh = False
        if self._has_scanned:
            return
        self._has_scanned = True
        self._checkout.watch()
        budget = _MOST_KEPT_BYTES
        for path, stamp in self._stamps().items():
            if path not in self._before:
                self._before[path] = stamp
                if self._is_kept(path) and stamp.size <= budget:
                    budget -= stamp.size
                    self._keep_text(path)

    def _stamps(self) -> dict[str, Stamp]:
        # The scan of the checkout still finds what has changed, so a reply need not fail with the analyser.
        with contextlib.suppress(ProgramEndedError):
            return self._files.scan()
        return {}

    def _keep_text(self, path: str, known: bytes | None = None) -> None:
        stamp = self._before[path]
        if stamp is None or not self._is_kept(path):
            return
        kept_stamp, _ = self._texts.get(path, (None, None))
        if kept_stamp != stamp:
            content = (known or self._files.read(path)) if stamp.size <= syntax.MOST_BYTES else None
            self._texts[path] = (stamp, content)

    def _stamp(self, path: str) -> Stamp | None:
        with contextlib.suppress(OSError):
            status = os.stat(self._root + path)
            return stamp_of(status) if stat.S_ISREG(status.st_mode) else None
        return None
