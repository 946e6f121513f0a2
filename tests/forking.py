"""Running the command line in a process of its own that has its modules loaded already.

To load them takes longer than most of the tests' commands.
"""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

MODULES = """jobs failures delivery exporting learning ruling sweeping""".split()
# A fork would not obey these variables.
READ_AT_START = ("PYTHONPATH", "PYTHONIO", "PYTHONUTF8", "LANG", "LC_", "TZ")

AT_START = dict(os.environ)
STREAMS = {"stdin": "r", "stdout": "w", "stderr": "w"}


def can_fork(environment):
    differing = {name for name, _ in environment.items() ^ AT_START.items()}
    return sys.platform == "linux" and not any(name.startswith(READ_AT_START) for name in differing)


def run_forked(arguments, input, environment, timeout):
    context = multiprocessing.get_context("forkserver")
    loaded = [f"mailtriage.cli.{name}" for name in MODULES]
    loaded += ["mailtriage.actions.status", "mailtriage.mail.html.render", __name__]
    loaded += ["scipy.sparse", "scipy.linalg", "chardet"]
    context.set_forkserver_preload(loaded)
    with TemporaryDirectory() as folder:
        Path(folder, "stdin").write_bytes(input)
        process = context.Process(target=_main, args=(arguments, dict(environment), folder))
        process.start()
        process.join(timeout)
        process.kill()
        process.join()
        output = (Path(folder, name).read_bytes() for name in ("stdout", "stderr"))
        return subprocess.CompletedProcess(arguments, process.exitcode, *output)


def _main(arguments, environment, folder):
    from mailtriage.cli import main

    os.environ.clear()
    os.environ.update(environment)
    for number, (name, mode) in enumerate(STREAMS.items()):
        file = Path(folder, name).open(mode)  # noqa: SIM115
        os.dup2(file.fileno(), number)
        setattr(sys, name, file)
    sys.argv = ["mailtriage", *arguments]
    main()
