"""The project's files: which there are, what each is, and whether one has changed. The analyser says so."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple, TypedDict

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


class ListedFile(TypedDict):
    path: str
    stamp: dict[str, int]
    is_php: bool
    why_not_parsed: str | None


class Listing(TypedDict):
    """What differs from the analyser's last listing."""

    is_first: bool
    changed: list[ListedFile]
    removed: list[str]
    folders: list[str] | None
    unlisted: dict[str, str]


class Files:
    """Paths are relative to `root`."""

    def __init__(self, root: str, listing: Callable[[], AbstractContextManager[Listing]]) -> None:
        """The analyser's next listing follows from this one only if the block of `listing` ends well."""
        self.root = root
        self._listing = listing
        # Whether the language servers have heard of every change since the cell began or last wrote.
        self.is_fresh = False
        # A change gives a new dictionary, so an earlier one can be kept and compared.
        self.stamps: dict[str, Stamp] = {}
        self.folders: set[str] = set()
        # The folders that cannot be listed and what is no regular file, each with the reason.
        self.unlisted: dict[str, str] = {}
        # The files that hold PHP and cannot be read as such, each with the reason.
        self.skipped: dict[str, str] = {}
        # These hold PHP without ending in `.php`.
        self.also_php: set[str] = set()

    def scan(self) -> dict[str, Stamp]:
        """Has the analyser look at the disk again."""
        with self._listing() as listing:
            if listing["is_first"]:
                self.stamps, self.skipped, self.also_php = {}, {}, set()
            if listing["changed"] or listing["removed"]:
                self._take_changes(listing)
            if listing["folders"] is not None:
                self.folders = set(listing["folders"])
            self.unlisted = listing["unlisted"]
            return self.stamps

    def _take_changes(self, listing: Listing) -> None:
        stamps = dict(self.stamps)
        for path in [*listing["removed"], *(file["path"] for file in listing["changed"])]:
            stamps.pop(path, None)
            self.skipped.pop(path, None)
            self.also_php.discard(path)
        for file in listing["changed"]:
            path = file["path"]
            stamps[path] = Stamp(**file["stamp"])
            if file["why_not_parsed"]:
                self.skipped[path] = file["why_not_parsed"]
            if file["is_php"] and not path.endswith(".php"):
                self.also_php.add(path)
        self.stamps = stamps

    def has(self, path: str) -> bool:
        """A link is the project's if its target is."""
        if path in self.stamps or path in self.folders:
            return True
        target = os.path.relpath(os.path.realpath(f"{self.root}/{path}"), self.root)
        return target == "." or target in self.stamps or target in self.folders

    def is_php(self, path: str) -> bool:
        return path.endswith(PHP_ENDINGS) or path in self.also_php

    def is_dependency(self, path: str) -> bool:
        """A folder called `vendor` can also be the project's own, such as `templates/vendor`."""
        folders = path.split("/")[:-1]
        installed = (depth for depth, name in enumerate(folders, 1) if name in ("vendor", "node_modules"))
        outermost = ("/".join(folders[:depth]) for depth in installed)
        return any(folder not in self.folders and os.path.isdir(f"{self.root}/{folder}") for folder in outermost)

    def read(self, path: str) -> bytes | None:
        """`None` if it cannot be read. One that has gone since the scan is empty."""
        try:
            return read_bytes(f"{self.root}/{path}")
        except FileNotFoundError:
            return b""
        except OSError:
            return None
