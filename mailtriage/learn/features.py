"""Digests as vectors: hashed byte 4-grams, present or not, in two blocks of unit length."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.digest import Digest

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]
Block = NDArray[np.unsignedinteger]  # the distinct hashes; never empty
Vector = tuple[Block, Block]  # head and body

HEAD, BODY = 0, 1
WIDTH = 1 << 16
WORD_WIDTH = 1 << 18
BATCH = 64  # messages handled together; more falls out of the processor's cache
_SPREAD = np.uint32(0x9E3779B1)


def encode(digests: Sequence[Digest]) -> list[Vector]:
    vectors: list[Vector] = []
    for start in range(0, len(digests), BATCH):
        blocks = _blocks([text for digest in digests[start : start + BATCH] for text in digest])
        vectors += zip(blocks[0::2], blocks[1::2], strict=True)
    return vectors


def gram_hashes(text: bytes) -> NDArray[np.uint32]:
    """The hash of the four bytes at each place in the text."""
    grams = np.ndarray((max(len(text) - 3, 0),), "<u4", text, strides=(1,))
    hashes: NDArray[np.uint32] = grams * _SPREAD
    hashes >>= 16
    return hashes


def _blocks(texts: list[bytes]) -> list[Block]:
    texts = [text.ljust(4) for text in texts]
    lengths = np.array([len(text) for text in texts])
    keys = gram_hashes(b"".join(texts) + b"   ")
    ends = np.cumsum(lengths)
    for back in (1, 2, 3):  # a gram that runs into the next text becomes a repeat of its neighbour
        keys[ends - back] = keys[ends - 4]
    owners = np.arange(len(texts) + 1, dtype=np.uint32) << 16
    keys |= np.repeat(owners[:-1], lengths)
    keys.sort()
    first = np.empty(len(keys), bool)
    first[0] = True
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    keys = np.compress(first, keys)
    cuts = np.searchsorted(keys, owners).tolist()
    hashes = keys.astype(np.uint16)
    return [hashes[cuts[place] : cuts[place + 1]] for place in range(len(texts))]


def hash_words(words: Iterable[bytes]) -> Block:
    """For the papers' filters, which read words. Hash 0 is in every block."""
    hashes = np.fromiter(map(zlib.crc32, {b"", *words}), np.uint32)
    return np.unique(hashes % WORD_WIDTH)


def block_products(weights: Floats, blocks: Sequence[Block]) -> Floats:
    """Each block, scaled to unit length, times one row of weights."""
    products = np.empty(len(blocks), np.float32)
    for start in range(0, len(blocks), BATCH):
        batch = blocks[start : start + BATCH]
        lengths = np.fromiter(map(len, batch), np.intp, len(batch))
        hashes = np.frombuffer(b"".join(batch), batch[0].dtype)  # type: ignore[arg-type]
        terms = weights.take(hashes.astype(np.intp), mode="wrap")
        sums = np.add.reduceat(terms, np.cumsum(lengths) - lengths)
        products[start : start + BATCH] = sums / np.sqrt(lengths)
    return products


def products(weights: Floats, vectors: Sequence[Vector]) -> Floats:
    """Each vector times weights of shape (2, WIDTH)."""
    heads, bodies = ([vector[side] for vector in vectors] for side in (HEAD, BODY))
    return block_products(weights[HEAD], heads) + block_products(weights[BODY], bodies)


def combine(vectors: Sequence[Vector], amounts: Sequence[float]) -> Floats:
    """A weighted sum of vectors, of shape (2, WIDTH)."""
    total = np.zeros((2, WIDTH), np.float32)
    for vector, amount in zip(vectors, amounts, strict=True):
        if amount:
            for row, block in zip(total, vector, strict=True):
                np.add.at(row, block, np.float32(amount / len(block) ** 0.5))
    return total


def likeness(vector: Vector, others: Sequence[Vector]) -> Floats:
    """The cosine of a vector with each of the others."""
    return products(combine([vector], [0.5]), others)
