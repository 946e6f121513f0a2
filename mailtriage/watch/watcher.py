"""The watcher's round: read what has changed, follow moves, sweep new mail, renew the filter.

Each round opens a core and closes it, and fits are made in another process. So a watcher holds
little while it sleeps, and always starts from what other programs have left on the disk.
"""

import gc
import threading
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from mailtriage.core.catching_up import read_mail
from mailtriage.core.core import Core
from mailtriage.core.refitting import start_fitting
from mailtriage.core.setup import Setup
from mailtriage.core.snapshot import Snapshot
from mailtriage.errors import explain
from mailtriage.index.survey import stamp_of
from mailtriage.mail.present import discover_what_is_there
from mailtriage.plurals import counted
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.entries import Pick
from mailtriage.store.settings import caution_for_delivery
from mailtriage.sweep.arrivals import sweep_arrivals
from mailtriage.sweep.following import MoveFollower
from mailtriage.sweep.move_labels import held_advice
from mailtriage.watch.alerts import Alerts
from mailtriage.watch.spamd import Log

GLANCE = 5.0  # seconds between looks at whether the mailboxes are still there
GLANCES_A_CHECK = 12  # then every folder is looked at, as a network disk sends no alerts
RETRY = 1.0  # seconds, for a mailbox that is away, or a move that another program forestalled
RETRY_AFTER_FAILURE = 30.0


class _StoppedError(Exception):
    pass


class Watcher:
    def __init__(self, setup: Setup, log: Log, *, sweeps: bool) -> None:
        self._setup, self._log, self._sweeps = setup, log, sweeps
        self._alerts, self._moves = Alerts(), MoveFollower()
        self._stamps: dict[Path, str] = {}  # of the folders, as the last round began
        self._missing = ""  # what is wrong with a mailbox
        self._told: set[str] = set()  # the troubles of the last round
        self._retry_at: float | None = None
        self._fitter: threading.Thread | None = None
        self._is_first = self._wants_round = True
        self._is_stopping = False

    def stop(self) -> None:
        """Any thread may call this, and `ask_for_round`."""
        self._is_stopping = True
        self._alerts.wake()

    def ask_for_round(self) -> None:
        self._wants_round = True
        self._alerts.wake()

    def run(self) -> None:
        try:
            while not self._is_stopping:
                self._round(self._sleep())
                gc.collect()
        except _StoppedError:
            pass
        self._alerts.close()

    def _sleep(self) -> Collection[Path]:
        """Until there is something to do. Gives the folders that were touched."""
        touched: Collection[Path] | None = None
        glances = 0
        while not (self._wants_round or touched or self._seconds_until_due() == 0):
            due = self._seconds_until_due()
            glance = RETRY if self._missing else GLANCE
            touched = self._alerts.wait(glance if due is None else min(due, glance))
            self._stop_if_asked()
            glances += 1
            is_check = glances % GLANCES_A_CHECK == 0
            if self._alerts.has_lost_sight() or (is_check and self._missing):
                break
            if (touched is not None or is_check or self._missing) and self._has_changed():
                break
        self._wants_round = False
        return touched or ()

    def _seconds_until_due(self) -> float | None:
        """Until a round is needed even if no mail changes."""
        if self._retry_at:
            return max(self._retry_at - time.monotonic(), 0)
        return self._moves.seconds_to_wait if self._setup.sources.folders else None

    def _has_changed(self) -> bool:
        sources = self._setup.sources
        if sources.may_have_new_folders():
            return True
        return any(stamp_of(folder) != self._stamps.get(folder.path) for folder in sources.folders)

    def _round(self, touched: Collection[Path]) -> None:
        troubles: list[str] = []
        self._retry_at = None
        try:
            self._look_around(troubles)
            rebuilding_cache(self._setup.home, lambda: self._keep_up(touched, troubles))
        except _StoppedError:
            raise
        except Exception as error:
            troubles.append(explain(error))
            self._retry_at = time.monotonic() + RETRY_AFTER_FAILURE
        for trouble in troubles:
            if trouble not in self._told:
                self._log(trouble)
        self._told = set(troubles)

    def _look_around(self, troubles: list[str]) -> None:
        sources = self._setup.sources
        if self._is_first or self._missing or sources.may_have_new_folders():
            was_missing = self._missing
            sources, self._missing = discover_what_is_there(sources.paths)
            if was_missing and not self._missing:
                self._log("The mailbox is back.")
        if self._missing:
            troubles.append(f"{self._missing} Waiting for it.")
        caution, fault = caution_for_delivery(self._setup.home)
        troubles += [fault] if fault else []
        self._setup = replace(self._setup, sources=sources, caution=caution)
        self._alerts.follow(sources)

    def _keep_up(self, touched: Collection[Path], troubles: list[str]) -> None:
        folders, began = self._setup.sources.folders, time.time_ns()
        stamps = {folder.path: stamp_of(folder) for folder in folders}
        with Core(self._setup) as core:
            # With nothing there at all, the index is kept for when the disk is back.
            if folders:
                read_mail(core, self._stop_if_asked, touched=None if self._is_first else touched)
                self._follow_moves(core, troubles)
            if self._is_first:
                self._log(f"Watching {counted(len(core.snapshot.pool.rows), 'message')}.")
            self._stamps, self._is_first = stamps, False
            self._renew_filter(core.snapshot)
            if folders and self._sweeps:
                self._sweep(core, began, troubles)

    def _follow_moves(self, core: Core, troubles: list[str]) -> None:
        before = core.snapshot.decisions.seq
        now = core.apply(self._moves.step(core.storage, core.snapshot))
        entries = core.storage.store.entries_after(before)
        if learned := sum(entry.pick is Pick.MOVED for entry in entries):
            self._log(f"Learned from {counted(learned, 'move')}.")
        troubles += [held_advice(now.held_moves)] if now.held_moves else []

    def _sweep(self, core: Core, began: int, troubles: list[str]) -> None:
        moved, spared, plan, is_finished = sweep_arrivals(core, began, self._stop_if_asked)
        if moved:
            self._log(f"Moved {counted(moved, 'new message')}.")
        if spared:
            self._log(f"Left {spared:,} new spam in the inbox, as read or marked not junk.")
        troubles += plan.refusal_lines() if plan else []
        if not is_finished:
            self._retry_at = time.monotonic() + RETRY

    def _renew_filter(self, now: Snapshot) -> None:
        is_behind = not now.saved or now.saved.revision != now.decisions.revision
        is_fitting = self._fitter and self._fitter.is_alive()
        if now.decisions.seq and is_behind and not is_fitting:
            self._fitter = threading.Thread(target=start_fitting(now.setup.home).wait, daemon=True)
            self._fitter.start()

    def _stop_if_asked(self, *_: int) -> None:
        if self._is_stopping:
            raise _StoppedError
