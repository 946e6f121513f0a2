"""Noticing what the person moved in their own mail program, so that no sweep reverses it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

from mailtriage.core.who_wins import is_own_act, overrules_move
from mailtriage.mail.roles import Role, is_view, role_of
from mailtriage.store.journal import JournalEntry, Stage
from mailtriage.sweep.scene import MailFile, Scene


class LastWord:
    """What the journal says of each message."""

    def __init__(self, scene: Scene) -> None:
        self._decisions = scene.core.snapshot.decisions
        self.history: dict[str, list[JournalEntry]] = defaultdict(list)
        for entry in scene.journal.entries():
            if entry.message and entry.stage is not Stage.MOVING:
                self.history[entry.message].append(entry)

    def last_move(self, id: str, file: MailFile) -> JournalEntry | None:
        """In the file's own account."""
        return next(filter(file.is_concerned_by, reversed(self.history.get(id, []))), None)

    def forbids(self, id: str, file: MailFile, *, junking: bool) -> bool:
        """Whether the person moved it the other way, and has not labelled it by key since."""
        # Their move in another account counts too: this may be a copy of that mailbox.
        crossings = [entry for entry in reversed(self.history.get(id, [])) if not entry.filed]
        own_moves = [entry for entry in crossings if not entry.sweep]
        last = next(chain(filter(file.is_concerned_by, crossings), own_moves), None)
        if not last or last.sweep or last.junked == junking:
            return False
        return not overrules_move(self._decisions.entry_of(id), last.after_label)

    def forbids_filing(self, id: str, file: MailFile) -> bool:
        """For mail in the inbox: whether the person put it there, or put it back after a filing."""
        last = self.last_move(id, file)
        return last is not None and (last.filed or not last.sweep)

    def was_keyed_in_place(self, id: str, file: MailFile) -> bool:
        """Whether it was labelled by key after it came to its folder.

        Any rename sets a file's change time, so a doubtful case counts as no.
        """
        entry, last = self._decisions.entry_of(id), self.last_move(id, file)
        if entry and is_own_act(entry) and (not last or overrules_move(entry, last.after_label)):
            with suppress(FileNotFoundError):
                return entry.time > file.path.stat().st_ctime_ns
        return False


def notice_moves(scene: Scene) -> LastWord:
    """Write the person's new moves in the journal, where they outlast the cache."""
    index, setup = scene.core.storage.index, scene.core.snapshot.setup
    roles = {
        folder.path: role_of([folder.name], setup.roles)
        for folder in setup.sources.folders
        if not is_view(folder.name)
    }
    known, former = LastWord(scene), index.former_folders()
    noticed: list[JournalEntry] = []
    explained = []
    for id in sorted(former.keys() | known.history.keys()):
        files = [file for file in scene.files_of(id) if file.is_filed]
        left = {folder: roles[folder] for folder in sorted(former.get(id, ())) if folder in roles}
        noticed += _moves_of(id, files, left, known, scene)
        # A message that is nowhere, or on both sides, may be halfway through a sync.
        if len({file.role for file in files}) == 1:
            explained += [(id, folder) for folder in left]
    scene.journal.save(noticed)
    index.clear_departures(explained)
    return LastWord(scene) if noticed else known


def _moves_of(
    id: str, files: list[MailFile], left: Mapping[Path, Role], known: LastWord, scene: Scene
) -> Iterator[JournalEntry]:
    """In each account in which the message has crossed into Junk, or out, or to the inbox."""
    decisions = scene.core.snapshot.decisions
    for account in dict.fromkeys(file.account for file in files):
        file, *others = (file for file in files if file.account is account)
        if any(other.role is not file.role for other in others):
            continue
        junked = file.role is Role.JUNK
        other_side = Role.MAIL if junked else Role.JUNK
        sources = [f for f in left if left[f] is other_side and scene.accounts.of(f) is account]
        last = known.last_move(id, file)
        if last and last.junked != junked and all(f.folder != last.target for f in (file, *others)):
            sources.insert(0, last.target)
        if sources:
            after_label = decisions.seq
            if (entry := decisions.entry_of(id)) and known.was_keyed_in_place(id, file):
                after_label = entry.seq - 1
            yield JournalEntry(id, junked, sources[0], file.folder, after_label=after_label)
        elif {file.folder, *(other.folder for other in others)} == {account.inbox}:
            for folder in left:
                if folder != file.folder and scene.accounts.of(folder) is account:
                    yield JournalEntry(
                        id, False, folder, file.folder, after_label=decisions.seq, filed=True
                    )
                    break
