"""What stands in an edit's way outside its own files: mounts inside the checkout, and links."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

_MOUNT_TABLE = Path("/proc/self/mountinfo")
_MOUNT_POINT_FIELD = 4
_OCTAL_ESCAPE = re.compile(rb"\\([0-7]{3})")
# Their links are git's own, or the next install makes them anew.
_NOT_SEARCHED = (".git", "node_modules")


def mounts_inside(workspace: str) -> list[str]:
    """Each is a file or a folder that no rename from the top of the checkout can reach."""
    fields = [line.split(b" ")[_MOUNT_POINT_FIELD] for line in _MOUNT_TABLE.read_bytes().splitlines()]
    points = [os.fsdecode(_OCTAL_ESCAPE.sub(lambda escape: bytes([int(escape[1], 8)]), field)) for field in fields]
    return [point for point in points if point.startswith(f"{workspace}/")]


def links_to(workspace: str, files: set[str]) -> Iterator[tuple[str, str]]:
    """Each link of the checkout that leads to one of `files`, with that file. All paths are absolute."""
    pending = [workspace]
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    if (real := os.path.realpath(entry.path)) in files:
                        yield entry.path, real
                elif entry.is_dir() and _is_searched(entry):
                    pending.append(entry.path)


def _is_searched(folder: os.DirEntry[str]) -> bool:
    is_composers = folder.name == "vendor" and os.path.isdir(f"{folder.path}/composer")
    return not is_composers and folder.name not in _NOT_SEARCHED
