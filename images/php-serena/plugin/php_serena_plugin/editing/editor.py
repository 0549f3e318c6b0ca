"""Applies plans, whole or not at all, and keeps what is needed to undo them."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from .. import interrupts
from .plan import Change, Plan, refusal
from .staging import Staging, except_for

# The oldest operations are forgotten beyond this many bytes of old and new content.
_JOURNAL_BYTES = 256 << 20


@dataclass(frozen=True)
class _Operation:
    # Each created file has the mode that it got, and each deleted file the mode that it had.
    changes: list[Change]
    new_folders: list[str]
    # The files that something else saved between two steps of a transaction.
    saved_meanwhile: tuple[str, ...] = ()

    def size(self) -> int:
        return sum(len(change.before or b"") + len(change.after or b"") for change in self.changes)

    def then(self, later: "_Operation") -> "_Operation":
        merged = {change.path: change for change in self.changes}
        saved_meanwhile = [*self.saved_meanwhile, *later.saved_meanwhile]
        for change in later.changes:
            earlier = merged.get(change.path, change)
            if earlier is not change and earlier.after != change.before:
                saved_meanwhile.append(change.path)
            mode = change.mode if earlier.mode is None else earlier.mode
            merged[change.path] = Change(change.path, earlier.before, change.after, mode=mode)
        changes = [change for change in merged.values() if change.before != change.after]
        return _Operation(changes, self.new_folders + later.new_folders, tuple(saved_meanwhile))


class _Savepoint(NamedTuple):
    """How many operations and steps came before a transaction."""

    operations: int
    steps: int


class Editor:
    def __init__(
        self,
        workspace: str,
        root: str,
        encoding: str,
        will_write: Callable[[list[str]], None],
        say: Callable[[str], None],
    ) -> None:
        self._workspace = Path(workspace)
        self._root = root
        self._encoding = encoding
        self._will_write = will_write
        self._say = say
        self._journal: list[_Operation] = []
        # Those that are open, the outermost first.
        self._transactions: list[_Savepoint] = []
        self._staging: Staging | None = None

    @property
    def is_in_transaction(self) -> bool:
        return bool(self._transactions)

    @property
    def last_operation(self) -> object:
        """What `undo` would take back, to be compared by identity."""
        return self._journal[-1] if self._journal else None

    def plan(self) -> Plan:
        return Plan(self._root, self._encoding)

    def apply(self, plan: Plan) -> None:
        if plan.changes:
            with interrupts.shielded():
                self._journal.append(self._write(plan))
                while not self._transactions and self._is_journal_full():
                    del self._journal[0]

    def _is_journal_full(self) -> bool:
        return len(self._journal) > 1 and sum(operation.size() for operation in self._journal) > _JOURNAL_BYTES

    def _write(self, plan: Plan) -> _Operation:
        notes = plan.check()
        changes = [self._with_mode(change) for change in plan.changes.values()]
        self._will_write(list(plan.changes))
        try:
            try:
                self._staging = self._staging or Staging.begin(self._workspace)
                steps = self._staging.stage(Path(self._root), changes)
            except OSError as error:
                raise OSError(error.errno, f"{error.strerror}, so nothing was changed") from None
            self._staging.swap(steps, is_last=not self._transactions)
        finally:
            self._close_staging()
        for note in notes:
            self._say(note)
        new_folders = [folder for step in steps for folder in step.new_folders]
        return _Operation(changes, new_folders)

    def _with_mode(self, change: Change) -> Change:
        if change.after is not None:
            return change
        status = os.stat(f"{self._root}/{change.path}")
        return replace(change, mode=stat.S_IMODE(status.st_mode))

    def _close_staging(self) -> None:
        if self._staging and not self._transactions:
            staging, self._staging = self._staging, None
            staging.close()

    def undo(self) -> list[str]:
        """Gives the files that it restored."""
        if self._transactions:
            raise refusal("`undo` cannot be part of a transaction; raise an exception to take that back")
        if not self._journal:
            raise refusal("this session has no operation left to undo")
        operation = self._journal[-1]
        if operation.saved_meanwhile:
            raise refusal(f"`{operation.saved_meanwhile[0]}` was saved during the transaction, and would lose that")
        plan = self.plan()
        for change in operation.changes:
            plan.changes[change.path] = Change(change.path, before=change.after, after=change.before, mode=change.mode)
        with interrupts.shielded():
            self._write(plan)
            self._journal.pop()
            for folder in sorted(operation.new_folders, reverse=True):
                with contextlib.suppress(OSError):
                    (self._workspace / folder).rmdir()
        return sorted(plan.changes)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Its operations are on disk as they happen, so that later ones and tests see them."""
        depth = len(self._transactions)
        steps_taken = len(self._staging.steps) if self._staging else 0
        self._transactions.append(_Savepoint(len(self._journal), steps_taken))
        try:
            yield
            with interrupts.shielded():
                if len(self._transactions) > depth:
                    self._commit()
        except BaseException:
            self.abandon(depth)
            raise

    def _commit(self) -> None:
        if self._staging and len(self._transactions) == 1:
            self._staging.keep()
        first = self._transactions.pop().operations
        whole = _Operation([], [])
        for operation in self._journal[first:]:
            whole = whole.then(operation)
        self._journal[first:] = [whole] if whole.changes else []
        self._close_staging()

    def abandon(self, depth: int = 0) -> None:
        """Takes back every transaction that is open, from the one at `depth` inwards."""
        with interrupts.shielded():
            if len(self._transactions) <= depth:
                return
            savepoint = self._transactions[depth]
            operations = self._journal[savepoint.operations :]
            paths = [change.path for operation in operations for change in operation.changes]
            self._will_write(paths)
            kept = self._staging.roll_back(savepoint.steps) if self._staging else []
            del self._journal[savepoint.operations :]
            del self._transactions[depth:]
            self._close_staging()
            if paths:
                self._say(f"The transaction was taken back{except_for(kept)}")
