"""Counts, and what was skipped and why."""

from dataclasses import dataclass

from mailtriage.learn.estimate import FEWEST_LABELS, estimate_errors
from mailtriage.session.verdicts import judge
from mailtriage.session.workspace import Workspace
from mailtriage.store.label_store import Label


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
        elsewhere = f" ({self.labelled_elsewhere:,} of them not in these mailboxes)"
        rows = {
            "Mailboxes": ", ".join(self.mailboxes) or "none opened yet",
            "Messages": f"{self.messages:,}, from {self.copies:,} found",
            "Duplicates": f"{self.duplicates:,}",
            "Skipped": ", ".join(f"{n:,} {why}" for why, n in self.skipped.items()) or "none",
            "Labelled": _by_class(self.labelled) + elsewhere * bool(self.labelled_elsewhere),
            "Predicted": _by_class(self.predicted)
            if all(self.labelled.values())
            else "nothing until both spam and ham are labelled",
            "Still wrong": "probably {:,} to {:,}".format(*self.estimated_errors_range)
            if self.estimated_errors_range
            else f"unknown until {FEWEST_LABELS} messages of both kinds are labelled",
        }
        return [f"{name:<12} {value}" for name, value in rows.items()]


def status(workspace: Workspace) -> Status:
    verdicts = judge(workspace)
    pool, labels, sources = verdicts.pool, workspace.labels, workspace.setup.sources
    unlabelled = verdicts.unlabelled
    predicted, estimate = {"spam": 0, "ham": 0}, None
    if verdicts.filter.is_ready:
        margins = verdicts.margins(unlabelled)
        predicted = {"spam": int((margins > 0).sum()), "ham": int((margins <= 0).sum())}
        if len(labels.current) >= FEWEST_LABELS:
            estimate = estimate_errors(margins, len(margins), labels.guesses())
    return Status(
        [str(path) for path in sources.paths],
        len(pool.rows),
        pool.copies,
        pool.copies - sum(pool.skipped.values()) - len(pool.rows),
        {label.value: labels.counts[label] for label in Label},
        len(labels.current) - (len(pool.rows) - len(unlabelled)),
        predicted,
        estimate.likely if estimate else None,
        (estimate.low, estimate.high) if estimate else None,
        dict(sorted({**pool.skipped, **sources.passed_over}.items())),
    )


def _by_class(counts: dict[str, int]) -> str:
    return f"{counts['spam']:,} spam, {counts['ham']:,} ham"
