"""Choosing: from scored messages to the questions that are most worth a key."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.pool import Pool
from mailtriage.core.questions import Question, Reason, question_about
from mailtriage.core.snapshot import Mark, Scores, Snapshot
from mailtriage.core.storage import Storage
from mailtriage.core.vectors import Vectors
from mailtriage.learn.estimate import Need
from mailtriage.learn.features import Floats, Rows, Vector, likeness
from mailtriage.learn.learner import Examples
from mailtriage.learn.sampling import (
    SHORTLIST,
    SKETCH,
    least_sure,
    misfiling_doubts,
    most_settling,
    neighbourhood_for,
    sketch,
)
from mailtriage.learn.sorter import Sorter
from mailtriage.learn.verdict import Caution
from mailtriage.store.entries import Label, Pick

QUESTIONS_KEPT = 16  # prepared ones, each with its whole message
SKETCHES_KEPT = 4000
SIDE_STEPS_COMPARED = 60
LOOKALIKES_COUNTED = 300
SENDERS_SEARCHED = 2000
SETTLED_TOGETHER = 0.5  # a cosine
HINTED_KEYS = 10  # a hint that has not found its class by then is misleading
FRESH_KEYS = 4  # a label this recent is still in the person's mind
URGENT_SLIP_MARGIN = -0.6  # how firmly a label must be doubted while other keys still teach a lot

Key = TypeVar("Key", int, str)


class Chooser:
    def __init__(self, storage: Storage, vectors: Vectors, *, count_lookalikes: bool) -> None:
        self._storage, self._vectors = storage, vectors
        self._count_lookalikes = count_lookalikes
        self._pool = Pool()
        self._written_to: frozenset[str] = frozenset()
        self._prepared: dict[int, Question] = {}
        self._sketches: dict[int | str, Floats] = {}  # by row, or by id for a labelled message

    def questions(
        self,
        now: Snapshot,
        rows: Iterable[int],
        margins: Iterable[float | None],
        pick: Pick,
        count: int,
    ) -> list[Question]:
        """About the first of these messages that can be read."""
        ready = (
            replace(question, pick=pick, margin=margin)
            for row, margin in zip(rows, margins, strict=False)
            if (question := self._prepare(now, row))
        )
        return list(islice(ready, count))

    def most_worth_a_key(
        self, now: Snapshot, rows: Rows, margins: Floats, labelled: Examples, count: int
    ) -> list[Question]:
        folders = _folders_in_question(now, rows)
        doubts = misfiling_doubts(margins, folders)
        order = least_sure(doubts, neighbourhood_for(len(now.pool.rows)))
        # With one class only, the oddest message finds the other in half the keys of a typical one.
        if folders.any() or len({example.spam for example in labelled.values()}) != 1:
            known = self._sketches_of([*labelled], lambda ids: [labelled[id].vector for id in ids])
            doubtful = self._sketches_of(rows[order].tolist(), self._vectors.of)
            best = most_settling(doubts[order], doubtful, known)
            order = np.append(order[best], np.delete(order, best))  # in case the best have gone
        found = self.questions(
            now, rows[order].tolist(), margins[order].tolist(), Pick.UNCERTAIN, count
        )
        if folders.any():
            misfiled = rows[folders * margins < 0]
            for place in np.flatnonzero(np.isin(now.pool.rows_of(q.id for q in found), misfiled)):
                found[place] = replace(found[place], reason=Reason.MISFILED)
        if now.new_since:
            times = now.pool.received[now.pool.rows_of(question.id for question in found)]
            for place in np.flatnonzero(times > now.new_since):
                found[place] = replace(found[place], reason=Reason.NEW_MAIL)
        if now.decisions.missing_labels:  # there is no filter yet, so no margin is a guess
            found = [replace(question, margin=None) for question in found]
        return found

    def shortlist(self, now: Snapshot, rows: Rows, margins: Floats) -> Rows:
        """The messages that are worth scoring again at once, going by their last margins."""
        doubts = misfiling_doubts(margins, _folders_in_question(now, rows))
        return rows[least_sure(doubts, SHORTLIST)]

    def side_step(self, now: Snapshot, scores: Scores) -> Question | None:
        """What stands between the mailbox and done, and is not among the least sure."""
        rows, reason = now.marked(Mark.OPEN, among=now.model.new_kinds), Reason.NEW_KIND
        if not len(rows) and scores.outlook.need is Need.KINDS:
            rows, reason = now.marked(Mark.OPEN, among=scores.regulars), Reason.REGULAR
        normal = now.tallies.get(Caution.NORMAL)
        if scores.outlook.has_few_wrong and normal and not normal.leaves_inbox_clean:
            # The newest first, as mail teaches the filter only up to the newest that was asked.
            rows, reason = now.marked(Mark.OPEN, among=normal.left_behind), Reason.LEFT_BEHIND
            rows = rows[np.argsort(-now.pool.received[rows], kind="stable")]
        rows = rows[:SIDE_STEPS_COMPARED]
        if now.question and len(rows):  # the answer on the screen settles what is like it
            shown, *others = self._vectors.of(
                np.append(now.pool.rows_of([now.question.id]), rows).tolist()
            )
            rows = rows[likeness(shown, others) < SETTLED_TOGETHER]
        margins = self._vectors.margins(now.model.sorter, rows) if now.model.sorter else rows[:0]
        found = self.questions(now, rows.tolist(), margins.tolist(), Pick.UNCERTAIN, 1)
        return replace(found[0], reason=reason) if found else None

    def hints(self, now: Snapshot, open_rows: Rows) -> list[Question]:
        """For each class that has no label yet, a message whose place or sender suggests it."""
        if len(now.decisions.steps) >= HINTED_KEYS or isinstance(now.model.sorter, Sorter):
            return []
        self._follow(now.pool)
        hints = []
        for label in now.decisions.missing_labels:
            filed = now.pool.junk if label is Label.SPAM else now.pool.answered
            rows = open_rows[np.isin(open_rows, filed)][:5].tolist()
            if not rows and label is Label.HAM:
                rows = self._storage.sent_by(self._written_to, open_rows[:SENDERS_SEARCHED])
            hints += self.questions(now, rows, [None] * len(rows), Pick.UNCERTAIN, 1)
        return hints

    def second_look(self, now: Snapshot, scores: Scores) -> Question | None:
        """The label that the others contradict most."""
        passed = {step[0].message for step in now.decisions.latest_steps(FRESH_KEYS)}
        if now.question:
            passed.add(now.question.id)
        keys_teach = not scores.outlook.has_few_wrong
        doubted = [
            id for id, margin in now.model.doubted if margin < URGENT_SLIP_MARGIN or not keys_teach
        ]
        ids = [id for id in dict.fromkeys([*now.model.risky, *doubted]) if id not in passed]
        rows = self._storage.index.rows_of(ids).values()
        return next(iter(self.questions(now, rows, [None] * len(ids), Pick.RECHECK, 1)), None)

    def _follow(self, pool: Pool) -> None:
        if pool is not self._pool:
            if not np.array_equal(pool.sent, self._pool.sent):
                self._written_to = self._storage.people_written_to(pool)
            self._pool, self._prepared = pool, {}

    def _prepare(self, now: Snapshot, row: int) -> Question | None:
        self._follow(now.pool)
        question = self._prepared.pop(row, None) or self._read(now, row)
        if question:
            self._prepared[row] = question
            if len(self._prepared) > QUESTIONS_KEPT:
                del self._prepared[next(iter(self._prepared))]
        return question

    def _read(self, now: Snapshot, row: int) -> Question | None:
        id = self._storage.index.ids_of([row]).get(row)
        question = question_about(id, self._storage, now.pool) if id else None
        if not question:
            return None
        if self._count_lookalikes:
            alike = self._storage.lookalikes(row, now.pool, LOOKALIKES_COUNTED)
            question = replace(question, lookalikes=len(now.marked(Mark.OPEN, among=alike)))
        return replace(question, written_to=question.view.address.lower() in self._written_to)

    def _sketches_of(
        self, messages: Sequence[Key], vectors_of: Callable[[list[Key]], list[Vector]]
    ) -> Floats:
        if len(self._sketches) > SKETCHES_KEPT:
            self._sketches.clear()
        missing = [message for message in messages if message not in self._sketches]
        self._sketches.update(zip(missing, map(sketch, vectors_of(missing)), strict=True))
        return np.array([self._sketches[m] for m in messages], np.float32).reshape(-1, SKETCH)


def _folders_in_question(now: Snapshot, rows: Rows) -> NDArray[np.int8]:
    """The first keys go to likely misfilings, and so show how far the filing can be trusted."""
    sorter = now.model.sorter
    if len(now.decisions.steps) >= HINTED_KEYS or not isinstance(sorter, Sorter):
        return np.zeros(len(rows), np.int8)
    folders: NDArray[np.int8] = sorter.background.filing.of(rows)[0]
    return folders
