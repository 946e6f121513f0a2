"""Who put a message where it is: a sweep, which says nothing of the person's opinion, or they."""

import numpy as np

from mailtriage.core.core import Core
from mailtriage.core.snapshot import Mark
from mailtriage.learn.features import Rows
from mailtriage.store.journal import Journal, JournalEntry
from mailtriage.store.locks import exclusive
from mailtriage.sweep.moving import settle
from mailtriage.sweep.scene import Scene


def swept_messages(core: Core) -> dict[str, JournalEntry]:
    """Each message whose latest known move was a sweep's, and that move."""
    journal, setup = Journal(core.storage.store), core.snapshot.setup
    if any(entry.is_unsettled for entry in journal.entries()):
        # Settling opens further folders, which the caller's core must not take for its own.
        with Core(setup) as other, exclusive(setup.home.sweep_lock):
            settle(Scene(other, lambda read, found: None))
    latest = {entry.message: entry for entry in journal.entries()}
    return {id: entry for id, entry in latest.items() if entry.sweep}


def moved_against_rules(core: Core) -> Rows:
    """The mail that the person took out of Junk in spite of its rule, or put there."""
    now, storage = core.snapshot, core.storage
    pool, ruled = now.pool, now.marked(Mark.RULED_SPAM, Mark.RULED_HAM)
    astray = set(ruled[np.isin(ruled, pool.junk) != (now.marks[ruled] == Mark.RULED_SPAM)].tolist())
    entries = Journal(storage.store).entries() if astray else []
    latest = {entry.message: entry for entry in entries if entry.message and not entry.filed}
    found = []
    for row, move in zip(pool.rows_of(latest).tolist(), latest.values(), strict=True):
        if row in astray:
            folders = {pool.folders[copy.folder].path for copy in storage.copies_of(row, pool)}
            if not move.sweep or move.target not in folders:
                found.append(row)
    return np.array(found, np.int64)
