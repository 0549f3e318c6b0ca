"""The parts of the one session that a server has."""

import functools
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .backends.analyser import Analyser, Report
from .editing.applied import AppliedRename
from .editing.earlier import EarlierAnswers
from .editing.editor import Editor
from .editing.waiting import Waiting
from .files import PHP_ENDINGS, SCRIPT_ENDINGS
from .mcp.moves import Moves
from .mcp.paging import Pager
from .mcp.reply import Remarks

if TYPE_CHECKING:
    from .backends.sources import Sources
    from .mcp.changes import Changes

_MOST_LISTED = 50


@dataclass(frozen=True)
class Session:
    sources: "Sources"
    analyser: Analyser
    editor: Editor
    remarks: Remarks
    # `None` where the checkout is mounted read-only.
    changes: "Changes | None"
    can_edit: bool
    pager: Pager
    applied_renames: list[AppliedRename] = field(default_factory=list)
    earlier_answers: EarlierAnswers = field(default_factory=EarlierAnswers)
    _reported_unread: set[str] = field(default_factory=set)

    @functools.cached_property
    def waiting(self) -> Waiting:
        return Waiting(self.remarks)

    @functools.cached_property
    def moves(self) -> Moves:
        return Moves(self.sources.root)

    @property
    def has_php(self) -> bool:
        return any(server.language_id == "php" for server in self.sources.servers())

    def synchronise(self) -> None:
        """Brings the language servers and the analyser up to date. Says once of each source that it cannot be read."""
        has_lost_analyser = self.analyser.program.pid is None
        if self.sources.is_fresh and not has_lost_analyser:
            return
        self.sources.synchronise()
        self._report_unread()

    def symfony(self, query: str, **arguments: object) -> Report:
        self.synchronise()
        return self.analyser.symfony(query, **arguments)

    def _report_unread(self) -> None:
        sources = ("/", *PHP_ENDINGS, *SCRIPT_ENDINGS)
        reasons = {path: why for path, why in self.sources.unlisted.items() if path.endswith(sources)}
        reasons |= self.sources.skipped
        paths = sorted(reasons.keys() - self._reported_unread)
        if not paths:
            return
        self._reported_unread.update(paths)
        lines = [f"{path}: {reasons[path]}" for path in paths[:_MOST_LISTED]]
        self.remarks.note("\n".join(["These are not read as code, so answers leave them out:", *lines]))


_current: Future[Session] = Future()


def begin(session: Session) -> None:
    _current.set_result(session)


def current() -> Session:
    """Serena makes our facades, tools and servers itself, and cannot hand them this.

    It starts the servers on another thread, which waits here if it gets ahead of `begin`.
    """
    return _current.result()
