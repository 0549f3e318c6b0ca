"""Completes or takes back the edit of a session that was killed, but only in a checkout that nobody has used since."""

from pathlib import Path

from . import renames
from .disk import digest_of
from .plan import named
from .staging import KEPT, PREFIX, ConflictError, Marker, Staging, Step, where_kept

_TAKEN_BACK = "That edit was taken back."


def has_unfinished_edit(workspace: Path) -> bool:
    return any(workspace.glob(f"{PREFIX}*/steps-*"))


def recover(workspace: Path, head_moved: int | None = None) -> list[str]:
    """Gives a note for each edit that a killed session has left, and for each that has kept versions of files.

    `head_moved` is when the host last saw git's HEAD move. A linked worktree's git folder cannot be seen from here.
    """
    notes = []
    for folder in sorted(workspace.glob(f"{PREFIX}*")):
        try:
            note = _recover_folder(Staging(workspace, folder), head_moved)
        except BlockingIOError:
            continue
        except (ConflictError, OSError, TypeError, ValueError) as error:
            note = f"`{folder.name}` may be an unfinished edit, and was left alone: {error}. Look, then remove it."
        if note:
            notes.append(note)
    return notes


def _recover_folder(staging: Staging, head_moved: int | None) -> str | None:
    try:
        steps = staging.listed_steps() if staging.marker else []
        _require_inside(staging, steps)
        has_head_moved = (head_moved or -1) >= staging.began or staging.has_head_moved(steps)
        outcome = _finish(staging, steps, has_head_moved)
        staging.keep_versions(steps)
    except BaseException:
        staging.release()
        raise
    staging.close()
    # They are named in every session, since nobody may have read the reply that named them first.
    kept = where_kept(_kept_versions(staging))
    if outcome:
        count = len({step.path for step in steps})
        return f"An earlier session was killed in an edit of {count} files. {outcome}{kept}"
    return f"An earlier edit met files that something else had changed.{kept}" if kept else None


def _finish(staging: Staging, steps: list[Step], has_head_moved: bool) -> str | None:
    """Says what it did, unless the edit had changed nothing."""
    in_mid_exchange = [step for step in steps if Path(renames.displaced(staging.slot(step))).exists()]
    for step in in_mid_exchange:
        slot = staging.slot(step)
        # On another commit, a file may be missing by right.
        if not (has_head_moved and Path(slot).exists()):
            renames.settle(slot, staging.target(step))
    taken = [step for step in steps if staging.is_taken(step)]
    if not taken:
        return _TAKEN_BACK if in_mid_exchange and not has_head_moved else None
    is_whole = staging.marker == Marker.COMPLETE and len(taken) == len(steps)
    if not is_whole:
        if has_head_moved:
            return _left_alone("git's HEAD has moved")
        if changed := _changed_since(staging, steps, taken):
            return _left_alone(f"something else has changed {named(changed)}")
    if staging.marker == Marker.ROLL_BACK:
        staging.take_back(taken)
        return _TAKEN_BACK
    staging.take([step for step in steps if not staging.is_taken(step)])
    # The old files are no longer needed, as after any edit.
    staging.commit()
    for step in steps:
        Path(staging.slot(step)).unlink(missing_ok=True)
    return "That edit is now completed."


def _left_alone(reason: str) -> str:
    return (
        f"Since then {reason}, so that edit was neither completed nor taken back, and no file was touched. "
        "See with `git status` whether a part of it is left."
    )


def _changed_since(staging: Staging, steps: list[Step], taken: list[Step]) -> list[str]:
    expected = {step.path: step.before for step in reversed(steps)} | {step.path: step.after for step in taken}
    changed = {path for path, digest in expected.items() if digest_of(f"{staging.workspace}/{path}") != digest}
    # A slot that holds neither of its step's files has lost one, or holds a save that met the swap.
    changed.update(step.path for step in steps if digest_of(staging.slot(step)) not in (step.before, step.after))
    return sorted(changed)


def _kept_versions(staging: Staging) -> list[str]:
    places = [*staging.folder.glob(f"{KEPT}-*"), *staging.folder.glob(f"{KEPT}/**/*")]
    return sorted(str(place.relative_to(staging.workspace)) for place in places if not place.is_dir())


def _require_inside(staging: Staging, steps: list[Step]) -> None:
    """The folder could have come with the code."""
    for step in steps:
        for path in [step.path, f"{staging.folder.name}/{KEPT}/{step.path}", *step.new_folders]:
            real = (staging.workspace / path).resolve()
            if not real.is_relative_to(staging.workspace) or ".git" in real.relative_to(staging.workspace).parts:
                raise ValueError("it names a file outside the checkout, or in `.git`")
