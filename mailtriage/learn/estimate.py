"""How many verdicts are probably still wrong.

The chance of a mistake falls with the margin, at some scale, to some floor. Belief about the two
starts from what the corpora show, and follows the filter's record on the messages asked about.
"""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.features import Floats
from mailtriage.learn.verdict import leans_spam

FEWEST_LABELS = 20
USUAL_SCALE = 0.07  # of margin, for a factor of e in the odds of a mistake
USUAL_FLOOR = 0.0005  # the share of a mailbox that is wrong however sure the filter is
UNUSUAL = 0.1  # the chance that a mailbox is nothing like the corpora
RECORD = 80  # the latest guesses; older ones were another filter's
FIRST_GUESSES = 25  # are left out once there are enough others: they test whole kinds of mail
EVIDENCE = 0.6  # what each counts for: picks are alike, and chosen to be hard
SPREAD = 2.0  # widens the range either way, for all that this model leaves out

IN_DOUBT = 0.3  # of margin; on both corpora, keys find few mistakes beyond it
DOUBT_SHARE = 0.003
TOO_MANY = 0.01  # the share wrong, by the estimate
FEWEST_CHECKS = 3
FULL_RECORD, GUESSES_A_CHECK = 70, 5  # so 14 checks with no other key, and 3 after 55 keys
LATEST, MOST_SURPRISES = 30, 10  # guesses; while there is much to learn, two in five are wrong

_SCALES = np.geomspace(0.04, 0.32, 13)[:, None, None]
_FLOORS = np.geomspace(1e-4, 0.2, 18)[None, :, None]
_STEP = 0.02
_BINS = (np.arange(100) + 0.5) * _STEP


class Guess(NamedTuple):
    """What the filter thought of a message before it knew the label."""

    margin: float
    weight: float | None  # of a random check
    spam: bool

    @property
    def was_wrong(self) -> bool:
        return leans_spam(self.margin) != self.spam


class Need(IntEnum):
    """What more keys must settle."""

    NOTHING = 0
    DOUBTS = 1
    KINDS = 2  # of mail, that no label is near
    CHECKS = 3
    SURPRISES = 4


class Estimate(NamedTuple):
    """The truth is in the range at least nine times in ten."""

    low: int
    likely: int
    high: int


class Outlook(NamedTuple):
    need: Need = Need.DOUBTS  # before few verdicts count as wrong
    checks_needed: int = FEWEST_CHECKS
    estimate: Estimate | None = None  # withheld while checks are needed

    @property
    def has_few_wrong(self) -> bool:
        return self.need is Need.NOTHING


def outlook(
    margins: Floats, unlabelled: int, guesses: Sequence[Guess], has_met_all: bool = True
) -> Outlook:
    """From the margins of the unlabelled messages, or of a fair sample of them."""
    if not unlabelled:
        return Outlook(Need.NOTHING, 0, Estimate(0, 0, 0))
    lacking = checks_needed(guesses)
    estimate = None if lacking else estimate_errors(margins, unlabelled, guesses)
    if np.count_nonzero(np.abs(margins) < IN_DOUBT) > max(DOUBT_SHARE * len(margins), 1):
        need = Need.DOUBTS
    elif not has_met_all:
        need = Need.KINDS
    elif not estimate:
        need = Need.CHECKS
    else:
        surprises = sum(guess.was_wrong for guess in guesses[-LATEST:])
        is_few = estimate.likely <= max(1.0, TOO_MANY * unlabelled)
        need = Need.NOTHING if is_few and surprises <= MOST_SURPRISES else Need.SURPRISES
    return Outlook(need, lacking, estimate)


def checks_needed(guesses: Sequence[Guess]) -> int:
    """More random checks must make up for a short record of other guesses."""
    checks = sum(guess.weight is not None for guess in guesses)
    for_the_record = math.ceil((FULL_RECORD - len(guesses) + checks) / GUESSES_A_CHECK)
    return max(max(FEWEST_CHECKS, for_the_record) - checks, 0)


def estimate_errors(margins: Floats, unlabelled: int, guesses: Sequence[Guess]) -> Estimate:
    bins = np.minimum(np.abs(margins) / _STEP, len(_BINS) - 1).astype(np.intp)
    counts = np.bincount(bins, minlength=len(_BINS)) * unlabelled / max(len(margins), 1)
    belief = _belief(guesses[min(FIRST_GUESSES, len(guesses) // 2) :][-RECORD:])
    low, likely, high = _quantiles(_mistake_chances(_BINS) @ counts, belief, (0.2, 0.5, 0.8))
    most = min(math.ceil(high * SPREAD), unlabelled)
    return Estimate(math.floor(low / SPREAD), round(likely), most)


def _mistake_chances(margins: NDArray[np.float64]) -> NDArray[np.float64]:
    """By scale, floor and margin."""
    doubt = 0.5 - 0.5 * np.tanh(np.abs(margins) / _SCALES / 2)
    return np.asarray(_FLOORS + (1 - 2 * _FLOORS) * doubt)


def _belief(guesses: Sequence[Guess]) -> NDArray[np.float64]:
    distance = (np.log(_SCALES / USUAL_SCALE) / 0.15) ** 2 + (
        np.log(_FLOORS / USUAL_FLOOR) / 0.6
    ) ** 2
    usual = np.exp(-distance[..., 0] / 2)
    prior = (1 - UNUSUAL) * usual / usual.sum() + UNUSUAL / usual.size
    chances = _mistake_chances(np.array([guess.margin for guess in guesses]))
    fits = np.where([guess.was_wrong for guess in guesses], chances, 1 - chances)
    return np.asarray(prior * np.exp(EVIDENCE * np.log(fits).sum(axis=-1)))


def _quantiles(
    values: NDArray[np.float64], belief: NDArray[np.float64], shares: Sequence[float]
) -> list[float]:
    found = np.quantile(values.ravel(), shares, weights=belief.ravel(), method="inverted_cdf")
    return [float(value) for value in found]
