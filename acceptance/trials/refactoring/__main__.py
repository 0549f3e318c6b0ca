"""From `acceptance/trials`: `python -m refactoring write SEED FOLDER`, or `python -m refactoring check COUNT`."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from .generator import generate
from .project import Project

# Digits, punctuation and the template's tags. A warning or a symbol's name has other letters.
CLEAN_TRACE = re.compile(r"(?:[\d\s<>]|/?[pb]>)+")


def check(count: int) -> int:
    """Runs each program twice, and returns how many are not fit to judge by."""
    unfit = 0
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        for seed in range(count):
            project.install(generate(seed))
            run = project.run_main()
            if run.status != 0 or not CLEAN_TRACE.fullmatch(run.output) or project.run_main() != run:
                unfit += 1
                print(f"seed {seed}: exit {run.status}: {run.output[-500:]}")
    print(f"{count - unfit} of {count} programs run cleanly")
    return unfit


def main() -> int:
    parser = argparse.ArgumentParser(prog="refactoring")
    commands = parser.add_subparsers(dest="command", required=True)
    write = commands.add_parser("write", help="write one program into a folder")
    write.add_argument("seed", type=int)
    write.add_argument("folder", type=Path)
    commands.add_parser("check", help="run the first programs with PHP").add_argument("count", type=int)
    arguments = parser.parse_args()
    if arguments.command == "check":
        return 1 if check(arguments.count) else 0
    arguments.folder.mkdir(parents=True, exist_ok=True)
    Project(arguments.folder).install(generate(arguments.seed))
    return 0


if __name__ == "__main__":
    sys.exit(main())
