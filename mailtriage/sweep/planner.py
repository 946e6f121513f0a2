"""The rules by which a plan is made, for a Maildir and a server alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from mailtriage.core.core import Core
from mailtriage.core.judging import Judged
from mailtriage.core.who_wins import rule_for
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.roles import Role, fold, role_of
from mailtriage.mail.sender import Sender
from mailtriage.store.journal import Journal
from mailtriage.store.rules import Rule
from mailtriage.sweep.last_word import LastWord
from mailtriage.sweep.places import AnyAccount, AnyCopy, Target
from mailtriage.sweep.plan import Move, MoveKind, SweepPlan

C = TypeVar("C", bound=AnyCopy)

MOVED_BY_YOU = "they were moved there, and not by a sweep. To move one anyway, label it again"
ON_BOTH_SIDES = "each has a copy both in Junk and outside it. Sync, or label it again"
ONLY_IN_VIEW = "they are only in All Mail, where a deletion can be final. Move them yourself"
PUT_IN_INBOX = "you moved them to the inbox yourself, which beats a rule"
FLAGGED = "they are flagged, which beats a rule to file"
COPY_ELSEWHERE = "each also has a copy in Junk, Trash or its rule's folder. Sync, or remove one"
OTHER_ROUTE = "the rule covers only another copy of each, such as one that came through a list"

_THROWN_OUT = Role.JUNK, Role.TRASH


def is_maybe_spam(judged: Judged) -> bool:
    return judged.verdict is Verdict.UNSURE and judged.likelier is Verdict.SPAM


class Planner(ABC, Generic[C]):
    """It makes one plan. The person's moves must have been noticed."""

    def __init__(self, core: Core, to: str | None) -> None:
        self.now, self._to = core.snapshot, to
        self.last_word = LastWord(Journal(core.storage.store), self.now.decisions)
        self.plan: SweepPlan[C] = SweepPlan()
        self._in_junk = set(self.now.pool.junk.tolist())
        self._spellings: dict[str, str] = {}  # so that Bills and bills make one new folder
        for rule in self.now.decisions.rules.in_force.values():
            if rule.folder:
                self._spellings.setdefault(fold(rule.folder), rule.folder)
        self._targets: dict[tuple[AnyAccount, Path], Target] = {}

    @abstractmethod
    def copies_of(self, judged: Judged) -> Sequence[C]:
        """As they lie now, without those that are marked as deleted or as drafts."""

    @abstractmethod
    def is_flagged(self, judged: Judged) -> bool: ...

    @abstractmethod
    def is_answered(self, judged: Judged) -> bool: ...

    @abstractmethod
    def was_keyed_in_place(self, judged: Judged, copy: C) -> bool:
        """Whether it was labelled by key after it came to its folder."""

    @abstractmethod
    def obstacle(self, copy: C, target: Path) -> str:
        """Why no mail may move from its folder to that one, and what to do. Empty if it may."""

    @abstractmethod
    def why_not_movable(self, copy: C, target: Path) -> str: ...

    @abstractmethod
    def sender_of(self, copy: C) -> Sender | None:
        """Copies of one message differ in their list and DMARC headers, if one came direct."""

    def is_chosen(self, copy: C) -> bool:
        """False in a folder that is only looked at."""
        return True

    def may_be_in_junk(self, judged: Judged) -> bool:
        return judged.row in self._in_junk

    def make(self, mail: Iterable[Judged]) -> SweepPlan[C]:
        spared = doubted = 0
        for judged in mail:
            if is_maybe_spam(judged) and not self.may_be_in_junk(judged):
                doubted += 1
            if judged.folder:
                self._consider_filing(judged, judged.folder)
            junking = judged.verdict is Verdict.SPAM
            if not junking and not (judged.verdict is Verdict.HAM and self.may_be_in_junk(judged)):
                continue
            copies = self.copies_of(judged)
            is_cared_for = self.is_flagged(judged) or self.is_answered(judged)
            if junking and not judged.entry and is_cared_for:
                spared += any(copy.role is Role.MAIL and copy.is_filed for copy in copies)
                continue
            for account in dict.fromkeys(copy.account for copy in copies):
                self._consider(judged, [c for c in copies if c.account is account], junking)
        self.note("Maybe spam, but staying until the filter is sure", doubted)
        self.note("Like spam, but staying as flagged or answered", spared)
        return self.plan

    def note(self, what: str, count: int) -> None:
        if count:
            self.plan.notes.append(f"{what}: {count:,}")

    def _consider(self, judged: Judged, copies: list[C], junking: bool) -> None:
        """Plan for the copies of one message in one account."""
        id, account = judged.summary.id, copies[0].account
        wrong_side = Role.MAIL if junking else Role.JUNK
        filed = [copy for copy in copies if copy.is_filed]
        misplaced = [copy for copy in filed if copy.role is wrong_side and self.is_chosen(copy)]
        has_arrived = any(copy.role is not wrong_side for copy in filed)
        if junking and all(copy.in_view and self.is_chosen(copy) for copy in copies):
            self._keep(judged, ONLY_IN_VIEW)
        if account.has_view:
            # The server has one message, so one move does it. Other copies go at the next sync.
            misplaced.sort(key=lambda copy: copy.folder != account.inbox)
            misplaced = [] if has_arrived and junking else misplaced[:1]
        for copy in misplaced:
            target = account.destination(copy.folder, self._to) if junking else account.inbox
            if target == copy.folder:
                continue
            if self.last_word.forbids(id, copy, junking=junking):
                self._keep(judged, MOVED_BY_YOU)
            elif has_arrived and not self.was_keyed_in_place(judged, copy):
                self._keep(judged, ON_BOTH_SIDES)
            elif not target:
                self.plan.refusals[f"No inbox was found beside {copy.folder}."] += 1
            else:
                kind = MoveKind.JUNK if junking else MoveKind.RESCUE
                self._add_if_possible(Move(judged, copy, self._describe(account, target), kind))

    def _consider_filing(self, judged: Judged, folder: str) -> None:
        """Only from the inbox: the person chose any other place."""
        id, copies = judged.summary.id, self.copies_of(judged)
        folder = self._spellings.get(fold(folder), folder)
        for copy in copies:
            account = copy.account
            if copy.folder != account.inbox or not self.is_chosen(copy):
                continue
            target = self._describe(account, account.destination(copy.folder, folder))
            others = [other for other in copies if other.account is account]
            if self.is_flagged(judged):
                self._keep(judged, FLAGGED)
            elif self.last_word.forbids_filing(id, copy):
                self._keep(judged, PUT_IN_INBOX)
            elif any(o.folder == target.folder or o.role in _THROWN_OUT for o in others):
                self._keep(judged, COPY_ELSEWHERE)
            elif role_of([target.name], self.now.pool.overrides) is not Role.MAIL:
                refusal = f"{target.whereabouts} is not for ordinary mail. Change its rule."
                self.plan.refusals[refusal] += 1
            else:
                self._add_if_possible(Move(judged, copy, target, MoveKind.FILE))

    def _add_if_possible(self, move: Move[C]) -> None:
        plan, judged = self.plan, move.judged
        is_by_rule = move.kind is MoveKind.FILE or isinstance(judged.word, Rule)
        if obstacle := self.obstacle(move.source, move.target.folder):
            plan.refusals[obstacle] += 1
        elif reason := self.why_not_movable(move.source, move.target.folder):
            self._keep(judged, reason)
        elif is_by_rule and self._rule_for(move.source) != judged.rule:
            self._keep(judged, OTHER_ROUTE)
        else:
            plan.add(move)

    def _keep(self, judged: Judged, reason: str) -> None:
        self.plan.staying[reason].append(judged)

    def _rule_for(self, copy: C) -> Rule | None:
        sender = self.sender_of(copy)
        return rule_for(sender, self.now.decisions.rules) if sender else None

    def _describe(self, account: AnyAccount, folder: Path) -> Target:
        if (account, folder) not in self._targets:
            self._targets[account, folder] = account.describe(folder)
        return self._targets[account, folder]
