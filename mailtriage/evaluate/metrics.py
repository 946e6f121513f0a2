"""Counts and what follows from them. A figure with nothing to stand on is None."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.features import Floats, Rows

Z = 1.96  # for 95% intervals


class Rate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Counts:
    """Spam is the positive class."""

    tp: int = 0
    fp: int = 0
    tn: int = 0
    fn: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.tp + other.tp, self.fp + other.fp, self.tn + other.tn, self.fn + other.fn
        )

    @property
    def accuracy(self) -> float | None:
        return _share(self.tp + self.tn, self.fp + self.fn)

    @property
    def precision(self) -> float | None:
        return _share(self.tp, self.fp)

    @property
    def recall(self) -> float | None:
        return _share(self.tp, self.fn)

    @property
    def ham_lost(self) -> Rate | None:
        return wilson(self.fp, self.fp + self.tn)

    @property
    def spam_missed(self) -> Rate | None:
        return wilson(self.fn, self.fn + self.tp)


def count(called_spam: NDArray[np.bool_], spam: NDArray[np.bool_]) -> Counts:
    tn, fp, fn, tp = np.bincount(2 * spam + called_spam, minlength=4).tolist()
    return Counts(tp, fp, tn, fn)


def wilson(hits: float, trials: float) -> Rate | None:
    if not trials:
        return None
    share, spread = hits / trials, Z * Z / trials
    centre = (share + spread / 2) / (1 + spread)
    half = Z * math.sqrt(share * (1 - share) / trials + spread / (4 * trials)) / (1 + spread)
    return Rate(share, max(centre - half, 0.0), min(centre + half, 1.0))


def area_above_roc(margins: Floats, spam: NDArray[np.bool_]) -> float | None:
    """1-ROCA: the chance that a ham scores above a spam, with ties counted as half."""
    if spam.all() or not spam.any():
        return None
    ordered = np.sort(margins[spam])
    below = sum(np.searchsorted(ordered, margins[~spam], side) for side in ("left", "right"))
    return float(np.mean(below) / 2 / len(ordered))


def paired_p_value(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Two-sided, by Student's paired t-test."""
    from scipy.special import stdtr

    gaps = np.subtract(first, second)
    spread = gaps.std(ddof=1)
    if spread < 1e-12:
        return None
    return float(2 * stdtr(len(gaps) - 1, -abs(gaps.mean()) * math.sqrt(len(gaps)) / spread))


def next_share(hits: Rows, trials: Rows, doubt: float) -> Rate:
    """From some blocks of mail, with a range for the next block, widened either way by `doubt`.

    Mail comes in waves, so blocks differ far more than chance alone would have them.
    """
    pooled = wilson(int(hits.sum()), int(trials.sum()))
    assert pooled
    hits, trials = hits[trials > 0], trials[trials > 0]
    variance = float(np.average((hits / trials - pooled.value) ** 2, weights=trials))
    reach = Z * math.sqrt(variance * (len(hits) + 1) / max(len(hits) - 1, 1))
    low, high = min(pooled.value - reach, pooled.low), max(pooled.value + reach, pooled.high)
    return Rate(pooled.value, max(low - doubt, 0.0), min(high + doubt, 1.0))


def _share(part: int, rest: int) -> float | None:
    return part / (part + rest) if part + rest else None
