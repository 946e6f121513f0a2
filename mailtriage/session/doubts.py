"""Segal's R: the last margin seen for each message, and the order in which to look again."""

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.sampling import least_sure
from mailtriage.session.pool import no_rows
from mailtriage.store.label_store import Label


class Doubts:
    def __init__(self, random: np.random.Generator, *, unseen_first: bool) -> None:
        """The paper starts every message at the greatest doubt. With a sweep there is no need."""
        self._random, self._unseen_first = random, unseen_first
        self._order = no_rows()  # the pool, in the order of the sweep
        self._swept = 0
        self.margins = np.empty(0, np.float32)  # by row; NaN until scored
        self._rank = np.empty(0, np.float32)  # the margin, or a stand-in that keeps the order
        self._decided = np.empty(0, bool)
        self._labelled = {label: np.empty(0, bool) for label in Label}

    def set_pool(self, rows: Rows) -> None:
        self._grow(int(rows.max(initial=0)))
        present = np.zeros(len(self.margins), bool)
        present[rows] = True
        fresh, stale = (part[present[part]] for part in np.split(self._order, [self._swept]))
        present[self._order] = False
        new = self._random.permutation(rows[present[rows]])
        self._rank[new] = np.linspace(1, 2, len(new)) * (1e-9 if self._unseen_first else 100)
        self._order = np.concatenate([fresh, new, stale])
        self._swept = len(fresh)

    def set_standing(self, rows: list[int], decided: bool, label: Label | None) -> None:
        self._grow(max(rows, default=0))
        self._decided[rows] = decided
        for kind, marks in self._labelled.items():
            marks[rows] = kind is label

    def rows_with(self, label: Label) -> Rows:
        return np.flatnonzero(self._labelled[label])

    def is_open(self, rows: Rows) -> NDArray[np.bool_]:
        return ~self._decided[rows]

    def open_rows(self, but: int = 0) -> Rows:
        return np.compress(self.is_open(self._order) & (self._order != but), self._order)

    def least_sure(self, count: int, but: int = 0) -> Rows:
        rows = self.open_rows(but)
        return rows[least_sure(self._rank[rows], count)]

    def record(self, rows: Rows, margins: Floats) -> None:
        self.margins[rows] = self._rank[rows] = margins

    def restart_sweep(self) -> None:
        """For a new filter. What has waited longest comes first, so nothing is left for good."""
        self._order, self._swept = np.roll(self._order, -self._swept), 0

    def next_to_sweep(self, count: int) -> Rows:
        rows = self._order[self._swept : self._swept + count]
        self._swept += len(rows)
        return rows

    @property
    def swept(self) -> float:
        return self._swept / len(self._order) if len(self._order) else 1.0

    def _grow(self, row: int) -> None:
        more = row + 1 - len(self.margins)
        if more > 0:
            more += len(self.margins) // 8
            self._rank = np.append(self._rank, np.zeros(more, np.float32))
            self.margins = np.append(self.margins, np.full(more, np.nan, np.float32))
            self._decided = np.pad(self._decided, (0, more))
            self._labelled = {x: np.pad(marks, (0, more)) for x, marks in self._labelled.items()}
