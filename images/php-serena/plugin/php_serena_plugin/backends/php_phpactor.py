"""PHPactor, behind the launcher, which completes its index before it answers `initialize`."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, override
from urllib.parse import quote

from solidlsp import ls_types
from solidlsp.language_servers.phpactor import PhpactorServer
from solidlsp.ls import LSPFileBuffer
from solidlsp.lsp_protocol_handler.lsp_types import FileEvent
from solidlsp.lsp_protocol_handler.server import ProcessLaunchInfo

from .. import session
from ..launch import Launch
from .php import Php

# Those that the launcher has it index.
_INDEXED_ENDINGS = (".php", ".phtml", ".inc")


class Phpactor(Php, PhpactorServer):
    launch: Launch
    checks_calls = False
    _has_missed_changes = False

    @override
    def _create_process_launch_info(self) -> ProcessLaunchInfo:
        return ProcessLaunchInfo(cmd=[*self.launch.launcher, "--phpactor"], cwd=self.repository_root_path)

    @override
    def _create_base_initialize_params(self) -> dict[str, Any]:
        return {**super()._create_base_initialize_params(), "initializationOptions": self.launch.phpactor_settings}

    def announce(self, events: list[FileEvent]) -> None:
        # It would index them some time later, and not say when.
        if any(event["uri"].endswith(_INDEXED_ENDINGS) for event in events):
            self._has_missed_changes = True

    def _catch_up(self) -> None:
        """Starts it anew, on a complete index. That waits for a question that needs it, as few do."""
        if not self._has_missed_changes:
            return
        self.stop()
        # The old connection's threads would read from the new process.
        self.server = self._create_language_server_interface(None)
        self.start()
        self._has_missed_changes = False

    @override
    @contextmanager
    def open_file(self, relative_file_path: str, open_in_ls: bool = True) -> Iterator[LSPFileBuffer]:
        # Every request is about an open file.
        if open_in_ls:
            self._catch_up()
        with super().open_file(relative_file_path, open_in_ls) as file:
            yield file

    @override
    @contextmanager
    def _open_file_context(
        self, relative_file_path: str, file_buffer: LSPFileBuffer | None = None, open_in_ls: bool = True
    ) -> Iterator[LSPFileBuffer]:
        # Serena's other way to open a file.
        if open_in_ls:
            self._catch_up()
        with super()._open_file_context(relative_file_path, file_buffer, open_in_ls) as file:
            yield file

    def _read_symbols(self, relative_path: str, file: LSPFileBuffer) -> Any:
        # Its own lack global constants, promoted properties and whatever is in a block, and cut a property's modifiers.
        return session.current().analyser.outline(file.contents)

    @override
    def _send_references_request(self, relative_file_path: str, line: int, column: int) -> Any:
        return _escaped(super()._send_references_request(relative_file_path, line, column))

    @override
    def _send_definition_request(self, definition_params: Any) -> Any:
        return _escaped(super()._send_definition_request(definition_params))

    @override
    def request_text_document_diagnostics(
        self, relative_file_path: str, start_line: int = 0, end_line: int = -1, min_severity: int = 4
    ) -> list[ls_types.Diagnostic]:
        # The server never says that it has published them all, and giving up would read as "no problems".
        uri = self._validate_text_document_diagnostics_request(relative_file_path, start_line, end_line, min_severity)
        self._catch_up()
        command = ["phpactor", "language-server:diagnostics", "--uri", uri]
        command += ["--config-extra", json.dumps(self.launch.phpactor_settings)]
        with self.open_file(relative_file_path, open_in_ls=False) as file:
            source = file.contents.encode()
        finished = subprocess.run(command, input=source, stdout=subprocess.PIPE, cwd=Path.home(), check=True)
        diagnostics: Any = [{**diagnostic, "uri": uri} for diagnostic in json.loads(finished.stdout)]
        return self._filter_diagnostics(diagnostics, start_line, end_line, min_severity)

    @override
    def request_rename_symbol_edit(
        self, relative_file_path: str, line: int, column: int, new_name: str
    ) -> ls_types.WorkspaceEdit | None:
        # It is asked only for what the analyser does not rename. Its own rename also edits `vendor/`.
        raise NotImplementedError("PHPactor cannot rename this safely, so nothing was changed.")


def _escaped(reply: Any) -> Any:
    """It sends its addresses unescaped, so a `#` or a `?` would end the path."""
    if isinstance(reply, dict):
        return {key: quote(value, safe=":/") if key == "uri" else _escaped(value) for key, value in reply.items()}
    if isinstance(reply, list):
        return [_escaped(item) for item in reply]
    return reply
