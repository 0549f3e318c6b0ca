"""What a tsconfig or jsconfig includes, and what it must say to mean to TypeScript 7 what it means to 5."""

import json
import os
import subprocess
from typing import Any, NamedTuple

PROGRAM = "/opt/typescript/lib/tsc"
# Later versions have other defaults for these.
_DEFAULTS: dict[str, object] = {"strict": False, "types": ["*"], "noUncheckedSideEffectImports": False}


class Configuration(NamedTuple):
    # Absolute paths.
    files: list[str]
    # The texts that the server is to read in place of the disk's, by path.
    unsaved: dict[str, str]


def read(path: str) -> Configuration:
    """One that TypeScript cannot read has no files."""
    result = subprocess.run([PROGRAM, "--showConfig", "--project", path], capture_output=True, check=False)
    if result.returncode != 0:
        return Configuration([], {})
    shown = json.loads(result.stdout)
    folder = os.path.dirname(path)
    files = [os.path.join(folder, file) for file in shown.get("files", [])]
    options = _missing_options(folder, shown.get("compilerOptions", {}))
    if not options:
        return Configuration(files, {})
    # A copy in the same folder means the same, and hands on everything but its references.
    copy = f"{path}.php-serena.json"
    mended = {"extends": copy, "compilerOptions": options, "references": shown.get("references", [])}
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return Configuration(files, {copy: file.read(), path: json.dumps(mended)})


def _missing_options(folder: str, options: dict[str, Any]) -> dict[str, object]:
    missing = {name: value for name, value in _DEFAULTS.items() if name not in options}
    # TypeScript 7 has no `baseUrl`, and would follow no import that depends on it.
    if "baseUrl" in options:
        base = os.path.join(folder, options["baseUrl"])
        paths = {"*": ["*"]} | options.get("paths", {})
        missing["paths"] = {alias: [os.path.join(base, one) for one in targets] for alias, targets in paths.items()}
    return missing
