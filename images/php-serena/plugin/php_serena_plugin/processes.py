"""Ends the programs that a stopped cell has started, and reaps those that have ended."""

import contextlib
import gc
import os
import subprocess

import psutil

_PATIENCE_SECONDS = 2


def running() -> set[int]:
    return set(psutil.pids())


def end_since(before: set[int], servers: set[int]) -> None:
    """Kills every process that was not running `before`, apart from the `servers` and theirs."""
    # One can start another while it is being killed.
    while started := _started_since(before, servers):
        for process in started:
            with contextlib.suppress(psutil.Error):
                process.kill()
        _, alive = psutil.wait_procs(started, _PATIENCE_SECONDS)
        before = before | {process.pid for process in alive}


def _started_since(before: set[int], servers: set[int]) -> list[psutil.Process]:
    started = []
    # As process 1 of the container, the server also inherits every orphan.
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            ancestors = {parent.pid for parent in process.parents() if parent.pid != os.getpid()}
            if (before | servers).isdisjoint([process.pid, *ancestors]):
                started.append(process)
    return started


def reap_orphans() -> None:
    """Leaves each process that a `Popen` stands for, whose exit code would be lost."""
    try:
        if os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
            return
    except ChildProcessError:
        return
    handles = [candidate for candidate in gc.get_objects() if type(candidate) is subprocess.Popen]
    owned = {handle.pid for handle in handles if handle.poll() is None}
    for child in psutil.Process().children():
        if child.pid not in owned:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(child.pid, os.WNOHANG)
