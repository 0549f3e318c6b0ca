"""One client in one fresh copy of the demo application, with a home folder of its own."""

import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .model import Conversation, find, serving
from .programs import Client, Setting

DEMO = Path(__file__).parents[2] / "apps/fixture/demo"
# Several times the longest cell.
CLIENT_SECONDS = 300
# An engine finds its images through these, so it gets the user's own back.
HOME_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
# These must reach the engine through the client and its entry.
ENGINE_PREFIXES = ("DOCKER_", "CONTAINER_", "CONTAINERS_", "DBUS_SESSION_", "XDG_RUNTIME_")
QUOTED_CHARACTERS = 600


class Failed(Exception):
    pass


def require(condition: object, fault: str, evidence: str = "") -> None:
    if not condition:
        raise Failed(f"{fault}: {evidence[-QUOTED_CHARACTERS:]!r}" if evidence else fault)


@dataclass(frozen=True)
class Subject:
    runner: Path
    engine: Path
    # For `php-serena install`.
    flags: list[str]


class Trial:
    def __init__(self, subject: Subject, client: Client, program: Path, folder: Path) -> None:
        self.subject = subject
        self.client = client
        self.program = program
        self.folder = folder
        self.checkout = folder / "checkout"
        self.may_edit = False
        for name in ("home", "bin", "runtime", "tmp"):
            (folder / name).mkdir(mode=0o700, parents=True)
        self.environment = {
            "XDG_RUNTIME_DIR": str(folder / "runtime"),
            **{name: value for name, value in os.environ.items() if name.startswith(ENGINE_PREFIXES)},
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
        }
        self._wrap_engine()
        shutil.copytree(DEMO, self.checkout)
        self.git("init", "--quiet")

    def _wrap_engine(self) -> None:
        """The wrapper also notes one variable that only the client can have handed on."""
        lines = ["#!/bin/sh", f'printf %s "$XDG_RUNTIME_DIR" > {shlex.quote(str(self.folder / "forwarded"))}']
        for name in HOME_VARIABLES:
            lines.append(f"export {name}={shlex.quote(os.environ[name])}" if name in os.environ else f"unset {name}")
        if "XDG_RUNTIME_DIR" not in os.environ:
            lines.append("unset XDG_RUNTIME_DIR")
        lines.append(f'exec {shlex.quote(str(self.subject.engine))} "$@"\n')
        wrapper = self.folder / "bin" / self.subject.engine.name
        wrapper.write_text("\n".join(lines))
        wrapper.chmod(0o755)

    def _run(self, command: list[str], folder: Path, extra: dict[str, str] | None = None) -> str:
        finished = subprocess.run(
            command,
            cwd=folder,
            env={**self.environment, "PWD": str(folder), **(extra or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=CLIENT_SECONDS,
        )
        with (self.folder / "output.log").open("a") as log:
            log.write(f"$ {shlex.join(command)}\n{finished.stdout}{finished.stderr}")
        fault = f"`{Path(command[0]).name}` ended with {finished.returncode}"
        require(finished.returncode == 0, fault, finished.stdout + finished.stderr)
        return finished.stdout

    def git(self, *arguments: str) -> str:
        identity = ["-c", "user.name=Trial", "-c", "user.email=trial@example.invalid"]
        return self._run(["git", *identity, *arguments], self.checkout)

    def version(self) -> str:
        return self._run([str(self.program), "--version"], self.checkout).strip()

    def install(self, *flags: str) -> None:
        """Writes the entry, and commits it."""
        self.may_edit = "--write" in flags
        self._run([str(self.subject.runner), "install", self.client.name, *self.subject.flags, *flags], self.checkout)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=Add the server")

    def converse(self, cells: list[str], *, start_in: Path | None = None, plan_mode: bool = False) -> Conversation:
        """Runs the client until the model has had a reply to each cell."""
        conversation = Conversation(cells)
        with serving(conversation) as address:
            setting = Setting(self.folder / "home", self.checkout, address, self.may_edit, plan_mode)
            invocation = self.client.prepare(setting)
            proxies = {"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": "127.0.0.1"}
            environment = proxies | {name.lower(): value for name, value in proxies.items()} | invocation.environment
            try:
                self._run([str(self.program), *invocation.arguments], start_in or self.checkout, environment)
            finally:
                (self.folder / "requests.json").write_text(json.dumps(conversation.requests, indent=1))

        offered = " ".join(tool.name for tool in conversation.first_tools)
        require(find(conversation.first_tools, "serena_repl"), "the first request lacks `serena_repl`", offered)
        require(len(conversation.results) == len(cells) + 1, "the script stopped early", str(conversation.results))
        forwarded = (self.folder / "forwarded").read_text()
        require(forwarded == self.environment["XDG_RUNTIME_DIR"], "`XDG_RUNTIME_DIR` did not reach the engine")
        return conversation
