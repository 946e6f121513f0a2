"""Why the filter thinks what it does: its real weights, shared out among the words."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from mailtriage.learn.digest import Digest
from mailtriage.learn.features import BODY, HEAD, LENGTHS, SHAPE, Floats, block_products
from mailtriage.learn.grams import gram_hashes
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.shape import shape_hashes

_WORD = re.compile(rb"[^ ]+ ?")
PUNCTUATION = ".,;:!?\"'()<>[]*"


class Clue(NamedTuple):
    text: str
    block: int
    push: float  # toward spam if positive. With the bias, all pushes add up to the margin


def clues(filter: LinearFilter, digest: Digest) -> list[Clue]:
    """From the strongest for ham to the strongest for spam."""
    pushes: dict[tuple[str, int], float] = defaultdict(float)
    for side in (HEAD, BODY):
        text = digest[side].ljust(4)
        by_byte = _byte_pushes(filter.weights[side], text)
        for word in _WORD.finditer(text):
            name = word[0].decode(errors="ignore").strip().strip(PUNCTUATION)
            pushes[name, side] += float(by_byte[word.start() : word.end()].sum())
    (layout,) = block_products(filter.weights[SHAPE], [shape_hashes(digest.shape)])
    pushes["(its layout)", SHAPE] = LENGTHS[SHAPE] * float(layout)
    return sorted((Clue(*key, push) for key, push in pushes.items()), key=lambda clue: clue.push)


def _byte_pushes(weights: Floats, text: bytes) -> Floats:
    """A 4-gram counts once, so its weight is split among its occurrences and their bytes."""
    hashes = gram_hashes(text)
    distinct, places, repeats = np.unique(hashes, return_inverse=True, return_counts=True)
    shares = weights[hashes] / repeats[places] / np.sqrt(len(distinct))
    return np.convolve(shares, np.full(4, 0.25)).astype(np.float32)
