"""The command line. Each command imports what it needs when it runs."""

import gc
import io
import os
import sys


def main() -> None:
    os.umask(0o077)  # state and exports are for their owner only
    # Products here are small: BLAS threads cost start-up time and spin while idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")

    gc.set_threshold(50_000)  # imports make many objects and no garbage

    from mailtriage.cli.failures import run

    code = run(sys.argv[1:])
    gc.freeze()  # collecting on the way out is a tenth of the time of `classify`
    sys.exit(code)
