"""The saved lesson: the part of it that a fit keeps, and when it is erased."""

from collections.abc import Collection
from itertools import compress

import numpy as np

from mailtriage.core.decisions import Decisions
from mailtriage.core.pool import Pool
from mailtriage.core.vectors import Vectors
from mailtriage.learn.lesson import NO_LESSON, Lesson
from mailtriage.learn.work import Work
from mailtriage.store.home import Home
from mailtriage.store.saved_filter import load_lesson, save_lesson


def lesson_of_gone_mail(decisions: Decisions, pool: Pool, vectors: Vectors) -> Work[Lesson]:
    """Mail that is in the pool or has a label teaches afresh, so it is taken out."""
    lesson = load_lesson(vectors.index.home)
    ids = [*lesson.amounts]
    present = {*compress(ids, pool.rows_of(ids)), *filter(decisions.label_of, ids)}
    if len(present) == len(ids):
        return NO_LESSON
    rows = vectors.index.rows_of(sorted(present))
    found = yield from vectors.in_steps(np.array([*rows.values()], np.int64))
    return lesson.without(dict(zip(rows, found, strict=True)))


def forget_in_lesson(home: Home, ids: Collection[str], decisions: Decisions) -> None:
    """All of it goes. With much of its ham taken out, its spam would condemn all mail."""
    if decisions.has_lopsided_answers or not load_lesson(home).amounts.keys().isdisjoint(ids):
        save_lesson(home, NO_LESSON)
        home.filter.unlink(missing_ok=True)  # which holds the old lesson
