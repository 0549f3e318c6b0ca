"""PHPantom, with real readiness in place of fixed sleeps."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, override

from solidlsp import ls_types
from solidlsp.language_servers.phpantom import PHPantomServer
from solidlsp.ls import LSPFileBuffer, SolidLanguageServer
from solidlsp.ls_exceptions import SolidLSPException
from solidlsp.util.subprocess_util import ManagedSubprocess

from .. import text
from . import phpantom
from .php import Php

_DIAGNOSTICS = "textDocument/diagnostic"
# A value that may be null or false, as that of `file_get_contents`, is wrong only in some runs.
_FITS_IN_PART = re.compile(r"expects .*, got (\?|\S*\|)")
_UNDEFINED = ("unknown_class", "unknown_function", "unknown_member")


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

    @override
    def request_text_document_diagnostics(
        self, relative_file_path: str, start_line: int = 0, end_line: int = -1, min_severity: int = 4
    ) -> list[ls_types.Diagnostic]:
        uri = self._validate_text_document_diagnostics_request(relative_file_path, start_line, end_line, min_severity)
        # Opening a file is needed only where PHPantom would count its lines otherwise.
        with self._open_file_context(relative_file_path):
            report = self.server.send_request(_DIAGNOSTICS, _diagnostics_of(uri))
        return self._filter_diagnostics(_diagnostics_in(uri, report), start_line, end_line, min_severity)

    def earlier_diagnostics(self, texts: dict[str, str], paths: list[str]) -> dict[str, list[ls_types.Diagnostic]]:
        # In a process of its own, so that no interruption can leave the session's one with the old texts.
        root = Path(self.repository_root_path)
        process = phpantom.Process(str(root))
        try:
            process.wait()
            for path, earlier_text in texts.items():
                file = {"uri": (root / path).as_uri(), "languageId": "php", "version": 1, "text": earlier_text}
                process.notify("textDocument/didOpen", {"textDocument": file})
            uris = {path: (root / path).as_uri() for path in paths}
            return {
                path: _diagnostics_in(uri, process.request(_DIAGNOSTICS, _diagnostics_of(uri)))
                for path, uri in uris.items()
            }
        finally:
            process.stop()


def _diagnostics_of(uri: str) -> dict[str, Any]:
    """Our patch answers this identifier only once it has them all."""
    return {"textDocument": {"uri": uri}, "identifier": "complete"}


def _diagnostics_in(uri: str, report: Any) -> list[ls_types.Diagnostic]:
    if report is None:
        raise SolidLSPException(f"PHPantom gave no diagnostics for `{uri}`")
    diagnostics: Any = [{**item, "uri": uri} for item in report["items"]]
    for diagnostic in diagnostics:
        if diagnostic["message"].startswith("Cannot verify"):
            # It only follows from an unknown class, which has an error of its own.
            diagnostic["severity"] = ls_types.DiagnosticSeverity.Information
        elif _FITS_IN_PART.search(diagnostic["message"]):
            diagnostic["severity"] = ls_types.DiagnosticSeverity.Warning
        elif diagnostic.get("code") in _UNDEFINED:
            # To PHPantom an undefined name is a warning. To PHP it is fatal.
            diagnostic["severity"] = ls_types.DiagnosticSeverity.Error
    return list(diagnostics)
