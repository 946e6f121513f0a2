"""Looking through the mail: lists, search, and the reasons for a verdict."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

import numpy as np

from mailtriage.learn.clues import Clue, clues
from mailtriage.learn.features import Rows, encode, likeness
from mailtriage.learn.linear import HAM_CUTOFF, LinearFilter
from mailtriage.session.loop import Session
from mailtriage.session.plan import Offer
from mailtriage.session.verdicts import Judged, judged
from mailtriage.store.index import Index, Summary
from mailtriage.store.label_store import Label

SEARCH_SLICE = 4000  # messages searched before results are shown
LABELS_COMPARED = 2000  # the latest
_TERM = re.compile(r'(?:(from|subject):)?(?:"([^"]+)"?|(\S+))')


class Shelf(StrEnum):
    ALL = "All"
    HISTORY = "History"
    SPAM = "Likely spam"
    UNSURE = "Unsure"
    SKIPPED = "Skipped"
    RESCUE = "Good in Junk"
    SLIPS = "Slips"


class Reasons(NamedTuple):
    judged: Judged
    clues: list[Clue]
    similar: list[tuple[float, Label, Summary]]  # the most alike first


class Browser:
    def __init__(self, session: Session) -> None:
        self.session, self.index = session, session.workspace.index

    @property
    def filter(self) -> LinearFilter | None:
        filter = self.session.plan.filter
        return filter if isinstance(filter, LinearFilter) and filter.is_ready else None

    def shelf(self, shelf: Shelf) -> Rows:
        plan, labels = self.session.plan, self.session.labels
        pool = plan.pool
        if shelf is Shelf.ALL:
            return pool.rows[np.argsort(-pool.received[pool.rows], kind="stable")]
        if shelf is Shelf.HISTORY:
            return self._rows([*reversed(labels.current)])
        if shelf is Shelf.SKIPPED:
            return self._rows(sorted(labels.skipped))
        if shelf is Shelf.SLIPS:
            return self._rows(plan.slips)
        if not self.filter:
            return pool.rows[:0]
        rows = pool.junk if shelf is Shelf.RESCUE else pool.rows
        spam, ham = (np.isin(rows, plan.labelled.get(label, [])) for label in Label)
        margins = plan.margins[rows]
        wanted = {
            Shelf.SPAM: ~spam & ~ham & (margins > 0),
            Shelf.UNSURE: ~spam
            & ~ham
            & (margins > HAM_CUTOFF)
            & (margins < self.filter.spam_cutoff),
            Shelf.RESCUE: ham | (~spam & (margins <= 0)),
        }[shelf]
        order = margins[wanted] if shelf is Shelf.RESCUE else np.abs(margins[wanted])
        found: Rows = rows[wanted][np.argsort(order, kind="stable")]
        return found

    def judged(self, rows: Sequence[int]) -> dict[int, Judged]:
        """With the latest filter's margins, however far its sweep has come."""
        filter, summaries = self.filter, self.index.summaries(rows)
        margins = filter.margins(encode(self.index.digests(rows))).tolist() if filter else None
        return {
            row: judged(
                row, summaries[row], self.session.labels, filter, margins[at] if margins else None
            )
            for at, row in enumerate(rows)
            if row in summaries
        }

    def reasons(self, offer: Offer) -> Reasons | None:
        """None until there is a filter."""
        filter, labels = self.filter, self.session.labels
        verdict = self.judged([offer.row]).get(offer.row)
        if not filter or not verdict:
            return None
        latest = [id for id in islice(reversed(labels.current), LABELS_COMPARED) if id != offer.id]
        rows = self._rows(latest).tolist()
        digest, *others = self.index.digests([offer.row, *rows])
        cosines = likeness(encode([digest])[0], encode(others))
        nearest = {rows[at]: float(cosines[at]) for at in np.argsort(-cosines)[:6]}
        summaries = self.index.summaries(nearest)
        similar = [
            (cosine, label, summaries[row])
            for row, cosine in nearest.items()
            if (label := labels.label_of(summaries[row].id))
        ]
        return Reasons(verdict, clues(filter, digest), similar)

    def _rows(self, ids: Sequence[str]) -> Rows:
        return np.array([*self.session.workspace.rows_of_labelled(ids).values()], np.int64)


def search(index: Index, rows: Rows, query: str) -> Iterator[Rows]:
    """The matches in each slice of the rows. Every word or "quoted phrase" must be there."""
    fields = {"from": "sender", "subject": "subject", "": ""}
    terms = [(fields[name], phrase or word) for name, phrase, word in _TERM.findall(query.lower())]
    for start in range(0, len(rows), SEARCH_SLICE):
        some = rows[start : start + SEARCH_SLICE]
        yield some[np.isin(some, index.matching(some, terms))] if terms else some
