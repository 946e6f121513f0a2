"""From a margin to a score and a verdict. No other module compares a margin with anything."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import overload

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.features import Floats

SCORE_SCALE = 0.25  # of margin, for a factor of e in the odds
SPAM_CUTOFF = 0.6  # of margin; a lost good message is priced far above a missed spam
HAM_CUTOFF = -0.2
MATURITY = 5000  # labels
YOUTH = 4.0  # ham labels at which the spam cut-off is still half a margin higher
TILT = 0.45  # of margin, if nearly all labels are spam; without it a tenth of good mail was lost
MANY_KINDS = 1000  # ham labels, which leave few kinds of it unmet

SORTED_CUTOFF = 0.8  # 0.7 catches an eighth more later spam, and loses three times the good mail
# A taught filter's bias grows as its spam comes to outweigh its ham. Unmet kinds of ham then score
# higher, and up to 7% of later good mail was lost at the usual cut-off.
LEVEL_BIAS, RISE_BY_BIAS = 0.03, 2.5
MOST_RISE = 0.15  # or the spam that taught it would stay in the inbox
MANY_LEANED_ON = 500  # good messages with an amount, which leave few kinds unmet
YOUNG_HAM_CUTOFF = -0.8  # or a rescue would take spam out of Junk
YOUNG_KEYS = 20  # at which the cut-off of a taught filter is a whole margin higher
# The sorter's answer may teach the filter beyond these margins.
SETTLED_HAM, SETTLED_SPAM = -0.1, 0.4


class Caution(StrEnum):
    """How sure a spam verdict must be."""

    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"


_CAUTION = {Caution.LOW: -0.2, Caution.NORMAL: 0.0, Caution.HIGH: 0.2}  # of margin


class Verdict(StrEnum):
    SPAM = "spam"
    HAM = "ham"
    UNSURE = "unsure"


class FilterStage(StrEnum):
    """What a filter has learned from."""

    LABELS = "labels"  # those alone
    YOUNG = "young"  # also a mailbox that is not sorted yet
    SORTED = "sorted"  # also a sorted one


@dataclass(frozen=True)
class Cutoffs:
    """The cautious verdict, for whatever moves or files mail. By default, always unsure."""

    ham: float = -np.inf
    spam: float = np.inf
    stage: FilterStage = FilterStage.LABELS

    @classmethod
    def for_labels(cls, spam: int, ham: int) -> "Cutoffs":
        """Spam must score higher with few ham labels, as there are kinds of ham yet to be met.

        More so if spam labels outnumber them: mail of an unmet kind then scores like spam.
        Also with thousands of labels: nearly all spam then passes 1, so caution is cheap.
        """
        if not spam or not ham:
            return cls()
        maturity = (1 - SPAM_CUTOFF) * (spam + ham) / (spam + ham + MATURITY)
        tilt = TILT * max(1 - ham / spam, 0) ** 2 * max(1 - ham / MANY_KINDS, 0)
        return cls(HAM_CUTOFF, SPAM_CUTOFF + maturity + YOUTH / (ham + YOUTH) + tilt)

    @classmethod
    def for_young_mailbox(cls, keys: int) -> "Cutoffs":
        """For a filter that a half-sorted mailbox has taught, after so many keys in it.

        The sorter's mistakes, once taught, get margins just under 1. So the cut-off stays above 1
        until few of them are left, and far above it while whole kinds of mail may be wrong.
        """
        youth = (YOUNG_KEYS / keys) ** 2
        return cls(YOUNG_HAM_CUTOFF - youth, 1 + youth, FilterStage.YOUNG)

    @classmethod
    def for_sorted_mailbox(cls, bias: float, ham_leaned_on: int) -> "Cutoffs":
        """Spam must score higher if the filter has met much of it, and little ham."""
        rise = min(max(RISE_BY_BIAS * (bias - LEVEL_BIAS), 0), MOST_RISE)
        unmet = max(1 - (ham_leaned_on / MANY_LEANED_ON) ** 2, 0)
        return cls(HAM_CUTOFF, SORTED_CUTOFF + rise * unmet, FilterStage.SORTED)

    def at(self, caution: Caution) -> "Cutoffs":
        return replace(self, spam=self.spam + _CAUTION[caution])

    def give(self, verdict: Verdict, margins: Floats) -> NDArray[np.bool_]:
        """Which of the margins get that verdict. One that is not known yet, NaN, gets none."""
        spam, ham = margins >= self.spam, margins <= self.ham
        if verdict is Verdict.UNSURE:
            return ~spam & ~ham & ~np.isnan(margins)
        return spam if verdict is Verdict.SPAM else ham

    def verdict(self, margin: float | None) -> Verdict:
        if margin is None or self.ham < margin < self.spam:
            return Verdict.UNSURE
        return likelier(margin)


@overload
def leans_spam(margins: float) -> bool: ...
@overload
def leans_spam(margins: Floats) -> NDArray[np.bool_]: ...
def leans_spam(margins: float | Floats) -> bool | NDArray[np.bool_]:
    """Whether spam is the likelier class, however slightly."""
    return margins > 0


def is_settled(margins: Floats) -> NDArray[np.bool_]:
    return (margins < SETTLED_HAM) | (margins > SETTLED_SPAM)


def seems_taught(margins: Floats) -> NDArray[np.bool_]:
    """Which messages of its mailbox a taught filter has learned from, going by its margins."""
    return ~Cutoffs(HAM_CUTOFF, SORTED_CUTOFF).give(Verdict.UNSURE, margins)


def likelier(margin: float) -> Verdict:
    return Verdict.SPAM if leans_spam(margin) else Verdict.HAM


def score(margin: float) -> float:
    """From 0, surely ham, to 1, surely spam."""
    return float(0.5 + 0.5 * np.tanh(margin / SCORE_SCALE / 2))
