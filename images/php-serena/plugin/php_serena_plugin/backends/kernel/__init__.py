"""Boots a Symfony application in a copy of the checkout, where it can write nowhere else. `main.php` does the work."""

import base64
import contextlib
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal, TypedDict

from ..programs import Program

type Topic = Literal[
    "container", "injections", "tags", "listeners", "message routing", "routes", "schema", "constraints", "fault"
]

# These are in Landlock's first version, which Debian 12 has. PHP truncates only a file that it has opened to write.
_WRITING = "write-file,remove-file,remove-dir,make-reg,make-dir,make-sym,make-sock,make-fifo"
# Landlock lets a process send signals and change modes.
_PHP = ["php", "-d", "display_errors=0", "-d", "variables_order=EGPCS", "-d", "disable_functions=posix_kill,chmod"]
_MAIN = str(Path(__file__).with_name("main.php"))


class Fact(TypedDict):
    topic: Topic
    subject: str
    # It is empty where the subject only exists.
    detail: str
    owner: str
    title: str


class Declared(TypedDict):
    file: str
    line: int


class Observed(TypedDict):
    topics: list[Topic]
    facts: list[Fact]
    # Why a topic could not be observed to its end.
    failures: dict[Topic, str]
    classes: dict[str, Declared]


class NotObservedError(Exception):
    """It says nothing about the application."""


@dataclass(frozen=True)
class Kernel:
    """Its paths are relative to the project."""

    name: str
    file: str
    folder: str
    vendor: str


class Boot:
    def __init__(self, process: subprocess.Popen[bytes], scratch: Path) -> None:
        self._process = process
        self._scratch = scratch

    def result(self, seconds: float) -> Observed:
        try:
            self._process.wait(max(seconds, 0))
        except subprocess.TimeoutExpired:
            raise NotObservedError("its time ran out") from None
        with contextlib.suppress(OSError, ValueError):
            observed: Observed = json.loads((self._scratch / "observed.json").read_bytes())
            return observed
        if (self._scratch / "copy").exists():
            raise NotObservedError(f"PHP ended with status {self._process.returncode}")
        raise NotObservedError("only Landlock, of Linux 5.13 or later, could keep it from writing in the checkout")


@contextlib.contextmanager
def boot(
    kernel: Kernel, workspace: str, root: str, folders: set[str], originals: dict[str, bytes | None]
) -> Iterator[Boot]:
    """It runs during the block. `folders` are the project's, and `originals` stand in the place of some files."""
    project = "" if root == workspace else f"{os.path.relpath(root, workspace)}/"

    def in_checkout(path: str) -> str:
        return os.path.normpath(project + path)

    inner = map(in_checkout, [*folders, kernel.vendor, *map(os.path.dirname, originals)])
    job = {
        "workspace": workspace,
        "project": project,
        "folders": sorted({str(outer) for folder in inner for outer in (folder, *PurePath(folder).parents)}),
        "originals": {
            in_checkout(path): None if content is None else base64.b64encode(content).decode()
            for path, content in originals.items()
        },
        "application": in_checkout(kernel.folder),
        "vendor": in_checkout(kernel.vendor),
        "file": in_checkout(kernel.file),
        "kernel": kernel.name,
    }
    with contextlib.ExitStack() as stack:
        scratch = Path(tempfile.mkdtemp(prefix="kernel-"))
        stack.callback(_remove, scratch)
        (scratch / "job.json").write_text(json.dumps(job))
        process = _start_confined(scratch)
        stack.callback(_end, process)
        yield Boot(process, scratch)


def _start_confined(scratch: Path) -> subprocess.Popen[bytes]:
    rules = [f"path-beneath:{_WRITING}:{scratch}", "path-beneath:write-file:/dev/null"]
    confinement = ["setpriv", "--no-new-privs", "--landlock-access", f"fs:{_WRITING}"]
    command = [*confinement, *(f"--landlock-rule={rule}" for rule in rules), *_PHP, _MAIN]
    environment = {"PATH": os.environ["PATH"], "HOME": str(scratch), "TMPDIR": str(scratch)}
    silent = subprocess.DEVNULL
    with Program.starting():
        return subprocess.Popen(
            command, cwd=scratch, env=environment, stdin=silent, stdout=silent, stderr=silent, start_new_session=True
        )


def _end(process: subprocess.Popen[bytes]) -> None:
    """With the programs that the application has started."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _remove(scratch: Path) -> None:
    # If Python removed them, the watch on the cell's writes would look at each of these files.
    with Program.starting():
        subprocess.run(["rm", "-rf", "--", scratch], check=False)
