"""Fu's filter: 200 stemmed words into a back-propagation network with 20 hidden units."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from nltk.stem import PorterStemmer
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.neural_network import MLPClassifier

from mailtriage.learn.digest import Digest
from mailtriage.learn.features import BODY, WORD_WIDTH, Floats, Vector, hash_words
from mailtriage.learn.learner import Examples, Filter
from mailtriage.learn.work import Work

FEATURES = 200
HIDDEN_UNITS = 20
LEARNING_RATE = 0.1
MOMENTUM = 0.8
MOST_EPOCHS = 10_000
PATIENCE = 10  # epochs without a better validation loss
MINIBATCH = 64

_WORD = re.compile(r"[^\W\d_]{2,30}")
_STEMMER = PorterStemmer()
_NO_HEADERS = hash_words([])


@dataclass(frozen=True)
class NetworkFilter:
    columns: NDArray[np.intp]  # for each word its input, or FEATURES if it has none
    network: MLPClassifier | None  # None before there are labels

    def margins(self, vectors: Sequence[Vector]) -> Floats:
        if self.network is None or not vectors:
            return np.zeros(len(vectors), np.float32)
        chance = self.network.predict_proba(_inputs(self.columns, vectors))[:, 1]
        return np.asarray(2 * chance - 1, np.float32)


class Network:
    def encode(self, digests: Sequence[Digest]) -> list[Vector]:
        texts = (set(_WORD.findall(digest.body.decode(errors="ignore"))) for digest in digests)
        return [(_NO_HEADERS, hash_words(map(_stem, text - ENGLISH_STOP_WORDS))) for text in texts]

    def fit(self, examples: Examples, start: Filter | None) -> Work[Filter]:
        """With no validation mail given, every fifth label is held back to stop on."""
        validation = dict(list(examples.items())[4::5])
        training = {id: example for id, example in examples.items() if id not in validation}
        filter, _ = yield from self.fit_with_validation(training, validation or training, None)
        return filter

    def fit_with_validation(
        self, training: Examples, validation: Examples, start: Filter | None
    ) -> Work[tuple[Filter, float]]:
        columns = _best_words(training)
        if not training:
            return NetworkFilter(columns, None), 0.0
        (inputs, spam), (held, held_spam) = (
            (_inputs(columns, [e.vector for e in part.values()]), [e.spam for e in part.values()])
            for part in (training, validation)
        )
        network = MLPClassifier(
            (HIDDEN_UNITS,),
            activation="logistic",
            solver="sgd",
            learning_rate_init=LEARNING_RATE,
            momentum=MOMENTUM,
            nesterovs_momentum=False,
            batch_size=min(MINIBATCH, len(spam)),
            random_state=np.random.RandomState(0),
        )
        best, best_loss, best_epoch = network, np.inf, 0
        for epoch in range(MOST_EPOCHS):
            network.partial_fit(inputs, spam, classes=[False, True])
            loss = np.mean((network.predict_proba(held)[:, 1] - held_spam) ** 2)
            if loss < best_loss - 1e-4:
                best, best_loss, best_epoch = copy.deepcopy(network), loss, epoch
            elif epoch - best_epoch >= PATIENCE:
                break
            yield
        return NetworkFilter(columns, best), 0.0


@lru_cache(200_000)
def _stem(word: str) -> bytes:
    return str(_STEMMER.stem(word)).encode()


def _best_words(training: Examples) -> NDArray[np.intp]:
    """The stems that tell the classes apart best in the training mail, by chi-squared."""
    seen = np.zeros((2, WORD_WIDTH))
    for example in training.values():
        seen[int(example.spam), example.vector[BODY]] += 1
    (ham, spam), either = seen[:, 0], seen.sum(axis=0)
    strength = (seen[1] * ham - seen[0] * spam) ** 2 / np.maximum(either * (ham + spam - either), 1)
    columns = np.full(WORD_WIDTH, FEATURES)
    columns[np.argpartition(-strength, FEATURES)[:FEATURES]] = np.arange(FEATURES)
    return columns


def _inputs(columns: NDArray[np.intp], vectors: Sequence[Vector]) -> Floats:
    inputs = np.zeros((len(vectors), FEATURES + 1), np.float32)
    for row, vector in zip(inputs, vectors, strict=True):
        row[columns[vector[BODY]]] = 1
    return np.ascontiguousarray(inputs[:, :FEATURES])
