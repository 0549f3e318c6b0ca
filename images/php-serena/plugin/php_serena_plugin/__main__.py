"""`python -m php_serena_plugin LAUNCH`, as the launcher starts it."""

import gc
import os
import sys
import time
import traceback

from .launch import Launch
from .mcp import interrupts
from .mcp.protocol import Connection


def serve() -> None:
    started = time.time_ns()
    launch = Launch.parse(sys.argv[1])
    connection = Connection.take_standard_streams(launch)

    # The client is being answered by now, so slower imports can follow.
    import logging

    from .backends import phpantom
    from .backends.analyser import Analyser
    from .serena import deferred

    logging.basicConfig(level=logging.ERROR, stream=sys.stderr, format="serena: %(message)s")
    opening_notes = _unfinished_edits(launch)
    languages = launch.prepare()
    analyser = Analyser(launch.project, launch.workspace, launch.exclusions)
    if "php_phpantom" in languages:
        phpantom.start_early(launch.project)
    analyser.program.start()
    # Importing makes many objects and little garbage.
    gc.disable()
    with deferred.unused_libraries():
        from .serena.backend import Backend

    backend = Backend(launch, started, analyser, opening_notes)
    gc.freeze()
    gc.enable()
    # On the main thread, because only there can a signal end a cell that waits.
    for call in connection.calls():
        backend.answer(call)


def _unfinished_edits(launch: Launch) -> list[str]:
    """Comes before anything reads the project."""
    from pathlib import Path

    from .editing import recovery

    workspace = Path(launch.workspace)
    if launch.write:
        with interrupts.shielded():
            notes = recovery.recover(workspace, launch.head_moved)
    elif recovery.has_unfinished_edit(workspace):
        notes = ["An edit is under way or was killed, so files may disagree. A session with `--write` sees to it."]
    else:
        notes = []
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    return notes


interrupts.install()
try:
    serve()
except Exception:
    traceback.print_exc()
    os._exit(1)
interrupts.end_server(0)
