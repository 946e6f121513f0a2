"""All that the core knows at one moment. A snapshot never changes, so any thread may read it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.decisions import Decisions, Step
from mailtriage.core.pool import Pool, no_rows
from mailtriage.core.questions import Question, Queue
from mailtriage.core.setup import Setup
from mailtriage.core.tally import Decided, Tally, tally
from mailtriage.core.who_wins import word_on
from mailtriage.index.background import Reading
from mailtriage.learn.estimate import (
    FEWEST_LABELS,
    Estimate,
    Outlook,
    checks_needed,
    estimate_errors,
    outlook,
)
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.learner import Examples, Filter
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.regulars import in_doubt
from mailtriage.learn.verdict import Caution, Cutoffs, Verdict
from mailtriage.store.entries import Label
from mailtriage.store.rules import Rule, RuleStep
from mailtriage.store.saved_filter import SavedFilter

LATEST_KEPT = 600  # examples; older ones hardly change which message is most worth a key

Marks = NDArray[np.int8]  # a Mark for each row


class Mark(IntEnum):
    OPEN = 0
    SKIPPED = 1
    SPAM = 2
    HAM = 3
    RULED_SPAM = 4
    RULED_HAM = 5


_LABELLED = {Label.SPAM: Mark.SPAM, Label.HAM: Mark.HAM, None: Mark.SKIPPED}
_RULED = {Label.SPAM: Mark.RULED_SPAM, Label.HAM: Mark.RULED_HAM}


@dataclass(frozen=True, eq=False)
class Model:
    """What picks the questions, and what fitting it showed."""

    sorter: Filter | None = None
    revision: str = ""  # of the labels that it has learned
    examples: Examples = field(default_factory=dict)  # the latest last
    from_labels: Filter | None = None  # which knows nothing of the mailbox
    doubted: tuple[tuple[str, float], ...] = ()  # labels that the others contradict, worst first
    studied: Rows | None = None  # the mail that its mistakes are counted in; None for all
    risky: tuple[str, ...] = ()  # labels that would mislead much mail if they were slips
    new_kinds: Rows = field(default_factory=no_rows)  # a message of each kind with no label

    @cached_property
    def latest(self) -> Examples:
        return dict([*islice(reversed([*self.examples.items()]), LATEST_KEPT)][::-1])


def _no_margins() -> Floats:
    return np.empty(0, np.float32)


@dataclass(frozen=True, eq=False)
class Scores:
    """The sorter's view of the pool."""

    margins: Floats = field(default_factory=_no_margins)  # by row, or NaN
    unlabelled: int = 0
    outlook: Outlook = field(default_factory=Outlook)
    regulars: Rows = field(default_factory=no_rows)  # their mail that is in doubt, least sure first


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The filter's view of the pool."""

    filter: LinearFilter | None = None
    margins: Floats = field(default_factory=_no_margins)  # by row, or NaN


