"""A message with its label, its score and the verdict that they give."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mailtriage.core.catching_up import fit_filter, margins_of
from mailtriage.core.core import Core
from mailtriage.core.pool import Pool, columns_through, distinct
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.vectors import SLICE
from mailtriage.core.who_wins import Word, folder_for, rule_for, verdict_on, word_on
from mailtriage.index.database import Index
from mailtriage.index.records import Summary
from mailtriage.learn.features import Rows
from mailtriage.learn.verdict import Verdict, likelier, score
from mailtriage.progress import OnProgress, untold
from mailtriage.store.entries import Entry
from mailtriage.store.rules import Rule


class Judged(NamedTuple):
    row: int
    summary: Summary
    word: Word  # the label or the rule that decides it
    rule: Rule | None  # that covers it, even if a label wins
    margin: float | None  # None without a filter
    verdict: Verdict  # that word, or else the filter's cautious verdict

    @property
    def entry(self) -> Entry | None:
        return self.word if isinstance(self.word, Entry) else None

    @property
    def folder(self) -> str | None:
        return folder_for(self.word, self.rule)

    @property
    def score(self) -> float | None:
        return None if self.margin is None else round(score(self.margin), 6)

    @property
    def likelier(self) -> Verdict | None:
        """The class that the filter leans to, however slightly."""
        return None if self.margin is None else likelier(self.margin)


def judge(
    now: Snapshot, index: Index, rows: Sequence[int], margins: Sequence[float | None]
) -> Iterator[Judged]:
    """A message that has just left the index is left out."""
    cutoffs, rules = now.cutoffs, now.decisions.rules
    for start in range(0, len(rows), SLICE):
        some = slice(start, start + SLICE)
        summaries = index.summaries(rows[some])
        for row, margin in zip(rows[some], margins[some], strict=True):
            if summary := summaries.get(row):
                rule = rule_for(summary.sent_by, rules) if rules.in_force else None
                word = word_on(now.decisions.entry_of(summary.id), rule)
                yield Judged(row, summary, word, rule, margin, verdict_on(word, cutoffs, margin))


def in_arrival_order(core: Core, rows: Rows, on_scoring: OnProgress = untold) -> Iterator[Judged]:
    """With the filter for all the labels. Undated messages come last."""
    now, index = fit_filter(core, lambda: on_scoring(0, 0)), core.storage.index
    rows, _ = by_arrival(index, rows, now.pool)
    margins: Sequence[float | None] = [None] * len(rows)
    if now.filter:
        margins = margins_of(core, rows, on_scoring=on_scoring).tolist()
    yield from judge(now, index, rows.tolist(), margins)


def by_arrival(index: Index, rows: Rows, pool: Pool) -> tuple[Rows, Rows]:
    """The rows in that order, with the undated last, and their times."""
    short_ids, times, *_ = columns_through(index, rows, pool)
    rows = distinct([rows])
    rows = rows[np.lexsort((short_ids[rows], times[rows], times[rows] < 0))]
    return rows, times[rows]
