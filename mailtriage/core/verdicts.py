"""The long work behind the verdicts, for the app and the commands alike."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from mailtriage.core import events
from mailtriage.core.evidence import Evidence, gather_evidence
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.sorted_mailbox import open_pool, sorted_pool
from mailtriage.core.sorting import Sorting
from mailtriage.core.storage import Storage
from mailtriage.core.teaching import teach
from mailtriage.core.vectors import Vectors
from mailtriage.learn.work import Work
from mailtriage.store.saved_filter import SavedFilter, save_filter, save_lesson


def evidence_that_teaches(
    storage: Storage, now: Snapshot, opened: Evidence | None = None
) -> Work[Evidence | None]:
    """`opened` is that of the open mailboxes, which only the app gives."""
    named = opened.pool if opened else (yield from open_pool(storage, now))
    pool = yield from sorted_pool(storage, now, named, in_app=opened is not None)
    if opened and pool is opened.pool:
        return opened
    return (yield from gather_evidence(storage, pool)) if pool else None


def is_current(saved: SavedFilter | None, now: Snapshot, evidence: Evidence | None) -> bool:
    """When the mail that taught a filter has gone, it is kept until a label changes."""
    if not saved or saved.revision != now.decisions.revision:
        return False
    return not evidence or saved.mailbox == evidence.fingerprint


def fit_and_save(
    storage: Storage, now: Snapshot, evidence: Evidence | None, sorting: Sorting, vectors: Vectors
) -> Work[SavedFilter]:
    """The snapshot's model must have learned its decisions."""
    filter, lesson = yield from teach(now, evidence, sorting, vectors)
    # If the log has changed meanwhile, the lesson may hold a message that was to be forgotten.
    if lesson and storage.store.revision() == now.decisions.revision:
        with suppress(OSError):  # the last one stays
            save_lesson(storage.home, lesson)
    saved = SavedFilter(
        filter,
        now.decisions.revision,
        evidence.fingerprint if evidence else "",
        len(evidence.studied) if evidence else 0,
    )
    save_filter(now.setup.home, saved)
    return saved


class Judge:
    """Keeps the app's verdicts up with its labels and its mail, a step at a time."""

    def __init__(self, storage: Storage, vectors: Vectors, sorting: Sorting) -> None:
        self._storage, self._vectors, self._sorting = storage, vectors, sorting
        self._work: Iterator[events.Event | None] | None = None
        self._began_from: object = None  # a model and a pool

    def has_work(self, now: Snapshot) -> bool:
        is_behind = self._began_from != (now.model, now.pool)
        return bool(self._work) or (is_behind and now.model.revision == now.decisions.revision)

    def step(self, now: Snapshot, opened: Evidence | None) -> events.Event | None:
        """Verdicts under way are finished first, or a quick hand would never see any."""
        if not self._work:
            self._began_from, self._work = (now.model, now.pool), self.renew(now, opened)
        event = next(self._work)
        if isinstance(event, events.Judged):
            self._work = None
        return event

    def renew(self, now: Snapshot, opened: Evidence | None) -> Iterator[events.Event | None]:
        """The filter, if it is behind, and then its margin for each message in the pool."""
        evidence = yield from evidence_that_teaches(self._storage, now, opened)
        saved = now.saved
        if not saved or not is_current(saved, now, evidence):
            saved = yield from fit_and_save(
                self._storage, now, evidence, self._sorting, self._vectors
            )
            yield events.Taught(saved)
        margins = np.full(now.pool.size, np.nan, np.float32)
        if saved.filter.is_ready:
            rows = now.pool.rows
            if now.verdicts.filter is saved.filter:
                margins[rows] = now.margins_of(rows)
            rows = rows[np.isnan(margins[rows])]
            margins[rows] = yield from self._vectors.margins_in_steps(saved.filter, rows)
        yield events.Judged(saved.filter, margins)
