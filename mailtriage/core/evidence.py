"""What a mailbox says before any key: how it is filed, and which of its messages stand for it.

All of it follows from the messages' ids and places, so the same mail gives the same evidence.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mailtriage.core.pool import Pool
from mailtriage.core.storage import Storage
from mailtriage.learn.features import Rows
from mailtriage.learn.sorter import Filing
from mailtriage.learn.work import Work
from mailtriage.store.journal import Journal

SAMPLED = 2000  # messages; twice as many saves a twentieth of the keys, for five times the wait
SAMPLED_A_SIDE = 400  # of Junk, and of the mail beside it, however small a part they are
STUDIED = 20_000  # messages that can teach the filter
STRAYS = 0.02  # the share of a folder at either end whose dates are not believed
SLACK = 2 * 24 * 3600  # seconds
SENDERS_A_STEP = 2000
TAUGHT_BY_A_RULE = 5  # messages, so that a large sender weighs no more than a small one
TAUGHT_BY_RULES = 2000


@dataclass(frozen=True, eq=False)
class Evidence:
    pool: Pool
    filing: Filing
    sampled: Rows
    studied: Rows  # a fair sample too, and a larger one
    ruled: Rows  # a few for each rule. The other two hold no mail that a rule covers
    fingerprint: str


def gather_evidence(storage: Storage, pool: Pool) -> Work[Evidence]:
    is_ruled = pool.coverage.by_row[pool.rows] > 0
    others, ruled = pool.rows[~is_ruled], _few_for_each_rule(pool, pool.rows[is_ruled])
    folders = _folders(storage, pool, others)
    sides = [np.flatnonzero(folders == side) for side in (1, -1)]
    chosen = np.concatenate([_first_by_id(pool, rows, SAMPLED_A_SIDE) for rows in sides])
    studied = _first_by_id(pool, others, STUDIED)
    sampled = np.append(chosen, studied[~np.isin(studied, chosen)])[:SAMPLED]
    sampled = _first_by_id(pool, sampled, SAMPLED)
    looked_at = np.concatenate([sampled, studied, ruled])
    dealings = np.zeros_like(folders)
    dealt_with = np.append(pool.answered, pool.flagged)
    # `np.intersect1d` would stall a key for half a second at a million rows.
    dealings[dealt_with[np.isin(dealt_with, pool.rows)]] = -1
    written_to = storage.people_written_to(pool)
    for start in range(0, len(looked_at) if written_to else 0, SENDERS_A_STEP):
        dealings[storage.sent_by(written_to, looked_at[start : start + SENDERS_A_STEP])] = -1
        yield
    facts = (values[looked_at].tobytes() for values in (pool.short_ids, folders, dealings))
    fingerprint = hashlib.blake2b(b"".join(facts), digest_size=8).hexdigest()
    return Evidence(pool, Filing(folders, dealings), sampled, studied, ruled, fingerprint)


def _few_for_each_rule(pool: Pool, rows: Rows) -> Rows:
    rules = pool.coverage.by_row
    rows = rows[np.lexsort((pool.short_ids[rows], rules[rows]))]
    places = np.arange(len(rows)) - np.searchsorted(rules[rows], rules[rows])
    return _first_by_id(pool, rows[places < TAUGHT_BY_A_RULE], TAUGHT_BY_RULES)


def _folders(storage: Storage, pool: Pool, rows: Rows) -> NDArray[np.int8]:
    """By row: 1 in Junk, and -1 elsewhere during the time that Junk covers.

    Earlier spam was deleted or never filed. If the mail of that time counted as good, whatever
    marks a message as recent would pass for a mark of spam.
    """
    folders = np.zeros(pool.size, np.int8)
    in_junk = np.zeros(pool.size, bool)
    in_junk[pool.junk] = True
    # Where a sweep put a message is only the filter's own opinion, so it counts where it was.
    swept = Journal(storage.store).swept()
    in_junk[pool.rows_of(swept)] = [not junked for junked in swept.values()]
    junk, others = rows[in_junk[rows]], rows[~in_junk[rows]]
    if len(junk):
        beside = others[is_in_span(pool.received[others], pool.received[junk], SLACK)]
        if len(beside):
            folders[junk], folders[beside] = 1, -1
    return folders


def is_in_span(times: Rows, of: Rows, slack: int = 0) -> NDArray[np.bool_]:
    """Whether each time lies in the period that other mail covers."""
    dated = of[of > 0] if (of > 0).any() else of
    first, last = np.quantile(dated, (STRAYS, 1 - STRAYS), method="nearest").tolist()
    return np.asarray((times >= first - slack) & (times <= last + slack))


def _first_by_id(pool: Pool, rows: Rows, count: int) -> Rows:
    """Ids are hashes, so these are as good as random."""
    if count < len(rows):
        rows = rows[np.argpartition(pool.short_ids[rows], count)[:count]]
    return rows[np.argsort(pool.short_ids[rows])]
