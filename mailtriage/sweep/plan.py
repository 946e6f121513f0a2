"""Which messages a sweep would move, where to, and why others stay."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from mailtriage.core.judging import Judged
from mailtriage.core.who_wins import rule_for
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.clean import one_line
from mailtriage.mail.copies import Location, read_copy
from mailtriage.mail.files import Kind
from mailtriage.mail.filing import reason_to_leave_out
from mailtriage.mail.roles import Role, fold, role_of
from mailtriage.store.rules import Rule
from mailtriage.sweep.last_word import LastWord
from mailtriage.sweep.scene import MailFile, Scene
from mailtriage.sweep.wholeness import Wholeness

NAMED = 20  # messages listed under each reason for staying

MOVED_BY_YOU = "you moved them there yourself. To move one anyway, label it again"
ON_BOTH_SIDES = "each has a copy both in Junk and outside it. Sync, or label it again"
ONLY_IN_VIEW = "they are only in All Mail, where a deletion can be final. Move them yourself"
PUT_IN_INBOX = "you moved them to the inbox yourself, which beats a rule"
FLAGGED = "they are flagged, which beats a rule to file"
COPY_ELSEWHERE = "each also has a copy in Junk, Trash or its rule's folder. Sync, or remove one"
OTHER_ROUTE = "the rule covers only another copy of each, such as one that came through a list"


class MoveKind(StrEnum):
    JUNK = "Spam"
    FILE = "Mail with a rule"
    RESCUE = "Good mail in Junk"


@dataclass(frozen=True)
class Move:
    judged: Judged
    source: MailFile
    target: Path
    kind: MoveKind

    @property
    def route(self) -> tuple[str, Path, Path]:
        return self.judged.summary.id, self.source.folder, self.target

    @property
    def target_name(self) -> str:
        account = self.source.account
        return (
            account.name_of(self.target)
            if self.target.is_relative_to(account.root)
            else self.target.name
        )


@dataclass(frozen=True)
class SweepPlan:
    to_junk: list[Move] = field(default_factory=list)
    filings: list[Move] = field(default_factory=list)  # from the inbox, by rules
    rescues: list[Move] = field(default_factory=list)  # good mail in Junk
    staying: dict[str, list[Judged]] = field(default_factory=lambda: defaultdict(list))  # by reason
    refusals: dict[str, int] = field(default_factory=lambda: defaultdict(int))  # of whole folders
    notes: list[str] = field(default_factory=list)

    @property
    def outgoing(self) -> list[Move]:
        """The moves that one yes approves. Rescues take another."""
        return [*self.to_junk, *self.filings]

    def least_sure_first(self) -> list[Move]:
        """The filter's verdicts, then the rules', then the labels."""

        def sureness(move: Move) -> tuple[bool, bool, float]:
            judged = move.judged
            return bool(judged.entry), bool(judged.word), abs(judged.margin or 0)

        return sorted((*self.outgoing, *self.rescues), key=sureness)

    def lines(self, *, with_messages: bool = True) -> list[str]:
        lines = []
        if not self.to_junk:
            held = self.staying or self.refusals
            lines.append("No spam will be moved." if held else "There is no spam to move.")
        bound: dict[tuple[MoveKind, Path], list[Judged]] = defaultdict(list)
        for move in (*self.outgoing, *self.rescues):
            bound[move.kind, move.target].append(move.judged)
        for (kind, target), messages in bound.items():
            lines.append(f"{kind}, to move to {one_line(str(target))}: {len(messages):,}")
            if not target.exists():
                lines.append("That folder does not exist yet, and will be made.")
            if with_messages:
                lines += [*map(_line, messages), ""]
        for reason, messages in self.staying.items():
            lines.append(f"Staying, as {reason}: {len(messages):,}")
            if with_messages:
                more = [f"  and {len(messages) - NAMED:,} more"] if len(messages) > NAMED else []
                lines += [*map(_line, messages[:NAMED]), *more, ""]
        return [*lines, *self.notes]

    def refusal_lines(self) -> list[str]:
        return [
            one_line(f"{count:,} cannot be moved. {reason}")
            for reason, count in self.refusals.items()
        ]


def _line(judged: Judged) -> str:
    why = "labelled" if judged.entry else "rule" if judged.word else f"{judged.score:.4f}"
    return f"  {why:<8}  {judged.summary.sender[:30]:<30}  {judged.summary.subject[:60]}"


def plan_sweep(scene: Scene, mail: Iterable[Judged], to: str | None) -> SweepPlan:
    """The person's moves must have been noticed."""
    return _Planner(scene, mail, to).plan


