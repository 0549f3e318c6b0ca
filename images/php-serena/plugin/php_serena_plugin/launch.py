"""What the launcher has decided. Its `launch.rs` writes it, and both test against one fixture."""

import json
import subprocess
from dataclasses import dataclass
from typing import Literal

type Interface = Literal["repl", "tools"]


@dataclass(frozen=True)
class Launch:
    workspace: str
    project: str
    interface: Interface
    # In seconds.
    request_timeout: int
    startup_timeout: int
    write: bool
    # A writable folder that outlasts the container.
    cache: str | None
    # Where the workspace is outside the container, if the runner has said.
    host_workspace: str | None
    # When git's HEAD last moved, in nanoseconds since 1970, if the runner has said.
    head_moved: int | None
    # 0 is no limit.
    max_reply_chars: int
    # That of the image's PHP, as `8.4`, if the image says it.
    php_version: str | None
    # The launcher's own command line, for running it again.
    launcher: list[str]
    # These are lines as in a `.gitignore`, which have the last word over git's own.
    exclusions: list[str]
    phpactor_settings: dict[str, object]

    @staticmethod
    def parse(text: str) -> "Launch":
        """A missing or unknown field is a `TypeError`."""
        return Launch(**json.loads(text))

    def prepare(self) -> list[str]:
        """Has the launcher survey the project and write Serena's configuration. Gives the language servers to start."""
        command = [*self.launcher, "--prepare"]
        prepared = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
        return prepared.stdout.split()
