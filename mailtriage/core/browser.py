"""Looking through the mail: lists, and the reasons for a verdict."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

import numpy as np

from mailtriage.core.core import Core
from mailtriage.core.judging import Judged, judge
from mailtriage.core.questions import Question, question_about
from mailtriage.core.snapshot import Mark, Snapshot
from mailtriage.index.records import Summary
from mailtriage.learn.clues import Clues, clues
from mailtriage.learn.features import Rows, encode, likeness
from mailtriage.learn.verdict import Verdict
from mailtriage.store.entries import Label

LABELS_COMPARED = 2000  # the latest
GROUP_LIMIT = 1000  # look-alikes labelled in one step


class ListName(StrEnum):
    ALL = "All"
    HISTORY = "History"
    SPAM = "Spam"
    UNSURE = "Unsure"
    SKIPPED = "Skipped"
    RESCUE = "Good in Junk"
    SLIPS = "Slips"
    NEW = "New"


class Reasons(NamedTuple):
    judged: Judged
    verdict: Verdict  # the filter's, even if the message has a label
    clues: Clues
    similar: list[tuple[float, Label, Summary]]  # the most alike first


class Browser:
    """It only reads, from the core's latest snapshot and in the core's thread."""

    def __init__(self, core: Core) -> None:
        self._core, self._storage, self._index = core, core.storage, core.storage.index

    @property
    def snapshot(self) -> Snapshot:
        return self._core.snapshot

    def listed(self, name: ListName) -> Rows:
        now = self.snapshot
        pool, decisions = now.pool, now.decisions
        if name in (ListName.ALL, ListName.NEW):
            rows = pool.rows if name is ListName.ALL else now.new_mail()
            return rows[np.argsort(-pool.received[rows])]
        if name is ListName.HISTORY:
            return self.rows_of([*reversed(decisions.labelled)])
        if name is ListName.SKIPPED:
            return self.rows_of(sorted(decisions.skipped))
        if name is ListName.SLIPS:
            return self.rows_of(now.slips)
        if name is ListName.RESCUE:
            rows = np.intersect1d(now.given(Verdict.HAM), pool.junk, assume_unique=True)
            return rows[np.argsort(now.margins_of(rows), kind="stable")]
        rows = now.given(
            Verdict.SPAM if name is ListName.SPAM else Verdict.UNSURE, with_labels=False
        )
        is_ruled = now.marks[rows] == Mark.RULED_SPAM
        return rows[np.lexsort((np.abs(now.margins_of(rows)), is_ruled))]

    def rows_of(self, ids: Sequence[str]) -> Rows:
        return np.array([*self._storage.rows_of_labelled(ids).values()], np.int64)

    def ids_of(self, rows: Sequence[int]) -> list[str]:
        return [*self._index.ids_of(rows).values()]

    def question(self, row: int) -> Question | None:
        """About a message that the person chose. None if it is no longer there."""
        for id in self.ids_of([row]):
            return question_about(id, self._storage, self.snapshot.pool)
        return None

    def lookalikes(self, id: str) -> Rows:
        """Those that have no label yet."""
        now = self.snapshot
        for row in self.rows_of([id]).tolist():
            alike = self._storage.lookalikes(row, now.pool, 3 * GROUP_LIMIT)
            return now.marked(Mark.OPEN, among=alike)[:GROUP_LIMIT]
        return now.pool.rows[:0]

    def addresses_of(self, rows: Sequence[int]) -> list[str]:
        return sorted({*self._index.sender_names(np.array(rows))[1]} - {""})

    def folder_of(self, row: int) -> str:
        pool = self.snapshot.pool
        copies = self._storage.copies_of(row, pool)
        return ", ".join(pool.folders_of(copies[0])) if copies else ""

    def subject_of(self, id: str) -> str:
        summaries = self._index.summaries(self._index.rows_of([id]).values())
        return "".join(summary.subject for summary in summaries.values())

    def judged(self, rows: Sequence[int]) -> dict[int, Judged]:
        """With the latest filter's margins, however far its pass over the pool has come."""
        now = self.snapshot
        margins: Sequence[float | None] = [None] * len(rows)
        if now.filter:
            margins = now.filter.margins(encode(self._index.digests(rows))).tolist()
        return {judged.row: judged for judged in judge(now, self._index, rows, margins)}

    def reasons(self, question: Question) -> Reasons | None:
        """None until there is a filter."""
        now, id = self.snapshot, question.id
        judged = next(iter(self.judged(self.rows_of([id]).tolist()).values()), None)
        if not now.filter or not judged:
            return None
        labelled = filter(now.decisions.label_of, reversed([*now.decisions.histories]))
        latest = [other for other in islice(labelled, LABELS_COMPARED) if other != id]
        rows = self.rows_of(latest).tolist()
        digest, *others = self._index.digests([judged.row, *rows])
        cosines = likeness(encode([digest])[0], encode(others))
        nearest = {rows[at]: float(cosines[at]) for at in np.argsort(-cosines)[:6]}
        summaries = self._index.summaries(nearest)
        similar = [
            (cosine, label, summaries[row])
            for row, cosine in nearest.items()
            if row in summaries and (label := now.decisions.label_of(summaries[row].id))
        ]
        found = clues(now.filter, question.filed.message)
        return Reasons(judged, now.cutoffs.verdict(judged.margin), found, similar)
