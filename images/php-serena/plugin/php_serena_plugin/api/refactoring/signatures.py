"""The arguments of `change_signature`, in each form that a caller may give them."""

import json
from collections.abc import Mapping

from ...editing.plan import refusal


def arguments(path: object, parameters: object, values: object) -> tuple[str, str, dict[str, str]]:
    """The path can be left out, and the arguments after it then stand one place earlier."""
    if not isinstance(path, str) or ("$" in path and not isinstance(parameters, str | list | tuple)):
        path, parameters, values = "", path, parameters or values
    if isinstance(parameters, list | tuple) and all(isinstance(one, str) for one in parameters):
        parameters = ", ".join(parameters)
    if not isinstance(parameters, str):
        raise refusal('`parameters` must be the whole new list as PHP, such as "$kept, int $new = 0", or "" for none')
    if not isinstance(values, Mapping | None):
        raise refusal("""`values` must give each new parameter its PHP code, such as {"new": "0"}""")
    return path, parameters, {str(name): _as_php(value) for name, value in (values or {}).items()}


def _as_php(value: object) -> str:
    """A text is code already. JSON writes a number, a boolean, null and `[]` as PHP does."""
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, int | float) or value == []:
        return json.dumps(value)
    raise refusal(f"`{value!r}` is no PHP code; give the code as a text")
