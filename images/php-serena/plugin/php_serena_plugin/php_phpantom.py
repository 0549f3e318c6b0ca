"""PHPantom, with real readiness in place of fixed sleeps."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, override

from solidlsp.language_servers.phpantom import PHPantomServer
from solidlsp.ls import LSPFileBuffer, SolidLanguageServer
from solidlsp.ls_exceptions import SolidLSPException
from solidlsp.util.subprocess_util import ManagedSubprocess

from . import phpantom, text
from .php import Php


class Phpantom(Php, PHPantomServer):
    @override
    def _start_server(self) -> None:
        process = phpantom.take(self.repository_root_path)
        if not process.wait():
            raise SolidLSPException("PHPantom ended while it read the project")
        self._ignore_server_messages()
        # Serena would start the process itself. This hands it the one that is running.
        connection: Any = self.server
        connection._process = ManagedSubprocess(process.popen, "PHPantom", start_new_session=False)
        for reader in (connection._read_ls_process_stdout, connection._read_ls_process_stderr):
            threading.Thread(target=reader, daemon=True).start()

    @override
    @contextmanager
    def _open_file_context(
        self, relative_file_path: str, file_buffer: LSPFileBuffer | None = None, open_in_ls: bool = True
    ) -> Iterator[LSPFileBuffer]:
        # For its symbols it reads a file from the disk. One that is opened it would also analyse.
        # But from the disk it takes no lone carriage return for a line end, and Serena does.
        content = text.read_bytes(f"{self.repository_root_path}/{relative_file_path}")
        is_counted_otherwise = text.LONE_CARRIAGE_RETURN.search(content) is not None
        with super()._open_file_context(relative_file_path, file_buffer, is_counted_otherwise) as file:
            yield file

    @override
    def _send_references_request(self, relative_file_path: str, line: int, column: int) -> Any:
        return SolidLanguageServer._send_references_request(self, relative_file_path, line, column)

    @override
    def _send_definition_request(self, definition_params: Any) -> Any:
        return SolidLanguageServer._send_definition_request(self, definition_params)
