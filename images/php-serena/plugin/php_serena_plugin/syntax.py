"""Whether a file parses, each language by its own parser."""

import contextlib
import json
import re
import subprocess
from xml.parsers import expat

from . import scripts, symfony_index
from .programs import ProgramEndedError
from .sources import SCRIPT_ENDINGS

# A larger file is generated, and is not checked.
MOST_BYTES = 4 << 20
_XML_ENDINGS = (".xml", ".xml.dist", ".xlf", ".xliff", ".xsd")
_SYMFONY_ENDINGS = (".twig", ".yaml", ".yaml.dist", ".yml", ".yml.dist")
# Their programs take comments and trailing commas.
_LOOSE_JSON = re.compile(
    r"(^|/)([jt]sconfig[^/]*|deno|\.eslintrc|\.?devcontainer|\.vscode/[^/]*|\.zed/[^/]*)\.json$|\.jsonc$"
)
# Helm's charts are YAML only once they are rendered.
_GO_TEMPLATE = re.compile(r"\{\{-? *(\.[A-Z]|if |include |range )")
_LINT = ["php", "--no-php-ini", "-d", "display_errors=stdout", "-d", "log_errors=0", "-d", "short_open_tag=0", "-l"]
_LINT_BATCH = 500


def is_checked(path: str) -> bool:
    """By `first_error`."""
    return path.endswith((*SCRIPT_ENDINGS, *_XML_ENDINGS, *_SYMFONY_ENDINGS, ".json", ".jsonc"))


def first_error(root: str, path: str, content: bytes) -> str | None:
    """As `line 3: …`."""
    if len(content) > MOST_BYTES:
        return None
    text = content.decode("utf-8-sig", errors="replace")
    if ".twig" not in path and path.endswith(_SYMFONY_ENDINGS) and _GO_TEMPLATE.search(text):
        return None
    try:
        if path.endswith(SCRIPT_ENDINGS) or _LOOSE_JSON.search(path):
            return scripts.first_error(path, text)
        if path.endswith(_SYMFONY_ENDINGS):
            fault = symfony_index.ask(root, "syntax", path=path.removesuffix(".dist"), text=text)["fault"]
            return f"line {fault['line']}: {fault['reason']}" if fault else None
        if path.endswith(".json"):
            json.loads(text, parse_int=str)
        else:
            # expat knows no encoding of several bytes but Unicode's, and says so with these.
            with contextlib.suppress(LookupError, ValueError):
                expat.ParserCreate().Parse(content, True)
    except json.JSONDecodeError as error:
        return f"line {error.lineno}: {error.msg}"
    except expat.ExpatError as error:
        return f"line {error.lineno}: {expat.ErrorString(error.code)}"
    except (LookupError, ProgramEndedError, RecursionError, ValueError) as error:
        return f"line 1: its parser gave up ({error})"
    return None


def php_errors(root: str, paths: list[str]) -> dict[str, str]:
    """`root` ends in a slash."""
    errors: dict[str, str] = {}
    for start in range(0, len(paths), _LINT_BATCH):
        batch = [root + path for path in paths[start : start + _LINT_BATCH]]
        said = subprocess.run([*_LINT, *batch], capture_output=True, text=True, errors="replace").stdout
        for path in batch:
            if f"No syntax errors detected in {path}\n" in said:
                continue
            # Two files that declare one function are each valid alone.
            found = re.search(rf"(?:Parse|Fatal) error: +(.*) in {re.escape(path)} on line (\d+)", said)
            if len(batch) > 1 and (not found or "previously declared" in found[1]):
                errors |= php_errors(root, [path.removeprefix(root)])
            else:
                errors[path.removeprefix(root)] = f"line {found[2]}: {found[1]}" if found else "`php -l` failed"
    return errors
