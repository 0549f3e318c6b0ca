"""Writes an operation's files into a folder of the checkout, and then swaps them in.

The folder holds all that is needed to finish or take back the swap, so that a later session can do so after a KILL:

- `N`: a slot. Before its step it holds the new file, and afterwards the old one.
- `steps-N.json`: the steps of one operation, written once its slots are whole.
- `complete` or `roll-back`: what is to be done with those steps. One is renamed to the other, which needs no space.
  With neither, nothing is left to do.

What is done for each file takes its paths as strings, since making a `Path` costs more than the system call.
"""

import contextlib
import ctypes
import errno
import fcntl
import json
import os
import shutil
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .. import interrupts
from ..text import read_bytes
from .plan import Change, digest, refusal

PREFIX = ".php-serena-edit-"
_COMPLETE = "complete"
_ROLL_BACK = "roll-back"
# A file system commits the writes that wait together at once.
_SYNC_THREADS = 16
# For Linux's `renameat2`, which Python does not wrap.
_AT_FDCWD = -100
_RENAME_NOREPLACE = 1
_RENAME_EXCHANGE = 2
_libc = ctypes.CDLL(None, use_errno=True)


@dataclass(frozen=True)
class Step:
    """One file. Paths are relative to the workspace, and a digest is `None` for no file."""

    path: str
    slot: int
    before: str | None
    after: str | None
    # Those that the file needs and that did not exist, the outermost first.
    new_folders: list[str]


class ConflictError(Exception):
    """A file is not what a step expects."""

    def __init__(self, path: str) -> None:
        self.path = path


