"""Taking a sweep back. Messages are found by content, as sync tools rename their files."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mailtriage.errors import TriageError
from mailtriage.mail import maildir
from mailtriage.mail.clean import one_line
from mailtriage.plurals import counted
from mailtriage.store.journal import JournalEntry, Stage
from mailtriage.sweep.file_names import (
    has_sync_mark,
    keyword_letters,
    unique_part,
    without_flags,
)
from mailtriage.sweep.last_word import LastWord
from mailtriage.sweep.moving import make_maildir, move_file, name_after_move, settle
from mailtriage.sweep.noticing import notice_moves
from mailtriage.sweep.scene import MailFile, Scene
from mailtriage.sweep.wholeness import Wholeness


class NoSweepError(TriageError):
    pass


@dataclass
class Undone:
    back: int = 0
    moved_since: int = 0  # by the person, who has the last word
    left: Counter[str] = field(default_factory=Counter)  # by reason
    is_finished: bool = True  # false if the next undo will stay with this sweep

    def lines(self) -> list[str]:
        lines = [f"Moved {counted(self.back, 'message')} back."]
        if self.moved_since:
            lines.append(f"Left where you have moved them since: {self.moved_since:,}.")
        lines += [one_line(f"{n:,} could not be moved back: {why}") for why, n in self.left.items()]
        if not self.is_finished:
            lines.append("The sweep is remembered. Undo it again when that is put right.")
        elif self.left:
            lines.append(
                "They are remembered. The next undo looks for them once more, and if none has "
                "returned, it undoes the sweep before this one."
            )
        return lines


def undo_last(scene: Scene, within: Sequence[Path] = ()) -> Undone:
    """With paths, only the moves out of or into the folders under them."""
    entries = []
    for entry in scene.journal.entries():
        entry = _relocated(entry, within)
        ends = entry.source, entry.target
        if entry.sweep and (not within or any(e.is_relative_to(p) for e in ends for p in within)):
            entries.append(entry)
    where = f" in {', '.join(map(str, within))}" if within else ""
    return undo_latest(entries, lambda its: _undo(scene, its), where)


def undo_latest(
    swept: Sequence[JournalEntry], undo: Callable[[list[JournalEntry]], Undone], where: str
) -> Undone:
    """Undo the latest of the sweeps that made these moves. `undo` takes back one sweep's moves."""
    sweeps = defaultdict(list)
    for entry in swept:
        sweeps[entry.sweep].append(entry)
    for _, entries in sorted(sweeps.items(), reverse=True):
        undone = undo(entries)
        # What an earlier undo reported, and still cannot be moved, does not stand in the way.
        if undone.back or any(entry.stage is not Stage.REPORTED for entry in entries):
            return undone
    rest = f" {len(swept):,} swept messages have since been moved or deleted." if swept else ""
    raise NoSweepError(f"There is no sweep to undo{where}.{rest}")


def _relocated(entry: JournalEntry, paths: Sequence[Path]) -> JournalEntry:
    """As it would read had the mailbox been at one of these paths, if it is gone from its own."""
    if paths and not entry.target.exists() and not entry.source.exists():
        old_root = Path(os.path.commonpath([entry.source, entry.target]))
        for path in paths:
            source, target = (
                path / end.relative_to(old_root) for end in (entry.source, entry.target)
            )
            if maildir.is_maildir(source) and maildir.is_maildir(target):
                return replace(entry, source=source, target=target)
    return entry


def _undo(scene: Scene, entries: list[JournalEntry]) -> Undone:
    scene.read_accounts_of({end for entry in entries for end in (entry.source, entry.target)})
    notice_moves(scene.core.storage, scene.core.snapshot)
    last_word = LastWord(scene.journal, scene.core.snapshot.decisions)
    wholeness = Wholeness(scene)
    undone = Undone()
    returning: dict[MailFile, JournalEntry] = {}
    reported = []  # no further undo will wait for these
    for entry in entries:
        files = scene.files_of(entry.message)
        there = [file for file in files if file.folder == entry.target and file not in returning]
        # Of several copies, the one that still has our name is the one that we moved.
        there.sort(key=lambda file: unique_part(file.file) != unique_part(entry.new_name))
        moves = [last_word.last_move(entry.message, file) for file in files]
        # With a copy back in its old folder, a sync is halfway through the person's move.
        is_back = any(file.folder == entry.source for file in files)
        if is_back or any(move and not move.sweep and move.seq > entry.seq for move in moves):
            undone.moved_since += 1
            reported.append(entry)
        elif not entry.source.exists() and not entry.target.exists():
            advice = "Connect its disk or, if the mailbox has moved, give its new path."
            undone.left[f"{entry.target} is not there. {advice}"] += 1
        elif not there:
            undone.left[f"they are no longer in {entry.target}."] += 1
            reported.append(entry)
        elif obstacle := scene.accounts.obstacle(entry.target, entry.source):
            undone.left[obstacle] += 1
            if not entry.source.exists():
                reported.append(entry)
        elif reason := wholeness.why_not_movable(there[0], entry.source):
            undone.left[f"{reason}."] += 1
            reported.append(entry)
        else:
            name = without_flags(there[0].file)
            returning[there[0]] = replace(entry, stage=Stage.RETURNING, new_name=name)
    scene.journal.save([*(replace(e, stage=Stage.REPORTED) for e in reported), *returning.values()])
    scene.core.storage.index.changes.note_undone(entry.message for entry in returning.values())
    try:
        undone.back = sum(_move_back(file, entry) for file, entry in returning.items())
    finally:
        settle(scene)
    if undone.back < len(returning):
        undone.left["another program has just renamed them."] += len(returning) - undone.back
    undone.is_finished = undone.back + len(reported) == len(entries)
    return undone


def _move_back(file: MailFile, entry: JournalEntry) -> bool:
    if not maildir.is_maildir(entry.source) or not (entry.source / file.file).parent.is_dir():
        make_maildir(entry.source, file.account)
    # A server or a sync tool remembers the old name as that of a deleted message.
    is_tracked = file.account.sync_tool or file.account.is_dovecots or has_sync_mark(entry.old_file)
    name = name_after_move(file) if is_tracked else without_flags(entry.old_file)
    return move_file(file, entry.source, name, keyword_letters(entry.old_file))
