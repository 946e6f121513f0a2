"""The pool: the distinct messages in the open mailboxes that are worth a verdict."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mailtriage.learn.features import Rows
from mailtriage.mail.copies import State, gmail_folders
from mailtriage.mail.roles import Role, role_of
from mailtriage.mail.sources import Folder
from mailtriage.store.index import Index

_REASONS = {
    State.UNREADABLE: "unreadable",
    State.NOT_MAIL: "not mail",
    State.EMPTY: "empty",
    State.BOOKKEEPING: "bookkeeping",
    State.DELETED: "deleted",
    State.DRAFT: "drafts",
}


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
    return gmail_folders(gmail_labels) if gmail_labels else [folder.name]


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
    for group in index.groups(folders, limit):
        role = role_of(folder_names(folders[group.folder], group.gmail_labels), overrides)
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


def _distinct(groups: list[Rows]) -> Rows:
    present = np.flatnonzero(np.bincount(np.concatenate(groups)))
    return present[present > 0]
