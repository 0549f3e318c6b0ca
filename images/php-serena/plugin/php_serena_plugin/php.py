"""PHPantom: real readiness in place of fixed sleeps, and a `vendor/` that is hidden but can be reached."""

import os
import threading
from pathlib import PurePath
from typing import Any, override

from solidlsp import ls_types
from solidlsp.language_servers.phpantom import PHPantomServer
from solidlsp.ls import SolidLanguageServer
from solidlsp.ls_exceptions import SolidLSPException

from .columns import ExactColumns

_STARTUP_SECONDS = 600


class Php(ExactColumns, PHPantomServer):
    @override
    def _start_server(self) -> None:
        # PHPantom registers its file watchers once it knows every class. Queries then wait for its index themselves.
        ready = threading.Event()
        self.server.on_request("client/registerCapability", lambda _: ready.set())
        for notification in ("window/logMessage", "$/progress", "textDocument/publishDiagnostics"):
            self.server.on_notification(notification, lambda _: None)
        self.server.start()
        self.server.send.initialize(self._create_initialize_params())
        self.server.notify.initialized({})
        for _ in range(_STARTUP_SECONDS):
            if ready.wait(1):
                return
            if not self.is_running():
                raise SolidLSPException("PHPantom ended while it read the project")
        raise SolidLSPException(f"PHPantom did not finish reading the project within {_STARTUP_SECONDS} s")

    @override
    def _get_wait_time_for_cross_file_referencing(self) -> float:
        return 0

    @override
    def _send_references_request(self, relative_file_path: str, line: int, column: int) -> Any:
        return SolidLanguageServer._send_references_request(self, relative_file_path, line, column)

    @override
    def _send_definition_request(self, definition_params: Any) -> Any:
        return SolidLanguageServer._send_definition_request(self, definition_params)

    @override
    def is_ignored_dirname(self, dirname: str) -> bool:
        # Serena also hides every folder called `cache`, and with it any source there.
        return dirname != "cache" and super().is_ignored_dirname(dirname)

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
