"""Moving mail on a server so that it can be undone, and so that none is ever deleted.

The journal is on the disk before anything moves. `settle` then finds out what took place, after a
whole run and after a lost connection alike.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mailtriage.core import events
from mailtriage.errors import TriageError
from mailtriage.imap.finding import Candidate, batches, examine
from mailtriage.imap.folders import ServerAccount, name_of
from mailtriage.imap.notes import Note
from mailtriage.imap.scene import ServerCopy, ServerScene, Sought
from mailtriage.store.journal import JournalEntry, Stage
from mailtriage.sweep.plan import Move


def carry_out(scene: ServerScene, moves: Sequence[Move[ServerCopy]]) -> int:
    """Gives how many moved. What is left of a sweep that was cut off is part of that sweep."""
    journal, key = scene.journal, scene.account.server.key
    unmade = [entry for entry in journal.at(Stage.UNMADE) if entry.account == key]
    sweep = unmade[-1].sweep if unmade else journal.next_sweep()
    after_label = scene.core.snapshot.decisions.seq
    by_copy = {move.source: move for move in moves}

    def still_holds(copies: Sequence[ServerCopy]) -> list[ServerCopy]:
        decisions = scene.core.apply(events.LabelsMayHaveChanged()).decisions
        return [copy for copy in copies if by_copy[copy].still_holds(decisions)]

    entries = {copy: move.as_begun(sweep, after_label) for copy, move in by_copy.items()}
    return move_copies(scene, entries, still_holds, in_place_of=unmade)


def move_copies(
    scene: ServerScene,
    entries: dict[ServerCopy, JournalEntry],
    still_wanted: Callable[[Sequence[ServerCopy]], list[ServerCopy]] = list,
    in_place_of: Sequence[JournalEntry] = (),
) -> int:
    """Each as its entry says. Gives how many moved."""
    client, key = scene.client, scene.account.server.key
    targets = dict.fromkeys(entry.target for entry in entries.values())
    starts = {target: _make_ready(scene, target) for target in targets}
    routes: dict[tuple[Path, int, Path], dict[int, ServerCopy]] = defaultdict(dict)
    begun = []
    for copy, entry in entries.items():
        folder, validity, uid = copy.candidate.place
        routes[folder, validity, entry.target][uid] = copy
        assert copy.content
        last_uid, delivery = scene.finder.last_uid(folder), copy.content.delivery
        note = Note(copy.sought, validity, uid, last_uid, delivery, *starts[entry.target])
        begun.append(note.put_in(replace(entry, account=key)))
    scene.journal.save(begun, removed=in_place_of)
    # Without MOVE, `settle` removes each original once it has seen the copy.
    command, done = client.move if client.has_capability("MOVE") else client.copy, 0
    for (source, validity, target), copies in routes.items():
        if _select(scene, source) != validity:
            continue
        for uids in batches(sorted(copies)):
            scene.finder.on_step("Moving", done, len(entries))
            if wanted := still_wanted([copies[uid] for uid in uids]):
                command([copy.candidate.uid for copy in wanted], name_of(target))
            done += len(uids)
    return len(settle(scene, was_cut_off=False))


def settle(scene: ServerScene, *, was_cut_off: bool) -> list[JournalEntry]:
    """Finish the moves that were begun, and write in the journal which took place. Gives those."""
    journal, key = scene.journal, scene.account.server.key
    begun = {entry: Note.of(entry) for entry in journal.unsettled(key)}
    ends = {end for entry in begun for end in (entry.source, entry.target)}
    originals = {(entry.source, note.validity, note.uid) for entry, note in begun.items()}

    def needs_proof(_: Sought, candidates: list[Candidate]) -> bool:
        return was_cut_off or any(candidate.place in originals for candidate in candidates)

    found = scene.find({note.sought for note in begun.values()}, ends, needs_proof)
    made: list[JournalEntry] = []
    unmade: list[JournalEntry] = []
    doubled = []
    for entry, note in begun.items():
        has_moved, original = _outcome(entry, note, found.get(entry.message, []))
        (made if has_moved else unmade).append(entry)
        doubled += [original.candidate] if has_moved and original else []
    _expunge(scene, doubled)
    _write_down(scene, made, unmade, was_cut_off=was_cut_off)
    return made


def _outcome(
    entry: JournalEntry, note: Note, copies: list[ServerCopy]
) -> tuple[bool, ServerCopy | None]:
    """Whether it reached the target, and the original if that is still there.

    The copy that arrived is taken from the list, so that it cannot vouch for a second original.
    """
    in_source = [copy for copy in copies if copy.folder == entry.source]
    original = next(filter(note.is_original, in_source), None)
    renumbered = [copy for copy in in_source if copy.candidate.validity != note.validity]
    for copy in copies:
        _, validity, uid = copy.candidate.place
        is_new = validity != note.new_validity or uid >= note.next_uid
        is_in_target = copy.folder == entry.target and not copy.candidate.is_deleted
        if is_in_target and (is_new or not (original or renumbered)):
            copies.remove(copy)
            return True, renumbered[0] if len(renumbered) == 1 else original
    # If it is back in the source under a new UID, it did move, and the person has returned it.
    return not original and any(map(note.is_back, in_source)), None


def _expunge(scene: ServerScene, originals: Sequence[Candidate]) -> None:
    """These UIDs alone, whatever else is marked as deleted."""
    if not scene.client.has_capability("UIDPLUS"):
        return
    by_folder = defaultdict(list)
    for original in originals:
        by_folder[original.folder, original.validity].append(original.uid)
    for (folder, validity), uids in by_folder.items():
        if _select(scene, folder) != validity:
            raise TriageError(
                f"The server has renumbered {name_of(folder)}. Do it again to finish."
            )
        for batch in batches(sorted(uids)):
            scene.client.delete_messages(batch, silent=True)
            scene.client.uid_expunge(batch)


def _write_down(
    scene: ServerScene,
    made: Sequence[JournalEntry],
    unmade: Sequence[JournalEntry],
    *,
    was_cut_off: bool,
) -> None:
    """A move back takes the place of the move that it undoes."""
    changed: list[JournalEntry] = []
    removed: set[JournalEntry] = set()
    for entry in made:
        is_undo = entry.stage is Stage.RETURNING
        changed.append(replace(entry, stage=Stage.RETURNED if is_undo else Stage.MOVED))
        for other in scene.journal.of(entry.message) if is_undo else ():
            is_undone = (other.sweep, other.source) == (entry.sweep, entry.target)
            if is_undone and other.stage in (Stage.MOVED, Stage.REPORTED) and other not in removed:
                removed.add(other)
                break
    for entry in unmade:
        if was_cut_off and entry.stage is Stage.MOVING:
            changed.append(replace(entry, stage=Stage.UNMADE))
        else:
            removed.add(entry)
    scene.journal.save(changed, [*removed])


def _make_ready(scene: ServerScene, target: Path) -> tuple[int, int]:
    """Gives the folder's UIDVALIDITY and its next UID."""
    client = scene.client
    if target not in scene.account.folders:
        client.create_folder(name_of(target))
        client.subscribe_folder(name_of(target))
        scene.account = ServerAccount(client, scene.account.server, scene.core.snapshot.setup.roles)
    if target not in scene.account.folders:
        raise TriageError(f"The server made {name_of(target)} under another name. Use that one.")
    state = examine(client, target)
    return state[b"UIDVALIDITY"], state.get(b"UIDNEXT", 0)


def _select(scene: ServerScene, folder: Path) -> int:
    return int(scene.client.select_folder(name_of(folder))[b"UIDVALIDITY"])
