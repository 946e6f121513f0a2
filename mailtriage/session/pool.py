"""The pool: the distinct messages in the open mailboxes that are worth a verdict."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from mailtriage.learn.features import Rows
from mailtriage.mail.copies import State, gmail_folders
from mailtriage.mail.files import Kind
from mailtriage.mail.folder_names import folder_of_file, maildir_around
from mailtriage.mail.roles import (
    FolderName,
    GmailLabel,
    Role,
    is_inbox,
    is_view,
    levels_of,
    role_of,
    stated_role,
)
from mailtriage.mail.sources import Folder
from mailtriage.store.index import Group, Index

_REASONS = {
    State.UNREADABLE: "unreadable",
    State.DAMAGED: "damaged",
    State.BINARY: "encrypted or binary",
    State.HIDDEN: "hidden in a Maildir",
    State.NOT_MAIL: "not mail",
    State.EMPTY: "empty",
    State.BOOKKEEPING: "bookkeeping",
    State.DELETED: "deleted",
    State.DRAFT: "drafts",
}
# One real copy that is worth a verdict keeps a message in the pool.
_KEPT_FIRST = (Role.MAIL, Role.JUNK, Role.DRAFTS, Role.CHATS, Role.SENT, Role.TRASH)


def no_rows() -> Rows:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Pool:
    rows: Rows = field(default_factory=no_rows)  # of the index
    junk: Rows = field(default_factory=no_rows)
    answered: Rows = field(default_factory=no_rows)
    flagged: Rows = field(default_factory=no_rows)
    sent: Rows = field(default_factory=no_rows)  # outside the pool
    copies: int = 0
    skipped: Mapping[str, int] = field(default_factory=dict)
    # These two are looked up by row.
    received: Rows = field(default_factory=no_rows)
    signatures: Rows = field(default_factory=no_rows)


def folder_names(folder: Folder, gmail_labels: str) -> list[str]:
    """The folders that a copy counts as lying in: the real one, or those of Gmail's labels."""
    real = real_name(folder)
    # A sender can forge the labels, and the person may have moved the message since.
    if not gmail_labels or stated_role(real, {}) or is_inbox(levels_of(real)[-1]):
        return [real]
    labels = [GmailLabel(label) for label in gmail_folders(gmail_labels)]
    for label in labels:
        label.folder = real
    return [real, *labels] if folder.kind is Kind.MAILDIR else [*labels]


def real_name(folder: Folder) -> str:
    """A message file that was opened alone has the role of the folder around it."""
    if folder.files != ("",) or isinstance(folder.name, FolderName):
        return folder.name
    around = folder_of_file(folder.path)
    if stated_role(around, {}) or maildir_around(folder.path):
        return around
    name = FolderName(folder.name)
    name.levels, name.opened = around.levels, around.opened
    return name


def reason_to_skip(state: int, role: Role) -> str:
    """Why a copy stays out of the pool, or "" if it does not."""
    for flag, reason in _REASONS.items():
        if state & flag:
            return reason
    return "" if role in (Role.MAIL, Role.JUNK) else role.value


def load_pool(
    index: Index,
    folders: Mapping[int, Folder],
    overrides: Mapping[str, Role],
    earlier: Pool,
    limit: int | None = None,
) -> Pool:
    """With a limit, the pool of the first copies only: enough to start on a huge mailbox."""
    found: dict[str, list[Rows]] = {
        part: [no_rows()] for part in ("rows", "junk", "answered", "flagged", "sent")
    }
    skipped: Counter[str] = Counter()
    copies = 0
    for group, role in _groups_with_roles(index, folders, overrides, limit):
        reason = reason_to_skip(group.state, role)
        copies += len(group.rows)
        if reason:
            skipped[reason] += len(group.rows)
        belongs = {
            "rows": not reason,
            "junk": not reason and role is Role.JUNK,
            "answered": group.state & State.ANSWERED,
            "flagged": group.state & State.FLAGGED,
            "sent": role is Role.SENT,
        }
        for part in filter(belongs.get, belongs):
            found[part].append(group.rows)
    rows, junk, answered, flagged, sent = map(_distinct, found.values())
    known = len(earlier.received)
    size = max(known, int(rows.max(initial=0)) + 1)
    received, signatures = (
        np.pad(column, (0, size - known)) for column in (earlier.received, earlier.signatures)
    )
    new, *values = index.times_and_signatures(known - 1, size - 1)
    received[new], signatures[new] = values
    return Pool(rows, junk, answered, flagged, sent, copies, skipped, received, signatures)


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
            if group.folder not in views and not group.state & State.DELETED:
                role = Role.DRAFTS if group.state & State.DRAFT else own_role(group)
                filed[role].append(group.rows)
    rows_with = {role: _distinct(rows) for role, rows in filed.items() if rows}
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


def _distinct(groups: list[Rows]) -> Rows:
    present = np.flatnonzero(np.bincount(np.concatenate(groups)))
    return present[present > 0]
