"""Serena's MCP server, with a structured session id and with `isError` on a cell that raised."""

import re
from pathlib import Path
from typing import Any, override

from mcp.types import CallToolResult, TextContent
from serena.mcp import SerenaFastMCPTool, SerenaMCPFactory
from serena.tools import InitialInstructionsTool, SerenaReplTool, Tool

from . import registration, seams
from .cells import Cells

_CONTEXT = Path(__file__).parent.parent / "context.yml"
_SESSION_ID = re.compile(r"Your Serena session id is `(\w+)`")


def serve(project: str, request_timeout: float) -> None:
    seams.install()
    seams.check_overrides(_Factory, SerenaMCPFactory)
    registration.check()
    _Factory(project, request_timeout).create_mcp_server().run(transport="stdio")


class _Factory(SerenaMCPFactory):
    def __init__(self, project: str, request_timeout: float) -> None:
        super().__init__(transport="stdio", context=str(_CONTEXT), project=project)
        self._request_timeout = request_timeout

    @override
    def _set_mcp_tools(self, mcp: Any, openai_tool_compatible: bool, structured_output: bool | None) -> None:
        # No output schema, which would describe Serena's plain text and not our results.
        super()._set_mcp_tools(mcp, openai_tool_compatible, structured_output=False)

    def make_mcp_tool(  # type: ignore[override]
        self, tool: Tool, openai_tool_compatible: bool = True, structured_output: bool | None = None
    ) -> SerenaFastMCPTool:
        made = super().make_mcp_tool(tool, openai_tool_compatible, structured_output)
        if isinstance(tool, InitialInstructionsTool):
            made.fn = lambda **_: _instructions(tool)
        elif isinstance(tool, SerenaReplTool):
            cells = Cells(tool.agent, self._request_timeout)
            made.fn = lambda session, code, **_: _result(*cells.run(session, code))
        else:
            raise RuntimeError(f"Serena offers the unexpected tool `{tool.get_name()}`")
        return made


def _instructions(tool: InitialInstructionsTool) -> CallToolResult:
    text = tool.apply()
    # The last one, since the project's own prompt comes earlier and can say anything.
    session_id = _SESSION_ID.findall(text)[-1]
    # Some clients show the model the structured content alone.
    return _result(text, is_error=False, structured={"session_id": session_id, "instructions": text})


def _result(text: str, is_error: bool, structured: dict[str, str] | None = None) -> CallToolResult:
    # A lone surrogate cannot be sent, and would end the session.
    text = text.encode(errors="backslashreplace").decode()
    content = TextContent(type="text", text=text)
    return CallToolResult(content=[content], is_error=is_error, structured_content=structured)
