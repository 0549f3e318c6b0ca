"""The command line. Exits with 1 if a scenario failed, and else with 3 if one could not run."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from pathlib import Path

from .programs import CLIENTS, Client
from .scenarios import SCENARIOS
from .trial import Failed, Subject, Trial

HERE = Path(__file__).parent
OUT = HERE.parent.parent / "out"


class Verdict(Enum):
    PASSED = "passed"
    FAILED = "FAILED"
    NOT_RUN = "NOT RUN"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m acceptance.trials.clients")
    parser.add_argument("--runner", type=Path, default=OUT / "bin/php-serena", help="default: out/bin/php-serena")
    parser.add_argument("--image", help="default: the newest accepted release")
    parser.add_argument("--engine", choices=["podman", "docker"], default="podman")
    parser.add_argument("--relabel", action="store_true", help="for a host with SELinux")
    parser.add_argument("--client", action="append", choices=[client.name for client in CLIENTS], help="default: all")
    parser.add_argument("--scenario", action="append", choices=list(SCENARIOS), help="default: all")
    return parser.parse_args()


def install_packages() -> Path:
    """The pinned packages, without their install scripts. Gives `node_modules`."""
    folder = OUT / "clients"
    installed_from = folder / "node_modules/installed-from.json"
    lock = (HERE / "package-lock.json").read_bytes()
    if not installed_from.exists() or installed_from.read_bytes() != lock:
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("package.json", "package-lock.json"):
            shutil.copy(HERE / name, folder)
        command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
        installed_from.write_bytes(lock)
    return folder / "node_modules"


def try_client(client: Client, scenarios: list[str], subject: Subject, packages: Path, scratch: Path) -> list[Verdict]:
    verdicts = []

    def report(verdict: Verdict, scenario: str, detail: str) -> None:
        verdicts.append(verdict)
        print(f"{verdict.value:<8} {client.name:<12} {scenario:<14} {detail}\n", end="", flush=True)

    program = packages / client.program
    for name in scenarios:
        if name == "plan-mode" and not client.has_plan_mode:
            continue
        if not program.exists():
            report(Verdict.NOT_RUN, name, "its package has no program for this machine")
            continue
        try:
            trial = Trial(subject, client, program, scratch / client.name / name)
            report(Verdict.PASSED, name, f"{SCENARIOS[name](trial)}; {trial.version()}")
        except (Failed, subprocess.TimeoutExpired) as failure:
            report(Verdict.FAILED, name, str(failure))
    return verdicts


def not_run(reason: str) -> int:
    print(f"{Verdict.NOT_RUN.value}: {reason}")
    return 3


def main() -> int:
    options = parse_arguments()
    engine = shutil.which(options.engine)
    if engine is None:
        return not_run(f"there is no `{options.engine}` on the `PATH`")
    if not options.runner.is_file():
        return not_run(f"there is no `{options.runner}`; release the image, or give `--runner`")
    try:
        packages = install_packages()
    except (OSError, subprocess.CalledProcessError) as error:
        return not_run(f"npm could not install the clients: {error}")

    flags = [f"--engine={options.engine}"]
    if options.image:
        flags.append(f"--image={options.image}")
    if options.relabel:
        flags.append("--relabel")
    subject = Subject(options.runner.resolve(), Path(engine), flags)
    clients = [client for client in CLIENTS if not options.client or client.name in options.client]
    scenarios = list(dict.fromkeys(options.scenario or SCENARIOS))
    # Outside this repository, whose files the clients would otherwise find above their own.
    scratch = Path(tempfile.mkdtemp(prefix="php-serena-clients-")).resolve()
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(try_client, client, scenarios, subject, packages, scratch) for client in clients]
    verdicts = [verdict for run in runs for verdict in run.result()]

    if Verdict.FAILED in verdicts:
        print(f"each client's output and its requests to the model are in {scratch}", file=sys.stderr)
        return 1
    shutil.rmtree(scratch)
    if not verdicts:
        return not_run("none of these clients has one of these scenarios")
    return 3 if Verdict.NOT_RUN in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
