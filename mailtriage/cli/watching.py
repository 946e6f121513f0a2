"""The `watch` command."""

import signal
import socket
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from mailtriage.cli.opening import Paths, overrides_for, remember_opened, setup_for
from mailtriage.cli.output import remark
from mailtriage.cli.progress import Progress
from mailtriage.core.setup import Setup
from mailtriage.errors import TriageError
from mailtriage.mail.sources import NO_SOURCES, discover
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore
from mailtriage.store.locks import if_free
from mailtriage.store.settings import recall
from mailtriage.sweep.sweeper import check_sweepable
from mailtriage.watch.deliveries import Deliveries
from mailtriage.watch.spamd import serving
from mailtriage.watch.watcher import Watcher


def run(paths: Paths, roles: Sequence[str], sweep: bool) -> None:
    if not hasattr(socket, "AF_UNIX"):
        raise TriageError("`watch` needs Unix sockets, which this system lacks.")
    setup = _setup(paths, roles)
    if sweep and setup.sources.folders:
        check_sweepable(setup)
    home = setup.home
    with closing(LabelStore(home)), if_free(home.watch_lock) as is_only_one:
        if not is_only_one:
            raise TriageError("`mailtriage watch` is already running. Give that one every mailbox.")
        if paths:
            remember_opened(home, setup.sources)
        sys.setswitchinterval(0.0005)  # so that a delivery does not wait for a round
        first_reading = Progress("Reading the mailbox")

        def log(text: str) -> None:
            first_reading.end()
            _log(text)

        watcher = Watcher(setup, log, sweeps=sweep)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            # A handler that took a lock could meet it held by the very code that it interrupts.
            signal.signal(number, lambda *_: threading.Thread(target=watcher.stop).start())
        with serving(home.socket, Deliveries(home, watcher.ask_for_round), _log):
            _log(f"Answering spamc on {home.socket}.")
            with first_reading:
                watcher.run()
    _log("Stopped.")


def _setup(paths: Paths, roles: Sequence[str]) -> Setup:
    """A mailbox may be empty as yet. Of those last opened, it may also be away."""
    home = Home.default()
    last = tuple(map(Path, recall(home).mailboxes))
    if not paths and not last:
        return setup_for(paths, roles)
    sources = discover(paths, require_mail=False) if paths else replace(NO_SOURCES, paths=last)
    if not paths and all(map(Path.exists, last)):
        sources = discover(last, require_mail=False)
    return Setup(home, sources, overrides_for(home, roles))


def _log(text: str) -> None:
    with suppress(OSError):  # such as a terminal that has closed
        remark(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}")
