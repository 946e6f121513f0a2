"""Taking back a sweep on a server. Messages are found by content, as a move changes the UID."""

from collections.abc import Sequence
from dataclasses import replace

from mailtriage.imap.folders import name_of
from mailtriage.imap.moving import move_copies, settle
from mailtriage.imap.notes import Note
from mailtriage.imap.scene import ServerCopy, ServerScene
from mailtriage.store.journal import JournalEntry, Stage
from mailtriage.sweep.undo import Undone, undo_latest


def undo_last(scene: ServerScene) -> Undone:
    """If the last undo was cut off, this only finishes it."""
    journal, server = scene.journal, scene.account.server
    cut_off = {e.sweep for e in journal.unsettled(server.key) if e.stage is Stage.RETURNING}
    back = sum(entry.stage is Stage.RETURNING for entry in settle(scene, was_cut_off=True))
    entries = journal.entries(server.key)
    journal.save([], removed=[entry for entry in entries if entry.stage is Stage.UNMADE])
    swept = [e for e in entries if e.sweep and e.stage in (Stage.MOVED, Stage.REPORTED)]
    if not cut_off:
        return undo_latest(swept, lambda its: _undo(scene, its), f" on {server.host}")
    undone = _undo(scene, [entry for entry in swept if entry.sweep in cut_off])
    return replace(undone, back=undone.back + back)


def _undo(scene: ServerScene, entries: Sequence[JournalEntry]) -> Undone:
    ends = {end for entry in entries for end in (entry.source, entry.target)}
    found = scene.find({Note.of(entry).sought for entry in entries}, ends, lambda *_: True)
    undone, reported = Undone(), []
    returning: dict[ServerCopy, JournalEntry] = {}
    for entry in entries:
        copies = [copy for copy in found.get(entry.message, ()) if not copy.candidate.is_deleted]
        there = [copy for copy in copies if copy.folder == entry.target and copy not in returning]
        later = [move for move in scene.journal.of(entry.message) if move.seq > entry.seq]
        is_back = any(c.folder == entry.source and Note.of(entry).is_back(c) for c in copies)
        if is_back or any(not move.sweep for move in later):
            undone.moved_since += 1
            reported.append(entry)
        elif there:
            returning[there[-1]] = _reversed(entry)
        elif scene.put_off:
            undone.left["Gmail limits what may be downloaded in a day."] += 1
        else:
            undone.left[f"they are no longer in {name_of(entry.target)}."] += 1
            reported.append(entry)
    scene.journal.save(replace(entry, stage=Stage.REPORTED) for entry in reported)
    undone.back = move_copies(scene, returning)
    if undone.back < len(returning):
        undone.left["another program has just moved them."] += len(returning) - undone.back
    undone.is_finished = undone.back + len(reported) == len(entries)
    return undone


def _reversed(entry: JournalEntry) -> JournalEntry:
    junked = not entry.junked and not entry.filed
    return replace(
        entry, junked=junked, source=entry.target, target=entry.source, stage=Stage.RETURNING, seq=0
    )
