"""Ends a cell or the server from outside, but never in the middle of an edit. Standard library only."""

import contextlib
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator

# The alarm repeats, since the way out of a cell can wait for a language server too.
_ALARM_AGAIN_SECONDS = 0.5
# A regular expression keeps every other thread waiting, and pauses only for signal handlers.
_YIELD_EVERY_SECONDS = 0.05
_YIELD_SECONDS = 0.0005
# A timer of 0 would be switched off.
_AT_ONCE_SECONDS = 0.001
# A shell reports death by a signal as this plus the signal's number.
_SIGNAL_EXIT_BASE = 128


class Interrupted(BaseException):
    """Not an `Exception`, which a cell or Serena might catch and retry on."""


class _State:
    lock = threading.RLock()
    shields = 0
    is_cell_running = False
    must_cell_stop = False
    exit_code: int | None = None
    before_exit: Callable[[], None] | None = None


def install() -> None:
    # As process 1 of the container, the server would otherwise ignore these two.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _frame: end_server(_SIGNAL_EXIT_BASE + number))
    signal.signal(signal.SIGALRM, lambda *_: _on_alarm())
    signal.signal(signal.SIGVTALRM, lambda *_: time.sleep(_YIELD_SECONDS))


def before_exit(clean_up: Callable[[], None]) -> None:
    _State.before_exit = clean_up


def end_server(code: int) -> None:
    """From any thread. Returns only inside a shield, which then ends the server as it is left."""
    _State.exit_code = code
    with _State.lock:
        if _State.shields:
            return
        _State.shields += 1
        try:
            if _State.before_exit:
                _State.before_exit()
        finally:
            # The language servers end with the container, and have nothing to save.
            os._exit(code)


@contextlib.contextmanager
def shielded() -> Iterator[None]:
    """Work that stops only where it calls `checkpoint`."""
    with _State.lock:
        _State.shields += 1
        try:
            yield
        finally:
            _State.shields -= 1
            if _State.exit_code is not None:
                end_server(_State.exit_code)


def wait_for_shield(then_seconds: float) -> bool:
    """From another thread. Whether the cell was shielded, and has ended within some seconds of leaving its shield."""
    if not _State.shields:
        return False
    with _State.lock:
        limit = time.monotonic() + then_seconds
    while _State.is_cell_running and time.monotonic() < limit:
        time.sleep(_YIELD_EVERY_SECONDS)
    return not _State.is_cell_running


def checkpoint() -> None:
    if _State.must_cell_stop or _State.exit_code is not None:
        raise Interrupted


@contextlib.contextmanager
def deadline(seconds: float) -> Iterator[None]:
    _State.is_cell_running = True
    signal.setitimer(signal.ITIMER_REAL, seconds, _ALARM_AGAIN_SECONDS)
    signal.setitimer(signal.ITIMER_VIRTUAL, _YIELD_EVERY_SECONDS, _YIELD_EVERY_SECONDS)
    try:
        yield
    finally:
        _State.is_cell_running = _State.must_cell_stop = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def time_budget(share: float) -> Callable[[], bool]:
    """Gives a test of whether this share of the cell's remaining time is spent."""
    limit = time.monotonic() + seconds_left() * share
    return lambda: time.monotonic() > limit


def seconds_left() -> float:
    """Outside a cell there is no limit."""
    return signal.getitimer(signal.ITIMER_REAL)[0] or math.inf


def cancel_cell() -> None:
    """From any thread."""
    signal.setitimer(signal.ITIMER_REAL, _AT_ONCE_SECONDS, _ALARM_AGAIN_SECONDS)


def _on_alarm() -> None:
    if _State.is_cell_running:
        _State.must_cell_stop = True
        if not _State.shields:
            raise Interrupted
