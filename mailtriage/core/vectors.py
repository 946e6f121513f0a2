"""The vectors of the messages in the index."""

from collections.abc import Sequence

import numpy as np

from mailtriage.index.database import Index
from mailtriage.learn.features import Floats, Vector
from mailtriage.learn.learner import Filter, Learner

SLICE = 500  # messages: about 10 ms of work
CACHED_VECTORS = 100_000  # at 4 KB each; a larger pool is read from the index for each pass


class Vectors:
    def __init__(self, index: Index, learner: Learner, keep: int = CACHED_VECTORS) -> None:
        self.index, self.learner, self.keep = index, learner, keep
        self.scored = 0  # messages so far, which the simulator reports
        self._cache: dict[int, Vector] = {}

    def of(self, rows: Sequence[int]) -> list[Vector]:
        missing = [row for row in rows if row not in self._cache]
        fresh = dict(zip(missing, self.learner.encode(self.index.digests(missing)), strict=True))
        if len(self._cache) < self.keep:
            self._cache |= fresh
        return [fresh.get(row) or self._cache[row] for row in rows]

    def margins(self, filter: Filter, rows: Sequence[int]) -> Floats:
        self.scored += len(rows)
        slices = (self.of(rows[at : at + SLICE]) for at in range(0, len(rows), SLICE))
        return np.concatenate([np.empty(0, np.float32), *map(filter.margins, slices)])
