"""Digests as vectors: hashed byte 4-grams, present or not, in three blocks of fixed length."""

import zlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.digest import Digest
from mailtriage.learn.grams import WIDTH, gram_hashes, without_repeats
from mailtriage.learn.shape import shape_hashes

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]
Block = NDArray[np.unsignedinteger]  # the distinct hashes; never empty
Vector = tuple[Block, ...]  # head, body and shape; the papers' filters have no shape

HEAD, BODY, SHAPE = 0, 1, 2
LENGTHS = (1.0, 1.0, 0.6)  # a longer shape saves no more keys, and ages worse
BLOCKS = len(LENGTHS)
SQUARED_LENGTH = sum(length**2 for length in LENGTHS)
WORD_WIDTH = 1 << 18
BATCH = 64  # messages handled together; more falls out of the processor's cache


def encode(digests: Sequence[Digest]) -> list[Vector]:
    vectors: list[Vector] = []
    for start in range(0, len(digests), BATCH):
        batch = digests[start : start + BATCH]
        blocks = _blocks([text for digest in batch for text in (digest.head, digest.body)])
        shapes = shape_hashes([digest.shape for digest in batch])
        vectors += zip(blocks[0::2], blocks[1::2], shapes, strict=True)
    return vectors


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
    keys = without_repeats(keys)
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
    """Each vector times weights with a row for each block."""
    total = np.zeros(len(vectors), np.float32)
    for length, row, blocks in zip(LENGTHS, weights, zip(*vectors, strict=True), strict=False):
        total += length * block_products(row, blocks)
    return total


def combine(vectors: Sequence[Vector], amounts: Sequence[float]) -> Floats:
    """A weighted sum of vectors, with a row for each block."""
    total = np.zeros((BLOCKS, WIDTH), np.float32)
    for vector, amount in zip(vectors, amounts, strict=True):
        if amount:
            for length, row, block in zip(LENGTHS, total, vector, strict=True):
                np.add.at(row, block, np.float32(amount * length / len(block) ** 0.5))
    return total


def as_matrix(vectors: Sequence[Vector]) -> "csr_array":
    """A row for each vector, with its blocks side by side."""
    from scipy.sparse import csr_array  # a tenth of a second, which a delivery must not spend

    blocks = [block for vector in vectors for block in vector]
    sizes = np.fromiter(map(len, blocks), np.int32, len(blocks))
    columns = np.frombuffer(b"".join(blocks), np.uint16).astype(np.int32)  # type: ignore[arg-type]
    columns += np.tile(np.arange(BLOCKS, dtype=np.int32) * WIDTH, len(vectors)).repeat(sizes)
    values = (np.tile(LENGTHS, len(vectors)) / np.sqrt(sizes)).astype(np.float32).repeat(sizes)
    starts = np.append(0, np.cumsum(sizes))[::BLOCKS].astype(np.int32)
    return csr_array((values, columns, starts), shape=(len(vectors), BLOCKS * WIDTH))


def likeness(vector: Vector, others: Sequence[Vector]) -> Floats:
    """The cosine of a vector with each of the others."""
    return products(combine([vector], [1 / SQUARED_LENGTH]), others)
