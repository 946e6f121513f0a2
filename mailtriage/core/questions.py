"""The messages that are ready to be asked about, and which of them comes next."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from mailtriage.core.decisions import Decisions
from mailtriage.core.pool import Pool
from mailtriage.core.storage import Storage
from mailtriage.mail.sender import Sender
from mailtriage.mail.view import View, view
from mailtriage.store.entries import Label, Pick
from mailtriage.store.label_store import FiledMessage

CHECK_EVERY, FIRST_CHECKS_EVERY = 10, 3  # keys; the first are those that an estimate needs
IN_A_ROW = 1
FIRST_CHECK = 60  # a younger filter is known to be wrong, and checking it would waste keys
SIDE_STEP_EVERY = 3  # keys, at most, for a question that is not about the least sure
RECHECK_EVERY = 12
FIRST_RECHECK = 45  # before this, there is too little other evidence to doubt a label
RECHECK_GAP = 4  # keys between two second looks, at least


class Reason(Enum):
    """Why a message is worth a key, where it is neither a check nor a second look."""

    DOUBT = auto()
    MISFILED = auto()  # its folder and the sorter disagree
    NEW_MAIL = auto()  # it came since the last visit
    NEW_KIND = auto()
    REGULAR = auto()  # from a sender or list whose mail might be lost
    LEFT_BEHIND = auto()  # probably spam, but a sweep would leave it


@dataclass(frozen=True)
class Question:
    """A message that is ready to be shown, and to be saved with its label."""

    filed: FiledMessage
    view: View
    pick: Pick = Pick.CHOSEN
    margin: float | None = None
    weight: float | None = None  # of a random check
    lookalikes: int = 0
    written_to: bool = False
    reason: Reason = Reason.DOUBT

    @property
    def id(self) -> str:
        return self.filed.id

    @property
    def sender(self) -> Sender:
        return self.filed.message.sent_by

    def is_open(self, decisions: Decisions) -> bool:
        """Whether no label, skip or rule has answered it."""
        if decisions.is_decided(self.id):
            return False
        return not decisions.rules.in_force or not decisions.word_on(self.id, self.sender)


@dataclass(frozen=True)
class Queue:
    questions: tuple[Question, ...] = ()  # best first
    # The best next question for each answer to the one on the screen, by its id and that answer.
    follow_ups: Mapping[tuple[str, Label], Question] = field(default_factory=dict)
    check: Question | None = None
    recheck: Question | None = None
    side_step: Question | None = None
    check_every: int = CHECK_EVERY
    side_step_every: int = SIDE_STEP_EVERY

    def next_question(self, decisions: Decisions) -> Question | None:
        return next(self._best_first(decisions), None)

    def with_follow_up(self, id: str, label: Label, question: Question | None) -> "Queue":
        follow_ups = {key: old for key, old in self.follow_ups.items() if key[0] == id}
        if question:
            follow_ups[id, label] = question
        return replace(self, follow_ups=follow_ups)

    def unanswered(self, decisions: Decisions) -> int:
        return sum(question.is_open(decisions) for question in self.questions)

    def _best_first(self, decisions: Decisions) -> Iterator[Question]:
        doubted = self.recheck
        still_in_doubt = (
            doubted and decisions.label_of(doubted.id) and not decisions.was_rechecked(doubted.id)
        )
        check = self.check if check_is_due(decisions, self.check_every) else None
        if check and check.is_open(decisions):
            yield check
        if doubted and still_in_doubt and recheck_is_due(decisions):
            yield doubted
        candidates: list[Question | None] = []
        if (len(decisions.answers) + 1) % self.side_step_every == 0:
            candidates.append(self.side_step)
        for last, *lookalikes in decisions.latest_steps(1):
            if last.label and not lookalikes:
                candidates.append(self.follow_ups.get((last.message, last.label)))
        for question in (*candidates, *self.questions):
            if question and question.is_open(decisions):
                yield question


def question_about(id: str, storage: Storage, pool: Pool) -> Question | None:
    """None if the message cannot be read just now."""
    filed = storage.read(id, pool)
    return Question(filed, view(filed.message)) if filed else None


def check_is_due(decisions: Decisions, every: int, keys_ahead: int = 0) -> bool:
    if every == IN_A_ROW:
        return True
    if len(decisions.steps) + keys_ahead + 1 < FIRST_CHECK:
        return False
    since_last = decisions.answers[-(every - 1 - keys_ahead) :]
    return all(answer.pick is not Pick.CHECK for answer in since_last)


def recheck_is_due(decisions: Decisions, keys_ahead: int = 0) -> bool:
    answers = decisions.answers
    done = sum(answer.pick is Pick.RECHECK for answer in answers)
    if len(decisions.steps) + keys_ahead + 1 < FIRST_RECHECK:
        return False
    if len(answers) + keys_ahead + 1 < RECHECK_EVERY * (done + 1):
        return False
    return all(answer.pick is not Pick.RECHECK for answer in answers[-RECHECK_GAP:])
