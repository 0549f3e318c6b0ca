"""What a session answers to an edit that it may not make."""

import errno
import os

from serena.repl.facade import Facade
from serena.repl.repl import SerenaReplEntrypoint

from .. import session

_PROTECTED = (
    "The sandbox keeps secrets masked, and what the host runs unasked read-only: `.git`, hooks, and the files of "
    "clients and editors. Only the user can change those."
)


def why_read_only() -> str:
    if session.current().changes:
        return "This session is read-only despite `--write`, since the project's settings have `read_only: true`."
    return "This session is read-only. To edit, the user must start the server with `--write`."


def require_editing(method: str, preview: bool) -> None:
    # An `AttributeError`, as for every other editing call that a read-only session lacks.
    if not (preview or session.current().can_edit):
        raise AttributeError(
            f"this session is read-only, so `{method}` needs `preview=True`. To edit, start it with `--write`."
        )


def explained(error: BaseException, description: str) -> str:
    """Adds the cause, if it is that the session or the file is read-only."""
    if session.current().can_edit:
        return f"{description}\n{_PROTECTED}" if _has_met_a_mount(error) else description
    is_an_edit = _is_editing_call(error) or (isinstance(error, OSError) and error.errno == errno.EROFS)
    return f"{description}\n{why_read_only()}" if is_an_edit else description


def _has_met_a_mount(error: BaseException) -> bool:
    """Of the checkout. The image's own files are read-only too."""
    if not (isinstance(error, OSError) and error.errno in (errno.EROFS, errno.EBUSY, errno.EXDEV)):
        return False
    paths = [os.path.abspath(str(name)) for name in (error.filename, error.filename2) if name]
    return all(path.startswith("/workspace/") for path in paths)


def _is_editing_call(error: BaseException) -> bool:
    if not isinstance(error, AttributeError):
        return False
    if isinstance(error.obj, SerenaReplEntrypoint):
        facades = error.obj.get_facade_availability_info().facades
        return any(facade.name == error.name for facade in facades if facade.name in ("edit", "shell"))
    methods = error.obj.get_methods() if isinstance(error.obj, Facade) else []
    return any(method.name == error.name and method.info.can_edit for method in methods)
