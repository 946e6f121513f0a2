"""What has happened since the person was last here."""

from itertools import takewhile

import numpy as np

from mailtriage.core.snapshot import Snapshot
from mailtriage.learn.verdict import Verdict
from mailtriage.plurals import counted
from mailtriage.store.entries import Pick


def greeting(now: Snapshot, last_entry: int) -> str:
    new = now.new_mail()
    news = f"{counted(len(new), 'new message') if len(new) else 'No new messages'} since last time"
    if len(new) and now.filter:
        spam = np.count_nonzero(np.isin(new, now.given(Verdict.SPAM)))
        news = f"{len(new):,} new, {spam:,} spam, {len(now.new_in_doubt()):,} to check"
    moved = moves_learned(now, last_entry)
    learned = f" Learned from {counted(moved, 'move')}." if moved else ""
    return f"Welcome back. {news}.{learned}"


def moves_learned(now: Snapshot, last_entry: int) -> int:
    """Since that entry of the label log."""
    steps = reversed([*now.decisions.steps.values()]) if now.decisions.seq > last_entry else ()
    later = takewhile(lambda step: step[0].seq > last_entry, steps)
    return sum(len(step) for step in later if step[0].pick is Pick.MOVED)
