"""The labelling loop that the app, the simulator and the tests all drive. No threads, no widgets.

Everything but `refine` is quick and belongs to one thread. `refine` may run in another: the two
share only the label store and the immutable plan.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mailtriage.errors import TriageError
from mailtriage.learn.sampling import Sampler
from mailtriage.learn.svm import Svm
from mailtriage.session.engine import Engine
from mailtriage.session.picker import prepare
from mailtriage.session.plan import Offer, Plan, check_is_due, recheck_is_due
from mailtriage.session.pool import Pool
from mailtriage.session.training import Vectors
from mailtriage.session.workspace import Setup, Workspace
from mailtriage.store.label_store import Entry, Label, Pick, StoredCopy, pack

GROUP_LIMIT = 1000  # look-alikes labelled in one step


@dataclass(frozen=True)
class _Undone:
    """All that redo needs: undo deletes the stored copies, and the mail may leave the mailbox."""

    entries: list[Entry]
    copies: list[StoredCopy]
    seq: int  # how far the log had come
    shown: Offer | None  # before the undo


class Session:
    def __init__(
        self,
        setup: Setup,
        *,
        sampler: Sampler | None = None,
        vectors: Vectors | None = None,
        seed: int | None = None,
        fixed_pool: Pool | None = None,
    ) -> None:
        self.workspace = Workspace(setup)
        self.labels = self.workspace.labels
        background = Workspace(setup)
        vectors = vectors or Vectors(background.index, Svm())
        self.engine = Engine(background, vectors, sampler or Sampler(), seed, fixed_pool)
        self._undoable = list(self.labels.steps)  # not the steps that another app takes meanwhile
        self._redoable: list[_Undone] = []
        self._retraced: set[int] = set()  # the steps that this session has undone or redone
        self._answered: tuple[str, Label] | None = None

    def close(self) -> None:
        self.workspace.close()
        self.engine.workspace.close()

    @property
    def plan(self) -> Plan:
        return self.engine.plan

    @property
    def current(self) -> Offer | None:
        return self.engine.on_screen

    def refine(self) -> bool:
        return self.engine.refine()

    def next(self) -> Offer | None:
        """The message to show. It stays the same until it is labelled, skipped or undone."""
        if not self.current:
            self.labels.refresh()
            self.engine.on_screen = next(self._best_offers(), None)
        return self.current

    def label(self, label: Label | None, lookalikes: Sequence[int] = ()) -> int:
        """Label the current message, or skip it. Gives the number of messages decided."""
        offer = self.current
        assert offer is not None
        self._answered = (offer.id, label) if label and not lookalikes else None
        return self.decide(offer, label, lookalikes)

    def decide(self, offer: Offer, label: Label | None, lookalikes: Sequence[int] = ()) -> int:
        estimate = self.plan.estimate and self.plan.estimate.likely
        entries = [Entry(offer.id, label, offer.pick, offer.margin, offer.weight, estimate)]
        copies = [offer.copy] if label else []
        for row, id in self.workspace.index.ids_of(lookalikes).items():
            if found := self.workspace.fetch(id, row):
                entries.append(Entry(id, label, Pick.LOOKALIKE))
                copies.append(found.for_store())
        self._record(entries, copies, None)
        self._redoable.clear()
        return len(entries)

    def undo(self, *, redoable: bool = True) -> list[Entry]:
        """Take back the last step, and show its message again. Gives what was taken back."""
        self.labels.refresh()
        self._undoable = [step for step in self._undoable if step in self.labels.steps]
        if not self._undoable:
            return []
        entries = self.labels.steps[self._undoable[-1]]
        first = entries[0]
        rows = self.workspace.rows_of_labelled([first.message])
        offer = self.offer(rows[first.message]) if rows else None
        seq = int(self.labels.revision.partition("-")[0])
        # A label that another program has since replaced must not come back on top of it.
        standing = [e for e in entries if not e.label or self.labels.current[e.message] == e]
        undone = _Undone(standing, self._stored_copies(standing), seq, self.current)
        self.workspace.store.undo(first.step, (entry.message for entry in entries))
        self._retraced.add(first.step)
        if redoable:
            self._redoable.append(undone)
        self.labels.refresh()
        self._answered = None
        if offer:
            self.engine.on_screen = replace(
                offer, pick=first.pick, margin=first.margin, weight=first.weight
            )
        return entries

    def redo(self) -> list[Entry]:
        """Bring back the step that was undone last, but for messages decided since. Gives it."""
        if not self._redoable:
            return []
        undone = self._redoable[-1]
        later, _, _ = self.workspace.store.entries_after(undone.seq)
        if any(entry.pick is Pick.FORGET for entry in later):
            self._redoable.clear()  # the log does not say what was erased
            raise TriageError("Messages were forgotten since, and this may be one of them.")
        decided = {entry.message for entry in later if entry.step not in self._retraced}
        entries = [entry for entry in undone.entries if entry.message not in decided]
        if not entries:
            self._redoable.pop()
            raise TriageError("Another program has decided that message since.")
        copies = [copy for copy in undone.copies if copy.message not in decided]
        self._retraced.add(self._record(entries, copies, undone.shown))
        self._redoable.pop()
        self._answered = None
        return entries

    def offer(self, row: int) -> Offer | None:
        """A message that the person chose."""
        return prepare(self.workspace, row)

    def lookalikes(self, offer: Offer) -> list[int]:
        """The rows of its look-alikes that have no label yet."""
        rows = self.workspace.lookalikes(offer.row, self.plan.pool, 3 * GROUP_LIMIT)
        ids = self.workspace.index.ids_of(rows)
        return [row for row, id in ids.items() if not self.labels.is_decided(id)][:GROUP_LIMIT]

    def _record(self, entries: list[Entry], copies: list[StoredCopy], then: Offer | None) -> int:
        """Save a step. If it decides the message on screen, `then` may take its place."""
        step = self.workspace.store.record(entries, copies)
        self._undoable.append(step)
        self.labels.refresh()
        if self.current and any(entry.message == self.current.id for entry in entries):
            self.engine.on_screen = then if then and not self.labels.is_decided(then.id) else None
        return step

    def _stored_copies(self, entries: Sequence[Entry]) -> list[StoredCopy]:
        copies = []
        for entry in entries:
            if entry.label and (stored := self.workspace.store.copy_of(entry.message)):
                raw, received, folder = stored
                copies.append(StoredCopy(entry.message, received, folder, pack(raw)))
        return copies

    def _best_offers(self) -> Iterator[Offer]:
        plan, labels = self.plan, self.labels
        doubted = plan.recheck
        due = recheck_is_due(labels)
        if due and doubted and labels.label_of(doubted.id) and doubted.id not in labels.rechecked():
            yield doubted
        check = plan.check if check_is_due(labels) else None
        answer = plan.answers.get(self._answered) if self._answered else None
        for offer in (check, answer, *plan.queue):
            if offer and not labels.is_decided(offer.id):
                yield offer
