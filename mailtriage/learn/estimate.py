"""How many verdicts are probably still wrong.

The chance of a mistake falls with the margin, at some scale, to some floor. Either the two are as
the corpora show, or they may be anything. The filter's record on this mailbox says which.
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
USUAL_SCALE = 0.088  # of margin, for a factor of e in the odds of a mistake
USUAL_FLOOR = 0.0004  # the share of a mailbox that is wrong however sure the filter is
UNUSUAL = 0.03  # the chance that a mailbox is nothing like the corpora
RECORD = 80  # the latest guesses; older ones were another filter's
FIRST_GUESSES = 25  # are left out once there are enough others: they test whole kinds of mail
EVIDENCE = 0.65  # what each counts for: picks are alike, and chosen to be hard
QUANTILES = (0.02, 0.5, 0.97)
SPREAD_DOWN, SPREAD_UP = 2.0, 2.9  # widen the range, for all that this model leaves out
MISLED = 0.02  # of a mailbox; the most that a slip made wrong on the corpora, with no other sign
TOO_VARIED = 0.25  # if keys have corrected this share of a mailbox, all the rest may be wrong

IN_DOUBT = 0.3  # of margin; on both corpora, keys find few mistakes beyond it
DOUBT_SHARE = 0.003
TOO_MANY = 0.01  # the share wrong, by the estimate
FAR_TOO_MANY, A_HANDFUL = 0.15, 10  # the top of its range before it is widened
LABELS_TO_BE_SURE = 70  # with fewer, a run of lucky checks can hide a quarter that is wrong
FEWEST_CHECKS = 3
FULL_RECORD, GUESSES_A_CHECK = 70, 5  # so 14 checks with no other key, and 3 after 55 keys
LATEST, MOST_SURPRISES = 30, 10  # guesses; while there is much to learn, two in five are wrong

_GRID = np.meshgrid(np.geomspace(0.04, 0.32, 13), np.geomspace(1e-4, 0.5, 20))
_SCALES = np.append(USUAL_SCALE, _GRID[0])[:, None]
_FLOORS = np.append(USUAL_FLOOR, _GRID[1])[:, None]
_PRIOR = np.append(1 - UNUSUAL, np.full(_GRID[0].size, UNUSUAL / _GRID[0].size))
_STEP = 0.02
_BINS = (np.arange(100) + 0.5) * _STEP


class Guess(NamedTuple):
    """What the filter thought of a message before it knew the label."""

    margin: float
    weight: float | None  # of a random check
    spam: bool
    was_a_slip: bool = False  # the person first gave the other label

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
    CERTAINTY = 5  # probably few are wrong, but it may be many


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
    margins: Floats,
    unlabelled: int,
    guesses: Sequence[Guess],
    labels: int,
    has_met_all: bool = True,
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
    elif estimate.likely > max(1.0, TOO_MANY * unlabelled) or is_still_surprised(guesses):
        need = Need.SURPRISES
    elif labels < LABELS_TO_BE_SURE or estimate.high > max(A_HANDFUL, FAR_TOO_MANY * unlabelled):
        need = Need.CERTAINTY
    else:
        need = Need.NOTHING
    return Outlook(need, lacking, estimate and _widened(estimate, unlabelled, guesses))


def checks_needed(guesses: Sequence[Guess]) -> int:
    """More random checks must make up for a short record of other guesses."""
    checks = sum(guess.weight is not None for guess in guesses)
    for_the_record = math.ceil((FULL_RECORD - len(guesses) + checks) / GUESSES_A_CHECK)
    return max(max(FEWEST_CHECKS, for_the_record) - checks, 0)


def is_still_surprised(guesses: Sequence[Guess]) -> bool:
    """A random check that a sure filter failed stands for many more mistakes."""
    wrong = [guess for guess in guesses[-LATEST:] if guess.was_wrong]
    has_failed_check = any(guess.weight and abs(guess.margin) > IN_DOUBT for guess in wrong)
    return has_failed_check or len(wrong) > MOST_SURPRISES


def _widened(found: Estimate, unlabelled: int, guesses: Sequence[Guess]) -> Estimate:
    """Where keys have corrected much of a mailbox, its mail is too varied for margins to tell.

    And where one slip was found there are others, each of which can mislead a whole campaign.
    """
    corrected = sum(guess.was_wrong for guess in guesses) / (unlabelled + len(guesses))
    unseen = math.ceil(unlabelled * min(corrected / TOO_VARIED, 1) ** 2)
    misled = math.ceil(MISLED * unlabelled) if any(g.was_a_slip for g in guesses[-RECORD:]) else 0
    return found._replace(high=min(max(found.high + misled, unseen), unlabelled))


def estimate_errors(margins: Floats, unlabelled: int, guesses: Sequence[Guess]) -> Estimate:
    """For any part of a mailbox, going by its margins."""
    bins = np.minimum(np.abs(margins) / _STEP, len(_BINS) - 1).astype(np.intp)
    counts = np.bincount(bins, minlength=len(_BINS)) * unlabelled / max(len(margins), 1)
    belief = _belief(guesses[min(FIRST_GUESSES, len(guesses) // 2) :][-RECORD:])
    low, likely, high = np.quantile(
        _mistake_chances(_BINS) @ counts, QUANTILES, weights=belief, method="inverted_cdf"
    ).tolist()
    most = min(math.ceil(high * SPREAD_UP), unlabelled)
    return Estimate(math.floor(low / SPREAD_DOWN), round(likely), most)


def _mistake_chances(margins: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each pair of a scale and a floor, by margin."""
    doubt = 0.5 - 0.5 * np.tanh(np.abs(margins) / _SCALES / 2)
    return np.asarray(_FLOORS + (1 - 2 * _FLOORS) * doubt)


def _belief(guesses: Sequence[Guess]) -> NDArray[np.float64]:
    chances = _mistake_chances(np.array([guess.margin for guess in guesses]))
    fits = np.where([guess.was_wrong for guess in guesses], chances, 1 - chances)
    return np.asarray(_PRIOR * np.exp(EVIDENCE * np.log(fits).sum(axis=-1)))
