"""Runs one piece of work, once, within the timeout, and writes its reply."""

import contextlib
import threading
from collections.abc import Callable

from solidlsp.ls_exceptions import SolidLSPException

from ..backends.programs import Program, ProgramEndedError
from ..backends.servers import Server
from ..editing.waiting import EditWaitsError
from ..session import Session
from . import interrupts, processes
from .paging import Draft
from .protocol import Call
from .reply import ErrorKind, Printed, located, result

# A cell that ignores its interruption for this long is given up.
_PATIENCE_SECONDS = 3
_MOST_LISTED = 100
_RESTART = "If a language server does not answer, run `s.lsp.restart_language_server()`, or start a new session."
_STUCK = "could not be stopped, and may still change files. Start a new session: restart this server."
# After these, the caller cannot know how far the cell came.
_CUT_SHORT = (ErrorKind.TIMEOUT, ErrorKind.LANGUAGE_SERVER)


class Cells:
    def __init__(self, session: Session, timeout: float, reword: Callable[[str], str]) -> None:
        """`reword` spells the calls that a remark names as this interface has them."""
        self._reword = reword
        self._session = session
        self._timeout = timeout

    def run(self, call: Call, work: Callable[[], str], describe: Callable[[BaseException], str]) -> None:
        session = self._session
        call.status = "running"
        session.pager.is_for_model = not call.connection.is_shell_client
        printed = Printed()
        kind: ErrorKind | None = None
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
            text = f"TimeoutError: the cell was stopped after {self._timeout:g} s."
            kind = ErrorKind.TIMEOUT
        except BaseException as error:  # `SystemExit` ends the cell, and not the server.
            text = describe(error)
            kind = _kind_of(error)
        call.on_cancel = lambda: None
        watchdog.cancel()
        watchdog.join()
        call.connection.intercept = None
        if kind == ErrorKind.TIMEOUT:
            processes.end_since(earlier_processes, _server_pids())
        processes.reap_orphans()
        session.editor.abandon()
        if session.waiting.end_cell():
            kind = kind or ErrorKind.WAITING
        if kind in _CUT_SHORT:
            session.remarks.note(f"It was not run again. {_RESTART}")
        self._reply(call, text, kind, printed.text())

    def _reply(self, call: Call, text: str, kind: ErrorKind | None, printed: str) -> None:
        changes = self._session.changes
        remarks = self._session.remarks
        running = processes.left_running(_server_pids()) if changes else []
        changed = changes.end(is_still_running=bool(running)) if changes else []
        broken = changes.syntax_errors(changed) if changes else {}
        notes = []
        if listed := self._session.moves.end_cell(changed):
            notes.append(_list_of_changed(listed))
        elif kind in _CUT_SHORT:
            notes.append("No file has changed.")
        if broken:
            lines = [located(path, error) for path, error in broken.items()]
            notes.append("\n".join(["The changes are on disk, and these files do not parse:", *lines]))
            kind = kind or ErrorKind.SYNTAX
        warnings = [self._reword(warning) for warning in remarks.warnings]
        for warning, reworded in zip(remarks.warnings, warnings, strict=True):
            text = text.replace(warning, reworded)
        draft = Draft(
            value=text,
            kind=kind,
            warnings=warnings,
            printed=f"Printed:\n{printed}" if printed else "",
            notes=[*notes, *map(self._reword, remarks.notes)],
            meta={"changed": changed, "unparsable": list(broken), "uncertain": remarks.uncertain, "running": running},
        )
        # What a cancelled call had to say goes with the next reply.
        if call.is_open:
            call.reply(self._session.pager.fit(draft))
            remarks.clear()
        else:
            remarks.notes = [f"A cancelled cell had changed: {', '.join(changed[:_MOST_LISTED])}"] if changed else []

    def _give_up(self, call: Call) -> None:
        def refuse(waiting: Call) -> None:
            waiting.reply(result(f"TimeoutError: this was not run. An earlier cell {_STUCK}", ErrorKind.STUCK))

        # An edit that is being swapped in is not stuck, and the cell stops right after it.
        if interrupts.wait_for_shield(_PATIENCE_SECONDS):
            return
        call.connection.intercept = refuse
        text = f"TimeoutError: the cell ran for more than {self._timeout:g} s. It {_STUCK}"
        self._reply(call, text, ErrorKind.STUCK, printed="")
        for waiting in list(call.connection.open_calls.values()):
            refuse(waiting)


def _list_of_changed(paths: list[str]) -> str:
    lines = ["Changed files:", *paths[:_MOST_LISTED]]
    if len(paths) > _MOST_LISTED:
        lines.append(f"and {len(paths) - _MOST_LISTED} more")
    return "\n".join(lines)


def _server_pids() -> set[int]:
    pids = [program.pid for program in Program.all] + [server.pid for server in Server.all]
    return {pid for pid in pids if pid}


def _kind_of(error: BaseException) -> ErrorKind:
    is_terminated = isinstance(error, SolidLSPException) and error.is_language_server_terminated()
    if is_terminated or isinstance(error, ProgramEndedError):
        return ErrorKind.LANGUAGE_SERVER
    return ErrorKind.WAITING if isinstance(error, EditWaitsError) else ErrorKind.CELL
