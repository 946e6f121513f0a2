"""The default filter once it is fitted, and how its margins become scores and verdicts."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from mailtriage.learn.features import Floats, Vector, products

SCORE_SCALE = 0.25  # of margin, for a factor of e in the odds
SPAM_CUTOFF = 0.6  # of margin; a lost good message is priced far above a missed spam
HAM_CUTOFF = -0.2
MATURITY = 5000  # labels
YOUTH = 4.0  # ham labels at which the spam cut-off is still half a margin higher


class Verdict(StrEnum):
    SPAM = "spam"
    HAM = "ham"
    UNSURE = "unsure"


class LinearFilter:
    def __init__(self, weights: Floats, bias: float, spam: int, ham: int) -> None:
        self.weights, self.bias = weights, bias
        self.spam, self.ham = spam, ham  # how many labels it rests on

    def margins(self, vectors: Sequence[Vector]) -> Floats:
        return products(self.weights, vectors) + np.float32(self.bias)

    @property
    def is_ready(self) -> bool:
        return bool(self.spam and self.ham)

    @property
    def spam_cutoff(self) -> float:
        """Higher with few ham labels, as there are kinds of ham that it has not met.

        Higher with thousands of labels too: nearly all spam then passes 1, so caution is cheap.
        """
        labels = self.spam + self.ham
        maturity = (1 - SPAM_CUTOFF) * labels / (labels + MATURITY)
        return SPAM_CUTOFF + maturity + YOUTH / (self.ham + YOUTH)

    def verdict(self, margin: float | None) -> Verdict:
        """The cautious verdict, for whatever moves or files mail."""
        if margin is None or not self.is_ready:
            return Verdict.UNSURE
        if margin >= self.spam_cutoff:
            return Verdict.SPAM
        return Verdict.HAM if margin <= HAM_CUTOFF else Verdict.UNSURE


def score(margin: float) -> float:
    """From 0, surely ham, to 1, surely spam."""
    return float(0.5 + 0.5 * np.tanh(margin / SCORE_SCALE / 2))
