"""What `initial_instructions` says: this project, and the calls that matter and that this session has."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from serena.agent import SerenaAgent

from ..launch import Launch
from ..serena import tools
from . import project_facts

MOST_CHARACTERS = 5000
_MOST_MEMORIES = 8
_CALL_NAME = re.compile(r"s\.(\w+\.\w+)")


class _Example(NamedTuple):
    call: str
    purpose: str


_READING = [
    _Example('s.lsp.find_symbol("Lamp::light", include_body=True)', "its source"),
    _Example('s.lsp.get_symbols_overview("src/Shop/Lamp.php")', "a file's classes, methods, properties and constants"),
    _Example('s.lsp.callers("Lamp::light", depth=2)', "who calls it, with routes and listeners"),
    _Example('s.lsp.callees("Lamp::light")', "what it calls"),
    _Example('s.lsp.subtypes("Switchable")', "what extends or implements it"),
    _Example('s.lsp.diagnostics(["src/Shop"])', "errors in files or folders"),
]
_SYMFONY = [
    _Example('s.symfony.match_route("/shop/12")', "what a URL runs; its `controller` works as a name"),
    _Example('s.symfony.routes(pattern="shop")', "every listing takes a `pattern`"),
    _Example('s.symfony.usages("Lamp::$watts")', "every use, in PHP, Twig, DQL, forms and configuration"),
]
_EDITING = [
    _Example(
        's.lsp.rename_symbol("Lamp::light", new_name="glow")',
        "a qualified name moves a class; a variable is Lamp::light/$x",
    ),
    _Example('s.edit.replace_symbol_body("Lamp::light", body="public function …")', "the docblock and attributes stay"),
    _Example("s.lsp.newly_broken()", "what your edits have broken, in callers too"),
]
# Named without an example. Whatever else there is, `s.info` has.
_OTHERS = {
    "lsp": "supertypes find_referencing_symbols find_implementations find_declaration unused",
    "symfony": (
        "check services parameters env_vars templates twig_callables components stimulus translations entry_points"
    ),
    "fs": "read_file search_for_pattern find_file list_dir",
}
_OTHERS_THAT_EDIT = {
    "lsp": (
        "safe_delete_symbol change_signature move_namespace add_import remove_import implement_methods extract_method"
    ),
    "symfony": "rename",
    "edit": "insert_after_symbol insert_before_symbol replace_content replace_in_files undo transaction",
    "fs": "create_text_file move_file delete_file",
    "shell": "execute_shell_command",
}

_NAMES = """\
Name a symbol as PHP does: `App\\Shop\\Lamp`, `Lamp::light`, `Lamp::$watts`. Add `relative_path` only if the name is \
not unique."""
_LINES = """\
Every printed line number counts from 1. The parameters `start_line` and `end_line` count from 0, and so do the \
attributes of symbols, references and matches."""
_DOUBTS = "Places that a reply lists as uncertain or `possible` may be uses: read them before you rely on the answer."
_EDITS = """\
Each edit happens whole or not at all, and `s.edit.undo()` takes it back. Refactorings take `preview=True`. A rename \
or move with uncertain places changes nothing and waits. Read them; `s.edit.rename_uncertain(["FILE:LINE"])` then \
applies it with the true ones (`[]` for none). `take=[…]` on the call decides in advance. Then run the tests."""


def write(agent: SerenaAgent, launch: Launch, session_id: str, tool_names: set[str]) -> str:
    project = agent.get_active_project_or_raise()
    can_edit = not project.project_config.read_only
    facts = project_facts.read(Path(launch.project))
    calls = _Repl(agent) if launch.interface == "repl" else _Tools(tool_names)

    examples = _READING + _SYMFONY * facts.has_symfony + _EDITING * can_edit
    usage = [calls.introduction, _NAMES]
    usage += [f"- {calls.spelled(call)}: {purpose}" for call, purpose in examples if calls.has(_name_in(call))]
    usage += calls.others(can_edit)
    rules = [_LINES, _DOUBTS, *([_EDITS] if can_edit else [])]
    if memories := project.memory_manager.list_project_memories().get_full_list():
        names = ", ".join(name[:40] for name in memories[:_MOST_MEMORIES])
        rules.append(f"The project has notes, for `s.mem.read_memory`: {names}." * calls.has("mem.read_memory"))
    sections = [[_place(launch), *facts.lines], usage, list(map(calls.reworded, filter(None, rules)))]
    text = "\n\n".join("\n".join(section) for section in sections)
    closing = f"\n\nYour session id is `{session_id}`." * (launch.interface == "repl")
    return text + _own_prompt(project.project_config.initial_prompt, MOST_CHARACTERS - len(text + closing)) + closing


def _place(launch: Launch) -> str:
    php = f"PHP {launch.php_version}" if launch.php_version else "PHP"
    sandbox = f"The sandbox has {php} and no network."
    if not launch.host_workspace:
        return f"Paths are relative to the project. {sandbox}"
    folder = os.path.normpath(os.path.join(launch.host_workspace, os.path.relpath(launch.project, launch.workspace)))
    return (
        f"This server works on {folder[-300:]} alone, and paths are relative to it. If you work in another folder, "
        f"such as another worktree, do not use it. {sandbox}"
    )


def _own_prompt(prompt: str, room: int) -> str:
    """The `initial_prompt` of the project's settings gets the room that is left."""
    text = f"\n\nThe project's own instructions:\n{prompt.strip()}" if prompt.strip() else ""
    cut = "…\n[The rest is `initial_prompt` in .serena/project.yml, or in project.local.yml.]"
    return text if len(text) <= room else text[: max(0, room - len(cut))] + cut


def _name_in(call: str) -> str:
    return next(_CALL_NAME.finditer(call))[1]


class _Repl:
    introduction = (
        'Send Python to `serena_repl`; write a name with backslashes as r"…". The last expression is the reply, so '
        "one cell can ask several things, and filter in code."
    )

    def __init__(self, agent: SerenaAgent) -> None:
        self._enabled = {method.qualified_name for method in agent.get_repl().entrypoint.get_enabled_methods()}

    def has(self, call: str) -> bool:
        return call in self._enabled

    def spelled(self, call: str) -> str:
        return call

    def reworded(self, text: str) -> str:
        return text

    def others(self, can_edit: bool) -> list[str]:
        lines = ['More, which `s.info("lsp.supertypes")` explains:']
        for facade in _OTHERS | (_OTHERS_THAT_EDIT if can_edit else {}):
            names = _OTHERS.get(facade, "").split() + _OTHERS_THAT_EDIT.get(facade, "").split() * can_edit
            if enabled := [name for name in names if self.has(f"{facade}.{name}")]:
                lines.append(f"s.{facade}: {', '.join(enabled)}")
        return lines


class _Tools:
    introduction = "Each call below is a tool of this server."

    def __init__(self, names: set[str]) -> None:
        self._names = names

    def has(self, call: str) -> bool:
        return self.spelled(f"s.{call}") in self._names

    def spelled(self, call: str) -> str:
        return tools.reworded(f"`{call}").removeprefix("`")

    def reworded(self, text: str) -> str:
        return tools.reworded(text)

    def others(self, can_edit: bool) -> list[str]:
        return []
