"""How many verdicts are probably still wrong."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mailtriage.learn.features import Floats

FEWEST_LABELS = 20
# The next three are fitted to both corpora from 100 keys on.
MISTAKE_SCALE = 0.07  # of margin, for a factor of e in the odds of a mistake
CONFIDENT_MISTAKES = 0.0005  # the share of a mailbox that is wrong however sure the filter is
SPREAD = 2.5  # the range, as a factor either way
TRUST = 6.0  # how many mistakes' worth of random checks those figures outweigh


class Check(NamedTuple):
    margin: float  # before the filter knew the label
    weight: float
    spam: bool

    @property
    def was_wrong(self) -> bool:
        return (self.margin > 0) != self.spam


class Estimate(NamedTuple):
    """The truth is in the range about nine times in ten."""

    low: int
    likely: int
    high: int
    worth_more_keys: bool  # False once the mistakes left are mostly ones that no pick would find


def estimate_errors(margins: Floats, unlabelled: int, checks: Sequence[Check]) -> Estimate:
    """From the margins of the unlabelled messages, or of a fair sample of them."""
    expected = _mistake_chances(np.array([check.margin for check in checks], np.float32)).sum()
    surprise = (TRUST + sum(check.was_wrong for check in checks)) / (TRUST + float(expected))
    doubtful = float(_mistake_chances(margins).sum()) * unlabelled / max(len(margins), 1) * surprise
    confident = CONFIDENT_MISTAKES * unlabelled * surprise
    likely = doubtful + confident
    high = min(math.ceil(likely * SPREAD), unlabelled)
    return Estimate(
        math.floor(likely / SPREAD), round(likely), high, doubtful > max(1.0, confident / 2)
    )


def _mistake_chances(margins: Floats) -> Floats:
    return np.asarray(0.5 - 0.5 * np.tanh(np.abs(margins) / MISTAKE_SCALE / 2), np.float32)
