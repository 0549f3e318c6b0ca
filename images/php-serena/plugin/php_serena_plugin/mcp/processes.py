"""The programs and threads that cells start: ends those of a stopped cell, and reaps those that have ended."""

import contextlib
import ctypes
import gc
import os
import subprocess
import sys
import threading
import traceback
from typing import NamedTuple

import psutil

from . import interrupts

_PATIENCE_SECONDS = 2
# A thread that starts in one of these packages serves the session, even if it was started during a cell.
_OWN_PACKAGES = ("php_serena_plugin", "serena", "solidlsp")


class Running(NamedTuple):
    processes: set[int]
    threads: set[threading.Thread]


def running() -> Running:
    return Running(set(psutil.pids()), set(threading.enumerate()))


def end_since(before: Running, servers: set[int]) -> None:
    """Ends what was not running `before`, apart from the `servers` and their processes."""
    # First, so that none of them starts another program.
    _end_threads(_threads_of_cells() - before.threads)
    _end_processes(before.processes, servers)


def left_running(servers: set[int]) -> list[str]:
    """The names of the threads and programs that cells have started and that can still write."""
    names = [thread.name for thread in _threads_of_cells()]
    # A program that starts a daemon and ends does not hide it, since process 1 inherits every orphan.
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            if child.pid not in servers and child.status() != psutil.STATUS_ZOMBIE:
                names.append(child.name())
    return sorted(names)


def _threads_of_cells() -> set[threading.Thread]:
    frames = sys._current_frames()
    threads = set()
    for thread in set(threading.enumerate()) - {threading.main_thread(), threading.current_thread()}:
        if thread.ident in frames:
            modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(frames[thread.ident])]
            outermost = next((module for module in reversed(modules) if module != threading.__name__), "")
            if outermost.partition(".")[0] not in _OWN_PACKAGES:
                threads.add(thread)
    return threads


def _end_threads(threads: set[threading.Thread]) -> None:
    """Each ends before its next line of Python. One that waits in a system call first comes back from that."""
    # Inside the shield, no other thread is in the middle of an edit.
    with interrupts.shielded():
        for thread in threads:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))


def _end_processes(before: set[int], servers: set[int]) -> None:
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
