"""Serena's tools import the MCP SDK, which takes as long as all the rest, and the REPL never uses it."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

_METADATA = "mcp.server.mcpserver.utilities.func_metadata"


def _func_metadata(*arguments: Any, **options: Any) -> Any:
    return importlib.import_module(_METADATA).func_metadata(*arguments, **options)


# Everything that Serena takes from it while it is imported. The classes only annotate. Any other name fails loudly.
_NAMES: dict[str, dict[str, Any]] = {
    "mcp": {"Implementation": object},
    "mcp.server.mcpserver": {"Context": object},
    _METADATA: {"FuncMetadata": object, "func_metadata": _func_metadata},
}


@contextlib.contextmanager
def mcp_sdk() -> Iterator[None]:
    """Afterwards, whoever imports the SDK gets the real one."""
    for name, members in _NAMES.items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(members)
    try:
        yield
    finally:
        for name in _NAMES:
            del sys.modules[name]
