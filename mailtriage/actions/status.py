"""Counts, and what was skipped and why."""

from dataclasses import dataclass

from mailtriage.core.catching_up import score_pool
from mailtriage.core.core import Core
from mailtriage.learn.estimate import FEWEST_LABELS
from mailtriage.store.entries import Label


@dataclass(frozen=True)
class Status:
    """Its fields are the JSON."""

    mailboxes: list[str]
    messages: int
    copies: int
    duplicates: int
    labelled: dict[str, int]
    labelled_elsewhere: int
    predicted: dict[str, int]
    estimated_errors: int | None
    estimated_errors_range: tuple[int, int] | None
    skipped: dict[str, int]

    def lines(self) -> list[str]:
        labelled = _by_class(self.labelled)
        if self.labelled_elsewhere:
            labelled += f" ({self.labelled_elsewhere:,} of them not in these mailboxes)"
        rows = {
            "Mailboxes": ", ".join(self.mailboxes) or "none opened yet",
            "Messages": f"{self.messages:,}, from {self.copies:,} found",
            "Duplicates": f"{self.duplicates:,}",
            "Skipped": ", ".join(f"{n:,} {why}" for why, n in self.skipped.items()) or "none",
            "Labelled": labelled,
            "Predicted": _by_class(self.predicted)
            if all(self.labelled.values())
            else "nothing until both spam and ham are labelled",
            "Still wrong": "probably {:,} to {:,}".format(*self.estimated_errors_range)
            if self.estimated_errors_range
            else f"unknown until {FEWEST_LABELS} messages of both kinds are labelled",
        }
        return [f"{name:<12} {value}" for name, value in rows.items()]


def status(core: Core) -> Status:
    now = score_pool(core)
    pool, scores, sources = now.pool, now.scores, now.setup.sources
    predicted = {"spam": 0, "ham": 0}
    if scores.likely_spam is not None:
        predicted = {"spam": scores.likely_spam, "ham": scores.unlabelled - scores.likely_spam}
    estimate = scores.estimate
    return Status(
        mailboxes=[str(path) for path in sources.paths],
        messages=len(pool.rows),
        copies=pool.copies,
        duplicates=pool.copies - sum(pool.left_out.values()) - len(pool.rows),
        labelled={label.value: now.decisions.counts[label] for label in Label},
        labelled_elsewhere=now.decisions.total - (len(pool.rows) - scores.unlabelled),
        predicted=predicted,
        estimated_errors=estimate.likely if estimate else None,
        estimated_errors_range=(estimate.low, estimate.high) if estimate else None,
        skipped=dict(sorted({**pool.left_out, **sources.passed_over}.items())),
    )


def _by_class(counts: dict[str, int]) -> str:
    return f"{counts['spam']:,} spam, {counts['ham']:,} ham"
