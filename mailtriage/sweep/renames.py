"""Telling a folder that has another name from mail that was moved out of it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from mailtriage.core.pool import Pool
from mailtriage.index.changes import Change


class Renames:
    """A server makes Junk again at once, and fills it, so a folder's being there says little."""

    def __init__(self, pool: Pool, changed: Mapping[str, Sequence[Change]]) -> None:
        self._pool, self._changed = pool, changed

    def explains(self, source: Path, arrival: Change) -> bool:
        """Whether all of the source's mail, and more than one message, went to an empty folder."""
        if not arrival.known_row or self._departures[source] < 2:
            return False
        return self._first_rows.get(source, arrival.known_row + 1) > arrival.known_row

    @cached_property
    def _departures(self) -> Counter[Path]:
        return Counter(c.folder for its in self._changed.values() for c in its if not c.has_arrived)

    @cached_property
    def _first_rows(self) -> dict[Path, int]:
        """The lowest row in each folder, of the mail that has not just come there."""
        arrivals = defaultdict(list)
        for id, its in self._changed.items():
            for change in its:
                if change.has_arrived:
                    arrivals[change.folder].append(id)
        lowest = defaultdict(list)
        for group in self._pool.groups:
            path = self._pool.folders[group.folder].path
            stayed = group.rows[~np.isin(group.rows, self._pool.rows_of(arrivals[path]))]
            if len(stayed):
                lowest[path].append(int(stayed.min()))
        return {path: min(rows) for path, rows in lowest.items()}
