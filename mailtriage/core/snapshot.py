"""All that the core knows at one moment. A snapshot never changes, so any thread may read it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.decisions import Decisions, Step
from mailtriage.core.pool import Pool
from mailtriage.core.questions import Question, Queue
from mailtriage.core.setup import Setup
from mailtriage.index.background import Reading
from mailtriage.learn.estimate import FEWEST_LABELS, Estimate, estimate_errors
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.learner import Examples, Filter
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.verdict import leans_spam
from mailtriage.store.entries import Label

Marks = NDArray[np.int8]  # a Mark for each row


class Mark(IntEnum):
    OPEN = 0
    SKIPPED = 1
    SPAM = 2
    HAM = 3


@dataclass(frozen=True, eq=False)
class Model:
    """The filter, and what fitting it showed."""

    filter: Filter | None = None
    revision: str = ""  # of the labels that it has learned
    doubted: tuple[tuple[str, float], ...] = ()  # labels that the others contradict, worst first
    latest: Examples = field(default_factory=dict)  # of what it has learned


@dataclass(frozen=True, eq=False)
class Scores:
    margins: Floats = field(default_factory=lambda: np.empty(0, np.float32))  # by row, or NaN
    unlabelled: int = 0
    likely_spam: int | None = None  # of the unlabelled; None without a filter
    estimate: Estimate | None = None


@dataclass(frozen=True, eq=False)
class Snapshot:
    setup: Setup
    decisions: Decisions
    model: Model
    reading: Reading = field(default_factory=Reading)
    mail_version: int = 0  # counts the times that the index was said to have changed
    pool: Pool = field(default_factory=Pool)
    pool_version: int = -1  # the mail version that the pool shows
    marks: Marks = field(default_factory=lambda: np.empty(0, np.int8))
    scores: Scores = field(default_factory=Scores)
    share_scored: float = 0.0  # of the pool, by the latest filter
    queue: Queue = field(default_factory=Queue)
    question: Question | None = None  # on the screen; it stays until it is answered
    last_step: Step = ()  # what the latest key, undo or redo was about
    settled_at: object = None

    @property
    def inputs(self) -> object:
        """Differs between two snapshots if the scores or the queue should."""
        shown = self.question.id if self.question else None
        return self.pool, self.decisions, self.model, shown

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing left to load, learn, score or choose."""
        return self.settled_at == self.inputs and self.pool_version == self.mail_version

    @property
    def has_unreadable_mail(self) -> bool:
        """Whether there are messages to ask about, but none of them could be read."""
        return self.is_settled and not self.question and bool(len(self.marked(Mark.OPEN)))

    @property
    def filter(self) -> LinearFilter | None:
        """The filter that gives verdicts, once there is one."""
        filter = self.model.filter
        return filter if isinstance(filter, LinearFilter) and filter.is_ready else None

    @property
    def slips(self) -> list[str]:
        return [id for id, _ in self.model.doubted]

    def marked(self, *marks: Mark, among: Rows | None = None) -> Rows:
        rows = self.pool.rows if among is None else among
        return np.compress(np.isin(self.marks[rows], marks), rows)

    def unlabelled(self, among: Rows | None = None) -> Rows:
        return self.marked(Mark.OPEN, Mark.SKIPPED, among=among)

    def margins_of(self, rows: Rows) -> Floats:
        """NaN for the messages that came after the latest scores."""
        margins = self.scores.margins
        more = max(self.pool.size - len(margins), 0)
        return np.pad(margins, (0, more), constant_values=np.nan)[rows]

    def scores_from(self, margins: Floats) -> Scores:
        """Until all are scored, those that are stand for the rest."""
        rows = self.unlabelled()
        known = margins[rows]
        known = known[~np.isnan(known)]
        if self.decisions.missing_labels or not self.model.filter or (len(rows) and not len(known)):
            return Scores(margins, len(rows))
        spam = round(int(leans_spam(known).sum()) * len(rows) / max(len(known), 1))
        estimate = None
        if self.decisions.total >= FEWEST_LABELS:
            estimate = estimate_errors(known, len(rows), self.decisions.guesses())
        return Scores(margins, len(rows), spam, estimate)


def with_marks_of(ids: Iterable[str], marks: Marks, pool: Pool, decisions: Decisions) -> Marks:
    """A copy of the marks, in which these messages have theirs anew."""
    ids, marks = list(ids), marks.copy()
    by_label = {Label.SPAM: Mark.SPAM, Label.HAM: Mark.HAM, None: Mark.SKIPPED}
    if ids and len(marks):
        marks[pool.rows_of(ids)] = [
            by_label[decisions.label_of(id)] if decisions.is_decided(id) else Mark.OPEN
            for id in ids
        ]
        marks[0] = Mark.OPEN  # the row of all that are not in the pool
    return marks
