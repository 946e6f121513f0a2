"""Which message to ask about: Approximate Uncertainty Sampling and its relatives."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.features import BLOCKS, LENGTHS, SQUARED_LENGTH, Floats, Rows, Vector
from mailtriage.learn.grams import WIDTH

SHORTLIST = 1000  # rescored after every key; as good as rescoring everything
CONTENDERS = 40  # the least sure messages, among which the most typical is asked
NEIGHBOURHOOD, WIDEST_NEIGHBOURHOOD = 150, 750
CHECK_REACH = 0.15  # of margin: checks placed this near the boundary teach as well as check
BLIND_CHECKS = 0.2  # the share drawn without regard to score, for mistakes made with confidence
MISFILED_MARGIN = 0.15  # against its folder; two in five are then misfiled, and no key is lost
SKETCH = 2048


class Method(StrEnum):
    ANYTIME = "anytime"
    LITERAL = "literal"
    EXACT = "exact"
    RANDOM = "random"


@dataclass(frozen=True)
class Sampler:
    method: Method = Method.ANYTIME
    batch: int = 1  # Segal's M

    def rescored(self, unlabelled: int) -> int:
        """Segal's T: how many of the least sure messages are scored again for each batch."""
        return {
            Method.ANYTIME: SHORTLIST,
            Method.LITERAL: math.ceil(self.batch * math.log2(max(unlabelled, 2))),
            Method.EXACT: unlabelled,
            Method.RANDOM: self.batch,
        }[self.method]


def least_sure(margins: Floats, count: int) -> Rows:
    """The places of the margins nearest 0, nearest first."""
    doubt = np.abs(margins)
    places = np.argpartition(doubt, count)[:count] if count < len(doubt) else np.arange(len(doubt))
    return places[np.argsort(doubt[places], kind="stable")]


def misfiling_doubts(margins: Floats, folders: NDArray[np.int8]) -> Floats:
    """In place of margins: nearest 0 for the messages that are likely to be in the wrong folder.

    One that is in the wrong folder beyond any doubt teaches less, so it comes a little later.
    """
    if not folders.any():
        return margins
    agreement = margins * folders + MISFILED_MARGIN
    doubts = np.where(agreement > 0, agreement, -agreement / 5)
    return np.asarray(np.where(folders, doubts, MISFILED_MARGIN + np.abs(margins)), np.float32)


def most_settling(margins: Floats, sketches: Floats, labelled: Floats) -> Rows:
    """The best of some doubtful messages, given least sure first, by what an answer would settle.

    An answer settles the messages that are more like it than like anything labelled so far.
    """
    doubt = np.abs(margins)
    # Among many, the very least sure are copies of a few campaigns, so contenders are spaced out.
    contenders = np.arange(0, len(doubt), len(doubt) // NEIGHBOURHOOD or 1)[:CONTENDERS]
    covered = (sketches @ labelled.T).max(axis=1, initial=0)
    gains = np.maximum(sketches[contenders] @ sketches.T - covered, 0)
    worth = np.log(gains @ np.exp(-doubt / 0.3) + 1e-9) - doubt[contenders] / 0.12
    return contenders[np.argsort(-worth, kind="stable")]


def neighbourhood_for(messages: int) -> int:
    """How many of the least sure to compare, in a mailbox of that size."""
    return int(np.clip(messages // 100, NEIGHBOURHOOD, WIDEST_NEIGHBOURHOOD))


_SIGNS = np.random.default_rng(0).choice([-1.0, 1.0], (BLOCKS, WIDTH))


def sketch(vector: Vector) -> Floats:
    """A short dense vector with nearly the same cosines, so that one product compares many."""
    total = np.zeros(SKETCH, np.float32)
    for length, signs, hashes in zip(LENGTHS, _SIGNS, vector, strict=False):
        block = hashes.astype(np.intp)
        sums = np.bincount(block & (SKETCH - 1), signs.take(block, mode="wrap"), SKETCH)
        total += sums * (length / math.sqrt(SQUARED_LENGTH * len(block)))
    return total


def draw_check(margins: Floats, random: np.random.Generator) -> tuple[int, float]:
    """A random place, and its weight: how much less likely it was than in a uniform draw."""
    nearness = np.exp(-np.abs(margins) / CHECK_REACH, dtype=np.float64) + 1e-12
    chances = BLIND_CHECKS / len(margins) + (1 - BLIND_CHECKS) * nearness / nearness.sum()
    place = int(random.choice(len(margins), p=chances))
    return place, float(1 / (len(margins) * chances[place]))
