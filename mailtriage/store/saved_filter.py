"""The filter on disk: a line of text, the weights, then its support. A cache, and no pickle."""

import json
import zlib
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mailtriage.learn.digest import VERSION
from mailtriage.learn.features import BLOCKS
from mailtriage.learn.grams import WIDTH
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.verdict import Cutoffs
from mailtriage.store.home import Home, write_atomically

_RELEASE = b"%d.2 " % VERSION  # count up the second number when the way of fitting changes
_WEIGHT_BYTES = 4 * BLOCKS * WIDTH


class SavedFilter(NamedTuple):
    filter: LinearFilter
    revision: str  # of the labels that it was fitted on
    mailbox: str = ""  # the fingerprint of the sorted mailbox that taught it, if one did
    studied: int = 0  # messages of that mailbox

    @property
    def name(self) -> str:
        return f"{self.revision} {self.mailbox}"


def save_filter(home: Home, saved: SavedFilter) -> None:
    filter, cutoffs = saved.filter, saved.filter.cutoffs
    facts = [*saved[1:], filter.bias, filter.spam, filter.ham, cutoffs.ham, cutoffs.spam]
    amounts = np.array([*filter.support.values()], "<f8")
    parts = (filter.weights.astype("<f4"), amounts)
    line = _RELEASE + json.dumps(facts).encode() + b"\n"
    data = b"".join([line, *map(np.ndarray.tobytes, parts), " ".join(filter.support).encode()])
    with suppress(OSError):  # without it the filter is only fitted again
        write_atomically(home.filter, b"%08x %d " % (zlib.crc32(data), len(amounts)) + data)


def load_filter(home: Home) -> SavedFilter | None:
    """None if there is none, or it is damaged or from another release."""
    try:
        checksum, count, data = home.filter.read_bytes().split(b" ", 2)
    except (OSError, ValueError):
        return None
    if checksum != b"%08x" % zlib.crc32(data) or not data.startswith(_RELEASE):
        return None
    line, _, rest = data.partition(b"\n")
    revision, mailbox, studied, bias, spam, ham, *cutoffs = json.loads(line[len(_RELEASE) :])
    weights = np.frombuffer(rest, "<f4", BLOCKS * WIDTH).reshape(BLOCKS, WIDTH)
    amounts = np.frombuffer(rest, "<f8", int(count), _WEIGHT_BYTES)
    ids = rest[_WEIGHT_BYTES + amounts.nbytes :].decode().split()
    support = dict(zip(ids, amounts.tolist(), strict=True))
    filter = LinearFilter(weights, bias, spam, ham, support, Cutoffs(*cutoffs))
    return SavedFilter(filter, revision, mailbox, studied)
