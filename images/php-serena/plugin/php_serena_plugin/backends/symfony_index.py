"""Asks the analyser about Symfony's conventions."""

from typing import Any

from .. import session

Answer = dict[str, Any]


def ask(root: str, query: str, **arguments: object) -> Answer:
    current = session.current()
    current.synchronise()
    reply = current.index.program.ask({"symfony": {"query": query, **arguments}})
    if "failed" in reply:
        raise ValueError(reply["failed"].partition(" at line 1 column")[0])
    answer: Answer = reply["symfony"]
    return answer
