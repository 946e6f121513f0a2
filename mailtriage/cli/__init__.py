"""The command line. Each command imports what it needs when it runs."""

import io
import os
import sys


def main() -> None:
    os.umask(0o077)  # state and exports are for their owner only
    # Products here are small: BLAS threads cost start-up time and spin while idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")

    from mailtriage.cli.failures import run

    sys.exit(run(sys.argv[1:]))
