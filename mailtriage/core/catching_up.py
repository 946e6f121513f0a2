"""For commands, which have no background thread: bringing a core up to date in one go."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.evidence import STUDIED, Evidence, gather_evidence
from mailtriage.core.pool import load_pool
from mailtriage.core.snapshot import Model, Scores, Snapshot, margins_at
from mailtriage.core.sorting import Sorting
from mailtriage.core.teaching import ENOUGH_LABELS
from mailtriage.core.training import Trainer
from mailtriage.core.vectors import Vectors
from mailtriage.core.verdicts import evidence_that_teaches, fit_and_save, is_current
from mailtriage.index.background import Reading
from mailtriage.index.indexer import update
from mailtriage.index.records import Result
from mailtriage.index.survey import changed_among
from mailtriage.learn.estimate import Estimate, Need, Outlook
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.svm import Svm
from mailtriage.learn.work import finish
from mailtriage.mail.sources import Sources
from mailtriage.progress import OnProgress, untold
from mailtriage.store.locks import exclusive
from mailtriage.store.saved_filter import load_filter


def read_mail(
    core: Core,
    on_progress: OnProgress = untold,
    sources: Sources | None = None,
    touched: Collection[Path] | None = None,
) -> Snapshot:
    """Read the open folders, or these in their place.

    A caller that knows which were `touched` since the last reading saves a look at every file.
    """
    setup, index = core.snapshot.setup, core.storage.index
    setup = replace(setup, sources=sources) if sources else setup
    if setup.sources.paths or setup.sources.folders:
        folders = setup.sources.folders
        if touched is not None:
            folders = tuple(changed_among(index, folders, touched))
        update(index, folders, on_progress, workers=setup.workers, trusts_names=touched is not None)
    now = core.apply(events.MailRead(Reading(done=True), setup.sources))
    pool = finish(load_pool(index, setup.sources.folders, setup.roles, now.pool))
    core.storage.finish_copies(pool)
    return core.apply(events.PoolLoaded(pool, now.mail_version))


def fit_filter(core: Core, while_waiting: Callable[[], None] = lambda: None) -> Snapshot:
    """If another process is fitting, wait for its filter and go on from that."""
    now = core.apply(events.LabelsMayHaveChanged())
    if is_current(now.saved, now, finish(evidence_that_teaches(core.storage, now))):
        return now
    with exclusive(now.setup.home.fit_lock, while_waiting):
        return fit_holding_lock(core, while_waiting)


def fit_holding_lock(core: Core, between_steps: Callable[[], None] = lambda: None) -> Snapshot:
    now = core.apply(events.LabelsMayHaveChanged())
    if saved := load_filter(now.setup.home):
        now = core.apply(events.Taught(saved))
    evidence = finish(evidence_that_teaches(core.storage, now))
    if is_current(saved, now, evidence):
        return now
    vectors = Vectors(core.storage.index, Svm(fits_often=False), keep=STUDIED if evidence else 0)
    now, sorting = _learn_labels(core, vectors, between_steps), Sorting(vectors)
    saved = finish(fit_and_save(core.storage, now, evidence, sorting, vectors), between_steps)
    now = core.apply(events.Taught(saved))
    if evidence and now.filter:  # cheap now, and `status` would have to start again
        outlook_for(core, evidence, sorting, vectors)
    return now


def give_verdicts(core: Core, on_scoring: OnProgress = untold) -> Snapshot:
    now = fit_filter(core, lambda: on_scoring(0, 0))
    if not now.filter:
        return now
    margins = np.full(now.pool.size, np.nan, np.float32)
    margins[now.pool.rows] = margins_of(core, now.pool.rows, on_scoring=on_scoring)
    return core.apply(events.Judged(now.filter, margins))


def judge_pool(core: Core, on_scoring: OnProgress = untold) -> Snapshot:
    """With every verdict counted, and the estimate of how many are wrong."""
    give_verdicts(core, on_scoring)
    return estimate_pool(core)


def estimate_pool(core: Core) -> Snapshot:
    """How many of its verdicts are wrong. The filter must have been fitted."""
    now, outlook = core.snapshot, Outlook()
    if now.filter:
        vectors = Vectors(core.storage.index, Svm(fits_often=False), keep=0)
        evidence = finish(gather_evidence(core.storage, now.pool))
        outlook = outlook_for(core, evidence, Sorting(vectors), vectors)
    return core.apply(events.Scored(1.0, Scores(unlabelled=len(now.unlabelled()), outlook=outlook)))


def margins_of(
    core: Core, rows: Rows, vectors: Vectors | None = None, on_scoring: OnProgress = untold
) -> Floats:
    """The index keeps them, so that the next command with the same filter need not score again."""
    index, saved = core.storage.index, core.snapshot.saved
    assert saved
    known = index.results(Result.MARGINS, saved.name)
    known = margins_at(known, np.arange(max(len(known), int(rows.max(initial=0)) + 1)))
    missing = np.sort(rows[np.isnan(known[rows])])
    if len(missing):
        if vectors:
            known[missing] = vectors.margins(saved.filter, missing)
        else:
            known[missing] = Vectors(index, Svm()).margins_of_many(
                saved.filter, missing, on_scoring
            )
        index.save_results(Result.MARGINS, saved.name, known)
    return known[rows]


def _learn_labels(core: Core, vectors: Vectors, between_steps: Callable[[], None]) -> Snapshot:
    now = core.snapshot
    if now.model.revision == now.decisions.revision:
        return now
    start = Model(now.saved.filter if now.saved else None)
    fitting = Trainer(core.storage, vectors).fit(now.decisions, start)
    return core.apply(events.Fitted(finish(fitting, between_steps)))


def outlook_for(core: Core, evidence: Evidence, sorting: Sorting, vectors: Vectors) -> Outlook:
    """For the mailbox of the evidence. The index keeps the last one."""
    index, now = core.storage.index, core.snapshot
    fitted = now.saved.revision if now.saved else ""
    name = f"{now.decisions.revision} {fitted} {evidence.fingerprint} {len(evidence.pool.rows)}"
    there = now.with_pool(evidence.pool)
    early = there.early_outlook
    awaits_checks = early.checks_needed and len(there.unlabelled())
    if awaits_checks or not there.can_have_estimate:  # so the slow sorter would add nothing
        return early
    if len(kept := index.results(Result.ESTIMATE, name)):
        need, checks_needed, *estimate = map(int, kept)
        return Outlook(Need(need), checks_needed, Estimate(*estimate) if estimate else None)
    if now.decisions.total > ENOUGH_LABELS:  # the filter is then the sorter too
        model = Model(now.filter, now.decisions.revision, studied=evidence.studied)
    else:
        now = _learn_labels(core, vectors, lambda: None)
        model = finish(sorting.with_sorter(now.model, now.decisions, evidence))
    assert model.sorter
    there = replace(there, model=model)
    margins = np.full(evidence.pool.size, np.nan, np.float32)
    rows = there.unlabelled(among=evidence.studied)
    margins[rows] = vectors.margins(model.sorter, rows)
    outlook = there.scores_from(margins).outlook
    facts = [outlook.need, outlook.checks_needed, *(outlook.estimate or ())]
    index.save_results(Result.ESTIMATE, name, np.array(facts, np.float32))
    return outlook
