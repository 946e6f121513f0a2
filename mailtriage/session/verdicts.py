"""The filter's opinion of a whole pool at once, for commands and for actions in the app."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.linear import LinearFilter, Verdict, score
from mailtriage.learn.svm import Svm
from mailtriage.session.pool import Pool
from mailtriage.session.training import SLICE, Vectors, current_filter
from mailtriage.session.workspace import Workspace
from mailtriage.store.index import Summary
from mailtriage.store.label_store import Entry
from mailtriage.store.labels import Labels


class Judged(NamedTuple):
    row: int
    summary: Summary
    entry: Entry | None  # the person's label, if there is one
    margin: float | None  # None without a filter
    verdict: Verdict  # the label, or else the filter's cautious verdict

    @property
    def score(self) -> float | None:
        return None if self.margin is None else round(score(self.margin), 6)


@dataclass(frozen=True)
class Verdicts:
    workspace: Workspace
    pool: Pool
    filter: LinearFilter
    labelled: Rows  # in or out of the pool

    @property
    def unlabelled(self) -> Rows:
        return self.pool.rows[~np.isin(self.pool.rows, self.labelled)]

    def margins(self, rows: Rows) -> Floats:
        index, revision = self.workspace.index, self.workspace.labels.revision
        known = index.saved_margins(revision)
        more = max(int(rows.max(initial=0)) + 1 - len(known), 0)
        known = np.pad(known, (0, more), constant_values=np.nan)
        missing = np.sort(rows[np.isnan(known[rows])])
        if len(missing):
            known[missing] = Vectors(index, Svm(), keep=0).margins(self.filter, missing.tolist())
            index.save_margins(revision, known)
        return known[rows]

    def in_arrival_order(self, rows: Rows) -> Iterator[Judged]:
        """Undated messages come last."""
        index, labels = self.workspace.index, self.workspace.labels
        known, times, signatures = index.times_and_signatures(0, int(rows.max(initial=0)))
        ordered = known[np.lexsort((signatures, times, times < 0))]
        rows = ordered[np.isin(ordered, rows)]
        margins = self.margins(rows).tolist() if self.filter.is_ready else [None] * len(rows)
        for start in range(0, len(rows), SLICE):
            batch = rows[start : start + SLICE].tolist()
            summaries = index.summaries(batch)
            for row, margin in zip(batch, margins[start : start + SLICE], strict=True):
                if summary := summaries.get(row):
                    yield judged(row, summary, labels, self.filter, margin)


def judged(
    row: int, summary: Summary, labels: Labels, filter: LinearFilter | None, margin: float | None
) -> Judged:
    entry = labels.current.get(summary.id)
    verdict = filter.verdict(margin) if filter else Verdict.UNSURE
    return Judged(row, summary, entry, margin, Verdict(entry.label or "") if entry else verdict)


def judge(workspace: Workspace) -> Verdicts:
    filter = current_filter(workspace)
    labelled = workspace.rows_of_labelled(workspace.labels.current)
    return Verdicts(workspace, workspace.pool(), filter, np.array([*labelled.values()], np.int64))
