"""Runs one piece of work, once, within the timeout, and words what came of it."""

import contextlib
import threading
from collections.abc import Callable

from solidlsp.ls_exceptions import SolidLSPException

from . import interrupts, processes
from .programs import Program, ProgramEndedError
from .protocol import Call
from .reply import Printed, result
from .servers import Server
from .session import Session

# A cell that ignores its interruption for this long is given up.
_PATIENCE_SECONDS = 3
_MOST_LISTED = 100
_RESTART = "If a language server does not answer, run `s.lsp.restart_language_server()`, or start a new session."
_STUCK = "could not be stopped, and may still change files. Start a new session: restart this server."


class Cells:
    def __init__(self, session: Session, timeout: float) -> None:
        self._session, self._timeout = session, timeout

    def run(self, call: Call, work: Callable[[], str], describe: Callable[[BaseException], str]) -> None:
        session, printed, kind = self._session, Printed(), None
        session.sources.is_fresh = False
        watchdog = threading.Timer(self._timeout + _PATIENCE_SECONDS, self._give_up, [call])
        watchdog.start()
        earlier_processes = processes.running()
        if session.changes:
            session.changes.begin()
        try:
            with contextlib.redirect_stdout(printed), interrupts.deadline(self._timeout):
                call.on_cancel = interrupts.cancel_cell
                if not call.is_open:
                    raise interrupts.Interrupted
                text = work()
        except interrupts.Interrupted:
            text, kind = f"TimeoutError: the cell was stopped after {self._timeout:g} s.", "timeout"
        except BaseException as error:  # `SystemExit` ends the cell, and not the server.
            text, kind = describe(error), "language_server" if _is_servers(error) else "cell"
        call.on_cancel = lambda: None
        watchdog.cancel()
        watchdog.join()
        call.connection.instead = None
        if kind == "timeout":
            processes.end_since(earlier_processes, self._servers())
        processes.reap_orphans()
        session.editor.abandon()
        if kind in ("timeout", "language_server"):
            session.remarks.note(f"It was not run again. {_RESTART}")
        self._reply(call, text, kind, printed.text())

    def _servers(self) -> set[int]:
        pids = [program.pid for program in Program.all] + [server.pid for server in Server.all]
        return {pid for pid in pids if pid}

    def _reply(self, call: Call, text: str, kind: str | None, printed: str) -> None:
        changes, remarks = self._session.changes, self._session.remarks
        changed = changes.end() if changes else []
        broken = changes.syntax_errors(changed) if changes else {}
        more = [warning for warning in remarks.warnings if warning not in text and warning not in printed]
        if printed:
            more.append(f"Printed:\n{printed}")
        if changed:
            rest = [f"and {len(changed) - _MOST_LISTED} more"] if len(changed) > _MOST_LISTED else []
            more.append("\n".join(["Changed files:", *changed[:_MOST_LISTED], *rest]))
        elif kind in ("timeout", "language_server"):
            more.append("No file has changed.")
        if broken:
            lines = [f"{path}, {error}" for path, error in broken.items()]
            more.append("\n".join(["The changes are on disk, and these files do not parse:", *lines]))
        kind = kind or ("syntax" if broken else None)
        meta = {"changed": changed, "unparsable": list(broken), "uncertain": remarks.uncertain}
        # What a cancelled call had to say goes with the next reply.
        if call.is_open:
            call.reply(result(text, kind, *more, *remarks.notes, **meta))
            remarks.clear()
        else:
            remarks.notes = [f"A cancelled cell had changed: {', '.join(changed[:_MOST_LISTED])}"] if changed else []

    def _give_up(self, call: Call) -> None:
        def refuse(waiting: Call) -> None:
            waiting.reply(result(f"TimeoutError: this was not run. An earlier cell {_STUCK}", "stuck"))

        # An edit that is being swapped in is not stuck, and the cell stops right after it.
        if interrupts.wait_for_shield(_PATIENCE_SECONDS):
            return
        call.connection.instead = refuse
        self._reply(call, f"TimeoutError: the cell ran for more than {self._timeout:g} s. It {_STUCK}", "stuck", "")
        for waiting in list(call.connection.open.values()):
            refuse(waiting)


def _is_servers(error: BaseException) -> bool:
    is_terminated = isinstance(error, SolidLSPException) and error.is_language_server_terminated()
    return is_terminated or isinstance(error, ProgramEndedError)
