"""Which mail teaches the filter: that of the mailboxes which the person has sorted in the app.

A look at other mail, at a copy, or at one of their folders leaves the filter as it is.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

from mailtriage.core.pool import Pool, load_pool
from mailtriage.core.snapshot import Snapshot
from mailtriage.core.storage import Storage
from mailtriage.learn.work import Work
from mailtriage.mail.roles import Role
from mailtriage.mail.sources import discover
from mailtriage.store.entries import Label
from mailtriage.store.settings import recall, remember

FEWEST_KEYS = 10  # in a mailbox, before it counts as being sorted
RAREST_CLASS = 0.15  # of the keys; the app asks about both classes about equally


def open_pool(storage: Storage, now: Snapshot) -> Work[Pool]:
    """Of the mailboxes that the person named, without the folders that a command only looks at."""
    sources = now.setup.sources
    if not sources.looked_at:
        return now.pool
    named = [folder for folder in sources.folders if folder.path not in sources.looked_at]
    return (yield from load_pool(storage.index, named, now.setup.roles, now.pool))


def sorted_pool(
    storage: Storage, now: Snapshot, opened: Pool, *, in_app: bool
) -> Work[Pool | None]:
    """`opened` itself, or that of the sorted mailboxes as they were last read.

    None if it would teach one class only, as when Junk has been emptied.
    """
    keyed = now.decisions.keyed
    if len(keyed) < FEWEST_KEYS:
        return None
    memory, roles = recall(storage.home), dict(now.setup.roles)
    paths, known = tuple(map(str, now.setup.sources.paths)), memory.sorted_mailboxes
    is_open = known == paths and (in_app or memory.sorted_roles == roles) and len(opened.rows) > 0
    pool = opened if is_open else (yield from _pool_of(storage, known, memory.sorted_roles, opened))
    here, there = opened.rows_of(keyed) > 0, pool.rows_of(keyed) > 0
    has_new_keys = in_app and (is_open or (here & ~there).any())
    if here.sum() >= FEWEST_KEYS and (has_new_keys or there.sum() < FEWEST_KEYS):
        pool = opened
        if (there & ~here).sum() >= FEWEST_KEYS:
            paths, roles = tuple(sorted({*known, *paths})), _roles(memory.sorted_roles) | roles
            pool = yield from _pool_of(storage, paths, roles, opened)
        remember(storage.home, sorted_mailboxes=paths, sorted_roles=roles)
    present = Counter(map(now.decisions.label_of, compress(keyed, pool.rows_of(keyed))))
    has_both = min(present[label] for label in Label) >= RAREST_CLASS * present.total()
    return pool if has_both and present.total() >= FEWEST_KEYS else None


def _pool_of(
    storage: Storage, names: Sequence[str], roles: Mapping[str, str], known: Pool
) -> Work[Pool]:
    paths = [path for path in map(Path, names) if path.exists()]
    folders = discover(paths, require_mail=False).folders if paths else ()
    return (yield from load_pool(storage.index, folders, _roles(roles), known))


def _roles(remembered: Mapping[str, str]) -> dict[str, Role]:
    return {name: Role(role) for name, role in remembered.items()}
