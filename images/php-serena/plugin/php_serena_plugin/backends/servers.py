"""What our language servers have in common: exact columns, stored symbols, and an end that does not wait."""

import contextlib
import os
import signal
import subprocess
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, override

import psutil
from solidlsp import ls_types
from solidlsp.ls import LSPFileBuffer, SolidLanguageServer
from solidlsp.lsp_protocol_handler.lsp_types import FileChangeType, FileEvent

from .. import session
from ..files import SLACK_NANOSECONDS
from ..serena import symbol_store
from ..text import column


class Server(SolidLanguageServer):
    all: ClassVar[weakref.WeakSet["Server"]] = weakref.WeakSet()

    @override
    def start(self) -> SolidLanguageServer:
        Server.all.add(self)
        self._started = time.time_ns()
        return super().start()

    @property
    def _running_process(self) -> subprocess.Popen[bytes] | None:
        process = self.server._process  # type: ignore[attr-defined]
        return process._popen if process else None

    @property
    def pid(self) -> int | None:
        popen = self._running_process
        return popen.pid if popen else None

    def reads(self, path: str) -> bool:
        return self.get_source_fn_matcher().is_relevant_filename(path)

    @override
    def is_ignored_path(
        self,
        relative_path: str,
        ignore_unsupported_files: bool = True,
        dir_entry: os.DirEntry[str] | None = None,
        check_path_for_ignored_dirnames: bool = True,
    ) -> bool:
        is_foreign = super().is_ignored_path(
            relative_path, ignore_unsupported_files, dir_entry, check_path_for_ignored_dirnames
        )
        # This also runs while the servers start, when they cannot be told of changes.
        return is_foreign or session.current().sources.is_ignored(os.path.normpath(relative_path), is_in_walk=False)

    def announce(self, events: list[FileEvent]) -> None:
        """The next request sees these changes."""
        self.server.notify.did_change_watched_files({"changes": events})

    def _announce_if_recent(self, relative_path: str) -> None:
        """Symbols are stored under the text on disk, so a server that reads the disk must not have an earlier text."""
        path = Path(self.repository_root_path, relative_path)
        if path.stat().st_ctime_ns > self._started - SLACK_NANOSECONDS:
            self.announce([{"uri": path.as_uri(), "type": FileChangeType.Changed}])

    @override
    def _request_raw_document_symbols(self, relative_file_path: str, file_data: LSPFileBuffer | None) -> Any:
        with self.open_file(relative_file_path, open_in_ls=False) as file:
            key = symbol_store.key(self.ls_id.get_key(), relative_file_path, file.contents)
            if (symbols := symbol_store.read(key)) is not None:
                return symbols
            symbols = self._read_symbols(relative_file_path, file)
            if not file.contents.isascii():
                lines = file.split_lines()
                # `selectionRange` stays as it is, since it goes back to the server.
                for symbol in _walk(symbols or []):
                    _convert(symbol["range"], lines)
            # The server may have read the file from the disk, and later than we did.
            if key == symbol_store.key(self.ls_id.get_key(), relative_file_path, file.contents):
                symbol_store.write(key, symbols or [])
            return symbols

    def _read_symbols(self, relative_path: str, file: LSPFileBuffer) -> Any:
        return super()._request_raw_document_symbols(relative_path, file)

    def store_symbols(self, relative_path: str) -> str:
        """Makes sure that the file's symbols are stored, without keeping them in memory, and gives their key."""
        with self.open_file(relative_path, open_in_ls=False) as file:
            key = symbol_store.key(self.ls_id.get_key(), relative_path, file.contents)
            if not symbol_store.has(key):
                self._request_raw_document_symbols(relative_path, file)
            return key

    @override
    def stop(self, shutdown_timeout: float = 2.0) -> None:
        # A server that is being restarted may hang, and none of ours has anything to save.
        popen = self._running_process
        self.server._is_stopping = True
        self.server_started = False
        if popen is None:
            return
        with contextlib.suppress(psutil.Error, ProcessLookupError):
            for descendant in psutil.Process(popen.pid).children(recursive=True):
                os.kill(descendant.pid, signal.SIGKILL)
            os.kill(popen.pid, signal.SIGKILL)
        popen.wait()


def _walk(symbols: list[Any]) -> Iterator[Any]:
    for symbol in symbols:
        yield symbol
        yield from _walk(symbol.get("children") or [])


def _convert(span: ls_types.Range, lines: list[str]) -> None:
    """From a language server's UTF-16 columns to Serena's, wherever they decide what an edit replaces."""
    for position in (span["start"], span["end"]):
        if position["line"] < len(lines):
            position["character"] = column(lines[position["line"]], position["character"])
