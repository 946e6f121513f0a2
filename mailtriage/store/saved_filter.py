"""The filter and its lesson on disk: a line of text, the weights, then the amounts. No pickle."""

import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mailtriage.learn.digest import VERSION
from mailtriage.learn.features import BLOCKS, Floats
from mailtriage.learn.grams import WIDTH
from mailtriage.learn.lesson import NO_LESSON, Lesson
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.verdict import Cutoffs, FilterStage
from mailtriage.store.home import Home, write_atomically

_FILTER_RELEASE = b"%d.5 " % VERSION  # count up the second number when the way of fitting changes
# A lesson cannot be made again, so it outlasts any change but one in the hashing of features.
_LESSON_RELEASE = b"lesson.1 "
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
    filter = saved.filter
    facts = [*saved[1:], filter.bias, filter.spam, filter.ham, *astuple(filter.cutoffs)]
    with suppress(OSError):  # without it the filter is only fitted again
        write_atomically(
            home.filter, _packed(_FILTER_RELEASE, facts, filter.weights, filter.support)
        )


def load_filter(home: Home) -> SavedFilter | None:
    """None if there is none, or it is damaged or from another release."""
    if not (found := _read(home.filter, _FILTER_RELEASE)):
        return None
    (revision, mailbox, studied, bias, spam, ham, low, high, stage), weights, support = found
    filter = LinearFilter(weights, bias, spam, ham, support, Cutoffs(low, high, FilterStage(stage)))
    return SavedFilter(filter, revision, mailbox, studied)


def save_lesson(home: Home, lesson: Lesson) -> None:
    if not lesson.amounts:
        home.lesson.unlink(missing_ok=True)
        return
    data = _packed(_LESSON_RELEASE, [lesson.was_sorted], lesson.weights, lesson.amounts)
    write_atomically(home.lesson, data, durable=True)


def load_lesson(home: Home) -> Lesson:
    """An empty one if there is none, or it is damaged."""
    if not (found := _read(home.lesson, _LESSON_RELEASE)):
        return NO_LESSON
    (was_sorted,), weights, amounts = found
    return Lesson(weights, amounts, was_sorted)


def _packed(
    release: bytes, facts: Sequence[object], weights: Floats, amounts: Mapping[str, float]
) -> bytes:
    arrays = weights.astype("<f4"), np.array([*amounts.values()], "<f8")
    line = release + json.dumps(facts).encode() + b"\n"
    data = b"".join([line, *map(np.ndarray.tobytes, arrays), " ".join(amounts).encode()])
    return b"%08x %d " % (zlib.crc32(data), len(amounts)) + data


def _read(path: Path, release: bytes) -> tuple[list[Any], Floats, dict[str, float]] | None:
    try:
        checksum, count, data = path.read_bytes().split(b" ", 2)
    except (OSError, ValueError):
        return None
    if checksum != b"%08x" % zlib.crc32(data) or not data.startswith(release):
        return None
    line, _, rest = data.removeprefix(release).partition(b"\n")
    weights = np.frombuffer(rest, "<f4", BLOCKS * WIDTH).reshape(BLOCKS, WIDTH)
    amounts = np.frombuffer(rest, "<f8", int(count), _WEIGHT_BYTES)
    ids = rest[_WEIGHT_BYTES + amounts.nbytes :].decode().split()
    return json.loads(line), weights, dict(zip(ids, amounts.tolist(), strict=True))
