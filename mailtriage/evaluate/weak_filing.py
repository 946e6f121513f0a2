"""A corpus as a provider's filter might have filed it: mostly right, and wrong in patterns."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from mailtriage.evaluate.corpus import Corpus
from mailtriage.index.database import Index
from mailtriage.learn.bayes import Bayes
from mailtriage.learn.features import WORD_WIDTH, Block, Floats, Rows, Vector, block_products

Flags = NDArray[np.bool_]

TRIED_ON = 3000  # messages
TRAINING_SIZES = np.unique(np.geomspace(4, 2000, 40).astype(int))
ATTEMPTS = 5
NEAR_ENOUGH = 0.1  # of the share that was asked for


def weakly_filed(corpus: Corpus, index: Index, rows: Rows, misfiled: float, seed: int) -> Rows:
    """The rows that go to Junk, by a naive Bayes filter that has seen too few messages.

    Mistakes that no such filter makes are added at random, so 0.5 is chance and 1 is backwards.
    """
    random = np.random.default_rng([seed, 2])
    wanted, spam = min(misfiled, 1 - misfiled), corpus.spam[rows]
    words = Bayes().encode(index.digests(rows.tolist()))
    junk = spam.copy()
    if weights := _weak_filter(words[:TRIED_ON], spam[:TRIED_ON], wanted, random):
        junk = _called_spam(weights, words, float(spam.mean()))
    wrong = float((junk != spam).mean())
    if wrong < wanted * (1 - NEAR_ENOUGH):
        junk ^= random.random(len(rows)) < (wanted - wrong) / (1 - 2 * wrong)
    return np.sort(rows[junk != (misfiled > 0.5)])


def _weak_filter(
    words: list[Vector], spam: Flags, wanted: float, random: np.random.Generator
) -> list[Floats]:
    """Weights for the head and the body. Empty if even the best filter gets too much wrong."""
    best: list[Floats] = []
    least_gap = wanted
    for _ in range(ATTEMPTS):
        order = random.permutation(len(words))
        for size in TRAINING_SIZES:
            seen = order[:size]
            if spam[seen].all() or not spam[seen].any():
                continue
            weights = [_log_odds([words[at][side] for at in seen], spam[seen]) for side in (0, 1)]
            wrong = float((_called_spam(weights, words, float(spam.mean())) != spam).mean())
            if wrong <= wanted * (1 + NEAR_ENOUGH):
                if abs(wanted - wrong) < least_gap:
                    best, least_gap = weights, abs(wanted - wrong)
                break
        if least_gap <= wanted * NEAR_ENOUGH:
            break
    return best


def _log_odds(blocks: list[Block], spam: Flags) -> Floats:
    """Robinson's estimate for each word."""
    in_spam, in_ham = (
        np.bincount(np.concatenate([*compress(blocks, side)]), minlength=WORD_WIDTH)
        for side in (spam, ~spam)
    )
    rates = in_spam / spam.sum(), in_ham / (~spam).sum()
    seen = in_spam + in_ham
    chances = (0.5 + seen * rates[0] / (rates[0] + rates[1] + 1e-12)) / (1 + seen)
    return np.asarray(np.log(chances / (1 - chances)), np.float32)


def _called_spam(weights: list[Floats], words: list[Vector], share: float) -> Flags:
    """It is told how much of the mail is spam, so that it errs both ways."""
    scores = np.zeros(len(words))
    for side, blocks in enumerate(zip(*words, strict=True)):
        scores += block_products(weights[side], blocks) * np.sqrt([*map(len, blocks)])
    return np.asarray(scores > np.quantile(scores, 1 - share))
