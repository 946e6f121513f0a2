"""The ways of cutting labelled mail into folds (Fu et al.). Places count in arrival order."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mailtriage.learn.features import Rows


class Split(NamedTuple):
    training: Rows
    validation: Rows
    test: Rows


def chronological(count: int, k: int, v: int) -> Iterator[Split]:
    """2k - 1 blocks under a sliding window of k. The window's newest block is the test."""
    blocks = np.array_split(np.arange(count), 2 * k - 1)
    return (_split(blocks[first : first + k], v) for first in range(k))


def shuffled(count: int, k: int, v: int) -> Iterator[Split]:
    """Ordinary k-fold validation on all the mail: the paper's second experiment."""
    blocks = np.array_split(np.random.default_rng(0).permutation(count), k)
    return (_split(blocks[first:] + blocks[:first], v) for first in range(k))


def shuffled_windows(count: int, k: int, v: int) -> Iterator[Split]:
    """Each chronological window, shuffled: the first experiment, where only order differs."""
    random = np.random.default_rng(0)
    for split in chronological(count, k, v):
        sizes = np.cumsum([len(split.training), len(split.validation)])
        yield Split(*np.split(random.permutation(np.concatenate(split)), sizes))


def _split(blocks: list[Rows], v: int) -> Split:
    return Split(np.concatenate(blocks[: -v - 1]), np.concatenate(blocks[-v - 1 : -1]), blocks[-1])
