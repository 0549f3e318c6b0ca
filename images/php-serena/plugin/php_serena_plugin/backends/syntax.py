"""Whether a file parses, each language by its own parser."""

import contextlib
import itertools
import json
import re
import subprocess
import tempfile
from pathlib import Path
from xml.parsers import expat

from .. import session
from ..editing.plan import FileChange
from ..files import SCRIPT_ENDINGS, Files
from .programs import Program, ProgramEndedError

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
_FILES_PER_LINT = 500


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
        name = "loose.jsonc" if _LOOSE_JSON.search(path) else path.removesuffix(".dist")
        if name.endswith((*SCRIPT_ENDINGS, *_SYMFONY_ENDINGS, ".jsonc")):
            fault = session.current().analyser.syntax(name, text)
            return f"line {fault['line']}: {fault['reason']}" if fault else None
        if path.endswith(".json"):
            # Python refuses to convert an integer of thousands of digits, and JSON allows one.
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


def new_errors(files: Files, changes: list[FileChange]) -> dict[str, str]:
    """Of the changed files as they are on disk, but for those that did not parse before, here or where they were."""
    written = {change.path: change for change in changes if change.after is not None}
    present = [path for path in written if Path(files.root, path).is_file()]
    errors = php_errors(f"{files.root}/", list(filter(files.is_php, present)))
    for path in filter(is_checked, present):
        if error := first_error(files.root, path, files.read(path) or b""):
            errors[path] = error
    old_contents = {change.path: change.before for change in changes}

    def was_broken(path: str) -> bool:
        content = old_contents.get(written[path].source or path)
        return content is not None and error_in(files, path, content) is not None

    return {path: error for path, error in sorted(errors.items()) if not was_broken(path)}


def error_in(files: Files, path: str, content: bytes) -> str | None:
    """The first error that a file of any language would have with this content."""
    if not files.is_php(path):
        return first_error(files.root, path, content) if is_checked(path) else None
    name = Path(path).name
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content)
        error = php_errors(f"{folder}/", [name]).get(name)
    return error and error.replace(f"{folder}/{name}", path)


def php_errors(root: str, paths: list[str]) -> dict[str, str]:
    """`root` ends in a slash."""
    errors: dict[str, str] = {}
    for batch in itertools.batched(paths, _FILES_PER_LINT, strict=False):
        errors |= _lint(root, batch)
    return errors


def _lint(root: str, paths: tuple[str, ...]) -> dict[str, str]:
    command = [*_LINT, *(root + path for path in paths)]
    with Program.starting():
        output = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    errors: dict[str, str] = {}
    for path in paths:
        absolute = root + path
        if f"No syntax errors detected in {absolute}\n" in output:
            continue
        error = re.search(
            rf"(?:Parse|Fatal) error: +(?P<reason>.*) in {re.escape(absolute)} on line (?P<line>\d+)", output
        )
        # Two files that declare one function are each valid alone.
        may_be_valid_alone = error is None or "previously declared" in error["reason"]
        if len(paths) > 1 and may_be_valid_alone:
            errors |= _lint(root, (path,))
        elif error:
            errors[path] = f"line {error['line']}: {error['reason']}"
        else:
            errors[path] = "`php -l` failed"
    return errors