class Staging:
    def __init__(self, workspace: Path, folder: Path) -> None:
        """Raises `BlockingIOError` if a live session has the folder."""
        self._workspace = workspace
        self._folder = folder
        # Those that have been taken.
        self.steps: list[Step] = []
        self._next_slot = 0
        self._lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise

    @classmethod
    def begin(cls, workspace: Path) -> "Staging":
        staging = cls(workspace, Path(tempfile.mkdtemp(prefix=PREFIX, dir=workspace)))
        try:
            (staging._folder / _ROLL_BACK).touch()
            (staging._folder / ".gitignore").write_text("*\n")
        except OSError:
            staging.close()
            raise
        return staging

    def stage(self, root: Path, changes: list[Change]) -> list[Step]:
        """Writes the new files into slots. Nothing else has changed if this raises."""
        first = self._next_slot
        self._next_slot += len(changes)
        # A file that moves is in its new place before it leaves the old one.
        deletions_last = sorted(changes, key=lambda change: change.after is None)
        project = root.relative_to(self._workspace).parts
        steps = []
        for slot, change in enumerate(deletions_last, first):
            interrupts.checkpoint()
            path = os.path.join(*project, change.path)
            new_folders = self._missing_folders(root / change.path) if change.before is None else []
            step = Step(path, slot, digest(change.before), digest(change.after), new_folders)
            if change.after is not None:
                _fill(self._slot(step), change, self._target(step))
            steps.append(step)
        listing = self._folder / "listing"
        listing.write_text(json.dumps([vars(step) for step in steps]))
        filled_slots = [self._slot(step) for step in steps if step.after]
        _sync_together([str(listing), *filled_slots])
        interrupts.checkpoint()
        listing.rename(self._folder / f"steps-{first}.json")
        return steps

    def _missing_folders(self, target: Path) -> list[str]:
        missing = [folder for folder in reversed(target.parents) if not folder.exists()]
        return [str(folder.relative_to(self._workspace)) for folder in missing]

    def swap(self, steps: list[Step], is_last: bool) -> None:
        """Takes all of the steps, or none. A KILL in the last operation leaves the whole to be completed."""
        if is_last:
            (self._folder / _ROLL_BACK).rename(self._folder / _COMPLETE)
        first = len(self.steps)
        try:
            for step in steps:
                self._take(step)
                self.steps.append(step)
        except (ConflictError, OSError) as error:
            if is_last:
                (self._folder / _COMPLETE).rename(self._folder / _ROLL_BACK)
            kept = self.roll_back(first)
            reason = f"`{error.path}` has changed since it was read" if isinstance(error, ConflictError) else str(error)
            if kept:
                raise OSError(f"{reason}. The edit was taken back{except_for(kept)}") from None
            raise refusal(reason) from None

    def roll_back(self, first: int = 0) -> list[str]:
        """Takes back the steps from `first` on. Gives the files that have changed since, which are left as they are."""
        kept = []
        for step in reversed(self.steps[first:]):
            try:
                self._trade(step, expected=step.after, wanted=step.before)
            except (ConflictError, OSError):
                kept.append(step.path)
            self._remove_new_folders(step)
        del self.steps[first:]
        return kept

    def keep(self) -> None:
        """From here on, a KILL leaves the steps as they are."""
        for marker in (_COMPLETE, _ROLL_BACK):
            (self._folder / marker).unlink(missing_ok=True)

    def close(self) -> None:
        # The edit itself is over, and the next session removes what this cannot.
        with contextlib.suppress(OSError):
            self.keep()
            shutil.rmtree(self._folder)
        os.close(self._lock)

    def _slot(self, step: Step) -> str:
        return f"{self._folder}/{step.slot:d}"

    def _target(self, step: Step) -> str:
        return os.path.join(self._workspace, step.path)

    def _take(self, step: Step) -> None:
        try:
            for folder in step.new_folders:
                (self._workspace / folder).mkdir(exist_ok=True)
            self._trade(step, expected=step.before, wanted=step.after)
        except (ConflictError, OSError):
            self._remove_new_folders(step)
            raise

    def _remove_new_folders(self, step: Step) -> None:
        for folder in reversed(step.new_folders):
            with contextlib.suppress(OSError):
                (self._workspace / folder).rmdir()

    def _trade(self, step: Step, expected: str | None, wanted: str | None) -> None:
        """Trades a file for its slot. What comes out is looked at afterwards, so that no save can slip in between."""
        target, slot = self._target(step), self._slot(step)
        try:
            if expected is None:
                return _rename_to_free_name(slot, target)
            if wanted is None:
                os.rename(target, slot)
            else:
                _exchange(slot, target)
        except (FileExistsError, FileNotFoundError):
            raise ConflictError(step.path) from None
        with contextlib.suppress(OSError):
            if _digest_of(slot) == expected:
                return
        if wanted is None:
            _rename_to_free_name(slot, target)
        else:
            _exchange(slot, target)
        raise ConflictError(step.path)

    def recover(self) -> str | None:
        """Finishes what a dead session left, and says what that was."""
        must_complete = (self._folder / _COMPLETE).exists()
        if not (must_complete or (self._folder / _ROLL_BACK).exists()):
            return None
        steps = self._listed_steps()
        if not all(self._is_inside(path) for step in steps for path in [step.path, *step.new_folders]):
            raise ValueError("it names a file outside the checkout, or in `.git`")
        for step in steps:
            _finish_exchange(self._slot(step), self._target(step))
        self.steps = [step for step in steps if self._was_taken(step)]
        if must_complete:
            left_out = self._take_rest(steps)
            outcome = f"is now completed{except_for(left_out)}"
        elif self.steps:
            kept = self.roll_back()
            outcome = f"was taken back{except_for(kept)}"
        else:
            return None
        count = len({step.path for step in steps})
        return f"An earlier session was killed in an edit of {count} files. That edit {outcome}"

    def _listed_steps(self) -> list[Step]:
        def first_slot(listing: Path) -> int:
            return int(listing.stem.removeprefix("steps-"))

        steps = []
        for listing in sorted(self._folder.glob("steps-*.json"), key=first_slot):
            steps += [Step(**fields) for fields in json.loads(listing.read_bytes())]
        return steps

    def _take_rest(self, steps: list[Step]) -> list[str]:
        """Gives the files that have changed since, which are left as they are."""
        taken = {step.slot for step in self.steps}
        left_out = []
        for step in steps:
            try:
                if step.slot not in taken:
                    self._take(step)
            except ConflictError:
                left_out.append(step.path)
        return left_out

    def _was_taken(self, step: Step) -> bool:
        return _digest_of(self._slot(step)) != step.after

    def _is_inside(self, path: str) -> bool:
        """The folder could have come with the code."""
        real = (self._workspace / path).resolve()
        return real.is_relative_to(self._workspace) and ".git" not in real.relative_to(self._workspace).parts


