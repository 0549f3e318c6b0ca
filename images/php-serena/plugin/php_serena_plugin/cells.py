"""Runs cells one at a time, each at most once."""

from concurrent.futures import ThreadPoolExecutor

from serena.agent import SerenaAgent

from . import seams


class Cells:
    def __init__(self, agent: SerenaAgent, timeout: float) -> None:
        self._agent = agent
        self._timeout = timeout
        # Not Serena's executor, which polls, and starts the next task beside one that timed out.
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="cell")
        # Serena's tasks run in order, so this one ends after the start of the language servers.
        self._started = agent.issue_task(lambda: None, name="started")

    def run(self, session: str, code: str) -> tuple[str, bool]:
        """The reply's text, and whether it is an error."""
        self._started.result()
        cell = self._worker.submit(seams.run_cell, self._agent.get_repl(), self._agent.get_session(session), code)
        try:
            return cell.result(self._timeout)
        except TimeoutError:
            if cell.cancel():
                return "TimeoutError: an earlier cell is still running, so this one was not run.", True
            return (
                f"TimeoutError: the cell did not finish within {self._timeout:g} s. It may still be running and may "
                "have changed files. Read them before you repeat an edit, or start a new server to stop it."
            ), True
