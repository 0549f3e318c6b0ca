"""What an operation will do, as data, and the checks that can refuse it before any byte moves."""

import hashlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..text import Document, read_bytes
from . import line_diff, obstacles

_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
# A file is in memory several times over while it is edited.
_MOST_BYTES = 1 << 30
_MOST_NAMED = 10


def refusal(reason: str) -> ValueError:
    return ValueError(f"{reason}. Nothing was changed.")


def named(paths: list[str]) -> str:
    names = ", ".join(f"`{path}`" for path in paths[:_MOST_NAMED])
    return f"{names} and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else names


def digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class FileChange:
    """`None` stands for no file."""

    path: str
    before: bytes | None
    after: bytes | None
    # For a file that is created: the path that it is moved from, and its mode.
    source: str | None = None
    mode: int | None = None


@dataclass
class Plan:
    """Paths are relative to `root`, and lead through no link, so that no file is edited twice."""

    root: str
    encoding: str
    # The top of the checkout, if that is above `root`.
    workspace: str | None = None
    changes: dict[str, FileChange] = field(default_factory=dict)
    _documents: dict[str, Document] = field(default_factory=dict)
    _real_folders: dict[str, str] = field(default_factory=dict)

    def real_path(self, path: str) -> str:
        return self._relative(path, os.path.realpath(os.path.join(self.root, path)))

    def _relative(self, path: str, absolute: str) -> str:
        if absolute == self.root:
            return "."
        if not absolute.startswith(f"{self.root}/"):
            raise refusal(f"`{path}` is outside the project")
        return absolute.removeprefix(f"{self.root}/")

    def is_inside(self, path: str) -> bool:
        return os.path.realpath(os.path.join(self.root, path)).startswith(f"{self.root}/")

    def read(self, path: str) -> Document:
        """A file is read once, and the plan holds only while it keeps those bytes."""
        if path not in self._documents:
            real = self._real_file(path)
            if real not in self._documents:
                absolute = f"{self.root}/{real}"
                if os.stat(absolute).st_size > _MOST_BYTES:
                    raise refusal(f"`{path}` has more than 1 GiB, which is too large to edit, move or delete here")
                self._documents[real] = Document(real, read_bytes(absolute), self.encoding)
            self._documents[path] = self._documents[real]
        return self._documents[path]

    def _real_file(self, path: str) -> str:
        """Many files share a folder, whose links are followed once. `check` sees if they have changed since."""
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or os.path.islink(os.path.join(self.root, path)):
            return self.real_path(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(os.path.join(self.root, folder))
        return self._relative(path, f"{self._real_folders[folder]}/{name}")

    def write(self, document: Document, content: bytes) -> None:
        if content != document.content:
            self.changes[document.path] = FileChange(document.path, document.content, content)

    def create(self, path: str, content: bytes, source: str | None = None, mode: int | None = None) -> None:
        if os.path.lexists(os.path.join(self.root, path)):
            raise refusal(f"`{path}` exists")
        real = self.real_path(path)
        self.changes[real] = FileChange(real, None, content, source, mode)

    def delete(self, document: Document) -> None:
        self.changes[document.path] = FileChange(document.path, document.content, None)

    def move(self, document: Document, new_path: str) -> None:
        """With whatever this plan has written to it."""
        written = self.changes.get(document.path)
        content = written.after if written and written.after is not None else document.content
        status = os.stat(f"{self.root}/{document.path}")
        self.create(new_path, content, source=document.path, mode=stat.S_IMODE(status.st_mode))
        self.delete(document)

    def check(self) -> list[str]:
        """Raises, or gives what the caller should know."""
        self._check_mounts()
        self._check_links()
        notes = []
        for path, change in self.changes.items():
            absolute = f"{self.root}/{path}"
            if change.before is None:
                if os.path.lexists(absolute):
                    raise refusal(f"`{path}` exists")
                continue
            status = os.lstat(absolute) if os.path.lexists(absolute) else None
            if status is None or not stat.S_ISREG(status.st_mode) or read_bytes(absolute) != change.before:
                raise refusal(f"`{path}` has changed since it was read")
            if not status.st_mode & _ANY_WRITE_PERMISSION or not os.access(absolute, os.W_OK):
                raise refusal(f"`{path}` is read-only")
            if status.st_nlink > 1 and change.after is not None:
                notes.append(
                    f"`{path}` had other hard links. It is now a file of its own, and they were not changed by that."
                )
        return notes

    def _check_mounts(self) -> None:
        for mount in obstacles.mounts_inside(self.workspace or self.root):
            for path in self.changes:
                if not f"{self.root}/{path}/".startswith(f"{mount}/"):
                    continue
                if os.statvfs(mount).f_flag & os.ST_RDONLY:
                    raise refusal(
                        f"`{path}` is mounted read-only, as is whatever the host runs unasked or keeps secrets in; "
                        "ask the user to change it"
                    )
                raise refusal(f"`{path}` is on another mount than the checkout, so it cannot be swapped in one step")

    def _check_links(self) -> None:
        # A plan can wait, and meanwhile a link can take the place of one of its folders.
        for folder in {os.path.dirname(path) or "." for path in self.changes}:
            if self.real_path(folder) != folder:
                raise refusal(f"`{folder}` has changed since it was read")
        leaving = {f"{self.root}/{path}" for path, change in self.changes.items() if change.after is None}
        if leaving and (found := sorted(obstacles.links_to(self.workspace or self.root, leaving))):
            links = [os.path.relpath(link, self.root) for link, _ in found]
            files = sorted({os.path.relpath(file, self.root) for _, file in found})
            raise refusal(
                f"without {named(files)}, a link would lead nowhere: {named(links)}; "
                "remove it first, and make it anew afterwards"
            )

    def diff(self) -> str:
        """In the form that `git apply` takes."""
        moved = {change.source for change in self.changes.values()}
        lines: list[str] = []
        for path, change in sorted(self.changes.items()):
            if path not in moved:
                lines += self._diff_of(change)
        return "".join(lines)

    def _diff_of(self, change: FileChange) -> Iterator[str]:
        old = self.changes[change.source] if change.source else change
        if change.source:
            yield f"diff --git a/{old.path} b/{change.path}\nrename from {old.path}\nrename to {change.path}\n"
        old_name = "/dev/null" if old.before is None else f"a/{old.path}"
        new_name = "/dev/null" if change.after is None else f"b/{change.path}"
        old_lines = self._lines(old.before)
        new_lines = self._lines(change.after)
        if old_lines != new_lines:
            yield f"--- {old_name}\n+++ {new_name}\n"
        for line in line_diff.hunks(old_lines, new_lines):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

    def _lines(self, content: bytes | None) -> list[str]:
        """Not `splitlines`, since git ends a line only at a line feed."""
        text = Document("", content or b"", self.encoding).text
        *lines, last = text.split("\n")
        return [f"{line}\n" for line in lines] + ([last] if last else [])
