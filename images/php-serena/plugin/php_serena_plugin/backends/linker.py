"""Asks PHP itself whether classes fit their parents, interfaces and traits. `linker.php` is the other end."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .analyser import Analyser, NamedClass
from .programs import Program, ProgramEndedError

_COMMAND = ["php", "-d", "display_errors=0", "-d", "log_errors=0", str(Path(__file__).with_suffix(".php"))]
# PHP says this when a type in a signature is not installed. That is no fault of the class.
_UNDECIDED = "Could not check compatibility"


class Rejection(NamedTuple):
    declared: NamedClass
    # Counted from 1. It can be a line of a trait or a supertype.
    line: int
    message: str


def rejections(analyser: Analyser, classes: list[NamedClass]) -> list[Rejection]:
    if not classes:
        return []
    with Program.starting():
        php = subprocess.Popen(_COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/")
    with php:
        try:
            return list(_converse(php, analyser, classes))
        finally:
            php.kill()


def _converse(php: subprocess.Popen[bytes], analyser: Analyser, classes: list[NamedClass]) -> Iterator[Rejection]:
    assert php.stdin and php.stdout
    waiting = iter(classes)
    current = classes[0]
    for line in php.stdout:
        message = json.loads(line)
        answer = None
        if "ready" in message:
            following = next(waiting, None)
            if following is None:
                return
            current = following
            answer = current["name"]
        elif "wanted" in message:
            answer = analyser.standalone(message["wanted"], current["place"]["file"])
        elif not message["rejected"].startswith(_UNDECIDED):
            yield Rejection(current, message["line"], message["rejected"])
        php.stdin.write(json.dumps(answer).encode() + b"\n")
        php.stdin.flush()
    raise ProgramEndedError("PHP ended while it checked the classes")
