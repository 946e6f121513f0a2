"""The entries of the label log."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Label(StrEnum):
    SPAM = "spam"
    HAM = "ham"


class Pick(StrEnum):
    """How a message came to be decided."""

    UNCERTAIN = "uncertain"
    CHECK = "check"
    RECHECK = "recheck"
    LOOKALIKE = "look-alike"
    CHOSEN = "chosen"
    MARKED = "marked"  # in a list, with others
    MOVED = "moved"  # by the person, in their mail program
    IMPORTED = "imported"
    UNDO = "undo"  # cancels the message's entry with the same step
    FORGET = "forget"  # says that entries were erased. Its weight is how many were answers of ham
    RULES = "rules"  # says only that the rules have changed


ASKED = (Pick.UNCERTAIN, Pick.CHECK, Pick.RECHECK)  # the app chose the message
IN_BULK = (Pick.LOOKALIKE, Pick.MARKED)  # one judgement on many messages


class Entry(NamedTuple):
    message: str
    label: Label | None  # None for a skip
    pick: Pick
    margin: float | None = None
    weight: float | None = None
    estimate: float | None = None
    # The store fills these in.
    step: int = 0
    seq: int = 0
    time: int = 0  # nanoseconds since 1970


History = tuple[Entry, ...]  # one message's entries that have not been undone, oldest first

NO_REVISION = "0-0"


def extended(history: History, entry: Entry) -> History:
    if entry.pick is Pick.UNDO:
        return tuple(earlier for earlier in history if earlier.step != entry.step)
    return (*history, entry)


def revision_after(entries: Sequence[Entry]) -> str:
    """Names the state of the log that ends with these entries."""
    return f"{entries[-1].seq}-{entries[-1].time}" if entries else NO_REVISION


def seq_of(revision: str) -> int:
    """Of the last entry in that state of the log."""
    return int(revision.partition("-")[0])
