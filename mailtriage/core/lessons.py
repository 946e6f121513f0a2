"""Taking messages out of the saved lesson: those that teach afresh, or are to be forgotten."""

from collections.abc import Callable, Mapping
from itertools import compress

import numpy as np

from mailtriage.core.decisions import Decisions
from mailtriage.core.pool import Pool
from mailtriage.core.vectors import Vectors
from mailtriage.learn.digest import digest
from mailtriage.learn.features import encode
from mailtriage.learn.lesson import NO_LESSON, Lesson
from mailtriage.learn.work import Work
from mailtriage.mail.message import Message
from mailtriage.store.home import Home
from mailtriage.store.saved_filter import load_lesson, save_lesson

ReadMessage = Callable[[], Message | None]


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


def forget_in_lesson(home: Home, unwanted: Mapping[str, ReadMessage]) -> None:
    """Only a message itself tells its part of the sum. If it cannot be read, all must go."""
    lesson = load_lesson(home)
    if ids := sorted(lesson.amounts.keys() & unwanted):
        digests = [digest(message) for id in ids if (message := unwanted[id]())]
        if len(digests) == len(ids):
            save_lesson(home, lesson.without(dict(zip(ids, encode(digests), strict=True))))
        else:
            save_lesson(home, NO_LESSON)
        home.filter.unlink(missing_ok=True)  # which holds the old lesson
