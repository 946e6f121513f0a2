"""Noticing what the person moved in their own mail program, so that no sweep reverses it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mailtriage.mail.roles import Role, is_view, role_of
from mailtriage.store.departures import clear_departures, former_folders
from mailtriage.store.journal import JournalEntry, Stage
from mailtriage.sweep.scene import MailFile, Scene


class LastWord:
    """Making one writes the moves that it notices in the journal, where they outlast the cache."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._store = scene, scene.workspace.store
        workspace = scene.workspace
        self._roles = {
            folder.path: role_of([folder.name], workspace.setup.roles)
            for folder in workspace.setup.sources.folders
            if not is_view(folder.name)
        }
        self._load()
        former = former_folders(workspace.index)
        noticed: list[JournalEntry] = []
        explained = []
        for id in sorted(former.keys() | self._history.keys()):
            files = [file for file in scene.files_of(id) if file.is_filed]
            noticed += self._moves_of(id, files, former.get(id, set()))
            # A message that is nowhere, or on both sides, may be halfway through a sync.
            if len({file.role for file in files}) == 1:
                explained += [(id, path) for path in former.get(id, ()) if path in self._roles]
        if noticed:
            scene.journal.save(noticed)
            self._load()
        clear_departures(workspace.index, explained)

    def forbids(self, id: str, file: MailFile, *, junking: bool) -> bool:
        """Whether the person moved it the other way, and has not labelled it by key since."""
        last = self.last_move(id, file)
        if not last or last.sweep or last.junked == junking:
            return False
        key = self._store.last_key(id)
        return not key or key.seq <= last.after_label

    def last_move(self, id: str, file: MailFile) -> JournalEntry | None:
        history = self._history.get(id, [])
        return next(filter(file.is_concerned_by, reversed(history)), None)

    def was_keyed_in_place(self, id: str, file: MailFile) -> bool:
        """Whether it was labelled by key after it came to its folder.

        Any rename sets a file's change time, so a doubtful case counts as no.
        """
        key, last = self._store.last_key(id), self.last_move(id, file)
        if key and (not last or key.seq > last.after_label):
            with suppress(FileNotFoundError):
                return key.time > file.path.stat().st_ctime_ns
        return False

    def _load(self) -> None:
        self._history: dict[str, list[JournalEntry]] = defaultdict(list)
        for entry in self._scene.journal.entries():
            if entry.message and entry.stage is not Stage.MOVING:
                self._history[entry.message].append(entry)

    def _moves_of(
        self, id: str, files: list[MailFile], former: set[Path]
    ) -> Iterator[JournalEntry]:
        for account in {file.account for file in files}:
            here = [file for file in files if file.account is account]
            file = here[0]
            if any(other.role is not file.role for other in here):
                continue
            junked = file.role is Role.JUNK
            left = self._folder_left(id, here, former)
            if left:
                after = self._store.last_seq()
                if (key := self._store.last_key(id)) and self.was_keyed_in_place(id, file):
                    after = key.seq - 1
                yield JournalEntry(id, junked, left, file.folder, after_label=after)

    def _folder_left(self, id: str, files: list[MailFile], former: set[Path]) -> Path | None:
        """The folder on the other side from which the person took the message, if they did."""
        file = files[0]
        last = self.last_move(id, file)
        crossed = last is not None and last.junked != (file.role is Role.JUNK)
        if last and crossed and all(other.folder != last.target for other in files):
            return last.target
        other_side = Role.MAIL if file.role is Role.JUNK else Role.JUNK
        for folder in sorted(former):
            same_account = self._scene.accounts.of(folder) is file.account
            if self._roles.get(folder) is other_side and same_account:
                return folder
        return None
