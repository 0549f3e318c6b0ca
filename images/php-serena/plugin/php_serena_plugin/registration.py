"""Puts our language servers in the place of Serena's own, through its entry point."""

from solidlsp.ls import SolidLanguageServer
from solidlsp.ls_config import ExternalLanguageServerId, LanguageServerId, LanguageServerRegistry

from . import seams
from .php import Php
from .typescript import TypeScript

_SERVERS: dict[LanguageServerId, type[SolidLanguageServer]] = {
    LanguageServerId.PHP_PHPANTOM: Php,
    LanguageServerId.TYPESCRIPT: TypeScript,
}


def register() -> None:
    for stock, ours in _SERVERS.items():
        replacement = ExternalLanguageServerId(stock.get_key(), stock.get_source_fn_matcher(), ours)
        LanguageServerRegistry.get_instance().register(replacement, allow_override=True)


def check() -> None:
    """Serena only logs an entry point that fails, and would go on with its own servers."""
    for stock, ours in _SERVERS.items():
        seams.check_overrides(ours, stock.get_ls_class())
        if LanguageServerRegistry.get_instance().resolve(stock.get_key()).get_ls_class() is not ours:
            raise RuntimeError(f"the plugin's `{stock.get_key()}` was not registered")
