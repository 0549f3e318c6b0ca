"""Writes an operation's files into a folder of the checkout, and then swaps them in.

The folder holds all that is needed to finish or take back the swap, so that a later session can do so after a KILL:

- `N`: a slot. Before its step it holds the new file, and afterwards the old one.
- `steps-N.json`: the steps of one operation, written once its slots are whole.
- `complete` or `roll-back`: the marker, which says what is to be done with those steps. With neither, nothing is.
- `kept/PATH`: a version of a file that exists nowhere else. Only the user removes it.

What is done for each file takes its paths as strings, since making a `Path` costs more than the system call.
"""

import contextlib
import json
import os
import shutil
import stat
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from ..mcp import interrupts
from . import disk, git, renames
from .disk import digest_of
from .plan import FileChange, digest, named, refusal

PREFIX = ".php-serena-edit-"
KEPT = "kept"
_IGNORE_FILE = ".gitignore"
_IGNORE_ALL = b"*\n"


class Marker(StrEnum):
    # For one operation.
    COMPLETE = "complete"
    # For a transaction, whose later operations nobody knows.
    ROLL_BACK = "roll-back"


@dataclass(frozen=True)
class Step:
    """One file. Paths are relative to the workspace, and a digest is `None` for no file."""

    path: str
    slot: int
    before: str | None
    after: str | None
    # Those that the file needs and that did not exist, the outermost first.
    new_folders: list[str]


class _Backup(NamedTuple):
    """A step's old file, in case something removes or rewrites its slot."""

    content: bytes
    mode: int


class ConflictError(Exception):
    """A file is not what a step expects."""


class TornError(OSError):
    """A swap has failed, and so has taking it back."""


