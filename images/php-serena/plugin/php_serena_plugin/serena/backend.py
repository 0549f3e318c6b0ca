"""Serena's agent, and the calls that need it."""

import concurrent.futures
import functools
import time
import weakref
from pathlib import Path

from serena.agent import SerenaAgent
from serena.config.context_mode import SerenaAgentContext
from serena.config.serena_config import SerenaConfig
from serena.session import SerenaSession
from serena.tools import Tool

from .. import session
from ..api import access, facades
from ..backends import phpantom, syntax
from ..backends.analyser import Analyser
from ..backends.php_mago import Mago
from ..backends.php_phpactor import Phpactor
from ..backends.sources import Sources
from ..editing.editor import Editor
from ..launch import Launch
from ..mcp import instructions, interrupts
from ..mcp.cells import Cells
from ..mcp.changes import Changes
from ..mcp.paging import Pager
from ..mcp.protocol import INDEX_METHOD, Call, ErrorCode, Json
from ..mcp.reply import ErrorKind, Remarks, result
from . import registration, seams, symbol_store, tools

_CONTEXT = Path(__file__).parents[2] / "context.yml"
_STATUS_SECONDS = 0.5
# The shell client opens a session with this cell, and shows nobody its reply.
_OPENING_CELL = "None"
_NEW_SESSION = (
    "This server does not know that session id, as after a restart, so the cell ran in a new session: any earlier "
    "variables are gone, and so is what an earlier server could undo. The id works from here on."
)


