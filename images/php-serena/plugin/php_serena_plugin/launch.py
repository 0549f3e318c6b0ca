"""What the launcher has decided."""

import json
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Launch:
    workspace: str
    project: str
    interface: str
    request_timeout: float
    startup_timeout: float
    write: bool
    cache: str | None
    launcher: list[str]
    phpactor_settings: dict[str, object]

    @staticmethod
    def parse(text: str) -> "Launch":
        return Launch(**json.loads(text))

    def languages(self) -> list[str]:
        """Has the launcher survey the project and write Serena's configuration. That takes longer in a large one."""
        command = [*self.launcher, "--prepare"]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()
