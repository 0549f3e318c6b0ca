"""Trades a file of the checkout for one in a staging folder, by renames alone, which need no free space."""

import contextlib
import ctypes
import errno
import os

# For Linux's `renameat2`, which Python does not wrap.
_AT_FDCWD = -100
_RENAME_NOREPLACE = 1
_RENAME_EXCHANGE = 2
_libc = ctypes.CDLL(None, use_errno=True)


def trade(slot: str, target: str) -> None:
    """Each name gets what the other had, which may be nothing. So a second trade takes back the first."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        if _rename_with(_RENAME_EXCHANGE, slot, target):
            return
    has_slot, has_target = os.path.lexists(slot), os.path.lexists(target)
    if has_slot and has_target:
        _exchange_in_three_renames(slot, target)
    elif has_slot:
        move(slot, target)
    elif has_target:
        os.rename(target, slot)


def move(source: str, target: str) -> None:
    """Makes the folders that `target` needs, and replaces nothing."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if not _rename_with(_RENAME_NOREPLACE, source, target):
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        os.rename(source, target)


def displaced(slot: str) -> str:
    """Where the target's file waits during an exchange that takes three renames."""
    return f"{slot}.out"


def settle(slot: str, target: str) -> None:
    """After a KILL in an exchange that takes three renames, leaves it either done or not begun."""
    waiting = displaced(slot)
    if not os.path.lexists(waiting):
        return
    if not os.path.lexists(slot):
        os.rename(waiting, slot)
    elif not os.path.lexists(target):
        move(waiting, target)


def _exchange_in_three_renames(slot: str, target: str) -> None:
    waiting = displaced(slot)
    os.rename(target, waiting)
    try:
        move(slot, target)
    except OSError:
        settle(slot, target)
        raise
    try:
        os.rename(waiting, slot)
    except OSError:
        os.rename(target, slot)
        os.rename(waiting, target)
        raise


def _rename_with(flag: int, source: str, target: str) -> bool:
    """False where the file system lacks the flag, as NFS and Docker Desktop's shared folders do."""
    if _libc.renameat2(_AT_FDCWD, os.fsencode(source), _AT_FDCWD, os.fsencode(target), flag) == 0:
        return True
    number = ctypes.get_errno()
    if number not in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP):
        raise OSError(number, os.strerror(number), target)
    return False
