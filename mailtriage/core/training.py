"""Training: from the decisions to a filter."""

from collections.abc import Sequence
from itertools import islice

from mailtriage.core.decisions import Decisions
from mailtriage.core.snapshot import Model
from mailtriage.core.storage import BATCH, Storage
from mailtriage.core.vectors import Vectors
from mailtriage.core.who_wins import is_own_act
from mailtriage.learn.learner import Example, Filter
from mailtriage.learn.svm import TABLE_LIMIT, SvmFilter
from mailtriage.learn.work import Work, finish
from mailtriage.store.entries import Label

SLIP_MARGIN = -0.25  # how firmly the other labels must disagree for a label to be doubted
LATEST_KEPT = 600  # examples; older ones hardly change which message is most worth a key


class Trainer:
    """It keeps its examples, so a further fit reads only the labels that have changed."""

    def __init__(self, storage: Storage, vectors: Vectors) -> None:
        self._storage, self._vectors = storage, vectors
        self._examples: dict[str, Example] = {}
        self._learned = Decisions()

    def has_learned(self, decisions: Decisions) -> bool:
        return decisions.revision == self._learned.revision

    def fit(self, decisions: Decisions, start: Filter | None) -> Work[Model]:
        """Starting from a filter for nearly the same labels saves time, and changes no result."""
        changed = sorted(decisions.changed_since(self._learned))
        for id in changed:
            self._examples.pop(id, None)
        self._examples |= yield from load_examples(changed, decisions, self._storage, self._vectors)
        filter = yield from self._vectors.learner.fit(self._examples, start)
        self._learned = decisions
        latest = [*islice(reversed(self._examples.items()), LATEST_KEPT)][::-1]
        return Model(filter, decisions.revision, _doubted(filter, decisions), dict(latest))

    @property
    def is_quick(self) -> bool:
        """Whether a fit takes so little time that both answers can be tried in advance."""
        return len(self._examples) < TABLE_LIMIT

    def try_out(self, id: str, example: Example, start: Filter | None) -> Filter:
        """The filter that there would be with one more label."""
        return finish(self._vectors.learner.fit(self._examples | {id: example}, start))


def load_examples(
    ids: Sequence[str], decisions: Decisions, storage: Storage, vectors: Vectors
) -> Work[dict[str, Example]]:
    """For those of the messages that have a label, in the order given."""
    examples = {}
    for start in range(0, len(ids), BATCH):
        rows = storage.rows_of_labelled([*filter(decisions.label_of, ids[start : start + BATCH])])
        for id, vector in zip(rows, vectors.of([*rows.values()]), strict=True):
            examples[id] = Example(vector, decisions.label_of(id) is Label.SPAM)
        yield
    return examples


def _doubted(filter: Filter, decisions: Decisions) -> tuple[tuple[str, float], ...]:
    if not isinstance(filter, SvmFilter) or not decisions.steps:
        return ()
    doubted = [
        (id, margin)
        for id, margin in filter.left_out_margins.items()
        if margin < SLIP_MARGIN
        if is_own_act(decisions.entry_of(id)) and not decisions.was_rechecked(id)
    ]
    return tuple(sorted(doubted, key=lambda pair: pair[1]))