@dataclass(frozen=True, eq=False)
class Snapshot:
    setup: Setup
    decisions: Decisions
    model: Model
    saved: SavedFilter | None  # the latest filter, which the verdicts follow a moment later
    verdicts: Verdicts = field(default_factory=Verdicts)
    tallies: Mapping[Caution, Tally] = field(default_factory=dict)  # the person's level, and normal
    reading: Reading = field(default_factory=Reading)
    mail_version: int = 0  # counts the times that the index was said to have changed
    pool: Pool = field(default_factory=Pool)
    pool_version: int = -1  # the mail version that the pool shows
    marks: Marks = field(default_factory=lambda: np.empty(0, np.int8))
    scores: Scores = field(default_factory=Scores)
    share_scored: float = 0.0  # of the pool, by the latest sorter
    queue: Queue = field(default_factory=Queue)
    question: Question | None = None  # on the screen; it stays until it is answered
    last_step: Step = ()  # what the latest key, undo or redo was about
    last_rules: RuleStep = ()  # the same, if that was rules
    new_since: int = 0  # the newest arrival at the last visit to these mailboxes, if there was one
    held_moves: Mapping[Label, int] = field(default_factory=dict)  # to ask about first
    has_swept_server: bool = False
    wants_checks: bool = False  # the person has asked for those that an estimate needs
    settled_at: object = None

    @property
    def inputs(self) -> object:
        """Differs between two snapshots if the scores or the queue should."""
        shown = self.question.id if self.question else None
        return self.pool, self.decisions, self.model, shown, self.new_since and self.verdicts

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing left to load, learn, score or choose."""
        return self.settled_at == self.inputs and self.pool_version == self.mail_version

    @property
    def has_all_mail(self) -> bool:
        """Whether the pool holds all that could be read."""
        return self.reading.done and self.pool_version == self.mail_version

    @property
    def has_unreadable_mail(self) -> bool:
        """Whether there are messages to ask about, but none of them could be read."""
        return self.is_settled and not self.question and bool(len(self.marked(Mark.OPEN)))

    @property
    def filter(self) -> LinearFilter | None:
        """The filter that gives verdicts, once there is one."""
        return self.saved.filter if self.saved and self.saved.filter.is_ready else None

    @property
    def cutoffs(self) -> Cutoffs:
        return self.filter.cutoffs.at(self.setup.caution) if self.filter else Cutoffs()

    @property
    def tally(self) -> Tally | None:
        return self.tallies.get(self.setup.caution)

    @property
    def estimate(self) -> Estimate | None:
        return self.scores.outlook.estimate

    @property
    def can_have_estimate(self) -> bool:
        return self.decisions.total >= FEWEST_LABELS and len(self.pool.rows) > 0

    @property
    def early_outlook(self) -> Outlook:
        """For use until the mailbox has been scored by a filter with enough labels."""
        lacking = checks_needed(self.decisions.guesses(self.pool))
        return Outlook(checks_needed=max(lacking, FEWEST_LABELS - self.decisions.total))

    @property
    def has_few_wrong(self) -> bool:
        return self.scores.outlook.has_few_wrong

    @property
    def is_done(self) -> bool:
        """Whether few verdicts are wrong, and a sweep at normal caution would leave no spam."""
        normal = self.tallies.get(Caution.NORMAL)
        if not normal or not len(self.pool.rows) or not self.reading.done or self.reading.trouble:
            return False
        return normal.leaves_inbox_clean and (self.has_few_wrong or not self.scores.unlabelled)

    @property
    def slips(self) -> list[str]:
        return [id for id, _ in self.model.doubted]

    def marked(self, *marks: Mark, among: Rows | None = None) -> Rows:
        rows = self.pool.rows if among is None else among
        return np.compress(np.isin(self.marks[rows], marks), rows)

    def unlabelled(self, among: Rows | None = None) -> Rows:
        """The mail that is left to the filter: no rule covers it either."""
        return self.marked(Mark.OPEN, Mark.SKIPPED, among=among)

    def given(self, verdict: Verdict, *, with_labels: bool = True) -> Rows:
        """The mail in the pool that has this verdict, whoever gave it."""
        rows = self.unlabelled()
        if self.verdicts.filter and self.verdicts.filter.is_ready:
            cutoffs = self.verdicts.filter.cutoffs.at(self.setup.caution)
            rows = rows[cutoffs.give(verdict, self.margins_of(rows))]
        elif verdict is not Verdict.UNSURE:
            rows = rows[:0]
        if verdict is Verdict.UNSURE:
            return rows
        marks = [_RULED[Label(verdict)], *([_LABELLED[Label(verdict)]] if with_labels else [])]
        return np.append(rows, self.marked(*marks))

    def new_mail(self) -> Rows:
        rows = self.pool.rows if self.new_since else no_rows()
        return rows[self.pool.received[rows] > self.new_since]

    def new_in_doubt(self) -> Rows:
        """The new mail that has no decision, and no sure verdict yet."""
        rows = self.marked(Mark.OPEN, among=self.new_mail())
        margins = self.margins_of(rows)
        return rows[np.isnan(margins) | self.cutoffs.give(Verdict.UNSURE, margins)]

    def with_pool(self, pool: Pool) -> "Snapshot":
        if pool is self.pool:
            return self
        marks = np.zeros(pool.size, np.int8)
        for label, mark in _RULED.items() if pool.coverage.rules.in_force else ():
            marks[pool.coverage.calls(label)] = mark
        marks = with_marks_of(self.decisions.histories, marks, pool, self.decisions)
        # A question that was prepared for the next key may be about mail that has gone.
        return replace(self, pool=pool, marks=marks, queue=replace(self.queue, follow_ups={}))

    def margins_of(self, rows: Rows) -> Floats:
        """The filter's. NaN for the messages that came after the latest verdicts."""
        return margins_at(self.verdicts.margins, rows)

    def tally_at(self, caution: Caution) -> Tally:
        assert self.verdicts.filter
        marks = self.marks[self.pool.rows]
        decided = Decided(**{name: marks == Mark[name.upper()] for name in Decided._fields})
        cutoffs = self.verdicts.filter.cutoffs.at(caution)
        return tally(self.pool, self.margins_of(self.pool.rows), decided, cutoffs)

    def mistakes_among(self, rows: Rows) -> Estimate | None:
        """Of messages without a label. None while there is no estimate for the whole pool."""
        known = margins_at(self.scores.margins, rows)
        known = known[~np.isnan(known)]
        if not self.estimate or (len(rows) and not len(known)):
            return None
        return estimate_errors(known, len(rows), self.decisions.guesses(self.pool))

    def scores_from(self, margins: Floats) -> Scores:
        """Until all are scored, those that are stand for the rest."""
        unlabelled = len(self.unlabelled())
        rows = self.unlabelled(among=self.model.studied)
        rows = rows[~np.isnan(margins_at(margins, rows))]
        decisions, known = self.decisions, margins[rows]
        has_learned = self.model.revision and not decisions.missing_labels
        if not has_learned or not self.can_have_estimate or (unlabelled and not len(rows)):
            return Scores(margins, unlabelled, self.early_outlook)
        regulars = rows[self.from_regulars_in_doubt(rows, known, self.marked(Mark.SKIPPED))]
        regulars = regulars[np.argsort(margins[regulars], kind="stable")]
        has_met_all = not len(self.model.new_kinds) and not len(regulars)
        found = outlook(
            known, unlabelled, decisions.guesses(self.pool), decisions.total, has_met_all
        )
        return Scores(margins, unlabelled, found, regulars)

    def from_regulars_in_doubt(self, rows: Rows, margins: Floats, skips: Rows) -> NDArray[np.bool_]:
        """For unlabelled mail and the sorter's margins. The senders of `skips` are passed over."""
        origins, good, spam = self.pool.origins, self.marked(Mark.HAM), self.marked(Mark.SPAM)
        return in_doubt(origins[rows], margins, origins[good], origins[spam], origins[skips])


def margins_at(margins: Floats, rows: Rows) -> Floats:
    """NaN for the rows past their end."""
    more = max(int(rows.max(initial=0)) + 1 - len(margins), 0)
    return np.pad(margins, (0, more), constant_values=np.nan)[rows]


def with_marks_of(ids: Iterable[str], marks: Marks, pool: Pool, decisions: Decisions) -> Marks:
    """A copy of the marks, in which these messages have theirs anew."""
    ids, marks = list(ids), marks.copy()
    if ids and len(marks):
        rows = pool.rows_of(ids)
        marks[rows] = [
            _mark(id, pool.coverage.rule_at(row), decisions)
            for id, row in zip(ids, rows.tolist(), strict=True)
        ]
        marks[0] = Mark.OPEN  # the row of all that are not in the pool
    return marks


def _mark(id: str, rule: Rule | None, decisions: Decisions) -> Mark:
    word = word_on(decisions.entry_of(id), rule)
    if isinstance(word, Rule):
        return _RULED[word.label]
    return _LABELLED[word.label if word else None] if decisions.is_decided(id) else Mark.OPEN
