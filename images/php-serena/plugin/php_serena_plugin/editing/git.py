"""When someone last committed, reset or switched a branch. Git's files tell, so no program has to run."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

# Git writes one of these whenever HEAD moves, and none of them for `status`, `diff` or `add`.
_HEAD_FILES = ("HEAD", "logs/HEAD", "reftable/tables.list")


def last_move_of_head(workspace: Path, paths: Iterable[str]) -> int:
    """In any repository that holds one of `paths`, as a file's time in nanoseconds. -1 with no repository."""
    times = [-1]
    for git_folder in _git_folders(workspace, paths):
        for name in _HEAD_FILES:
            with contextlib.suppress(OSError):
                times.append((git_folder / name).stat().st_mtime_ns)
    return max(times)


def _git_folders(workspace: Path, paths: Iterable[str]) -> Iterator[Path]:
    for folder in {parent for path in paths for parent in Path(path).parents}:
        entry = workspace / folder / ".git"
        if entry.is_file():
            yield entry.parent / os.fsdecode(entry.read_bytes()).removeprefix("gitdir:").strip()
        else:
            yield entry
