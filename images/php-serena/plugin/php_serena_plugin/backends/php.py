"""What the PHP servers have in common: no fixed waits, and a `vendor/` that is hidden but can be reached."""

import os
from typing import override

from solidlsp import ls_types

from .. import session
from .servers import Server


class Php(Server):
    # Whether it reports missing arguments, and `new` of an abstract class.
    checks_calls = True

    def earlier_diagnostics(
        self, texts: dict[str, str], paths: list[str]
    ) -> dict[str, list[ls_types.Diagnostic]] | None:
        """Those of `paths`, if some files still had these texts. `None` from a server that cannot tell."""
        return None

    def _ignore_server_messages(self) -> None:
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
    def _get_wait_time_for_cross_file_referencing(self) -> float:
        return 0

    @override
    def is_ignored_dirname(self, dirname: str) -> bool:
        # Serena's adapters also hide `cache` and every dot folder, and with them any source there.
        return False

    @override
    def is_ignored_path(
        self,
        relative_path: str,
        ignore_unsupported_files: bool = True,
        dir_entry: os.DirEntry[str] | None = None,
        check_path_for_ignored_dirnames: bool = True,
    ) -> bool:
        sources = session.current().sources
        # Only a walk over the project passes `dir_entry`. Without it, the file was named or a declaration led here.
        if dir_entry is None and sources.is_dependency(relative_path) and relative_path.endswith(".php"):
            return False
        if relative_path in sources.also_php:
            return False
        return super().is_ignored_path(
            relative_path, ignore_unsupported_files, dir_entry, check_path_for_ignored_dirnames
        )

    @override
    def request_references(self, relative_file_path: str, line: int, column: int) -> list[ls_types.Location]:
        found = super().request_references(relative_file_path, line, column)
        is_dependency = session.current().sources.is_dependency
        return [place for place in found if not is_dependency(place["relativePath"] or "")]
