"""The core: the one owner of what mail is where and what was decided.

It belongs to the thread that made it. Each event is dealt with quickly, and gives a new snapshot.
Long work is done elsewhere, from a snapshot, and its result comes back as an event.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self, assert_never

from mailtriage.core import events
from mailtriage.core.coverage import Coverage
from mailtriage.core.decisions import Decisions, Step
from mailtriage.core.pool import Pool
from mailtriage.core.questions import Question, Queue, question_about
from mailtriage.core.setup import Setup
from mailtriage.core.snapshot import Model, Snapshot, Verdicts, with_marks_of
from mailtriage.core.storage import Storage
from mailtriage.core.undoing import Undoing
from mailtriage.learn.verdict import Caution
from mailtriage.store.entries import Entry, Pick
from mailtriage.store.label_store import FiledMessage
from mailtriage.store.rules import Rule
from mailtriage.store.saved_filter import load_filter
from mailtriage.store.settings import recall, save_caution


class Core:
    def __init__(self, setup: Setup) -> None:
        self.storage = Storage(setup.home, durable=setup.durable)
        decisions, _ = Decisions().caught_up(self.storage.store)
        saved = load_filter(setup.home) if decisions.total else None
        # The saved filter picks the first questions, until the labels have been learned again.
        model = Model(saved.filter if saved else None)
        pool, memory = Pool(coverage=Coverage(decisions.rules)), recall(setup.home)
        is_return = memory.mailboxes == tuple(map(str, setup.sources.paths))
        new_since = memory.newest_arrival if is_return else 0
        self.snapshot = Snapshot(setup, decisions, model, saved, pool=pool, new_since=new_since)
        self._undoing = Undoing(self.storage.store, decisions)
        self._ruled_away: dict[int, Question] = {}  # what each step of rules took off the screen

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
            case events.Marked(ids, label, step):
                found = self._read(ids, now)
                entries = [Entry(filed.id, label, Pick.MARKED) for filed in found]
                return self._record(entries, found, now, step)
            case events.Ruled(rules):
                return self._rule(rules, now)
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
            case events.ServerSwept():
                return replace(now, has_swept_server=True)
            case events.LabelsMayHaveChanged():
                return self._with_new_entries(now)
            case events.MovesFollowed(held):
                return replace(self._with_new_entries(now), held_moves=held)
            case events.MailRead(reading, sources):
                setup = replace(now.setup, sources=sources) if sources else now.setup
                version = now.mail_version + 1
                return replace(
                    now, setup=setup, reading=reading, mail_version=version, settled_at=None
                )
            case events.PoolLoaded(pool, version):
                pool = pool.under(now.decisions.rules, self.storage.index)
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
        lookalikes = self._read(event.lookalikes, now)
        entries = [
            Entry(question.id, label, question.pick, question.margin, question.weight, estimate),
            *(Entry(filed.id, label, Pick.LOOKALIKE) for filed in lookalikes),
        ]
        return self._record(entries, [question.filed, *lookalikes] if label else [], now)

    def _read(self, ids: Sequence[str], now: Snapshot) -> list[FiledMessage]:
        return [filed for id in ids if (filed := self.storage.read(id, now.pool))]

    def _record(
        self, entries: Sequence[Entry], copies: Sequence[FiledMessage], now: Snapshot, step: int = 0
    ) -> Snapshot:
        if entries:
            step = self.storage.store.record(entries, copies, step)
            self._undoing.note_step(step)
        shown = None if _answers(entries, now.question) else now.question
        now = self._with_new_entries(now)
        return replace(
            now, question=shown, last_step=now.decisions.steps.get(step, ()), last_rules=()
        )

    def _rule(self, rules: Sequence[Rule], now: Snapshot) -> Snapshot:
        step = self.storage.store.record_rules(rules)
        self._undoing.note_step(step)
        return self._after_rules(tuple(rules), self._with_new_entries(now))

    def _after_rules(self, rules: tuple[Rule, ...], now: Snapshot) -> Snapshot:
        shown = now.question
        if shown and isinstance(now.decisions.word_on(shown.id, shown.sender), Rule):
            _, (rule, *_) = self._undoing.last_step(now.decisions)
            self._ruled_away[rule.step], shown = shown, None
        return replace(now, question=shown, last_step=(), last_rules=rules)

    def _undo(self, now: Snapshot, was_stray: bool) -> Snapshot:
        """Take back the last step, and show its message again."""
        step, rules = self._undoing.last_step(now.decisions)
        if not step and not rules:
            return replace(now, last_step=(), last_rules=())
        question = self._ruled_away.get(rules[0].step) if rules else self._asked_in(step, now)
        self._undoing.undo(now.decisions, now.question, was_stray=was_stray)
        return replace(
            self._with_new_entries(now),
            question=question or now.question,
            last_step=step,
            last_rules=rules,
        )

    def _asked_in(self, step: Step, now: Snapshot) -> Question | None:
        first = step[0]
        if first.pick in (Pick.MARKED, Pick.MOVED):
            return None
        question = question_about(first.message, self.storage, now.pool)
        return question and replace(
            question, pick=first.pick, margin=first.margin, weight=first.weight
        )

    def _redo(self, now: Snapshot) -> Snapshot:
        step, rules, shown_before = self._undoing.redo()
        now = self._with_new_entries(now)
        if rules:
            return self._after_rules(rules, now)
        now = replace(now, last_step=step, last_rules=())
        if _answers(step, now.question):
            still_open = shown_before and shown_before.is_open(now.decisions)
            return replace(now, question=shown_before if still_open else None)
        return now

    def _with_new_entries(self, now: Snapshot) -> Snapshot:
        """Whoever wrote them. The log is the truth, so the core's own entries are read back too."""
        decisions, entries = now.decisions.caught_up(self.storage.store)
        if not entries:
            return now
        now = replace(now, decisions=decisions)
        self._undoing.note_moves({entry.step for entry in entries if entry.pick is Pick.MOVED})
        if decisions.rules is not now.pool.coverage.rules:  # also after an erasure
            return now.with_pool(now.pool.under(decisions.rules, self.storage.index))
        ids = {entry.message for entry in entries}
        return replace(now, marks=with_marks_of(ids, now.marks, now.pool, decisions))


def _answers(entries: Sequence[Entry], question: Question | None) -> bool:
    return question is not None and any(entry.message == question.id for entry in entries)


def _counted(now: Snapshot) -> Snapshot:
    is_ready = now.verdicts.filter and now.verdicts.filter.is_ready
    levels = {Caution.NORMAL, now.setup.caution} if is_ready else ()
    return replace(now, tallies={caution: now.tally_at(caution) for caution in levels})
