"""How many verdicts are probably still wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mailtriage.learn.features import Floats

FEWEST_LABELS = 20


class Check(NamedTuple):
    margin: float  # before the filter knew the label
    weight: float
    spam: bool

    @property
    def was_wrong(self) -> bool:
        return (self.margin > 0) != self.spam


class Estimate(NamedTuple):
    low: int
    likely: int
    high: int


def estimate_errors(margins: Floats, unlabelled: int, checks: Sequence[Check]) -> Estimate:
    likely = float(np.exp(-np.abs(margins) / 0.08).mean() * 0.5 * unlabelled)
    return Estimate(round(likely / 3), round(likely), round(likely * 3))
