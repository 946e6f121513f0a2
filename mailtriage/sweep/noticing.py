"""Noticing what the person has moved, and writing it in the journal, where it outlasts the cache.

Any sign of a move is enough to keep a sweep from reversing it. To become a label, the message must
be seen both to leave one side and to arrive on the other.

A deletion in Thunderbird's index is left aside here. It lags behind the mail, and can be lost.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.snapshot import Snapshot
from mailtriage.core.storage import Storage
from mailtriage.index.changes import Change
from mailtriage.index.records import Group, IndexedCopy
from mailtriage.mail.copies import State, file_path
from mailtriage.mail.files import Kind
from mailtriage.mail.filing import reason_to_leave_out
from mailtriage.mail.roles import Role
from mailtriage.store.journal import Journal, JournalEntry, Stage
from mailtriage.sweep.accounts import Account
from mailtriage.sweep.last_word import is_later_key
from mailtriage.sweep.renames import Renames
from mailtriage.sweep.sides import SidedFolder, Sides

_Copies = list[tuple[SidedFolder, IndexedCopy]]


@dataclass(frozen=True)
class _Trail:
    """Where one message lies in one account, and where it has come and gone."""

    id: str
    account: Account | None
    files: dict[SidedFolder, Path]
    changes: list[Change]
    arrived: dict[SidedFolder, Change]  # and is still there
    left: list[SidedFolder]  # and has no copy there now

    @property
    def is_on_both_sides(self) -> bool:
        return len({(folder.is_junk, folder.is_unsure) for folder in self.files}) > 1


def notice_moves(storage: Storage, now: Snapshot) -> None:
    """For mail that has just been read, while no sweep is under way."""
    if len(now.pool.rows):
        _Noticing(storage, now).run()


class _Noticing:
    """A change is cleared once it is explained. The others wait for a later reading."""

    def __init__(self, storage: Storage, now: Snapshot) -> None:
        self._storage, self._now, self._journal = storage, now, Journal(storage.store)
        self._sides = Sides(storage.index, now)
        self._sided = {  # the open folders, by their number
            number: sided
            for number, folder in now.pool.folders.items()
            if (sided := self._sides.folder_at(folder.path))
        }
        self._groups = [*now.pool.groups, *self._deleted_in_msf()]
        self._noticed: list[JournalEntry] = []
        self._explained: list[tuple[str, Path]] = []  # changes, by message and folder

    def run(self) -> None:
        pool, changes, sided = self._now.pool, self._storage.index.changes, self._sided
        telling = {n for n, folder in sided.items() if folder.is_junk or folder.is_unsure}
        changes.clear_idle(pool.folders, telling)
        changed = changes.by_message()
        self._renames = Renames(pool, changed)
        astray = set(self._astray())
        unsettled = {entry.message for entry in self._journal.at(Stage.MOVING, Stage.RETURNING)}
        ids = sorted((changed.keys() | astray) - unsettled)
        has_side, is_in_telling = self._lying_in(sided), self._lying_in(telling)
        for id, row in self._storage.index.rows_of(ids).items():
            if not has_side[row]:
                continue
            its = changed.get(id, [])
            has_left = any(self._sides.may_be_source(c.folder) for c in its if not c.has_arrived)
            has_come = is_in_telling[row] and any(c.has_arrived for c in its)
            if id in astray or has_left or has_come:
                self._explain(id, row, its)
            else:
                self._count_as_explained(id, its)
        self._journal.save(self._noticed)
        changes.clear(self._explained)

    def _deleted_in_msf(self) -> list[Group]:
        folders = [number for number, folder in self._sided.items() if folder.keeps_moved_mail]
        groups = self._storage.index.groups(folders)
        return [g for g in groups if g.state & State.DELETED_IN_MSF and _is_there(g.state)]

    def _lying_in(self, folders: Collection[int]) -> NDArray[np.bool_]:
        """By row. A Takeout's labels say where mail once lay, and no one moves it there."""
        found = np.zeros(max(self._now.pool.size, self._storage.index.last_row() + 1), bool)
        for group in self._groups:
            if group.folder in folders and not group.gmail_labels:
                found[group.rows] = True
        return found

    def _astray(self) -> Iterator[str]:
        """The messages that lie on the other side from one that the journal has them moved to."""
        pool = self._now.pool
        is_outside_junk = self._lying_in({n for n, f in self._sided.items() if not f.is_junk})
        junked, others = (self._journal.ever_moved(junked=way) for way in (True, False))
        yield from compress(junked, is_outside_junk[pool.rows_of(junked)])
        yield from compress(others, np.isin(pool.rows_of(others), pool.junk))

    def _explain(self, id: str, row: int, changes: Sequence[Change]) -> None:
        """Find its move in each account, if any."""
        for account, copies in self._copies_by_account(row).items():
            its = [c for c in changes if self._sides.account_of(c.folder) is account]
            trail = self._trail(id, account, copies, its)
            if trail.arrived and all(folder.keeps_moved_mail for folder in trail.files):
                trail = self._without_stale_copies(row, trail)
                self._count_as_explained(id, its)
            if trail.is_on_both_sides:  # as halfway through a sync
                continue
            move = self._move_along(trail)
            if move:
                self._noticed.append(move)
            if move or not any(self._sides.is_out_of_sight(change.folder) for change in its):
                self._count_as_explained(id, its)

    def _count_as_explained(self, id: str, changes: Sequence[Change]) -> None:
        self._explained += [(id, change.folder) for change in changes]

    def _copies_by_account(self, row: int) -> dict[Account | None, _Copies]:
        found: dict[Account | None, _Copies] = defaultdict(list)
        for copy in self._storage.copies_of(row, self._now.pool):
            folder = self._sided.get(copy.folder)
            if folder and not copy.gmail_labels and _is_there(copy.state):
                found[self._sides.account_of(folder.path)].append((folder, copy))
        return found

    def _trail(
        self, id: str, account: Account | None, copies: _Copies, changes: Sequence[Change]
    ) -> _Trail:
        """If it was delivered twice and only one delivery has moved, the other is left out."""
        present = {copy.delivery for _, copy in copies}
        came = {change.delivery for change in changes if change.has_arrived}
        went = {change.delivery for change in changes if not change.has_arrived}
        deliveries = (present & came & went) or present
        files = {
            folder: Path(file_path(copy.data, copy.location.file))
            for folder, copy in copies
            if copy.delivery in deliveries
        }
        changes = [change for change in changes if change.delivery in deliveries]
        sided = [(folder, c) for c in changes if (folder := self._sides.folder_at(c.folder))]
        arrived = {folder: c for folder, c in sided if c.has_arrived and folder in files}
        left = [folder for folder, c in sided if not c.has_arrived and folder not in files]
        return _Trail(id, account, files, changes, arrived, left)

    def _without_stale_copies(self, row: int, trail: _Trail) -> _Trail:
        """In Thunderbird, mail that has come to one folder has left those that still show it."""
        deliveries = {change.delivery for change in trail.arrived.values()}
        copies = self._storage.copies_of(row, self._now.pool)
        folders = (self._sided.get(copy.folder) for copy in copies if copy.delivery in deliveries)
        stale = [f for f in folders if f and f.keeps_moved_mail and f not in trail.arrived]
        files = {folder: file for folder, file in trail.files.items() if folder not in stale}
        return replace(trail, files=files, left=trail.left + stale)

    def _move_along(self, trail: _Trail) -> JournalEntry | None:
        history = self._journal.of(trail.id)
        if history and _shows_server_sweep(history[-1], next(iter(trail.files))):
            return None
        return self._crossing(trail, history) or self._return_to_inbox(trail)

    def _crossing(self, trail: _Trail, history: Sequence[JournalEntry]) -> JournalEntry | None:
        """A move into Junk, out of it, or out of Unsure."""
        account, target = trail.account, next(iter(trail.arrived or trail.files))
        junked = target.is_junk
        last = next((e for e in reversed(history) if account and account.is_concerned_by(e)), None)
        left = [folder for folder in trail.left if folder.is_junk != junked]
        left += [folder for folder in trail.left if folder.is_unsure and not junked]
        if last and last.sweep and last.junked == junked:  # a sync has removed another copy
            left = []
        # A sweep of another copy of the account shows here after a sync.
        is_ours = any(entry.sweep and entry.junked == junked for entry in history[-1:])
        is_label = not is_ours and any(self._is_move(trail, source, target) for source in left)
        if last and last.junked != junked and self._has_left(trail, last.target):
            source = last.target
        elif left and (account or is_label):
            source = left[0].path
        else:
            return None
        decisions = self._now.decisions
        after_label, entry = decisions.seq, decisions.entry_of(trail.id)
        if entry and is_later_key(entry, last, trail.files[target]):
            after_label = entry.seq - 1
        stage = Stage.SEEN if is_label and not target.is_unsure else Stage.MOVED
        return JournalEntry(
            trail.id, junked, source, target.path, stage=stage, after_label=after_label
        )

    def _return_to_inbox(self, trail: _Trail) -> JournalEntry | None:
        """From any folder, even Trash. No rule then files it away."""
        left = [
            c.folder for c in trail.changes if not c.has_arrived and self._sides.is_real(c.folder)
        ]
        target, *others = (folder.path for folder in trail.files)
        is_only_in_inbox = trail.account and target == trail.account.inbox and not others
        if not is_only_in_inbox or not left or target in left:
            return None
        after_label = self._now.decisions.seq
        return JournalEntry(trail.id, False, left[0], target, after_label=after_label, filed=True)

    def _has_left(self, trail: _Trail, path: Path) -> bool:
        is_there = any(folder.path == path for folder in trail.files)
        return not is_there and not self._sides.is_out_of_sight(path)

    def _is_move(self, trail: _Trail, source: SidedFolder, target: SidedFolder) -> bool:
        """False if only a copy was deleted, or if it was the folder that got another name."""
        # Apple Mail spreads a folder over directories that come and go.
        if not trail.arrived or not (source.kind is Kind.MESSAGES or source.path.exists()):
            return False
        keeps_its_name = source.is_inbox or target.is_inbox or source.is_unsure
        return keeps_its_name or not self._renames.explains(source.path, trail.arrived[target])


def _is_there(state: int) -> bool:
    return not reason_to_leave_out(state & ~State.DELETED_IN_MSF.value, Role.MAIL)


def _shows_server_sweep(last: JournalEntry, folder: SidedFolder) -> bool:
    """Whether the last move was ours on a server, and a sync has followed it to this folder."""
    was_filed = last.filed and last.stage is not Stage.RETURNED
    is_there = last.junked == folder.is_junk and not (was_filed and folder.is_inbox)
    return bool(last.account and last.sweep) and is_there
