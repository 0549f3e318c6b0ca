"""Serena imports libraries that a session never uses, and they take longer than all the rest."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

# Everything that Serena takes from each by name while it is imported. Any other such name fails loudly.
_NAMES: dict[str, list[str]] = {
    "bs4": ["BeautifulSoup"],
    "flask": ["Flask", "Response", "abort", "redirect", "request", "send_from_directory"],
    "joblib": ["Parallel", "delayed"],
    "mcp": ["Implementation"],
    "mcp.server.mcpserver": ["Context"],
    "mcp.server.mcpserver.utilities.func_metadata": ["FuncMetadata", "func_metadata"],
    "PIL": ["Image"],
    "requests": ["Response"],
    "webview": [],
}


def _stand_in(module: str, name: str) -> type:
    """A class, so that it can annotate. Calling it calls the real thing."""

    def call(_: type, *arguments: Any, **options: Any) -> Any:
        return getattr(importlib.import_module(module), name)(*arguments, **options)

    return type(name, (), {"__new__": call})


class _Deferred(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if sys.modules.get(self.__name__) is self:
            raise AttributeError(f"`{self.__name__}.{name}` is needed at the start, and cannot be deferred")
        return getattr(importlib.import_module(self.__name__), name)


@contextlib.contextmanager
def unused_libraries() -> Iterator[None]:
    """Afterwards, whoever imports one of them gets the real one."""
    for module, names in _NAMES.items():
        deferred = _Deferred(module)
        for name in names:
            setattr(deferred, name, _stand_in(module, name))
        sys.modules[module] = deferred
    try:
        yield
    finally:
        for module in _NAMES:
            del sys.modules[module]
