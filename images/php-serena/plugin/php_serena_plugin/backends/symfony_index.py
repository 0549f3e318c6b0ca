"""Asks the Symfony index, a program of its own that is started by the first question."""

import functools
from typing import Any

from .programs import Program

Answer = dict[str, Any]


@functools.cache
def _program(root: str) -> Program:
    return Program("the Symfony index", ["php-serena-symfony", root])


def ask(root: str, query: str, **arguments: object) -> Answer:
    answer: Answer = _program(root).ask({"query": query, **arguments})
    if "error" in answer:
        raise ValueError(answer["error"])
    return answer
