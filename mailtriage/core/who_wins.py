"""Whose word on a message counts. This is the only place that decides it.

Highest first: the person's latest act on that very message, an import, the filter.
"""

from mailtriage.learn.verdict import Cutoffs, Verdict
from mailtriage.store.entries import Entry, History, Pick


def entry_in_force(history: History) -> Entry | None:
    """The entry that gives a message its label. A key beats an import, even a later one."""
    imported = None
    for entry in reversed(history):
        if entry.label and entry.pick is not Pick.IMPORTED:
            return entry
        if entry.label and not imported:
            imported = entry
    return imported


def is_own_act(entry: Entry | None) -> bool:
    """Whether the label is one that no import can replace."""
    return entry is not None and entry.pick is not Pick.IMPORTED


def overrules_move(entry: Entry | None, last_entry_before_move: int) -> bool:
    """Whether the label is a later act of the person's than a move of the message."""
    return entry is not None and is_own_act(entry) and entry.seq > last_entry_before_move


def verdict_on(entry: Entry | None, cutoffs: Cutoffs, margin: float | None) -> Verdict:
    if entry and entry.label:
        return Verdict(entry.label)
    return cutoffs.verdict(margin)
