"""Serena's agent, and the calls that need it."""

import concurrent.futures
import re
import time
from pathlib import Path
from typing import Any

from serena.agent import SerenaAgent
from serena.config.context_mode import SerenaAgentContext
from serena.config.serena_config import SerenaConfig
from serena.tools import Tool

from . import interrupts, phpantom, registration, seams, session, symbol_store, tools
from .cells import Cells
from .changes import Changes
from .editing.editor import Editor
from .launch import Launch
from .php_index import PhpIndex
from .php_phpactor import Phpactor
from .protocol import INDEX_METHOD, INVALID_PARAMETERS, Call, Json
from .reply import Remarks, result
from .servers import Server
from .sources import Sources

_CONTEXT = Path(__file__).parent.parent / "context.yml"
_SESSION_ID = re.compile(r"Your Serena session id is `(\w+)`")
_PROGRESS_SECONDS = 1


class Backend:
    def __init__(self, launch: Launch, started: int, index: PhpIndex, opening_notes: list[str]) -> None:
        self._launch = launch
        symbol_store.folder = Path(launch.cache) if launch.cache else None
        Phpactor.launch = launch
        seams.install()
        registration.check()
        context, config = SerenaAgentContext.load(str(_CONTEXT)), SerenaConfig.from_config_file()
        self._agent = SerenaAgent(project=launch.project, serena_config=config, context=context)
        self._project = self._agent.get_active_project_or_raise()
        # Serena's tasks run in order, so this one ends after the start of the language servers.
        self._started = self._agent.issue_task(lambda: None, name="started").future
        self._sources = Sources(self._project, started)
        remarks, changes = Remarks(), Changes(self._sources) if launch.write else None
        settings = self._project.project_config
        will_swap = changes.will_swap if changes else lambda _: None
        editor = Editor(launch.workspace, launch.project, settings.encoding, will_swap, remarks.note)
        interrupts.before_exit(editor.abandon)
        self._session = session.Session(self._sources, index, editor, remarks, changes, not settings.read_only)
        session.begin(self._session)
        self._cells = Cells(self._session, launch.request_timeout)
        self._tools = tools.exposed(self._agent, launch.interface == "repl", self._session.can_edit)
        self._opening_notes = opening_notes

    def answer(self, call: Call) -> None:
        name, arguments = call.parameters.get("name"), call.parameters.get("arguments") or {}
        if call.method == "tools/list":
            call.reply({"tools": [_describe(tool, self._session.can_edit) for tool in self._tools.values()]})
        elif call.method == INDEX_METHOD:
            self._index(call)
        elif not (isinstance(name, str) and name in self._tools and isinstance(arguments, dict)):
            call.refuse(INVALID_PARAMETERS, f"give one of the tools {sorted(self._tools)}, and an object of arguments")
        elif name == "initial_instructions":
            call.reply(self._instructions())
        elif name != "serena_repl":
            self._tool(call, self._tools[name], arguments)
        elif not all(isinstance(arguments.get(key), str) for key in ("session", "code")):
            call.reply(result("`session` and `code` must be texts. `initial_instructions` gives a session.", "usage"))
        elif self._wait_for_index(call):
            repl, variables, code = (
                self._agent.get_repl(),
                self._agent.get_session(arguments["session"]),
                arguments["code"],
            )
            # The shell client opens a session with this cell, and shows nobody its reply.
            if code != "None":
                self._say_opening_notes()
            self._cells.run(
                call, lambda: seams.run_cell(repl, variables, code), lambda error: seams.describe(repl, error, code)
            )

    def _say_opening_notes(self) -> None:
        self._session.remarks.warnings += self._opening_notes
        self._opening_notes = []

    def _instructions(self) -> Json:
        text = self._agent.create_system_prompt()
        # The last one, since the project's own prompt comes earlier and can say anything.
        session_id = _SESSION_ID.findall(text)[-1]
        if self._launch.interface == "repl":
            text = f"{text}\n\nThe facades of `s`:\n{self._agent.get_repl().entrypoint.overview()}"
        # Some clients show the model the structured content alone.
        return {**result(text), "structuredContent": {"session_id": session_id, "instructions": text}}

    def _tool(self, call: Call, tool: Tool, arguments: Json) -> None:
        def work() -> str:
            given = {tool.get_param_aliases().get(name, name): value for name, value in arguments.items()}
            metadata = tool.get_apply_fn_metadata()
            checked = metadata.arg_model.model_validate(metadata.pre_parse_json(given))
            # Not `apply_ex`, which runs a tool a second time when its language server has died.
            return str(tool.get_apply_fn()(**checked.model_dump_one_level()))

        if self._wait_for_index(call):
            self._say_opening_notes()
            self._cells.run(call, work, lambda error: f"{type(error).__name__}: {error}")

    def _wait_for_index(self, call: Call) -> bool:
        """Answers the call itself if the wait is in vain."""
        deadline = time.monotonic() + self._launch.startup_timeout
        while not self._started.done() and call.is_open:
            call.progress(phpantom.Process.status)
            if (left := deadline - time.monotonic()) <= 0:
                waited = f"{self._launch.startup_timeout:g} s"
                text = f"TimeoutError: the index was not complete after {waited}, so nothing was run. Try again."
                call.reply(result(text, "startup_timeout"))
            else:
                concurrent.futures.wait([self._started], min(left, _PROGRESS_SECONDS))
        return call.is_open

    def _index(self, call: Call) -> None:
        """Stores the symbols of every source file."""
        if not self._wait_for_index(call):
            return
        try:
            self._sources.is_fresh = False
            self._session.synchronise()
            keys: list[str] = []
            for server in self._project.get_language_server_manager_or_raise().iter_language_servers():
                assert isinstance(server, Server)
                keys += map(server.store_symbols, self._sources.served_by(server))
            symbol_store.keep_only(set(keys))
        except Exception as error:
            call.refuse(-32603, f"{type(error).__name__}: {error}")
        else:
            call.reply({"files": len(keys)})


def _describe(tool: Tool, can_edit: bool) -> dict[str, Any]:
    from serena.mcp import SerenaMCPFactory

    made = SerenaMCPFactory.make_mcp_tool(tool, openai_tool_compatible=False, structured_output=False)
    edits = can_edit and tool.can_edit()
    hints = {"readOnlyHint": not edits, "destructiveHint": edits, "openWorldHint": False}
    return {"name": made.name, "description": made.description, "inputSchema": made.parameters, "annotations": hints}
