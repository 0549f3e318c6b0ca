"""What the PHP servers have in common: no fixed waits, and a `vendor/` that is hidden but can be reached."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, override

from solidlsp import ls_types
from solidlsp.ls import LSPFileBuffer, SolidLanguageServer

from .servers import Server


class Php(Server):
    # Serena opens each file that has a reference, only to read it. The server would parse and analyse each again.
    _only_reading = False

    def _ignore_chatter(self) -> None:
        for request in ("client/registerCapability", "client/unregisterCapability", "window/workDoneProgress/create"):
            self.server.on_request(request, lambda _: None)
        for notification in (
            "window/logMessage",
            "window/showMessage",
            "$/progress",
            "textDocument/publishDiagnostics",
        ):
            self.server.on_notification(notification, lambda _: None)

    @override
    @contextmanager
    def open_file(self, relative_file_path: str, open_in_ls: bool = True) -> Iterator[LSPFileBuffer]:
        with super().open_file(relative_file_path, open_in_ls and not self._only_reading) as file:
            yield file

    @override
    def request_referencing_symbols(
        self,
        relative_file_path: str,
        line: int,
        column: int,
        include_imports: bool = True,
        include_self: bool = False,
        include_body: bool = False,
        include_file_symbols: bool = False,
    ) -> Any:
        with self.open_file(relative_file_path):
            self._only_reading = True
            try:
                return super().request_referencing_symbols(
                    relative_file_path, line, column, include_imports, include_self, include_body, include_file_symbols
                )
            finally:
                self._only_reading = False

    @override
    def _get_wait_time_for_cross_file_referencing(self) -> float:
        return 0

    @override
    def is_ignored_dirname(self, dirname: str) -> bool:
        # Serena's adapters also hide every folder called `cache`, and with it any source there.
        return dirname in ("node_modules", "vendor") or SolidLanguageServer.is_ignored_dirname(self, dirname)

    @override
    def is_ignored_path(
        self,
        relative_path: str,
        ignore_unsupported_files: bool = True,
        dir_entry: os.DirEntry[str] | None = None,
        check_path_for_ignored_dirnames: bool = True,
    ) -> bool:
        # Only a walk over the project passes `dir_entry`. Without it, the file was named or a declaration led here.
        if dir_entry is None and _is_dependency(relative_path) and relative_path.endswith(".php"):
            return False
        return super().is_ignored_path(
            relative_path, ignore_unsupported_files, dir_entry, check_path_for_ignored_dirnames
        )

    @override
    def request_references(self, relative_file_path: str, line: int, column: int) -> list[ls_types.Location]:
        found = super().request_references(relative_file_path, line, column)
        return [place for place in found if not _is_dependency(place["relativePath"] or "")]

    @override
    def request_implementation(self, relative_file_path: str, line: int, column: int) -> list[ls_types.Location]:
        found = super().request_implementation(relative_file_path, line, column)
        return [place for place in found if not _is_dependency(place["relativePath"] or "")]


def _is_dependency(relative_path: str) -> bool:
    return "vendor" in PurePath(relative_path).parts[:-1]