class Backend:
    def __init__(self, launch: Launch, started: int, analyser: Analyser, opening_notes: list[str]) -> None:
        self._launch = launch
        symbol_store.folder = Path(launch.cache) if launch.cache else None
        Mago.php_version = launch.php_version
        Phpactor.launch = launch
        seams.install()
        registration.check()
        context = SerenaAgentContext.load(str(_CONTEXT))
        config = SerenaConfig.from_config_file()
        self._agent = SerenaAgent(project=launch.project, serena_config=config, context=context)
        # Serena's tasks run in order, so this one ends after the start of the language servers.
        self._started = self._agent.issue_task(lambda: None, name="started").future
        self._session = self._begin_session(started, analyser)
        has_repl = launch.interface == "repl"
        self._cells = Cells(self._session, launch.request_timeout, str if has_repl else tools.reworded)
        self._tools = tools.exposed(self._agent, has_repl, self._session.can_edit)
        # Serena makes a session for any id, and also drops one that is long unused.
        self._known_sessions: weakref.WeakSet[SerenaSession] = weakref.WeakSet()
        self._opening_notes = opening_notes

    def _begin_session(self, started: int, analyser: Analyser) -> session.Session:
        launch = self._launch
        project = self._agent.get_active_project_or_raise()
        settings = project.project_config
        sources = Sources(project, analyser, started)
        remarks = Remarks()
        changes = Changes(sources, launch.workspace) if launch.write else None
        will_swap = changes.will_swap if changes else lambda _: None
        new_errors = functools.partial(syntax.new_errors, sources)
        editor = Editor(launch.workspace, launch.project, settings.encoding, will_swap, remarks.note, new_errors)
        interrupts.before_exit(editor.abandon)
        pager = Pager(launch.max_reply_chars, "`s.more()`" if launch.interface == "repl" else "the tool `more`")
        begun = session.Session(sources, analyser, editor, remarks, changes, not settings.read_only, pager)
        session.begin(begun)
        return begun

    def answer(self, call: Call) -> None:
        if call.method == "tools/list":
            call.reply({"tools": [tools.describe(tool, self._session.can_edit) for tool in self._tools.values()]})
        elif call.method == INDEX_METHOD:
            self._index(call)
        else:
            self._call_tool(call)

    def _call_tool(self, call: Call) -> None:
        name = call.parameters.get("name")
        arguments = call.parameters.get("arguments") or {}
        is_offered = isinstance(name, str) and name in self._tools
        if not (is_offered or self._session.can_edit) and self._launch.interface == "tools" and tools.edits(name):
            call.refuse(ErrorCode.INVALID_PARAMS, f"`{name}` edits. {access.why_read_only()}")
        elif not (isinstance(name, str) and is_offered and isinstance(arguments, dict)):
            advice = f"give one of the tools {sorted(self._tools)}, and an object of arguments"
            call.refuse(ErrorCode.INVALID_PARAMS, advice)
        elif name == "initial_instructions":
            call.reply(self._instructions())
        elif name == "serena_repl":
            self._run_cell(call, arguments.get("session"), arguments.get("code"))
        else:
            self._run_classic_tool(call, self._tools[name], arguments)

    def _run_cell(self, call: Call, session_id: object, code: object) -> None:
        if not (isinstance(session_id, str) and isinstance(code, str)):
            advice = "`session` and `code` must be texts. `initial_instructions` gives a session."
            call.reply(result(advice, ErrorKind.USAGE))
            return
        if not self._wait_for_index(call):
            return
        repl = self._agent.get_repl()
        variables = self._agent.get_session(session_id)
        if variables not in self._known_sessions:
            self._known_sessions.add(variables)
            self._session.remarks.warnings.append(_NEW_SESSION)
        seams.add_calls(repl, more=self._session.pager.more, uncertain=facades.uncertain)
        if code != _OPENING_CELL:
            self._say_opening_notes()
        self._cells.run(
            call,
            work=lambda: seams.run_cell(repl, variables, code),
            describe=lambda error: access.explained(error, seams.describe(repl, error, code)),
        )

    def _say_opening_notes(self) -> None:
        self._session.remarks.warnings += self._opening_notes
        self._opening_notes = []

    def _instructions(self) -> Json:
        variables = self._agent.create_session()
        self._known_sessions.add(variables)
        session_id = variables.session_id
        text = instructions.write(self._agent, self._launch, session_id, set(self._tools))
        # Some clients show the model the structured content alone.
        return {**result(text), "structuredContent": {"session_id": session_id, "instructions": text}}

    def _run_classic_tool(self, call: Call, tool: Tool, arguments: Json) -> None:
        def work() -> str:
            aliases = tool.get_param_aliases()
            given = {aliases.get(name, name): value for name, value in arguments.items()}
            metadata = tool.get_apply_fn_metadata()
            checked = metadata.arg_model.model_validate(metadata.pre_parse_json(given))
            # Not `apply_ex`, which runs a tool a second time when its language server has died.
            return str(tool.get_apply_fn()(**checked.model_dump_one_level()))

        if self._wait_for_index(call):
            self._say_opening_notes()
            self._cells.run(call, work, lambda error: tools.reworded(f"{type(error).__name__}: {error}"))

    def _wait_for_index(self, call: Call) -> bool:
        """Answers the call itself if the wait is in vain."""
        deadline = time.monotonic() + self._launch.startup_timeout
        while not self._started.done() and call.is_open:
            call.status = phpantom.Process.status
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                waited = f"{self._launch.startup_timeout:g} s"
                text = f"TimeoutError: the index was not complete after {waited}, so nothing was run. Try again."
                call.reply(result(text, ErrorKind.STARTUP_TIMEOUT))
            else:
                concurrent.futures.wait([self._started], min(seconds_left, _STATUS_SECONDS))
        return call.is_open

    def _index(self, call: Call) -> None:
        """Stores the symbols of every source file."""
        if not self._wait_for_index(call):
            return
        try:
            sources = self._session.sources
            sources.is_fresh = False
            self._session.synchronise()
            keys: list[str] = []
            for server in sources.servers():
                keys += [server.store_symbols(path) for path in sources.served_by(server)]
            symbol_store.keep_only(set(keys))
        except Exception as error:
            call.refuse(ErrorCode.INTERNAL_ERROR, f"{type(error).__name__}: {error}")
        else:
            call.reply({"files": len(keys)})
