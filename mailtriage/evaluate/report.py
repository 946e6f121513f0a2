"""The report: one result, for the screen, the command line and a file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from mailtriage.core.catching_up import fit_filter, outlook_for
from mailtriage.core.core import Core
from mailtriage.core.evidence import STUDIED, Evidence, gather_evidence
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.sorted_mailbox import FEWEST_KEYS
from mailtriage.core.sorting import Sorting
from mailtriage.core.teaching import ENOUGH_LABELS
from mailtriage.core.vectors import SLICE, Vectors
from mailtriage.core.verdicts import evidence_that_teaches
from mailtriage.evaluate.answers import Answers, from_labels, from_mailbox
from mailtriage.evaluate.forecast import Age, Forecast, Future, ages, run_folds
from mailtriage.learn.estimate import Outlook
from mailtriage.learn.features import Rows
from mailtriage.learn.svm import Svm
from mailtriage.learn.verdict import Caution, Cutoffs
from mailtriage.learn.work import finish
from mailtriage.progress import OnStep
from mailtriage.store.entries import Pick, seq_of
from mailtriage.store.settings import recall

FEW_LABELS = 100
MOST_WRONG = 0.03  # of the verdicts, if they are to stand as answers


class Lack(StrEnum):
    """Why there is too little evidence."""

    LABELS = "labels"
    CHECKS = "checks"
    SORTING = "sorting"
    MAIL = "mail"
    MAILBOX = "mailbox"


@dataclass(frozen=True, eq=False)
class Report:
    answers: Answers
    outlook: Outlook
    caution: Caution
    is_of_hard_mail: bool  # the answers are mostly labels that the app picked for being hard
    other_mailboxes: tuple[str, ...]  # where the answers are from, if not from those that are open
    mailbox_size: int
    ruled: int  # of its messages, which are left out
    forecast: Forecast | None = None
    lack: Lack | None = None  # if there is no forecast
    ages: tuple[Age, ...] | None = None  # they follow a moment later

    @property
    def cutoffs(self) -> Cutoffs:
        return self.forecast.cutoffs.at(self.caution) if self.forecast else Cutoffs()

    @property
    def future(self) -> Future | None:
        return self.forecast.future(self.cutoffs) if self.forecast else None


def build_report(
    core: Core, on_step: OnStep, *, labels_only: bool = False, outlook: Outlook | None = None
) -> Iterator[Report]:
    """The forecast first, then again with the ages. The app has the open mailbox's `outlook`."""
    now = core.snapshot
    if not _has_learned_enough(now):
        now = fit_filter(core, lambda: on_step("Fitting", 0, 1))
    vectors = Vectors(core.storage.index, Svm(fits_often=False))
    teaching = finish(evidence_that_teaches(core.storage, now))
    evidence = teaching or finish(gather_evidence(core.storage, now.pool))
    if labels_only or not now.filter:
        outlook = now.early_outlook
    elif not outlook or evidence.pool is not now.pool:
        _read(vectors, evidence.studied, on_step)
        outlook = outlook_for(core, evidence, Sorting(vectors), vectors)
    lack = Lack.LABELS if labels_only else _lack(now, evidence, outlook, bool(teaching))
    if lack:
        answers = from_labels(core, imported_only=not labels_only)
    else:
        _read(vectors, evidence.studied, on_step)
        answers = from_mailbox(core, evidence, vectors)
    picks = [entry.pick for entry in now.decisions.labelled.values()]
    is_hard = labels_only and 2 * picks.count(Pick.UNCERTAIN) > len(picks)
    is_open = np.array_equal(evidence.pool.rows, now.pool.rows)
    others = () if is_open or labels_only else tuple(recall(now.setup.home).sorted_mailboxes)
    rows = evidence.pool.rows
    ruled = int(np.count_nonzero(evidence.pool.coverage.by_row[rows]))
    report = Report(answers, outlook, now.setup.caution, is_hard, others, len(rows) - ruled, ruled)
    if now.filter:
        sample = answers.thinned(STUDIED)
        _read(vectors, sample.rows, on_step)
        found = vectors.of(sample.rows.tolist())
        all_folds = tuple(run_folds(sample, found, partial(on_step, "Fold")))
        forecast = Forecast(all_folds, now.filter.cutoffs, _wrong_share(report))
        if forecast.has_both_classes:
            yield (report := replace(report, forecast=forecast))
            yield replace(report, ages=ages(forecast, found, report.cutoffs))
            return
    yield replace(report, answers=from_labels(core, imported_only=False), lack=lack or Lack.MAIL)


def _has_learned_enough(now: Snapshot) -> bool:
    """With very many labels a fit is slow, and the last few change no figure."""
    if not now.saved or now.decisions.total <= ENOUGH_LABELS:
        return False
    return 0 <= now.decisions.seq - seq_of(now.saved.revision) <= FEW_LABELS


def _lack(now: Snapshot, evidence: Evidence, outlook: Outlook, teaches: bool) -> Lack | None:
    """What keeps the verdicts from standing as answers."""
    keyed = now.decisions.keyed
    if not now.filter:
        return Lack.LABELS
    if not len(evidence.pool.rows):
        return Lack.MAILBOX if keyed else Lack.LABELS
    if not teaches and np.count_nonzero(evidence.pool.rows_of(keyed) == 0) >= FEWEST_KEYS:
        return Lack.MAIL  # what was sorted has gone, and no checks would bring it back
    if not outlook.estimate:
        return Lack.CHECKS
    is_sorted = outlook.estimate.likely <= max(MOST_WRONG * len(evidence.pool.rows), 1)
    return None if is_sorted else Lack.SORTING


def _wrong_share(report: Report) -> float:
    estimate = report.outlook.estimate
    if report.answers.labelled.all() or not estimate:
        return 0.0
    return estimate.likely / max(report.mailbox_size, 1)


def _read(vectors: Vectors, rows: Rows, on_step: OnStep) -> None:
    for slices, _ in enumerate(vectors.in_steps(rows)):
        on_step("Reading", slices * SLICE, len(rows))
