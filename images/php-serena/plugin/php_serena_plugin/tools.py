"""The classic tools that differ from Serena's own. Each is named after its class, and calls a facade."""

from serena.agent import SerenaAgent
from serena.tools import Tool, ToolMarkerCanEdit

from .facades import Edit, Fs, Lsp


class RenameSymbolTool(Tool, ToolMarkerCanEdit):
    def apply(self, name_path: str, relative_path: str, new_name: str, preview: bool = False) -> str:
        return Lsp(self.agent).rename_symbol(name_path, relative_path, new_name, preview)

    apply.__doc__ = (Lsp.rename_symbol.__doc__ or "").replace("s.edit.", "")


class SafeDeleteSymbolTool(Tool, ToolMarkerCanEdit):
    def apply(self, name_path_pattern: str, relative_path: str, force: bool = False, preview: bool = False) -> str:
        return Lsp(self.agent).safe_delete_symbol(name_path_pattern, relative_path, force, preview)

    apply.__doc__ = Lsp.safe_delete_symbol.__doc__


class RenameUncertainTool(Tool, ToolMarkerCanEdit):
    def apply(self, places: list[str] | None = None) -> str:
        return Edit(self.agent).rename_uncertain(places)

    apply.__doc__ = Edit.rename_uncertain.__doc__


class UndoTool(Tool, ToolMarkerCanEdit):
    def apply(self) -> str:
        """Takes back this session's last edit. It is refused if one of those files has changed since."""
        return Edit(self.agent).undo()


class MoveFileTool(Tool, ToolMarkerCanEdit):
    def apply(self, relative_path: str, new_path: str) -> str:
        return Fs(self.agent).move_file(relative_path, new_path)

    apply.__doc__ = (Fs.move_file.__doc__ or "").replace("s.lsp.", "")


class DeleteFileTool(Tool, ToolMarkerCanEdit):
    def apply(self, relative_path: str) -> str:
        return Fs(self.agent).delete_file(relative_path)

    apply.__doc__ = (Fs.delete_file.__doc__ or "").replace("s.edit.undo()", "undo")


def exposed(agent: SerenaAgent, has_repl: bool, can_edit: bool) -> dict[str, Tool]:
    """Serena's, with ours beside them or in their place."""
    ours: list[type[Tool]] = []
    if not has_repl:
        # These two can preview in a read-only session.
        ours += [RenameSymbolTool, SafeDeleteSymbolTool]
        if can_edit:
            ours += [RenameUncertainTool, UndoTool, MoveFileTool, DeleteFileTool]
    instances = [*agent.get_exposed_tool_instances(), *(tool_class(agent) for tool_class in ours)]
    return {tool.get_name(): tool for tool in instances}
