"""What staging does to a single file or folder, other than renaming it."""

import contextlib
import fcntl
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..text import read_bytes
from .plan import digest

# A file system commits the writes that wait together at once.
_SYNC_THREADS = 16
# Stands for the digest of a folder, a link or a file that may not be read.
UNREADABLE = "unreadable"


def digest_of(path: str) -> str | None:
    try:
        return digest(read_bytes(path)) if stat.S_ISREG(os.lstat(path).st_mode) else UNREADABLE
    except (FileNotFoundError, NotADirectoryError):
        return None
    except PermissionError:
        return UNREADABLE


def lock(folder: Path) -> int:
    """Lasts until the descriptor is closed, or its process ends."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise
    return descriptor


def restore(path: str, content: bytes, mode: int | None = None) -> None:
    """Needs no free space if the file is whole, and leaves no half of one."""
    if digest_of(path) == digest(content):
        return
    unfinished = Path(path).with_name("unfinished")
    unfinished.unlink(missing_ok=True)
    unfinished.write_bytes(content)
    if mode is not None:
        unfinished.chmod(mode)
    unfinished.rename(path)


def copy_metadata(target: str, old: os.stat_result, slot: str) -> None:
    new = os.stat(slot)
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        # Only root can give a file away, and a group only a member.
        with contextlib.suppress(PermissionError):
            os.chown(slot, -1, old.st_gid)
            os.chown(slot, old.st_uid, -1)
    with contextlib.suppress(OSError):
        for name in os.listxattr(target):
            os.setxattr(slot, name, os.getxattr(target, name))
    if old.st_mode != new.st_mode:
        with contextlib.suppress(PermissionError):
            os.chmod(slot, stat.S_IMODE(old.st_mode))


def sync_together(paths: list[str]) -> None:
    def sync_each(share: list[str]) -> None:
        for path in share:
            _sync(path)

    count = min(_SYNC_THREADS, len(paths))
    shares = [paths[first::count] for first in range(count)]
    with ThreadPoolExecutor(count) as threads:
        # Reading the results raises a thread's error here.
        list(threads.map(sync_each, shares))


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fdatasync(descriptor)
    finally:
        os.close(descriptor)
