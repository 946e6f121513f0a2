"""Counts, and what was skipped and why."""

from dataclasses import dataclass

import numpy as np

from mailtriage.core.catching_up import judge_pool
from mailtriage.core.core import Core
from mailtriage.core.snapshot import Mark
from mailtriage.learn.verdict import Verdict
from mailtriage.progress import OnProgress, untold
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
    verdicts: dict[str, int]  # on the mail without a label
    predicted: dict[str, int]  # the same mail by its likelier class, however slightly
    rules: int
    by_rule: dict[str, int]  # the part of the verdicts that they give
    good_in_junk: int
    moves_waiting: int  # for the person to say whether they are labels
    done: bool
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
            "Verdicts": _by_class(self.verdicts)
            if all(self.labelled.values()) or self.rules
            else "nothing until both spam and ham are labelled",
            "Still wrong": "probably {:,} to {:,}".format(*self.estimated_errors_range)
            if self.estimated_errors_range
            else "unknown until you have answered some random checks in the app",
            "Done": "yes" if self.done else "not yet",
        }
        if self.rules:
            rows["Rules"] = f"{self.rules:,}, which decide {_by_class(self.by_rule)}"
        if self.good_in_junk:
            rows["Good in Junk"] = f"{self.good_in_junk:,}"
        return [f"{name:<12} {value}" for name, value in rows.items()]


def status(core: Core, on_scoring: OnProgress = untold) -> Status:
    now = judge_pool(core, on_scoring)
    pool, sources = now.pool, now.setup.sources
    verdicts = {v.value: len(now.given(v, with_labels=False)) for v in Verdict}
    predicted, tally = {"spam": verdicts["spam"], "ham": verdicts["ham"]}, now.tally
    if tally:
        predicted = {"spam": tally.leaning_spam, "ham": sum(verdicts.values()) - tally.leaning_spam}
    by_rule = {"spam": len(now.marked(Mark.RULED_SPAM)), "ham": len(now.marked(Mark.RULED_HAM))}
    estimate = now.estimate
    return Status(
        mailboxes=[str(path) for path in sources.paths],
        messages=len(pool.rows),
        copies=pool.copies,
        duplicates=pool.copies - sum(pool.left_out.values()) - len(pool.rows),
        labelled={label.value: now.decisions.counts[label] for label in Label},
        labelled_elsewhere=int(np.count_nonzero(pool.rows_of(now.decisions.labelled) == 0)),
        verdicts=verdicts,
        predicted=predicted,
        rules=len(now.decisions.rules.in_force),
        by_rule=by_rule,
        good_in_junk=len(tally.good_in_junk) if tally else 0,
        moves_waiting=sum(now.held_moves.values()),
        done=now.is_done,
        estimated_errors=estimate.likely if estimate else None,
        estimated_errors_range=(estimate.low, estimate.high) if estimate else None,
        skipped=dict(sorted({**pool.left_out, **sources.passed_over}.items())),
    )


def _by_class(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
