"""What the planner needs to know of Maildirs."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mailtriage.core.judging import Judged
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.copies import Location, read_copy
from mailtriage.mail.files import Kind
from mailtriage.mail.filing import reason_to_leave_out
from mailtriage.mail.roles import Role
from mailtriage.mail.sender import Sender
from mailtriage.sweep.last_word import is_later_key
from mailtriage.sweep.plan import SweepPlan
from mailtriage.sweep.planner import Planner
from mailtriage.sweep.scene import MailFile, Scene
from mailtriage.sweep.wholeness import Wholeness


class MaildirPlanner(Planner[MailFile]):
    def __init__(self, scene: Scene, to: str | None) -> None:
        super().__init__(scene.core, to)
        pool = self.now.pool
        self._scene, self._wholeness = scene, Wholeness(scene)
        self._chosen = set(scene.accounts.open_folders)
        self._flagged, self._answered = set(pool.flagged.tolist()), set(pool.answered.tolist())
        self._others = {n for n, folder in pool.folders.items() if folder.kind is not Kind.MAILDIR}
        self._stuck: set[int] = set()  # the rows of spam with a copy outside any Maildir

    def make(self, mail: Iterable[Judged]) -> SweepPlan[MailFile]:
        plan = super().make(mail)
        self.note("Spam that is not in a Maildir, and stays (use --account)", len(self._stuck))
        return plan

    def copies_of(self, judged: Judged) -> list[MailFile]:
        if self._others and judged.verdict is Verdict.SPAM and self._has_other_copy(judged):
            self._stuck.add(judged.row)
        return self._scene.files_of(judged.summary.id)

    def is_chosen(self, copy: MailFile) -> bool:
        return copy.folder in self._chosen

    def is_flagged(self, judged: Judged) -> bool:
        return judged.row in self._flagged

    def is_answered(self, judged: Judged) -> bool:
        return judged.row in self._answered

    def was_keyed_in_place(self, judged: Judged, copy: MailFile) -> bool:
        id = judged.summary.id
        last_move = self.last_word.last_move(id, copy)
        return is_later_key(self.now.decisions.entry_of(id), last_move, copy.path)

    def obstacle(self, copy: MailFile, target: Path) -> str:
        return self._scene.accounts.obstacle(copy.folder, target)

    def why_not_movable(self, copy: MailFile, target: Path) -> str:
        return self._wholeness.why_not_movable(copy, target)

    def sender_of(self, copy: MailFile) -> Sender | None:
        with suppress(FileNotFoundError):
            return read_copy(str(copy.folder), Location(copy.file)).message.sent_by
        return None

    def _has_other_copy(self, judged: Judged) -> bool:
        return any(
            copy.folder in self._others
            and not reason_to_leave_out(copy.state, Role.MAIL)
            and self.now.pool.role_of(copy) is Role.MAIL
            for copy in self._scene.core.storage.copies_of(judged.row, self.now.pool)
        )
