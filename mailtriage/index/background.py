"""The indexer as a process beside the app, so that parsing never holds up a key.

It reports in lines of JSON, goes on to watch for new mail, and ends when the app does.
"""

import json
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mailtriage.errors import TriageError, explain
from mailtriage.index.database import Index
from mailtriage.index.indexer import update
from mailtriage.index.searching import build_search_index
from mailtriage.index.survey import changed_among, stamp_of
from mailtriage.mail.folder import Folder
from mailtriage.mail.present import discover_what_is_there
from mailtriage.mail.sources import Sources
from mailtriage.store.database import is_damage
from mailtriage.store.home import Home
from mailtriage.store.processes import start_module

POLL = 2.0  # seconds between looks for new mail
REPORT_EVERY = 0.25


class Reading(NamedTuple):
    read: int = 0
    found: int = 0
    done: bool = False
    trouble: str = ""  # with a mailbox, which is read again when it is back
    failure: str = ""  # after which nothing more is read
    damaged: bool = False  # the failure is a damaged index


class BackgroundIndexer:
    def __init__(self, home: Home, paths: Sequence[Path]) -> None:
        self._process = start_module(__name__, [home.root, *paths], detached=False)
        self._paths = tuple(paths)
        self._stopped = False

    def reports(self) -> Iterator[tuple[Reading, Sources | None]]:
        """The sources come too whenever the folders have changed."""
        assert self._process.stdout is not None
        reading = Reading()
        with self._process.stdout as lines:
            for line in lines:
                fields, folders = json.loads(line)
                reading, sources = Reading(*fields), None
                if folders is not None:
                    sources = Sources(self._paths, tuple(map(Folder.from_json, folders)), Counter())
                yield reading, sources
        if not self._stopped and not reading.failure:
            failure = "The indexer was stopped. Start again to read the rest."
            yield Reading(done=True, failure=failure), None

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

    stamps_when_read: dict[Folder, str] = {}
    while True:
        sources, missing = discover_what_is_there(paths)
        trouble = missing
        stamps = {folder: stamp_of(folder) for folder in sources.folders}
        if stamps.keys() != stamps_when_read.keys():
            _report(Reading(), sources.folders)
        unfinished = _unfinished(index, sources.folders)
        changed = [f for f in stamps if stamps[f] != stamps_when_read.get(f) or f in unfinished]
        try:
            # With nothing there at all, keep the index for when the disk is back.
            if sources.folders:
                if not stamps_when_read and index.last_row():  # new mail first, for the app waits
                    update(index, changed_among(index, changed, ()), on_progress, trusts_names=True)
                    _report(Reading())
                update(index, changed, on_progress)
        except TriageError as error:
            trouble = str(error)
        _report(Reading(done=True, trouble=trouble))
        stamps_when_read = stamps
        building = build_search_index(index)
        while not sources.may_have_new_folders() and all(stamp_of(f) == stamps[f] for f in stamps):
            _pass_time(building)
            if missing:  # its permissions may be put right, which no stamp shows
                break
            if not trouble and _unfinished(index, sources.folders):
                break
        time.sleep(POLL / 4)  # let a delivery finish


def _pass_time(building: Iterator[object]) -> None:
    """Until the next look for new mail."""
    due = time.monotonic() + POLL
    with suppress(TriageError):  # a search meets the same error, and can show it
        while time.monotonic() < due and next(building, None):
            pass
    time.sleep(max(due - time.monotonic(), 0))


def _unfinished(index: Index, folders: Sequence[Folder]) -> set[Folder]:
    """Those that the index holds only in part, as when another program has forgotten a message."""
    paths = {known.path for known in index.folders() if not known.complete}
    return {folder for folder in folders if folder.path in paths}


def _report(reading: Reading, folders: Sequence[Folder] | None = None) -> None:
    listed = None if folders is None else [folder.as_json() for folder in folders]
    print(json.dumps([reading, listed]), flush=True)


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
