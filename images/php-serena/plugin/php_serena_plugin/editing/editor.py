"""Applies plans, whole or not at all, and keeps what is needed to undo them."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ..mcp import interrupts
from .journal import Journal, Operation, merged, size_of
from .plan import FileChange, Plan, refusal
from .staging import ConflictError, Marker, Staging, Step, where_kept

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class Editor:
    def __init__(
        self,
        workspace: str,
        root: str,
        encoding: str,
        will_write: Callable[[dict[str, bytes | None]], None],
        say: Callable[[str], None],
        new_syntax_errors: Callable[[list[FileChange]], dict[str, str]] = lambda _: {},
    ) -> None:
        self._workspace = Path(workspace)
        self._root = root
        self._encoding = encoding
        self._will_write = will_write
        self._say = say
        self._new_syntax_errors = new_syntax_errors
        self._journal = Journal(self._workspace)
        # The operations of the open transactions.
        self._pending: list[Operation] = []
        # How many of those came before each open transaction, the outermost first.
        self._transactions: list[int] = []
        self._staging: Staging | None = None

    @property
    def is_in_transaction(self) -> bool:
        return bool(self._transactions)

    @property
    def last_operation(self) -> object:
        """What `undo` would take back, to be compared by identity."""
        return self._pending[-1] if self._pending else self._journal.last_entry

    def plan(self) -> Plan:
        return Plan(self._root, self._encoding, str(self._workspace))

    def apply(self, plan: Plan) -> None:
        if not plan.changes:
            return
        with interrupts.shielded():
            try:
                self._journal.make_room(size_of(list(plan.changes.values())))
            except OSError as error:
                reason = f"the disk cannot take the older files that `undo` keeps ({error.strerror})"
                raise refusal(f"{reason}; free some space, or start a new session") from None
            operation = self._write(plan)
            (self._pending if self._transactions else self._journal).append(operation)

    def _write(self, plan: Plan) -> Operation:
        notes = plan.check()
        changes = [self._with_mode(change) for change in plan.changes.values()]
        self._will_write({change.path: change.before for change in changes})
        try:
            steps = self._swap_in(changes)
        finally:
            self._close_staging()
        for note in notes:
            self._say(note)
        return Operation(changes, [folder for step in steps for folder in step.new_folders])

    def _swap_in(self, changes: list[FileChange]) -> list[Step]:
        marker = Marker.ROLL_BACK if self._transactions else Marker.COMPLETE
        try:
            self._staging = self._staging or Staging.begin(self._workspace, marker)
            steps = self._staging.stage(Path(self._root), changes)
        except OSError as error:
            reason = f"{error.strerror}, so nothing was changed"
            if error.errno not in _NO_ROOM:
                raise OSError(error.errno, reason) from None
            if self._transactions or [change.after for change in changes] != [None]:
                advice = "An edit needs room beside the old files; `delete_file` outside a transaction needs none."
                raise OSError(error.errno, f"{reason}. {advice}") from None
            # One deletion cannot be half done, so it can do without a record.
            os.unlink(f"{self._root}/{changes[0].path}")
            return []
        self._staging.swap(steps)
        return steps

    def _with_mode(self, change: FileChange) -> FileChange:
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
        with interrupts.shielded():
            if self._transactions:
                raise refusal("`undo` cannot be part of a transaction; raise an exception to take that back")
            operation = self._journal.last()
            if operation is None:
                raise refusal("this session has no operation left to undo")
            if operation.saved_meanwhile:
                raise refusal(f"`{operation.saved_meanwhile[0]}` was saved during the transaction, and would lose that")
            plan = self.plan()
            for change in operation.changes:
                plan.changes[change.path] = FileChange(change.path, change.after, change.before, mode=change.mode)
            self._write(plan)
            self._journal.drop_last()
            for folder in sorted(operation.new_folders, reverse=True):
                with contextlib.suppress(OSError):
                    (self._workspace / folder).rmdir()
        return sorted(plan.changes)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Its operations are on disk as they happen, so that later ones and tests see them.

        One that is interrupted stays open until `abandon`, since the cell's programs may still be writing its files.
        """
        depth = len(self._transactions)
        self._transactions.append(len(self._pending))
        try:
            yield
            interrupts.checkpoint()
            if depth == 0:
                self._require_valid_syntax()
            with interrupts.shielded():
                if len(self._transactions) > depth:
                    self._commit(depth)
        except interrupts.Interrupted:
            raise
        except BaseException:
            self.abandon(depth)
            raise

    def _require_valid_syntax(self) -> None:
        errors = self._new_syntax_errors(merged(self._pending).changes)
        if errors:
            lines = [f"{path}:{error.removeprefix('line ')}" for path, error in errors.items()]
            raise ValueError("\n".join(["the transaction would leave files that do not parse:", *lines]))

    def _commit(self, depth: int) -> None:
        if self._staging and depth == 0:
            self._staging.commit()
        self._end(depth)

    def _end(self, depth: int) -> None:
        """The operations that are still pending stay, as a part of the outer transaction or as one step of `undo`."""
        del self._transactions[depth:]
        if depth == 0:
            whole, self._pending = merged(self._pending), []
            if whole.changes:
                self._journal.append(whole)
            self._close_staging()

    def abandon(self, depth: int = 0) -> None:
        """Takes back every transaction that is open, from the one at `depth` inwards: all of their files, or none."""
        with interrupts.shielded():
            if len(self._transactions) <= depth:
                return
            first = self._transactions[depth]
            if self._staging and self._pending[first:]:
                self._will_write(
                    {change.path: None for operation in self._pending[first:] for change in operation.changes}
                )
                try:
                    kept = self._staging.roll_back(first)
                except (ConflictError, OSError) as error:
                    # An outer transaction may yet go back, and needs the old files where they are.
                    kept = self._staging.give_up() if depth == 0 else []
                    self._say(
                        f"The transaction was not taken back, and stays one step of `undo`: {error}.{where_kept(kept)}"
                    )
                else:
                    del self._pending[first:]
                    others = " Something else had changed some of its files." if kept else ""
                    self._say(f"The transaction was taken back.{others}{where_kept(kept)}")
            self._end(depth)
