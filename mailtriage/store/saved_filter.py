"""The filter on disk: a line of text, the weights, then its support. A cache, and no pickle."""

import zlib
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mailtriage.learn.digest import VERSION
from mailtriage.learn.features import BLOCKS
from mailtriage.learn.grams import WIDTH
from mailtriage.learn.linear import LinearFilter
from mailtriage.store.home import Home, write_atomically

_WEIGHT_BYTES = 4 * BLOCKS * WIDTH


class SavedFilter(NamedTuple):
    filter: LinearFilter
    revision: str  # of the labels that it was fitted on


def save_filter(home: Home, filter: LinearFilter, revision: str) -> None:
    line = f"{VERSION} {revision} {filter.bias!r} {filter.spam} {filter.ham}\n"
    amounts = np.array([*filter.support.values()], "<f8")
    parts = (filter.weights.astype("<f4"), amounts)
    data = b"".join(
        [line.encode(), *map(np.ndarray.tobytes, parts), " ".join(filter.support).encode()]
    )
    with suppress(OSError):  # without it the filter is only fitted again
        write_atomically(home.filter, b"%08x %d " % (zlib.crc32(data), len(amounts)) + data)


def load_filter(home: Home) -> SavedFilter | None:
    """None if there is none, or it is damaged or from another release."""
    try:
        checksum, count, data = home.filter.read_bytes().split(b" ", 2)
    except (OSError, ValueError):
        return None
    if checksum != b"%08x" % zlib.crc32(data) or not data.startswith(b"%d " % VERSION):
        return None
    line, _, rest = data.partition(b"\n")
    _, revision, bias, spam, ham = line.decode().split()
    weights = np.frombuffer(rest, "<f4", BLOCKS * WIDTH).reshape(BLOCKS, WIDTH)
    amounts = np.frombuffer(rest, "<f8", int(count), _WEIGHT_BYTES)
    ids = rest[_WEIGHT_BYTES + amounts.nbytes :].decode().split()
    support = dict(zip(ids, amounts.tolist(), strict=True))
    return SavedFilter(LinearFilter(weights, float(bias), int(spam), int(ham), support), revision)
