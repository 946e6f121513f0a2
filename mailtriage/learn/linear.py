"""The default filter, once it is fitted."""

from collections.abc import Mapping, Sequence

import numpy as np

from mailtriage.learn.features import Floats, Vector, products
from mailtriage.learn.verdict import Cutoffs


class LinearFilter:
    def __init__(
        self,
        weights: Floats,
        bias: float,
        spam: int,
        ham: int,
        support: Mapping[str, float],
        cutoffs: Cutoffs | None = None,
    ) -> None:
        self.weights, self.bias = weights, bias
        self.spam, self.ham = spam, ham  # how many labels it was fitted on
        # The labels that it leans on, each with its amount. A later fit starts from them.
        self.support = support
        self.cutoffs = cutoffs or Cutoffs.for_labels(spam, ham)  # at normal caution

    def margins(self, vectors: Sequence[Vector]) -> Floats:
        return products(self.weights, vectors) + np.float32(self.bias)

    @property
    def is_ready(self) -> bool:
        return bool(self.spam and self.ham)
