"""Asks the Symfony index, a program of its own that is started by the first question."""

import json
import subprocess
from typing import Any

Answer = dict[str, Any]

_process: subprocess.Popen[bytes] | None = None


def ask(root: str, query: str, **arguments: object) -> Answer:
    global _process
    if _process is None or _process.poll() is not None:
        _process = subprocess.Popen(["php-serena-symfony", root], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert _process.stdin is not None and _process.stdout is not None
    try:
        _process.stdin.write(json.dumps({"query": query, **arguments}).encode() + b"\n")
        _process.stdin.flush()
        line = _process.stdout.readline()
    except BaseException:
        # After an interruption, its answer would be taken for the next question's.
        _process.kill()
        _process.wait()
        raise
    if not line:
        raise RuntimeError("the Symfony index ended without an answer. The next question starts it again.")
    answer: Answer = json.loads(line)
    if "error" in answer:
        raise ValueError(answer["error"])
    return answer
