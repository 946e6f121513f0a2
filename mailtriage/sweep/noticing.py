"""Noticing what the person has moved, and writing it in the journal, where it outlasts the cache.

Any sign of a move is enough to keep a sweep from reversing it. To become a label, the message must
be seen both to leave one side and to arrive on the other.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.snapshot import Snapshot
from mailtriage.core.storage import Storage
from mailtriage.index.changes import Change
from mailtriage.index.records import IndexedCopy
from mailtriage.mail.copies import file_path
from mailtriage.mail.files import UNPACKED_KINDS, Kind
from mailtriage.mail.filing import reason_to_leave_out
from mailtriage.mail.folder_names import folder_name
from mailtriage.mail.roles import FolderName, Role, is_inbox, is_unsure, is_view, role_of
from mailtriage.store.journal import Journal, JournalEntry, Stage
from mailtriage.sweep.accounts import Account, Accounts
from mailtriage.sweep.last_word import is_later_key
from mailtriage.sweep.renames import Renames


class _Place(NamedTuple):
    """A folder that says whether its mail is wanted: Junk, or one for ordinary mail."""

    path: Path
    name: FolderName
    kind: Kind
    is_junk: bool

    @property
    def is_inbox(self) -> bool:
        return is_inbox(self.name.levels[-1])

    @property
    def is_unsure(self) -> bool:
        return not self.is_junk and is_unsure(self.name.levels[-1])

    @property
    def keeps_moved_mail(self) -> bool:
        """Thunderbird does not mark a message that has left an IMAP folder, until it compacts."""
        return self.kind is Kind.MBOX and Path(f"{self.path}.msf").exists()


def notice_moves(storage: Storage, now: Snapshot) -> None:
    """For mail that has just been read, while no sweep is under way."""
    if len(now.pool.rows):
        _Noticing(storage, now).run()


class _Noticing:
    def __init__(self, storage: Storage, now: Snapshot) -> None:
        self._storage, self._now, self._journal = storage, now, Journal(storage.store)
        self._accounts = Accounts(now.setup.sources, now.setup.roles)
        self._open = {folder.path: folder for folder in now.pool.folders.values()}
        self._place = cache(self._find_place)
        self._is_out_of_sight = cache(self._is_there_but_not_open)
        self._noticed: list[JournalEntry] = []
        self._explained: list[tuple[str, Path]] = []  # changes, by message and folder

    def run(self) -> None:
        pool, changes = self._now.pool, self._storage.index.changes
        places = {n: p for n, folder in pool.folders.items() if (p := self._place(folder.path))}
        telling = {n for n, place in places.items() if place.is_junk or place.is_unsure}
        changes.clear_idle(pool.folders, telling)
        changed = changes.by_message()
        self._renames = Renames(pool, changed)
        astray = set(self._astray(self._lying_in({n for n in places if not places[n].is_junk})))
        unsettled = {entry.message for entry in self._journal.at(Stage.MOVING, Stage.RETURNING)}
        ids = sorted((changed.keys() | astray) - unsettled)
        rows, is_telling = pool.rows_of(ids), self._lying_in(telling)
        for id, row in compress(zip(ids, rows.tolist(), strict=True), self._lying_in(places)[rows]):
            its = changed.get(id, [])
            has_left = any(self._may_be_source(c.folder) for c in its if not c.has_arrived)
            if id in astray or has_left or (is_telling[row] and any(c.has_arrived for c in its)):
                self._explain(id, row, its)
            else:
                self._explained += [(id, change.folder) for change in its]
        self._journal.save(self._noticed)
        changes.clear(self._explained)

    def _lying_in(self, folders: Collection[int]) -> NDArray[np.bool_]:
        """By row. A Takeout's labels say where mail once lay, and no one moves it there."""
        found = np.zeros(self._now.pool.size, bool)
        for group in self._now.pool.groups:
            if group.folder in folders and not group.gmail_labels:
                found[group.rows] = True
        return found

    def _astray(self, is_outside_junk: NDArray[np.bool_]) -> Iterator[str]:
        """The messages that lie on the other side from one that the journal has them moved to."""
        pool = self._now.pool
        junked, others = (self._journal.ever_moved(junked=way) for way in (True, False))
        yield from compress(junked, is_outside_junk[pool.rows_of(junked)])
        yield from compress(others, np.isin(pool.rows_of(others), pool.junk))

    def _explain(self, id: str, row: int, changes: Sequence[Change]) -> None:
        """Find its move in each account, if any."""
        by_account: dict[Account | None, list[tuple[_Place, IndexedCopy]]] = defaultdict(list)
        for copy in self._storage.copies_of(row, self._now.pool):
            place = self._place(self._now.pool.folders[copy.folder].path)
            if place and not copy.gmail_labels and not reason_to_leave_out(copy.state, Role.MAIL):
                by_account[self._account_of(place.path)].append((place, copy))
        for account, copies in by_account.items():
            its = [change for change in changes if self._account_of(change.folder) is account]
            # A copy says nothing of one that was delivered apart from it.
            deliveries = {copy.delivery for _, copy in copies}
            came, went = (
                {c.delivery for c in its if c.has_arrived is way} for way in (True, False)
            )
            deliveries = deliveries & came & went or deliveries
            files = {
                place: Path(file_path(copy.data, copy.location.file))
                for place, copy in copies
                if copy.delivery in deliveries
            }
            alive = [change for change in its if change.delivery in deliveries]
            known = [(place, change) for change in alive if (place := self._place(change.folder))]
            arrived = {p: c for p, c in known if c.has_arrived and p in files}
            left = [p for p, c in known if not c.has_arrived and p not in files]
            if arrived and all(place.keeps_moved_mail for place in files):
                left += self._left_behind(row, arrived)
                files = {place: file for place, file in files.items() if place not in left}
                self._explained += [(id, change.folder) for change in its]
            if len({(place.is_junk, place.is_unsure) for place in files}) > 1:
                continue  # on both sides, as halfway through a sync
            move = None
            if not self._follows_server(id, next(iter(files))):
                move = self._move(id, account, files, arrived, left)
                move = move or self._return_to_inbox(id, account, files, alive)
            self._noticed += [move] if move else []
            if move or not any(self._is_out_of_sight(change.folder) for change in its):
                self._explained += [(id, change.folder) for change in its]

    def _left_behind(self, row: int, arrived: dict[_Place, Change]) -> list[_Place]:
        """The other folders that still show a copy which has just arrived in these."""
        pool, deliveries = self._now.pool, {change.delivery for change in arrived.values()}
        copies = [c for c in self._storage.copies_of(row, pool) if c.delivery in deliveries]
        places = (self._place(pool.folders[copy.folder].path) for copy in copies)
        return [p for p in places if p and p.keeps_moved_mail and p not in arrived]

    def _follows_server(self, id: str, place: _Place) -> bool:
        """Whether it lies where our last move on a server has put it, as a sync will show."""
        for last in self._journal.of(id)[-1:]:
            is_to_file = last.filed and last.stage is not Stage.RETURNED
            is_there = last.junked == place.is_junk and not (is_to_file and place.is_inbox)
            return bool(last.account and last.sweep) and is_there
        return False

    def _move(
        self,
        id: str,
        account: Account | None,
        files: dict[_Place, Path],
        arrived: dict[_Place, Change],
        left: Sequence[_Place],
    ) -> JournalEntry | None:
        """Into Junk, out of it, or out of Unsure."""
        target, decisions = next(iter(arrived or files)), self._now.decisions
        history, junked = self._journal.of(id)[::-1], target.is_junk
        last = next((e for e in history if account and account.is_concerned_by(e)), None)
        crossed = [place for place in left if place.is_junk != junked]
        settled = [place for place in left if place.is_unsure and not junked]
        if last and last.sweep and last.junked == junked:  # a sync has removed another copy
            crossed = settled = []
        # A sweep of another copy of the account shows here after a sync.
        is_ours = any(entry.sweep and entry.junked == junked for entry in history[:1])
        is_label = not is_ours and any(self._is_move(p, target, arrived) for p in crossed + settled)
        sources = [place.path for place in crossed + settled if account or is_label]
        has_crossed = last and last.junked != junked and not self._is_out_of_sight(last.target)
        if last and has_crossed and all(place.path != last.target for place in files):
            sources.insert(0, last.target)
        if sources:
            after_label, entry = decisions.seq, decisions.entry_of(id)
            if entry and is_later_key(entry, last, files[target]):
                after_label = entry.seq - 1
            stage = Stage.SEEN if is_label and not target.is_unsure else Stage.MOVED
            return JournalEntry(
                id, junked, sources[0], target.path, stage=stage, after_label=after_label
            )
        return None

    def _return_to_inbox(
        self, id: str, account: Account | None, files: Collection[_Place], its: Sequence[Change]
    ) -> JournalEntry | None:
        """From any folder, even Trash. No rule then files it away."""
        left = [c.folder for c in its if not c.has_arrived and self._is_real(c.folder)]
        target, *others = (place.path for place in files)
        if account and target == account.inbox and not others and left and target not in left:
            after_label = self._now.decisions.seq
            return JournalEntry(id, False, left[0], target, after_label=after_label, filed=True)
        return None

    def _is_move(self, source: _Place, target: _Place, arrived: dict[_Place, Change]) -> bool:
        """False if only a copy was deleted, or if it was the folder that got another name."""
        # Apple Mail spreads a folder over directories that come and go.
        if not arrived or not (source.kind is Kind.MESSAGES or source.path.exists()):
            return False
        keeps_its_name = source.is_inbox or target.is_inbox or source.is_unsure
        return keeps_its_name or not self._renames.explains(source.path, arrived[target])

    @cached_property
    def _kinds(self) -> dict[Path, Kind]:
        return {folder.path: folder.kind for folder in self._storage.index.folders()}

    def _account_of(self, folder: Path) -> Account | None:
        """All that is not a Maildir counts as one account."""
        return self._accounts.of(folder) if self._kinds[folder] is Kind.MAILDIR else None

    def _may_be_source(self, folder: Path) -> bool:
        return bool(self._place(folder)) or self._is_real(folder) or self._is_out_of_sight(folder)

    def _is_real(self, folder: Path) -> bool:
        return folder in self._open and not is_view(self._open[folder].name)

    def _is_there_but_not_open(self, folder: Path) -> bool:
        is_open = folder in self._open or any(map(folder.is_relative_to, self._accounts.open_paths))
        return not is_open and folder.exists()

    def _find_place(self, path: Path) -> _Place | None:
        setup = self._now.setup
        if folder := self._open.get(path):
            name, kind = folder.name, folder.kind
        elif root := next(filter(path.is_relative_to, setup.sources.paths), None):
            name, kind = folder_name(path, root), self._kinds[path]  # it is empty now, or gone
        else:
            return None
        role = role_of([name], setup.roles)
        if kind in UNPACKED_KINDS or is_view(name) or role not in (Role.MAIL, Role.JUNK):
            return None
        return _Place(path, name, kind, role is Role.JUNK)
