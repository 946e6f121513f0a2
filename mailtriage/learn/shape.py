"""How a message is written, apart from what it says: its capitals, digits, marks and lines.

"Hi Sam, 20% OFF!" has the shape "Aa Aa, 0% A!". A mailer keeps its shape when the words change.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np
from numpy.typing import NDArray

from mailtriage.learn.grams import gram_hashes, without_repeats

OPENING_CHARACTERS = 3000
CLOSING_CHARACTERS = 1000
HASH_BITS = 14  # 11 costs a twentieth more keys
LONGEST_GAP = 255

_KINDS = bytes.maketrans(
    f"{ascii_lowercase}{ascii_uppercase}{digits}".encode() + bytes(range(128, 256)),
    b"a" * 26 + b"A" * 26 + b"0" * 10 + b"\x80" * 128,
)


def shape(fields: Iterable[tuple[bytes, bytes]], text: str) -> bytes:
    """The distinct hashed 4-grams of the shape, as one byte each: the gap from the last."""
    if len(text) > OPENING_CHARACTERS + CLOSING_CHARACTERS:
        text = text[:OPENING_CHARACTERS] + text[-CLOSING_CHARACTERS:]
    lines = [b"%s:%s\n" % (name, value.translate(_KINDS)) for name, value in fields]
    written = b"".join([*lines, b"text:", text.encode().translate(_KINDS)])
    hashes = gram_hashes(without_repeats(np.frombuffer(written, np.uint8)).tobytes())
    seen = np.zeros(1 << HASH_BITS, bool)
    seen[(hashes >> (16 - HASH_BITS)).astype(np.intp)] = True  # the quickest type of index
    seen[::LONGEST_GAP] = True  # stepping stones, which `shape_hashes` drops
    places = seen.nonzero()[0].astype(np.uint8)
    return (places[1:] - places[:-1]).tobytes()


def shape_hashes(shapes: Sequence[bytes]) -> list[NDArray[np.uint16]]:
    """For many at once, which is three times as quick."""
    shapes = [gaps or b"\1" for gaps in shapes]
    lengths = np.fromiter(map(len, shapes), np.intp, len(shapes))
    ends = np.cumsum(lengths)
    # The sums wrap around, and so do the differences.
    places = np.frombuffer(b"".join(shapes), np.uint8).cumsum(dtype=np.uint16)
    places[ends[0] :] -= np.repeat(places[ends[:-1] - 1], lengths[1:])
    is_kept = places // LONGEST_GAP * LONGEST_GAP != places
    cuts = [0, *np.add.reduceat(is_kept, ends - lengths, dtype=np.intp).cumsum().tolist()]
    hashes = places.compress(is_kept)
    return [hashes[start:end] for start, end in pairwise(cuts)]
