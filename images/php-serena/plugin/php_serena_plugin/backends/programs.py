"""The image's own helper programs. Each takes a JSON request on a line, and answers on a line."""

import contextlib
import json
import subprocess
import threading
from collections.abc import Iterator
from typing import Any, ClassVar


class ProgramEndedError(RuntimeError):
    pass


class Program:
    all: ClassVar[list["Program"]] = []
    # They write nothing, so starting one is no reason to look for changed files.
    is_starting = False

    def __init__(self, title: str, command: list[str]) -> None:
        self._title = title
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.RLock()
        Program.all.append(self)

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process and self._process.poll() is None else None

    def start(self) -> None:
        """Unless it runs already."""
        if self.pid is None:
            with Program.starting():
                self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/")

    @staticmethod
    @contextlib.contextmanager
    def starting() -> Iterator[None]:
        Program.is_starting = True
        try:
            yield
        finally:
            Program.is_starting = False

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    @contextlib.contextmanager
    def conversation(self) -> Iterator[None]:
        """No other thread asks meanwhile. One that is cut short ends the program, which may be left in any state."""
        with self._turn:
            try:
                yield
            except BaseException:
                self.stop()
                raise

    def ask(self, request: object) -> Any:
        with self.conversation():
            self.start()
            assert self._process and self._process.stdin and self._process.stdout
            try:
                self._process.stdin.write(json.dumps(request).encode() + b"\n")
                self._process.stdin.flush()
                line = self._process.stdout.readline()
            except BrokenPipeError:
                line = b""
            if not line.endswith(b"\n"):
                raise ProgramEndedError(f"{self._title} ended without an answer. The next question starts it again.")
        return json.loads(line)
