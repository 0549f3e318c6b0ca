"""What a file must have for a regular expression to match in it. Python's own parser reads the expression."""

import re
from re import _constants as codes  # type: ignore[attr-defined]
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_REPEATS = (codes.MAX_REPEAT, codes.MIN_REPEAT, codes.POSSESSIVE_REPEAT)


def required_texts(pattern: re.Pattern[str]) -> list[str]:
    """Every match has one of these, in some letter case. The list is empty if that cannot be told."""
    return _of_sequence(_parser.parse(pattern.pattern, pattern.flags))


def _of_sequence(sequence: Any) -> list[str]:
    """Any one part would do, and the one whose shortest text is longest rules out the most."""
    choices = []
    run = ""
    for code, operand in sequence:
        # Only printable ASCII has the same bytes in every encoding and with every line end.
        if code is codes.LITERAL and " " <= chr(operand) <= "~":
            run += chr(operand)
        else:
            choices += [[run], _of_part(code, operand)]
            run = ""
    best = max([*choices, [run]], key=lambda texts: min(map(len, texts), default=0))
    return best if all(best) else []


def _of_part(code: object, operand: Any) -> list[str]:
    if code is codes.SUBPATTERN:
        return _of_sequence(operand[-1])
    if code in _REPEATS and operand[0] > 0:
        return _of_sequence(operand[-1])
    if code is codes.BRANCH:
        branches = [_of_sequence(branch) for branch in operand[1]]
        return [text for branch in branches for text in branch] if all(branches) else []
    return []
