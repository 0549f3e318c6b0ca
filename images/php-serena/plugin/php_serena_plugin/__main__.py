"""`python -m php_serena_plugin LAUNCH`, as the launcher starts it."""

import gc
import os
import signal
import sys
import time
import traceback

from .launch import Launch
from .protocol import Connection


def serve() -> None:
    started = time.time_ns()
    launch = Launch.parse(sys.argv[1])
    connection = Connection.take_standard_streams(launch.interface)

    import logging

    from . import deferred, phpantom

    logging.basicConfig(level=logging.ERROR, stream=sys.stderr, format="serena: %(message)s")
    if "php_phpantom" in launch.languages():
        phpantom.start_early(launch.project)
    # Importing makes many objects and little garbage.
    gc.disable()
    with deferred.mcp_sdk():
        from .backend import Backend

    backend = Backend(launch, started)
    gc.freeze()
    gc.enable()
    # On the main thread, because only there can a signal end a cell that waits.
    for call in connection.calls():
        backend.answer(call)


# As process 1 of the container, this would otherwise ignore these.
for number in (signal.SIGTERM, signal.SIGINT):
    signal.signal(number, lambda number, _frame: os._exit(128 + number))
try:
    serve()
except Exception:
    traceback.print_exc()
    os._exit(1)
# The language servers end with the container, and have nothing to save.
os._exit(0)
