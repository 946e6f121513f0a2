"""The core: the one owner of what mail is where and what was decided.

It belongs to the thread that made it. Each event is dealt with quickly, and gives a new snapshot.
Long work is done elsewhere, from a snapshot, and its result comes back as an event.
"""

from dataclasses import replace
from typing import Self, assert_never

from mailtriage.core import events
from mailtriage.core.decisions import Decisions
from mailtriage.core.questions import Queue, question_about
from mailtriage.core.setup import Setup
from mailtriage.core.snapshot import Model, Snapshot, Verdicts, with_marks_of
from mailtriage.core.storage import Storage
from mailtriage.core.undoing import Undoing
from mailtriage.learn.verdict import Caution
from mailtriage.store.entries import Entry, Pick
from mailtriage.store.saved_filter import load_filter
from mailtriage.store.settings import save_caution


class Core:
    def __init__(self, setup: Setup) -> None:
        self.storage = Storage(setup.home, durable=setup.durable)
        decisions = Decisions().after(self.storage.store.entries_after(0))
        saved = load_filter(setup.home) if decisions.total else None
        # The saved filter picks the first questions, until the labels have been learned again.
        self.snapshot = Snapshot(setup, decisions, Model(saved.filter if saved else None), saved)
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
            case events.CautionSet(caution):
                save_caution(now.setup.home, caution)
                return _counted(replace(now, setup=replace(now.setup, caution=caution)))
            case events.ChecksWanted():
                return replace(now, wants_checks=True, question=None, queue=Queue())
            case events.LabelsMayHaveChanged():
                return self._with_new_entries(now)
            case events.MailRead(reading, sources):
                setup = replace(now.setup, sources=sources) if sources else now.setup
                version = now.mail_version + 1
                return replace(
                    now, setup=setup, reading=reading, mail_version=version, settled_at=None
                )
            case events.PoolLoaded(pool, version):
                return replace(now.with_pool(pool), pool_version=version)
            case events.Fitted(model):
                return replace(now, model=model, share_scored=0.0)
            case events.Scored(share, scores, queue):
                scores, queue = scores or now.scores, queue or now.queue
                return replace(now, share_scored=share, scores=scores, queue=queue)
            case events.Taught(saved):
                return replace(now, saved=saved)
            case events.Judged(filter, margins):
                return _counted(replace(now, verdicts=Verdicts(filter, margins)))
            case events.Settled(inputs):
                return replace(now, settled_at=inputs, share_scored=1.0)
            case _:
                assert_never(event)

    def _label(self, event: events.Labelled, now: Snapshot) -> Snapshot:
        question, label = event.question, event.label
        estimate = now.estimate.likely if now.estimate else None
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


def _counted(now: Snapshot) -> Snapshot:
    is_ready = now.verdicts.filter and now.verdicts.filter.is_ready
    levels = {Caution.NORMAL, now.setup.caution} if is_ready else ()
    return replace(now, tallies={caution: now.tally_at(caution) for caution in levels})
