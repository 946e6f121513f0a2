"""Look-alikes: messages of one campaign, which a person can label in one step."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.digest import Digest
from mailtriage.learn.features import BODY, HEAD, Rows, Vector, block_products, combine

BODY_LIKENESS = 0.85
HEAD_LIKENESS = 0.3  # a forgery copies a good message's text, but not its route
SHORTEST_BODY = 40  # distinct 4-grams; "Re: thanks" is no campaign

_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_HALF = (1 << 31) - 1


def signature(digest: Digest) -> int:
    """Two MinHashes of the text. Look-alikes nearly always share one, and others seldom."""
    text = digest.body.ljust(8)
    grams = np.ndarray((len(text) - 7,), "<u8", text, strides=(1,)).copy()
    first, second = (int(grams[(grams * mixer).argmin()]) % _HALF for mixer in _MIXERS)
    return first << 31 | second


def candidates(signatures: Rows, own: int) -> NDArray[np.bool_]:
    differences = signatures ^ own
    shared: NDArray[np.bool_] = (differences & _HALF == 0) | (differences >> 31 == 0)
    return shared


def are_alike(vector: Vector, others: Sequence[Vector]) -> NDArray[np.bool_]:
    weights = combine([vector], [1.0])
    head, body = (block_products(weights[s], [other[s] for other in others]) for s in (HEAD, BODY))
    return (body >= BODY_LIKENESS) & (head >= HEAD_LIKENESS) & (len(vector[BODY]) >= SHORTEST_BODY)
