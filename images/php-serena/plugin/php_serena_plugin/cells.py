"""Runs one piece of work, once, within the timeout, and words what came of it."""

import contextlib
import io
import signal
import threading
from collections.abc import Callable, Iterator

from solidlsp.ls_exceptions import SolidLSPException

from .changes import Changes
from .protocol import Call, Json
from .sources import Sources

# A cell that ignores its interruption for this long is given up.
_PATIENCE_SECONDS = 3
_MOST_LISTED = 100
_MOST_PRINTED = 100_000
_RESTART = "If a language server does not answer, run `s.lsp.restart_language_server()`, or start a new session."
_STUCK = "could not be stopped, and may still change files. Start a new session: restart this server."


class Interrupted(BaseException):
    """Not an `Exception`, which a cell or Serena might catch and retry on."""


def result(text: str, kind: str | None = None, *more: str, **meta: object) -> Json:
    """The first block is always the value or the error. `kind` is set for an error."""
    content = [{"type": "text", "text": block} for block in (text, *more)]
    facts = {f"php-serena/{name}": value for name, value in {"kind": kind, **meta}.items() if value}
    return {"content": content, "isError": kind is not None, **({"_meta": facts} if facts else {})}


class Cells:
    def __init__(self, sources: Sources, timeout: float, can_write: bool) -> None:
        self.notes: list[str] = []
        self._sources, self._timeout = sources, timeout
        self._changes = Changes(sources) if can_write else None
        self._is_running = False
        signal.signal(signal.SIGALRM, lambda *_: self._interrupt())

    def run(self, call: Call, work: Callable[[], str], describe: Callable[[BaseException], str]) -> None:
        self.notes, self._sources.is_fresh, printed, kind = [], False, io.StringIO(), None
        watchdog = threading.Timer(self._timeout + _PATIENCE_SECONDS, self._give_up, [call])
        watchdog.start()
        if self._changes:
            self._changes.begin()
        try:
            with contextlib.redirect_stdout(printed), self._deadline(call):
                text = work()
        except Interrupted:
            text, kind = f"TimeoutError: the cell was stopped after {self._timeout:g} s.", "timeout"
        except BaseException as error:  # `SystemExit` ends the cell, and not the server.
            is_servers = isinstance(error, SolidLSPException) and error.is_language_server_terminated()
            text, kind = describe(error), "language_server" if is_servers else "cell"
        watchdog.cancel()
        watchdog.join()
        call.connection.instead = None
        if kind in ("timeout", "language_server"):
            self.notes.append(f"It was not run again. {_RESTART}")
        self._reply(call, text, kind, printed.getvalue())

    def _reply(self, call: Call, text: str, kind: str | None, printed: str) -> None:
        changed = self._changes.end() if self._changes else []
        broken = self._changes.syntax_errors(changed) if self._changes else {}
        more = []
        if printed:
            cut = f"\n[{len(printed) - _MOST_PRINTED} more characters]" if len(printed) > _MOST_PRINTED else ""
            more.append(f"Printed:\n{printed[:_MOST_PRINTED]}{cut}")
        if changed:
            rest = [f"and {len(changed) - _MOST_LISTED} more"] if len(changed) > _MOST_LISTED else []
            more.append("\n".join(["Changed files:", *changed[:_MOST_LISTED], *rest]))
        elif kind in ("timeout", "language_server"):
            more.append("No file has changed.")
        if broken:
            lines = [f"{path}, {error}" for path, error in broken.items()]
            more.append("\n".join(["The changes are on disk, and these files do not parse:", *lines]))
        kind = kind or ("syntax" if broken else None)
        call.reply(result(text, kind, *more, *self.notes, changed=changed, unparsable=list(broken)))

    @contextlib.contextmanager
    def _deadline(self, call: Call) -> Iterator[None]:
        # The alarm repeats, since the way out of a cell can wait for a language server too.
        again = 0.5
        call.on_cancel = lambda: self._alarm(0.001, again)
        self._is_running = True
        self._alarm(self._timeout, again)
        try:
            yield
        finally:
            self._is_running, call.on_cancel = False, lambda: None
            self._alarm(0, 0)

    def _alarm(self, seconds: float, again: float) -> None:
        signal.setitimer(signal.ITIMER_REAL, seconds, again)

    def _interrupt(self) -> None:
        if self._is_running:
            raise Interrupted

    def _give_up(self, call: Call) -> None:
        def refuse(waiting: Call) -> None:
            waiting.reply(result(f"TimeoutError: this was not run. An earlier cell {_STUCK}", "stuck"))

        call.connection.instead = refuse
        self._reply(call, f"TimeoutError: the cell ran for more than {self._timeout:g} s. It {_STUCK}", "stuck", "")
        for waiting in list(call.connection.open.values()):
            refuse(waiting)
