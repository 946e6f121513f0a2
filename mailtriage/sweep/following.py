"""Following the person's moves in a process that stays, and so sees a sync's moves one by one."""

import time

from mailtriage.core import events
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.storage import Storage
from mailtriage.store.journal import Journal, Stage
from mailtriage.sweep.move_labels import held_moves, label_if_free, notice_if_free

QUIET = 1.5  # seconds with no further move, after which a sync has brought all of them


class MoveFollower:
    def __init__(self) -> None:
        self._has_noticed = False  # the moves from before its start need no wait
        self._waiting = 0  # moves that are to become labels
        self._due: float | None = None

    @property
    def seconds_to_wait(self) -> float | None:
        """Until the next step, if one is needed even though no mail changes."""
        return None if self._due is None else max(self._due - time.monotonic(), 0)

    def step(self, storage: Storage, now: Snapshot) -> events.MovesFollowed:
        """For a snapshot that has all the mail."""
        is_first = not self._has_noticed
        has_noticed = notice_if_free(storage, now)
        self._has_noticed |= has_noticed
        journal = Journal(storage.store)
        waiting = len(journal.at(Stage.SEEN))
        is_quiet = waiting == self._waiting and not self.seconds_to_wait
        if has_noticed and (is_first or is_quiet):
            label_if_free(storage, now)
            waiting = len(journal.at(Stage.SEEN))
        if has_noticed and not waiting:
            self._due = None
        elif waiting != self._waiting or not self.seconds_to_wait:
            self._due = time.monotonic() + QUIET
        self._waiting = waiting
        return events.MovesFollowed(held_moves(storage))
