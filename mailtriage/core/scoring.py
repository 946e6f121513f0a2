"""Scoring: the last margin seen for each message, and the order in which to look again.

This is the set R of Segal's figure 3. A pass gives every message the latest filter's margin.
"""

import numpy as np

from mailtriage.core.pool import Pool, no_rows
from mailtriage.core.snapshot import Mark, Marks
from mailtriage.core.vectors import SLICE, Vectors
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.learner import Filter
from mailtriage.learn.sampling import least_sure


class Scorer:
    def __init__(
        self, vectors: Vectors, random: np.random.Generator, *, unscored_first: bool
    ) -> None:
        """The paper takes a message that was never scored for the least sure of all."""
        self._vectors, self._random = vectors, random
        self._unscored_doubt = 1e-9 if unscored_first else 100
        self._pool = Pool()
        self._order = no_rows()  # the pool, in the order of a pass
        self._done = 0  # how far this pass has come
        self.margins = np.empty(0, np.float32)  # by row; NaN until scored
        self.ranks = np.empty(0, np.float32)  # the margin, or a stand-in that keeps the order

    @property
    def share_done(self) -> float:
        return self._done / len(self._order) if len(self._order) else 1.0

    def set_pool(self, pool: Pool) -> None:
        """New mail is scored next, in random order."""
        if pool is self._pool:
            return
        self._pool = pool
        more = max(pool.size - len(self.margins), 0)
        self.margins = np.pad(self.margins, (0, more), constant_values=np.nan)
        self.ranks = np.pad(self.ranks, (0, more))
        present = np.zeros(len(self.margins), bool)
        present[pool.rows] = True
        done, waiting = (part[present[part]] for part in np.split(self._order, [self._done]))
        present[self._order] = False
        new = self._random.permutation(pool.rows[present[pool.rows]])
        self.ranks[new] = np.linspace(1, 2, len(new)) * self._unscored_doubt
        self._order, self._done = np.concatenate([done, new, waiting]), len(done)

    def start_pass(self) -> None:
        """For a new filter. What has waited longest comes first, so nothing is left for good."""
        self._order, self._done = np.roll(self._order, -self._done), 0

    def continue_pass(self, filter: Filter) -> None:
        rows = self._order[self._done : self._done + SLICE]
        self._done += len(rows)
        self.rescore(filter, rows)

    def rescore(self, filter: Filter | None, rows: Rows) -> Floats:
        if not filter:
            return np.zeros(len(rows), np.float32)
        margins = self._vectors.margins(filter, rows)
        self.margins[rows] = self.ranks[rows] = margins
        return margins

    def open_rows(self, marks: Marks, but: int = 0) -> Rows:
        """The messages with no label or skip, in the order of a pass."""
        return np.compress((marks[self._order] == Mark.OPEN) & (self._order != but), self._order)

    def least_sure(self, rows: Rows, count: int) -> Rows:
        """Going by the last margins seen."""
        return rows[least_sure(self.ranks[rows], count)]
