"""What the planner needs to know of a server: the local mail, found there as it is now."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from mailtriage.core.judging import Judged
from mailtriage.core.who_wins import is_by_key, is_own_act, overrules_move
from mailtriage.imap.finding import Candidate, clue_to, outline_of
from mailtriage.imap.notes import Note
from mailtriage.imap.scene import ServerCopy, ServerScene, Sought
from mailtriage.learn.verdict import Verdict
from mailtriage.mail.filing import folder_names
from mailtriage.mail.roles import Role, is_view, role_of
from mailtriage.mail.sender import Sender
from mailtriage.store.entries import Entry
from mailtriage.store.journal import JournalEntry, Stage
from mailtriage.sweep.plan import SweepPlan
from mailtriage.sweep.planner import Planner, is_maybe_spam

OWN_COPY = "they are copies that you have made in other folders"
UNPROVEN = "they could not be read on the server just now"

_ARCHIVED = Path()  # no folder has this name
_GONE = {rb"\deleted", rb"\draft"}


class ServerPlanner(Planner[ServerCopy]):
    def __init__(self, scene: ServerScene, to: str | None) -> None:
        super().__init__(scene.core, to)
        self._scene, self._account = scene, scene.account
        self._junked = set(scene.journal.ever_moved(junked=True, account=scene.account.server.key))
        self._copies: dict[str, list[ServerCopy]] = {}
        self._known_places: dict[str, set[Path | Role]] = {}  # in which each has ever been seen
        self._counterparts = cache(self._find_counterparts)
        self._not_found = 0

    def look_for(self, mail: Iterable[Judged]) -> list[Judged]:
        """Find those that might move. Gives them, and the others that a plan counts."""
        wanted, doubted = {}, []
        for judged in mail:
            if self._may_move(judged):
                wanted[judged.summary.id] = judged
            elif is_maybe_spam(judged):
                doubted.append(judged)
        self._find(wanted)
        moves = (self._move_by_person(wanted[id]) for id in self._copies)
        self._scene.journal.save(filter(None, moves))
        return [*wanted.values(), *doubted]

    def _find(self, wanted: Mapping[str, Judged]) -> None:
        scene = self._scene
        sought: list[Sought] = []
        for judged in wanted.values():
            scene.finder.on_step("Reading", len(sought), len(wanted))
            sought += self._sought(judged)
        found = scene.find(
            sought, scene.real_folders, lambda s, c: self._is_astray(wanted[s.id], c)
        )
        views = {f.path for f in self._account.folders.values() if rb"\all" in f.flags}
        if not scene.put_off:
            found |= scene.find([s for s in sought if s.id not in found], views, lambda *_: False)
        for id, copies in found.items():
            self._copies[id] = [copy for copy in copies if not copy.candidate.flags & _GONE]
        self._not_found = sum(not self._copies.get(id) for id in wanted) - scene.put_off

    def make(self, mail: Iterable[Judged]) -> SweepPlan[ServerCopy]:
        plan = super().make(mail)
        self.note("Not found on the server", self._not_found)
        self.note("Left for tomorrow, as Gmail limits downloads", self._scene.put_off)
        if self._account.is_gmail and plan.to_junk:
            plan.notes.append("Gmail deletes what has lain in Spam for 30 days.")
        return plan

    def copies_of(self, judged: Judged) -> Sequence[ServerCopy]:
        return self._copies.get(judged.summary.id, ())

    def may_be_in_junk(self, judged: Judged) -> bool:
        return super().may_be_in_junk(judged) or judged.summary.id in self._junked

    def is_flagged(self, judged: Judged) -> bool:
        return any(rb"\flagged" in copy.candidate.flags for copy in self.copies_of(judged))

    def is_answered(self, judged: Judged) -> bool:
        return any(rb"\answered" in copy.candidate.flags for copy in self.copies_of(judged))

    def was_keyed_in_place(self, judged: Judged, copy: ServerCopy) -> bool:
        last = self.last_word.last_move(judged.summary.id, copy)
        return overrules_move(judged.entry, last.after_label if last else 0)

    def obstacle(self, copy: ServerCopy, target: Path) -> str:
        folder = self._account.folders.get(target)
        if folder and folder.is_view:
            where = self._account.describe(target).whereabouts
            return f"{where} only shows mail that is in other folders. Choose another."
        return ""

    def why_not_movable(self, copy: ServerCopy, target: Path) -> str:
        if self._known_places[copy.sought.id].isdisjoint([copy.folder, copy.role]):
            return OWN_COPY
        return "" if copy.content else UNPROVEN

    def sender_of(self, copy: ServerCopy) -> Sender | None:
        return copy.content.sender if copy.content else None

    def _may_move(self, judged: Judged) -> bool:
        if judged.verdict is Verdict.SPAM:  # outside Junk, it is where the person put it
            return is_by_key(judged.entry) or bool(self._local_places(judged) - {Role.JUNK})
        return bool(judged.folder) or (
            judged.verdict is Verdict.HAM and self.may_be_in_junk(judged)
        )

    def _is_astray(self, judged: Judged, candidates: Sequence[Candidate]) -> bool:
        """Mail that is where it belongs need not be downloaded at every sweep."""
        wrong_side = Role.MAIL if judged.verdict is Verdict.SPAM else Role.JUNK
        folders = [self._account.folders[candidate.folder] for candidate in candidates]
        is_to_file = judged.folder and any(f.path == self._account.inbox for f in folders)
        return bool(is_to_file) or any(folder.role is wrong_side for folder in folders)

    def _sought(self, judged: Judged) -> list[Sought]:
        storage, pool = self._scene.core.storage, self.now.pool
        if not (filed := storage.read(judged.summary.id, pool)):
            return []
        files = (copy.location.file for copy in storage.copies_of(judged.row, pool))
        is_partial = any(file.endswith(".partial.emlx") for file in files)  # as Apple Mail keeps it
        outline = outline_of(filed.message) if is_partial else ""
        return [Sought(filed.id, clue_to(filed.message.headers), outline)]

    def _move_by_person(self, judged: Judged) -> JournalEntry | None:
        """A move, if it is not where the journal last saw it or, failing that, the local copy."""
        id, key = judged.summary.id, self._account.server.key
        copies = [copy for copy in self._copies[id] if copy.is_filed]
        history = [entry for entry in self._scene.journal.of(id) if entry.account == key]
        last, local = history[-1] if history else None, self._local_places(judged)
        self._known_places[id] = local.union(*((e.source, e.target) for e in history))
        expected = {last.target} if last else local
        if not copies or any(c.folder in expected or c.role in expected for c in copies):
            return None
        stage, place = Stage.MOVED, copies[0]
        if last and last.sweep:
            notes = {move: Note.of(move) for move in history if move.sweep == last.sweep}
            if _was_delivered_again(copies, notes.values()):
                return None
            back = _moved_back(copies, notes)
            if back and _is_label(last, judged.entry):
                stage, place = Stage.SEEN, back
        self._known_places[id].add(place.folder)
        ends = last.target if last else place.folder, place.folder
        seq, junked = self.now.decisions.seq, place.role is Role.JUNK
        return JournalEntry(id, junked, *ends, stage=stage, after_label=seq, account=key)

    def _local_places(self, judged: Judged) -> set[Path | Role]:
        """The server's folders in which the local copies lie. Any Junk folder stands for all."""
        copies = self._scene.core.storage.copies_of(judged.row, self.now.pool)
        return {p for copy in copies for p in self._counterparts(copy.folder, copy.gmail_labels)}

    def _find_counterparts(self, number: int, gmail_labels: str) -> list[Path | Role]:
        pool, account = self.now.pool, self._account
        names = folder_names(pool.folders[number], gmail_labels)
        if (role := role_of(names, pool.overrides)) is not Role.MAIL:
            return [role] if role is Role.JUNK else []
        found = [account.counterpart(name.levels) for name in names]
        if any(found):
            return [*filter(None, found)]
        # Gmail's mail with no label has been archived. Any other file is taken for an inbox.
        is_archived = any(name.label_in or is_view(name) for name in names)
        return [_ARCHIVED] if is_archived else [account.inbox]


def _was_delivered_again(copies: Sequence[ServerCopy], notes: Iterable[Note]) -> bool:
    swept = {note.delivery for note in notes}
    return all(copy.content and copy.content.delivery not in swept for copy in copies)


def _moved_back(
    copies: Sequence[ServerCopy], notes: Mapping[JournalEntry, Note]
) -> ServerCopy | None:
    for move, note in notes.items():
        for copy in copies:
            if copy.folder == move.source and note.is_back(copy):
                return copy
    return None


def _is_label(reversed_move: JournalEntry, entry: Entry | None) -> bool:
    """Whether reversing this move of a sweep says that the message is spam, or ham."""
    if reversed_move.stage is Stage.RETURNED or reversed_move.filed:
        return False
    # The server does not say when it moved, so a label from after the sweep may be the later act.
    return not (entry and is_own_act(entry) and entry.seq > reversed_move.after_label)
