"""The project folder: its bytes, and the commands that run in it."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .generator import COMPOSER_JSON, Program

type Snapshot = dict[str, bytes]

NOT_THE_PROJECTS = (".git", ".serena")
# A file's times cannot tell two writes apart that are closer than this, on the coarsest file systems.
SETTLED_SECONDS = 2
# An edit that goes wrong may recurse or print without end.
OUTPUT_LIMIT = 1 << 20
PHP_SETTINGS = ("error_reporting=-1", "display_errors=1", "log_errors=0", "html_errors=0", "memory_limit=32M")
PHP_MAIN = ("php", *(f"-d{setting}" for setting in PHP_SETTINGS), "main.php")
PHP_SECONDS = 20


@dataclass(frozen=True)
class Run:
    # None after a timeout.
    status: int | None
    output: str


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        # Spares reading all of a library's `vendor/` several times for each operation.
        self.settled: dict[str, tuple[tuple[int, ...], bytes]] = {}

    def snapshot(self) -> Snapshot:
        files = {}
        for folder, subfolders, file_names in self.root.walk():
            subfolders[:] = [name for name in subfolders if name not in NOT_THE_PROJECTS]
            prefix = "" if folder == self.root else f"{folder.relative_to(self.root)}/"
            for name in file_names:
                if not (folder / name).is_symlink():
                    files[prefix + name] = self.read(prefix + name)
        return files

    def read(self, path: str) -> bytes:
        status = (self.root / path).stat()
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if path in self.settled and self.settled[path][0] == stamp:
            return self.settled[path][1]
        content = (self.root / path).read_bytes()
        if time.time() - status.st_ctime > SETTLED_SECONDS:
            self.settled[path] = (stamp, content)
        return content

    def restore(self, wanted: Snapshot) -> None:
        """Touches only the files that differ."""
        for path in differences(self.snapshot(), wanted):
            file = self.root / path
            if path in wanted:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(wanted[path])
                continue
            file.unlink()
            folder = file.parent
            while folder != self.root and not any(folder.iterdir()):
                folder.rmdir()
                folder = folder.parent

    def install(self, program: Program) -> None:
        """Replaces the previous program. Hidden files stay."""
        present = self.snapshot()
        hidden = {path: content for path, content in present.items() if path.startswith(".")}
        if present != hidden and present.get("composer.json") != COMPOSER_JSON.encode():
            raise RuntimeError(f"{self.root} holds files that are not a generated program's, and they would be lost")
        self.restore(hidden | {path: text.encode() for path, text in program.files.items()})

    def run(self, command: str | Sequence[str], seconds: float) -> Run:
        """A string is a shell's command line."""
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=self.root,
                # The server's own stdin and stdout carry its protocol.
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )
            try:
                status = process.wait(seconds)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                if process.returncode is None:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
            output.seek(0)
            return Run(status, output.read(OUTPUT_LIMIT).decode(errors="replace"))

    def run_main(self) -> Run:
        return self.run(PHP_MAIN, PHP_SECONDS)


def differences(left: Mapping[str, bytes], right: Mapping[str, bytes]) -> list[str]:
    return sorted(path for path in left.keys() | right.keys() if left.get(path) != right.get(path))
