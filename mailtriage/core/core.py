"""The core: the one owner of what mail is where and what was decided.

It belongs to the thread that made it. Each event is dealt with quickly, and gives a new snapshot.
Long work is done elsewhere, from a snapshot, and its result comes back as an event.
"""

from dataclasses import replace
from typing import Self, assert_never

import numpy as np

from mailtriage.core import events
from mailtriage.core.decisions import Decisions
from mailtriage.core.pool import Pool
from mailtriage.core.questions import question_about
from mailtriage.core.setup import Setup
from mailtriage.core.snapshot import Model, Snapshot, with_marks_of
from mailtriage.core.storage import Storage
from mailtriage.core.undoing import Undoing
from mailtriage.store.entries import Entry, Pick
from mailtriage.store.saved_filter import load_filter


class Core:
    def __init__(self, setup: Setup) -> None:
        self.storage = Storage(setup.home, durable=setup.durable)
        decisions = Decisions().after(self.storage.store.entries_after(0))
        saved = load_filter(setup.home) if decisions.total else None
        self.snapshot = Snapshot(setup, decisions, Model(*saved) if saved else Model())
        self._undoing = Undoing(self.storage.store, decisions)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.storage.close()

    def apply(self, event: events.Event) -> Snapshot:
        """A label is on the disk when this returns. If it raises, nothing was saved."""
        snapshot = self._after(event, self.snapshot)
        if not snapshot.question and (question := snapshot.queue.next_question(snapshot.decisions)):
            snapshot = replace(snapshot, question=question)
        self.snapshot = snapshot
        return snapshot

    def _after(self, event: events.Event, now: Snapshot) -> Snapshot:
        match event:
            case events.Labelled():
                return self._label(event, now)
            case events.Undone(was_stray):
                return self._undo(self._with_new_entries(now), was_stray)
            case events.Redone():
                return self._redo(now)
            case events.Imported(messages, labels):
                entries = [Entry(filed.id, labels[filed.id], Pick.IMPORTED) for filed in messages]
                self.storage.store.record(entries, messages)
                return self._with_new_entries(now)
            case events.LabelsMayHaveChanged():
                return self._with_new_entries(now)
            case events.MailRead(reading, sources):
                setup = replace(now.setup, sources=sources) if sources else now.setup
                version = now.mail_version + 1
                return replace(
                    now, setup=setup, reading=reading, mail_version=version, settled_at=None
                )
            case events.PoolLoaded(pool, version):
                return replace(_with_pool(now, pool), pool_version=version)
            case events.Fitted(model):
                return replace(now, model=model, share_scored=0.0)
            case events.Scored(share, scores, queue):
                scores, queue = scores or now.scores, queue or now.queue
                return replace(now, share_scored=share, scores=scores, queue=queue)
            case events.Settled(inputs):
                return replace(now, settled_at=inputs, share_scored=1.0)
            case _:
                assert_never(event)

    def _label(self, event: events.Labelled, now: Snapshot) -> Snapshot:
        question, label = event.question, event.label
        estimate = now.scores.estimate.likely if now.scores.estimate else None
        lookalikes = [
            filed for id in event.lookalikes if (filed := self.storage.read(id, now.pool))
        ]
        step = (
            Entry(question.id, label, question.pick, question.margin, question.weight, estimate),
            *(Entry(filed.id, label, Pick.LOOKALIKE) for filed in lookalikes),
        )
        copies = [question.filed, *lookalikes] if label else []
        self._undoing.note_step(self.storage.store.record(step, copies))
        answered = now.question and any(entry.message == now.question.id for entry in step)
        shown = None if answered else now.question
        return replace(self._with_new_entries(now), question=shown, last_step=step)

    def _undo(self, now: Snapshot, was_stray: bool) -> Snapshot:
        """Take back the last step, and show its message again."""
        step = self._undoing.last_step(now.decisions)
        if not step:
            return replace(now, last_step=())
        first = step[0]
        question = question_about(first.message, self.storage, now.pool)
        if question:
            question = replace(question, pick=first.pick, margin=first.margin, weight=first.weight)
        self._undoing.undo(now.decisions, now.question, was_stray=was_stray)
        return replace(
            self._with_new_entries(now), question=question or now.question, last_step=step
        )

    def _redo(self, now: Snapshot) -> Snapshot:
        step, shown_before = self._undoing.redo()
        now = replace(self._with_new_entries(now), last_step=step)
        if now.question and any(entry.message == now.question.id for entry in step):
            still_open = shown_before and not now.decisions.is_decided(shown_before.id)
            return replace(now, question=shown_before if still_open else None)
        return now

    def _with_new_entries(self, now: Snapshot) -> Snapshot:
        """Whoever wrote them. The log is the truth, so the core's own entries are read back too."""
        store = self.storage.store
        entries = store.entries_after(now.decisions.seq)
        if not entries:
            return now
        if any(entry.pick is Pick.FORGET for entry in entries):  # earlier entries were erased
            decisions = Decisions().after(store.entries_after(0))
        else:
            decisions = now.decisions.after(entries)
        changed = {entry.message for entry in entries}
        ids = decisions.changed_since(now.decisions) if "" in changed else changed
        marks = with_marks_of(ids, now.marks, now.pool, decisions)
        return replace(now, decisions=decisions, marks=marks)


def _with_pool(now: Snapshot, pool: Pool) -> Snapshot:
    if pool is now.pool:
        return now
    marks = with_marks_of(
        now.decisions.histories, np.zeros(pool.size, np.int8), pool, now.decisions
    )
    # A question that was prepared for the next key may be about mail that has gone.
    return replace(now, pool=pool, marks=marks, queue=replace(now.queue, follow_ups={}))
