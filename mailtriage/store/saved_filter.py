"""The filter on disk: a line of text, then the weights. A cache, and no pickle."""

import zlib
from contextlib import suppress

import numpy as np

from mailtriage.learn.digest import VERSION
from mailtriage.learn.grams import WIDTH
from mailtriage.learn.linear import LinearFilter
from mailtriage.store.home import Home, write_atomically


def save_filter(home: Home, filter: LinearFilter, revision: str) -> None:
    line = f"{VERSION} {revision} {filter.bias!r} {filter.spam} {filter.ham}\n"
    data = line.encode() + filter.weights.astype("<f4").tobytes()
    with suppress(OSError):  # without it the filter is only fitted again
        write_atomically(home.filter, b"%08x" % zlib.crc32(data) + data)


def load_filter(home: Home) -> tuple[LinearFilter, str] | None:
    """The filter and the revision of the labels that it was fitted on, if it is sound."""
    try:
        stored = home.filter.read_bytes()
    except OSError:
        return None
    checksum, data = stored[:8], stored[8:]
    if checksum != b"%08x" % zlib.crc32(data) or not data.startswith(b"%d " % VERSION):
        return None
    line, _, weights = data.partition(b"\n")
    _, revision, bias, spam, ham = line.decode().split()
    matrix = np.frombuffer(weights, "<f4").reshape(-1, WIDTH)
    return LinearFilter(matrix, float(bias), int(spam), int(ham)), revision
