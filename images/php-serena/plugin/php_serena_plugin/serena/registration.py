"""Gives Serena our language servers and our backend, through its entry points."""

from typing import override

from serena.agent import SerenaAgent
from serena.code_editor import CodeEditor, LanguageServerCodeEditor
from serena.language_backend import LanguageBackendRegistry
from serena.lsp.lsp_backend import LSPLanguageBackend
from serena.project import Project
from serena.repl.api.lsp_api import LspApi
from serena.repl.facade import ApiScope, Facade
from serena.symbol import LanguageServerSymbolRetriever
from solidlsp.ls import SolidLanguageServer
from solidlsp.ls_config import ExternalLanguageServerId, LanguageServerId, LanguageServerRegistry

from ..api import facades
from ..api.symfony import SymfonyApi
from ..backends.php_mago import Mago
from ..backends.php_phpactor import Phpactor
from ..backends.php_phpantom import Phpantom
from ..backends.typescript import TypeScript
from . import seams
from .code_editor import Buffer, PlanningEditor

# Each with the server of Serena's own whose files it serves.
_SERVERS: dict[str, tuple[type[SolidLanguageServer], LanguageServerId]] = {
    "php_mago": (Mago, LanguageServerId.PHP_PHPANTOM),
    "php_phpactor": (Phpactor, LanguageServerId.PHP_PHPACTOR),
    "php_phpantom": (Phpantom, LanguageServerId.PHP_PHPANTOM),
    "typescript": (TypeScript, LanguageServerId.TYPESCRIPT),
}


class LanguageBackend(LSPLanguageBackend):
    @override
    def create_facades(self, agent: SerenaAgent, api_scope: ApiScope) -> list[Facade]:
        return [Facade.from_api(api, api_scope) for api in (facades.Lsp(agent), SymfonyApi(agent))]

    @override
    def create_code_editor(self, project: Project) -> PlanningEditor:
        return PlanningEditor(LanguageServerSymbolRetriever(project))


def register() -> None:
    for key, (ours, stock) in _SERVERS.items():
        server = ExternalLanguageServerId(key, stock.get_source_fn_matcher(), ours)
        LanguageServerRegistry.get_instance().register(server, allow_override=True)


def register_backend() -> None:
    LanguageBackendRegistry.get_instance().register(LanguageBackend(), allow_override=True)  # type: ignore[no-untyped-call]


def check() -> None:
    """Serena only logs an entry point that fails, and would go on with its own parts."""
    for key, (ours, stock) in _SERVERS.items():
        seams.check_overrides(ours, stock.get_ls_class())
        if LanguageServerRegistry.get_instance().resolve(key).get_ls_class() is not ours:
            raise RuntimeError(f"the plugin's `{key}` was not registered")
    seams.check_overrides(LanguageBackend, LSPLanguageBackend)
    seams.check_overrides(PlanningEditor, LanguageServerCodeEditor)
    seams.check_overrides(Buffer, CodeEditor.EditedFile)
    seams.check_overrides(facades.Lsp, LspApi)
    if not isinstance(LanguageBackendRegistry.get_instance().resolve("LSP"), LanguageBackend):
        raise RuntimeError("the plugin's backend was not registered")
