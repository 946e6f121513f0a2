"""For commands, which have no background thread: bringing a core up to date in one go."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mailtriage.core import events
from mailtriage.core.core import Core
from mailtriage.core.pool import load_pool
from mailtriage.core.snapshot import Model, Snapshot
from mailtriage.core.training import Trainer
from mailtriage.core.vectors import Vectors
from mailtriage.index.background import Reading
from mailtriage.index.indexer import OnProgress, update
from mailtriage.learn.features import Floats, Rows
from mailtriage.learn.linear import LinearFilter
from mailtriage.learn.svm import Svm
from mailtriage.learn.work import finish
from mailtriage.mail.sources import Sources
from mailtriage.store.locks import exclusive
from mailtriage.store.saved_filter import load_filter, save_filter


def read_mail(
    core: Core, on_progress: OnProgress = lambda read, found: None, sources: Sources | None = None
) -> Snapshot:
    """Read the open folders, or these in their place."""
    setup, index = core.snapshot.setup, core.storage.index
    setup = replace(setup, sources=sources) if sources else setup
    if setup.sources.paths or setup.sources.folders:
        update(index, setup.sources.folders, on_progress, workers=setup.workers)
    now = core.apply(events.MailRead(Reading(done=True), setup.sources))
    pool = load_pool(index, setup.sources.folders, setup.roles, now.pool)
    core.storage.finish_copies(pool)
    return core.apply(events.PoolLoaded(pool, now.mail_version))


def fit_filter(core: Core, while_waiting: Callable[[], None] = lambda: None) -> Snapshot:
    """If another process is fitting, wait for its filter and go on from that."""
    now = core.apply(events.LabelsMayHaveChanged())
    if now.model.revision == now.decisions.revision:
        return now
    with exclusive(now.setup.home.fit_lock, while_waiting):
        return fit_holding_lock(core, while_waiting)


def fit_holding_lock(core: Core, between_steps: Callable[[], None] = lambda: None) -> Snapshot:
    now = core.apply(events.LabelsMayHaveChanged())
    home, decisions = now.setup.home, now.decisions
    saved = load_filter(home)
    if saved and saved.revision == decisions.revision:
        return core.apply(events.Fitted(Model(*saved)))
    trainer = Trainer(core.storage, Vectors(core.storage.index, Svm(fits_often=False), keep=0))
    model = finish(trainer.fit(decisions, saved.filter if saved else None), between_steps)
    assert isinstance(model.filter, LinearFilter)
    save_filter(home, model.filter, model.revision)
    return core.apply(events.Fitted(model))


def score_pool(core: Core) -> Snapshot:
    """With the filter for all the labels."""
    now = fit_filter(core)
    margins = np.full(now.pool.size, np.nan, np.float32)
    if now.filter:
        margins[now.pool.rows] = margins_of(core, now.pool.rows)
    return core.apply(events.Scored(1.0, now.scores_from(margins)))


def margins_of(core: Core, rows: Rows) -> Floats:
    """The index keeps them, so that the next command with the same filter need not score again."""
    index, model = core.storage.index, core.snapshot.model
    assert model.filter
    known = index.saved_margins(model.revision)
    more = max(int(rows.max(initial=0)) + 1 - len(known), 0)
    known = np.pad(known, (0, more), constant_values=np.nan)
    missing = np.sort(rows[np.isnan(known[rows])])
    if len(missing):
        known[missing] = Vectors(index, Svm(), keep=0).margins(model.filter, missing.tolist())
        index.save_margins(model.revision, known)
    return known[rows]
