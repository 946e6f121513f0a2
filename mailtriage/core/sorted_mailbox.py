"""Which mailbox teaches the filter: the one that the person last sorted by key.

A look at other mail, or at one folder of the same mailbox, leaves the filter as it is.
"""

from pathlib import Path

import numpy as np

from mailtriage.core.pool import Pool, load_pool
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.storage import Storage
from mailtriage.mail.roles import Role
from mailtriage.mail.sources import discover
from mailtriage.store.settings import recall, remember

FEWEST_KEYS = 10  # in a mailbox, before it counts as being sorted


def open_pool(storage: Storage, now: Snapshot) -> Pool:
    """Of the mailboxes that the person named, without the folders that a command only looks at."""
    sources = now.setup.sources
    if not sources.looked_at:
        return now.pool
    named = [folder for folder in sources.folders if folder.path not in sources.looked_at]
    return load_pool(storage.index, named, now.setup.roles, now.pool)


def sorted_pool(storage: Storage, now: Snapshot, opened: Pool) -> Pool | None:
    """`opened` itself, or that of the mailboxes which taught last time, as they were last read."""
    keyed = now.decisions.keyed
    if len(keyed) < FEWEST_KEYS:
        return None
    memory, paths = recall(storage.home), tuple(map(str, now.setup.sources.paths))
    here = opened.rows_of(keyed) > 0
    earlier, there = None, np.zeros_like(here)
    if not here.all() and (memory.sorted_mailboxes != paths or not len(opened.rows)):
        present = [path for path in map(Path, memory.sorted_mailboxes) if path.exists()]
        folders = discover(present, require_mail=False).folders if present else ()
        roles = {name: Role(role) for name, role in memory.sorted_roles.items()}
        earlier = load_pool(storage.index, folders, roles, opened)
        there = earlier.rows_of(keyed) > 0
    is_only_a_part = there[here].all() and there.sum() > here.sum()
    if here.sum() >= FEWEST_KEYS and not is_only_a_part:
        remember(storage.home, sorted_mailboxes=paths, sorted_roles=dict(now.setup.roles))
        return opened
    return earlier if there.sum() >= FEWEST_KEYS else None