class Staging:
    def __init__(self, workspace: Path, folder: Path) -> None:
        """Raises `BlockingIOError` if a live session has the folder."""
        self.workspace = workspace
        self.folder = folder
        self._lock = disk.lock(folder)
        self.marker = next((marker for marker in Marker if (folder / marker).exists()), None)
        # By the file system's clock, which need not be the container's.
        self.began = (folder / self.marker).stat().st_mtime_ns if self.marker else 0
        # The steps of each operation that this session has swapped in.
        self._operations: list[list[Step]] = []
        self._backups: dict[int, _Backup] = {}
        self._next_slot = 0
        self._has_versions_in_slots = False

    @classmethod
    def begin(cls, workspace: Path, marker: Marker) -> "Staging":
        staging = cls(workspace, Path(tempfile.mkdtemp(prefix=PREFIX, dir=workspace)))
        staging.marker = marker
        try:
            staging._mend()
            staging.began = (staging.folder / marker).stat().st_mtime_ns
        except OSError:
            staging.close()
            raise
        return staging

    def stage(self, root: Path, changes: list[FileChange]) -> list[Step]:
        """Writes the new files into slots. Nothing else has changed if this raises."""
        if self.marker and not (self.folder / self.marker).exists():
            self._mend()
        first = self._next_slot
        self._next_slot += len(changes)
        # A file that moves is in its new place before it leaves the old one.
        deletions_last = sorted(changes, key=lambda change: change.after is None)
        project = root.relative_to(self.workspace).parts
        steps = []
        for slot, change in enumerate(deletions_last, first):
            interrupts.checkpoint()
            path = os.path.join(*project, change.path)
            new_folders = self._missing_folders(root / change.path) if change.before is None else []
            steps.append(Step(path, slot, digest(change.before), digest(change.after), new_folders))
            self._fill(steps[-1], change)
        listing = self.folder / "listing"
        listing.write_bytes(_as_json(steps))
        filled_slots = [self.slot(step) for step in steps if step.after]
        disk.sync_together([str(listing), *filled_slots])
        interrupts.checkpoint()
        listing.rename(self._listing(steps))
        return steps

    def _missing_folders(self, target: Path) -> list[str]:
        missing = [folder for folder in reversed(target.parents) if not folder.exists()]
        return [str(folder.relative_to(self.workspace)) for folder in missing]

    def _fill(self, step: Step, change: FileChange) -> None:
        slot, target = self.slot(step), self.target(step)
        if change.after is not None:
            with open(slot, "wb") as file:
                file.write(change.after)
        if change.before is not None:
            status = os.stat(target)
            self._backups[step.slot] = _Backup(change.before, stat.S_IMODE(status.st_mode))
            if change.after is not None:
                disk.copy_metadata(target, status, slot)
        if change.after is not None and change.mode is not None:
            os.chmod(slot, change.mode)

    def swap(self, steps: list[Step]) -> None:
        """Takes all of an operation's steps, or none."""
        try:
            self.take(steps)
        except (ConflictError, OSError) as error:
            kept = self.keep_versions(steps)
            self._listing(steps).unlink(missing_ok=True)
            if isinstance(error, TornError):
                raise TornError(f"{error}{where_kept(kept)}") from None
            if kept:
                raise OSError(f"{error}. The edit was taken back.{where_kept(kept)}") from None
            raise refusal(str(error)) from None
        self._operations.append(steps)

    def take(self, steps: list[Step]) -> None:
        """All or none."""
        taken = []
        try:
            for step in steps:
                self._take_step(step)
                taken.append(step)
        except (ConflictError, OSError) as error:
            try:
                if taken:
                    self._mend(taken)
                    self.take_back(taken)
            except OSError as second_error:
                raise TornError(f"{error}, and then {second_error}. The edit is half done.") from None
            for step in reversed(steps):
                self._remove_new_folders(step)
            raise

    def _take_step(self, step: Step) -> None:
        """What comes out of the trade is looked at afterwards, so that no save can slip in between."""
        slot, target = self.slot(step), self.target(step)
        if step.after and not os.path.lexists(slot):
            raise ConflictError(f"something has removed `{self.folder.name}`")
        renames.trade(slot, target)
        with contextlib.suppress(OSError):
            if self.is_taken(step):
                return
        renames.trade(slot, target)
        raise ConflictError(f"`{step.path}` has changed since it was read")

    def take_back(self, steps: list[Step]) -> None:
        """All or none. Whatever the files hold by now goes into the slots, where `keep_versions` finds it."""
        returned = []
        try:
            for step in reversed(steps):
                renames.trade(self.slot(step), self.target(step))
                returned.append(step)
                self._remove_new_folders(step)
        except OSError:
            for step in reversed(returned):
                renames.trade(self.slot(step), self.target(step))
            raise

    def _remove_new_folders(self, step: Step) -> None:
        for folder in reversed(step.new_folders):
            with contextlib.suppress(OSError):
                (self.workspace / folder).rmdir()

    def roll_back(self, first: int) -> list[str]:
        """Takes back all operations from `first` on, or none. Gives where it has kept what others had saved."""
        steps = self._steps_from(first)
        self._mend()
        # The old files belong to the commit that was checked out then.
        if self.has_head_moved(steps) and self._has_foreign_file(steps):
            raise ConflictError("git's HEAD has moved meanwhile, and its files have changed")
        self.take_back(steps)
        operations, self._operations = self._operations[first:], self._operations[:first]
        with contextlib.suppress(OSError):
            kept = self.keep_versions(steps)
            for operation in operations:
                self._listing(operation).unlink()
            return kept
        return [self.folder.name]

    def give_up(self) -> list[str]:
        """Leaves every operation in place. Gives where it has kept the old files."""
        with contextlib.suppress(OSError):
            return self.keep_versions(self._steps_from(0))
        return [self.folder.name]

    def _steps_from(self, first: int) -> list[Step]:
        return [step for operation in self._operations[first:] for step in operation]

    def has_head_moved(self, steps: list[Step]) -> bool:
        return git.last_move_of_head(self.workspace, [step.path for step in steps]) >= self.began

    def _has_foreign_file(self, steps: list[Step]) -> bool:
        """Whether one is neither as the steps found it nor as they left it."""
        found = {step.path: step.before for step in reversed(steps)}
        last_steps = {step.path: step for step in steps}.values()
        return any(digest_of(self.target(step)) not in (found[step.path], step.after) for step in last_steps)

    def _mend(self, also_taken: Sequence[Step] = ()) -> None:
        """Writes what the folder lacks. `git clean -x` removes it, and `sed` over every file rewrites its slots."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if not os.path.samestat(os.fstat(self._lock), self.folder.stat()):
            stale_lock, self._lock = self._lock, disk.lock(self.folder)
            os.close(stale_lock)
        disk.restore(f"{self.folder}/{_IGNORE_FILE}", _IGNORE_ALL)
        for step in [*self._steps_from(0), *also_taken]:
            if backup := self._backups.get(step.slot):
                disk.restore(self.slot(step), backup.content, backup.mode)
        for steps in self._operations:
            disk.restore(str(self._listing(steps)), _as_json(steps))
        disk.restore(f"{self.folder}/{self.marker}", b"")

    def keep_versions(self, steps: list[Step]) -> list[str]:
        """Moves out of the slots what the steps did not write and the checkout lacks. Gives where it is now."""
        self._has_versions_in_slots = True
        kept = []
        last_written: dict[str, str | None] = {}
        for step in steps:
            for slot in (self.slot(step), renames.displaced(self.slot(step))):
                version = digest_of(slot)
                is_own = version in (None, step.after, last_written.get(step.path))
                if not is_own and (version == disk.UNREADABLE or version != digest_of(self.target(step))):
                    kept.append(self._keep(slot, step.path))
            last_written[step.path] = step.after
        self._has_versions_in_slots = False
        return kept

    def _keep(self, slot: str, path: str) -> str:
        place = f"{self.folder}/{KEPT}/{path}"
        try:
            renames.move(slot, place)
        except OSError:
            # That name has another version already, or the disk has no room for a folder.
            place = f"{self.folder}/{KEPT}-{os.path.basename(slot)}-{os.path.basename(path)}"
            renames.move(slot, place)
        return os.path.relpath(place, self.workspace)

    def commit(self) -> None:
        """From here on, a KILL leaves the files as they are."""
        if self.marker:
            (self.folder / self.marker).unlink(missing_ok=True)

    def close(self) -> None:
        # The edit itself is over, and the next session removes what this cannot.
        with contextlib.suppress(OSError):
            if not self._has_versions_in_slots:
                self.commit()
                self._remove_all_but_kept()
        self.release()

    def release(self) -> None:
        os.close(self._lock)

    def _remove_all_but_kept(self) -> None:
        names = os.listdir(self.folder)
        if not any(name.startswith(KEPT) for name in names):
            shutil.rmtree(self.folder)
            return
        for name in names:
            if not name.startswith((KEPT, _IGNORE_FILE)):
                (self.folder / name).unlink()

    def listed_steps(self) -> list[Step]:
        def first_slot(listing: Path) -> int:
            return int(listing.stem.removeprefix("steps-"))

        steps = []
        for listing in sorted(self.folder.glob("steps-*.json"), key=first_slot):
            steps += [Step(**fields) for fields in json.loads(listing.read_bytes())]
        return steps

    def _listing(self, steps: list[Step]) -> Path:
        return self.folder / f"steps-{steps[0].slot}.json"

    def is_taken(self, step: Step) -> bool:
        return digest_of(self.slot(step)) == step.before

    def slot(self, step: Step) -> str:
        return f"{self.folder}/{step.slot:d}"

    def target(self, step: Step) -> str:
        return f"{self.workspace}/{step.path}"


def where_kept(places: list[str]) -> str:
    """A sentence to append, if there are any."""
    return f" The other versions are kept in the checkout, until you remove them: {named(places)}." if places else ""


def _as_json(steps: list[Step]) -> bytes:
    return json.dumps([vars(step) for step in steps]).encode()
