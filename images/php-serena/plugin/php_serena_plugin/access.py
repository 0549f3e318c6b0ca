"""What a read-only session answers to an edit."""

import errno

from serena.repl.facade import Facade
from serena.repl.repl import SerenaReplEntrypoint

from . import session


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
    """Adds the cause, if it is that the session is read-only."""
    is_an_edit = _is_editing_call(error) or (isinstance(error, OSError) and error.errno == errno.EROFS)
    return f"{description}\n{why_read_only()}" if is_an_edit and not session.current().can_edit else description


def _is_editing_call(error: BaseException) -> bool:
    if not isinstance(error, AttributeError):
        return False
    if isinstance(error.obj, SerenaReplEntrypoint):
        facades = error.obj.get_facade_availability_info().facades
        return any(facade.name == error.name for facade in facades if facade.name in ("edit", "shell"))
    methods = error.obj.get_methods() if isinstance(error.obj, Facade) else []
    return any(method.name == error.name and method.info.can_edit for method in methods)
