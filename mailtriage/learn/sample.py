"""What a sample of a mailbox shows without any label: which of its messages are alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.features import BLOCKS, LENGTHS, Floats, Rows, Vector, as_matrix
from mailtriage.learn.grams import WIDTH
from mailtriage.learn.work import Work

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

SMOOTHNESS = 2.0  # the ridge; 1 and 5 need about the same keys
BIAS = 0.3  # the square of the constant feature
COMMON = 0.05  # a 4-gram in this share of the sample is multiplied as a dense column
SMALL = 128  # messages, whose system is solved whole


class Consensus(NamedTuple):
    """What the sample's messages, each with an opinion, say of any message: a linear function.

    A message of the sample must not confirm itself, so it has a correction that removes its say.
    """

    amounts: Floats  # these and the next two are by place in the sample
    corrections: Floats
    margins: Floats  # corrected
    bias: float


class Likeness(NamedTuple):
    """One message beside each of the sample's."""

    plain: Floats  # products, as the labels' SVM takes them
    weighted: Floats  # with rare 4-grams counting for more
    cosines: Floats  # likewise


@dataclass(frozen=True, eq=False)
class Sample:
    matrix: "csc_array"  # a row for each message
    rarity: Floats  # of each 4-gram: what two messages gain by sharing it
    products: Floats  # of each two messages, with rare 4-grams counting for more
    inverse: Floats
    _likenesses: dict[str, Likeness] = field(default_factory=dict)

    def consensus(self, opinions: Floats) -> Consensus:
        """Kernel ridge regression on opinions from -1, ham, to 1, spam."""
        return self._consensus(opinions, self.inverse, np.arange(len(opinions)))

    def consensus_of_some(self, opinions: Floats, places: Rows) -> Consensus:
        """The other messages have no say, which is not the same as saying 0."""
        if len(places) == len(opinions):
            return self.consensus(opinions)
        return self._consensus(opinions, _inverse(self.products[np.ix_(places, places)]), places)

    def weights(self, consensus: Consensus) -> Floats:
        return np.asarray((self.matrix.T @ consensus.amounts) * self.rarity).reshape(BLOCKS, WIDTH)

    def likeness(self, id: str, vector: Vector) -> Likeness:
        """For a labelled message. It is kept, as every fit needs it."""
        if id not in self._likenesses:
            own = as_matrix([vector])
            rare = own.data * self.rarity[own.indices]
            shared = self.matrix[:, own.indices]
            plain, weighted = shared @ own.data, shared @ rare
            lengths = np.sqrt(self.products.diagonal() * (own.data @ rare))
            self._likenesses[id] = Likeness(plain, weighted, weighted / lengths)
        return self._likenesses[id]

    @cached_property
    def cosines(self) -> Floats:
        """Of each two messages, and 0 for a message with itself."""
        lengths = np.sqrt(self.products.diagonal())
        cosines = np.asarray(self.products / lengths / lengths[:, None], np.float32)
        np.fill_diagonal(cosines, 0)
        return cosines

    def _consensus(self, opinions: Floats, inverse: Floats, places: Rows) -> Consensus:
        amounts, corrections = np.zeros((2, len(opinions)), np.float32)
        amounts[places] = inverse @ opinions[places].astype(np.float32)
        corrections[places] = amounts[places] * (SMOOTHNESS - 1 / inverse.diagonal())
        bias = BIAS * float(amounts.sum())
        return Consensus(amounts, corrections, self.products @ amounts + bias + corrections, bias)


def build_sample(vectors: Sequence[Vector]) -> Work[Sample]:
    matrix = as_matrix(vectors)
    holders = np.bincount(matrix.indices, minlength=BLOCKS * WIDTH)
    rarity = _rarity(matrix, holders)
    by_gram = matrix.tocsc()
    del matrix  # each copy is 30 MB
    yield
    is_common = holders > COMMON * len(vectors)
    products = _products(by_gram, np.sqrt(rarity), is_common)
    yield
    return Sample(by_gram, rarity, products, _inverse(products))


def _products(matrix: "csc_array", scales: Floats, is_common: NDArray[np.bool_]) -> Floats:
    """Of each two rows, once each column is scaled."""
    from concurrent.futures import ThreadPoolExecutor

    rare = matrix[:, ~is_common]
    rare.data *= scales[~is_common].repeat(np.diff(rare.indptr))
    with ThreadPoolExecutor(1) as thread:  # neither product holds the interpreter
        of_rare = thread.submit(lambda: (rare @ rare.T).toarray())
        dense = matrix[:, is_common].toarray()
        dense *= scales[is_common]
        return np.asarray(dense @ dense.T + of_rare.result())


def _rarity(matrix: "csr_array", holders: NDArray[np.intp]) -> Floats:
    """The squared inverse document frequency, scaled so that each block keeps its mean length."""
    count = matrix.shape[0]
    rarity = ((np.log((count + 1) / (holders + 1)) + 1) ** 2).reshape(BLOCKS, WIDTH)
    squares = np.bincount(matrix.indices, matrix.data**2, BLOCKS * WIDTH).reshape(BLOCKS, WIDTH)
    scales = np.square(LENGTHS) * count / (squares * rarity).sum(axis=1)
    return np.asarray(rarity * scales[:, None], np.float32).ravel()


def _inverse(products: Floats) -> Floats:
    system = products + np.float32(BIAS)
    system[np.diag_indices_from(system)] += SMOOTHNESS
    factor = _inverse_cholesky(system)
    return factor.T @ factor


def _inverse_cholesky(system: Floats) -> Floats:
    """By halves. NumPy's own inverse is three times as slow, and SciPy's would stall a key."""
    if len(system) <= SMALL:
        return np.asarray(np.linalg.inv(np.linalg.cholesky(system)), np.float32)
    half = len(system) // 2
    first = _inverse_cholesky(system[:half, :half])
    below = system[half:, :half] @ first.T
    second = _inverse_cholesky(system[half:, half:] - below @ below.T)
    return np.block([[first, np.zeros_like(below.T)], [-second @ below @ first, second]])
