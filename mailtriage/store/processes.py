"""Running one of our modules as a process of its own."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path


def start_module(
    module: str, arguments: Sequence[Path | str], *, detached: bool
) -> subprocess.Popen[bytes]:
    """A detached one outlives us, and holds no pipe for which a mail program would wait."""
    stream = subprocess.DEVNULL if detached else subprocess.PIPE
    return subprocess.Popen(
        # With -P, a file in the current folder is never taken for a module.
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=stream,
        stdout=stream,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=detached,
    )
