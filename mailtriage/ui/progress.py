"""How far the work has come, in words."""

import math
from collections.abc import Sequence

from textual.content import Content

from mailtriage.session.loop import Session
from mailtriage.store.label_store import Entry, Label
from mailtriage.store.watcher import Reading

_BARS = "▁▂▃▄▅▆▇█"
MARKS = {Label.SPAM: ("✗ spam", "$text-error"), Label.HAM: ("✓ ham ", "$text-success")}


def mark(label: Label | None) -> tuple[str, str]:
    return MARKS[label] if label else ("· skip", "$text-muted")


def activity(session: Session, reading: Reading) -> str:
    plan = session.plan
    if not reading.done and reading.found:
        return f"Reading {reading.read:,} of {reading.found:,}"
    if not plan.settled or plan.revision != session.labels.revision:
        return f"Refining {plan.refined:.0%}" if plan.pool.copies else "Reading"
    return "Up to date" if reading.done else "Looking for new mail"


def counts(session: Session) -> str:
    labelled = session.labels.counts
    total = len(session.plan.pool.rows)
    return f"{total:,} messages · {labelled[Label.SPAM]:,} spam, {labelled[Label.HAM]:,} ham"


def outlook(session: Session) -> str:
    labelled, estimate = session.labels.counts, session.plan.estimate
    if missing := [label for label in Label if not labelled[label]]:
        return f"Looking for the first {' and '.join(missing)}"
    if not estimate:
        return "Too early to count mistakes"
    return f"Probably {estimate.low:,} to {estimate.high:,} still wrong"


def is_done(session: Session, reading: Reading) -> bool:
    estimate = session.plan.estimate
    return reading.done and estimate is not None and not estimate.worth_more_keys


def history(session: Session) -> list[float]:
    """The estimate at each key, and now."""
    past = [step[0].estimate for step in session.labels.steps.values()]
    now = session.plan.estimate
    return [value for value in (*past, now and now.likely) if value is not None]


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


def step_line(step: Sequence[Entry], subject: str) -> Content:
    group = f"+{len(step) - 1} " * (len(step) > 1)
    return Content.assemble(mark(step[0].label), " ", group, subject or "(no subject)")
