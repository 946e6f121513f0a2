"""Text as hashed runs of four bytes."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

WIDTH = 1 << 16
_SPREAD = np.uint32(0x9E3779B1)

T = TypeVar("T", bound=np.generic)


def gram_hashes(text: bytes) -> NDArray[np.uint32]:
    """The hash of the four bytes at each place in the text."""
    grams = np.ndarray((max(len(text) - 3, 0),), "<u4", text, strides=(1,))
    hashes: NDArray[np.uint32] = grams * _SPREAD
    hashes >>= 16
    return hashes


def without_repeats(values: NDArray[T]) -> NDArray[T]:
    """One of each run of equal values."""
    first = np.empty(len(values), bool)
    first[0] = True
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return values.compress(first)
