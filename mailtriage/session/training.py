"""Keeping a filter in step with the labels."""

from collections.abc import Collection, Sequence

import numpy as np

from mailtriage.learn.features import Floats, Vector
from mailtriage.learn.learner import Example, Filter, Learner, Pause, carry_on
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.svm import Svm
from mailtriage.session.workspace import Workspace
from mailtriage.store.index import Index
from mailtriage.store.label_store import Label
from mailtriage.store.saved_filter import load_filter, save_filter

SLICE = 500  # messages: about 10 ms of work
CACHED_VECTORS = 100_000  # at 4 KB each; a larger pool is read from the index for each sweep


class Vectors:
    """The vectors of messages in the index."""

    def __init__(self, index: Index, learner: Learner, keep: int = CACHED_VECTORS) -> None:
        self.index, self.learner, self.keep = index, learner, keep
        self.scored = 0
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


def load_examples(
    workspace: Workspace, vectors: Vectors, ids: Collection[str], pause: Pause
) -> dict[str, Example]:
    """Examples for those of the messages that have a label, in the order given."""
    ids, examples = list(ids), {}
    for start in range(0, len(ids), SLICE):
        some = ids[start : start + SLICE]
        labels = {id: label for id in some if (label := workspace.labels.label_of(id))}
        rows = workspace.rows_of_labelled(labels, pause)
        batch = [id for id in labels if id in rows]
        for id, vector in zip(batch, vectors.of([rows[id] for id in batch]), strict=True):
            examples[id] = Example(vector, labels[id] is Label.SPAM)
        pause()
    return examples


def current_filter(workspace: Workspace) -> LinearFilter:
    """The saved filter, or a new one if the labels have changed since."""
    home, labels = workspace.setup.home, workspace.labels
    labels.refresh()
    saved = load_filter(home)
    if saved and saved[1] == labels.revision:
        return saved[0]
    vectors = Vectors(workspace.index, Svm(), keep=0)
    examples = load_examples(workspace, vectors, sorted(labels.current), carry_on)
    filter = Svm().fit(examples, None, carry_on)
    save_filter(home, filter, labels.revision)
    return filter
