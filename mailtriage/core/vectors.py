"""The vectors of the messages in the index."""

import os
from collections.abc import Iterator, Sequence

import numpy as np

from mailtriage.index.database import Index
from mailtriage.learn.digest import Digest
from mailtriage.learn.features import Floats, Rows, Vector
from mailtriage.learn.learner import Filter, Learner
from mailtriage.learn.sorter import Sorter
from mailtriage.learn.work import Work, finish
from mailtriage.progress import OnProgress

SLICE = 500  # messages: about 10 ms of work
READ_AHEAD = 20_000  # messages that wait to be scored: about a second of work
MOST_THREADS = 3  # more only wait for the interpreter
CACHED_VECTORS = 80_000  # at 4 KB each; a larger pool is read from the index for each pass
CACHED_IN_A_HUGE_POOL = 20_000  # it needs the memory, and few of its vectors would be found


class Vectors:
    def __init__(self, index: Index, learner: Learner, keep: int = CACHED_VECTORS) -> None:
        self.index, self.learner, self.keep = index, learner, keep
        self.scored = 0  # messages so far, which the simulator reports
        self._cache: dict[int, Vector] = {}

    def fit_to_pool(self, size: int) -> None:
        if size > 3 * CACHED_VECTORS:
            self.keep = min(self.keep, CACHED_IN_A_HUGE_POOL)

    def of(self, rows: Sequence[int]) -> list[Vector]:
        missing = [row for row in rows if row not in self._cache]
        fresh = dict(zip(missing, self.learner.encode(self.index.digests(missing)), strict=True))
        if len(self._cache) < self.keep:
            self._cache |= fresh
        return [fresh.get(row) or self._cache[row] for row in rows]

    def in_steps(self, rows: Rows) -> Work[list[Vector]]:
        found: list[Vector] = []
        for start in range(0, len(rows), SLICE):
            found += self.of(rows[start : start + SLICE].tolist())
            yield
        return found

    def margins(self, filter: Filter, rows: Rows) -> Floats:
        return finish(self.margins_in_steps(filter, rows))

    def margins_of_many(self, filter: Filter, rows: Rows, on_progress: OnProgress) -> Floats:
        """For a command, which has the processors to itself. NumPy lets other threads run."""
        from concurrent.futures import ThreadPoolExecutor

        def score(digests: list[Digest]) -> Floats:
            return filter.margins(self.learner.encode(digests))

        margins = [np.empty(0, np.float32)]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            for done, many in enumerate(_slices(rows, READ_AHEAD)):
                on_progress(done * READ_AHEAD, len(rows))
                digests = (self.index.digests(some.tolist()) for some in _slices(many, SLICE))
                margins += threads.map(score, digests)
        on_progress(len(rows), len(rows))
        return np.concatenate(margins)

    def margins_in_steps(
        self, filter: Filter, rows: Rows, found: Sequence[Vector] = ()
    ) -> Work[Floats]:
        """`found` are the rows' vectors, if the caller has them."""
        self.scored += len(rows)
        margins = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), SLICE):
            some = slice(start, start + SLICE)
            margins[some] = filter.margins(found[some] or self.of(rows[some].tolist()))
            yield
        return margins + filter.offsets(rows) if isinstance(filter, Sorter) else margins


def _slices(rows: Rows, size: int) -> Iterator[Rows]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
