"""The app's one background thread. It runs the refiner, and sleeps when nothing is left to do.

It shares nothing with the core but snapshots and events, which never change.
"""

import threading
from collections.abc import Callable

from mailtriage.core.events import Event
from mailtriage.core.refining import Refiner
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.storage import Storage
from mailtriage.core.vectors import Vectors
from mailtriage.learn.svm import Svm
from mailtriage.sweep.following import MoveFollower

LONGEST_HOLD = 0.05  # seconds
RETRY = 0.1  # seconds, when it is too soon to load the pool again


class RefinerThread(threading.Thread):
    def __init__(
        self,
        snapshot: Snapshot,
        on_event: Callable[[Event], object],
        on_failure: Callable[[Exception], object],
        seed: int | None,
    ) -> None:
        """The callbacks run in this thread. After an event it waits for `event_taken`."""
        super().__init__(daemon=True)
        self._snapshot, self._seed = snapshot, seed
        self._on_event, self._on_failure = on_event, on_failure
        self._changed, self._taken, self._free = (threading.Event() for _ in range(3))
        self._free.set()
        self._stopping = False

    def show(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._changed.set()

    def event_taken(self) -> None:
        self._taken.set()

    def hold(self) -> None:
        """Stand aside until `release`, so that a key is painted first."""
        self._free.clear()

    def release(self) -> None:
        self._free.set()

    def stop(self) -> None:
        self._stopping = True
        for signal in (self._changed, self._taken, self._free):
            signal.set()
        self.join(timeout=5)

    def run(self) -> None:
        try:
            with Storage(self._snapshot.setup.home) as storage:
                self._refine(storage, Refiner(storage, Vectors(storage.index, Svm()), self._seed))
        except Exception as error:
            self._on_failure(error)

    def _refine(self, storage: Storage, refiner: Refiner) -> None:
        moves, followed = MoveFollower(), None
        while True:
            if not self._free.wait(LONGEST_HOLD):
                self.release()
            self._changed.clear()
            self._taken.clear()
            if self._stopping:
                return
            now = self._snapshot
            event: Event | None = None
            if now.has_all_mail and (now.pool is not followed or moves.seconds_to_wait == 0):
                followed, event = now.pool, moves.step(storage, now)
            elif refiner.has_work(now):
                event = refiner.step(now)
            else:
                wait = moves.seconds_to_wait if now.has_all_mail else None
                self._changed.wait(wait if now.is_settled else RETRY)
            if event:
                self._on_event(event)
                self._taken.wait()