def except_for(paths: list[str]) -> str:
    """Ends a sentence that says what was done to an edit's files. `paths` are those that it was not done to."""
    if not paths:
        return "."
    names = ", ".join(f"`{path}`" for path in sorted(set(paths)))
    return f", but for {names}, which something else has changed since."


def has_unfinished_edit(workspace: Path) -> bool:
    return any(workspace.glob(f"{PREFIX}*/steps-*"))


def recover(workspace: Path) -> list[str]:
    """Completes or takes back every edit that a killed session has left, and says so."""
    notes = []
    for folder in sorted(workspace.glob(f"{PREFIX}*")):
        try:
            staging = Staging(workspace, folder)
            note = staging.recover()
            staging.close()
        except BlockingIOError:
            continue
        except (OSError, TypeError, ValueError) as error:
            note = f"`{folder.name}` may be an unfinished edit, and was left alone: {error}. Look, then remove it."
        if note:
            notes.append(note)
    return notes


def _fill(slot: str, change: Change, target: str) -> None:
    with open(slot, "wb") as file:
        file.write(change.after or b"")
    if change.before is not None:
        _copy_metadata(target, slot)
    elif change.mode is not None:
        os.chmod(slot, change.mode)


def _copy_metadata(target: str, slot: str) -> None:
    old, new = os.stat(target), os.stat(slot)
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        # Only root can give a file away, and a group only a member.
        with contextlib.suppress(PermissionError):
            os.chown(slot, -1, old.st_gid)
            os.chown(slot, old.st_uid, -1)
    with contextlib.suppress(OSError):
        for name in os.listxattr(target):
            os.setxattr(slot, name, os.getxattr(target, name))
    with contextlib.suppress(PermissionError):
        os.chmod(slot, stat.S_IMODE(old.st_mode))


def _digest_of(path: str) -> str | None:
    try:
        return digest(read_bytes(path))
    except FileNotFoundError:
        return None


def _sync_together(paths: list[str]) -> None:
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


def _rename_with(flag: int, source: str, target: str) -> bool:
    """False where the file system lacks the flag, as NFS and Docker Desktop's shared folders do."""
    if _libc.renameat2(_AT_FDCWD, os.fsencode(source), _AT_FDCWD, os.fsencode(target), flag) == 0:
        return True
    number = ctypes.get_errno()
    if number not in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP):
        raise OSError(number, os.strerror(number), target)
    return False


def _rename_to_free_name(source: str, target: str) -> None:
    if not _rename_with(_RENAME_NOREPLACE, source, target):
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        os.rename(source, target)


def _exchange(slot: str, target: str) -> None:
    if _rename_with(_RENAME_EXCHANGE, slot, target):
        return
    displaced = _displaced(slot)
    os.rename(target, displaced)
    try:
        _rename_to_free_name(slot, target)
    except OSError:
        if not os.path.lexists(target):
            os.rename(displaced, target)
        raise
    try:
        os.rename(displaced, slot)
    except OSError:
        os.rename(target, slot)
        os.rename(displaced, target)
        raise


def _displaced(slot: str) -> str:
    """Where the old file waits during an exchange that takes three renames."""
    return f"{slot}.out"


def _finish_exchange(slot: str, target: str) -> None:
    """After a KILL in an exchange that takes three renames."""
    displaced = _displaced(slot)
    if os.path.exists(displaced):
        if os.path.exists(slot) and not os.path.lexists(target):
            os.rename(slot, target)
        os.rename(displaced, slot)
