"""Segal's filter: boosted naive Bayes that combines words by their geometric mean.

The paper does not give its boosting scheme. Here it is reweighting, which suits one message at a
time: a new message is counted, up to ROUNDS times, while the filter is wrong or unsure of it. That
also balances the classes. Dividing by their sizes as well needs many times the keys on trec07p.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mailtriage.learn.digest import Digest
from mailtriage.learn.features import WORD_WIDTH, Floats, Vector, block_products, hash_words
from mailtriage.learn.learner import Example, Examples, Filter, best_cutoff
from mailtriage.learn.work import Work

ROUNDS = 5
SURE = 0.2  # the mean log-odds of a message's words at which boosting stops
PRIOR = 1.0  # sightings' worth of belief that a word is neutral

_WORD = re.compile(rb"[\w$!'\x80-\xff-]{2,30}")


@dataclass(frozen=True)
class BayesFilter:
    counts: Floats  # by class, block and word
    learned: dict[str, tuple[Example, int]]  # and how many times each was counted

    @cached_property
    def weights(self) -> Floats:
        return _log_odds(self.counts)

    def margins(self, vectors: Sequence[Vector]) -> Floats:
        """The log of the ratio of the two classes' geometric means."""
        sizes = np.array([[len(block) for block in vector] for vector in vectors]).reshape(-1, 2)
        sums = sum(
            block_products(weights, [vector[side] for vector in vectors]) * np.sqrt(sizes[:, side])
            for side, weights in enumerate(self.weights)
        )
        return np.asarray(sums / sizes.sum(axis=1), np.float32)


class Bayes:
    def encode(self, digests: Sequence[Digest]) -> list[Vector]:
        return [
            (hash_words(_WORD.findall(d.head)), hash_words(_WORD.findall(d.body))) for d in digests
        ]

    def fit(self, examples: Examples, start: Filter | None) -> Work[BayesFilter]:
        counts, learned = np.zeros((2, 2, WORD_WIDTH), np.float32), {}
        if isinstance(start, BayesFilter):
            counts, learned = start.counts.copy(), dict(start.learned)
        for id, (example, times) in list(learned.items()):
            if id not in examples or examples[id].spam != example.spam:
                _count(counts, example, -times)
                del learned[id]
        for id, example in examples.items():
            if id not in learned:
                learned[id] = example, _boost(counts, example)
                yield
        return BayesFilter(counts, learned)

    def fit_with_validation(
        self, training: Examples, validation: Examples, start: Filter | None
    ) -> Work[tuple[Filter, float]]:
        filter = yield from self.fit(
            training, None
        )  # boosting remembers its order, so start afresh
        return filter, best_cutoff(filter, validation)


def _boost(counts: Floats, example: Example) -> int:
    for times in range(ROUNDS):
        own = np.hstack([counts[:, side, block] for side, block in enumerate(example.vector)])
        margin = _log_odds(own).mean()
        if (margin if example.spam else -margin) > SURE:
            return times
        _count(counts, example, 1)
    return ROUNDS


def _count(counts: Floats, example: Example, times: int) -> None:
    for side, block in enumerate(example.vector):
        counts[int(example.spam), side, block] += times


def _log_odds(counts: Floats) -> Floats:
    ham, spam = counts + PRIOR / 2
    return np.asarray(np.log(spam / ham), np.float32)
