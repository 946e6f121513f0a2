"""Training: from the decisions to a filter that knows the labels alone."""

from collections.abc import Sequence

from mailtriage.core.decisions import Decisions
from mailtriage.core.snapshot import Model
from mailtriage.core.storage import BATCH, Storage
from mailtriage.core.vectors import Vectors
from mailtriage.learn.learner import Example, Examples, Filter
from mailtriage.learn.svm import TABLE_LIMIT, SvmFilter
from mailtriage.learn.work import Work, finish
from mailtriage.store.entries import Label

SLIP_MARGIN = -0.25  # how firmly the other labels must disagree for a label to be doubted


class Trainer:
    """It keeps its examples, so a further fit reads only the labels that have changed."""

    def __init__(self, storage: Storage, vectors: Vectors) -> None:
        self._storage, self._vectors = storage, vectors
        self._examples: dict[str, Example] = {}
        self._learned = Decisions()

    def has_learned(self, decisions: Decisions) -> bool:
        return decisions.revision == self._learned.revision

    def fit(self, decisions: Decisions, start: Model) -> Work[Model]:
        """Starting from a model of nearly the same labels saves time, and changes no result."""
        changed = sorted(decisions.changed_since(self._learned))
        for id in changed:
            self._examples.pop(id, None)
        self._examples |= yield from load_examples(changed, decisions, self._storage, self._vectors)
        examples = dict(self._examples)
        filter = yield from self._vectors.learner.fit(examples, start.from_labels or start.sorter)
        self._learned = decisions
        return Model(filter, decisions.revision, examples, filter, _doubted(filter, decisions))

    @property
    def is_quick(self) -> bool:
        """Whether a fit takes so little time that both answers can be tried in advance."""
        return len(self._examples) < TABLE_LIMIT

    def try_out(self, examples: Examples, start: Model) -> Filter:
        """The filter that there would be with these labels."""
        return finish(self._vectors.learner.fit(examples, start.from_labels or start.sorter))


def load_examples(
    ids: Sequence[str], decisions: Decisions, storage: Storage, vectors: Vectors
) -> Work[dict[str, Example]]:
    """For those of the messages that have a label, in the order given."""
    examples = {}
    for start in range(0, len(ids), BATCH):
        rows = storage.rows_of_labelled([*filter(decisions.label_of, ids[start : start + BATCH])])
        for (id, row), vector in zip(rows.items(), vectors.of([*rows.values()]), strict=True):
            examples[id] = Example(vector, decisions.label_of(id) is Label.SPAM, row)
        yield
    return examples


def _doubted(filter: Filter, decisions: Decisions) -> tuple[tuple[str, float], ...]:
    if not isinstance(filter, SvmFilter) or not decisions.steps:
        return ()
    doubted = [
        (id, margin)
        for id, margin in filter.left_out_margins.items()
        if margin < SLIP_MARGIN
        if decisions.may_be_a_slip(id)
    ]
    return tuple(sorted(doubted, key=lambda pair: pair[1]))
