"""The project's files: which there are, what each is, and whether one has changed."""

import os
from collections.abc import Callable
from typing import NamedTuple

from .editing import staging
from .text import read_bytes

PHP_ENDINGS = (".php", ".phtml", ".inc")
SCRIPT_ENDINGS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
# File times are coarser than the clock, so a file that has just changed can change again and keep them.
SLACK_NANOSECONDS = 50_000_000


class Stamp(NamedTuple):
    """Unlike the modification time alone, this also differs for a file that was replaced by an older one."""

    inode: int
    size: int
    modified: int
    changed: int

    def has_same_content(self, other: "Stamp") -> bool:
        """A rename alters only `changed`."""
        return (self.inode, self.size, self.modified) == (other.inode, other.size, other.modified)


def stamp_of(status: os.stat_result) -> Stamp:
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Files:
    """Paths are relative to `root`."""

    def __init__(self, root: str, is_ignored: Callable[[str, bool], bool]) -> None:
        """`is_ignored` takes a path, and whether that is a folder."""
        self.root = root
        self._ask_whether_ignored = is_ignored
        self._ignored: dict[tuple[str, bool], bool] = {}
        # Whether `stamps` has been brought up to date since the cell began or last wrote.
        self.is_fresh = False
        # How often the project's settings have changed. What was indexed under older ones is void.
        self.generation = 0
        # The folders that cannot be listed, and what has a source's name and is no file. Each with the reason.
        self.unlisted: dict[str, str] = {}
        # PHP outside `.php` files, as the PHP index has found it.
        self.also_php: set[str] = set()
        self.stamps = self.scan()

    def scan(self) -> dict[str, Stamp]:
        """Every regular file that is not ignored."""
        found: dict[str, Stamp] = {}
        self.unlisted = {}
        pending = [""]
        while pending:
            folder = pending.pop()
            try:
                self._scan_folder(folder, found, pending)
            except (FileNotFoundError, NotADirectoryError):
                pass
            except OSError as error:
                self.unlisted[folder] = f"it cannot be listed: {error.strerror}"
        return found

    def _scan_folder(self, folder: str, found: dict[str, Stamp], pending: list[str]) -> None:
        with os.scandir(f"{self.root}/{folder}") as entries:
            for entry in entries:
                path = folder + entry.name
                is_folder = entry.is_dir(follow_symlinks=False)
                if self._is_ignored(path, is_folder):
                    continue
                if is_folder:
                    if entry.name != "node_modules" and not entry.name.startswith(staging.PREFIX):
                        pending.append(f"{path}/")
                elif not (path.isascii() or _is_utf8(path)):
                    self._report_if_source(path, "its name is not UTF-8")
                elif entry.is_file(follow_symlinks=False):
                    try:
                        found[path] = stamp_of(entry.stat(follow_symlinks=False))
                    except FileNotFoundError:
                        continue
                elif not entry.is_symlink():
                    self._report_if_source(path, "it is not a regular file")

    def _report_if_source(self, path: str, reason: str) -> None:
        if path.endswith(PHP_ENDINGS + SCRIPT_ENDINGS):
            self.unlisted[path] = reason

    def _is_ignored(self, path: str, is_folder: bool) -> bool:
        is_ignored = self._ignored.get((path, is_folder))
        if is_ignored is None:
            is_ignored = self._ask_whether_ignored(path, is_folder)
            self._ignored[path, is_folder] = is_ignored
        return is_ignored

    def is_php(self, path: str) -> bool:
        return path.endswith(PHP_ENDINGS) or path in self.also_php

    def is_dependency(self, path: str) -> bool:
        """A folder called `vendor` can also be the project's own, such as `templates/vendor`."""
        if "vendor/" not in path and "node_modules/" not in path:
            return False
        folders = path.split("/")[:-1]
        if "node_modules" in folders:
            return True
        return any(name == "vendor" and self._is_composer_root(folders[:depth]) for depth, name in enumerate(folders))

    def _is_composer_root(self, folders: list[str]) -> bool:
        if not folders:
            return True
        folder = os.path.join(self.root, *folders)
        return os.path.exists(f"{folder}/composer.json") or os.path.exists(f"{folder}/vendor/composer")

    def read(self, path: str) -> bytes | None:
        """`None` if it cannot be read. One that has gone since the scan is empty."""
        try:
            return read_bytes(f"{self.root}/{path}")
        except FileNotFoundError:
            return b""
        except OSError:
            return None


def _is_utf8(path: str) -> bool:
    """Python stands a lone surrogate in for each byte of a name that is not."""
    return not any("\udc80" <= letter <= "\udcff" for letter in path)
