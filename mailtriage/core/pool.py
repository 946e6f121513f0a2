"""The pool: the distinct messages in the open mailboxes that are worth a verdict."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mailtriage.core.coverage import Coverage
from mailtriage.index.database import Index
from mailtriage.index.derived import short_id
from mailtriage.index.records import Group, IndexedCopy
from mailtriage.learn.features import Rows
from mailtriage.learn.work import Work, finish
from mailtriage.mail.copies import ANY_DELETION, State
from mailtriage.mail.filing import folder_names, reason_to_leave_out
from mailtriage.mail.folder import Folder
from mailtriage.mail.roles import Role, is_view, role_of
from mailtriage.store.rules import Rules

# One real copy that is worth a verdict keeps a message in the pool.
_KEPT_FIRST = (Role.MAIL, Role.JUNK, Role.DRAFTS, Role.CHATS, Role.SENT, Role.TRASH)


def no_rows() -> Rows:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Pool:
    folders: Mapping[int, Folder] = field(default_factory=dict)  # by their number in the index
    overrides: Mapping[str, Role] = field(default_factory=dict)
    rows: Rows = field(default_factory=no_rows)
    junk: Rows = field(default_factory=no_rows)
    answered: Rows = field(default_factory=no_rows)
    flagged: Rows = field(default_factory=no_rows)
    unread: Rows = field(default_factory=no_rows)  # in every copy
    sent: Rows = field(default_factory=no_rows)  # outside the pool
    groups: tuple[Group, ...] = ()  # of the copies that are worth a verdict
    copies: int = 0
    left_out: Mapping[str, int] = field(default_factory=dict)  # copies, by reason
    # These five are looked up by row.
    short_ids: Rows = field(default_factory=no_rows)
    received: Rows = field(default_factory=no_rows)
    signatures: Rows = field(default_factory=no_rows)
    origins: Rows = field(default_factory=no_rows)
    coverage: Coverage = field(default_factory=Coverage)

    @property
    def size(self) -> int:
        """The length of an array that has a place for each row."""
        return len(self.short_ids)

    @cached_property
    def _by_short_id(self) -> tuple[Rows, Rows]:
        rows = self.rows[np.argsort(self.short_ids[self.rows])]
        # The extra place is where an id after all the others lands.
        return np.append(self.short_ids[rows], np.iinfo(np.int64).max), np.append(rows, 0)

    def rows_of(self, ids: Iterable[str]) -> Rows:
        """0 for a message that is not in the pool."""
        wanted = np.fromiter(map(short_id, ids), np.int64)
        known, rows = self._by_short_id
        places = np.searchsorted(known, wanted)
        return np.where(known[places] == wanted, rows[places], 0)

    def under(self, rules: Rules, index: Index) -> "Pool":
        if rules is self.coverage.rules:
            return self
        return replace(self, coverage=self.coverage.extended(index, rules, self.size))

    def by_folder(self) -> Iterator[tuple[list[str], Rows]]:
        """Messages, with the names of the folders or Gmail labels that a copy of each is in."""
        return ((self.folders_of(group), group.rows) for group in self.groups)

    def folders_of(self, copy: IndexedCopy | Group) -> list[str]:
        return [name.shown for name in folder_names(self.folders[copy.folder], copy.gmail_labels)]

    def role_of(self, copy: IndexedCopy) -> Role:
        return role_of(folder_names(self.folders[copy.folder], copy.gmail_labels), self.overrides)


def load_pool(
    index: Index,
    open_folders: Iterable[Folder],
    overrides: Mapping[str, Role],
    earlier: Pool,
    limit: int | None = None,
) -> Work[Pool]:
    """With a limit, the pool of the first copies only: enough to start on a huge mailbox.

    The earlier pool's rules hold for it too.
    """
    numbers = {folder.path: folder.number for folder in index.folders()}
    folders = {numbers[folder.path]: folder for folder in open_folders if folder.path in numbers}
    found: dict[str, list[Rows]] = {
        part: [no_rows()] for part in ("rows", "junk", "answered", "flagged", "seen", "sent")
    }
    groups = []
    left_out: Counter[str] = Counter()
    copies = 0
    for group, role in _groups_with_roles(index, folders, overrides, limit):
        reason = reason_to_leave_out(group.state, role)
        copies += len(group.rows)
        if reason:
            left_out[reason] += len(group.rows)
        else:
            groups.append(group)
        belongs = {
            "rows": not reason,
            "junk": not reason and role is Role.JUNK,
            "answered": group.state & State.ANSWERED,
            "flagged": group.state & State.FLAGGED,
            "seen": not reason and not group.state & State.UNSEEN,
            "sent": role is Role.SENT,
        }
        for part in filter(belongs.get, belongs):
            found[part].append(group.rows)
    rows, junk, answered, flagged, seen, sent = map(distinct, found.values())
    short_ids, received, signatures, origins = yield from _columns_in_steps(index, rows, earlier)
    return Pool(
        folders,
        overrides,
        rows,
        junk,
        answered,
        flagged,
        rows[~np.isin(rows, seen, kind="table")],
        sent,
        tuple(groups),
        copies,
        left_out,
        short_ids,
        received,
        signatures,
        origins,
        earlier.coverage.extended(index, earlier.coverage.rules, len(short_ids)),
    )


def columns_through(index: Index, rows: Rows, earlier: Pool) -> list[Rows]:
    """What a pool looks up by row, for these rows and all before them."""
    return finish(_columns_in_steps(index, rows, earlier))


def _columns_in_steps(index: Index, rows: Rows, earlier: Pool) -> Work[list[Rows]]:
    size = max(earlier.size, int(rows.max(initial=0)) + 1)
    # What the index says of a row never changes, so only the new rows are read.
    known = earlier.short_ids, earlier.received, earlier.signatures, earlier.origins
    if size == earlier.size:
        return [*known]
    columns = [np.pad(old, (0, size - earlier.size)) for old in known]
    for new_rows, *values in index.columns(earlier.size - 1, size - 1):
        for column, new in zip(columns, values, strict=True):
            column[new_rows] = new
        yield
    return columns


def _groups_with_roles(
    index: Index, folders: Mapping[int, Folder], overrides: Mapping[str, Role], limit: int | None
) -> Iterator[tuple[Group, Role]]:
    """A copy in a view takes the role of the same message in a real folder."""

    def own_role(group: Group) -> Role:
        return role_of(folder_names(folders[group.folder], group.gmail_labels), overrides)

    groups = index.groups(folders, limit)
    views = {id for id, folder in folders.items() if is_view(folder.name)}
    filed: dict[Role, list[Rows]] = {role: [] for role in _KEPT_FIRST}
    if any(group.folder in views for group in groups):
        for group in index.groups(folders.keys() - views) if limit else groups:
            if group.folder not in views and not group.state & ANY_DELETION:
                role = Role.DRAFTS if group.state & State.DRAFT else own_role(group)
                filed[role].append(group.rows)
    rows_with = {role: distinct(rows) for role, rows in filed.items() if rows}
    for group in groups:
        rest = group.rows
        if group.folder in views:
            for role, rows in rows_with.items():
                shared = np.isin(rest, rows)
                if shared.any():
                    yield group._replace(rows=rest[shared]), role
                    rest = rest[~shared]
        if len(rest):
            yield group._replace(rows=rest), own_role(group)


def distinct(groups: list[Rows]) -> Rows:
    """In order, and without row 0. `np.union1d` takes half a second for a million."""
    present = np.flatnonzero(np.bincount(np.concatenate(groups)))
    return present[present > 0]
