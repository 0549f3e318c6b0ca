"""The classic tools: Serena's, with one for each call of our facades beside them or in their place."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from serena.agent import SerenaAgent
from serena.repl.facade import FacadeApi, get_facade_method_info
from serena.repl.repl import SerenaRepl
from serena.tools import Tool, ToolMarkerCanEdit, ToolRegistry

from .. import session
from ..api import facades
from ..api.facades import Edit, Fs, Lsp
from ..api.symfony import SymfonyApi
from ..mcp import descriptions
from ..mcp.protocol import Json

_READING = ["supertypes", "subtypes", "callers", "callees", "diagnostics", "unused"]
# These two have always been there to preview in a read-only session.
_PREVIEWING = ["rename_symbol", "safe_delete_symbol"]
_EDITING: dict[type[FacadeApi], list[str]] = {
    Lsp: ["move_namespace", "change_signature", "add_import", "remove_import", "implement_methods", "extract_method"],
    Edit: ["rename_uncertain", "undo"],
    Fs: ["move_file", "delete_file"],
    SymfonyApi: ["rename"],
}
# Serena has these, and would demand a path.
_REPLACED: dict[type[FacadeApi], list[str]] = {
    Lsp: ["get_symbols_overview", "find_referencing_symbols", "find_implementations"],
    Edit: ["replace_symbol_body", "insert_after_symbol", "insert_before_symbol"],
}
# What the model needs in order to choose this server at all. The others can wait behind a client's search.
_ALWAYS_LOADED = {"initial_instructions", "find_symbol", "callers", "symfony_usages", "rename_symbol"}
_REPL_CALL = re.compile(r"`s\.(?:(?:lsp|edit|fs|mem)\.|(symfony)\.)?(\w+)(?:\(\))?")


class MoreTool(Tool):
    def apply(self) -> str:
        """The next part of the last reply that was cut."""
        return session.current().pager.more()


class UncertainTool(Tool):
    def apply(self) -> str:
        """Every uncertain place of the last reply that had any."""
        return facades.uncertain().represent()


def reworded(text: str) -> str:
    """With each call of the REPL as the tool that stands for it."""
    return _REPL_CALL.sub(lambda call: f"`{call[1]}_{call[2]}" if call[1] else f"`{call[2]}", text)


def edits(name: object) -> bool:
    """Whether a session with `--write` has a tool of this name that edits."""
    registry = ToolRegistry()
    is_serenas = name in registry.get_tool_names() and registry.get_tool_class_by_name(str(name)).can_edit()
    return is_serenas or any(name == _tool_name(api, call) for api, calls in _EDITING.items() for call in calls)


def exposed(agent: SerenaAgent, has_repl: bool, can_edit: bool) -> dict[str, Tool]:
    tools = {tool.get_name(): tool for tool in agent.get_exposed_tool_instances()}
    if has_repl:
        return tools
    ours: list[type[Tool]] = [MoreTool, UncertainTool]
    ours += [_tool(Lsp, name) for name in _READING]
    ours += [_tool(Lsp, name, edits=True) for name in _PREVIEWING]
    queries = [name for name, method in vars(SymfonyApi).items() if get_facade_method_info(method)]
    ours += [_tool(SymfonyApi, name) for name in queries if name not in _EDITING[SymfonyApi]]
    for api, names in _REPLACED.items():
        ours += [_tool(api, name, edits=tools[name].can_edit()) for name in names if name in tools]
    if can_edit:
        ours.append(_tool(Lsp, "newly_broken"))
        ours += [_tool(api, name, edits=True) for api, names in _EDITING.items() for name in names]
    return tools | {tool.get_name_from_cls(): tool(agent) for tool in ours}


def _tool_name(api: type[FacadeApi], call: str) -> str:
    return f"symfony_{call}" if api is SymfonyApi else call


def _tool(api: Any, name: str, edits: bool = False) -> type[Tool]:
    """With the parameters and the documentation of a facade's method."""
    method: Callable[..., Any] = getattr(api, name)

    def apply(self: Tool, **arguments: Any) -> str:
        return SerenaRepl._represent(method(api(self.agent), **arguments))

    apply.__doc__ = reworded(inspect.getdoc(method) or "")
    apply.__signature__ = _signature(method)  # type: ignore[attr-defined]
    class_name = f"{_tool_name(api, name)}_tool".title().replace("_", "")
    return type(class_name, (Tool, ToolMarkerCanEdit) if edits else (Tool,), {"apply": apply})


def _signature(method: Callable[..., Any]) -> inspect.Signature:
    """A tool's arguments all have names, so one that follows the optional path can be required."""
    receiver, *parameters = inspect.signature(method).parameters.values()
    named = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    for position, parameter in enumerate(named):
        if parameter.name in ("new_name", "body", "parameters"):
            named[position] = parameter.replace(default=parameter.empty, annotation=str)
    return inspect.Signature([receiver, *named], return_annotation=str)


def describe(tool: Tool, can_edit: bool) -> Json:
    # This imports the MCP SDK, which takes a second and which the REPL never needs.
    from serena.mcp import SerenaMCPFactory

    name = tool.get_name()
    if name == "initial_instructions":
        return descriptions.instructions_tool("Gives this project's layout, and which tool does what.")
    described = SerenaMCPFactory.make_mcp_tool(tool, openai_tool_compatible=False, structured_output=False)
    description = described.description
    if name in _PREVIEWING and not can_edit:
        description = f"Shows the diff of `{name}`, and changes nothing. This session is read-only: pass `preview`."
    entry = {
        "name": name,
        "description": description,
        "inputSchema": described.parameters,
        "annotations": descriptions.annotations(can_change=can_edit and tool.can_edit()),
    }
    return entry | ({"_meta": descriptions.ALWAYS_LOAD} if name in _ALWAYS_LOADED else {})
