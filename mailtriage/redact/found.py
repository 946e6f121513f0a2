"""Details that were found in a text, and putting stand-ins in their place."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

TAKEN = "\0"  # no cleaned text has it

Span = tuple[int, int, str]  # its start, its end, and its value in one spelling


class Found(NamedTuple):
    """Its stand-in is made, and counted, only if it is used."""

    start: int
    end: int
    replace: Callable[[], str]


def apart(found: Sequence[Found]) -> list[Found]:
    """Of those that overlap, the first."""
    kept: list[Found] = []
    for one in found:
        if not kept or one.start >= kept[-1].end:
            kept.append(one)
    return kept


def blotted_out(text: str, found: Sequence[Found]) -> str:
    """All else keeps its place."""
    parts, done = [], 0
    for start, end, _ in _in_order(found):
        parts += [text[done:start], TAKEN * (end - start)]
        done = end
    return "".join([*parts, text[done:]])


def replaced(whole: str, starts: Sequence[int], found: Sequence[Found]) -> list[str]:
    """Cut again at the starts. A stand-in goes in the piece where its detail began."""
    pieces, done, waiting = [], 0, _in_order(found)[::-1]
    for stop in starts[1:]:
        parts = []
        while waiting and waiting[-1].start < stop:
            start, end, replace = waiting.pop()
            parts += [whole[done:start], replace()]
            done = max(done, end)
        pieces.append("".join([*parts, whole[done:stop]]))
        done = max(done, stop)
    return pieces


def _in_order(found: Sequence[Found]) -> list[Found]:
    return sorted(found, key=attrgetter("start"))
