"""What the labelling loop and the report ask of a way of filtering."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from mailtriage.learn.digest import Digest
from mailtriage.learn.features import Floats, Vector
from mailtriage.learn.work import Work


class Example(NamedTuple):
    vector: Vector
    spam: bool
    row: int = 0  # in the index, for a filter that knows more of a message than its content


Examples = Mapping[str, Example]  # by message id


class Filter(Protocol):
    def margins(self, vectors: Sequence[Vector]) -> Floats:
        """Above 0 for spam and below for ham; the nearer 0, the less sure."""


class Learner(Protocol):
    def encode(self, digests: Sequence[Digest]) -> list[Vector]: ...

    def fit(self, examples: Examples, start: Filter | None) -> Work[Filter]:
        """Learn from these examples, carrying on from a filter for nearly the same ones."""

    def fit_with_validation(
        self, training: Examples, validation: Examples, start: Filter | None
    ) -> Work[tuple[Filter, float]]:
        """A filter, and the margin above which it calls a message spam."""


def best_cutoff(filter: Filter, validation: Examples) -> float:
    """The margin with the fewest mistakes on the validation mail; among equals, the nearest 0."""
    margins = filter.margins([example.vector for example in validation.values()])
    spam = np.array([example.spam for example in validation.values()])
    if spam.all() or not spam.any():
        return 0.0
    ordered = np.unique(margins)
    cutoffs = np.concatenate([(ordered[1:] + ordered[:-1]) / 2, [0.0]])
    missed = np.searchsorted(np.sort(margins[spam]), cutoffs, "right")
    lost = np.sum(~spam) - np.searchsorted(np.sort(margins[~spam]), cutoffs, "right")
    mistakes = missed + lost
    # Within one standard error of the best is as good: a few messages must not swing the cut-off.
    good = cutoffs[mistakes <= mistakes.min() + np.sqrt(mistakes.min())]
    return float(good[np.argmin(np.abs(good))])
