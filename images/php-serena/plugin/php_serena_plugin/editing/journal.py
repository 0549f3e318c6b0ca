"""The operations that `undo` can take back. None is ever forgotten: the oldest move from memory to the disk."""

import pickle
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from .plan import FileChange
from .staging import PREFIX

_MOST_BYTES_IN_MEMORY = 256 << 20


@dataclass(frozen=True)
class Operation:
    # Each created file has the mode that it got, and each deleted file the mode that it had.
    changes: list[FileChange]
    new_folders: list[str]
    # The files that something else saved between two steps of a transaction.
    saved_meanwhile: tuple[str, ...] = ()


def merged(operations: list[Operation]) -> Operation:
    """A transaction's operations as one."""
    changes: dict[str, FileChange] = {}
    saved_meanwhile = []
    for operation in operations:
        for change in operation.changes:
            earlier = changes.get(change.path, change)
            if earlier is not change and earlier.after != change.before:
                saved_meanwhile.append(change.path)
            mode = change.mode if earlier.mode is None else earlier.mode
            source = change.source or earlier.source
            # A file that has moved twice comes from where it was first.
            if change.source and change.source in changes:
                source = changes[change.source].source or source
            changes[change.path] = FileChange(change.path, earlier.before, change.after, source, mode)
    lasting = [change for change in changes.values() if change.before != change.after]
    new_folders = [folder for operation in operations for folder in operation.new_folders]
    return Operation(lasting, new_folders, tuple(saved_meanwhile))


def size_of(changes: list[FileChange]) -> int:
    return sum(len(change.before or b"") + len(change.after or b"") for change in changes)


@dataclass(eq=False)
class _Entry:
    # Or where it starts in the overflow file.
    operation: Operation | int


class Journal:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._entries: list[_Entry] = []
        # The entries from this one on are in memory, and take so many bytes.
        self._first_in_memory = 0
        self._bytes_in_memory = 0
        # It has no name, so it ends with the session. The container's `/tmp` would be memory too.
        self._overflow: IO[bytes] | None = None
        self._overflow_length = 0

    @property
    def last_entry(self) -> object:
        return self._entries[-1] if self._entries else None

    def make_room(self, size: int) -> None:
        """For an operation that is yet to happen. Raises if the disk cannot take the older ones."""
        while self._bytes_in_memory and self._bytes_in_memory + size > _MOST_BYTES_IN_MEMORY:
            entry = self._entries[self._first_in_memory]
            assert isinstance(entry.operation, Operation)
            start = self._write_out(entry.operation)
            self._bytes_in_memory -= size_of(entry.operation.changes)
            self._first_in_memory += 1
            entry.operation = start

    def _write_out(self, operation: Operation) -> int:
        if self._overflow is None:
            self._overflow = tempfile.TemporaryFile(buffering=0, prefix=PREFIX, dir=self._workspace)  # noqa: SIM115
        start = self._overflow.seek(self._overflow_length)
        try:
            # A buffer of its own, so that a failed write leaves nothing waiting in it.
            with open(self._overflow.fileno(), "wb", closefd=False) as writer:
                pickle.dump(operation, writer)
        except OSError:
            self._overflow.truncate(start)
            raise
        self._overflow_length = self._overflow.tell()
        return start

    def append(self, operation: Operation) -> None:
        self._entries.append(_Entry(operation))
        self._bytes_in_memory += size_of(operation.changes)

    def last(self) -> Operation | None:
        operation = self._entries[-1].operation if self._entries else None
        if not isinstance(operation, int):
            return operation
        assert self._overflow
        self._overflow.seek(operation)
        with open(self._overflow.fileno(), "rb", closefd=False) as reader:
            loaded: Operation = pickle.load(reader)
        return loaded

    def drop_last(self) -> None:
        operation = self._entries.pop().operation
        if isinstance(operation, Operation):
            self._bytes_in_memory -= size_of(operation.changes)
        else:
            assert self._overflow
            self._first_in_memory -= 1
            self._overflow_length = self._overflow.truncate(operation)
