"""`python -m php_serena_plugin PROJECT REQUEST_TIMEOUT`, as the launcher starts it."""

import logging
import os
import signal
import sys


def main() -> None:
    # As process 1 of the container, this would otherwise ignore TERM.
    signal.signal(signal.SIGTERM, lambda number, _frame: os._exit(128 + number))
    logging.basicConfig(level=logging.WARNING, stream=sys.stderr, format="serena: %(levelname)s: %(message)s")

    from . import server

    server.serve(project=sys.argv[1], request_timeout=float(sys.argv[2]))
    # A cell that timed out may still be running, and must not keep the container alive.
    sys.stderr.flush()
    os._exit(0)


main()
