"""Keeping the saved filter up to date for commands that must not wait.

With little to learn from, the fit is made on the spot. Otherwise a process of its own makes it,
and commands go on with the last filter. Only one process fits at a time.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mailtriage.errors import TriageError
from mailtriage.learn.linear import LinearFilter
from mailtriage.store.database import rebuilding_cache
from mailtriage.store.home import Home
from mailtriage.store.label_store import LabelStore
from mailtriage.store.locks import if_free
from mailtriage.store.saved_filter import load_filter

if TYPE_CHECKING:
    from subprocess import Popen

QUICK_FIT = 500  # labels and messages of a sorted mailbox: about a fifth of a second
PATIENCE = 1.0  # seconds that a delivery waits for another process's fit


def filter_for_delivery(store: LabelStore) -> LinearFilter | None:
    """None if there is no filter yet, and none can be had in time."""
    home, revision = store.home, store.revision()
    saved = load_filter(home)
    if saved and saved.revision == revision:
        return saved.filter
    is_quick = _fit_here_or_elsewhere(store, backup=False)
    deadline = time.monotonic() + PATIENCE
    while True:
        saved = load_filter(home)
        is_good_enough = saved and (saved.revision == store.revision() or not is_quick)
        if is_good_enough or time.monotonic() > deadline:
            return saved.filter if saved else None
        time.sleep(0.05)


def follow_new_label(store: LabelStore) -> None:
    """Fit the filter and back up the labels, now or very soon."""
    # The label is saved, so this is no reason to fail. The next command will meet the error.
    with suppress(TriageError, OSError, sqlite3.Error):
        _fit_here_or_elsewhere(store, backup=True)


def _fit_here_or_elsewhere(store: LabelStore, *, backup: bool) -> bool:
    """Gives whether the fit is a quick one."""
    home = store.home
    # A temporary home is gone before another process could help.
    studied = saved.studied if (saved := load_filter(home)) else 0
    if home.is_temporary or not store.has_more_labels_than(QUICK_FIT - studied):
        _fit_while_behind(home, store.revision, backup=backup)
        return True
    fit_elsewhere(home)
    return False


def fit_elsewhere(home: Home) -> None:
    with if_free(home.fit_lock) as nobody_is_fitting:
        pass
    if nobody_is_fitting:
        start_fitting(home)


def start_fitting(home: Home) -> "Popen[bytes]":
    """The process ends at once if another is fitting."""
    from mailtriage.store.processes import start_module

    return start_module(__name__, [home.root], detached=True)


def _fit_while_behind(home: Home, revision_now: Callable[[], str], *, backup: bool) -> None:
    """Whoever adds a label while we have the lock leaves it to us, so we look again after."""
    fitted = None
    while fitted != revision_now():
        with if_free(home.fit_lock) as taken:
            if not taken:
                return
            fitted = rebuilding_cache(home, lambda: _fit(home, backup=backup))


def _fit(home: Home, *, backup: bool) -> str:
    from mailtriage.core.catching_up import fit_holding_lock
    from mailtriage.core.core import Core
    from mailtriage.core.setup import Setup
    from mailtriage.store.backups import back_up

    with Core(Setup(home)) as core:
        revision = fit_holding_lock(core).decisions.revision
        if backup:
            back_up(core.storage.store)
        return revision


def _main() -> None:
    home = Home(Path(sys.argv[1]))
    if hasattr(os, "nice"):
        os.nice(5)
    if home.labels.exists():
        # The next command meets the same error, and can show it.
        with suppress(TriageError), closing(LabelStore(home)) as store:
            _fit_while_behind(home, store.revision, backup=True)


if __name__ == "__main__":
    _main()