class _Planner:
    def __init__(self, scene: Scene, mail: Iterable[Judged], to: str | None) -> None:
        self.scene, self.to = scene, to
        self.last_word = LastWord(scene.journal, scene.core.snapshot.decisions)
        self.pool, self.wholeness = scene.core.snapshot.pool, Wholeness(scene)
        self.chosen = set(scene.accounts.open_folders)  # the others are only looked at
        self._flagged = set(self.pool.flagged.tolist())
        self._spellings: dict[str, str] = {}  # so that Bills and bills make one new folder
        self.plan = SweepPlan()
        self._fill(mail)

    def _fill(self, mail: Iterable[Judged]) -> None:
        pool = self.pool
        cared_for = set(np.union1d(pool.answered, pool.flagged).tolist())
        in_junk = set(pool.junk.tolist())
        spared = stuck = doubted = 0
        for judged in mail:
            if judged.verdict is Verdict.UNSURE and judged.likelier is Verdict.SPAM:
                doubted += judged.row not in in_junk
            if judged.folder:
                self._consider_filing(judged, judged.folder)
            junking = judged.verdict is Verdict.SPAM
            if not junking and not (judged.verdict is Verdict.HAM and judged.row in in_junk):
                continue
            files = self.scene.files_of(judged.summary.id)
            stuck += junking and self._has_mbox_copy(judged)
            if junking and not judged.entry and judged.row in cared_for:
                spared += any(file.role is Role.MAIL and file.is_filed for file in files)
                continue
            for account in dict.fromkeys(file.account for file in files):
                self._consider(judged, [f for f in files if f.account is account], junking)
        notes = {
            "Maybe spam, but staying until the filter is sure": doubted,
            "Like spam, but staying as flagged or answered": spared,
            "Spam that is not in a Maildir, and stays (use export)": stuck,
        }
        self.plan.notes.extend(f"{note}: {count:,}" for note, count in notes.items() if count)

    def _consider(self, judged: Judged, files: list[MailFile], junking: bool) -> None:
        """Plan for the copies of one message in one account."""
        id, account = judged.summary.id, files[0].account
        wrong_side = Role.MAIL if junking else Role.JUNK
        filed = [file for file in files if file.is_filed]
        misplaced = [f for f in filed if f.role is wrong_side and f.folder in self.chosen]
        has_arrived = any(file.role is not wrong_side for file in filed)
        if junking and all(file.in_view and file.folder in self.chosen for file in files):
            self._keep(judged, ONLY_IN_VIEW)
        if account.has_view:
            # The server has one message, so one move does it. Other copies go at the next sync.
            misplaced.sort(key=lambda file: file.folder != account.inbox)
            misplaced = [] if has_arrived and junking else misplaced[:1]
        for file in misplaced:
            target = account.destination(file.folder, self.to) if junking else account.inbox
            if target == file.folder:
                continue
            if self.last_word.forbids(id, file, junking=junking):
                self._keep(judged, MOVED_BY_YOU)
            elif has_arrived and not self.last_word.was_keyed_in_place(id, file):
                self._keep(judged, ON_BOTH_SIDES)
            elif not target:
                self.plan.refusals[f"No inbox was found beside {file.folder}."] += 1
            else:
                self._add(Move(judged, file, target, MoveKind.JUNK if junking else MoveKind.RESCUE))

    def _consider_filing(self, judged: Judged, folder: str) -> None:
        """Only from the inbox: the person chose any other place."""
        id = judged.summary.id
        files = self.scene.files_of(id)
        folder = self._spellings.setdefault(fold(folder), folder)
        for file in files:
            account = file.account
            if file.folder != account.inbox or file.folder not in self.chosen:
                continue
            target = account.destination(file.folder, folder)
            others = [other for other in files if other.account is account]
            if judged.row in self._flagged:
                self._keep(judged, FLAGGED)
            elif self.last_word.forbids_filing(id, file):
                self._keep(judged, PUT_IN_INBOX)
            elif any(o.folder == target or o.role in (Role.JUNK, Role.TRASH) for o in others):
                self._keep(judged, COPY_ELSEWHERE)
            elif role_of([account.name_of(target)], self.pool.overrides) is not Role.MAIL:
                self.plan.refusals[f"{target} is not for ordinary mail. Change its rule."] += 1
            else:
                self._add(Move(judged, file, target, MoveKind.FILE))

    def _add(self, move: Move) -> None:
        plan, judged = self.plan, move.judged
        is_by_rule = move.kind is MoveKind.FILE or isinstance(judged.word, Rule)
        if obstacle := self.scene.accounts.obstacle(move.source.folder, move.target):
            plan.refusals[obstacle] += 1
        elif reason := self.wholeness.why_not_movable(move.source, move.target):
            self._keep(judged, reason)
        elif is_by_rule and self._rule_for(move.source) != judged.rule:
            self._keep(judged, OTHER_ROUTE)
        else:
            lists = {MoveKind.JUNK: plan.to_junk, MoveKind.FILE: plan.filings}
            lists.get(move.kind, plan.rescues).append(move)

    def _keep(self, judged: Judged, reason: str) -> None:
        self.plan.staying[reason].append(judged)

    def _rule_for(self, file: MailFile) -> Rule | None:
        """Copies of one message differ in their list and DMARC headers, if one came direct."""
        with suppress(FileNotFoundError):
            sender = read_copy(str(file.folder), Location(file.file)).message.sent_by
            return rule_for(sender, self.scene.core.snapshot.decisions.rules)
        return None

    def _has_mbox_copy(self, judged: Judged) -> bool:
        return bool(self._other_folders) and any(
            copy.folder in self._other_folders
            and not reason_to_leave_out(copy.state, Role.MAIL)
            and self.pool.role_of(copy) is Role.MAIL
            for copy in self.scene.core.storage.copies_of(judged.row, self.pool)
        )

    @cached_property
    def _other_folders(self) -> set[int]:
        folders = self.pool.folders
        return {number for number, folder in folders.items() if folder.kind is not Kind.MAILDIR}
