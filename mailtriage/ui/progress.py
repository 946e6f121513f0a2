"""How far the work has come, in words."""

import math
from collections.abc import Sequence

import numpy as np
from textual.content import Content

from mailtriage.core.snapshot import Snapshot
from mailtriage.plurals import counted
from mailtriage.store.entries import Entry, Label
from mailtriage.store.rules import Action, Rule

_BARS = "▁▂▃▄▅▆▇█"
_MARKS = {Label.SPAM: ("✗ spam", "$text-error"), Label.HAM: ("✓ ham ", "$text-success")}


def mark(label: Label | None) -> tuple[str, str]:
    return _MARKS[label] if label else ("· skip", "$text-muted")


def activity(now: Snapshot) -> str:
    reading = now.reading
    if reading.trouble:
        return "Waiting for the mailbox"
    if not reading.done and reading.found:
        return f"Reading {reading.read:,} of {reading.found:,}"
    if not now.is_settled:
        return f"Refining {now.share_scored:.0%}" if now.pool.copies else "Reading"
    return "Up to date" if reading.done else "Looking for new mail"


def counts(now: Snapshot) -> str:
    labelled, total = now.decisions.counts, counted(len(now.pool.rows), "message")
    return f"{total} · {labelled[Label.SPAM]:,} spam, {labelled[Label.HAM]:,} ham"


def outlook(now: Snapshot) -> str:
    estimate = now.estimate
    if missing := now.decisions.missing_labels:
        return f"Looking for the first {' and '.join(missing)}"
    if not estimate:
        return "Too early to count mistakes"
    return f"Probably {estimate.low:,} to {estimate.high:,} still wrong"


def history(now: Snapshot) -> list[float]:
    """The estimate at each key, and now."""
    past = [answer.estimate for answer in now.decisions.answers]
    latest = now.estimate.likely if now.estimate else None
    return [value for value in (*past, latest) if value is not None]


def plot(values: Sequence[float], width: int, height: int = 1) -> str:
    """Bars on a square-root scale, as the estimate falls through orders of magnitude."""
    if len(values) < 2:
        return ""
    count = min(width, len(values))
    roots = [math.sqrt(values[at * (len(values) - 1) // (count - 1)]) for at in range(count)]
    levels = [max(round(8 * height * value / (max(roots) or 1)), 1) for value in roots]
    return "\n".join(
        "".join(_BARS[min(level - 8 * row, 8) - 1] if level > 8 * row else " " for level in levels)
        for row in reversed(range(height))
    )


def whom(senders: Sequence[str]) -> str:
    return senders[0] if len(senders) == 1 else counted(len(senders), "sender")


def rules_line(rules: Sequence[Rule], now: Snapshot) -> Content:
    rule, in_force = rules[0], now.decisions.rules.in_force
    senders = whom([made.sender for made in rules])
    if rule.action is Action.REMOVE:
        return Content(f"No more rule for {senders}")
    seqs = [in_force[made.sender].seq for made in rules if made.sender in in_force]
    covered = np.count_nonzero(np.isin(now.pool.coverage.by_row[now.pool.rows], seqs))
    sign, colour = _MARKS[rule.label]
    doing = f"{sign[0]} {rule.doing}", colour
    return Content.assemble(
        doing, f": {counted(int(covered), 'message')} from {senders}, and all to come"
    )


def step_line(step: Sequence[Entry], subject: str) -> Content:
    group = f"+{len(step) - 1} " if len(step) > 1 else ""
    return Content.assemble(mark(step[0].label), " ", group, subject or "(no subject)")
