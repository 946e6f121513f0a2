"""The indexer as a process beside the app, so that parsing never holds up a key.

It reports in lines of JSON, goes on to watch for new mail, and ends when the app does.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mailtriage.errors import TriageError, explain
from mailtriage.mail.sources import discover
from mailtriage.store.database import is_damage
from mailtriage.store.home import Home
from mailtriage.store.index import Index
from mailtriage.store.indexer import update
from mailtriage.store.survey import stamp_of

POLL = 2.0  # seconds between looks for new mail
REPORT_EVERY = 0.25


class Reading(NamedTuple):
    read: int = 0
    found: int = 0
    done: bool = False
    failure: str = ""
    damaged: bool = False  # the failure is a damaged index


class Watcher:
    def __init__(self, home: Home, paths: Sequence[Path]) -> None:
        # With -P, a file in the current folder is never taken for a module.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, home.root, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self._stopped = False

    def reports(self) -> Iterator[Reading]:
        assert self._process.stdout is not None
        reading = Reading()
        with self._process.stdout as lines:
            for line in lines:
                yield (reading := Reading(*json.loads(line)))
        if not self._stopped and not reading.failure:
            yield Reading(
                done=True, failure="The indexer was stopped. Start again to read the rest."
            )

    def stop(self) -> None:
        self._stopped = True
        self._process.kill()  # every write is a transaction, and its workers follow it
        self._process.wait()
        assert self._process.stdin is not None
        self._process.stdin.close()


def _watch(home: Home, paths: list[Path]) -> None:
    index = Index(home)
    due = 0.0

    def on_progress(read: int, found: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + REPORT_EVERY
            _report(Reading(read, found))

    seen: dict[Path, str] = {}
    while True:
        try:
            folders = discover(paths, require_mail=False).folders
        except TriageError:  # a client may be replacing the file just now
            if not seen:
                raise
            time.sleep(POLL)
            continue
        stamps = {folder.path: stamp_of(folder) for folder in folders}
        update(index, [f for f in folders if stamps[f.path] != seen.get(f.path)], on_progress)
        _report(Reading(done=True))
        seen = stamps
        while all(stamp_of(folder) == seen[folder.path] for folder in folders):
            time.sleep(POLL)
        time.sleep(POLL / 4)  # let a delivery finish


def _report(reading: Reading) -> None:
    print(json.dumps(reading), flush=True)


def _follow_app(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(0)


def _take_standard_input() -> int:
    """Move the app's pipe to where workers do not inherit it.

    On Windows, a process hangs as it starts if its standard input is a pipe that is being read.
    """
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)  # on Windows this sets the standard handle too
    return pipe


def _main() -> None:
    threading.Thread(target=_follow_app, args=[_take_standard_input()], daemon=True).start()
    if hasattr(signal, "SIGTSTP"):
        # Stopped along with the app, it could keep the index locked against other commands.
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(15)
    try:
        _watch(Home(Path(sys.argv[1])), [Path(path) for path in sys.argv[2:]])
    except Exception as error:
        _report(Reading(done=True, failure=explain(error), damaged=is_damage(error)))


if __name__ == "__main__":
    _main()
