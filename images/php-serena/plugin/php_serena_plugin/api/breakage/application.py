"""What the application itself shows: its kernel is booted before and after the session's edits."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ...backends import kernel
from ...backends.kernel import Kernel, NotObservedError, Observed
from ...files import Stamp, stamp_of
from ...mcp import interrupts, project_facts
from ...session import Session
from ..diagnostics import Problem
from . import movements

_KERNEL = re.compile(r"(?P<folder>(.*/)?)(src|app)/\w*Kernel\.php")
# No other file can change what a kernel makes of the project.
_READ_BY_A_KERNEL = re.compile(r"\.(php|inc|ya?ml|xml|json|ini|dist)$|(^|/)\.env[^/]*$")
_NOTHING_RAN = "No code was run."
_MOST_SECONDS = 90
# Of the time that the cell has left.
_TIME_SHARE = 0.6

# The problems, and the sentences that say what was and was not checked.
type Verdict = tuple[list[Problem], list[str]]


@contextlib.contextmanager
def judging(session: Session, originals: dict[str, bytes | None], changed: set[str]) -> Iterator[Callable[[], Verdict]]:
    """The kernels boot during the block. It gets a function that waits for them."""
    root = session.sources.root
    limit = time.monotonic() + min(_MOST_SECONDS, interrupts.seconds_left() * _TIME_SHARE)
    kernels = _kernels(session) if any(map(_READ_BY_A_KERNEL.search, changed)) else None
    installed = [one for one in kernels or [] if os.path.isfile(f"{root}/{one.vendor}/autoload.php")]
    with contextlib.ExitStack() as stack:
        verdicts = [_begin(stack, session, one, originals, changed, limit) for one in installed]

        def verdict() -> Verdict:
            found = [wait() for wait in verdicts]
            lines = [line for _, lines in found for line in lines]
            if missing := [f"`{one.vendor}/`" for one in kernels or [] if one not in installed]:
                lines.append(f"Not booted: there is no {' or '.join(missing)}, so run `composer install`.")
            lines = lines or [_why_none_boots(Path(root)) if kernels == [] else _NOTHING_RAN]
            return [problem for problems, _ in found for problem in problems], lines

        yield verdict


def _why_none_boots(root: Path) -> str:
    if not project_facts.read(root).has_symfony:
        return _NOTHING_RAN
    vendor = project_facts.vendor_folder(root)
    reason = "no kernel in `src/` or `app/`" if (root / vendor).is_dir() else f"no `{vendor}/`"
    return f"Not booted: there is {reason}."


def _kernels(session: Session) -> list[Kernel]:
    """One for each folder that has a `composer.json`."""
    sources = session.sources
    kernels: dict[str, Kernel] = {}
    candidates = sorted((path for path in sources.stamps if path.endswith("Kernel.php")), key=len)
    for match in filter(None, map(_KERNEL.fullmatch, candidates if session.has_php else [])):
        path, folder = match[0], match["folder"]
        if f"{folder}composer.json" not in sources.stamps:
            continue
        vendor = os.path.normpath(folder + project_facts.vendor_folder(Path(sources.root, folder)))
        for declared in session.analyser.faults([path])["classes"]:
            located = session.analyser.locate(f"\\{declared['name']}::registerContainerConfiguration")
            if located["declarations"] or located["has_missing_supertype"]:
                kernels.setdefault(folder, Kernel(declared["name"], path, folder, vendor))
    return list(kernels.values())


def _begin(
    stack: contextlib.ExitStack,
    session: Session,
    one: Kernel,
    originals: dict[str, bytes | None],
    changed: set[str],
    limit: float,
) -> Callable[[], Verdict]:
    sources, plan = session.sources, session.editor.plan()
    stamps = {path: stamp for path, stamp in sources.stamps.items() if _READ_BY_A_KERNEL.search(path)}
    stamps |= _stamp_of_packages(sources.root, one)

    def boot(texts: dict[str, bytes | None]) -> kernel.Boot:
        return stack.enter_context(kernel.boot(one, plan.workspace or plan.root, plan.root, sources.folders, texts))

    kept: Observed = session.earlier_answers.get(one, stamps, changed)
    earlier, later = None if kept else boot(originals), boot({})

    def wait() -> Verdict:
        try:
            before = earlier.result(limit - time.monotonic()) if earlier else kept
            session.earlier_answers.keep(one, before, stamps, changed)
            after = later.result(limit - time.monotonic())
        except NotObservedError as error:
            return [], [f"Not booted: `{one.name}`, since {error}."]
        return movements.Comparison(one, before, after, session.applied_renames, plan).verdict()

    return wait


def _stamp_of_packages(root: str, one: Kernel) -> dict[str, Stamp]:
    path = f"{one.vendor}/composer/installed.json"
    with contextlib.suppress(OSError):
        return {path: stamp_of(os.stat(f"{root}/{path}"))}
    return {}
